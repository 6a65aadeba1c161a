"""JSON for the values that JSON lacks, so that an export reads back to the same documents.

A date is {"$date": "2024-01-02"}, as in MongoDB's exports. The others are $bytes, $float and $pairs.
"""

import base64
import math
import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

READERS: dict[str, Callable[[Any], Any]] = {
    "$date": lambda text: (date if len(text) == len("2024-01-02") else datetime).fromisoformat(text),
    "$bytes": lambda text: base64.b64decode(text, validate=True),
    "$float": float,
    "$pairs": dict,
}
TAG = re.compile(rb'"\$(?:date|bytes|float|pairs)"')


def tag(value: Any) -> Any:
    """The value in terms of JSON's own types."""
    if isinstance(value, dict):
        looks_tagged = len(value) == 1 and value.keys() <= READERS.keys()
        if looks_tagged or not all(isinstance(key, str) for key in value):
            return {"$pairs": [[tag(key), tag(item)] for key, item in value.items()]}
        return {key: tag(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [tag(item) for item in value]
    if isinstance(value, date):
        return {"$date": value.isoformat()}
    if isinstance(value, bytes):
        return {"$bytes": base64.b64encode(value).decode()}
    if isinstance(value, float) and not math.isfinite(value):
        return {"$float": str(value)}
    return value


def untag(record: dict[str, Any]) -> Any:
    """The value that a JSON object stands for: itself, unless it is a well-formed tag."""
    if len(record) != 1 or not record.keys() <= READERS.keys():
        return record
    [(name, content)] = record.items()
    try:
        return READERS[name](content)
    except (TypeError, ValueError, OverflowError):
        return record
