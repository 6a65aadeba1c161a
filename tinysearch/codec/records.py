"""Python values as msgpack, with extension types for the common ones that it lacks."""

import datetime as dt
import functools
from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any
from uuid import UUID

import msgpack
import numpy as np

from tinysearch import limits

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
        if value.dtype.kind in "mM":  # In nanoseconds, `tolist` gives bare integers.
            value = value.astype(f"{value.dtype.kind}8[us]")
        return storable(value.tolist(), depth + 1)
    if type(value).__name__ in ("NAType", "NaTType"):  # How pandas spells None.
        return None
    if isinstance(value, str):
        return str.__str__(value)
    for kind in (int, float):
        if isinstance(value, kind):
            return kind(value)
    if isinstance(value, bytes | bytearray):
        return bytes(value)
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
        default=_encode_extension, unicode_errors=None if strict else "surrogatepass"
    ).pack
    return pack


unpack: Callable[[Any], Any] = functools.partial(
    msgpack.unpackb, ext_hook=_decode_extension, strict_map_key=False, unicode_errors="surrogatepass"
)
