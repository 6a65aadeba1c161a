"""Python values as msgpack, with extension types for the common ones that it lacks."""

import datetime as dt
import functools
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgpack
import numpy as np
from numpy.typing import NDArray

from tinysearch import limits, utf8
from tinysearch.codec.varints import Reader
from tinysearch.native import Buffer, byte_swap, cast, copy, extend, i32, inline, routine, u32
from tinysearch.values import OUT_OF_TIME, from_numpy

MICROSECOND = dt.timedelta(microseconds=1)
SCALARS = frozenset({str, int, float, bool, bytes, type(None)})

# An extension's code is its place here, and its data is ASCII. A datetime is a date too, so it comes first.
EXTENSIONS: list[tuple[type, Callable[[Any], str], Callable[[str], Any]]] = [
    (int, hex, lambda text: int(text, 16)),
    (dt.datetime, dt.datetime.isoformat, dt.datetime.fromisoformat),
    (dt.date, dt.date.isoformat, dt.date.fromisoformat),
    (dt.time, dt.time.isoformat, dt.time.fromisoformat),
    (dt.timedelta, lambda span: str(span // MICROSECOND), lambda text: int(text) * MICROSECOND),
    (Decimal, str, Decimal),
    (UUID, str, UUID),
]
_EXTENDED = tuple(kind for kind, _, _ in EXTENSIONS)
_USUAL = {kind: (code, spell) for code, (kind, spell, _) in enumerate(EXTENSIONS)}


def storable(value: Any, depth: int = 0) -> Any:
    """The value in types that `pack` takes, or a ValueError that says what stands in the way."""
    if type(value) in SCALARS:
        return value
    if depth >= limits.DOCUMENT_NESTING:
        raise ValueError(f"is nested more than {limits.DOCUMENT_NESTING} deep")
    if isinstance(value, list | tuple):
        if SCALARS.issuperset(map(type, value)):
            return list(value)
        return [storable(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {_storable_key(key): storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, np.generic | np.ndarray):
        return storable(from_numpy(value), depth + 1)
    if type(value).__name__ in ("NAType", "NaTType"):  # How pandas spells None.
        return None
    if isinstance(value, str):
        return str.__str__(value)
    for kind in (int, float):
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    if isinstance(value, dt.datetime) and not dt.MINYEAR <= value.year <= dt.MAXYEAR:  # pandas allows it.
        raise ValueError(OUT_OF_TIME)
    if isinstance(value, _EXTENDED):
        return value
    raise ValueError(f"holds a {type(value).__name__}, which cannot be stored")


def _storable_key(key: Any) -> Any:
    if isinstance(key, tuple | Mapping):
        raise ValueError(f"holds a {type(key).__name__} as a key, which cannot be stored")
    return storable(key)


def _encode_extension(value: Any) -> Any:
    code = next(code for code, kind in enumerate(_EXTENDED) if isinstance(value, kind))
    return msgpack.ExtType(code, EXTENSIONS[code][1](value).encode())


def _decode_extension(code: int, data: bytes) -> Any:
    return EXTENSIONS[code][2](data.decode())


def packer() -> Callable[[Any], bytes]:
    """A function that packs `storable` values, for one thread at a time."""
    pack: Callable[[Any], bytes] = msgpack.Packer(
        default=_encode_extension, unicode_errors=utf8.ERRORS, buf_size=1024
    ).pack
    return pack


unpack: Callable[[Any], Any] = functools.partial(
    msgpack.unpackb, ext_hook=_decode_extension, strict_map_key=False, unicode_errors=utf8.ERRORS
)


def quick_packer() -> Callable[[Any], bytes]:
    """A function that packs the usual types as `storable` would have them, and raises for any other.

    It runs none of the caller's code, and serves one call at a time.
    """
    pack: Callable[[Any], bytes] = msgpack.Packer(
        default=_encode_usual, strict_types=True, buf_size=1024
    ).pack
    return pack


def _encode_usual(value: Any) -> Any:
    if extension := _USUAL.get(type(value)):
        return tuple.__new__(
            msgpack.ExtType, (extension[0], extension[1](value).encode())
        )  # Thrice as quick.
    if type(value) is tuple:
        return list(value)
    if isinstance(value, np.generic) or (type(value) is np.ndarray and value.dtype.kind != "O"):
        value = from_numpy(value)
        return _encode_usual(value) if type(value) in _USUAL and type(value) is not int else value
    raise TypeError


# What a kernel finds in a record. From STRING on, bytes follow. An extension is EXTENSION plus its code.
NIL, BOOLEAN, INTEGER, LARGE_INTEGER, DOUBLE, LIST, MAP, STRING, BYTES, EXTENSION = range(10)
DATETIME, DATE, DECIMAL, UUID_TEXT = (
    EXTENSION + _EXTENDED.index(kind) for kind in (dt.datetime, dt.date, Decimal, UUID)
)
LAST_KIND = EXTENSION + len(EXTENSIONS) - 1
SHORT_MAP = 15
MAGNITUDE, INFINITY = (1 << 63) - 1, 0x7FF << 52  # In a double's bits.


def _headers() -> NDArray[np.int8]:
    """By a value's first byte: its kind, the number in it, the bytes of number after it, and 1 if signed."""
    table = np.zeros((256, 4), np.int8)
    table[:, 0], table[:, 1] = INTEGER, np.arange(256).astype(np.int8)
    table[0x80:0xC0, 0] = [MAP] * 16 + [LIST] * 16 + [STRING] * 32
    table[0x80:0xC0, 1] = [*range(16), *range(16), *range(32)]
    table[0xC0:0xE0, 0] = np.repeat(
        [NIL, BOOLEAN, BYTES, EXTENSION, DOUBLE, INTEGER, EXTENSION, STRING, LIST, MAP],
        [2, 2, 3, 3, 2, 8, 5, 3, 2, 2],
    )
    table[0xC0:0xE0, 1] = 0
    table[0xC3, 1], table[0xD4:0xD9, 1] = True, (1, 2, 4, 8, 16)
    table[0xC4:0xD4, 2] = 1, 2, 4, 1, 2, 4, 4, 8, 1, 2, 4, 8, 1, 2, 4, 8
    table[0xD9:0xE0, 2] = 1, 2, 4, 2, 4, 2, 4
    table[0xD0:0xD4, 3] = True
    return table


HEADERS = _headers().astype(np.int32)


@inline
def read_header(reader: Reader) -> tuple[int, int]:
    """A value's kind, and its number, its bits, its count of items or its size. Nothing packs float32."""
    at = reader.at
    header = cast(i32, HEADERS) + 4 * at[0]
    kind, number, width = header[0], header[1], header[2]
    if width:
        number = at[1] - 2 * (at[1] & 128) * header[3]
        for i in range(1, width):
            number = number << 8 | at[1 + i]
        if kind == INTEGER and number < 0 and not header[3]:
            kind = LARGE_INTEGER
    at += 1 + width
    if kind == EXTENSION:
        kind += at[0]
        at += 1
    reader.at = at
    return kind, number


@inline
def is_nothing(kind: int, number: int) -> bool:
    """Whether the header is that of None or NaN."""
    return kind == NIL or (kind == DOUBLE and number & MAGNITUDE > INFINITY)


@routine
def skip_value(reader: Reader) -> None:
    left = 1
    while left:
        kind, number = read_header(reader)
        left += (number if kind == LIST else 2 * number if kind == MAP else 0) - 1
        if kind >= STRING:
            reader.at += number


@inline
def set_map_header(out: Buffer, start: int, count: int) -> None:
    """End a map that is the last thing in `out`, and that began at `start` with one byte left for this."""
    if count <= SHORT_MAP:
        out.data[start] = 0x80 | count
        return
    size = out.size - start - 1
    extend(out, 4)
    copy(out.data + (start + 5), out.data + (start + 1), size)
    out.data[start] = 0xDF
    cast(u32, out.data + (start + 1))[0] = byte_swap(count) >> 32
