"""Finds all that is held of a document, in a segment or in the open batch, to add it again with changes."""

import bisect
import reprlib
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from tinysearch import utf8
from tinysearch.analysis import analyzer_of
from tinysearch.codec.records import unpack
from tinysearch.errors import DocumentError
from tinysearch.nesting import changed
from tinysearch.schema import Column, Schema, Text
from tinysearch.segments.segment import Segment
from tinysearch.segments.unstored import unstored_values
from tinysearch.segments.write.batch import FLOAT, KEYWORD, SIZE_BITS, SIZE_MASK, Batch
from tinysearch.segments.write.builder import SegmentBuilder
from tinysearch.values import python_values


class Held(NamedTuple):
    stored: dict[str, Any]
    columns: dict[str, Any]  # The values of its unstored columns, as `add` takes them.
    texts: list[str]  # Its unstored text fields.


def held_in_segment(segment: Segment, doc: int, schema: Schema) -> Held:
    held = Held(unpack(segment.mapped.stored.record(doc)), {}, [])
    for name, field in schema.items():
        if isinstance(field, Column) and not field.stored:
            if (value := unstored_values(segment, name, field, doc, doc + 1)[0]) is not None:
                held.columns[name] = value
        elif isinstance(field, Text) and not field.stored and name in segment.text.field_numbers:
            has_keywords = field.keyword and segment.columns.get(name).rows(doc, doc + 1)[0][0]
            if has_keywords or segment.text.norms(name).of(np.array([doc]))[0]:
                held.texts.append(name)
    return held


class OpenDocuments:
    """The ids of a builder that has only its open batch. It reads each add and delete once."""

    def __init__(self, builder: SegmentBuilder) -> None:
        self.builder = builder
        self._added: dict[str, int] = {}
        self._deleted: dict[str, float] = {}
        self._starts = [0]  # Of the records.
        self._id_bytes = self._deletes = 0

    def touches(self, id: str) -> bool:
        """Whether it was added or deleted here."""
        batch, deletes, known = self.builder.batch, self.builder.updates.deletes, len(self._starts) - 1
        if batch.end > known:
            ids = batch.joined_ids(self._id_bytes).decode().split("\0")
            self._added.update(zip(ids, range(known, batch.end), strict=False))
            self._starts += (self._starts[-1] + batch.stored().sizes[known:].cumsum()).tolist()
        self._deleted.update((id, place) for place, id in deletes[self._deletes :])
        self._id_bytes, self._deletes = batch.finished.ids, len(deletes)
        return id in self._added or id in self._deleted

    def held(self, id: str, schema: Schema) -> Held | None:
        """For an id that it `touches`."""
        doc, batch = self._added.get(id, -1), self.builder.batch
        if doc <= self._deleted.get(id, -1):
            return None
        held = Held(
            unpack(batch.stored().data[self._starts[doc] : self._starts[doc + 1]]), defaultdict(list), []
        )
        values, fields = batch.held(), list(schema.items())
        first, end = (bisect.bisect_left(values["doc"], each) for each in (doc, doc + 1))
        for _, place, use, bits in values[first:end].tolist():
            name, field = fields[place]
            if isinstance(field, Column) and not field.stored:
                held.columns[name] += python_values(field, [_value_of(batch, use, bits)])
            elif isinstance(field, Text) and not field.stored:
                text = _value_of(batch, KEYWORD, bits)
                if field.keyword or analyzer_of(field).terms(text):
                    held.texts.append(name)
        return held


def _value_of(batch: Batch, use: int, bits: int) -> Any:
    if use == KEYWORD:
        return utf8.decode(batch.strings.view()[bits >> SIZE_BITS :][: bits & SIZE_MASK].data)
    return np.int64(bits).view(np.float64).item() if use == FLOAT else bits


def updated(id: str, held: Held | None, changes: dict[str, Any]) -> dict[str, Any]:
    """The whole document, with the changes made."""
    if held is None:
        raise DocumentError(f"There is no document {reprlib.repr(id)} to update. Add it instead.", id=id)

    for name in held.texts:
        if not _is_given(name, changes):
            raise DocumentError(
                f'Document {reprlib.repr(id)}: field "{name}" is not stored, and an update would lose it.',
                advice="Give it among the changes, or add the whole document.",
                id=id,
                field=name,
            )
    fields = held.stored
    for name, value in changes.items():
        fields = changed(fields, name, value)
    return {"id": id, **fields} | {
        name: value for name, value in held.columns.items() if not _is_given(name, changes)
    }


def _is_given(name: str, value: Any) -> bool:
    """Whether the value says what becomes of the field at that path in it.

    An object that lacks the key does not: `get` leaves out what is not stored, so its caller never saw it.
    """
    if isinstance(value, list | tuple) and value:
        return any(_is_given(name, item) for item in value)
    if not isinstance(value, Mapping):
        return True
    return any(
        name == key or (name.startswith(f"{key}.") and _is_given(name.removeprefix(f"{key}."), inner))
        for key, inner in value.items()
    )
