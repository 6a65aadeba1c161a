"""Gathers the column values of a segment that is being built, and sorts them a column at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.columns import Content, content_of, write_columns
from tinysearch.codec.strings import StringTable, in_order, number_string
from tinysearch.native import Buffer, Ptr, Struct, cast, copy, extend, kernel, pointer, size_of, u8
from tinysearch.schema import MOST_FIELDS, Float, Schema, Text
from tinysearch.segments.write.batch import FLOAT, KEYWORD, SCANNED, SIZE_BITS, SIZE_MASK, VALUE, Batch, Value
from tinysearch.store.container import ContainerWriter

SHORT = 64  # An inferred text field has a column in a segment whose strings average no more bytes than this.
VALUE_BYTES = 56  # At the peak of `write`.
KEYWORD_BYTES = 112  # For each distinct one, beside its text.


class Tally(Struct):
    count: int
    bytes: int


class Gathered(Struct):
    values: Buffer  # A keyword is its number.
    keywords: StringTable


@kernel
def tally_keywords(values: Ptr[Value], count: int, tallies: Ptr[Tally]) -> None:
    for i in range(count):
        if values[i].use & KEYWORD:
            tallies[values[i].place].count += 1
            tallies[values[i].place].bytes += values[i].bits & SIZE_MASK


@kernel
def gather(gathered: Gathered, values: Ptr[Value], count: int, strings: Ptr[u8], is_dropped: Ptr[u8]) -> None:
    for i in range(count):
        value, bits = values[i], values[i].bits
        if value.use == SCANNED or is_dropped[value.place]:
            continue
        if value.use & KEYWORD:
            bits = number_string(gathered.keywords, strings + (bits >> SIZE_BITS), bits & SIZE_MASK)
        kept = cast(Value, extend(gathered.values, size_of(Value)))[0]
        kept.doc, kept.place, kept.use, kept.bits = value.doc, value.place, value.use, bits


@kernel
def group_by_field(values: Ptr[Value], count: int, ends: Ptr[int], out: Ptr[Value]) -> None:
    """A counting sort. `ends` start as zeros, and become where each place's values end."""
    for i in range(count):
        ends[values[i].place] += 1
    total = 0
    for place in range(MOST_FIELDS):
        ends[place], total = total, total + ends[place]
    for i in range(count):
        copy(out + ends[values[i].place], values + i, 1)
        ends[values[i].place] += 1


class ColumnsWriter:
    def __init__(self) -> None:
        self._gathered = Gathered()
        self._tallies = np.zeros((MOST_FIELDS, 2), np.int64)
        self._is_dropped = np.zeros(MOST_FIELDS, np.bool_)

    @property
    def bytes_used(self) -> int:
        values, keywords = self._gathered.values, self._gathered.keywords
        return (
            VALUE_BYTES * values.size // VALUE.itemsize
            + KEYWORD_BYTES * keywords.count
            + 3 * keywords.text.size
        )

    def add(self, batch: Batch, schema: Schema) -> None:
        """Add its values, before the inverter overwrites its strings."""
        values, count = pointer(batch.held()), len(batch.held())
        tally_keywords(values, count, pointer(self._tallies))
        fields, (counts, sizes) = list(schema.values()), self._tallies[: len(schema)].T
        for place in np.flatnonzero(sizes > SHORT * counts).tolist():
            field = fields[place]
            self._is_dropped[place] = isinstance(field, Text) and not field.keyword
        gather(self._gathered, values, count, batch.strings.data, pointer(self._is_dropped))

    def write(self, out: ContainerWriter, documents: int, schema: Schema) -> None:
        write_columns(out, documents, self._contents(documents, schema) if self._gathered.values.size else ())

    def _contents(self, documents: int, schema: Schema) -> Iterator[tuple[str, Content]]:
        gathered, ends = self._gathered.values, np.zeros(MOST_FIELDS, np.int64)
        values = np.empty(gathered.size // VALUE.itemsize, VALUE)
        group_by_field(pointer(gathered.view()), len(values), pointer(ends), pointer(values))
        gathered.release()
        by_field = np.split(values, ends[: len(schema)])
        for (name, field), own, is_dropped in zip(schema.items(), by_field, self._is_dropped, strict=False):
            if len(own) and not is_dropped:
                yield name, self._content(own, isinstance(field, Float), documents)

    def _content(self, values: NDArray[Any], are_floats: bool, documents: int) -> Content:
        given = np.ascontiguousarray(values["bits"])
        if are_floats:
            given = np.where(values["use"] == FLOAT, given.view(np.float64), given)
        distinct, ranks = _ranked(given)
        if not values["use"][0] & KEYWORD:
            return content_of(distinct, ranks, values["doc"], documents)
        numbers, keywords = in_order(self._gathered.keywords, distinct)
        return content_of(keywords, np.argsort(numbers)[ranks], values["doc"], documents)


def _ranked(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distinct values, ascending, and the place of each value among them."""
    least = values.min()
    if values.dtype.kind == "f" or int(values.max()) - int(least) > 4 * len(values):
        return np.unique(values, return_inverse=True)
    is_held = np.zeros(values.max() - least + 1, np.bool_)  # Several times as quick as sorting.
    is_held[values - least] = True
    return np.flatnonzero(is_held) + least, is_held.cumsum()[values - least] - 1
