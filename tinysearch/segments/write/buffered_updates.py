"""The adds and deletes that go into one segment, in order, and which documents they leave alive."""

import heapq
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.ids import join_ids
from tinysearch.codec.ordering import string_size
from tinysearch.native import Ptr, i64, kernel, pointer, u8
from tinysearch.store.hashing import hash_bytes

ADD_BYTES = 48  # For its hash, and for sorting it, beside the id's text.
DELETE_BYTES = 300
DELETED = -1


class Outcome(NamedTuple):
    live: NDArray[np.bool_]
    deleted: int  # Deletes that found a document of this segment.
    deleted_elsewhere: list[str]  # Ids that were deleted before any document here had them.


@kernel
def hash_ids(ids: Ptr[u8], count: int, out: Ptr[i64]) -> None:
    for i in range(count):
        size = string_size(ids)
        out[i] = hash_bytes(ids, size)
        ids += size + 1


def _hashes_of(ids: bytes, count: int) -> NDArray[np.int64]:
    hashes = np.empty(count, np.int64)
    hash_ids(pointer(ids), count, pointer(hashes))
    return hashes


class BufferedUpdates:
    """A dict of all ids would cost more than their text's postings; their hashes show which few need one."""

    def __init__(self) -> None:
        self.size = 0
        self.bytes_used = 0
        self.ids: list[bytes] = []  # Each batch's, joined.
        self.deletes: list[tuple[float, str]] = []  # Each with its place between the documents' numbers.
        self._hashes: list[NDArray[np.int64]] = []

    def add(self, ids: bytes, count: int) -> None:
        self.ids.append(ids)
        self._hashes.append(_hashes_of(ids, count))
        self.size += count
        self.bytes_used += 3 * len(ids) + ADD_BYTES * count

    def delete(self, id: str, documents_before: int) -> None:
        self.deletes.append((documents_before - 0.5, id))
        self.bytes_used += 3 * len(id) + DELETE_BYTES

    def replay(self) -> Outcome:
        live, deleted, deleted_elsewhere = np.ones(self.size, np.bool_), 0, []
        latest: dict[str, int] = {}
        for place, id in heapq.merge(self._contested(), sorted(self.deletes)):
            is_add, earlier = isinstance(place, int), latest.get(id)
            if earlier is None and not is_add:
                deleted_elsewhere.append(id)
            elif earlier is not None and earlier != DELETED:
                live[earlier] = False
                deleted += not is_add
            latest[id] = int(place) if is_add else DELETED
        return Outcome(live, deleted, deleted_elsewhere)

    def _contested(self) -> Iterator[tuple[float, str]]:
        """The number and id of each document whose id may be named by another add or by a delete."""
        deleted = [id for _, id in self.deletes]
        hashes = np.concatenate([*self._hashes, _hashes_of(join_ids(deleted), len(deleted))])
        hashes.sort()
        repeated = hashes[1:][hashes[1:] == hashes[:-1]]
        start = 0
        for joined, batch in zip(self.ids, self._hashes, strict=True) if len(repeated) else ():
            contested = repeated.take(np.searchsorted(repeated, batch), mode="clip") == batch
            if contested.any():
                yield from itertools.compress(
                    enumerate(joined.decode().split("\0"), start), contested.tolist()
                )
            start += len(batch)
