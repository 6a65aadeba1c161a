"""Positions: where a term stands in each field of each document of one block of postings.

They run by document, then field, then place; each is stored less the one before it in that field.
They are packed in frames of 32, each a width byte and then its values, so that one far position
widens few others, and any one can be read without decoding the rest.
"""

from tinysearch.codec.packing import pack, read_packed, unpack, width_of
from tinysearch.native import Buffer, Ptr, Struct, append, inline, routine, u8, u32

FRAME_BITS = 5
FRAME = 1 << FRAME_BITS
VALUE_GAP = 1024  # Between the strings of a list. It exceeds the largest slop, so no phrase spans two.


@routine
def write_positions(out: Buffer, deltas: Ptr[u32], count: int) -> None:
    for start in range(0, count, FRAME):
        size = min(FRAME, count - start)
        width = width_of(deltas + start, size)
        append(out, width)
        pack(out, deltas + start, size, width)


@inline
def next_frame(frame: Ptr[u8]) -> Ptr[u8]:
    return frame + (1 + frame[0] * (FRAME >> 3))


@routine
def read_positions(frame: Ptr[u8], count: int, out: Ptr[u32]) -> None:
    """Decode all the deltas of a block."""
    for start in range(0, count, FRAME):
        unpack(frame + 1, frame[0], min(FRAME, count - start), 0, out + start)
        frame = next_frame(frame)


class FrameCursor(Struct):
    frame: Ptr[u8]
    number: int


@inline
def read_delta(cursor: FrameCursor, index: int) -> int:
    """One delta of a block. Indices must not decrease."""
    while cursor.number < index >> FRAME_BITS:
        cursor.frame = next_frame(cursor.frame)
        cursor.number += 1
    return read_packed(cursor.frame + 1, cursor.frame[0], index & (FRAME - 1))
