"""Yosys turns Verilog into a circuit, and ABC decides whether an output can rise."""

import re
import resource
import signal
from collections.abc import Iterator, Mapping
from typing import Literal

from folthret.boards import toolchain
from folthret.sim import tools
from verification.circuit import Circuit

Verdict = Literal["never", "happens", "undecided"]

#: Induction over signals that seem equal, and then property-directed reachability. Both are
#: unbounded.
UNBOUNDED = "scleanup; scorr; dc2; pdr"
#: Every trace of so many cycles from power-on.
BOUNDED = "scleanup; scorr; dc2; bmc3 -g -F {cycles}"
#: The same for a few cycles of arithmetic, as one formula; and the step of an induction.
UNROLLED, STEP = "frames -i -F {cycles}; orpos; iprove", "ind -F 2"

_MODULE = re.compile(r"^module (\w+) \(.*?^endmodule", re.MULTILINE | re.DOTALL)
_DECLARATION = re.compile(r"\b(?:wire|reg) (?:signed )?(?:\[(\d+):0\] )?(\w+)")
_READ = (
    "read_verilog -formal design.v; hierarchy -top {top}; proc -norom -noopt; flatten; {probes}"
    " opt_clean; check -assert; memory_collect; memory_map; opt_expr; opt_clean; setundef -zero;"
    " aigmap; techmap; aigmap; opt_clean; write_aiger -ascii -zinit -symbols design.aag"
)
_VERDICTS: dict[str, Verdict] = {"snl_UNSAT": "never", "snl_SAT": "happens"}


def modules(verilog: str) -> Iterator[re.Match[str]]:
    """Each module's text, with its name as group 1."""
    return _MODULE.finditer(verilog)


def widths(module: str) -> dict[str, int]:
    """The bits of each signal that a module declares, or of each word of a memory."""
    return {name: int(top or 0) + 1 for top, name in _DECLARATION.findall(module)}


def instances(verilog: str, top: str) -> Iterator[tuple[str, str]]:
    """The path of each instance below `top`, and the text of its module."""
    texts = {module[1]: module[0] for module in modules(verilog)}

    def below(kind: str, prefix: str) -> Iterator[tuple[str, str]]:
        for child, name in re.findall(r"^  (\w+__\w+) (\w+) \($", texts[kind], re.MULTILINE):
            yield prefix + name, texts[child]
            yield from below(child, f"{prefix}{name}.")

    return below(top, "")


def broadcast(verilog: str, name: str, bits: int = 1) -> str:
    """Give every module one more input, and pass it down."""
    verilog = verilog.replace(
        "input wire clk,", f"input wire clk, input wire [{bits - 1}:0] {name},"
    )
    return verilog.replace(".clk(clk),", f".clk(clk), .{name}({name}),")


def without_multipliers(verilog: str) -> str:
    """Let each product be any value, which still hangs on its operands. They stay as `factors`."""

    def cut(module: re.Match[str]) -> str:
        text = module[0]
        if not (found := re.search(r"= (\w+) \* (\w+);", text)):
            return text
        bits = sum(map(widths(text).__getitem__, found.groups()))
        added = (
            f"  wire [{bits - 1}:0] factors = {{{found[1]}, {found[2]}}};\n"
            f"  wire [{bits - 1}:0] any_value = $anyseq;\n"
            f"  wire signed [{bits - 1}:0] any_product = any_value ^ {{{bits}{{^factors}}}};\n"
        )
        text = re.sub(rf"= {found[1]} \* {found[2]};", "= any_product;", text)
        return text.removesuffix("endmodule") + added + "endmodule"

    return _MODULE.sub(cut, verilog)


def elaborate(verilog: str, top: str) -> Circuit:
    """A wire of `top` with the attribute `probe` is joined to the signal that this names."""
    found = re.findall(r'probe = "(.*?)" \*\) wire \S+ (\w+);', verilog)
    probes = "".join(f"connect -nounset -set {name} {path};" for path, name in found)
    probes = probes.replace(";", "; ")
    with toolchain.workspace({"design.v": verilog}) as folder:
        toolchain.run([toolchain.yosys(_READ.format(top=top, probes=probes))], folder)
        return Circuit((folder / "design.aag").read_text())


def decide(
    circuit: Circuit, outputs: list[int], engine: str, tied: Mapping[int, int], seconds: int
) -> Verdict:
    """Whether any of `outputs` can be true, if `engine` finds out in `seconds` of CPU time."""
    with toolchain.workspace({}) as folder:
        (folder / "question.aig").write_bytes(circuit.aiger([circuit.any(outputs)], tied))
        script = f"read_aiger question.aig; {engine}; write_status answer"
        process = tools.start(["berkeley-abc", "-c", script], folder)
        try:
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (seconds, seconds))
            if process.wait() == -signal.SIGKILL:
                return "undecided"
        finally:
            tools.stop(process)
        if not (folder / "answer").exists():
            raise tools.failure(process, folder, "ABC")
        # A bounded search that ends, as it has no limit but its depth, has found nothing.
        status = (folder / "answer").read_text().split()[0]
        return _VERDICTS.get(status, "never" if "bmc3" in engine else "undecided")
