"""A segment as a commit sees it: one immutable file, less the documents deleted since it was written."""

import itertools
import zlib
from collections.abc import Iterator
from typing import Any, Self

import msgpack
import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.doc_map import flags_of
from tinysearch.codec.ids import IdColumn
from tinysearch.codec.inverted import InvertedIndex, Totals
from tinysearch.codec.records import unpack
from tinysearch.codec.stored_fields import Documents, Records
from tinysearch.lazy import lazy
from tinysearch.segments.manifest import Entry, File
from tinysearch.segments.stored_columns import SegmentColumns
from tinysearch.store.container import Container, corrupt
from tinysearch.store.directory import Directory, new_name

Bitmap = NDArray[np.int64]

WINDOW = 1 << 16  # Documents handled at a time when going through them all.


def to_bitmap(flags: NDArray[np.bool_]) -> Bitmap:
    bitmap = np.zeros((len(flags) + 63) // 64, np.int64)
    bitmap.view(np.uint8)[: (len(flags) + 7) // 8] = np.packbits(flags, bitorder="little")
    return bitmap


def from_bitmap(bitmap: Bitmap) -> NDArray[np.int64]:
    """The numbers of the bits that are set."""
    words = np.flatnonzero(bitmap)
    bits = np.flatnonzero(np.unpackbits(bitmap[words].view(np.uint8), bitorder="little"))
    members: NDArray[np.int64] = 64 * words[bits >> 6] + (bits & 63)
    return members


def unpack_deletes(data: bytes) -> tuple[Bitmap, Totals]:
    totals, live = msgpack.unpackb(data, use_list=False)
    return np.frombuffer(live, np.int64), totals


class SegmentFile:
    """The readers of one mapped file, which every version of the segment shares."""

    def __init__(self, directory: Directory, file: File) -> None:
        self.file = file
        self.container = Container(directory.path_of(file.name), directory.map(file.name), *file[1:])
        self.ids = IdColumn(self.container)
        self.text = InvertedIndex(self.container)
        self.columns = SegmentColumns(self.container, self.text.field_numbers)

    @lazy
    def stored(self) -> Documents:
        return Documents(self.container)


class Segment:
    """Immutable: deleting gives a new one. `deletes` is the file that holds `live`, once it is saved."""

    def __init__(
        self,
        mapped: SegmentFile,
        live: Bitmap | None = None,
        totals: Totals | None = None,
        deletes: File | None = None,
    ) -> None:
        self.mapped = mapped
        self.name = mapped.file.name
        self.ids, self.text, self.columns = mapped.ids, mapped.text, mapped.columns
        self.size: int = mapped.ids.count
        self.live = live
        self.live_count = self.size if live is None else int(np.bitwise_count(live.view(np.uint64)).sum())
        self.totals: Totals = mapped.text.totals if totals is None else totals
        self.deletes = deletes
        # Searches remember here, for each set of fields, how many live documents have a term in them.
        self.counted: dict[tuple[str, ...], NDArray[np.int64]] = {}

    @classmethod
    def open(cls, directory: Directory, entry: Entry, mapped: SegmentFile | None = None) -> Self:
        mapped = mapped or SegmentFile(directory, entry.segment)
        if entry.deletes is None:
            return cls(mapped)
        data = directory.read(entry.deletes.name)
        if (len(data), zlib.crc32(data)) != entry.deletes[1:]:
            raise corrupt(directory.path_of(entry.deletes.name))
        return cls(mapped, *unpack_deletes(data), entry.deletes)

    @property
    def entry(self) -> Entry:
        return Entry(self.mapped.file, self.deletes)

    def saved(self, directory: Directory) -> "Segment":
        """This segment, with its deletes in a durable file."""
        if self.live is None or self.deletes is not None:
            return self
        name, data = new_name("deletes"), self.packed_deletes()
        with directory.create(name) as write:
            write(data)
        return Segment(self.mapped, self.live, self.totals, File(name, len(data), zlib.crc32(data)))

    def packed_deletes(self) -> bytes:
        assert self.live is not None
        packed: bytes = msgpack.packb([self.totals, self.live.tobytes()])
        return packed

    def live_among(self, docs: NDArray[np.int64]) -> NDArray[np.int64]:
        docs = docs[docs >= 0]
        return docs if self.live is None else docs[self.live[docs >> 6] >> (docs & 63) & 1 == 1]

    def without(self, docs: NDArray[np.int64]) -> "Segment":
        """This segment less `docs`, which may repeat, be deleted already, or be -1."""
        docs = self.live_among(docs)
        if not len(docs):
            return self
        docs = np.sort(docs)
        docs = docs[np.diff(docs, prepend=-1) > 0]
        live = to_bitmap(np.ones(self.size, np.bool_)) if self.live is None else self.live.copy()
        np.bitwise_and.at(live, docs >> 6, ~(1 << (docs & 63)))
        totals = dict(self.totals)
        for name, (documents, tokens) in self.text.totals_of(docs.astype(np.uint32)).items():
            totals[name] = (totals[name][0] - int(documents), totals[name][1] - int(tokens))
        return Segment(self.mapped, live, totals)

    def find(self, id: str) -> int:
        """The live document with this id, or -1."""
        doc = self.ids.find(id)
        return doc if doc < 0 or self.live is None or self.live[doc >> 6] >> (doc & 63) & 1 else -1

    def live_flags(self, start: int = 0, end: int | None = None) -> NDArray[np.bool_]:
        """Whether each document from `start` to `end` is live."""
        return flags_of(self.live, start, self.size if end is None else min(end, self.size))

    def live_documents(self, window: int = WINDOW) -> Iterator[NDArray[np.int64]]:
        """The numbers of the live documents, a window at a time."""
        for start in range(0, self.size, window):
            yield np.flatnonzero(self.live_flags(start, start + window)) + start

    def live_ids(self) -> Iterator[str]:
        return itertools.chain.from_iterable(map(self.ids.read, self.live_documents()))

    def live_records(self) -> Iterator[Records]:
        end = 0
        for batch in self.mapped.stored.batches():
            start, end = end, end + len(batch.sizes)
            yield batch if self.live is None else batch.select(self.live_flags(start, end))

    def document(self, doc: int, id: str) -> dict[str, Any]:
        return {"id": id, **unpack(self.mapped.stored.record(doc))}

    def documents(self) -> Iterator[dict[str, Any]]:
        """The live documents, in order."""
        records = itertools.chain.from_iterable(self.live_records())
        for id, record in zip(self.live_ids(), records, strict=True):
            yield {"id": id, **unpack(record)}
