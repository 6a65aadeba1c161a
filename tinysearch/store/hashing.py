"""XXH64 (Yann Collet's public algorithm), for checksums and hash tables."""

from tinysearch.native import Ptr, cast, i64, inline, routine, shift_right, u8, u32, wrapping_add

PRIME_1 = 0x9E3779B185EBCA87 - (1 << 64)
PRIME_2 = 0xC2B2AE3D27D4EB4F - (1 << 64)
PRIME_3 = 0x165667B19E3779F9
PRIME_4 = 0x85EBCA77C2B2AE63 - (1 << 64)
PRIME_5 = 0x27D4EB2F165667C5


@inline
def rotate(bits: int, count: int) -> int:
    return bits << count | shift_right(bits, 64 - count)


@inline
def absorb(lane: int, word: int) -> int:
    return rotate(wrapping_add(lane, word * PRIME_2), 31) * PRIME_1


@inline
def converge(state: int, lane: int) -> int:
    return wrapping_add((state ^ absorb(0, lane)) * PRIME_1, PRIME_4)


@routine
def hash_bytes(data: Ptr[u8], size: int) -> int:
    """The XXH64 digest with seed 0, as a signed integer."""
    words = cast(i64, data)
    state = PRIME_5
    if size >= 32:
        a, b, c, d = wrapping_add(PRIME_1, PRIME_2), PRIME_2, 0, -PRIME_1
        for _ in range(size >> 5):
            a, b, c, d = absorb(a, words[0]), absorb(b, words[1]), absorb(c, words[2]), absorb(d, words[3])
            words += 4
        state = wrapping_add(
            wrapping_add(rotate(a, 1), rotate(b, 7)), wrapping_add(rotate(c, 12), rotate(d, 18))
        )
        state = converge(converge(converge(converge(state, a), b), c), d)
    state = wrapping_add(state, size)
    for i in range(size >> 3 & 3):
        state = wrapping_add(rotate(state ^ absorb(0, words[i]), 27) * PRIME_1, PRIME_4)
    if size & 4:
        half = cast(u32, data + (size & ~7))[0]
        state = wrapping_add(rotate(state ^ half * PRIME_1, 23) * PRIME_2, PRIME_3)
    for i in range(size & ~3, size):
        state = rotate(state ^ data[i] * PRIME_5, 11) * PRIME_1
    state = (state ^ shift_right(state, 33)) * PRIME_2
    state = (state ^ shift_right(state, 29)) * PRIME_3
    return state ^ shift_right(state, 32)
