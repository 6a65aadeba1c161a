"""Positions: where a term stands in each field of each document of one block of postings.

They run by document, then field, then place, as frames. Each is stored less the one before it in that field.

    positions = ([SAME + reach | MIXED, frame of reaches], frame of deltas) ...

An occurrence's *reach* is how many positions before its own it stands for too: 1 for the `wifi` of Wi-Fi.
It is nearly always 0, so few frames have reaches.
"""

from tinysearch.codec.bitpacking import FRAME, frame_size, read_frame, read_value, write_frame
from tinysearch.native import Buffer, Ptr, Struct, append, fill, inline, routine, u8, u32

VALUE_GAP = 1024  # Between the strings of a list. It exceeds the largest slop, so no phrase spans two.
SAME, MIXED = 0x40, 0xFF  # A frame starts with a width, which is less than either.


@inline
def write_reaches(out: Buffer, reaches: Ptr[u32], count: int) -> None:
    differences = 0
    for i in range(count):
        differences |= reaches[i] ^ reaches[0]
    if differences:
        append(out, MIXED)
        write_frame(out, reaches, count)
    elif reaches[0]:
        append(out, SAME + reaches[0])


@routine
def write_positions(out: Buffer, deltas: Ptr[u32], reaches: Ptr[u32], count: int) -> None:
    """`reaches` is null if all are 0."""
    for start in range(0, count, FRAME):
        if reaches:
            write_reaches(out, reaches + start, min(FRAME, count - start))
        write_frame(out, deltas + start, min(FRAME, count - start))


@inline
def deltas_of(frame: Ptr[u8], count: int) -> Ptr[u8]:
    """Pass over the reaches, if there are any."""
    if frame[0] < SAME:
        return frame
    return frame + 1 + (frame_size(frame + 1, count) if frame[0] == MIXED else 0)


@inline
def reach_in(frame: Ptr[u8], count: int, index: int) -> int:
    return read_value(frame + 1, count, index) if frame[0] == MIXED else max(0, frame[0] - SAME)


@routine
def read_positions(frame: Ptr[u8], count: int, deltas: Ptr[u32], reaches: Ptr[u32]) -> bool:
    """Decode all the deltas of a block. Return whether it has reaches, which are written only if so."""
    has_reaches = False
    for start in range(0, count, FRAME):
        size = min(FRAME, count - start)
        if frame[0] >= SAME:
            if not has_reaches:
                fill(reaches, 0, count)
                has_reaches = True
            for i in range(size):
                reaches[start + i] = reach_in(frame, size, i)
        frame = deltas_of(frame, size)
        read_frame(frame, size, 0, deltas + start)
        frame += frame_size(frame, size)
    return has_reaches


class FrameCursor(Struct):
    frame: Ptr[u8]
    start: int  # The index of the frame's first delta.
    count: int  # Of the block's deltas.


@inline
def read_delta(cursor: FrameCursor, index: int) -> int:
    """One delta of a block. Indices must not decrease."""
    while index >= cursor.start + FRAME:
        deltas = deltas_of(cursor.frame, FRAME)
        cursor.frame = deltas + frame_size(deltas, FRAME)
        cursor.start += FRAME
    size = min(FRAME, cursor.count - cursor.start)
    return read_value(deltas_of(cursor.frame, size), size, index - cursor.start)


@inline
def read_reach(cursor: FrameCursor, index: int) -> int:
    """The reach that goes with the delta just read."""
    return reach_in(cursor.frame, min(FRAME, cursor.count - cursor.start), index - cursor.start)
