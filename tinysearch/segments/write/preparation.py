"""Takes a document that the shredder has left: infers its new fields, converts its values, or refuses it."""

import dataclasses
import datetime as dt
import reprlib
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from tinysearch import limits, utf8
from tinysearch.analysis import analyzer_of
from tinysearch.codec.records import packer, storable
from tinysearch.errors import DocumentError
from tinysearch.ids import check_id
from tinysearch.nesting import is_nested, joined, leaves_of, without
from tinysearch.schema import (
    OVERFLOW,
    Column,
    Field,
    Float,
    Integer,
    Keyword,
    Text,
    has_keywords,
    stored_parent,
)
from tinysearch.segments.write.batch import FLOAT, INTEGER, KEYWORD, SCANNED
from tinysearch.segments.write.inference import GrowingSchema, infer_field
from tinysearch.values import Misfit, column_values, present


def plain_document(document: Any) -> dict[str, Any]:
    """A copy in plain types, whose reading runs none of the caller's code."""
    if not isinstance(document, Mapping):
        raise DocumentError(f'A document is a dict with an "id", got {reprlib.repr(document)}.')
    fields = dict(document)
    plain = {"id": check_id(fields.pop("id", None))}
    for name, value in fields.items():
        try:
            if not isinstance(name, str):
                raise DocumentError("its name is not a string. Rename it.")
            plain[str.__str__(name)] = storable(value)
        except ValueError as error:
            raise _refusal(plain["id"], name, error) from None
    return plain


class Prepared:
    """A plain document, `packed` for `add_prepared`, under a `schema` that is a copy if it had to change."""

    def __init__(self, document: dict[str, Any], schema: GrowingSchema) -> None:
        self.schema = schema
        self.changed: list[str] = []  # The fields that it adds or bends.
        self._values: list[Any] = []  # Three items for each: its field's place, its use, and itself.
        self._overflowed: list[str] = []
        stored = fields = dict(document)
        id = fields.pop("id")
        name = None
        try:
            for name, values in leaves_of(fields, schema.opaque).items():
                self._take(name, values, is_nested(fields, name, values))
                if name in schema.unstored:
                    stored = without(stored, name, keep_children=True)
            name = None
            if self._overflowed:
                self._overflow_text()
            pack = packer()
            record = pack(stored)
            self.packed = pack([f"{id}\0", record, *self._values])
            if max(len(record), (len(self.packed) - len(record)) // 2) > limits.DOCUMENT_BYTES:
                raise DocumentError(f"it takes more than {limits.DOCUMENT_BYTES >> 20} MB. Split it up.")
        except ValueError as error:
            raise _refusal(id, name, error, self.schema.fields.get(name or "")) from None

    def _take(self, name: str, values: list[Any], nested: bool) -> None:
        """What is nested is never refused for its type or its key: what no field takes overflows."""
        value, field = joined(values), self.schema.fields.get(name)
        if name == OVERFLOW and present(value):
            self._overflow(name, value)
        elif field or (field := self._infer(name, values, nested)):
            try:
                self._index(name, field, value)
            except ValueError:
                if not (field.nested or (nested and field.inferred)):
                    raise
                self._overflow(name, value)
        elif present(value) and not (nested and stored_parent(self.schema.fields, name) is not None):
            if not (nested or name in self.schema.parents):
                raise DocumentError(f"an index has at most {limits.FIELDS} fields. Nest the rest in a dict.")
            self._overflow(name, value)

    def _infer(self, name: str, values: list[Any], nested: bool) -> Field | None:
        if field := self.schema.infer(name, values, nested):
            if not utf8.is_well_formed(name):
                raise DocumentError("a name cannot hold lone surrogates. Rename it.")
            self._change(name, field)
        return field

    def _index(self, name: str, field: Field, value: Any) -> None:
        if isinstance(field, Text):
            strings = _strings(field, value)
            self._scan(name, field, strings, is_list=type(value) is list)
            if field.keyword or (has_keywords(field) and not analyzer_of(field).chain.verbatim):
                self._add(name, KEYWORD, strings)  # A user's own tokens are body text, however short.
        elif isinstance(field, Column):
            field, values = self._column_values(name, field, value)
            self._add(name, {Keyword: KEYWORD, Float: FLOAT}.get(type(field), INTEGER), values)

    def _scan(self, name: str, field: Text, strings: list[str], is_list: bool) -> None:
        if strings:
            self._add(name, SCANNED, analyzer_of(field).encode(strings if is_list else strings[0]))

    def _column_values(self, name: str, field: Column, value: Any) -> tuple[Column, list[Any]]:
        try:
            return field, column_values(field, value)
        except ValueError:
            # A fraction widens an inferred Integer, and an integer that a double would round settles it.
            fitting = infer_field(value, "plain")
            if not (field.inferred and isinstance(field, Integer) and isinstance(fitting, Integer | Float)):
                raise
        bent = dataclasses.replace(fitting, stored=field.stored, nested=field.nested)
        values = column_values(bent, value)
        self._change(name, bent)
        return bent, values

    def _overflow(self, name: str, value: Any) -> None:
        """Note the path, so that a filter on it raises, and keep its text searchable."""
        if OVERFLOW not in self.schema.fields:
            self._change(OVERFLOW, self.schema.overflow_field())
        self._add(OVERFLOW, KEYWORD, [name])
        self._overflowed += [item for item in present(value) if type(item) is str]

    def _overflow_text(self) -> None:
        field, strings = self.schema.overflow_field(), self._overflowed
        if len(strings) > limits.TEXT_VALUES or analyzer_of(field).chain.verbatim:
            strings = [utf8.mended(" ".join(strings)).replace("\0", " ")]
        self._scan(OVERFLOW, field, strings, is_list=len(strings) > 1)

    def _add(self, name: str, use: int, values: list[Any]) -> None:
        place = self.schema.places[name]
        for value in values:
            self._values += place, use, value

    def _change(self, name: str, field: Field) -> None:
        if not self.changed:
            self.schema = self.schema.copy()
        self.schema.set(name, field)
        self.changed.append(name)


def _strings(field: Text, value: Any) -> list[str]:
    """A text field's values. Where nobody declared it, a title such as 1984 is text too."""
    if type(value) is str:
        return [value]
    items = value if type(value) is list and {str}.issuperset(map(type, value)) else present(value)
    if len(items) > limits.TEXT_VALUES:
        raise Misfit(f"holds more than {limits.TEXT_VALUES:,} strings")
    if {str}.issuperset(map(type, items)):
        return items
    for item in items:
        if type(item) is not str and not (
            field.inferred and isinstance(item, int | float | Decimal | dt.date)
        ):
            raise Misfit(f"holds text, got {reprlib.repr(item)}")
    return list(map(str, items))


def _refusal(id: str, name: Any, error: ValueError, held: Field | None = None) -> DocumentError:
    document = f"Document {reprlib.repr(id)}"
    if name is None:
        return DocumentError(f"{document}: {error}", id=id)
    field = f'field "{utf8.mended(str(name)):.100}"'
    if isinstance(error, DocumentError):
        return DocumentError(f"{document}: {field}: {error}", id=id, field=name)
    expected = held if isinstance(error, Misfit) else None
    or_declare = ", or declare the field's type when you create the index"
    advice = f"Fix the document{or_declare if expected and expected.inferred else ''}."
    return DocumentError(f"{document}: {field} {error}.", advice=advice, id=id, field=name, expected=expected)
