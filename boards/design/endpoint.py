"""The board's end of the link: all that lies between the UART's pins, the memory and the core."""

from typing import Any

from amaranth import Module, Mux, ResetInserter, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect

from folthret.boards.design.frames import Receiver, Sender
from folthret.boards.design.runner import Runner, memory_signature
from folthret.boards.design.uart import UartReceiver, UartSender
from folthret.hdl import core_signature
from folthret.hdl.pipeline import register
from folthret.host.protocol import Kind
from folthret.spec import Spec


class Endpoint(wiring.Component):
    """Carries out requests. The core's ports have their own names here, and the opposite flow.

    rx ─▶ receiver ─▶ memory ◀─▶ runner ◀─▶ core
    tx ◀─ sender   ◀────┘
    """

    def __init__(self, spec: Spec, cells: int, latency: int, divisor: int) -> None:
        self._runner, self._divisor = Runner(spec, cells, latency), divisor
        self._core_ports = core_signature(spec).flip().members
        super().__init__(
            {
                "rx": In(1, init=1),
                "tx": Out(1, init=1),
                "busy": Out(1),
                "core_reset": Out(1, init=1),
                **{
                    f"memory_{name}": port for name, port in memory_signature(cells).members.items()
                },
                **self._core_ports,
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        runner, address_bits = self._runner, len(self.memory_address)
        m.submodules.uart_in = uart_in = UartReceiver(self._divisor)
        m.submodules.uart_out = uart_out = UartSender(self._divisor)
        m.submodules.receiver = receiver = Receiver(address_bits)
        m.submodules.sender = sender = Sender(address_bits)
        m.submodules.runner = ResetInserter(self.core_reset)(runner)
        connect(m, sender.bytes, uart_out.bytes)
        for name, member in self._core_ports.items():
            outer, inner = getattr(self, name), getattr(runner.core, name)
            m.d.comb += inner.eq(outer) if member.flow == In else outer.eq(inner)

        header, status = receiver.header, sender.status
        attached, moved, sequence = Signal(), Signal(), Signal.like(header.sequence)
        attaches = receiver.done & (header.kind == Kind.ATTACH)
        # A repeated request finds the sequence moved on, so no job ever runs twice.
        is_due = (header.kind == Kind.RUN) & (header.sequence == sequence)
        starts = register(m, "starts", receiver.done & is_due & attached & ~runner.busy)
        m.d.sync += self.core_reset.eq(attaches), moved.eq(runner.moved | moved & ~sender.reported)
        with m.If(attaches):
            m.d.sync += attached.eq(1), sequence.eq(0)
        with m.Elif(starts):
            m.d.sync += sequence.eq(sequence + 1)

        link_address = Mux(receiver.store, receiver.address, sender.address)
        m.d.comb += [
            uart_in.rx.eq(self.rx),
            self.tx.eq(uart_out.tx),
            self.busy.eq(runner.busy),
            receiver.valid.eq(uart_in.valid),
            receiver.byte.eq(uart_in.byte),
            runner.start.eq(starts),
            runner.more_laps.eq(header.more),
            runner.output_address.eq(header.address),
            runner.memory.cell.eq(self.memory_cell),
            sender.start.eq(receiver.done),
            sender.header.eq(header),
            sender.cell.eq(self.memory_cell),
            status.busy.eq(runner.busy),
            status.attached.eq(attached),
            status.moved.eq(moved),
            status.sequence.eq(sequence),
            status.pointer.eq(runner.pointer),
            self.memory_address.eq(Mux(runner.busy, runner.memory.address, link_address)),
            self.memory_write.eq(Mux(runner.busy, runner.memory.write, receiver.store)),
            self.memory_data.eq(Mux(runner.busy, runner.memory.data, receiver.cell)),
        ]
        return m
