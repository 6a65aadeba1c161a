"""Numbers the distinct spellings in a batch of text, and later puts their terms in order.

Folding and stemming are slow, so tokens are first told apart by spelling alone, and each distinct
spelling is analysed once.
"""

from tinysearch.analysis.tokenizer import SPANS
from tinysearch.codec.hashing import PRIME_1, PRIME_2, hash_bytes
from tinysearch.codec.ordering import Pair, first_word, shared_prefix, sort_key, sort_pairs, string_size
from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    append,
    append_bytes,
    cast,
    extend,
    fill,
    i64,
    inline,
    kernel,
    prefetch,
    resize,
    routine,
    shift_right,
    size_of,
    stack,
    u8,
    u32,
)

FIRST_BITS = 10


class Slot(Struct):
    key: int  # Zero where the slot is free.
    number: u32
    start: u32  # In the spellings.


class Vocabulary(Struct):
    """A hash table from spellings to numbers, given in order of first sight."""

    spellings: Buffer  # Each ends in a NUL.
    count: int
    slots: Buffer
    bits: int
    spare: Buffer


@inline
def key_of(token: Ptr[u8], size: int) -> int:
    """A token of up to eight bytes is its own key. A longer one's is a hash, marked by a low byte of zero."""
    if size <= 8:
        return first_word(token, size)
    if size <= 16:
        mixed = cast(i64, token)[0] * PRIME_1 ^ cast(i64, token + (size - 8))[0] ^ size << 56
        return (mixed ^ shift_right(mixed, 32)) * PRIME_2 & ~255 | 256
    return hash_bytes(token, size) & ~255 | 256


@inline
def home_of(key: int, bits: int) -> int:
    return shift_right((key ^ shift_right(key, 29)) * PRIME_1, 64 - bits)


@routine
def grow_table(vocabulary: Vocabulary) -> None:
    old_count = vocabulary.slots.size // size_of(Slot)
    append_bytes(vocabulary.spare, vocabulary.slots.data, vocabulary.slots.size)
    old = cast(Slot, vocabulary.spare.data)
    bits = vocabulary.bits = max(FIRST_BITS, vocabulary.bits + 1)
    slots = cast(Slot, resize(vocabulary.slots, size_of(Slot) << bits))
    fill(slots, 0, 1 << bits)
    for i in range(old_count):
        if old[i].key:
            place = home_of(old[i].key, bits)
            while slots[place].key:
                place = (place + 1) & ((1 << bits) - 1)
            slots[place].key, slots[place].number, slots[place].start = (
                old[i].key,
                old[i].number,
                old[i].start,
            )
    vocabulary.spare.size = 0


@inline
def number_of(vocabulary: Vocabulary, key: int, token: Ptr[u8], size: int) -> int:
    slots, spellings = cast(Slot, vocabulary.slots.data), vocabulary.spellings
    place = home_of(key, vocabulary.bits)
    while True:
        slot = slots[place]
        if slot.key == key:
            known = spellings.data + slot.start
            if size <= 8 or (shared_prefix(known, token, size) == size and known[size] == 0):
                return slot.number
        elif slot.key == 0:
            slot.key, slot.number, slot.start = key, vocabulary.count, spellings.size
            append_bytes(spellings, token, size)
            append(spellings, 0)
            vocabulary.count += 1
            return slot.number
        place = (place + 1) & ((1 << vocabulary.bits) - 1)


@routine
def number_tokens(vocabulary: Vocabulary, text: Ptr[u8], spans: Ptr[u32], count: int, out: Ptr[u32]) -> None:
    """Write the number of each token's spelling. Two passes, so that the cache misses overlap."""
    if 2 * (vocabulary.count + count) > 1 << vocabulary.bits:
        grow_table(vocabulary)
    keys = stack(i64, SPANS)
    for i in range(count):
        keys[i] = key_of(text + spans[2 * i], spans[2 * i + 1] - spans[2 * i])
        prefetch(cast(Slot, vocabulary.slots.data) + home_of(keys[i], vocabulary.bits))
    for i in range(count):
        out[i] = number_of(vocabulary, keys[i], text + spans[2 * i], spans[2 * i + 1] - spans[2 * i])


class TermOrder(Struct):
    """Sorts the terms of the spellings. Several spellings may share a term."""

    terms: Ptr[u8]  # One for each spelling, each ending in a NUL; eight more bytes are readable.
    count: int
    starts: Ptr[i64]  # Room for count + 1.
    pairs: Ptr[Pair]  # Room for count. Ends as the start and size of each distinct term, in order.
    ranks: Ptr[u32]  # Ends as each spelling's place among the distinct terms.
    pending: Buffer
    scratch: Buffer


class Tie(Struct):
    """A run of pairs whose terms agree in their first `depth` bytes."""

    start: int
    end: int
    depth: int


@routine
def push_tie(order: TermOrder, start: int, end: int, depth: int) -> None:
    tie = cast(Tie, extend(order.pending, size_of(Tie)))[0]
    tie.start, tie.end, tie.depth = start, end, depth


@inline
def break_tie(order: TermOrder, start: int, end: int, depth: int) -> None:
    """Sort a run by its next eight bytes. Mark in `ranks` each place where a new term begins."""
    pairs, starts = order.pairs, order.starts
    for i in range(start, end):
        at = starts[pairs[i].value] + depth
        pairs[i].key = sort_key(order.terms + at, starts[pairs[i].value + 1] - 1 - at)
    sort_pairs(pairs + start, end - start, order.scratch)
    first = start
    for i in range(start + 1, end + 1):
        if i == end or pairs[i].key != pairs[first].key:
            if i < end:
                order.ranks[i] = 1
            if i - first > 1 and pairs[first].key & 255:  # The terms go on.
                push_tie(order, first, i, depth + 8)
            first = i


@kernel
def sort_terms(order: TermOrder) -> int:
    """Return how many distinct terms there are."""
    pairs, starts, ranks = order.pairs, order.starts, order.ranks
    starts[0] = 0
    for i in range(order.count):
        starts[i + 1] = starts[i] + string_size(order.terms + starts[i]) + 1
        pairs[i].value = i
        ranks[i] = i == 0
    push_tie(order, 0, order.count, 0)
    while order.pending.size:
        order.pending.size -= size_of(Tie)
        tie = cast(Tie, order.pending.data + order.pending.size)[0]
        break_tie(order, tie.start, tie.end, tie.depth)
    for i in range(order.count):
        pairs[i].key = ranks[i]
    distinct = 0
    for i in range(order.count):
        spelling = pairs[i].value
        distinct += pairs[i].key
        ranks[spelling] = distinct - 1
        pairs[distinct - 1].key = starts[spelling]
        pairs[distinct - 1].value = starts[spelling + 1] - 1 - starts[spelling]
    return distinct
