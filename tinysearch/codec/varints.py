"""Varints: integers in as few bytes as they need."""

from tinysearch.native import Buffer, Ptr, Struct, inline, reserve, routine, u8


class Reader(Struct):
    """A place in a sequence of encoded values."""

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
