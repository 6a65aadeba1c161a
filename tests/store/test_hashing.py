"""The checksum is XXH64."""

import random

import zstandard

from tinysearch.native import Ptr, i64, kernel, pointer, u8
from tinysearch.store.hashing import hash_bytes


@kernel
def write_hash(data: Ptr[u8], size: int, out: Ptr[i64]) -> None:
    out[0] = hash_bytes(data, size)


def digest(data, size):
    out = bytearray(8)
    write_hash(data, size, pointer(out))
    return out


def test_the_low_half_is_zstandards_frame_checksum_at_every_size():
    data, compressor = random.Random(0).randbytes(5000), zstandard.ZstdCompressor(write_checksum=True)
    for size in [*range(1, 200), 4095, 4096, 4097]:
        assert digest(data, size)[:4] == compressor.compress(data[:size])[-4:], size


def test_the_digest_of_nothing_is_the_published_one():
    assert int.from_bytes(digest(b"x", 0), "little") == 0xEF46DB3751D8E999
