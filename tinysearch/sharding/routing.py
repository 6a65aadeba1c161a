"""Which shard an id belongs to."""

import zlib
from collections.abc import Iterable

from tinysearch import utf8
from tinysearch.ids import check_id, one_or_many


def shard_of(id: str, shards: int) -> int:
    """Part of the format: an id's every version, and its deletion, must reach the same shard."""
    return zlib.crc32(utf8.encode(id)) % shards


def ids_by_shard(ids: Iterable[str | int], shards: int) -> list[list[str]]:
    routed: list[list[str]] = [[] for _ in range(shards)]
    for id in map(check_id, one_or_many(ids)):
        routed[shard_of(id, shards)].append(id)
    return routed
