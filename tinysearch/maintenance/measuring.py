"""What an index holds, read from its manifests and tables of contents."""

import os
from collections import Counter
from dataclasses import dataclass
from typing import Any

from tinysearch.schema import Field
from tinysearch.segments.commit_point import CommitPoint, joint_schema
from tinysearch.sharding.root import SHARD_FOLDER, open_commits
from tinysearch.store.directory import Location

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
    postponed_bytes: int  # The free space that a merge was waiting for at the last commit, or 0.
    shards: list[SegmentStats]  # The sums for each shard. A single index has none.


@dataclass(frozen=True)
class Change:
    before: Stats
    after: Stats


def stats(path: Location) -> Stats:
    """Describe the newest commit, without reading its documents."""
    return measure(open_commits(path))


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
        postponed_bytes=max(commit.manifest.postponed_bytes for commit in commits),
        shards=[_measure_shard(commit) for commit in commits if SHARD_FOLDER.fullmatch(_name_of(commit))],
    )


def _name_of(commit: CommitPoint) -> str:
    return os.path.basename(commit.path)


def _measure_shard(commit: CommitPoint) -> SegmentStats:
    live, every = (sum(s.live_count for s in commit.segments), sum(s.size for s in commit.segments))
    size = len(commit.encoded) + sum(file.size for entry in commit.manifest.entries for file in entry if file)
    return SegmentStats(_name_of(commit), live, every - live, size)


def _part_of(section: str) -> str:
    return next((part for part in PARTS if section.startswith(part.removesuffix("s"))), "other")
