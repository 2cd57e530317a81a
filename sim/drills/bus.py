"""Drills for the register bus."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from folthret.sim import extremes
from folthret.sim.drills.rig import Rig
from folthret.sim.simulation import hang, patience
from folthret.spec import State
from folthret.spec.registers import ADDRESS_BITS, REGISTERS, registers_of, reset_words

_WRITTEN, _READ = REGISTERS["momentum"], REGISTERS["id"]
_TRANSFERS = 8


def try_every_register(rig: Rig) -> None:
    """Every bit of every setting both ways, no register where none is, and then a reset."""
    spec, core = rig.spec, rig.core
    registers = registers_of(spec)
    settings = [each for each in registers if each.access == "rw" and each.name != "state"]
    drawn = rig.random.integers(1 << 32, size=len(settings))
    for written in (drawn.tolist(), (drawn ^ 0xFFFF_FFFF).tolist()):
        for each, word in zip(settings, written, strict=True):
            core.write(each.name, word)
        for each, word in zip(settings, written, strict=True):
            rig.expect(f"the register {each.name}", core.read(each.name), word & each.mask)
    readable = {each.address for each in registers if "r" in each.access}
    for address in sorted(set(range(0, 1 << ADDRESS_BITS, 4)) - readable):
        rig.expect(f"the word at {address:#x}", rig.pins.read(address, 1)[0], 0)
    rig.reset()
    for each in settings:
        wanted = reset_words(spec).get(each.name, 0)
        rig.expect(f"the register {each.name} after reset", core.read(each.name), wanted)


def try_every_state_bit(rig: Rig) -> None:
    """Each bit of each weight and momentum, written and read both ways."""
    words = extremes.state(rig.random, rig.spec).words()
    for each in (words, ~words):
        rig.bench.load(State.from_words(rig.spec, each))
        rig.bench.state()


def poll(rig: Rig) -> None:
    """No live register waits for the sample under way, so each delays the next one alike."""
    rig.core.write("learn", 1)
    delays = {}
    for each in registers_of(rig.spec):
        if each.live:
            rig.bench.counters()
            before = rig.stream(rig.frames(1, learn=True))[0]
            rig.core.read(each.name)
            delays[each.name] = rig.stream(rig.frames(1, learn=True))[0] - before
    for name, cycles in delays.items():
        rig.expect(f"the cycle count of a sample after reading {name}", cycles, delays["id"])


def stall(rig: Rig) -> None:
    """Reads and writes from a master that takes its time. Leaves `momentum` changed."""
    most = patience(rig.spec)
    if len(list(islice(transfers(rig), most))) == most:
        raise hang(most, "answer on the register bus")
    rig.pins.cycle({})
    rig.expect(f"the register {_WRITTEN.name}", rig.core.read(_WRITTEN.name), _TRANSFERS)


def transfers(rig: Rig) -> Iterator[None]:
    """Write 1, 2 and so on, and read the id as often. It yields after each cycle."""
    return _axi_lite(rig) if rig.spec.hardware.bus == "axi-lite" else _wishbone(rig)


def _axi_lite(rig: Rig) -> Iterator[None]:
    """Each channel runs on its own, so reads meet writes and requests meet stalled answers."""
    done, offered, waiting = Counter[str](), set[str](), set[str]()
    while min(done["b"], done["r"]) < _TRANSFERS:
        eager = {each for each in ("aw", "w", "ar", "b", "r") if rig.random.random() < 0.25}
        offered |= {each for each in eager - {"b", "r"} if done[each] < _TRANSFERS}
        levels = {f"{each}valid": 1 for each in offered}
        levels |= {f"{each}ready": 1 for each in eager & {"b", "r"}}
        # An address or a word means nothing without its valid.
        levels["awaddr"] = _WRITTEN.address if "aw" in offered else _READ.address
        levels["araddr"] = _READ.address if "ar" in offered else _WRITTEN.address
        levels |= {"wdata": done["w"] + 1 if "w" in offered else 0, "wstrb": 0xF}
        seen = rig.pins.cycle({f"s_axil_{name}": level for name, level in levels.items()})

        for answer, asked in (("b", min(done["aw"], done["w"])), ("r", done["ar"])):
            if valid := seen[f"s_axil_{answer}valid"]:
                rig.expect(f"{answer}valid with no request", asked > done[answer], True)
                rig.expect(f"{answer}resp", seen[f"s_axil_{answer}resp"], 0)
                done[answer] += answer in eager
            elif answer in waiting:
                rig.expect(f"{answer}valid while stalled", valid, 1)
        if seen["s_axil_rvalid"]:
            rig.expect("rdata", seen["s_axil_rdata"], rig.spec.core_id)
        waiting = {each for each in {"b", "r"} - eager if seen[f"s_axil_{each}valid"]}
        taken = {each for each in offered if seen[f"s_axil_{each}ready"]}
        done.update(taken)
        offered -= taken
        yield


def _wishbone(rig: Rig) -> Iterator[None]:
    """Between transfers come half-made requests, which are meant for some other slave."""
    for n in range(2 * _TRANSFERS):
        writes, seen = n % 2, {"wb_ack": 0}
        levels = {"wb_we": writes, "wb_adr": (_WRITTEN if writes else _READ).address, "wb_sel": 0xF}
        while not seen["wb_ack"]:
            seen = rig.pins.cycle(levels | {"wb_cyc": 1, "wb_stb": 1, "wb_dat_w": n // 2 + 1})
            yield
        if not writes:
            rig.expect("dat_r", seen["wb_dat_r"], rig.spec.core_id)
        half = {"wb_cyc" if n % 4 < 2 else "wb_stb": 1}
        for _ in range(n % 7):
            rig.expect("ack with no request", rig.pins.cycle(levels | half)["wb_ack"], 0)
            yield
