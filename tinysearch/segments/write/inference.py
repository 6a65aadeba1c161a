"""The field that an undeclared value calls for."""

import datetime as dt
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from tinysearch.analyzer import Analyzer
from tinysearch.schema import Boolean, Date, Field, Float, Integer, Stored, Text
from tinysearch.values import INTEGER_LIMIT, is_rounded


def present(value: Any) -> list[Any]:
    """A storable value's items, less those that stand for nothing: None and NaN."""
    items = value if type(value) is list else (value,)
    return [item for item in items if item is not None and not _is_nan(item)]


def _is_nan(item: Any) -> bool:
    return item.is_nan() if isinstance(item, Decimal) else type(item) is float and item != item


def infer_field(value: Any, analyzer: str | Analyzer) -> Field | None:
    """None if the value decides nothing."""
    items = present(value)
    if not items:
        return None
    if _all_are(items, bool):
        return Boolean(inferred=True)
    if _all_are(items, dt.date):
        return Date(inferred=True)
    if any(type(item) is bool for item in items):
        return Stored(inferred=True)
    if _all_are(items, int, float, Decimal):
        return _number_field(items)
    if _all_are(items, str, int, float, Decimal):
        return Text(analyzer, inferred=True)
    return Stored(inferred=True)


def _number_field(items: list[Any]) -> Field:
    """Long integers are mostly ids or hashes, which a Float would round into one another."""
    rounded = any(map(is_rounded, items))
    if not _all_are(items, int):
        return Stored(inferred=True) if rounded else Float(inferred=True)
    if min(items) < -INTEGER_LIMIT or max(items) >= INTEGER_LIMIT:
        return Stored(inferred=True)
    return Integer(inferred=not rounded)  # Only an inferred one can become a Float.


def _all_are(items: Iterable[Any], *kinds: type) -> bool:
    return all(isinstance(item, kinds) for item in items)
