"""Proofs that a fault can never show at a core's ports, whatever its inputs do."""

from collections.abc import Iterator, Sequence

from amaranth.lib.wiring import Out

from folthret.hdl import core_signature
from folthret.spec import Spec
from verification import formal
from verification.doubt import Doubt
from verification.faults import Fault, plant

#: Ports that mean nothing unless another is high.
_QUALIFIED = {"s_axil_rdata": "s_axil_rvalid", "wb_dat_r": "wb_ack"}


def harmless(
    spec: Spec, verilog: str, faults: Sequence[Fault], seconds: int = 2
) -> Iterator[Fault]:
    """The faults that feed no port, or that in no reachable state change a bit where they lie."""
    faults = [each for each in faults if each.site.form != "memory"]
    if not faults:
        return
    planted = plant(verilog, faults, lambda n: f"chosen[{n}]")
    planted = formal.broadcast(formal.without_multipliers(planted), "chosen", len(faults))
    circuit = formal.elaborate(planted, spec.hardware.name)
    ports = circuit.ports
    watched = [
        circuit.both(bit, ports[_QUALIFIED[name]][0] if name in _QUALIFIED else 1)
        for name, port in core_signature(spec).members.items()
        if port.flow == Out
        for bit in ports[name]
    ]
    off, live = dict.fromkeys(ports["chosen"], 0), circuit.upstream(watched)
    doubt = Doubt(circuit, ports["s_axis_tdata"])

    def never(literal: int) -> bool:
        return formal.decide(circuit, [literal], formal.UNBOUNDED, off, seconds) == "never"

    for fault, switch in zip(faults, ports["chosen"], strict=True):
        if switch not in live or never(doubt.stirs(switch)):
            yield fault
