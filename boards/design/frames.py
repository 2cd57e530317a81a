"""Requests in and replies out, as `host.protocol` lays them out.

A byte lasts at least 40 cycles, so both sides work a bit at a time, which takes the least logic.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from folthret.host import protocol
from folthret.host.protocol import CRC_BYTES, ESCAPE, FLAG, FLIP, Kind

HEADER = data.StructLayout(
    {
        "tag": protocol.TAG_BITS,
        "more": protocol.COUNT_BITS,
        "address": protocol.ADDRESS_BITS,
        "sequence": protocol.SEQUENCE_BITS,
        "kind": protocol.KIND_BITS,
    }
)
STATUS = data.StructLayout(
    {
        "busy": 1,
        "attached": 1,
        "moved": 1,
        "sequence": protocol.SEQUENCE_BITS,
        "pointer": protocol.ADDRESS_BITS,
    }
)

_CRC_START = 0xFFFFFFFF


def _crc_step(crc: Value, bit: Value, checking: Value) -> Value:
    """Take in a bit; or while `checking`, rotate, so that 32 steps show the CRC and restore it."""
    feedback = Mux(~checking & (crc[0] ^ bit), protocol.CRC_POLYNOMIAL, 0)
    return Cat(crc[1:], checking & crc[0]) ^ feedback


class Receiver(wiring.Component):
    """`done` is high for a cycle when a whole request, now in `header`, has passed its checks.

    A write's cells are `store`d as they come, since its header has been checked by then. If they
    turn out to be damaged there is no reply, and the host writes them again.
    """

    def __init__(self, address_bits: int) -> None:
        super().__init__(
            {
                "valid": In(1),
                "byte": In(8),
                "header": Out(HEADER),
                "done": Out(1),
                "store": Out(1),
                "address": Out(address_bits),
                "cell": Out(16),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        header, crc = self.header.as_value(), Signal(32)
        # Each part of the frame is the header or the cells, and then a CRC.
        sound, in_cells, checking, escaped = Signal(), Signal(), Signal(), Signal()
        bytes_left, bit_index = Signal(protocol.COUNT_BITS + 1), Signal(3)
        shifting, byte_ended = Signal(), Signal()
        # The UART holds its byte through the stop bit and the next start bit, which is too short.
        byte = Signal(8)

        m.d.sync += byte_ended.eq(shifting & bit_index.all()), self.done.eq(0), self.store.eq(0)
        with m.If(shifting):
            m.d.sync += byte.eq(byte[1:]), bit_index.eq(bit_index + 1)
            m.d.sync += crc.eq(_crc_step(crc, byte[0], checking)), shifting.eq(~bit_index.all())
            with m.If(checking):
                m.d.sync += sound.eq(sound & (byte[0] != crc[0]))
            with m.Elif(in_cells):
                m.d.sync += self.cell.eq(Cat(self.cell[1:], byte[0]))
            with m.Else():
                m.d.sync += header.eq(Cat(header[1:], byte[0]))

        with m.If(self.store):
            m.d.sync += self.address.eq(self.address + 1)
        with m.If(byte_ended & sound):
            m.d.sync += self.store.eq(in_cells & ~checking & ~bytes_left[0])
            with m.If(bytes_left != 0):
                m.d.sync += bytes_left.eq(bytes_left - 1)
            with m.Elif(~checking):
                m.d.sync += checking.eq(1), bytes_left.eq(CRC_BYTES - 1)
            with m.Elif(~in_cells & (self.header.kind == Kind.WRITE)):
                m.d.sync += checking.eq(0), in_cells.eq(1), bytes_left.eq(Cat(1, self.header.more))
                m.d.sync += self.address.eq(self.header.address)
            with m.Else():
                m.d.sync += self.done.eq(1), sound.eq(0)

        with m.If(self.valid):
            m.d.sync += escaped.eq(self.byte == ESCAPE), byte.eq(self.byte ^ Mux(escaped, FLIP, 0))
            with m.If(self.byte == FLAG):
                m.d.sync += sound.eq(1), in_cells.eq(0), checking.eq(0), crc.eq(_CRC_START)
                m.d.sync += bytes_left.eq(protocol.REQUEST_BYTES - 1)
            with m.Elif(self.byte != ESCAPE):
                m.d.sync += shifting.eq(sound)
        return m


class Sender(wiring.Component):
    """At `start`, replies to the request in `header`, unless it is still sending another reply.

    `cell` must follow `address` within three quarters of a byte's time. `reported` marks the cycle
    in which the flags of `status` are taken; its pointer is taken later.
    """

    def __init__(self, address_bits: int) -> None:
        super().__init__(
            {
                "start": In(1),
                "header": In(HEADER),
                "status": In(STATUS),
                "reported": Out(1),
                "address": Out(address_bits),
                "cell": In(16),
                "bytes": Out(stream.Signature(8)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        tag, more, has_cells = Signal(protocol.TAG_BITS), Signal(protocol.COUNT_BITS), Signal()
        crc, byte, bit_index = Signal(32), Signal(8), Signal(3)
        fields = Cat(tag, self.status)
        # The place in the frame, one-hot: a flag, the fields, a cell's two bytes, the CRC, a flag.
        place = Signal(1 + protocol.REPLY_BYTES + 2 + CRC_BYTES + 1)
        low = 1 + protocol.REPLY_BYTES
        high, check = low + 1, low + 2
        is_flag, checking = place[0] | place[-1], place[check:-1].any()
        loading, shifting, escaping, escaped = Signal(), Signal(), Signal(), Signal()

        with m.If(self.start & (place == 0)):
            m.d.sync += tag.eq(self.header.tag), more.eq(self.header.more)
            m.d.sync += self.address.eq(self.header.address), crc.eq(_CRC_START)
            m.d.sync += has_cells.eq(self.header.kind == Kind.READ)
            m.d.sync += place.eq(1), self.bytes.valid.eq(1)

        with m.If(loading):
            sources = Cat(fields, self.cell)
            chosen: Value = Mux(checking, ~crc[:8], 0)
            for n in range(len(sources) // 8):
                chosen |= Mux(place[1 + n], sources.word_select(n, 8), 0)
            m.d.sync += byte.eq(chosen), loading.eq(0), shifting.eq(1)
            m.d.comb += self.reported.eq(place[1 + len(tag) // 8])
            with m.If(place[high]):
                m.d.sync += self.address.eq(self.address + 1)
                m.d.sync += more.eq(more - 1), has_cells.eq(more != 0)

        with m.If(shifting):
            m.d.sync += byte.eq(byte.rotate_right(1)), bit_index.eq(bit_index + 1)
            m.d.sync += crc.eq(_crc_step(crc, byte[0], checking))
            with m.If(bit_index.all()):
                m.d.sync += shifting.eq(0), self.bytes.valid.eq(1)

        m.d.comb += [
            escaping.eq(((byte == FLAG) | (byte == ESCAPE)) & ~escaped & ~is_flag),
            self.bytes.payload.eq(
                Mux(is_flag, FLAG, Mux(escaping, ESCAPE, byte ^ Mux(escaped, FLIP, 0)))
            ),
        ]
        with m.If(self.bytes.valid & self.bytes.ready):
            m.d.sync += escaped.eq(escaping)
            with m.If(~escaping):
                m.d.sync += self.bytes.valid.eq(0), loading.eq(~place[-1]), place.eq(place << 1)
                between_cells = place[low - 1] | place[high]
                m.d.sync += place[low].eq(between_cells & has_cells)
                m.d.sync += place[check].eq(between_cells & ~has_cells)
        return m
