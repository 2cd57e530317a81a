"""The link's frames and a board's instructions, for both of its ends.

A board has one memory of 16-bit cells. Reading and writing it can be repeated without harm. All
that touches the core is a job: a program in that memory, which a numbered request starts once.

    request   FLAG  tag:16 count-1:8 address:19 sequence:2 kind:3  CRC  [cells  CRC]  FLAG
    reply     FLAG  tag:16 busy:1 attached:1 moved:1 sequence:2 pointer:19  [cells]  CRC  FLAG

Fields are little-endian. A CRC is the CRC-32 of all fields before it in the frame.
"""

from enum import IntEnum
from typing import NamedTuple
from zlib import crc32

BAUD = 1_000_000

#: Inside a frame, FLAG and ESCAPE are sent as ESCAPE and the byte ^ FLIP.
FLAG, ESCAPE, FLIP = 0x7E, 0x7D, 0x20
CRC_POLYNOMIAL, CRC_BYTES = 0xEDB88320, 4
REQUEST_BYTES, REPLY_BYTES = 6, 5
TAG_BITS, COUNT_BITS, ADDRESS_BITS, SEQUENCE_BITS, KIND_BITS = 16, 8, 19, 2, 3
MOST_COUNT = 1 << COUNT_BITS
MOST_CELLS = 1 << ADDRESS_BITS - 1

#: An instruction is one cell: count-1:8 operand:5 op:3.
OPERAND_BITS = 5
#: The operand of `Op.SEND`: these words end a frame; results are thrown away from now on.
LAST, DISCARD = 1, 2

_FLAG, _ESCAPE = bytes([FLAG]), bytes([ESCAPE])
_ESCAPED_FLAG, _ESCAPED_ESCAPE = (bytes([ESCAPE, byte ^ FLIP]) for byte in (FLAG, ESCAPE))


class Kind(IntEnum):
    """What a request asks for. Every reply holds the status."""

    STATUS = 0
    #: `count` cells from `address` on.
    READ = 1
    WRITE = 2
    #: If `sequence` is the board's, run the program at cell 0, at most `count` times over. Its
    #: output goes to `address` and on.
    RUN = 3
    #: End any job and reset the core. The sequence is then 0, and the pointer the memory's size.
    ATTACH = 4


class Op(IntEnum):
    """A job's instructions. A register word takes two cells, a signal word one or two."""

    STOP = 0
    #: Write the `count` words that follow to the register at 4 × `operand`.
    WRITE = 1
    #: Read that register `count` times, to the output.
    READ = 2
    #: Stream the `count` words that follow. Results go to the output as they come.
    SEND = 3
    #: Wait for the result of every frame that was sent.
    WAIT = 4
    #: Go back to cell 0, or stop if that register is below the word that follows.
    REPEAT = 5


class Request(NamedTuple):
    kind: Kind
    address: int = 0
    size: int = 1
    sequence: int = 0
    cells: bytes = b""

    def frame(self, tag: int) -> bytes:
        """The bytes between two flags."""
        place = (self.kind << SEQUENCE_BITS | self.sequence) << ADDRESS_BITS | self.address
        fields = (place << COUNT_BITS | self.size - 1) << TAG_BITS | tag
        header = fields.to_bytes(REQUEST_BYTES, "little")
        body = header + _crc(header)
        if self.cells:
            body += self.cells + _crc(header + self.cells)
        return body.replace(_ESCAPE, _ESCAPED_ESCAPE).replace(_FLAG, _ESCAPED_FLAG)

    @property
    def reply_bytes(self) -> int:
        """The length of the reply with its flags, if nothing in it needs an escape."""
        return 2 + REPLY_BYTES + CRC_BYTES + 2 * self.size * (self.kind == Kind.READ)


class Reply(NamedTuple):
    tag: int
    busy: bool
    #: False from power-on until `Kind.ATTACH`.
    attached: bool
    #: Whether the job has got further since the last reply.
    moved: bool
    sequence: int
    #: Where the job's next cell of output goes.
    pointer: int
    cells: bytes

    @classmethod
    def parse(cls, frame: bytes) -> "Reply | None":
        """The reply in the bytes between two flags, or None if they are damaged."""
        frame = frame.replace(_ESCAPED_FLAG, _FLAG).replace(_ESCAPED_ESCAPE, _ESCAPE)
        body = frame[:-CRC_BYTES]
        if len(body) < REPLY_BYTES or frame[-CRC_BYTES:] != _crc(body):
            return None
        status, tag = divmod(int.from_bytes(body[:REPLY_BYTES], "little"), 1 << TAG_BITS)
        pointer, sequence = divmod(status >> 3, 1 << SEQUENCE_BITS)
        busy, attached, moved = (bool(status >> n & 1) for n in range(3))
        return cls(tag, busy, attached, moved, sequence, pointer, body[REPLY_BYTES:])


def instruction(op: Op, operand: int = 0, count: int = 1) -> int:
    return (op << OPERAND_BITS | operand) << COUNT_BITS | count - 1


def _crc(data: bytes) -> bytes:
    return crc32(data).to_bytes(CRC_BYTES, "little")
