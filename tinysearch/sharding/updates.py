"""Changing a sharded index: which shard an id belongs to, and a writer for each shard's draft."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from tinysearch.errors import IndexNotFoundError, QueryError
from tinysearch.ids import check_id, one_or_many
from tinysearch.search.queries.base import MatchAll, Query
from tinysearch.segments.write.transaction import Counts
from tinysearch.sharding.root import Update, updating
from tinysearch.store.directory import Path
from tinysearch.writer import IndexWriter

Map = Callable[[Callable[[int], Any], Sequence[int]], Iterable[Any]]  # The built-in `map`, or a cluster's.


class Revision(NamedTuple):
    draft: str | None  # None if nothing changed.
    counts: Counts


def shard_of(id: str, shards: int) -> int:
    """Part of the format: an id's every version, and its deletion, must reach the same shard."""
    return zlib.crc32(id.encode("utf-8", "surrogatepass")) % shards


def ids_by_shard(ids: Iterable[str | int], shards: int) -> list[list[str]]:
    routed: list[list[str]] = [[] for _ in range(shards)]
    for id in map(check_id, one_or_many(ids)):
        routed[shard_of(id, shards)].append(id)
    return routed


def revise(update: Update, number: int, change: Callable[[IndexWriter], object], **settings: Any) -> Revision:
    """Apply `change` to a new draft of a shard. `settings` are the writer's."""
    with IndexWriter(update.draft(number), **settings) as writer:
        change(writer)
    unchanged = update.base.shards and writer.manifest == update.base.shards[number].manifest
    return Revision(None if unchanged else writer.path, writer.counts)


def delete(
    path: Path, ids: Iterable[str | int] = (), query: str | Query | None = None, filter: Any = None
) -> int:
    """Delete these ids, and all that match the query and filter, from a sharded index. Return how many."""
    from tinysearch.searcher import Searcher

    if query is None and filter is not None and not filter:
        raise QueryError("An empty filter would delete everything. To do that, pass MatchAll().")
    with updating(path) as update:
        routed = ids_by_shard(ids, _count_shards(update))
        if query is not None or filter is not None:
            # One search over all the shards: what a fuzzy word matches depends on them all.
            with Searcher(path) as searcher:
                hits = searcher.search(MatchAll() if query is None else query, len(searcher), filter=filter)
                for id in hits.ids:
                    routed[shard_of(id, len(routed))].append(id)
        revisions = [
            revise(update, number, partial(delete_ids, ids=share)) if share else Revision(None, Counts())
            for number, share in enumerate(routed)
        ]
        update.publish([revision.draft for revision in revisions])
    return sum(revision.counts.deleted for revision in revisions)


def delete_ids(writer: IndexWriter, ids: Iterable[str]) -> None:
    for id in ids:
        writer.delete(id)


def compact_shards(path: Path, segments: int, map: Map) -> None:
    """Compact each shard down to at most `segments` segments, by way of `map`."""
    with updating(path) as update:
        change = partial(IndexWriter.compact, segments=segments)
        compact = partial(revise, update, change=change, merge_policy=None)
        update.publish([revision.draft for revision in map(compact, range(_count_shards(update)))])


def _count_shards(update: Update) -> int:
    if not update.base.shards:
        raise IndexNotFoundError(
            f"There is no index at {update.path}. Check the path, or build the index first."
        )
    return len(update.base.shards)
