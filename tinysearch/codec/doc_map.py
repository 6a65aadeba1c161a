"""The number that each live document of a merge's inputs has in the merged segment."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.bitmaps import get_bit
from tinysearch.native import Ptr, Struct, i64, inline, kernel, pointer, popcount, prefetch, u32

DROPPED = -1


class Renumbering(Struct):
    """A `DocMap` as kernels see it."""

    first: int
    live: Ptr[i64]  # Null where nothing is deleted.
    live_before: Ptr[u32]  # For each word of `live`, the bits that are set in the words before it.


@inline
def is_kept(renumbering: Renumbering, doc: int) -> bool:
    return not renumbering.live or get_bit(renumbering.live, doc) == 1


@inline
def new_number(renumbering: Renumbering, doc: int) -> int:
    """That of a document which is kept."""
    if not renumbering.live:
        return renumbering.first + doc
    earlier_in_word = renumbering.live[doc >> 6] & ~(-1 << (doc & 63))
    return renumbering.first + renumbering.live_before[doc >> 6] + popcount(earlier_in_word)


@inline
def prefetch_numbers(renumbering: Renumbering, docs: Ptr[u32], count: int) -> None:
    if renumbering.live:
        for i in range(count):
            prefetch(renumbering.live + (docs[i] >> 6))
            prefetch(renumbering.live_before + (docs[i] >> 6))


@kernel
def renumber_documents(renumbering: Renumbering, docs: Ptr[i64], count: int) -> None:
    for i in range(count):
        docs[i] = new_number(renumbering, docs[i]) if is_kept(renumbering, docs[i]) else DROPPED


class DocMap:
    """Maps one input of `size` documents. Its live ones take the numbers from `first` to `end`, in order."""

    def __init__(self, size: int, live: NDArray[np.int64] | None, first: int) -> None:
        self.size, self.first, self.end = size, first, first + size
        self.native = Renumbering(first)
        self._live = live
        if live is not None:
            counts = np.bitwise_count(live.view(np.uint64))
            self.end = first + int(counts.sum())
            self.native.live = pointer(live)
            self.native.live_before = pointer(np.cumsum(counts, dtype=np.uint32) - counts)

    def kept(self, start: int, end: int) -> NDArray[np.bool_]:
        """Whether each document from `start` to `end` is."""
        return flags_of(self._live, start, end)

    def renumber(self, docs: NDArray[np.int64]) -> NDArray[np.int64]:
        """The new number of each document, or DROPPED."""
        numbers = np.array(docs, np.int64)
        renumber_documents(self.native, pointer(numbers), len(numbers))
        return numbers


def map_documents(inputs: Iterable[tuple[int, NDArray[np.int64] | None]]) -> list[DocMap]:
    """The map of each input, given its size and its bitmap of live documents, if any are deleted."""
    maps: list[DocMap] = []
    for size, live in inputs:
        maps.append(DocMap(size, live, maps[-1].end if maps else 0))
    return maps


def flags_of(live: NDArray[np.int64] | None, start: int, end: int) -> NDArray[np.bool_]:
    """Whether each document from `start` to `end` is live. With no bitmap, all are."""
    if live is None:
        return np.ones(end - start, np.bool_)
    bits = np.unpackbits(live.view(np.uint8)[start // 8 : (end + 7) // 8], bitorder="little")
    return bits[start % 8 :][: end - start].view(np.bool_)
