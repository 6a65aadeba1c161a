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
from tinysearch.native import cast, inline, u8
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


def packer(strict: bool = False) -> Callable[[Any], bytes]:
    """A function that packs `storable` values, for one thread at a time.

    A `strict` one is quicker, and raises UnicodeEncodeError for a lone surrogate.
    """
    pack: Callable[[Any], bytes] = msgpack.Packer(
        default=_encode_extension, unicode_errors=None if strict else utf8.ERRORS
    ).pack
    return pack


unpack: Callable[[Any], Any] = functools.partial(
    msgpack.unpackb, ext_hook=_decode_extension, strict_map_key=False, unicode_errors=utf8.ERRORS
)


def _headers() -> NDArray[np.uint8]:
    """By a value's first byte: the length that it holds, the bytes of length after it, and 1 for a list."""
    table = np.zeros((256, 3), np.uint8)
    table[0x80:0xC0, 0] = [*range(16), *range(16), *range(32)]  # Short maps, lists and strings.
    table[0xC4:0xC7, 1] = 1, 2, 4  # Bytes.
    table[0xD9:0xE0, 1] = 1, 2, 4, 2, 4, 2, 4  # Strings, lists and maps.
    table[0x90:0xA0, 2] = table[0xDC:0xDE, 2] = True
    return table


HEADERS = _headers()  # They let a kernel find the strings in packed maps and lists, where they lie.


@inline
def is_at_list(reader: Reader) -> bool:
    return cast(u8, HEADERS)[3 * reader.at[0] + 2] != 0


@inline
def read_length(reader: Reader) -> int:
    """Pass the header of a map, list or string. Return how many entries, items or bytes follow."""
    header = cast(u8, HEADERS) + 3 * reader.at[0]
    length = header[0]
    for i in range(header[1]):
        length = length << 8 | reader.at[1 + i]
    reader.at += 1 + header[1]
    return length


@inline
def skip_string(reader: Reader) -> int:
    """Pass a string, and return its size."""
    size = read_length(reader)
    reader.at += size
    return size
