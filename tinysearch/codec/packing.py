"""Varints, and single bits of a bitmap."""

from tinysearch.native import Buffer, Ptr, Struct, i64, inline, reserve, routine, shift_right, u8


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
