"""Reading the documents out of a bitmap of matches."""

from tinysearch.native import Ptr, i64, popcount, routine, trailing_zeros, u32, wrapping_add

BATCH_WORDS = 64
BATCH_ROOM = 64 * BATCH_WORDS + 4


@routine
def list_batch(matches: Ptr[i64], start: int, words: int, docs: Ptr[u32]) -> int:
    """List the documents in up to `BATCH_WORDS` of the bitmap's `words`, from `start`; return how many.

    `docs` has room for `BATCH_ROOM`.
    """
    occupied = 0
    for i in range(min(BATCH_WORDS, words - start)):
        occupied |= (matches[start + i] != 0) << i
    count = 0
    while occupied:
        word = start + trailing_zeros(occupied)
        occupied &= wrapping_add(occupied, -1)
        bits, out = matches[word], docs + count
        count += popcount(bits)
        # Four at a time, needed or not: a loop that stops at the last bit is mispredicted once a word.
        while bits:
            for i in range(4):
                out[i] = (word << 6) + trailing_zeros(bits)
                bits &= wrapping_add(bits, -1)
            out += 4
    return count
