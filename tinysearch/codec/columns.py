"""Keyword, number, boolean and date fields as columns, in one layout for all.

A value's ordinal is its rank, from 1, among the segment's distinct values; ordinal 0 is "no value".

    values     the distinct values, ascending: int64, float64, or UTF-8 end to end
    ends       keywords only: 0, then where each value ends
    docs       the documents that hold each value, by ordinal and then ascending
    starts     where each ordinal's documents start in `docs`, and where the last one's end
    ordinals   each document's ordinal; with `offsets`, all its ordinals, ascending
    offsets    only if a document has several values: where each one's ordinals start, and the last one's end

A sparse column has neither of the last two on disk. Its reader sorts them out of `docs`.

So a filter is ranges of ordinals, which can be tested a document at a time or listed from `docs`.
"""

import bisect
import ctypes
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tinysearch import schema, utf8
from tinysearch.codec.sparse import Holders, first_entry, is_sparse, point_holders
from tinysearch.codec.strings import Strings
from tinysearch.lazy import lazy
from tinysearch.native import Ptr, Struct, cast, i64, inline, pointer, u8
from tinysearch.native.padding import WORD_PADDING
from tinysearch.store.container import Container, ContainerWriter
from tinysearch.values import EXACT_FLOATS

Array = NDArray[Any]

BLOCK = 1 << 16  # Items handled at a time, so that memory does not grow with the column.
DOC_BITS = 31  # A pair is `ordinal << DOC_BITS | doc`, which sorts as `docs` does.
DOC_MASK = (1 << DOC_BITS) - 1
DECODED_KEYWORDS = 1024  # A column with no more than these keeps them as strings.
ZEROS = bytes(WORD_PADDING)


class Numbers(Struct):
    """Unsigned integers of `width` bytes each. At width 0 they are all zero."""

    data: Ptr[u8]
    width: int
    mask: int


@inline
def number_at(numbers: Numbers, index: int) -> int:
    return cast(i64, numbers.data + index * numbers.width)[0] & numbers.mask


class Table(Struct):
    """A column as kernels see it. Its bytes are already verified."""

    distinct: int
    docs: Numbers
    starts: Numbers
    ordinals: Numbers
    offsets: Numbers
    ends: Numbers
    values: Ptr[u8]
    has_floats: bool
    holders: Holders
    is_ragged: bool  # If not, a document's number is its place in `ordinals`.


@inline
def places_of(column: Table, doc: int) -> tuple[int, int]:
    """Where a document's ordinals start and end, in a ragged column."""
    if not column.holders.docs:
        return number_at(column.offsets, doc), number_at(column.offsets, doc + 1)
    first = end = first_entry(column.holders, doc)
    while column.holders.docs[end] == doc:
        end += 1
    return first, end


def _numbers(array: Array | None) -> Numbers:
    if array is None or not len(array):
        return Numbers(pointer(ZEROS), 0, 0)
    return Numbers(pointer(array, WORD_PADDING), array.itemsize, (1 << 8 * array.itemsize) - 1)


class Keywords:
    """A column's strings, decoded on demand. UTF-8 sorts as Python's strings do."""

    def __init__(self, text: Array, ends: Array) -> None:
        self._text, self._ends = text.data, ends.data

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, index: int) -> str:
        return utf8.decode(self._text[self._ends[index] : self._ends[index + 1]])


class Column:
    """One field of one segment."""

    def __init__(self, parts: dict[str, Array], documents: int) -> None:
        self.parts, self.documents = parts, documents
        self.values: Any = parts["values"].data  # A sequence of Python values.
        if "ends" in parts:
            keywords = Keywords(parts["values"], parts["ends"])
            few = len(keywords) <= DECODED_KEYWORDS
            self.values = [keywords[index] for index in range(len(keywords))] if few else keywords
        self.several = "offsets" in parts  # Whether a document may have more than one value.
        self._holders: Array | None = None  # The document of each of a sparse column's ordinals.
        if "ordinals" not in parts:
            self._holders, parts["ordinals"] = by_document(np.concatenate(list(self.pairs())))
            self.several = bool((self._holders[1:] == self._holders[:-1]).any())
        arrays = map(parts.get, ("docs", "starts", "ordinals", "offsets", "ends"))
        self._numbers = list(map(_numbers, arrays))  # The table holds copies, which keep nothing alive.
        self.table = Table(len(self.values), *self._numbers)
        self.table.values, self.table.has_floats = (
            pointer(parts["values"], WORD_PADDING),
            parts["values"].dtype.kind == "f",
        )
        self.table.is_ragged = self.several or self._holders is not None
        if self._holders is not None:
            point_holders(self.table.holders, self._holders, documents)
        self.address = ctypes.addressof(self.table)

    def take(self, ordinals: Array) -> Array:
        """The values of these ordinals."""
        if "ends" in self.parts:
            values = self.values
            return np.array([values[ordinal - 1] for ordinal in ordinals.tolist()], object)
        return self.parts["values"].take(ordinals - 1)

    def documents_with(self, value: Any) -> Array:
        place = bisect.bisect_left(self.values, value)
        is_held = place < len(self.values) and self.values[place] == value
        first, end = self.parts["starts"][place + 1 : place + 3] if is_held else (0, 0)
        return self.parts["docs"][first:end].astype(np.int64)

    def pairs(self) -> Iterator[Array]:
        """Every ordinal with each of its documents, ascending, in blocks."""
        docs, starts = self.parts["docs"], self.parts["starts"]
        for start in range(0, len(docs), BLOCK):
            end = min(start + BLOCK, len(docs))
            first, last = starts.searchsorted(np.array([start, end - 1], starts.dtype), "right")
            counts = np.diff(starts[first - 1 : last + 1].astype(np.int64).clip(start, end))
            yield np.arange(first - 1, last).repeat(counts) << DOC_BITS | docs[start:end]

    def rows(self, start: int, end: int) -> tuple[Array, Array]:
        """For a run of documents: how many values each has, and all their ordinals."""
        ordinals = self.parts["ordinals"]
        if self._holders is not None:
            first, last = self._holders.searchsorted(np.array([start, end], np.uint32))
            return np.bincount(self._holders[first:last] - start, minlength=end - start), ordinals[first:last]
        if self.several:
            offsets = self.parts["offsets"][start : end + 1].astype(np.int64)
            return np.diff(offsets), ordinals[offsets[0] : offsets[-1]]
        ordinals = ordinals[start:end] if len(ordinals) else np.zeros(end - start, np.uint8)
        return (ordinals != 0).astype(np.int64), ordinals[ordinals != 0]

    @lazy
    def as_floats(self) -> "Column":
        """The column of a field that has since widened from integers, with the values a float column has."""
        values = self.parts["values"]
        if values.dtype.kind == "f" or -EXACT_FLOATS <= values[0] <= values[-1] <= EXACT_FLOATS:
            return self
        # Rounding may make two values one, which changes the ordinals.
        docs, ordinals = by_document(np.concatenate(list(self.pairs())))
        floats, ranks = np.unique(values.astype(np.float64), return_inverse=True)
        return built_column(floats, ranks[ordinals - 1], docs, self.documents)


_NOTHING = np.zeros(0, np.uint8)
EMPTY = Column(
    {"values": _NOTHING, "docs": _NOTHING, "starts": np.zeros(2, np.uint8), "ordinals": _NOTHING}, 0
)


class Columns:
    """A segment's columns. Each is verified when it is first used."""

    def __init__(self, container: Container) -> None:
        self._container = container
        self.documents: int = container.meta["columns"]["documents"]
        self.layouts: dict[str, dict[str, str]] = container.meta["columns"]["fields"]  # Each part's dtype.
        self._opened: dict[str, Column] = {}

    def get(self, name: str, field: schema.Field | None = None) -> Column:
        """The column, as `field` sees it. It is empty if no document here has a value."""
        column = self._opened.get(name)
        if column is None:
            if name not in self.layouts:
                return EMPTY
            layout = self.layouts[name].items()
            parts = {part: self._container.array(_section(name, part), dtype) for part, dtype in layout}
            column = self._opened.setdefault(name, Column(parts, self.documents))
        return column.as_floats if type(field) is schema.Float else column

    def bytes_to_read(self, name: str) -> int:
        """Of stored records, to give a column that was not written."""
        return 0

    def check(self) -> None:
        """Raise `CorruptIndexError` unless every column is in order and agrees with itself."""
        for name in self.layouts:
            try:
                sound = _is_sound(self.get(name), self.documents)
            except (ValueError, IndexError):
                sound = False
            if not sound:
                raise self._container.damaged(f"the column {name!r} contradicts itself")


def _is_sound(column: Column, documents: int) -> bool:
    distinct, starts = len(column.values), column.parts["starts"]
    if len(starts) != distinct + 2 or starts[-1] != len(column.parts["docs"]):
        return False
    for first in range(1, distinct, BLOCK):
        values = column.take(np.arange(first, min(first + BLOCK, distinct) + 1))
        if not (values[:-1] < values[1:]).all():
            return False

    def digest(pairs: Array) -> int:
        return int((pairs * (pairs >> DOC_BITS | pairs << DOC_BITS)).sum())

    # `docs` and `ordinals` list the same pairs in two orders, so a sum over them comes out the same.
    balance, previous = 0, DOC_MASK
    for pairs in column.pairs():
        if (np.diff(pairs, prepend=previous) <= 0).any() or (pairs & DOC_MASK).max() >= documents:
            return False
        balance, previous = balance + digest(pairs), pairs[-1]
    if column.table.holders.docs:
        return True
    for start, end in blocks(documents):
        counts, ordinals = column.rows(start, end)
        balance -= digest(ordinals.astype(np.int64) << DOC_BITS | np.arange(start, end).repeat(counts))
    return balance % (1 << 64) == 0


def by_document(pairs: Array) -> tuple[Array, Array]:
    """The documents of some pairs, ascending, and their ordinals."""
    pairs = np.sort((pairs & DOC_MASK) << 32 | pairs >> DOC_BITS)
    ordinals = np.zeros(len(pairs) + WORD_PADDING, np.uint32)[: len(pairs)]
    ordinals[:] = pairs & 0xFFFFFFFF
    return (pairs >> 32).astype(np.uint32), ordinals


def blocks(count: int) -> Iterator[tuple[int, int]]:
    return ((start, min(start + BLOCK, count)) for start in range(0, count, BLOCK))


def _section(name: str, part: str) -> str:
    return f"column.{part}:{name}"


class Content(NamedTuple):
    """What a column is written from. The streams are read to their ends in this order, a block at a time."""

    values: Iterable[Array | Strings]  # Distinct and ascending; at least one.
    pairs: Iterable[Array]  # As `Column.pairs` gives them.
    rows: Iterable[tuple[Array, Array]]  # As `Column.rows` gives them, for every document. Unread if sparse.
    several: bool  # Whether a document may have more than one value.


def write_columns(out: ContainerWriter, documents: int, contents: Iterable[tuple[str, Content]]) -> None:
    layouts = {name: _write_column(out, name, documents, content) for name, content in contents}
    out.meta["columns"] = {"documents": documents, "fields": layouts}


def _write_column(out: ContainerWriter, name: str, documents: int, content: Content) -> dict[str, str]:
    layout: dict[str, str] = {}

    def begin(part: str, dtype: np.dtype[Any]) -> np.dtype[Any]:
        out.add(_section(name, part))
        layout[part] = dtype.str
        return dtype

    def write_running_sum(part: str, counts: Sequence[Array]) -> None:
        dtype = begin(part, np.min_scalar_type(sum(int(block.sum()) for block in counts)))
        total = np.zeros(1, dtype)
        out.write(total)
        for block in filter(len, counts):
            sums = block.cumsum(dtype=dtype) + total
            out.write(sums)
            total = sums[-1:]

    distinct, lengths = 0, []
    for values in content.values:
        if isinstance(values, np.ndarray) and values.dtype == object:
            values = Strings.of(values.tolist())
        if not layout:
            begin("values", np.dtype(np.uint8) if isinstance(values, Strings) else values.dtype)
        if isinstance(values, Strings):
            lengths.append(_narrowed(values.sizes))
        distinct += len(values.sizes if isinstance(values, Strings) else values)
        out.write(values.text if isinstance(values, Strings) else values)
    if lengths:
        write_running_sum("ends", lengths)

    dtype = begin("docs", np.min_scalar_type(documents - 1))
    frequencies = np.zeros(distinct + 1, np.uint32)
    for pairs in filter(len, content.pairs):
        out.write((pairs & DOC_MASK).astype(dtype))
        first, last = pairs[0] >> DOC_BITS, pairs[-1] >> DOC_BITS
        frequencies[first : last + 1] += np.bincount((pairs >> DOC_BITS) - first).astype(np.uint32)
    write_running_sum("starts", [frequencies[start:end] for start, end in blocks(len(frequencies))])
    if is_sparse(int(frequencies.sum()), documents):
        return layout

    dtype, sizes = begin("ordinals", np.min_scalar_type(distinct)), []
    for counts, ordinals in content.rows:
        if content.several:
            sizes.append(_narrowed(counts))
            out.write(ordinals.astype(dtype))
        else:
            row = np.zeros(len(counts), dtype)
            row[counts != 0] = ordinals
            out.write(row)
    if content.several:
        write_running_sum("offsets", sizes)
    return layout


def _narrowed(counts: Array) -> Array:
    return counts.astype(np.min_scalar_type(counts.max(initial=0)))


def content_of(values: Array | Strings, ranks: Array, docs: Array, documents: int) -> Content:
    """From the distinct values, ascending. Document `docs[i]` has the one at `ranks[i]`; they ascend too."""
    ordinals = ranks + 1
    pairs = np.sort(ordinals << DOC_BITS | docs)
    if several := bool((docs[1:] == docs[:-1]).any()):
        pairs = pairs[np.diff(pairs, prepend=0) != 0]  # A document may list a value twice.
        docs, ordinals = by_document(pairs)
        several = bool((docs[1:] == docs[:-1]).any())

    def rows() -> Iterator[tuple[Array, Array]]:
        yield np.bincount(docs, minlength=documents), ordinals

    return Content([values], [pairs], rows(), several)


def built_column(values: Array, ranks: Array, docs: Array, documents: int) -> Column:
    """A column in memory, of what `content_of` takes."""
    file = io.BytesIO()
    out = ContainerWriter(file.write)
    write_columns(out, documents, [("", content_of(values, ranks, docs, documents))])
    size, checksum = out.finish()
    return Columns(Container("", np.frombuffer(file.getbuffer(), np.uint8), size, checksum)).get("")
