"""Sets of documents as bitmaps, with ranks that turn a member into its place among the members."""

import numpy as np

from tinysearch.native import (
    Ptr,
    Vector,
    cast,
    i64,
    inline,
    load_vector,
    popcount,
    routine,
    shift_right,
    store_vector,
    trailing_zeros,
    u32,
    wrapping_add,
)
from tinysearch.native.padding import WORD_LIST_PADDING

RANK_BITS = 7  # One rank for each two words.
BATCH_WORDS = 64
BATCH_ROOM = 64 * BATCH_WORDS + WORD_LIST_PADDING
CROWDED = 12  # From this many bits in a word, listing it a byte at a time beats a bit at a time.

_bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
SET_BITS = np.argsort(1 - _bits, kind="stable").astype(np.uint32)


@inline
def get_bit(bitmap: Ptr[i64], index: int) -> int:
    return shift_right(bitmap[index >> 6], index & 63) & 1


@inline
def set_bit(bitmap: Ptr[i64], index: int) -> None:
    bitmap[index >> 6] |= 1 << (index & 63)


@inline
def clear_bit(bitmap: Ptr[i64], index: int) -> None:
    bitmap[index >> 6] &= ~(1 << (index & 63))


@inline
def bitmap_words(bits: int) -> int:
    return (bits + 63) >> 6


@inline
def places_of_bits(byte: int) -> Vector[u32]:
    """The places of the byte's set bits, in the first lanes."""
    return load_vector(cast(u32, SET_BITS) + 8 * byte)


@inline
def rank_count(documents: int) -> int:
    """How many ranks a bitmap has. It has two words for each."""
    return (bitmap_words(documents) + 1) >> 1


@routine
def build_ranks(bitmap: Ptr[i64], count: int, ranks: Ptr[u32]) -> int:
    """Write, for each two words, how many bits are set before them. Return the total."""
    total = 0
    for i in range(count):
        ranks[i] = total
        total += popcount(bitmap[2 * i]) + popcount(bitmap[2 * i + 1])
    return total


@inline
def rank_of(bitmap: Ptr[i64], ranks: Ptr[u32], doc: int) -> int:
    """How many members come before `doc`."""
    word = doc >> 6
    # The word before counts if this one is odd. With an `if`, scattered ranks take thrice as long.
    in_earlier_word = popcount(bitmap[word & ~1] & -(word & 1))
    return ranks[doc >> RANK_BITS] + in_earlier_word + popcount(bitmap[word] & ~(-1 << (doc & 63)))


@inline
def list_word(bits: int, first: int, out: Ptr[u32]) -> None:
    """Write `first` plus the place of each set bit, and up to WORD_LIST_PADDING numbers more."""
    if popcount(bits) >= CROWDED:
        for start in range(0, 64, 8):
            store_vector(out, places_of_bits(bits >> start & 255) + (first + start))
            out += popcount(bits >> start & 255)
        return
    # Four at a time, needed or not: a loop that stops at the last bit is mispredicted once a word.
    while bits:
        for i in range(4):
            out[i] = first + trailing_zeros(bits)
            bits &= wrapping_add(bits, -1)
        out += 4


@routine
def list_members(bitmap: Ptr[i64], start: int, count: int, out: Ptr[u32]) -> None:
    """Write the next `count` members from `start`, which must exist, and up to MEMBER_LIST_PADDING more."""
    word = start >> 6
    bits = bitmap[word] & -1 << (start & 63)
    found = 0
    while True:
        list_word(bits, word << 6, out + found)
        found += popcount(bits)
        if found >= count:
            return
        word += 1
        bits = bitmap[word]


@routine
def list_batch(bitmap: Ptr[i64], start: int, words: int, out: Ptr[u32]) -> int:
    """List the members in up to BATCH_WORDS of the `words`, from `start`, and return how many."""
    occupied = 0
    for i in range(min(BATCH_WORDS, words - start)):
        occupied |= (bitmap[start + i] != 0) << i
    count = 0
    while occupied:
        word = start + trailing_zeros(occupied)
        occupied &= wrapping_add(occupied, -1)
        list_word(bitmap[word], word << 6, out + count)
        count += popcount(bitmap[word])
    return count


@routine
def count_common(left: Ptr[i64], right: Ptr[i64], words: int) -> int:
    total = 0
    for i in range(words):
        total += popcount(left[i] & right[i])
    return total
