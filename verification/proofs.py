"""What is proved of the exported Verilog. The properties themselves are in `properties/`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import jinja2
from amaranth import Shape
from amaranth.lib import wiring

from folthret import hdl
from folthret.hdl.counters import Counters
from folthret.hdl.delta import Delta
from folthret.hdl.update import Update
from folthret.spec import Spec
from folthret.spec.registers import REGISTERS
from verification import formal, variants
from verification.doubt import Doubt

_TOP = "folthret_core"
#: Enough for held inputs to pass through any block of the datapath.
_FILL_CYCLES = 8
_SECONDS = 600
#: The last number is the cycles from power-on. Every few more double the time.
_BOUNDED = (
    ("frames", variants.with_deadline, (1, 2), 42),
    ("frames", variants.with_deadline, (1, 1, 1), 56),
    ("hazards", variants.with_doubts, (1, 1), 50),
    ("hazards", variants.with_doubts, (1, 1, 1), 56),
)
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "properties"),
    undefined=jinja2.StrictUndefined,
)


@dataclass(frozen=True)
class Proof:
    """The file `properties` around the Verilog of `design`."""

    properties: str
    spec: Spec
    design: Callable[[Spec], wiring.Component] = hdl.Core
    prepare: Callable[[Spec, str], variants.Prepared] = variants.plain
    engine: str = formal.UNBOUNDED

    @cached_property
    def _exported(self) -> tuple[str, dict[str, tuple[Shape, bool]]]:
        design = self.design(self.spec)
        return hdl.convert(design, _TOP, self.properties), {
            name: (Shape.cast(member.shape), member.flow == wiring.In)
            for name, member in design.signature.members.items()
        }

    @property
    def verilog(self) -> str:
        return self._exported[0]

    def question(self, verilog: str | None = None) -> "Question":
        """For the design's Verilog, or a variant of it."""
        text, values = self.prepare(self.spec, verilog or self.verilog)
        ports = self._exported[1]
        text += _TEMPLATES.get_template(f"{self.properties}.v.j2").render(
            values, top=_TOP, spec=self.spec, ports=ports, registers=REGISTERS, cycles=_FILL_CYCLES
        )
        return Question(formal.elaborate(text, "properties"), self.engine)


class Question:
    """A proof, ready for the solver."""

    def __init__(self, circuit: formal.Circuit, engine: str) -> None:
        self._circuit, self._engine, ports = circuit, engine, circuit.ports
        self._search = formal.BOUNDED.format(cycles=200) if engine == formal.UNBOUNDED else engine
        self._tied = dict.fromkeys(ports["doubt"], 0)
        self._wrong = ports["wrong"]
        for doubt in ports["doubt"]:
            follower = Doubt(circuit, ports["free_s_axis_tdata"])
            self._wrong.append(follower.reaches(doubt, ports["watched"]))

    def _decide(self, outputs: list[int], engine: str) -> formal.Verdict:
        return formal.decide(self._circuit, outputs, engine, self._tied, _SECONDS)

    def holds(self) -> bool:
        claims = [(self._wrong, self._engine)]
        for each in self._circuit.ports["slipped"]:
            claims += [([each], formal.UNROLLED.format(cycles=2)), ([each], formal.STEP)]
        return all(self._decide(*claim) == "never" for claim in claims)

    def has_counterexample(self) -> bool:
        wrong = self._wrong + self._circuit.ports["slipped"]
        return self._decide(wrong, self._search) == "happens"

    def reaches_goal(self) -> bool:
        return self._decide(self._circuit.ports["goal"], self._search) == "happens"


def _tiny(architecture: str, sizes: tuple[int, ...], bus: str = "wishbone") -> Spec:
    names = ("signal", "weight", "operand", "delta", "step", "bus", "carrier")
    return Spec.create(
        sizes[0],
        sizes[-1],
        network={"hidden": sizes[1:-1]},
        formats={f"{name}_bits": 4 for name in names} | {"table_bits": 2},
        hardware={"architecture": architecture, "lanes": 1, "bus": bus},
    )


def _proofs() -> Iterator[tuple[str, Proof]]:
    # A block whose inputs are held forgets its past, so these few cycles are as good as all.
    full = formal.UNROLLED.format(cycles=_FILL_CYCLES + 1)
    for kind in ("lanes", "folthret"):
        usual = Spec.create(4, 3, hardware={"architecture": kind})
        yield (
            f"narrowing-{kind}",
            Proof("narrowing", usual, variants.Narrowing, variants.with_paths, full),
        )
        yield f"delta-{kind}", Proof("delta", usual, Delta, variants.with_one_product, full)
        yield f"update-{kind}", Proof("update", usual, Update, variants.with_one_product, full)

        sizes: tuple[int, ...] = (1, 1, 1) if kind == "folthret" else (2, 2, 4)
        small = Spec.create(
            sizes[0],
            sizes[2],
            network={"hidden": sizes[1]},
            formats={"table_bits": 2},
            hardware={"architecture": kind, "lanes": 2, "bus": "wishbone"},
        )
        yield (
            f"accumulators-{kind}",
            Proof("accumulators", small, prepare=variants.with_accumulators),
        )

        yield f"handshakes-{kind}", Proof("handshakes", _tiny(kind, (1, 1, 1), "axi-lite"))
        for name, variant, sizes, cycles in _BOUNDED:
            tiny, engine = _tiny(kind, sizes), formal.BOUNDED.format(cycles=cycles)
            yield f"{name}-{kind}-{tiny}", Proof(name, tiny, prepare=variant, engine=engine)
    waves = Spec.create(4, 3, hardware={"architecture": "folthret"})
    yield "dither", Proof("dither", waves, variants.Dithering, variants.with_dither, full)
    yield "counters", Proof("counters", Spec.create(4, 3), Counters, variants.from_any_state, full)


PROOFS = dict(_proofs())
