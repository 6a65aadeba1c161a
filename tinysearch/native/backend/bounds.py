"""The routines that the checked mode compiles in. They take pointers as integers: outside | tag | address.

A kernel's tags are hashes, so another range may take a tag's row over. Whether that has happened shows in the
pointer lying outside the row's range without having been marked OUTSIDE; it is then not checked any more.
So a collision can hide an overrun, but does not invent one.
"""

from tinysearch.native.checking import ADDRESS_BITS, FIRST_KERNEL_TAG, OVERRUN, TAG_BITS, TRAIL_PLACES
from tinysearch.native.memory import Ptr, Struct, i64
from tinysearch.native.primitives import fail, shift_right
from tinysearch.native.routines import inline, routine

ADDRESS_MASK = (1 << ADDRESS_BITS) - 1
TAG_MASK = (1 << TAG_BITS) - 1
OUTSIDE = -1 << 63  # Arithmetic has taken the pointer out of its range. More may bring it back.
SCRAMBLE = 0x1E3779B97F4A7C15


class Range(Struct):
    start: int
    end: int


@inline
def tag_of(pointer: int) -> int:
    return pointer >> ADDRESS_BITS & TAG_MASK


@inline
def holds(bounds: Range, address: int) -> bool:
    return bounds.start <= address <= bounds.end


@inline
def is_checked(table: Ptr[Range], pointer: int) -> bool:
    tag = tag_of(pointer)
    return tag != 0 and (pointer & OUTSIDE != 0 or holds(table[tag], pointer & ADDRESS_MASK))


@routine
def bound(table: Ptr[Range], pointer: int, size: int, grows: bool) -> int:
    """Tag a pointer to `size` bytes. Memory that `grows` keeps one tag at all its sizes."""
    start = pointer & ADDRESS_MASK
    if not start:
        return 0
    digest = (start * SCRAMBLE ^ (-1 if grows else size)) * SCRAMBLE
    tag = FIRST_KERNEL_TAG | shift_right(digest, 64 - TAG_BITS)
    table[tag].start, table[tag].end = start, start + size
    return tag << ADDRESS_BITS | start


@routine
def move(table: Ptr[Range], pointer: int, offset: int) -> int:
    address = (pointer & ADDRESS_MASK) + offset & ADDRESS_MASK
    if not is_checked(table, pointer):
        return address
    tag = tag_of(pointer)
    return (0 if holds(table[tag], address) else OUTSIDE) | tag << ADDRESS_BITS | address


@routine
def access(table: Ptr[Range], pointer: int, offset: int, size: int) -> int:
    """The plain address at an offset, if `size` bytes from there on are within the pointer's range."""
    address = (pointer & ADDRESS_MASK) + offset
    if size != 0 and is_checked(table, pointer):
        bounds = table[tag_of(pointer)]
        if not (bounds.start <= address and 0 < size <= bounds.end - address):
            fail(OVERRUN)
    return address


@routine
def leave_trail(trail: Ptr[i64], code: int, place: int) -> None:
    if code == OVERRUN and trail[0] < TRAIL_PLACES:
        trail[0] += 1
        trail[trail[0]] = place
