"""Builds one segment in memory from batches of documents, on worker threads if it may."""

from collections import deque
from concurrent.futures import Future
from functools import cached_property
from typing import Any

import numpy as np

from tinysearch.codec.ids import write_ids
from tinysearch.codec.stored_fields import DocumentsWriter
from tinysearch.errors import StorageError
from tinysearch.native.memory import trim_heap
from tinysearch.schema import Schema
from tinysearch.segments.manifest import File
from tinysearch.segments.segment import Bitmap, Segment, SegmentFile, to_bitmap
from tinysearch.segments.workers import Workers
from tinysearch.segments.write.batch import Batch, BatchPool
from tinysearch.segments.write.buffered_updates import BufferedUpdates, Outcome
from tinysearch.segments.write.column_writer import ColumnsWriter
from tinysearch.segments.write.inverter import Inverter
from tinysearch.store.container import ContainerWriter
from tinysearch.store.directory import Directory, new_name

QUEUED_BATCHES = 3
TRIMMED_BYTES = 1 << 20  # A smaller segment leaves too little free memory to be worth returning.


class SegmentBuilder:
    """Documents gather in `batch`. Each full one is inverted on one thread and compressed on another.

    The whole file is encoded in memory first, so that after a failed write nothing is lost.
    """

    def __init__(self, threaded: bool, batches: BatchPool) -> None:
        self.name = new_name("segment")
        self.batch = batches.open(0)
        self.updates = BufferedUpdates()
        self._parts: list[Any] = []
        self._out = ContainerWriter(self._parts.append)
        self._documents = DocumentsWriter(self._out)
        self._inverter: Inverter | None = Inverter()
        self._columns: ColumnsWriter | None = ColumnsWriter()
        self._indexed_bytes = 0
        self._may_start_threads = threaded
        self._inverting = self._compressing = Workers()
        self._queued: deque[tuple[Batch, list[Future[None]]]] = deque()
        self._batches = batches
        self._schema: Schema = {}
        self._saving: Future[Segment] | None = None
        self._file: File | None = None

    @property
    def bytes_used(self) -> int:
        held = self._indexed_bytes + self.updates.bytes_used + sum(map(len, self._parts))
        return held + sum(batch.size for batch, _ in self._queued)

    @property
    def size(self) -> int:
        return self.batch.end

    @cached_property
    def outcome(self) -> Outcome:
        """Only for after the last add or delete."""
        return self.updates.replay()

    @property
    def is_empty(self) -> bool:
        return not (self.size or self.updates.deletes)

    def delete(self, id: str) -> None:
        self.updates.delete(id, self.size)

    def hand_over(self, schema: Schema, last: bool = False) -> None:
        """Encode the batch, and start another. A segment of one batch is not worth any threads."""
        batch, self._schema = self.batch, schema
        if batch.end == batch.first:
            return
        batch.is_open = False
        self.updates.add(batch.joined_ids(), batch.end - batch.first)
        self.batch = self._batches.open(batch.end)
        if self._may_start_threads and not last:
            self._inverting, self._compressing = Workers(1, "invert"), Workers(1, "compress")
            self._may_start_threads = False
        compressed = self._compressing.submit(lambda: self._documents.add(batch.stored()))
        inverted = self._inverting.submit(lambda: self._index(batch, schema))
        self._queued.append((batch, [compressed, inverted]))
        while self._queued and (
            len(self._queued) > QUEUED_BATCHES or all(map(Future.done, self._queued[0][1]))
        ):
            self._finish_batch()

    def start_saving(self, directory: Directory) -> None:
        """Go on to `save` in the background, once the last batch is handed over."""
        self._batches.take_back(self.batch)
        self.batch = Batch(first=self.size, end=self.size)
        if self.updates.size:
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

    def forget_failure(self) -> None:
        """If saving in the background meets a StorageError, let `save` try afresh."""
        if self._saving and isinstance(self._saving.exception(), StorageError):
            self._saving = None

    def stop(self) -> None:
        self.batch.is_open = False
        self._compressing.stop()
        self._inverting.stop()

    def _finish_batch(self) -> None:
        batch, tasks = self._queued.popleft()
        for task in tasks:
            task.result()
        self._batches.take_back(batch)

    def _index(self, batch: Batch, schema: Schema) -> None:
        inverter, columns = self._inverter, self._columns
        assert inverter is not None and columns is not None
        columns.add(batch, schema)
        inverter.add(batch, schema)
        self._indexed_bytes = inverter.bytes_used + columns.bytes_used

    def _save(self, directory: Directory) -> Segment:
        live = self.outcome.live
        self._file = self._file or self._encode(to_bitmap(live))
        with directory.create(self.name) as write:
            for part in self._parts:
                write(part)
        if self._file.size > TRIMMED_BYTES:
            trim_heap()
        return Segment(SegmentFile(directory, self._file)).without(np.flatnonzero(~live))

    def _encode(self, live: Bitmap) -> File:
        while self._queued:
            self._finish_batch()
        inverter, columns, size = self._inverter, self._columns, self.updates.size
        assert inverter is not None and columns is not None

        def write_all_but_text() -> None:
            self._documents.finish()
            write_ids(self._out, self.updates.ids, size, live)
            columns.write(self._out, size, self._schema)

        written = self._compressing.submit(write_all_but_text)
        inverter.order_terms()
        written.result()
        inverter.write(self._out, size)
        self._inverter, self._columns, self._indexed_bytes = None, None, 0
        return File(self.name, *self._out.finish())
