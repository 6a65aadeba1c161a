"""Consecutive documents, split into what the encoders take: ids, stored records, and values by field."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.stored_fields import Records
from tinysearch.native import (
    Buffer,
    Ptr,
    Ref,
    Struct,
    append_bytes,
    cast,
    extend,
    i64,
    inline,
    pointer,
    size_of,
    u8,
    u16,
    u32,
)
from tinysearch.segments.write.routes import Routes

# What a value is for. A string may be for both of the first two.
SCANNED, KEYWORD, INTEGER, FLOAT = 1, 2, 4, 8
SIZE_BITS = 32
SIZE_MASK = (1 << SIZE_BITS) - 1
REUSED_BYTES = 16 << 20  # A batch that a huge document has swollen is let go.
DOCUMENT_OVERHEAD = 64  # What the encoders spend on each, for a moment.


class Value(Struct):
    doc: u32  # In the segment.
    place: u16  # Its field's, in the schema.
    use: u16
    bits: int  # An integer, a double's bits, or for a string `start << SIZE_BITS | size`.


VALUE = np.dtype([("doc", np.uint32), ("place", np.uint16), ("use", np.uint16), ("bits", np.int64)])


class Sizes(Struct):
    ids: int
    records: int
    record_sizes: int
    values: int
    strings: int


class Batch(Struct):
    """Only kernels add to it, a whole document at a time, so no signal handler finds one half added."""

    is_open: bool  # It is the one that its writer is filling.
    routes: Ref[Routes]
    first: int  # The numbers of its documents in the segment.
    end: int
    size: int  # Roughly the memory that it takes.
    limit: int  # The size at which it is full.
    ids: Buffer  # Each ends in a NUL.
    records: Buffer
    record_sizes: Buffer  # i64
    values: Buffer  # By document.
    strings: Buffer
    finished: Sizes  # Of the buffers, after the last whole document.

    def joined_ids(self, start: int = 0) -> bytes:
        return self.ids.view()[start : self.finished.ids].tobytes()

    def stored(self) -> Records:
        sizes = self.record_sizes.view(np.int64)[: self.end - self.first]
        return Records(self.records.view()[: self.finished.records].data, sizes)

    def held(self) -> NDArray[Any]:
        return self.values.view(VALUE)[: self.finished.values // VALUE.itemsize]


class BatchPool:
    """Writing over a spent batch's buffers saves a page fault for every few documents."""

    def __init__(self, routes: Routes, limit: int) -> None:
        self._routes, self._limit = pointer(routes), limit
        self._spent: list[Batch] = []

    def open(self, first: int) -> Batch:
        batch = self._spent.pop() if self._spent else Batch()
        batch.routes, batch.limit, batch.finished = self._routes, self._limit, Sizes()
        batch.first, batch.end, batch.size, batch.is_open = first, first, 0, True
        return batch

    def take_back(self, batch: Batch) -> None:
        batch.is_open = False
        if batch.size < REUSED_BYTES:
            self._spent.append(batch)

    def clear(self) -> None:
        self._spent.clear()


@inline
def begin_document(batch: Batch) -> None:
    """Forget what the last one left, if it was not finished."""
    finished = batch.finished
    batch.ids.size, batch.records.size = finished.ids, finished.records
    batch.record_sizes.size = finished.record_sizes
    batch.values.size, batch.strings.size = finished.values, finished.strings


@inline
def add_value(batch: Batch, place: int, use: int, bits: int) -> None:
    value = cast(Value, extend(batch.values, size_of(Value)))[0]
    value.doc, value.place, value.use, value.bits = batch.end, place, use, bits


@inline
def add_string(batch: Batch, place: int, use: int, text: Ptr[u8], size: int) -> None:
    add_value(batch, place, use, batch.strings.size << SIZE_BITS | size)
    append_bytes(batch.strings, text, size)


@inline
def end_document(batch: Batch) -> None:
    finished = batch.finished
    cast(i64, extend(batch.record_sizes, 8))[0] = batch.records.size - finished.records
    finished.ids, finished.records = batch.ids.size, batch.records.size
    finished.record_sizes = batch.record_sizes.size
    finished.values, finished.strings = batch.values.size, batch.strings.size
    batch.end += 1
    held = finished.ids + finished.records + finished.values + finished.strings
    batch.size = held + DOCUMENT_OVERHEAD * (batch.end - batch.first)
