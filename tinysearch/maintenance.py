"""Offline tools: measure, check, compact, merge and export indexes.

Each takes an optional `progress(done, total)`, which it calls now and then.
"""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from tinysearch.errors import DocumentError, IndexNotFoundError, StorageError
from tinysearch.parameters import check_setting
from tinysearch.schema import Field, is_stored
from tinysearch.segments.commit_point import CommitPoint, joint_schema
from tinysearch.segments.commits import Commits
from tinysearch.segments.merge.manager import Progress, SegmentManager, size_of
from tinysearch.segments.merge.merger import merge_segments
from tinysearch.segments.merge.policy import plan_compaction
from tinysearch.segments.segment import Segment
from tinysearch.segments.verify import verify_commit
from tinysearch.sharding.root import open_commits, shard_count
from tinysearch.sharding.updates import compact_shards
from tinysearch.store.directory import Directory, Path, new_name
from tinysearch.writer import IndexWriter

T = TypeVar("T")

PARTS = ("documents", "ids", "terms", "postings", "positions", "norms", "columns")


@dataclass(frozen=True)
class SegmentStats:
    name: str
    documents: int  # Live ones.
    deleted: int
    bytes: int


@dataclass(frozen=True)
class Stats:
    """What an index holds. `parts` splits `bytes` by structure; `tokens` counts each text field's."""

    documents: int
    deleted: int
    bytes: int
    generation: int
    segments: list[SegmentStats]
    parts: dict[str, int]
    fields: dict[str, Field]
    tokens: dict[str, int]
    metadata: dict[str, Any]


@dataclass(frozen=True)
class Change:
    before: Stats
    after: Stats


@dataclass(frozen=True)
class Export:
    """An index's schema, and its live documents in order."""

    schema: dict[str, Field]
    count: int
    documents: Iterator[dict[str, Any]]


def stats(path: Path) -> Stats:
    """Describe the newest commit, without reading its documents."""
    return measure(open_commits(path))


def check(path: Path, *, progress: Progress | None = None) -> Stats:
    """Verify every checksum and structure. Raise CorruptIndexError, which names the file, on damage."""
    snapshots = open_commits(path)
    total = sum(segment.source.file.size for snapshot in snapshots for segment in snapshot.segments)
    done = 0
    for snapshot in snapshots:
        for segment in verify_commit(snapshot):
            done += segment.source.file.size
            if progress:
                progress(done, total)
    return measure(snapshots)


def compact(
    path: Path, segments: int = 1, *, dry_run: bool = False, progress: Progress | None = None
) -> Change:
    """Merge down to at most `segments` segments, and drop deleted documents. Readers may go on meanwhile.

    A sharded index keeps that many for each shard. With `dry_run` nothing is written, and the sizes in
    `after` are estimates.
    """
    check_setting("segments", segments, 1, whole=True)
    before = measure(snapshots := open_commits(path))
    if dry_run:
        return Change(before, _estimate_compacted(before, snapshots, segments))
    del snapshots  # Windows cannot remove files while they are mapped.
    if shard_count(path):
        compact_shards(path, segments, partial(_each_in_turn, progress))
    else:
        with IndexWriter(path, merge_policy=None) as writer:
            writer.compact(segments, progress=progress)
    return Change(before, stats(path))


def merge(sources: Path | Sequence[Path], destination: Path, *, progress: Progress | None = None) -> Change:
    """Write the sources' documents, in order, as a new index of one segment. A later source wins an id.

    Each source is read at one commit, so with a single source this is a consistent backup of a live index.
    The default similarity and the metadata are the last source's.
    """
    paths = [sources] if isinstance(sources, str | os.PathLike) else sources
    snapshots = [snapshot for path in paths for snapshot in open_commits(path)]
    if not snapshots:
        raise IndexNotFoundError("There is nothing to merge. Name at least one source.")
    schema, directory = joint_schema(snapshots), Directory(destination)
    commits = Commits(directory, lock_timeout=0)
    try:
        if commits.last.generation:
            raise StorageError(f"{directory.path} already holds an index. Merge into a new folder.")
        inputs = _without_replaced(directory, snapshots)
        total = int(sum(size_of(segment).live_bytes for segment in inputs))
        tick = progress or (lambda done, total: None)
        name = new_name("segment")
        merged = (
            [merge_segments(directory, name, inputs, schema, lambda n: tick(min(n, total), total))]
            if inputs
            else []
        )
        entries = tuple(segment.entry for segment in merged)
        manifest = replace(snapshots[-1].manifest, generation=0, entries=entries, schema=schema)
        commits.publish(CommitPoint(directory.path, manifest, merged))
        tick(total, total)
        return Change(measure(snapshots), measure([commits.last]))
    finally:
        commits.release()


def export(path: Path, *, force: bool = False) -> Export:
    """All that is needed to build the index again. Unless forced, it refuses if a field is not stored."""
    snapshots = open_commits(path)
    schema = joint_schema(snapshots)
    if not force and (lost := [name for name, field in schema.items() if not is_stored(field)]):
        raise DocumentError(
            f"{os.fspath(path)} does not store {', '.join(map(repr, lost))}, so an export would be "
            "incomplete.",
            advice="Force it to get the other fields.",
        )
    segments = [segment for snapshot in snapshots for segment in snapshot.segments]
    documents = (document for segment in segments for document in segment.documents())
    return Export(schema, sum(segment.live_count for segment in segments), documents)


def _each_in_turn(progress: Progress | None, work: Callable[[int], T], shards: Sequence[int]) -> Iterator[T]:
    for shard in shards:
        yield work(shard)
        if progress:
            progress(shard + 1, len(shards))


def _without_replaced(directory: Directory, snapshots: list[CommitPoint]) -> list[Segment]:
    working = SegmentManager(directory, [], None, threaded=False)
    for snapshot in snapshots:
        for segment in snapshot.segments if working.segments else []:
            for docs in segment.live_documents(window=1 << 20):
                working.delete_ids(segment.ids.read_joined(docs))
        working.replace([*working.segments, *snapshot.segments])
    return working.segments


def measure(snapshots: list[CommitPoint]) -> Stats:
    """Describe these commits as one index."""
    parts: Counter[str] = Counter()
    tokens: Counter[str] = Counter()
    segments = []
    for segment in (segment for snapshot in snapshots for segment in snapshot.segments):
        size = sum(file.size for file in segment.entry if file)
        segments.append(
            SegmentStats(segment.name, segment.live_count, segment.size - segment.live_count, size)
        )
        for section, (_, length) in segment.source.container.sections.items():
            parts[_part_of(section)] += length
        parts["deletes"] += size - segment.source.file.size
        tokens.update({name: int(count) for name, (_, count) in segment.totals.items()})
    total = sum(segment.bytes for segment in segments) + sum(len(snapshot.encoded) for snapshot in snapshots)
    parts["other"] += total - parts.total()
    return Stats(
        documents=sum(segment.documents for segment in segments),
        deleted=sum(segment.deleted for segment in segments),
        bytes=total,
        generation=max(snapshot.generation for snapshot in snapshots),
        segments=segments,
        parts=dict((+parts).most_common()),
        fields=joint_schema(snapshots),
        tokens=dict(+tokens),
        metadata=snapshots[-1].metadata,
    )


def _part_of(section: str) -> str:
    return next((part for part in PARTS if section.startswith(part.removesuffix("s"))), "other")


def _estimate_compacted(before: Stats, snapshots: list[CommitPoint], count: int) -> Stats:
    after: list[SegmentStats] = []
    for snapshot in snapshots:
        sizes, kept = list(map(size_of, snapshot.segments)), measure([snapshot]).segments
        for run in reversed(plan_compaction(sizes, count)):
            documents, size = sum(kept[i].documents for i in run), sum(sizes[i].live_bytes for i in run)
            kept[run.start : run.stop] = [SegmentStats("(new)", documents, 0, int(size))]
        after += kept
    total = before.bytes + sum(segment.bytes for segment in after) - sum(s.bytes for s in before.segments)
    parts = {name: size * total // before.bytes for name, size in before.parts.items() if name != "deletes"}
    return replace(before, deleted=0, bytes=total, segments=after, parts=parts)
