"""Undoes a single flipped bit, which a checksum not only detects but locates.

Greater damage can pass for one bit, by one chance in 2**32 for each bit tried: 8 in a million for a chunk.
"""

import zlib
from collections.abc import Iterator

import msgpack
import numpy as np
from numpy.typing import NDArray

from tinysearch.native import Ptr, kernel, pointer, popcount, u8, u32
from tinysearch.native.padding import FILE_PADDING
from tinysearch.store.container import CHUNK, TRAILER, checksum, failing_chunks

POLYNOMIAL = 0xEDB88320  # CRC-32's.
MOST_BYTES = 1 << 20  # Under one CRC.
MOST_CHUNKS = 16  # More are no chance flips.


def mended(data: bytes, crc: int) -> bytes | None:
    """The data that has this CRC-32 and differs in at most one bit, if there is such."""
    if not (difference := zlib.crc32(data) ^ crc):
        return data
    effect = 1  # That of a flip on the CRC depends only on its distance from the end.
    for bit in reversed(range(8 * len(data) if len(data) <= MOST_BYTES else 0)):
        effect = effect >> 1 ^ (POLYNOMIAL if effect & 1 else 0)
        if effect == difference:
            return data[: bit >> 3] + bytes([data[bit >> 3] ^ 1 << (bit & 7)]) + data[(bit >> 3) + 1 :]
    return None


def mended_envelope(data: bytes) -> bytes | None:
    """The same for a file that ends in its own CRC."""
    body, crc = data[:-4], int.from_bytes(data[-4:], "little")
    sound = body if (zlib.crc32(body) ^ crc).bit_count() == 1 else mended(body, crc)
    return sound + zlib.crc32(sound).to_bytes(4, "little") if sound else None


@kernel
def flip_to_match(chunk: Ptr[u8], size: int, salt: int, wanted: Ptr[u32]) -> None:
    """Flip the one bit, of the chunk or of its checksum, that makes the two agree. There may be none."""
    found = checksum(chunk, size, salt)
    if popcount(found ^ wanted[0]) == 1:
        wanted[0] = found
        return
    for bit in range(8 * size):
        chunk[bit >> 3] ^= 1 << (bit & 7)
        if checksum(chunk, size, salt) == wanted[0]:
            return
        chunk[bit >> 3] ^= 1 << (bit & 7)


def mended_container(data: NDArray[np.uint8], size: int, crc: int) -> list[memoryview | bytes] | None:
    """The pieces of a segment's file, with what can be mended. None if its table of contents is lost."""
    end = size - TRAILER.size
    if len(data) < size - FILE_PADDING or not (contents := next(_contents(data, end, crc), None)):
        return None
    body, salt, *_ = msgpack.unpackb(contents)
    checksums = data[body : end - len(contents)].copy().view(np.uint32)
    failing = failing_chunks(data[:body], salt, checksums)
    pieces: list[memoryview | bytes] = []
    done = 0
    for number in failing if len(failing) <= MOST_CHUNKS else ():
        chunk = data[:body][number * CHUNK :][:CHUNK].copy()
        flip_to_match(pointer(chunk), len(chunk), salt + number, pointer(checksums[number:]))
        pieces += [data[done : number * CHUNK].data, chunk.data]
        done = number * CHUNK + len(chunk)
    return [*pieces, data[done:body].data, checksums.tobytes(), contents, TRAILER.pack(len(contents), b"")]


def _contents(data: NDArray[np.uint8], end: int, crc: int) -> Iterator[bytes | None]:
    """The table of contents, whether the flip is in it or in its length."""
    stated = int.from_bytes(data[end : end + 4].data, "little")
    for length in (stated ^ 1 << bit for bit in range(32)):
        if (
            length <= min(end, MOST_BYTES)
            and zlib.crc32(contents := data[end - length : end].tobytes()) == crc
        ):
            yield contents
    if stated <= end:
        yield mended(data[end - stated : end].tobytes(), crc)
