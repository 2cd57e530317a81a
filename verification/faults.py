"""Single faults in exported Verilog. Each one replaces one expression with another."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from verification import formal

_TARGET = r"(?P<target>(?P<name>\w+)(?P<index>\[[^;=]*?\])?)"
_STATEMENTS = {
    "wire": rf"^ +(?:assign|wire(?: signed)?(?: \[\d+:0\])?) {_TARGET} = (?P<value>.*);",
    "register": rf"(?:^ +|\) ){_TARGET} <= (?P<value>.*);",
    "condition": r"\bif \((?P<value>.*?)\) (?:begin$|\w+(?:\[.*\])? <= )",
    "memory": r"(?:^ +|; )(?P<target>(?P<name>\w+)\[\d+\]) = (?P<value>\d+'h\w+)(?=;)",
}
_SWAPS = {
    "+": ["-"], "-": ["+"], "*": ["+"], "&": ["|"], "|": ["&"], "^": ["|"], "<<": [">>"],
    ">>>": ["<<"], "==": ["!="], "!=": ["=="], "<": ["<=", ">"], ">": [">=", "<"],
    "<=": ["<"], ">=": [">", "<"],
}  # fmt: skip
_LITERAL = re.compile(r"(\d+)'(s?)([bdh])(\w+)")


@dataclass(frozen=True)
class Site:
    """The right side of an assignment, a condition, or a memory's first word."""

    module: str
    form: str
    target: str
    text: str
    bits: int
    start: int


@dataclass(frozen=True)
class Fault:
    kind: str
    site: Site
    text: str

    def __str__(self) -> str:
        site = self.site
        return f"{site.module.rpartition('__')[2]}: {site.target}: {site.text}  ->  {self.text}"


def _sites(module: re.Match[str], widths: dict[str, int]) -> Iterator[Site]:
    for form, pattern in _STATEMENTS.items():
        for found in re.finditer(pattern, module[0], re.MULTILINE):
            parts = found.groupdict()
            bits, index = widths.get(parts.get("name", ""), 1), parts.get("index") or ""
            if span := re.fullmatch(r"\[(\d+)(?::(\d+))?\]", index):
                bits = int(span[1]) - int(span[2] or span[1]) + 1
            elif "+:" in index:
                bits = int(index[:-1].split()[-1])
            start = module.start() + found.start("value")
            yield Site(module[1], form, parts.get("target", "if"), found["value"], bits, start)


def _changes(site: Site, widths: dict[str, int], pick: random.Random) -> Iterator[tuple[str, str]]:
    """The kinds and texts of the faults that fit a site."""
    text = site.text

    def replaced(found: re.Match[str], new: str) -> str:
        return text[: found.start()] + new + text[found.end() :]

    for found in _LITERAL.finditer(text):
        bits, value = int(found[1]), int(found[4], {"b": 2, "d": 10, "h": 16}[found[3]])
        flipped = f"{bits}'{found[2]}h{value ^ 1 << pick.randrange(bits):x}"
        yield "memory" if site.form == "memory" else "constant", replaced(found, flipped)
    if site.form == "memory":
        return
    for found in re.finditer(r"(?<= )\S+(?= )", text):
        for other in _SWAPS.get(found[0], []):
            yield "operator", replaced(found, other)
    for found in re.finditer(r"[!~](?!=)|(?<=\()-", text):
        yield "operator", replaced(found, "")
    for found in re.finditer(r"(\w+)\[(\d+)(?::(\d+))?\]", text):
        high, low = int(found[2]), int(found[3] or found[2])
        for by in (-1, 1):
            if low + by >= 0 and high + by < widths[found[1]]:
                yield "slice", replaced(found, f"{found[1]}[{high + by}:{low + by}]")
    if site.form == "condition":
        yield from (("condition", new) for new in ("1'b0", "1'b1", f"!({text})"))
        return
    for found in re.finditer(r"!?\w+(\[\d+\])?(?= \? )", text):
        yield from (("condition", replaced(found, new)) for new in ("1'b0", "1'b1"))
    if site.form == "register":
        yield "dropped", site.target
    if _LITERAL.fullmatch(text):
        return  # A stuck bit there is a changed constant, or no change at all.
    # A signed mask leaves the sign of the expression as it is.
    mask = f"{site.bits}'sh{1 << pick.randrange(site.bits):x}"
    yield "stuck", pick.choice([f"({text}) | {mask}", f"({text}) & ~{mask}"])


def draw(verilog: str, count: int, seed: int) -> list[Fault]:
    """Faults of each kind in turn, each drawn evenly from all the places that the kind fits.

    A site's lots depend on its own text, so most faults stay when the hardware changes elsewhere.
    """
    lots, seen = defaultdict(list), Counter[str]()
    for module in formal.modules(verilog):
        widths = formal.widths(module[0])
        for site in _sites(module, widths):
            name = f"{seed} {site.module} {site.target} {site.text}"
            seen[name] += 1
            pick = random.Random(f"{name} {seen[name]}")
            for kind, text in _changes(site, widths, pick):
                lots[kind].append((pick.random(), Fault(kind, site, text)))
    pools = [sorted(lots[kind], key=lambda lot: lot[0]) for kind in sorted(lots)]
    return [pools[n % len(pools)].pop()[1] for n in range(count)]


def plant(verilog: str, faults: Sequence[Fault], is_chosen: Callable[[int], str]) -> str:
    """The file with all the faults in it. Fault n acts while `is_chosen(n)` holds."""
    by_site = defaultdict(list)
    for n, fault in enumerate(faults):
        by_site[fault.site].append((n, fault.text))
    edits = []
    for site, changes in by_site.items():
        if site.form == "memory":
            choices = "".join(f"{is_chosen(n)} ? {text} : " for n, text in changes)
            edits.append((site.start, len(site.text), choices + site.text))
            continue
        # Each value has a wire of the target's width, so that no other lends it a width or a sign.
        right = f"right_{site.start}"
        values = {right: site.text} | {f"wrong_{n}": text for n, text in changes}
        header = verilog.index(");\n", verilog.index(f"module {site.module} (")) + 3
        edits.append((header, 0, f"  wire [{site.bits - 1}:0] {', '.join(values)};\n"))
        assigned = "".join(f"  assign {name} = {text};\n" for name, text in values.items())
        edits.append((verilog.index("endmodule", site.start), 0, assigned))
        # As a difference and not a choice, so that a proof sees which bits the fault touches.
        flips = (f"({{{site.bits}{{{is_chosen(n)}}}}} & (wrong_{n} ^ {right}))" for n, _ in changes)
        edits.append((site.start, len(site.text), " ^ ".join([right, *flips])))
    for start, length, text in sorted(edits, reverse=True):
        verilog = verilog[:start] + text + verilog[start + length :]
    return verilog


def applied(verilog: str, fault: Fault) -> str:
    """The file with that one fault, as if it had been written so."""
    site = fault.site
    return verilog[: site.start] + fault.text + verilog[site.start + len(site.text) :]
