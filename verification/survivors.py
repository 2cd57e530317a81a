"""What becomes of a fault that the bench does not catch."""

import re
import tomllib
from enum import Enum
from pathlib import Path

from folthret.hdl.memories import state_memories
from folthret.spec import Spec
from verification import formal
from verification.faults import Fault


class Fate(Enum):
    CAUGHT = "caught by the bench"
    RESEEDED = "caught by the bench with another seed"
    RESET = "caught by the check of reset values"
    TESTED = "caught by a test that is recorded"
    PROVED = "equivalent, by proof"
    PADDING = "equivalent, as a word of no unit"
    REASONED = "equivalent, for a recorded reason"
    OPEN = "open"


EQUIVALENT = (Fate.PROVED, Fate.PADDING, Fate.REASONED)


def recorded(core: str, fault: Fault) -> Fate | None:
    """What `survivors.toml` says of a fault in that core, if anything."""
    record = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    for entry in record["survivor"]:
        if core in entry["cores"] and re.search(entry["fault"], str(fault)):
            return Fate[entry["fate"].upper()]
    return None


def resets_to_power_on(verilog: str) -> bool:
    """Whether reset gives each register that it touches the value that it has at power-on.

    The proofs and every bench begin at power-on, so this carries them over to a reset at any time.
    """
    for module in formal.modules(verilog):
        declared = dict(re.findall(r"(\w+) = (\d+'\w+)[,;\n]", module[0]))
        for block in re.findall(r"if \(rst\) begin\n(.*?) end\n", module[0], re.DOTALL):
            if any(declared[name] != value for name, value in re.findall(r"(\w+) <= (.*);", block)):
                return False
    return True


def is_padding(spec: Spec, verilog: str, fault: Fault) -> bool:
    """A weight of no unit. Its sum is never sent on, and its δ is never written, so stays 0."""
    if not (word := re.fullmatch(r"weights\[(\d+)\]", fault.site.target)):
        return False
    memories = state_memories(spec)
    return all(
        memories[f"{path}.weights"][int(word[1])] < 0
        for path, text in formal.instances(verilog, spec.hardware.name)
        if text.startswith(f"module {fault.site.module} (")
    )
