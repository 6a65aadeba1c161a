"""Writes several indexes as a new one."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from tinysearch.errors import StorageError
from tinysearch.maintenance.measuring import Change, measure
from tinysearch.schema import check_same_rules
from tinysearch.segments.commit_point import CommitPoint, joint_schema
from tinysearch.segments.commits import Commits, check_searchable
from tinysearch.segments.merge.manager import size_of, without_ids
from tinysearch.segments.merge.merger import merge_segments
from tinysearch.segments.progress import Progress, check_progress
from tinysearch.segments.room import require_room, room_to_merge
from tinysearch.segments.segment import Segment
from tinysearch.sharding.root import open_commits
from tinysearch.store.directory import Location, new_name
from tinysearch.store.locations import directories_at, directory_at


def merge(
    sources: Location | Sequence[Location],
    destination: Location,
    *,
    lock_timeout: float = 5.0,
    progress: Progress | None = None,
) -> Change:
    """Write the sources' documents, in order, as a new index of one segment. A later source wins an id.

    Each source is read at one commit, so with a single source this is a consistent backup of a live index.
    The default similarity and the metadata are the last source's.
    """
    report, directory = check_progress(progress), directory_at(destination)
    merged = [commit for source in directories_at(sources) for commit in open_commits(source)]
    for commit in merged:
        commit.check_analyzers()  # The new manifest vouches for the terms.
    manifest = replace(merged[-1].manifest, schema=joint_schema(merged), postponed_bytes=0)
    check_same_rules({commit.path: commit.schema for commit in merged})
    check_searchable(manifest)
    commits = Commits(directory, lock_timeout)
    try:
        if commits.last.generation:
            raise StorageError(f"{directory.path} already holds an index. Merge into a new folder.")
        inputs = _without_replaced(merged)
        require_room(commits.directory, room_to_merge([inputs]), "Merging")
        total = int(sum(size_of(segment).live_bytes for segment in inputs))

        def tick(written: int) -> None:
            report(min(written, total), total)

        write = partial(merge_segments, commits.directory, new_name("segment"), inputs, manifest.schema, tick)
        commits.publish(manifest, [write()] if inputs else [])
        tick(total)
        return Change(measure(merged), measure([commits.last]))
    finally:
        commits.close()


def without_ids_of(later: list[Segment], segments: list[Segment]) -> list[Segment]:
    """The segments, less each document whose id is live in a later one."""
    for segment in later if segments else []:
        for docs in segment.live_documents(window=1 << 20):
            segments = without_ids(segments, segment.ids.read_joined(docs))
    return [segment for segment in segments if segment.live_count]


def _without_replaced(commits: list[CommitPoint]) -> list[Segment]:
    kept: list[Segment] = []
    for commit in commits:
        kept = [*without_ids_of(commit.segments, kept), *commit.segments]
    return kept
