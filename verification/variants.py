"""What each proof checks in place of the exported Verilog, and the values that its file needs."""

import re
from functools import partial
from typing import Any

from amaranth import Module, signed
from amaranth.lib import wiring

from folthret import hdl
from folthret.hdl import synapses
from folthret.hdl.arithmetic import rounded, saturated
from folthret.hdl.folthret.bus import SummingBus
from folthret.hdl.folthret.element import term_formats
from folthret.hdl.memories import state_memories
from folthret.spec import Format, Spec
from folthret.spec.carriers import DITHER_BITS
from verification import formal

Prepared = tuple[str, dict[str, Any]]

#: One kind of accumulator restarts with its first term. A lane's is cleared by its last.
_ADDING = (
    r"if \((?P<adds>\w+)\) begin\s+(?P<sum>accumulator|blame)"
    r" <= \((?P<restarts>\w+) \? \S+ : (?P=sum)\) \+ (?P<term>\w+);",
    r"(?s)= (?P<sum>accumulator) \+ (?P<term>\w+);.*if \((?P<clears>\w+)\) begin\s+(?P=sum) <= \S+;"
    r"\s+end else if \((?P<adds>\w+)\) begin\s+(?P=sum) <= (?P<total>\w+);",
)


def _paths(spec: Spec) -> list[tuple[int, int, int]]:
    """The roundings of the activation and of ZW, as (bits, shift, bits)."""
    formats, transfer = spec.formats, spec.transfer
    gained = Format(spec.sum.bits + 12, spec.sum.frac + transfer.gain_frac)
    term = term_formats(spec)[0]
    exact = [spec.sum, gained, Format(term.bits + 4, term.frac)]
    narrow = [transfer.index, formats.signal, formats.zw]
    return [(a.bits, a.frac - b.frac, b.bits) for a, b in zip(exact, narrow, strict=True)]


class Narrowing(wiring.Component):
    """`rounded` and then `saturated`, as every block uses them."""

    def __init__(self, spec: Spec) -> None:
        self._paths = _paths(spec)
        members: dict[str, wiring.Member] = {}
        for n, (wide, _, narrow) in enumerate(self._paths):
            members |= {f"x{n}": wiring.In(signed(wide)), f"y{n}": wiring.Out(signed(narrow))}
            members[f"clipped{n}"] = wiring.Out(1)
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        for n, (_, shift, bits) in enumerate(self._paths):
            y, clipped = saturated(m, f"y{n}", rounded(getattr(self, f"x{n}"), shift), bits)
            m.d.comb += getattr(self, f"y{n}").eq(y), getattr(self, f"clipped{n}").eq(clipped)
        return m


class Dithering(wiring.Component):
    """The line R, with two elements on it."""

    def __init__(self, spec: Spec) -> None:
        term, line = term_formats(spec)[1], spec.formats.r
        self._bus = SummingBus(2, term, line, dithered=True)
        super().__init__(
            {name: wiring.In(signed(term.bits)) for name in ("a", "b")}
            | {"dither": wiring.In(DITHER_BITS), "y": wiring.Out(signed(line.bits))}
            | {"clipped": wiring.Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.bus = bus = self._bus
        m.d.comb += bus.valid.eq(1), bus.dither.eq(self.dither)
        m.d.comb += bus.terms[0].eq(self.a), bus.terms[1].eq(self.b)
        m.d.comb += self.y.eq(bus.line), self.clipped.eq(bus.saturated)
        return m


def with_dither(spec: Spec, verilog: str) -> Prepared:
    shift = term_formats(spec)[1].frac - spec.formats.r.frac
    return verilog, {"unit": 1 << shift, "halves": 2 << DITHER_BITS}


def with_paths(spec: Spec, verilog: str) -> Prepared:
    return verilog, {"paths": _paths(spec)}


def plain(spec: Spec, verilog: str) -> Prepared:
    return formal.without_multipliers(verilog), {}


def with_one_product(spec: Spec, verilog: str) -> Prepared:
    return formal.without_multipliers(verilog).replace("$anyseq", "$anyconst"), {}


def from_any_state(spec: Spec, verilog: str) -> Prepared:
    return re.sub(r"(\breg [^=;\n]*) = \d+'\w+", r"\1", verilog), {}


def _learning_or_not(verilog: str) -> str:
    """Let `learn` start either way, which spares a bounded proof the cycles of writing it."""
    return formal.without_multipliers(verilog).replace("[31:0] learn = 32'd0", "[31:0] learn")


def with_deadline(spec: Spec, verilog: str) -> Prepared:
    timing = hdl.timing(spec)
    deadline = int(timing.train_cycles) + timing.latency_cycles
    return _learning_or_not(verilog), {"deadline": deadline, "latency": timing.latency_cycles}


def with_accumulators(spec: Spec, verilog: str) -> Prepared:
    formats, found = spec.formats, []
    for path, module in formal.instances(verilog, spec.hardware.name):
        for names in (each.groupdict() for form in _ADDING for each in re.finditer(form, module)):
            bits = formal.widths(module)
            if spec.is_folthret:
                terms, products = spec.carriers.period, 1
                # Only a hidden element also correlates with its stored waveform.
                stored = formats.operand.bits if "hidden" in path else 0
                factors = formats.zw.bits + max(stored, spec.carriers.bits)
            elif names["sum"] == "blame":
                terms, products = -(-max(spec.sizes[2:]) // spec.lanes), spec.lanes
                factors = formats.operand.bits + formats.delta.bits
            else:
                terms, products = max(layer.rows for layer in spec.layers), 1
                factors = formats.operand.bits + formats.signal.bits
            found.append(
                {role: f"{path}.{name}" for role, name in names.items()}
                | {"bits": bits[names["sum"]], "term_bits": bits[names["term"]], "terms": terms}
                | {"largest": products << factors - 2}
            )
    expected = (
        spec.elements - spec.inputs - len(spec.layers) if spec.is_folthret else spec.lanes + 1
    )
    assert len(found) == expected, "an accumulator is written in a form that is not known here"
    return formal.without_multipliers(verilog), {"accumulators": found}


def with_doubts(spec: Spec, verilog: str) -> Prepared:
    """Bit 0 of `doubt` spoils any read that meets a write; bit n + 1, a stale read in store n."""
    stores = [path.removesuffix(".weights") for path in state_memories(spec) if "weights" in path]
    texts = dict(formal.instances(verilog, spec.hardware.name))
    ports = r"if \((\w+)\) (\w+)\[(\w+)\] <= \w+;\n +(\w+) <= \2\[(\w+)\];"

    def spoiled(store: int | None, found: re.Match[str]) -> str:
        enable, name, written, _, read = found.groups()
        doubt = f"doubt[0] && {enable} && {written} == {read}"
        doubt += f" || doubt[{store + 1}]" if name == "weights" and store is not None else ""
        return f"{found[0][:-1]} ^ {{64{{{doubt}}}}};"

    count = 0
    for path, text in texts.items():
        store = stores.index(path) if path in stores else None
        changed, rams = re.subn(ports, partial(spoiled, store), text)
        count += rams * (text in verilog)
        verilog = verilog.replace(text, changed)
    assert count == verilog.count("no_rw_check"), (
        "a RAM is written in a form that is not known here"
    )
    return formal.broadcast(_learning_or_not(verilog), "doubt", len(stores) + 1), {
        "stores": stores,
        "address_bits": formal.widths(texts[stores[0]])["weight_read"],
        "cycle": synapses,
        # The lanes still read for one sample when their sequencer starts the next.
        "lag": 0 if spec.is_folthret else synapses.WEIGHT_READ + 1,
    }
