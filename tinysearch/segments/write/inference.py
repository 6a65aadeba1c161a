"""The field that an undeclared value calls for, and the schema that grows by such fields."""

import copy
import dataclasses
import datetime as dt
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from tinysearch import limits
from tinysearch.analyzer import Analyzer
from tinysearch.nesting import joined, parents_of
from tinysearch.schema import (
    OVERFLOW,
    Boolean,
    Date,
    Field,
    Float,
    Integer,
    Schema,
    Stored,
    Text,
    is_stored,
    stored_parent,
)
from tinysearch.values import INTEGER_LIMIT, is_rounded, present

VECTOR = 32  # A list of so many numbers, with fractions, is an embedding or a series: nobody filters by it.


class GrowingSchema:
    """The fields, in the order of their coming, with what inference needs to know of them."""

    def __init__(self, fields: Schema, analyzer: str | Analyzer) -> None:
        self.analyzer = analyzer
        self.fields: dict[str, Field] = {}
        self.places: dict[str, int] = {}
        self.parents: set[str] = set()  # The paths that have fields under them.
        self.opaque: set[str] = set()  # Those where an object is one value.
        self.unstored: set[str] = set()
        self._nested: Counter[str | None] = Counter()  # Under each top-level key, and under None in all.
        for name, field in fields.items():
            self.set(name, field)

    def copy(self) -> "GrowingSchema":
        other = copy.copy(self)
        vars(other).update({name: part.copy() for name, part in vars(self).items() if name != "analyzer"})
        return other

    def set(self, name: str, field: Field) -> None:
        if field.nested and name not in self.fields and name != OVERFLOW:
            self._nested.update([None, name.partition(".")[0]])
        self.fields[name] = field
        if not is_stored(field):
            self.unstored.add(name)
        self.places.setdefault(name, len(self.places))
        self.parents.update(parents_of(name))
        self.opaque.difference_update(parents_of(name))
        if name not in self.parents and (isinstance(field, Stored) or not (field.inferred or field.nested)):
            self.opaque.add(name)

    def is_full(self, under: str | None = None) -> bool:
        """Whether no more nested fields are inferred: under this top-level key, or anywhere."""
        return self._nested[None] >= limits.NESTED_FIELDS or (
            under is not None and self._nested[under] >= limits.NESTED_FIELDS_OF_A_KEY
        )

    def has_room(self, name: str, nested: bool) -> bool:
        if nested:
            return len(name) <= limits.PATH_LETTERS and not self.is_full(name.partition(".")[0])
        return len(self.fields) - self._nested[None] - (OVERFLOW in self.fields) < limits.FIELDS

    def infer(self, name: str, values: list[Any], nested: bool) -> Field | None:
        """The field for a document's leaves at a new path. None if they decide nothing, or get none."""
        if nested and stored_parent(self.fields, name) is not None:
            return None
        value, nested = joined(values), nested or name in self.parents
        if not self.has_room(name, nested):
            return None
        field = infer_field(value, self.analyzer)
        if isinstance(field, Float) and any(type(each) is list and len(each) >= VECTOR for each in values):
            field = Stored(inferred=True)
        if field is None or not nested:
            return field
        if isinstance(field, Stored) and str in map(type, present(value)):
            field = Text(self.analyzer, inferred=True)
        if isinstance(field, Stored) and name in self.parents:  # It would hide the fields under it.
            return None
        return dataclasses.replace(field, nested=True)

    def overflow_field(self) -> Text:
        field = self.fields.get(OVERFLOW)
        return (
            field
            if isinstance(field, Text)
            else Text(self.analyzer, keyword=True, inferred=True, nested=True)
        )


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
