"""Builds one segment in memory from batches of documents, on worker threads if it may."""

import itertools
from collections import deque
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.columns import ColumnsWriter
from tinysearch.codec.container import ContainerWriter
from tinysearch.codec.documents import DocumentsWriter
from tinysearch.codec.ids import join_ids, write_ids
from tinysearch.schema import Column, Schema, Text
from tinysearch.segments.directory import Directory, new_name
from tinysearch.segments.intake import Batch
from tinysearch.segments.inverter import Inverter
from tinysearch.segments.manifest import File
from tinysearch.segments.segment import Bitmap, Segment, SegmentFile, to_bitmap
from tinysearch.segments.workers import Workers

QUEUED_BATCHES = 2
ID_BYTES = 150  # What Python spends on an id in a dict, beside its text.
DELETED = -1


class Ledger:
    """Which of a segment's documents outlive later adds and deletes, and which ids go from others."""

    def __init__(self) -> None:
        self.size = 0
        self.deleted = 0  # Deletes that found a document here.
        self.deleted_elsewhere: list[str] = []  # Ids that were deleted before any document here had them.
        self._latest: dict[str, int] = {}

    def add(self, ids: list[str]) -> None:
        self._latest.update(zip(ids, itertools.count(self.size)))
        self.size += len(ids)

    def delete(self, id: str) -> None:
        if id not in self._latest:
            self.deleted_elsewhere.append(id)
        elif self._latest[id] != DELETED:
            self.deleted += 1
        self._latest[id] = DELETED

    def __len__(self) -> int:
        return len(self._latest)

    def live_flags(self) -> NDArray[np.bool_] | None:
        if len(self._latest) == self.size and not self.deleted and not self.deleted_elsewhere:
            return None
        latest = np.fromiter(self._latest.values(), np.int64)
        flags = np.zeros(self.size, np.bool_)
        flags[latest[latest != DELETED]] = True
        return flags


class SegmentBuilder:
    """Documents gather in `batch`. Each full one is inverted on one thread and compressed on another.

    The whole file is encoded in memory first, so that after a failed write nothing is lost.
    """

    def __init__(self, threaded: bool) -> None:
        self.name = new_name("segment")
        self.batch = Batch(0)
        self.ledger = Ledger()
        self.ids: list[bytes] = []  # Each batch's, joined.
        self._parts: list[Any] = []
        self._out = ContainerWriter(self._parts.append)
        self._documents = DocumentsWriter(self._out)
        self._inverter: Inverter | None = Inverter()
        self._columns: ColumnsWriter | None = ColumnsWriter()
        self._indexed_bytes = self._id_bytes = 0
        self._may_start_threads = threaded
        self._inverting = self._compressing = Workers()
        self._queued: deque[tuple[int, list[Future[None]]]] = deque()
        self._saving: Future[Segment] | None = None
        self._file: File | None = None

    @property
    def bytes_used(self) -> int:
        held = self._indexed_bytes + self._id_bytes + len(self.ledger) * ID_BYTES + sum(map(len, self._parts))
        return held + sum(size for size, _ in self._queued)

    @property
    def is_empty(self) -> bool:
        return not (self.batch.ids or len(self.ledger))

    def delete(self, id: str) -> None:
        self._enter_ids()
        self.ledger.delete(id)

    def hand_over(self, schema: Schema, last: bool = False) -> None:
        """Encode the batch, and start another. A segment of one batch is not worth any threads."""
        batch = self.batch
        if not batch.ids:
            return
        self._enter_ids()
        self.batch = Batch(self.ledger.size)
        self.ids.append(join_ids(batch.ids))
        self._id_bytes += 2 * len(self.ids[-1])
        if self._may_start_threads and not last:
            self._inverting, self._compressing = Workers(1, "invert"), Workers(1, "compress")
            self._may_start_threads = False
        compressed = self._compressing.submit(lambda: self._documents.add(batch.records))
        inverted = self._inverting.submit(lambda: self._index(batch, schema))
        self._queued.append((batch.size, [compressed, inverted]))
        while self._queued and (
            len(self._queued) > QUEUED_BATCHES or all(map(Future.done, self._queued[0][1]))
        ):
            for task in self._queued.popleft()[1]:
                task.result()

    def start_saving(self, directory: Directory) -> None:
        """Go on to `save` in the background, once the last batch is handed over."""
        if self.ledger.size:
            self._saving = self._inverting.submit(lambda: self._save(directory))

    @property
    def is_saving(self) -> bool:
        return self._saving is not None and not self._saving.done()

    def save(self, directory: Directory) -> Segment:
        """The segment, durable on disk. After a StorageError this can be called again."""
        saving, self._saving = self._saving, None
        segment = saving.result() if saving else self._save(directory)
        self.stop()
        return segment

    def stop(self) -> None:
        self._compressing.stop()
        self._inverting.stop()

    def _enter_ids(self) -> None:
        self.ledger.add(self.batch.ids[self.ledger.size - self.batch.start :])

    def _index(self, batch: Batch, schema: Schema) -> None:
        inverter, columns = self._inverter, self._columns
        assert inverter is not None and columns is not None
        numbers = {}
        for name in dict.fromkeys(batch.text_fields):
            field = schema[name]
            assert isinstance(field, Text)
            numbers[name] = inverter.field_number(name, field)
        if batch.texts:
            inverter.add(batch.texts, batch.text_docs, list(map(numbers.__getitem__, batch.text_fields)))
        for name, (docs, values) in batch.columns.items():
            if isinstance(column := schema.get(name), Column):
                columns.add(name, column, docs, values)
        self._indexed_bytes = inverter.bytes_used + columns.bytes_used

    def _save(self, directory: Directory) -> Segment:
        live = self.ledger.live_flags()
        self._file = self._file or self._encode(None if live is None else to_bitmap(live))
        with directory.create(self.name) as write:
            for part in self._parts:
                write(part)
        segment = Segment(SegmentFile(directory, self._file))
        return segment if live is None else segment.without(np.flatnonzero(~live))

    def _encode(self, live: Bitmap | None) -> File:
        for _, tasks in self._queued:
            for task in tasks:
                task.result()
        assert self._inverter is not None and self._columns is not None
        self._documents.finish()
        write_ids(self._out, self.ids, self.ledger.size, live)
        self._columns.write(self._out, self.ledger.size)
        self._inverter.write(self._out, self.ledger.size)
        self._inverter, self._columns, self._indexed_bytes = None, None, 0
        return File(self.name, *self._out.finish())
