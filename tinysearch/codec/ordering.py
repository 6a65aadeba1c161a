"""Comparing and sorting, inside kernels: pairs of integers, and byte strings."""

from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    byte_swap,
    cast,
    copy,
    i64,
    inline,
    resize,
    routine,
    size_of,
    trailing_zeros,
    u8,
)
from tinysearch.native.padding import WORD_PADDING

PADDING = bytes(WORD_PADDING)  # Must follow any string that is compared.
SIGN = -(1 << 63)
RUN = 12  # Up to here, insertion beats merging.


class Pair(Struct):
    key: int
    value: int


@inline
def precedes(key: int, value: int, other: Pair) -> bool:
    return key < other.key or (key == other.key and value < other.value)


@inline
def insertion_sort(pairs: Ptr[Pair], count: int) -> None:
    for i in range(1, count):
        key, value, place = pairs[i].key, pairs[i].value, i
        while place > 0 and precedes(key, value, pairs[place - 1]):
            copy(pairs + place, pairs + (place - 1), 1)
            place -= 1
        pairs[place].key, pairs[place].value = key, value


@inline
def merge_runs(source: Ptr[Pair], target: Ptr[Pair], start: int, middle: int, end: int) -> None:
    left, right = start, middle
    while left < middle and right < end:
        place = target + (left + right - middle)
        if precedes(source[right].key, source[right].value, source[left]):
            copy(place, source + right, 1)
            right += 1
        else:
            copy(place, source + left, 1)
            left += 1
    copy(target + (left + right - middle), source + left, middle - left)
    copy(target + right, source + right, end - right)


@routine
def sort_pairs(pairs: Ptr[Pair], count: int, scratch: Buffer) -> None:
    """Sort by key, then by value."""
    for start in range(0, count, RUN):
        insertion_sort(pairs + start, min(RUN, count - start))
    if count <= RUN:
        return
    source, target = pairs, cast(Pair, resize(scratch, count * size_of(Pair)))
    width = RUN
    while width < count:
        for start in range(0, count, 2 * width):
            merge_runs(source, target, start, min(start + width, count), min(start + 2 * width, count))
        source, target = target, source
        width *= 2
    copy(pairs, source, count)


@inline
def first_word(data: Ptr[u8], size: int) -> int:
    """The first eight bytes, or all there are, with zeros above them."""
    bits = 4 * min(size, 8)
    return cast(i64, data)[0] & ~(-1 << bits << bits)  # In two steps: a shift of 64 is undefined.


@inline
def sort_key(data: Ptr[u8], size: int) -> int:
    """An integer that orders strings as their first eight bytes do. Strings hold no NUL."""
    return byte_swap(first_word(data, size)) ^ SIGN


@inline
def shared_prefix(left: Ptr[u8], right: Ptr[u8], size: int) -> int:
    """How many of the first `size` bytes agree. Reads up to seven bytes further."""
    shared = 0
    while shared < size:
        difference = cast(i64, left + shared)[0] ^ cast(i64, right + shared)[0]
        shared += trailing_zeros(difference) >> 3
        if difference:
            break
    return min(shared, size)


@routine
def compare_bytes(left: Ptr[u8], left_size: int, right: Ptr[u8], right_size: int) -> int:
    """Negative, zero or positive, as `left` sorts before, with or after `right`."""
    size = min(left_size, right_size)
    shared = shared_prefix(left, right, size)
    return left_size - right_size if shared == size else left[shared] - right[shared]


@inline
def string_size(text: Ptr[u8]) -> int:
    """The bytes before the next NUL."""
    size = 0
    while text[size]:
        size += 1
    return size
