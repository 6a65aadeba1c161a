"""Positions: where a term stands in each field of each document of one block of postings.

They run by document, then field, then place, as frames. Each is stored less the one before it in that field.
"""

from tinysearch.codec.bitpacking import FRAME, frame_size, read_frame, read_value, write_frame
from tinysearch.native import Buffer, Ptr, Struct, inline, routine, u8, u32

VALUE_GAP = 1024  # Between the strings of a list. It exceeds the largest slop, so no phrase spans two.


@routine
def write_positions(out: Buffer, deltas: Ptr[u32], count: int) -> None:
    for start in range(0, count, FRAME):
        write_frame(out, deltas + start, min(FRAME, count - start))


@routine
def read_positions(frame: Ptr[u8], count: int, out: Ptr[u32]) -> None:
    """Decode all the deltas of a block."""
    for start in range(0, count, FRAME):
        read_frame(frame, min(FRAME, count - start), 0, out + start)
        frame += frame_size(frame, min(FRAME, count - start))


class FrameCursor(Struct):
    frame: Ptr[u8]
    start: int  # The index of the frame's first delta.
    count: int  # Of the block's deltas.


@inline
def read_delta(cursor: FrameCursor, index: int) -> int:
    """One delta of a block. Indices must not decrease."""
    while index >= cursor.start + FRAME:
        cursor.frame += frame_size(cursor.frame, FRAME)
        cursor.start += FRAME
    return read_value(cursor.frame, min(FRAME, cursor.count - cursor.start), index - cursor.start)
