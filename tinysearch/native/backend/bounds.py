"""The routines that the checked mode compiles in. They take pointers as integers: outside | tag | address.

A kernel's tags are hashes, so another range, in any thread, may take a tag's row over. It never takes the
row of a range that it touches. So the loss shows in a pointer that lies outside the row's range without
having been marked OUTSIDE, and that pointer is not checked any more. A row serves one kind of range,
or it might pass on to an array inside the first range, whose pointers would then be held to that array.
"""

from tinysearch.native.checking import ADDRESS_BITS, FIRST_KERNEL_TAG, OVERRUN, TAG_BITS, TRAIL_PLACES
from tinysearch.native.memory import Ptr, Struct, i64
from tinysearch.native.primitives import fail, shift_right
from tinysearch.native.routines import inline, routine

ADDRESS_MASK = (1 << ADDRESS_BITS) - 1
TAG_MASK = (1 << TAG_BITS) - 1
OUTSIDE = -1 << 63  # Arithmetic has taken the pointer out of its range. More may bring it back.
PROBES = 16
SCRAMBLE = 0x1E3779B97F4A7C15
# The kinds of range. One may lie inside another of an earlier kind.
GROWING, PIECE, EMBEDDED = range(3)
KINDS = 4  # Rounded up to a power of two.


class Range(Struct):
    start: int
    end: int


@inline
def tag_of(pointer: int) -> int:
    return pointer >> ADDRESS_BITS & TAG_MASK


@inline
def range_of(table: Ptr[Range], pointer: int) -> tuple[bool, int, int]:
    """Whether the pointer is checked, and its range. The row is read once, since it may change meanwhile."""
    tag = tag_of(pointer)
    start, end = table[tag].start, table[tag].end
    return tag != 0 and (pointer & OUTSIDE != 0 or start <= pointer & ADDRESS_MASK <= end), start, end


@inline
def may_take(row: Range, start: int, end: int, grows: bool) -> bool:
    is_the_same = row.start == start and (grows or row.end == end)
    return is_the_same or row.end < start or end < row.start


@routine
def bound(table: Ptr[Range], pointer: int, size: int, kind: int) -> int:
    """Tag a pointer to `size` bytes. GROWING memory keeps one tag at all its sizes."""
    start, grows = pointer & ADDRESS_MASK, kind == GROWING
    if not start:
        return 0
    first = shift_right((start * SCRAMBLE ^ (-1 if grows else size)) * SCRAMBLE, 64 - TAG_BITS)
    for probe in range(PROBES):
        tag = FIRST_KERNEL_TAG | ((first + probe) * KINDS + kind) & TAG_MASK
        if may_take(table[tag], start, start + size, grows):
            table[tag].start, table[tag].end = start, start + size
            return tag << ADDRESS_BITS | start
    return start


@routine
def move(table: Ptr[Range], pointer: int, offset: int) -> int:
    address = (pointer & ADDRESS_MASK) + offset & ADDRESS_MASK
    is_checked, start, end = range_of(table, pointer)
    if not is_checked:
        return address
    return (0 if start <= address <= end else OUTSIDE) | tag_of(pointer) << ADDRESS_BITS | address


@routine
def access(table: Ptr[Range], pointer: int, offset: int, size: int) -> int:
    """The plain address at an offset, if `size` bytes from there on are within the pointer's range."""
    address = (pointer & ADDRESS_MASK) + offset
    is_checked, start, end = range_of(table, pointer)
    if is_checked and size != 0 and not (start <= address and 0 < size <= end - address):
        fail(OVERRUN)
    return address


@routine
def leave_trail(trail: Ptr[i64], code: int, place: int) -> None:
    if code == OVERRUN and trail[0] < TRAIL_PLACES:
        trail[0] += 1
        trail[trail[0]] = place
