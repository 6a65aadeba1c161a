"""Integers in few bits: fixed-width bit packing, varints and bitmaps.

Packed value i takes bits [i * width, (i + 1) * width), least significant first. Readers load whole
words, so up to 32 bytes after the data must be mapped; their contents do not matter.
"""

from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    Vector,
    cast,
    i64,
    inline,
    lane_numbers,
    leading_zeros,
    load_vector,
    permute,
    reserve,
    routine,
    running_sum,
    shift_right,
    store_vector,
    u8,
    u32,
)

LANES = 8


@inline
def bit_length(value: int) -> int:
    return 64 - leading_zeros(value)


@inline
def packed_size(count: int, width: int) -> int:
    return (count * width + 7) >> 3


@inline
def width_of(values: Ptr[u32], count: int) -> int:
    """The bits that the largest value needs."""
    union = 0
    for i in range(count):
        union |= values[i]
    return bit_length(union)


@routine
def pack(out: Buffer, values: Ptr[u32], count: int, width: int) -> None:
    """Append `count` values, each below 2**width."""
    target = reserve(out, packed_size(count, width))
    pending, bits = 0, 0
    for i in range(count):
        pending |= values[i] << bits
        bits += width
        cast(i64, target)[0] = pending
        target += bits >> 3
        pending >>= bits & ~7
        bits &= 7
    out.size += packed_size(count, width)


@inline
def read_packed(data: Ptr[u8], width: int, index: int) -> int:
    """One value, with no decoding of its neighbours. `width` is at most 56."""
    bit = index * width
    return cast(i64, data + (bit >> 3))[0] >> (bit & 7) & ((1 << width) - 1)


@inline
def unpack_lanes(data: Ptr[u8], width: int) -> Vector[u32]:
    """The eight values that take the `width` bytes at `data`."""
    words = load_vector(cast(u32, data))
    bits = lane_numbers() * width
    low = permute(words, bits >> 5) >> (bits & 31)
    high = permute(words, (bits >> 5) + 1) << 1 << (bits & 31 ^ 31)  # In two steps: a shift of 32 is undefined.
    return (low | high) & ((1 << width) - 1)


@routine
def unpack(data: Ptr[u8], width: int, count: int, add: int, out: Ptr[u32]) -> None:
    """Decode `count` values and add `add` to each. `out` is written in whole vectors."""
    for i in range((count + LANES - 1) >> 3):
        store_vector(out + i * LANES, unpack_lanes(data + i * width, width) + add)


@routine
def unpack_gaps(data: Ptr[u8], width: int, count: int, previous: int, out: Ptr[u32]) -> None:
    """Decode an ascending list that follows `previous`, stored as its gaps less one."""
    last = lane_numbers() * 0 + (LANES - 1)
    carry = lane_numbers() * 0 + previous
    for i in range((count + LANES - 1) >> 3):
        sums = running_sum(unpack_lanes(data + i * width, width) + 1)
        store_vector(out + i * LANES, sums + carry)
        carry = carry + permute(sums, last)


class Reader(Struct):
    """A place in a sequence of varints."""

    at: Ptr[u8]


@routine
def write_varint(out: Buffer, value: int) -> None:
    """Seven bits a byte, least significant first; the top bit says that more follow."""
    target = reserve(out, 10)
    size = 0
    while value > 127:
        target[size] = value | 128
        value >>= 7
        size += 1
    target[size] = value
    out.size += size + 1


@inline
def read_varint(reader: Reader) -> int:
    at = reader.at
    value, shift = at[0] & 127, 7
    while at[0] > 127:
        at += 1
        value |= (at[0] & 127) << shift
        shift += 7
    reader.at = at + 1
    return value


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
