"""A segment's one file: named sections, checksummed in chunks that are verified on first touch.

    magic | section ... | checksum u32 for each 4 KB of all that | contents (msgpack) | its size u32 | zeros

The manifest records the file's size and the CRC of its contents, which ties the whole file to the commit.
"""

import os
import struct
import zlib
from collections.abc import Callable
from typing import Any

import msgpack
import numpy as np
from numpy.typing import DTypeLike, NDArray

from tinysearch.errors import CorruptIndexError
from tinysearch.lazy import lazy
from tinysearch.native import Failure, Ptr, Ref, Struct, fail, inline, kernel, pointer, u8, u32
from tinysearch.native.padding import FILE_PADDING
from tinysearch.store.hashing import hash_bytes

MAGIC = b"tinyseg\x01"  # The last byte is the format version.
CHUNK_BITS = 12
CHUNK = 1 << CHUNK_BITS
ALIGNMENT = 8
TRAILER = struct.Struct(f"<I{FILE_PADDING}s")
WRITE_BYTES = 4 << 20
STEP_BYTES = 64 << 20  # Checksummed in one call. Ctrl-C waits for a kernel.
PENDING_BYTES = 256 << 10  # Smaller parts gather before they are checksummed and written.


def corrupt(path: str, state: str = "damaged: its checksum does not match") -> CorruptIndexError:
    advice = "Restore the index from a backup, or run `tinysearch salvage`."
    return CorruptIndexError(f"{path} is {state}.", advice=advice, path=path)


class Chunks(Struct):
    data: Ptr[u8]
    size: int
    salt: int  # Random for each file, so that a sound chunk from another file or place does not pass.
    checksums: Ptr[u32]
    verified: Ptr[u8]
    failure: int


class Region(Struct):
    """A section as kernels see it. They rely on its bytes only after `verified`."""

    chunks: Ref[Chunks]
    start: int


@inline
def checksum(data: Ptr[u8], size: int, salt: int) -> int:
    return (hash_bytes(data, min(size, CHUNK)) ^ salt) & 0xFFFFFFFF


@kernel
def checksum_chunks(data: Ptr[u8], size: int, salt: int, out: Ptr[u32]) -> None:
    for chunk in range((size + CHUNK - 1) >> CHUNK_BITS):
        out[chunk] = checksum(data + chunk * CHUNK, size - chunk * CHUNK, salt + chunk)


@kernel
def verify(chunks: Chunks, start: int, end: int) -> None:
    if start < 0 or end > chunks.size:
        fail(chunks.failure)
    for chunk in range(start >> CHUNK_BITS, (end + CHUNK - 1) >> CHUNK_BITS):
        if not chunks.verified[chunk]:
            found = checksum(chunks.data + chunk * CHUNK, chunks.size - chunk * CHUNK, chunks.salt + chunk)
            if found != chunks.checksums[chunk]:
                fail(chunks.failure)
            chunks.verified[chunk] = 1


@inline
def verified(region: Region, offset: int, size: int) -> Ptr[u8]:
    """The `size` bytes at `offset` in the section, once they are known to be sound."""
    chunks = region.chunks
    start = region.start + offset
    chunk = start >> CHUNK_BITS
    if (start + size) >> CHUNK_BITS != chunk or not chunks.verified[chunk]:
        verify(chunks, start, start + size)
    return chunks.data + start


def failing_chunks(body: NDArray[np.uint8], salt: int, checksums: NDArray[np.uint32]) -> list[int]:
    found = np.empty_like(checksums)
    for first in range(0, len(found), STEP_BYTES >> CHUNK_BITS):
        part = body[first * CHUNK :][:STEP_BYTES]
        checksum_chunks(pointer(part), len(part), salt + first, pointer(found[first:]))
    failing: list[int] = np.flatnonzero(found != checksums).tolist()
    return failing


def stated_checksum(data: NDArray[np.uint8]) -> int:
    """What a manifest would record for this file, taking its table of contents on trust."""
    end = max(len(data) - TRAILER.size, 0)
    return zlib.crc32(data[max(end - int.from_bytes(data[end : end + 4].data, "little"), 0) : end].data)


class ContainerWriter:
    """Streams sections, one after another, to `write`. Each codec puts its few numbers in `meta`."""

    def __init__(self, write: Callable[[Any], object]) -> None:
        self.meta: dict[str, Any] = {}
        self._write = write
        self._pending = bytearray(MAGIC)
        self._size = len(MAGIC)
        self._salt = int.from_bytes(os.urandom(4))
        self._checksums = bytearray()
        self._sections: dict[str, list[int]] = {}
        self._section = [0, 0]

    def add(self, name: str, *parts: Any) -> None:
        """Begin a section with these buffers; `write` continues it."""
        self._append(memoryview(bytes(-self._size % ALIGNMENT)))
        self._section = self._sections[name] = [self._size, 0]
        for part in parts:
            self.write(part)

    def write(self, part: Any) -> None:
        data = np.frombuffer(part, np.uint8).data
        self._section[1] += len(data)
        self._append(data)

    def finish(self) -> tuple[int, int]:
        """End the file. Return its size and checksum, for the manifest."""
        self._drain(np.frombuffer(self._pending, np.uint8))
        contents = msgpack.packb([self._size, self._salt, self._sections, self.meta])
        tail = self._checksums + contents + TRAILER.pack(len(contents), b"")
        self._write(tail)
        return self._size + len(tail), zlib.crc32(contents)

    def _append(self, data: memoryview) -> None:
        self._size += len(data)
        for start in range(0, len(data), WRITE_BYTES):
            part = data[start : start + WRITE_BYTES]
            if len(self._pending) + len(part) < PENDING_BYTES:
                self._pending += part
            else:
                joined = np.concatenate([self._pending, part])  # numpy copies without the GIL.
                size = len(joined) // CHUNK * CHUNK
                self._pending = bytearray(joined[size:])
                self._drain(joined[:size])

    def _drain(self, ready: NDArray[np.uint8]) -> None:
        size = len(ready)
        checksums = bytearray(4 * -(-size // CHUNK))
        checksum_chunks(pointer(ready), size, self._salt + len(self._checksums) // 4, pointer(checksums))
        self._checksums += checksums
        self._write(ready.data)


class Container:
    """A mapped segment file. Opening reads only its table of contents."""

    def __init__(self, path: str, data: NDArray[np.uint8], size: int, checksum: int) -> None:
        damage: set[str] = set()

        def damaged(cause: str = "a checksum does not match") -> CorruptIndexError:
            damage.add(cause)
            return corrupt(path, f"damaged: {cause}")

        if len(data) != size:
            raise damaged(f"it has {len(data)} bytes instead of {size}")
        end = size - TRAILER.size
        length, zeros = TRAILER.unpack_from(data.data, end)
        contents = data.data[max(end - length, 0) : end]
        if zlib.crc32(contents) != checksum or any(zeros):
            raise damaged()
        body, salt, sections, meta = msgpack.unpackb(contents)

        self.path = path
        self.damaged = damaged
        self.damage = damage  # What has been found so far.
        self.meta: dict[str, Any] = meta
        self.sections: dict[str, list[int]] = sections  # The start and size of each.
        self.data = data  # The whole file, not verified.
        self._failure = Failure(damaged)
        self._verified = np.zeros(body // CHUNK + 1, np.uint8)
        self._flags = self._verified.data
        self._chunks = Chunks(
            pointer(data), body, salt, pointer(data[body:]), pointer(self._verified), self._failure.code
        )
        vars(self._chunks)["failure_owner"] = self._failure

    def region(self, name: str) -> Region:
        """A section for kernels. It keeps the mapping alive."""
        return Region(pointer(self._chunks), self.sections[name][0])

    def read(self, name: str, start: int = 0, end: int | None = None) -> memoryview:
        """Verified bytes of a section, in place."""
        base, size = self.sections[name]
        start, end = base + start, base + (size if end is None else end)
        if 0 in self._flags[start >> CHUNK_BITS : (end + CHUNK - 1) >> CHUNK_BITS]:
            verify(self._chunks, start, end)
        return self.data.data[start:end]

    def unverified(self, name: str) -> memoryview:
        """A whole section, for kernels that verify what they rely on through its `region`."""
        base, size = self.sections[name]
        return self.data.data[base : base + size]

    def array(self, name: str, dtype: DTypeLike = np.uint8) -> NDArray[Any]:
        """A whole section, verified, in place."""
        return np.frombuffer(self.read(name), dtype)

    def verify_all(self) -> None:
        """Check every chunk afresh."""
        self._verified[:] = 0
        for start in range(0, self._chunks.size, STEP_BYTES):
            verify(self._chunks, start, min(start + STEP_BYTES, self._chunks.size))

    def remains_of(self, name: str, dtype: DTypeLike) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """A copy of a section that may be damaged, and whether each of its items is."""
        start, length = self.sections[name]
        items = self.data[start : start + length].copy().view(dtype)
        is_damaged = np.zeros(len(items), np.bool_)
        for offset in (self._failing_starts - start).tolist():
            is_damaged[max(offset, 0) // items.itemsize : max(offset + CHUNK, 0) // items.itemsize] = True
        return items, is_damaged

    @lazy
    def _failing_starts(self) -> NDArray[np.int64]:
        size = self._chunks.size
        checksums = np.frombuffer(self.data, np.uint32, -(-size // CHUNK), size)
        return np.array(failing_chunks(self.data[:size], self._chunks.salt, checksums), np.int64) * CHUNK

    def failing_sections(self) -> list[str]:
        """Those that lie, at least in part, in a chunk with a wrong checksum."""
        failing = self._failing_starts
        return [
            name
            for name, (start, length) in self.sections.items()
            if length and ((start < failing + CHUNK) & (failing < start + length)).any()
        ]
