"""Sets of documents as bitmaps, with ranks that turn a member into its place among the members."""

from tinysearch.codec.packing import bitmap_words
from tinysearch.native import Ptr, i64, inline, popcount, routine, trailing_zeros, u32

RANK_BITS = 7  # One rank for each two words.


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
    in_earlier_word = popcount(bitmap[word & ~1] & -(word & 1))
    return ranks[doc >> RANK_BITS] + in_earlier_word + popcount(bitmap[word] & ~(-1 << (doc & 63)))


@routine
def list_members(bitmap: Ptr[i64], start: int, count: int, out: Ptr[u32]) -> None:
    """Write the next `count` members from `start` on, which must exist, and up to 64 more."""
    word = start >> 6
    bits = bitmap[word] & -1 << (start & 63)
    found = 0
    while True:
        while bits:
            out[found] = word << 6 | trailing_zeros(bits)
            bits &= bits - 1
            found += 1
        if found >= count:
            return
        word += 1
        bits = bitmap[word]


@routine
def count_common(left: Ptr[i64], right: Ptr[i64], words: int) -> int:
    total = 0
    for i in range(words):
        total += popcount(left[i] & right[i])
    return total
