"""Offline tools: measure, check, compact, merge and export indexes.

Each takes an optional `progress(done, total)`, which it calls now and then.
"""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from tinysearch.errors import DocumentError, StorageError
from tinysearch.parameters import check_setting
from tinysearch.schema import Field, check_same_rules, is_stored
from tinysearch.segments.commit_point import CommitPoint, joint_schema
from tinysearch.segments.commits import Commits, check_searchable
from tinysearch.segments.merge.manager import Progress, size_of, without_ids
from tinysearch.segments.merge.merger import merge_segments
from tinysearch.segments.merge.policy import plan_compaction
from tinysearch.segments.segment import Segment
from tinysearch.segments.verify import verify_commit
from tinysearch.segments.write.settings import check_progress
from tinysearch.sharding.operations import compact_shards
from tinysearch.sharding.root import open_commits, shard_count
from tinysearch.store.directory import Location, new_name
from tinysearch.store.locations import directories_at, directory_at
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


def stats(path: Location) -> Stats:
    """Describe the newest commit, without reading its documents."""
    return measure(open_commits(path))


def check(path: Location, *, progress: Progress | None = None) -> Stats:
    """Verify every checksum and structure. Raise CorruptIndexError, which names the file, on damage."""
    report, commits = check_progress(progress), open_commits(path)
    total = sum(segment.mapped.file.size for commit in commits for segment in commit.segments)
    done = 0
    for commit in commits:
        for segment in verify_commit(commit):
            done += segment.mapped.file.size
            report(done, total)
    return measure(commits)


def compact(
    path: Location, segments: int = 1, *, dry_run: bool = False, progress: Progress | None = None
) -> Change:
    """Merge down to at most `segments` segments, and drop deleted documents. Readers may go on meanwhile.

    A sharded index keeps that many for each shard. With `dry_run` nothing is written, and the sizes in
    `after` are estimates.
    """
    check_setting("segments", segments, 1, whole=True)
    report, directory = check_progress(progress), directory_at(path).pin()
    before = measure(commits := open_commits(directory))
    if dry_run:
        return Change(before, _estimate_compacted(before, commits, segments))
    sizes = [measure([commit]).bytes for commit in commits]
    del commits  # Windows cannot remove files while they are mapped.
    if shard_count(directory):
        compact_shards(directory, segments, partial(_each_in_turn, sizes, report))
    else:
        with IndexWriter(directory, merge_policy=None) as writer:
            writer.compact(segments, progress=progress)
    return Change(before, stats(directory))


def merge(
    sources: Location | Sequence[Location], destination: Location, *, progress: Progress | None = None
) -> Change:
    """Write the sources' documents, in order, as a new index of one segment. A later source wins an id.

    Each source is read at one commit, so with a single source this is a consistent backup of a live index.
    The default similarity and the metadata are the last source's.
    """
    report, directory = check_progress(progress), directory_at(destination)
    merged = [commit for source in directories_at(sources) for commit in open_commits(source)]
    for commit in merged:
        commit.check_analyzers()  # The new manifest vouches for the terms.
    manifest = replace(merged[-1].manifest, schema=joint_schema(merged))
    check_same_rules({commit.path: commit.schema for commit in merged})
    check_searchable(manifest)
    commits = Commits(directory, lock_timeout=0)
    try:
        if commits.last.generation:
            raise StorageError(f"{directory.path} already holds an index. Merge into a new folder.")
        inputs = _without_replaced(merged)
        total = int(sum(size_of(segment).live_bytes for segment in inputs))

        def tick(written: int) -> None:
            report(min(written, total), total)

        write = partial(merge_segments, commits.directory, new_name("segment"), inputs, manifest.schema, tick)
        commits.publish(manifest, [write()] if inputs else [])
        tick(total)
        return Change(measure(merged), measure([commits.last]))
    finally:
        commits.release()


def export(path: Location, *, force: bool = False) -> Export:
    """All that is needed to build the index again. Unless forced, it refuses if a field is not stored."""
    commits = open_commits(path)
    schema = joint_schema(commits)
    if not force and (lost := [name for name, field in schema.items() if not is_stored(field)]):
        raise DocumentError(
            f"{directory_at(path).path} does not store {', '.join(map(repr, lost))}, so an export would be "
            "incomplete.",
            advice="Force it to get the other fields.",
        )
    segments = [segment for commit in commits for segment in commit.segments]
    documents = (document for segment in segments for document in segment.documents())
    return Export(schema, sum(segment.live_count for segment in segments), documents)


def _each_in_turn(
    sizes: list[int], progress: Progress, work: Callable[[int], T], shards: Sequence[int]
) -> Iterator[T]:
    total = sum(sizes)
    for shard, done in zip(shards, itertools.accumulate(sizes), strict=True):
        yield work(shard)
        progress(done, total)


def _without_replaced(commits: list[CommitPoint]) -> list[Segment]:
    """The commits' segments, less each document whose id is in a later commit."""
    kept: list[Segment] = []
    for commit in commits:
        for segment in commit.segments if kept else []:
            for docs in segment.live_documents(window=1 << 20):
                kept = without_ids(kept, segment.ids.read_joined(docs))
        kept = [segment for segment in (*kept, *commit.segments) if segment.live_count]
    return kept


def measure(commits: list[CommitPoint]) -> Stats:
    """Describe these commits as one index."""
    parts: Counter[str] = Counter()
    tokens: Counter[str] = Counter()
    segments = []
    for segment in (segment for commit in commits for segment in commit.segments):
        size = sum(file.size for file in segment.entry if file)
        segments.append(
            SegmentStats(segment.name, segment.live_count, segment.size - segment.live_count, size)
        )
        for section, (_, length) in segment.mapped.container.sections.items():
            parts[_part_of(section)] += length
        parts["deletes"] += size - segment.mapped.file.size
        tokens.update({name: int(count) for name, (_, count) in segment.totals.items()})
    total = sum(segment.bytes for segment in segments) + sum(len(commit.encoded) for commit in commits)
    parts["other"] += total - parts.total()
    return Stats(
        documents=sum(segment.documents for segment in segments),
        deleted=sum(segment.deleted for segment in segments),
        bytes=total,
        generation=max(commit.generation for commit in commits),
        segments=segments,
        parts=dict((+parts).most_common()),
        fields=joint_schema(commits),
        tokens=dict(+tokens),
        metadata=commits[-1].metadata,
    )


def _part_of(section: str) -> str:
    return next((part for part in PARTS if section.startswith(part.removesuffix("s"))), "other")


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
    return replace(before, deleted=0, bytes=total, segments=after, parts=parts)
