"""What the two architectures have in common: the ports by which a core drives either."""

from amaranth import Module, Mux, Value, signed
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from folthret.hdl import shift_add
from folthret.hdl.step import Step, distance_bits
from folthret.spec import MANTISSA_BITS, Spec
from folthret.spec.settings import MAX_LAYERS

RATES = ("eta_input", "eta", "mu")


def most_ports(spec: Spec) -> tuple[int, int]:
    """The most inputs and outputs that the core can be set to."""
    pool = spec.hardware.elements
    return (pool - 2, pool - 2) if pool else (spec.inputs, spec.outputs)


def most_layers(spec: Spec) -> int:
    """The most weight layers that the core can be set to. Each takes a unit and a bias."""
    pool = spec.hardware.elements
    return min(MAX_LAYERS, (pool - 1) // 2) if pool else len(spec.layers)


def frame_signature(spec: Spec) -> wiring.Signature:
    """Words of a sample as they arrive. Only `complete` makes them count."""
    return wiring.Signature(
        {
            "room": In(1),
            "is_input": Out(1),
            "is_target": Out(1),
            "port": Out(range(max(*most_ports(spec), 2))),
            "word": Out(signed(spec.formats.signal.bits)),
            "complete": Out(1),
            "learn": Out(1),
        }
    )


def result_signature(spec: Spec) -> wiring.Signature:
    """Outputs as they are found. `claim`, given while there is `room`, books a whole result."""
    bits = spec.formats.signal.bits
    return wiring.Signature(
        {
            "room": In(1),
            "claim": Out(1),
            "valid": Out(1),
            "last": Out(1),
            "y": Out(signed(bits)),
            "learn": Out(1),
            "miss": Out(signed(bits + 1)),
        }
    )


def controls_signature(spec: Spec) -> wiring.Signature:
    """The run-time controls, recoded for the datapath. They change only while it is settled."""
    members = {f"{rate}_mantissa": Out(MANTISSA_BITS) for rate in RATES}
    members |= {f"{rate}_distance": Out(distance_bits(spec)) for rate in RATES}
    return wiring.Signature(
        members | {"alpha": Out(shift_add.DIGITS_BITS), "frozen": Out(most_layers(spec))}
    )


def access_signature(spec: Spec) -> wiring.Signature:
    """Register access to an engine.

    `hold` asks it to start no sample and to finish any update; it answers with `settled`. Once
    that has lasted its `access_latency`, `peek` is the weight and momentum at the state's position.
    """
    formats = spec.formats
    return wiring.Signature(
        {
            "hold": Out(1),
            "settled": In(1),
            "rewind": Out(1),
            "advance": Out(1),
            "store_weight": Out(1),
            "store_momentum": Out(1),
            "store_word": Out(signed(formats.weight.bits)),
            "peek": In(formats.weight.bits + formats.momentum.bits),
        }
    )


def engine_members(spec: Spec) -> dict[str, wiring.Member]:
    """The ports of an engine. `saturations` is how many values it has just clipped."""
    return {
        "frame": In(frame_signature(spec)),
        "result": Out(result_signature(spec)),
        "controls": In(controls_signature(spec)),
        "access": In(access_signature(spec)),
        "saturations": Out(16),
    }


def choose_rate(
    m: Module, step: Step, controls: wiring.PureInterface, is_bias: Value, is_first: Value
) -> None:
    """Give `step` μ for a bias, and else the η of the first or of a later layer."""
    for part in ("mantissa", "distance"):
        eta_input, eta, mu = (getattr(controls, f"{rate}_{part}") for rate in RATES)
        m.d.comb += getattr(step, part).eq(Mux(is_bias, mu, Mux(is_first, eta_input, eta)))
