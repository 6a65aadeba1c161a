"""Checks each document as it is added, and splits it into what the encoders take."""

import datetime as dt
import operator
import reprlib
from array import array
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from io import BytesIO
from pathlib import PurePath
from typing import Any
from uuid import UUID

import numpy as np

from tinysearch import limits
from tinysearch.analysis import get_analyzer
from tinysearch.codec.records import packer, storable
from tinysearch.errors import DocumentError
from tinysearch.limits import DOCUMENT_BYTES
from tinysearch.schema import Column, Field, Float, Integer, Text, is_stored
from tinysearch.segments.inference import infer_field, present
from tinysearch.segments.inverter import DOC_MASK, FIELD_BITS, SIZE_SHIFT
from tinysearch.values import column_values

ITEM_BYTES = 80  # What Python spends on each record or value in a batch, beside its contents.
RUN_BYTES = 24
DOCUMENT_OVERHEAD = 2 * ITEM_BYTES
SHORT_ID = limits.ID_BYTES // 4  # In characters, of up to four bytes each.


def check_id(id: Any) -> str:
    """The id as the index holds it."""
    if isinstance(id, str):
        text = str.__str__(id)
    elif isinstance(id, UUID | PurePath):
        text = str(id)
    elif isinstance(id, bool) or not hasattr(type(id), "__index__") or getattr(id, "shape", ()) != ():
        shown = "none" if id is None else reprlib.repr(id)
        raise DocumentError(f'A document needs an "id" that is a string or an integer, got {shown}.')
    else:
        number = operator.index(id)
        text = str(number) if number.bit_length() <= 3 * limits.ID_BYTES else " " * (limits.ID_BYTES + 1)
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        raise DocumentError(f"The id {reprlib.repr(text)} holds a lone surrogate. Remove it.") from None
    if size > limits.ID_BYTES:
        raise DocumentError(f"An id is longer than {limits.ID_BYTES} bytes. Use a hash of it.")
    if not text or "\0" in text:
        raise DocumentError(f"An id cannot be empty or hold a NUL, got {reprlib.repr(text)}.")
    return text


def _as_dict(document: Any) -> dict[Any, Any]:
    if not isinstance(document, Mapping):
        raise DocumentError(f'A document is a dict with an "id", got {reprlib.repr(document)}.')
    return dict(document)


def _rewound(buffer: BytesIO) -> BytesIO:
    try:
        buffer.write(b"")
    except BufferError:  # Some traceback or debugger still holds a view of it.
        return BytesIO()
    buffer.seek(0)
    return buffer


class Batch:
    """Consecutive documents, numbered from 0. It shares nothing that can change with the caller's."""

    def __init__(self, spent: "Batch | None" = None) -> None:
        """Writing over a spent batch's buffers saves a page fault for every few documents."""
        self.records: BytesIO = _rewound(spent.records) if spent else BytesIO()
        self.text: BytesIO = _rewound(spent.text) if spent else BytesIO()
        self.size = 0  # Roughly the memory that it takes.
        self.ids: list[str] = []
        self.record_sizes: list[int] = []
        self.runs = array("q")  # For each string of the text, as `Inverter.add` takes them.
        self.columns: defaultdict[str, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))

    def drop_unfinished(self) -> None:
        """Forget what a document left before its id, which comes last, was added."""
        if len(self.record_sizes) > len(self.ids):
            self.record_sizes.pop()
            self.records.seek(sum(self.record_sizes))
        while self.runs and self.runs[-1] >> FIELD_BITS & DOC_MASK == len(self.ids):
            self.runs.pop()
        self.text.seek(int((np.array(self.runs) >> SIZE_SHIFT).sum()))
        for docs, values in self.columns.values():
            while docs and docs[-1] == len(self.ids):
                docs.pop()
            del values[len(docs) :]


class Intake:
    """Holds the schema, which grows by inference. Each change makes a new dict, so threads can share one."""

    def __init__(self, schema: dict[str, Field], analyzer: str) -> None:
        self._analyzer = analyzer
        self._pack, self._pack_surrogates = packer(strict=True), packer()
        self._use(schema)

    def add(self, document: Mapping[str, Any], batch: Batch) -> int:
        """Append the document and return the batch's size, or raise DocumentError and change nothing.

        Every step of the usual case, a string id and strings of text, shows in the speed of indexing.
        """
        fields = document.copy() if type(document) is dict else _as_dict(document)
        id = fields.pop("id", None)
        if not (type(id) is str and id and id.isprintable() and len(id) <= SHORT_ID):
            id = check_id(id)
        doc, schema, size = len(batch.ids), self.schema, DOCUMENT_OVERHEAD
        try:
            for name in fields:
                value = fields[name]
                if type(value) is str and name in self._prose:
                    try:
                        text = value.encode()
                    except UnicodeEncodeError:
                        (text,) = self._encoders[name](value)
                    written = batch.text.write(text)
                    batch.runs.append(written << SIZE_SHIFT | (doc << FIELD_BITS | self._prose[name]))
                    size += written + RUN_BYTES
                else:
                    fields[name] = value = storable(value)
                    size += self._add_value(name, value, doc, batch)
            if self._unstored:
                for name in self._unstored.intersection(fields):
                    del fields[name]
            try:
                record = self._pack(fields)
            except UnicodeEncodeError:
                record = self._pack_surrogates(fields)
            stored = len(record)
            if size > DOCUMENT_BYTES or stored > DOCUMENT_BYTES:
                name = None
                raise DocumentError(f"it takes more than {DOCUMENT_BYTES >> 20} MB. Split it up.")
            batch.record_sizes.append(stored)
            batch.records.write(record)
            batch.ids.append(id)
        except BaseException as error:
            batch.drop_unfinished()
            if self.schema is not schema:
                self._use(schema)
            if isinstance(error, ValueError):
                raise self._refusal(id, name, error) from None
            raise
        batch.size = size = batch.size + size + stored
        return size

    def _add_value(self, name: str, value: Any, doc: int, batch: Batch) -> int:
        """Add any value of any field; return the memory that it takes."""
        field = self.schema.get(name) or self._infer(name, value)
        if isinstance(field, Column):
            values = self._column_values(name, field, value)
            docs, held = batch.columns[name]
            docs += [doc] * len(values)
            held += values
            return len(values) * ITEM_BYTES
        if isinstance(field, Text) and (strings := _strings(field, value)):
            texts = self._encoders[name](strings if type(value) is list else strings[0])
            place = doc << FIELD_BITS | self._numbers[name]
            for text in texts:
                batch.runs.append(batch.text.write(text) << SIZE_SHIFT | place)
            return sum(map(len, texts)) + len(texts) * RUN_BYTES
        return 0

    def _column_values(self, name: str, field: Column, value: Any) -> list[Any]:
        try:
            return column_values(field, value)
        except ValueError:
            # A fraction widens an inferred Integer, and an integer that a double would round settles it.
            fitting = infer_field(value, "")
            if not (field.inferred and isinstance(field, Integer) and isinstance(fitting, Integer | Float)):
                raise
        bent = type(fitting)(field.stored, inferred=fitting.inferred)
        self._use({**self.schema, name: bent})
        return column_values(bent, value)

    def _infer(self, name: Any, value: Any) -> Field | None:
        if not isinstance(name, str):
            raise DocumentError("its name is not a string. Rename it.")
        field = infer_field(value, self._analyzer)
        if field is not None:
            if len(self.schema) >= limits.FIELDS:
                raise DocumentError(f"an index has at most {limits.FIELDS} fields. Nest the rest in a dict.")
            name.encode()  # A lone surrogate here would fail a whole segment.
            self._use({**self.schema, str.__str__(name): field})
        return field

    def _use(self, schema: dict[str, Field]) -> None:
        analyzers = {
            name: get_analyzer(field.analyzer) for name, field in schema.items() if isinstance(field, Text)
        }
        self._encoders = {name: analyzer.encode for name, analyzer in analyzers.items()}
        self._numbers = {name: number for number, name in enumerate(schema)}
        self._prose = {
            name: self._numbers[name] for name, analyzer in analyzers.items() if not analyzer.verbatim
        }
        self._unstored = {name for name, field in schema.items() if not is_stored(field)}
        self.schema = schema

    def _refusal(self, id: str, name: Any, error: ValueError) -> DocumentError:
        field = f'field "{name!s:.100}"'.encode(errors="replace").decode()
        if name is None:
            cause = str(error)
        elif isinstance(error, DocumentError | UnicodeError):
            cause = f"{field}: {error}"
        elif getattr(self.schema.get(name), "inferred", False):
            cause = (
                f"{field} {error}. Fix the document, or declare the field's type when you create the index."
            )
        else:
            cause = f"{field} {error}. Fix the document."
        return DocumentError(f"Document {reprlib.repr(id)}: {cause}")


def _strings(field: Text, value: Any) -> list[str]:
    """A text field's values. Where nobody declared it, a title such as 1984 is text too."""
    items = present(value)
    if len(items) > limits.TEXT_VALUES:
        raise ValueError(f"holds more than {limits.TEXT_VALUES:,} strings")
    for item in items:
        if type(item) is not str and not (
            field.inferred and isinstance(item, int | float | Decimal | dt.date)
        ):
            raise ValueError(f"holds text, got {reprlib.repr(item)}")
    return list(map(str, items))
