"""Merges an index down in place."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from tinysearch.maintenance.measuring import Change, SegmentStats, Stats, measure, stats
from tinysearch.parameters import check_setting
from tinysearch.segments.commit_point import CommitPoint
from tinysearch.segments.merge.manager import size_of
from tinysearch.segments.merge.policy import plan_compaction
from tinysearch.segments.progress import Progress, check_progress
from tinysearch.segments.room import require_room, room_to_merge
from tinysearch.sharding.operations import compact_shards
from tinysearch.sharding.root import open_commits, shard_count
from tinysearch.store.directory import Directory, Location
from tinysearch.store.locations import directory_at
from tinysearch.writer import IndexWriter

T = TypeVar("T")


def compact(
    path: Location,
    segments: int = 1,
    *,
    dry_run: bool = False,
    lock_timeout: float = 5.0,
    progress: Progress | None = None,
) -> Change:
    """Merge down to at most `segments` segments, and drop deleted documents. Readers may go on meanwhile.

    A sharded index keeps that many for each shard. With `dry_run` nothing is written, and the sizes in
    `after` are estimates. Either way it raises StorageError at once if the disk lacks the room.
    """
    check_setting("segments", segments, 1, whole=True)
    report, directory = check_progress(progress), directory_at(path).pin()
    before = measure(commits := open_commits(directory))
    require_room_to_compact(directory, commits, segments)
    if dry_run:
        return Change(before, _estimate_compacted(before, commits, segments))
    sizes = [measure([commit]).bytes for commit in commits]
    del commits  # Windows cannot remove files while they are mapped.
    if shard_count(directory):
        compact_shards(directory, segments, partial(_each_in_turn, sizes, report), lock_timeout)
    else:
        with IndexWriter(directory, merge_policy=None, lock_timeout=lock_timeout) as writer:
            writer.compact(segments, progress=progress)
    return Change(before, stats(directory))


def require_room_to_compact(directory: Directory, commits: list[CommitPoint], segments: int) -> None:
    runs = [
        commit.segments[run.start : run.stop]
        for commit in commits
        for run in plan_compaction(list(map(size_of, commit.segments)), segments)
    ]
    require_room(directory, room_to_merge(runs), "Compacting")


def _each_in_turn(
    sizes: list[int], progress: Progress, work: Callable[[int], T], shards: Sequence[int]
) -> Iterator[T]:
    total = sum(sizes)
    for shard, done in zip(shards, itertools.accumulate(sizes), strict=True):
        yield work(shard)
        progress(done, total)


def _estimate_compacted(before: Stats, commits: list[CommitPoint], count: int) -> Stats:
    after: list[SegmentStats] = []
    for commit in commits:
        sizes, kept = list(map(size_of, commit.segments)), measure([commit]).segments
        for run in reversed(plan_compaction(sizes, count)):
            documents, size = sum(kept[i].documents for i in run), sum(sizes[i].live_bytes for i in run)
            kept[run.start : run.stop] = [SegmentStats("(new)", documents, 0, int(size))]
        after += kept
    total = before.bytes + sum(segment.bytes for segment in after) - sum(s.bytes for s in before.segments)
    parts = {name: size * total // before.bytes for name, size in before.parts.items() if name != "deletes"}
    return replace(before, deleted=0, bytes=total, segments=after, parts=parts, postponed_bytes=0)
