"""Stored documents: packed records in small zstd blocks, which share trained dictionaries.

documents.data     dictionaries, and blocks of records that lie end to end and are compressed together
documents.firsts   u32 for each block: its first document; then the number of documents
documents.sizes    two u32 for each block: its bytes, compressed and not. 0 if all its records are empty
documents.places   u16 for each document, up to the last in a block with bytes: its start in its block
documents.runs     two i64 for each run of blocks: its first block, and the size of the dictionary before it
"""

import bisect
import itertools
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tinysearch.codec.compression import Compressor, decompress, plain_compressor
from tinysearch.lazy import lazy
from tinysearch.store.container import Container, ContainerWriter

if TYPE_CHECKING:
    from zstandard import ZstdDecompressor

EMPTY = b"\x80"  # The record of a document that stores nothing. Every other record is longer.
BLOCK_BYTES = 2048
BATCH_BYTES = 4 << 20  # Of records, when going through them all.
LEVEL = 1
DICTIONARY_BYTES = 64 << 10
SAMPLE_BYTES = 1 << 20
TRAINING_BLOCKS = 128  # With fewer, a dictionary costs more than it saves.


@dataclass(frozen=True)
class Records:
    """Records that lie end to end in `data`."""

    data: bytes | memoryview
    sizes: NDArray[np.int64]

    @staticmethod
    def join(batches: Sequence["Records"]) -> "Records":
        sizes = np.concatenate([np.empty(0, np.int64), *(batch.sizes for batch in batches)])
        return Records(b"".join(batch.data for batch in batches), sizes)

    @property
    def bounds(self) -> NDArray[np.int64]:
        """Where each starts, and where the last ends."""
        return np.append(0, np.cumsum(self.sizes))

    def __iter__(self) -> Iterator[bytes | memoryview]:
        return (self.data[start:end] for start, end in itertools.pairwise(self.bounds.tolist()))

    def select(self, flags: NDArray[np.bool_]) -> "Records":
        edges = self.bounds[np.diff(flags, prepend=False, append=False)].reshape(-1, 2)
        return Records(b"".join([self.data[start:end] for start, end in edges.tolist()]), self.sizes[flags])


def _train(data: bytes | memoryview, sizes: NDArray[np.int64]) -> bytes:
    """A dictionary for blocks of these sizes, which lie end to end."""
    import zstandard

    if len(sizes) < TRAINING_BLOCKS:
        return b""
    step = -(-len(sizes) * BLOCK_BYTES // SAMPLE_BYTES)
    starts = (np.cumsum(sizes) - sizes)[::step]
    ends = starts + np.minimum(sizes[::step], 2 * BLOCK_BYTES)
    samples: list[Any] = [bytes(data[start:end]) for start, end in zip(starts, ends, strict=True)]
    size = min(DICTIONARY_BYTES, len(sizes) * BLOCK_BYTES // 32)
    try:
        return zstandard.train_dictionary(size, samples, k=200, d=8, f=18, level=LEVEL).as_bytes()
    except zstandard.ZstdError:  # The samples have nothing to learn from.
        return b""


def _extend(table: "array[int]", values: ArrayLike) -> None:
    table.frombytes(np.asarray(values, table.typecode).tobytes())


class DocumentsWriter:
    """Streams records into the container, which takes no other section until `finish`."""

    def __init__(self, out: ContainerWriter) -> None:
        self._out = out
        self._count = 0
        self._firsts, self._sizes, self._places, self._runs = array("I"), array("I"), array("H"), array("q")
        self._trained: Compressor | None = None
        self._is_in_run = False
        out.add("documents.data")

    def add(self, records: Records) -> None:
        """Append a batch. The first that is large enough trains the dictionary for the rest."""
        count, bounds = len(records.sizes), records.bounds
        if len(records.data) == count * len(EMPTY):
            if count:
                self._append([0], [0, 0], [], count)
            return
        # A block holds the records that end in one window. A large record stands alone, so that fetching
        # its neighbours stays quick.
        window = bounds[1:] // BLOCK_BYTES
        is_first = np.append(True, (window[1:] != window[:-1]) | (records.sizes[:-1] >= BLOCK_BYTES))
        firsts = np.flatnonzero(is_first)
        places = bounds[:-1] - bounds[firsts][np.cumsum(is_first) - 1]
        plain_sizes = np.add.reduceat(records.sizes, firsts)
        frames, sizes = self._compressor_for(records.data, plain_sizes).compress(records.data, plain_sizes)
        self._append(firsts, np.column_stack([sizes, plain_sizes]), places, count)
        self._out.write(frames)

    def copy(self, source: "Documents") -> None:
        """Append all of another segment's blocks as they are."""
        _extend(self._runs, source.runs + np.array([len(self._firsts), 0]))
        self._append(source.firsts[:-1], source.sizes, source.places, source.firsts[-1])
        self._trained, self._is_in_run = None, False
        self._out.write(source.container.read("documents.data"))

    def finish(self) -> None:
        self._firsts.append(self._count)
        self._out.add("documents.firsts", self._firsts)
        self._out.add("documents.sizes", self._sizes)
        self._out.add("documents.places", self._places)
        self._out.add("documents.runs", self._runs)

    def _append(self, firsts: Any, sizes: Any, places: Any, count: int) -> None:
        _extend(self._firsts, np.asarray(firsts) + self._count)
        _extend(self._sizes, sizes)
        if len(places):
            _extend(self._places, np.zeros(self._count - len(self._places), np.uint16))
            _extend(self._places, places)
        self._count += count

    def _compressor_for(self, data: bytes | memoryview, sizes: NDArray[np.int64]) -> Compressor:
        dictionary = b"" if self._trained else _train(data, sizes)
        if dictionary or not self._is_in_run:
            self._runs.extend((len(self._firsts), len(dictionary)))
            self._out.write(dictionary)
            self._trained, self._is_in_run = Compressor(dictionary, LEVEL) if dictionary else None, True
        return self._trained or plain_compressor(LEVEL)


class Documents:
    """A segment's stored records. Safe to share between threads."""

    def __init__(self, container: Container) -> None:
        self.container = container
        self.size = container.sections["documents.data"][1]
        # Memory views, which give single numbers several times faster than arrays do.
        self.firsts = self._table("firsts").cast("I")
        self.sizes = self._table("sizes").cast("I")
        self.places = self._table("places").cast("H")
        self.runs = np.frombuffer(self._table("runs"), np.int64).reshape(-1, 2)
        self._run_starts, self._dictionary_sizes = self.runs.T.tolist()
        # A decompressor serves one thread at a time, so each run keeps those that are free.
        self._idle: list[list[ZstdDecompressor]] = [[] for _ in self._run_starts]

    def _table(self, name: str) -> memoryview:
        return self.container.read(f"documents.{name}")

    @property
    def worth_copying(self) -> bool:
        """Whether compressing the records again, beside other segments', would gain little."""
        return self.size == 0 or any(self._dictionary_sizes) or self.size >= TRAINING_BLOCKS * BLOCK_BYTES

    @lazy
    def _offsets(self) -> memoryview:
        """Where each block starts."""
        steps = np.append(0, self.sizes[::2])
        steps[self.runs[:, 0]] += self.runs[:, 1]
        return np.cumsum(steps).data

    def record(self, doc: int) -> bytes:
        block = bisect.bisect_right(self.firsts, doc) - 1
        if not (size := self.sizes[2 * block]):
            return EMPTY
        run, start = bisect.bisect_right(self._run_starts, block) - 1, self._offsets[block]
        frame = self.container.read("documents.data", start, start + size)
        try:
            decompressor = self._idle[run].pop()
        except IndexError:
            decompressor = self._decompressor(run)
        records = decompressor.decompress(frame)
        self._idle[run].append(decompressor)
        return records[self.places[doc] : self.places[doc + 1] if doc + 1 < self.firsts[block + 1] else None]

    def batches(self) -> Iterator[Records]:
        """All the records, a few megabytes at a time."""
        plain_sizes = np.asarray(self.sizes[1::2], np.int64)
        is_empty = plain_sizes == 0
        is_first = (np.diff(np.cumsum(plain_sizes) // BATCH_BYTES, prepend=-1) > 0) | is_empty
        is_first[1:] |= is_empty[:-1]
        is_first[self._run_starts] = True
        for start, end in itertools.pairwise([*np.flatnonzero(is_first).tolist(), len(is_first)]):
            count = self.firsts[end] - self.firsts[start]
            if is_empty[start]:
                yield Records(EMPTY * count, np.full(count, len(EMPTY)))
            else:
                yield self._decompress(start, end, plain_sizes[start:end])

    def _decompress(self, start: int, end: int, plain_sizes: NDArray[np.int64]) -> Records:
        """The records of consecutive blocks of one run."""
        offset, size = self._offsets[start], int(np.sum(self.sizes[2 * start : 2 * end : 2]))
        frames = self.container.read("documents.data", offset, offset + size)
        dictionary = self._dictionary(bisect.bisect_right(self._run_starts, start) - 1)
        data = decompress(frames, dictionary, int(plain_sizes.sum()))
        starts = np.repeat(np.cumsum(plain_sizes) - plain_sizes, np.diff(self.firsts[start : end + 1]))
        starts += self.places[self.firsts[start] : self.firsts[end]]
        return Records(data, np.diff(starts, append=len(data)))

    def _dictionary(self, run: int) -> bytes:
        end = self._offsets[self._run_starts[run]]
        return bytes(self.container.read("documents.data", end - self._dictionary_sizes[run], end))

    def _decompressor(self, run: int) -> "ZstdDecompressor":
        import zstandard

        dictionary = self._dictionary(run)
        return zstandard.ZstdDecompressor(zstandard.ZstdCompressionDict(dictionary) if dictionary else None)
