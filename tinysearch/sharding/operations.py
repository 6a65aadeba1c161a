"""The updates of a sharded index that need no new documents, and so no cluster."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from tinysearch.segments.commit_point import CommitPoint, join_commits
from tinysearch.segments.segment import from_bitmap
from tinysearch.sharding.root import open_commits
from tinysearch.sharding.routing import ids_by_shard
from tinysearch.sharding.updates import Revision, updating
from tinysearch.store.directory import Location
from tinysearch.writer import IndexWriter

if TYPE_CHECKING:
    from tinysearch.search.queries.base import Query

Map = Callable[[Callable[[int], Any], Sequence[int]], Iterable[Any]]  # The built-in `map`, or a cluster's.


def delete(
    path: Location,
    ids: Iterable[str | int] = (),
    query: "str | Query | None" = None,
    filter: Any = None,
    *,
    lock_timeout: float = 5.0,
) -> int:
    """Delete these ids, and all that match the query and filter, from a sharded index. Return how many."""
    with updating(path, lock_timeout) as update:
        routed = ids_by_shard(ids, update.shards)
        if query is not None or filter is not None:
            matched = _matching_ids(open_commits(update.directory), query, filter)
            routed = [named + found for named, found in zip(routed, matched, strict=True)]
        revisions = [
            update.staging.revise(number, partial(delete_ids, ids=share)) if share else Revision()
            for number, share in enumerate(routed)
        ]
        update.publish(revisions)
    return sum(revision.counts.deleted for revision in revisions)


def delete_ids(writer: IndexWriter, ids: Iterable[str]) -> None:
    for id in ids:
        writer.delete(id)


def compact_shards(location: Location, segments: int, map: Map, lock_timeout: float) -> None:
    """Compact each shard down to at most `segments` segments, by way of `map`."""
    with updating(location, lock_timeout) as update:
        change = partial(IndexWriter.compact, segments=segments)
        compact = partial(update.staging.revise, change=change, merge_policy=None)
        update.publish(list(map(compact, range(update.shards))))


def configure_shards(location: Location, lock_timeout: float = 5.0, **settings: Any) -> None:
    """Commit to every shard with these settings of a writer, such as a new default similarity."""
    with updating(location, lock_timeout) as update:
        revise = update.staging.revise
        update.publish([revise(number, IndexWriter.commit, **settings) for number in range(update.shards)])


def _matching_ids(shards: list[CommitPoint], query: "str | Query | None", filter: Any) -> list[list[str]]:
    """Those of each shard, from one search over them all: what a fuzzy word matches depends on them all."""
    from tinysearch.search.matching import matching_documents

    for shard in shards:
        shard.check_analyzers()
    bitmaps = iter(matching_documents(join_commits(shards), query, filter))
    return [
        [id for segment in shard.segments for id in segment.ids.read(from_bitmap(next(bitmaps)))]
        for shard in shards
    ]
