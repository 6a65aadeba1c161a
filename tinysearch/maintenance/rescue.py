"""Reads the documents that are still sound out of one damaged segment."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.ids import IdColumn, join_ids
from tinysearch.codec.records import unpack
from tinysearch.codec.stored_remains import RemainingDocuments
from tinysearch.errors import CorruptIndexError
from tinysearch.maintenance.rewriting import Batch
from tinysearch.schema import Schema, is_stored
from tinysearch.segments.segment import Segment, SegmentFile
from tinysearch.segments.unstored import unstored_columns, unstored_values

WINDOW = 256  # Documents that are read together.

Flags = NDArray[np.bool_]


class Rescue:
    """The `live` documents of a segment. As they are read, it notes those that are lost, whole or in part."""

    def __init__(self, mapped: SegmentFile, live: Flags, schema: Schema) -> None:
        self.lost = 0
        self.lost_ids: list[str] = []
        self.incomplete_ids: list[str] = []
        self._segment, self._live, self._columns = Segment(mapped), live, unstored_columns(schema)
        self._stored: RemainingDocuments | None = None
        with contextlib.suppress(CorruptIndexError):
            self._stored = RemainingDocuments(mapped.container, len(live))
        # Text that is only in postings cannot be indexed again.
        self._lacks_text = any(name in schema and not is_stored(schema[name]) for name in mapped.text.totals)

    def lose(self, id: str | None) -> None:
        self.lost += 1
        self.lost_ids += [id] if id else []

    def batches(self) -> Iterator[Batch]:
        for docs, ids in readable_ids(self._segment.ids, self._live):
            documents = {
                doc: found for doc, id in zip(docs, ids, strict=True) if (found := self._read(doc, id))
            }
            has_columns = [self._add_column(name, documents) for name in self._columns if documents]
            if self._lacks_text or not all(has_columns):
                self.incomplete_ids += [document["id"] for document in documents.values()]
            yield list(documents.values())

    def _read(self, doc: int, id: str | None) -> dict[str, Any] | None:
        with contextlib.suppress(CorruptIndexError):
            if id and self._stored:
                return {"id": id, **unpack(self._stored.record(doc))}
        self.lose(id)
        return None

    def _add_column(self, name: str, documents: dict[int, dict[str, Any]]) -> bool:
        start = min(documents)
        try:
            values = unstored_values(self._segment, name, self._columns[name], start, max(documents) + 1)
        except CorruptIndexError:
            return False
        for doc, document in documents.items():
            if values[doc - start] is not None:
                document[name] = values[doc - start]
        return True


def readable_ids(ids: IdColumn, wanted: Flags) -> Iterator[tuple[list[int], Sequence[str | None]]]:
    """The wanted documents and their ids, a window at a time. A damaged id is None."""
    for start in range(0, len(wanted), WINDOW):
        docs = (np.flatnonzero(wanted[start : start + WINDOW]) + start).tolist()
        yield docs, _read_ids(ids, docs) or [(_read_ids(ids, [doc]) or [None])[0] for doc in docs]


def _read_ids(ids: IdColumn, docs: list[int]) -> Sequence[str | None]:
    try:
        return ids.read(docs)
    except CorruptIndexError:
        return []


def possibly_live(mapped: SegmentFile, later: Sequence[SegmentFile]) -> Flags:
    """For a segment whose deletes are not known: the documents that nothing shows to have been replaced."""
    live = np.ones(mapped.ids.count, np.bool_)
    for numbers, ids in readable_ids(mapped.ids, live.copy()):
        docs, joined = np.array(numbers, np.int64), join_ids([id or "" for id in ids])
        with contextlib.suppress(CorruptIndexError):  # A segment's table leads only to an id's last version.
            live[docs] &= (mapped.ids.find_joined(joined) == docs) | np.array([id is None for id in ids])
        for other in later:
            with contextlib.suppress(CorruptIndexError):
                live[docs] &= other.ids.find_joined(joined) < 0
    return live
