"""JSON for the values that JSON lacks, so that an export reads back to the same documents.

Each is an object with one key, its tag: a date is {"$date": "2024-01-02"}, as in MongoDB's exports.
"""

import base64
import math
import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from tinysearch.codec.records import EXTENSIONS

EXACT_BITS = 4096  # Python refuses to print a much longer integer in decimal.
READERS: dict[str, Callable[[Any], Any]] = {
    **{f"${kind.__name__.lower()}": read for kind, _, read in EXTENSIONS},
    "$date": lambda text: (date if len(text) == len("2024-01-02") else datetime).fromisoformat(text),
    "$bytes": lambda text: base64.b64decode(text, validate=True),
    "$float": float,
    "$pairs": dict,
    "$oid": str.strip,  # MongoDB's ids.
}
TAG = re.compile(rb'"\$(?:%b)"' % "|".join(name[1:] for name in READERS).encode())


def tag(value: Any) -> Any:
    """The value in terms of JSON's own types."""
    if isinstance(value, str | None) or (isinstance(value, int) and value.bit_length() <= EXACT_BITS):
        return value
    if isinstance(value, dict):
        if _looks_tagged(value) or not all(isinstance(key, str) for key in value):
            return {"$pairs": [[tag(key), tag(item)] for key, item in value.items()]}
        return {key: tag(item) for key, item in value.items()}
    if isinstance(value, list):
        return [tag(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else {"$float": str(value)}
    if isinstance(value, date):
        return {"$date": value.isoformat()}
    if isinstance(value, bytes):
        return {"$bytes": base64.b64encode(value).decode()}
    kind, write, _ = next(extension for extension in EXTENSIONS if isinstance(value, extension[0]))
    return {f"${kind.__name__.lower()}": write(value)}


def untag(record: dict[str, Any]) -> Any:
    """The value that a JSON object stands for: itself, unless it is a well-formed tag."""
    if not _looks_tagged(record):
        return record
    [(name, content)] = record.items()
    try:
        return READERS[name](content)
    except (TypeError, ValueError, ArithmeticError):
        return record


def _looks_tagged(record: dict[Any, Any]) -> bool:
    return len(record) == 1 and record.keys() <= READERS.keys()
