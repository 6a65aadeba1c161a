"""The scratch files in which documents wait, grouped by shard, between a build's two steps."""

import zlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from tinysearch.codec.records import packer, unpack
from tinysearch.errors import StorageError
from tinysearch.sources.batch import Document
from tinysearch.store.directory import Directory

HELD_BYTES = 16 << 20  # Documents wait in memory up to this, so that a shard's lie together in the file.


class Block(NamedTuple):
    """Some of one shard's documents, in a spool file."""

    name: str
    start: int
    size: int
    checksum: int

    def read(self, directory: Directory) -> Iterator[tuple[str, bool, list[int], list[Document]]]:
        """Runs of documents, each with its source's name, whether that is one document, and their lines."""
        data = directory.map(self.name).data[self.start : self.start + self.size]
        if zlib.crc32(data) != self.checksum:
            raise StorageError(
                f"The scratch file {directory.path_of(self.name)} is damaged. Run the build again."
            )
        return map(unpack, unpack(data))


class SpoolWriter:
    """Appends to a spool file, and notes in `blocks` where each shard's documents lie."""

    def __init__(self, name: str, write: Callable[[Any], object], blocks: list[list[Block]]) -> None:
        self._name, self._write, self._blocks = name, write, blocks
        self._pack = packer()
        self._held: dict[int, list[bytes]] = {}
        self._held_bytes = self._written = 0

    def add(self, shard: int, run: Any) -> None:
        packed = self._pack(run)
        self._held.setdefault(shard, []).append(packed)
        self._held_bytes += len(packed)
        if self._held_bytes >= HELD_BYTES:
            self.flush()

    def flush(self) -> None:
        for shard, runs in self._held.items():
            data = self._pack(runs)
            self._write(data)
            self._blocks[shard].append(Block(self._name, self._written, len(data), zlib.crc32(data)))
            self._written += len(data)
        self._held, self._held_bytes = {}, 0
