"""Which id a Python value stands for. Adding, deleting, fetching, filtering and routing all ask here."""

import operator
import reprlib
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any
from uuid import UUID

from tinysearch import limits, utf8
from tinysearch.errors import DocumentError, QueryError


def spell(value: Any) -> str:
    """The string that a value stands for, as an id or a keyword. ValueError if there is none."""
    if isinstance(value, str):
        return str.__str__(value)  # The text itself, also of an enum's member.
    if isinstance(value, UUID | PurePath):
        return str(value)
    if isinstance(value, bool) or getattr(value, "shape", ()) != ():
        raise ValueError
    try:
        return str(operator.index(value))
    except TypeError:
        raise ValueError from None


def check_id(id: Any) -> str:
    """The id as an index holds it, or a DocumentError if no document can have it."""
    if type(id) is int and id.bit_length() <= 64:
        return str(id)
    if isinstance(id, int) and id.bit_length() > 3 * limits.ID_BYTES:  # Python refuses to spell it.
        raise _too_long()
    try:
        text = spell(id)
    except ValueError:
        shown = "none" if id is None else reprlib.repr(id)
        raise DocumentError(
            f'A document needs an "id" that is a string or an integer, got {shown}.'
        ) from None
    if not utf8.is_well_formed(text):
        raise DocumentError(f"The id {reprlib.repr(text)} holds a lone surrogate. Remove it.")
    if len(text.encode()) > limits.ID_BYTES:
        raise _too_long()
    if not text or "\0" in text:
        raise DocumentError(f"An id cannot be empty or hold a NUL, got {reprlib.repr(text)}.")
    return text


def sought_id(id: Any) -> str:
    """The id to look up. Any string will do, since one that no document can have just finds none."""
    try:
        return spell(id)
    except ValueError:
        raise QueryError(
            f"An id is a string, an integer, a UUID or a path; got a {type(id).__name__}. Convert it."
        ) from None


def one_or_many(ids: Any) -> Iterable[Any]:
    """The ids in an argument that takes several. A string is one id, and not its letters."""
    return ids if isinstance(ids, Iterable) and not isinstance(ids, str | bytes) else [ids]


def _too_long() -> DocumentError:
    return DocumentError(f"An id is longer than {limits.ID_BYTES} bytes. Use a hash of it.")
