"""Numbers the distinct spellings in a batch of text, and later puts their terms in order.

Folding and stemming are slow, so tokens are first told apart by spelling alone, and each distinct
spelling is analysed once.
"""

from tinysearch.analysis.tokenizer import SPANS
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
    local,
    prefetch,
    resize,
    routine,
    shift_right,
    size_of,
    stack,
    u8,
    u32,
)
from tinysearch.store.hashing import PRIME_1, PRIME_2, hash_bytes

FIRST_BITS = 10
SHORT = 12  # A spelling of up to this many bytes lies in its slot, so finding it takes one trip to memory.
LONG = -1  # In place of a longer one's tail.


class Slot(Struct):
    head: int  # A short spelling's first eight bytes, a long one's hash with a low byte of 0, or 0 if free.
    tail: u32  # A short spelling's other bytes, or where a long one starts in the spellings.
    number: u32


class Key(Struct):
    head: int
    tail: int
    home: int  # Its first slot.


class Vocabulary(Struct):
    """A hash table from spellings to numbers, given in order of first sight."""

    spellings: Buffer  # Each ends in a NUL.
    count: int
    slots: Buffer
    bits: int


@inline
def set_key(key: Key, token: Ptr[u8], size: int, bits: int) -> None:
    head, tail = first_word(token, size), first_word(token + 8, max(0, size - 8))
    if size > SHORT:
        head, tail = hash_bytes(token, size) & ~255 | 256, LONG
    mixed = head ^ tail * PRIME_2
    key.head, key.tail = head, tail
    key.home = shift_right((mixed ^ shift_right(mixed, 29)) * PRIME_1, 64 - bits)


@inline
def find_slot(vocabulary: Vocabulary, key: Key, token: Ptr[u8], size: int) -> Slot:
    """The token's slot, or the free one where it belongs."""
    slots, place = cast(Slot, vocabulary.slots.data), key.home
    while True:
        slot = slots[place]
        if (slot.head == key.head) & (slot.tail == key.tail) or slot.head == 0:
            return slot
        if slot.head == key.head and size > SHORT:
            known = vocabulary.spellings.data + slot.tail
            if shared_prefix(known, token, size) == size and known[size] == 0:
                return slot
        place = (place + 1) & ((1 << vocabulary.bits) - 1)


@inline
def occupy(slot: Slot, key: Key, number: int, start: int) -> None:
    slot.head, slot.tail, slot.number = key.head, start if key.tail == LONG else key.tail, number


@routine
def grow_table(vocabulary: Vocabulary) -> None:
    """Enter the spellings in order, so that the common ones, which came early, get their first slots."""
    bits = vocabulary.bits = max(FIRST_BITS, vocabulary.bits + 1)
    fill(cast(Slot, resize(vocabulary.slots, size_of(Slot) << bits)), 0, 1 << bits)
    key, start = local(Key), 0
    for number in range(vocabulary.count):
        token = vocabulary.spellings.data + start
        size = string_size(token)
        set_key(key, token, size, bits)
        occupy(find_slot(vocabulary, key, token, size), key, number, start)
        start += size + 1


@routine
def number_tokens(vocabulary: Vocabulary, text: Ptr[u8], spans: Ptr[u32], count: int, out: Ptr[u32]) -> None:
    """Write the number of each token's spelling. Two passes, so that the cache misses overlap."""
    if 2 * (vocabulary.count + count) > 1 << vocabulary.bits:
        grow_table(vocabulary)
    keys = stack(Key, SPANS)
    for i in range(count):
        set_key(keys[i], text + spans[2 * i], spans[2 * i + 1] - spans[2 * i], vocabulary.bits)
        prefetch(cast(Slot, vocabulary.slots.data) + keys[i].home)
    for i in range(count):
        token, size = text + spans[2 * i], spans[2 * i + 1] - spans[2 * i]
        slot = find_slot(vocabulary, keys[i], token, size)
        if slot.head == 0:
            occupy(slot, keys[i], vocabulary.count, vocabulary.spellings.size)
            append_bytes(vocabulary.spellings, token, size)
            append(vocabulary.spellings, 0)
            vocabulary.count += 1
        out[i] = slot.number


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
