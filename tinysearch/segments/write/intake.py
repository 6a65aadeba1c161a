"""Checks each document as it is added, and splits it into what the encoders take."""

import copy
import datetime as dt
import reprlib
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from io import BytesIO
from typing import Any

from tinysearch import limits, utf8
from tinysearch.analysis import analyzer_of
from tinysearch.analyzer import Analyzer
from tinysearch.codec.records import packer, storable
from tinysearch.errors import DocumentError
from tinysearch.ids import check_id
from tinysearch.limits import DOCUMENT_BYTES
from tinysearch.schema import Column, Field, Float, Integer, Text, is_stored
from tinysearch.segments.write.inference import infer_field, present
from tinysearch.values import Misfit, column_values

ITEM_BYTES = 80  # What Python spends on each record or value in a batch, beside its contents.
RUN_BYTES = 24
DOCUMENT_OVERHEAD = 2 * ITEM_BYTES
SHORT_ID = limits.ID_BYTES // 4  # In characters, of up to four bytes each.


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
        self.texts: BytesIO = _rewound(spent.texts) if spent else BytesIO()
        self.size = 0  # Roughly the memory that it takes.
        self.starts: list[int] = []  # Each document's first entry in `places`. A document begins with this,
        self.ids: list[str] = []  # and ends with this.
        self.record_sizes: list[int] = []
        self.text_sizes: list[int] = []
        self.places: list[int] = []  # With `texts`, as `Inverter.add` takes them.
        self.columns: defaultdict[str, tuple[list[int], list[Any]]] = defaultdict(lambda: ([], []))

    def drop_unfinished(self) -> bool:
        """Forget what a document left before its id was added. Return whether there was such a one."""
        if len(self.starts) <= len(self.ids):
            return False
        for buffer, sizes in (self.records, self.record_sizes), (self.texts, self.text_sizes):
            if len(sizes) > len(self.ids):  # A size is noted before its bytes are written.
                sizes.pop()
                buffer.seek(sum(sizes))
        del self.places[self.starts.pop() :]
        for docs, values in self.columns.values():
            while docs and docs[-1] == len(self.ids):
                docs.pop()
            del values[len(docs) :]
        return True

    def take_finished(self) -> "Batch":
        """Move the finished documents to a new batch. An add that is under way can go on with this one."""
        finished = copy.deepcopy(self)
        finished.drop_unfinished()
        self.ids = []
        return finished


class Intake:
    """Holds the schema, which grows by inference. Each change makes a new dict, so threads can share one."""

    def __init__(self, schema: dict[str, Field], analyzer: str | Analyzer) -> None:
        self.analyzer = analyzer
        self._pack, self._pack_surrogates = packer(strict=True), packer()
        self._use(schema)

    def add(self, document: Mapping[str, Any], batch: Batch) -> int:
        """Append the document and return the batch's size, or raise DocumentError and change nothing.

        Every step of the usual case, a string id and strings of text, shows in the speed of indexing. Such
        a document is packed once, to serve both as its record and as its texts.
        """
        texts = fields = document.copy() if type(document) is dict else _as_dict(document)
        id = fields.pop("id", None)
        if not (type(id) is str and id and id.isprintable() and len(id) <= SHORT_ID):
            id = check_id(id)
        schema, size = self.schema, DOCUMENT_OVERHEAD
        try:
            batch.starts.append(len(batch.places))
            for name in fields:
                if type(fields[name]) is str and name in self._prose:
                    batch.places.append(self._prose[name])
                else:
                    texts = fields.copy() if texts is fields else texts
                    fields[name] = value = storable(fields[name])
                    size += self._add_value(name, value, texts, batch)
            if self._unstored:
                texts = fields.copy() if texts is fields else texts
                for name in self._unstored.intersection(fields):
                    del fields[name]
            try:
                record = self._pack(fields)
                packed = record if texts is fields else self._pack(texts)
            except UnicodeEncodeError:
                record, packed = self._pack_surrogates(fields), self._pack_surrogates(texts)
            size += len(packed)
            if size > DOCUMENT_BYTES or len(record) > DOCUMENT_BYTES:
                name = None
                raise DocumentError(f"it takes more than {DOCUMENT_BYTES >> 20} MB. Split it up.")
            batch.record_sizes.append(len(record))
            batch.records.write(record)
            batch.text_sizes.append(len(packed))
            batch.texts.write(packed)
            batch.ids.append(id)
        except BaseException as error:
            if batch.drop_unfinished() and self.schema is not schema:
                self._use(schema)
            if isinstance(error, ValueError):
                raise self._refusal(id, name, error) from None
            raise
        batch.size = size = batch.size + size + len(record)
        return size

    def _add_value(self, name: str, value: Any, texts: dict[str, Any], batch: Batch) -> int:
        """Add any value of any field, leaving in `texts` only what is to be scanned. Return its overhead."""
        field = self.schema.get(name) or self._infer(name, value)
        if isinstance(field, Column):
            values = self._column_values(name, field, value)
            docs, held = batch.columns[name]
            for item in values:
                docs.append(len(batch.ids))
                held.append(item)
            del texts[name]
            return len(values) * ITEM_BYTES
        if isinstance(field, Text) and (strings := _strings(field, value)):
            texts[name] = self._encoders[name](strings if type(value) is list else strings[0])
            batch.places.append(self._numbers[name])
            return len(texts[name]) * RUN_BYTES
        del texts[name]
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
        field = infer_field(value, self.analyzer)
        if field is not None:
            if len(self.schema) >= limits.FIELDS:
                raise DocumentError(f"an index has at most {limits.FIELDS} fields. Nest the rest in a dict.")
            if not utf8.is_well_formed(name):
                raise DocumentError("a name cannot hold lone surrogates. Rename it.")
            self._use({**self.schema, str.__str__(name): field})
        return field

    def _use(self, schema: dict[str, Field]) -> None:
        analyzers = {name: analyzer_of(field) for name, field in schema.items() if isinstance(field, Text)}
        self._encoders = {name: analyzer.encode for name, analyzer in analyzers.items()}
        self._numbers = {name: number for number, name in enumerate(schema)}
        self._prose = {
            name: self._numbers[name] for name, analyzer in analyzers.items() if not analyzer.verbatim
        }
        self._unstored = {name for name, field in schema.items() if not is_stored(field)}
        self.schema = schema

    def _refusal(self, id: str, name: Any, error: ValueError) -> DocumentError:
        document = f"Document {reprlib.repr(id)}"
        if name is None:
            return DocumentError(f"{document}: {error}", id=id)
        field = f'field "{utf8.mended(str(name)):.100}"'
        if isinstance(error, DocumentError):
            return DocumentError(f"{document}: {field}: {error}", id=id, field=name)
        expected = self.schema.get(name) if isinstance(error, Misfit) else None
        or_declare = ", or declare the field's type when you create the index"
        advice = f"Fix the document{or_declare if expected and expected.inferred else ''}."
        return DocumentError(
            f"{document}: {field} {error}.", advice=advice, id=id, field=name, expected=expected
        )


def _strings(field: Text, value: Any) -> list[str]:
    """A text field's values. Where nobody declared it, a title such as 1984 is text too."""
    items = present(value)
    if len(items) > limits.TEXT_VALUES:
        raise Misfit(f"holds more than {limits.TEXT_VALUES:,} strings")
    for item in items:
        if type(item) is not str and not (
            field.inferred and isinstance(item, int | float | Decimal | dt.date)
        ):
            raise Misfit(f"holds text, got {reprlib.repr(item)}")
    return list(map(str, items))
