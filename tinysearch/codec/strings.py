"""Any byte strings, in bulk: a hash table that numbers them, and their order."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tinysearch import utf8
from tinysearch.codec.ordering import Pair, shared_prefix, sort_key, sort_pairs
from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    append_bytes,
    cast,
    copy,
    extend,
    fill,
    inline,
    kernel,
    pointer,
    resize,
    routine,
    size_of,
    u8,
    u32,
)
from tinysearch.store.hashing import hash_bytes

ABSENT = -1
FIRST_SLOTS = 64
KEY_BYTES = 7  # Sorted by at a time. The key's last byte says how many there are, since any may be NUL.


class Strings(NamedTuple):
    """Strings that lie end to end."""

    text: Any
    sizes: NDArray[Any]

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Strings":
        encoded = [string.encode("utf-8", utf8.ERRORS) for string in strings]
        return cls(b"".join(encoded), np.fromiter(map(len, encoded), np.int64, len(encoded)))


class Span(Struct):
    start: int
    size: int


class Slot(Struct):
    digest: u32
    taken: u32  # The string's number plus one, or 0.


class StringTable(Struct):
    """Numbers strings in order of first sight. Padding must follow any that it is shown."""

    text: Buffer
    spans: Buffer
    slots: Buffer
    count: int
    scratch: Buffer
    unsorted: Buffer


class Tie(Struct):
    """Some strings that agree up to `depth`, by their places in the order."""

    first: int
    end: int
    depth: int


@inline
def find_slot(table: StringTable, text: Ptr[u8], size: int, digest: int) -> Slot:
    slots, mask = cast(Slot, table.slots.data), table.slots.size // size_of(Slot) - 1
    place = digest & mask
    while slots[place].taken:
        if slots[place].digest == digest:
            span = cast(Span, table.spans.data)[slots[place].taken - 1]
            if span.size == size and shared_prefix(table.text.data + span.start, text, size) == size:
                break
        place = (place + 1) & mask
    return slots[place]


@inline
def digest_of(text: Ptr[u8], size: int) -> int:
    return hash_bytes(text, size) & 0xFFFFFFFF


@inline
def find_string(table: StringTable, text: Ptr[u8], size: int) -> int:
    """Its number, or ABSENT. The table must not be empty."""
    return find_slot(table, text, size, digest_of(text, size)).taken - 1


@routine
def grow_slots(table: StringTable) -> None:
    held = table.slots.size // size_of(Slot)
    old = cast(Slot, resize(table.scratch, table.slots.size))
    if held:
        copy(old, cast(Slot, table.slots.data), held)
    count = max(FIRST_SLOTS, 2 * held)
    slots = cast(Slot, resize(table.slots, count * size_of(Slot)))
    fill(slots, 0, count)
    for i in range(held):
        if old[i].taken:
            place = old[i].digest & (count - 1)
            while slots[place].taken:
                place = (place + 1) & (count - 1)
            copy(slots + place, old + i, 1)


@routine
def number_string(table: StringTable, text: Ptr[u8], size: int) -> int:
    """Its number, which is a new one if it has none."""
    if 2 * table.count * size_of(Slot) >= table.slots.size:
        grow_slots(table)
    digest = digest_of(text, size)
    slot = find_slot(table, text, size, digest)
    if not slot.taken:
        span = cast(Span, extend(table.spans, size_of(Span)))[0]
        span.start, span.size = table.text.size, size
        append_bytes(table.text, text, size)
        table.count += 1
        slot.digest, slot.taken = digest, table.count
    return slot.taken - 1


@inline
def push_tie(table: StringTable, first: int, end: int, depth: int) -> None:
    tie = cast(Tie, extend(table.unsorted, size_of(Tie)))[0]
    tie.first, tie.end, tie.depth = first, end, depth


@kernel
def sort_strings(table: StringTable, order: Ptr[Pair], count: int) -> None:
    """Sort pairs whose values are the numbers of distinct strings."""
    push_tie(table, 0, count, 0)
    while table.unsorted.size:
        table.unsorted.size -= size_of(Tie)
        tie = cast(Tie, table.unsorted.data + table.unsorted.size)[0]
        first, end, depth = tie.first, tie.end, tie.depth
        for i in range(first, end):
            span = cast(Span, table.spans.data)[order[i].value]
            left = span.size - depth
            key = sort_key(table.text.data + (span.start + depth), min(left, KEY_BYTES))
            order[i].key = key | min(left, KEY_BYTES + 1)
        sort_pairs(order + first, end - first, table.scratch)
        for i in range(first + 1, end + 1):
            if i == end or order[i].key != order[first].key:
                if i - first > 1:
                    push_tie(table, first, i, depth + KEY_BYTES)
                first = i


@kernel
def join_strings(table: StringTable, order: Ptr[Pair], count: int, out: Ptr[u8]) -> None:
    for i in range(count):
        span = cast(Span, table.spans.data)[order[i].value]
        copy(out, table.text.data + span.start, span.size)
        out += span.size


def in_order(table: StringTable, numbers: NDArray[Any]) -> tuple[NDArray[Any], Strings]:
    """These distinct numbers in the order of their strings, and the strings."""
    order = np.column_stack([numbers, numbers]).astype(np.int64)
    sort_strings(table, pointer(order), len(order))
    sizes = table.spans.view(np.int64)[1::2][order[:, 1]]
    text = np.empty(sizes.sum(), np.uint8)
    join_strings(table, pointer(order), len(order), pointer(text))
    return order[:, 1], Strings(text, sizes)
