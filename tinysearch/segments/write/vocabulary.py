"""Numbers the distinct spellings in a batch of text.

Folding and stemming are slow, so tokens are first told apart by spelling alone, and each distinct
spelling is analysed once.
"""

from tinysearch.analysis.token_list import Token
from tinysearch.codec.ordering import first_word, shared_prefix, string_size
from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    append,
    append_bytes,
    cast,
    fill,
    inline,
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
GROUP = 256  # Tokens whose slots are fetched together.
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
def number_group(
    vocabulary: Vocabulary, text: Ptr[u8], tokens: Ptr[Token], count: int, out: Ptr[u32]
) -> None:
    """Two passes, so that the cache misses overlap."""
    if 2 * (vocabulary.count + count) > 1 << vocabulary.bits:
        grow_table(vocabulary)
    keys = stack(Key, GROUP)
    for i in range(count):
        set_key(keys[i], text + tokens[i].start, tokens[i].end - tokens[i].start, vocabulary.bits)
        prefetch(cast(Slot, vocabulary.slots.data) + keys[i].home)
    for i in range(count):
        token, size = text + tokens[i].start, tokens[i].end - tokens[i].start
        slot = find_slot(vocabulary, keys[i], token, size)
        if slot.head == 0:
            occupy(slot, keys[i], vocabulary.count, vocabulary.spellings.size)
            append_bytes(vocabulary.spellings, token, size)
            append(vocabulary.spellings, 0)
            vocabulary.count += 1
        out[i] = slot.number


@inline
def number_tokens(
    vocabulary: Vocabulary, text: Ptr[u8], tokens: Ptr[Token], count: int, out: Ptr[u32]
) -> None:
    """Write the number of each token's spelling."""
    for start in range(0, count, GROUP):
        number_group(vocabulary, text, tokens + start, min(GROUP, count - start), out + start)
