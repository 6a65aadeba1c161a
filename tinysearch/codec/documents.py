"""Stored documents: packed records in small zstd blocks, which share trained dictionaries.

documents.data     dictionaries and blocks; a block is records, each a msgpack bin, compressed
documents.firsts   u32 for each block: its first document; then the number of documents
documents.sizes    u32 for each block: its bytes, or 0 if all its records are empty
documents.runs     i64 for each run of blocks: its first block, and the size of the dictionary before it
"""

import bisect
import itertools
import struct
from array import array
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import msgpack
import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.container import Container, ContainerWriter

if TYPE_CHECKING:
    from zstandard import ZstdCompressor, ZstdDecompressor

EMPTY = b"\x80"  # The record of a document that stores nothing.
BLOCK_BYTES = 2048
RECORD_COST = 16  # Counted against a block for each record, so that tiny ones do not make a fetch slow.
ARRAY_HEADER, ARRAY_16 = struct.Struct(">BH"), 0xDC  # What makes a block one msgpack value.
LEVEL = 1
DICTIONARY_BYTES = 64 << 10
SAMPLE_BYTES = 1 << 20
TRAINING_BLOCKS = 128  # With fewer, a dictionary costs more than it saves.


def _cut_blocks(records: list[bytes]) -> tuple[NDArray[np.int64], Any]:
    """The first record of each block, and the blocks. A large record stands alone."""
    import zstandard

    sizes = np.fromiter(map(len, records), np.int64, len(records))
    window = np.cumsum(sizes + RECORD_COST) // BLOCK_BYTES
    starts = np.flatnonzero(np.append(True, (window[1:] != window[:-1]) | (sizes[:-1] >= BLOCK_BYTES)))
    # One call frames every record, and the blocks are slices of the result.
    framed = msgpack.packb(records)
    lengths = np.add.reduceat(sizes + 2 + (sizes >= 1 << 8) + 2 * (sizes >= 1 << 16), starts)
    offsets = len(framed) - np.cumsum(lengths[::-1])[::-1]
    return starts, zstandard.BufferWithSegments(framed, np.column_stack([offsets, lengths]).tobytes())


def _train(blocks: Any) -> bytes:
    import zstandard

    if len(blocks) < TRAINING_BLOCKS:
        return b""
    step = -(-len(blocks) * BLOCK_BYTES // SAMPLE_BYTES)
    samples: list[Any] = [
        bytes(memoryview(blocks[i])[: 2 * BLOCK_BYTES]) for i in range(0, len(blocks), step)
    ]
    size = min(DICTIONARY_BYTES, len(blocks) * BLOCK_BYTES // 32)
    try:
        return zstandard.train_dictionary(size, samples, k=200, d=8, f=18, level=LEVEL).as_bytes()
    except zstandard.ZstdError:  # The samples have nothing to learn from.
        return b""


class DocumentsWriter:
    """Streams records into the container, which takes no other section until `finish`."""

    def __init__(self, out: ContainerWriter) -> None:
        self._out = out
        self._count = 0
        self._firsts, self._sizes, self._runs = array("I"), array("I"), array("q")
        self._compressor: ZstdCompressor | None = None
        self._trained = False
        out.add("documents.data")

    def add(self, records: list[bytes]) -> None:
        """Append a batch. The first that is large enough trains the dictionary for the rest."""
        if any(map(EMPTY.__ne__, records)):
            starts, blocks = _cut_blocks(records)
            frames = self._compressor_for(blocks).multi_compress_to_buffer(blocks)
            parts: list[Any] = [frames[i] for i in range(len(blocks))]
            self._append(starts, list(map(len, parts)), len(records))
            self._out.write(b"".join(parts))
        elif records:
            if not self._runs:
                self._start_run(b"")
            self._append([0], [0], len(records))

    def copy(self, source: "Documents") -> None:
        """Append all of another segment's blocks as they are."""
        firsts, sizes, runs = source.tables
        self._runs.frombytes((runs + np.array([len(self._sizes), 0])).tobytes())
        self._append(firsts[:-1], sizes, int(firsts[-1]))
        self._compressor, self._trained = None, False
        self._out.write(source.container.read("documents.data"))

    def finish(self) -> None:
        self._firsts.append(self._count)
        self._out.add("documents.firsts", self._firsts)
        self._out.add("documents.sizes", self._sizes)
        self._out.add("documents.runs", self._runs)

    def _append(self, starts: Any, sizes: Any, count: int) -> None:
        self._firsts.frombytes((np.asarray(starts, np.uint32) + self._count).tobytes())
        self._sizes.frombytes(np.asarray(sizes, np.uint32).tobytes())
        self._count += count

    def _start_run(self, dictionary: bytes) -> None:
        self._runs.extend((len(self._sizes), len(dictionary)))
        self._out.write(dictionary)

    def _compressor_for(self, blocks: Any) -> "ZstdCompressor":
        import zstandard

        dictionary = b"" if self._trained else _train(blocks)
        if dictionary or self._compressor is None:
            self._start_run(dictionary)
            self._trained = bool(dictionary)
            shared = zstandard.ZstdCompressionDict(dictionary) if dictionary else None
            if shared:
                shared.precompute_compress(level=LEVEL)
            self._compressor = zstandard.ZstdCompressor(LEVEL, dict_data=shared, write_dict_id=False)
        return self._compressor


class Documents:
    """A segment's stored records. Safe to share between threads."""

    def __init__(self, container: Container) -> None:
        self.container = container
        self.size = container.sections["documents.data"][1]
        self._firsts = container.read("documents.firsts").cast("I")
        self._sizes = container.read("documents.sizes").cast("I")
        runs = container.read("documents.runs").cast("q")
        self._run_starts, self._dictionary_sizes = runs[::2].tolist(), runs[1::2].tolist()
        # A decompressor serves one thread at a time, so each run keeps those that are free.
        self._idle: list[list[ZstdDecompressor]] = [[] for _ in self._run_starts]

    @property
    def tables(self) -> tuple[NDArray[np.uint32], NDArray[np.uint32], NDArray[np.int64]]:
        runs = self.container.array("documents.runs", np.int64).reshape(-1, 2)
        return np.asarray(self._firsts), np.asarray(self._sizes), runs

    @property
    def worth_copying(self) -> bool:
        """Whether compressing the records again, beside other segments', would gain little."""
        return self.size == 0 or any(self._dictionary_sizes) or self.size >= TRAINING_BLOCKS * BLOCK_BYTES

    @cached_property
    def _offsets(self) -> memoryview:
        """Where each block starts."""
        steps = np.zeros(len(self._sizes) + 1, np.int64)
        steps[1:] = self._sizes
        np.add.at(steps, self._run_starts, self._dictionary_sizes)
        return np.cumsum(steps).data

    def record(self, doc: int) -> bytes:
        block = bisect.bisect_right(self._firsts, doc) - 1
        return self._records(block)[doc - self._firsts[block]] if self._sizes[block] else EMPTY

    def __iter__(self) -> Iterator[bytes]:
        return itertools.chain.from_iterable(map(self._all_records, range(len(self._sizes))))

    def _all_records(self, block: int) -> Any:
        if self._sizes[block]:
            return self._records(block)
        return itertools.repeat(EMPTY, self._firsts[block + 1] - self._firsts[block])

    def _records(self, block: int) -> list[bytes]:
        run = bisect.bisect_right(self._run_starts, block) - 1
        start = self._offsets[block]
        frame = self.container.read("documents.data", start, start + self._sizes[block])
        try:
            decompressor = self._idle[run].pop()
        except IndexError:
            decompressor = self._decompressor(run)
        header = ARRAY_HEADER.pack(ARRAY_16, self._firsts[block + 1] - self._firsts[block])
        records: list[bytes] = msgpack.unpackb(header + decompressor.decompress(frame))
        self._idle[run].append(decompressor)
        return records

    def _decompressor(self, run: int) -> "ZstdDecompressor":
        import zstandard

        end = self._offsets[self._run_starts[run]]
        dictionary = bytes(self.container.read("documents.data", end - self._dictionary_sizes[run], end))
        return zstandard.ZstdDecompressor(zstandard.ZstdCompressionDict(dictionary) if dictionary else None)
