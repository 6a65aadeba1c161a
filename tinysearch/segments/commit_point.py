"""One commit, opened for reading with no lock."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from tinysearch.errors import IndexNotFoundError
from tinysearch.schema import Field, unite_schemas
from tinysearch.segments.manifest import Manifest, read_manifest
from tinysearch.segments.segment import Segment
from tinysearch.store.container import corrupt
from tinysearch.store.directory import Directory


class CommitPoint:
    """A commit's segments, in the order of adding. `encoded` is its manifest as it lies on disk."""

    def __init__(
        self, directory: Directory, manifest: Manifest, segments: list[Segment], encoded: bytes = b""
    ) -> None:
        self.directory = directory
        self.path = directory.path
        self.manifest = manifest
        self.encoded = encoded
        self.segments = segments
        self.generation = manifest.generation
        self.schema = manifest.schema
        self.similarity = manifest.similarity
        self.metadata = manifest.metadata

    def __reduce__(self) -> tuple[Any, ...]:
        return open_commit, (self.directory, self.encoded)

    def check_analyzers(self) -> None:
        """Raise unless text gives the terms here that it gave to the index. Reading documents needs none."""
        self.manifest.check_analyzers(self.path)


class CommitGoneError(IndexNotFoundError):
    """A later commit has replaced the one that was asked for, and its files are cleared."""


def open_newest(directory: Directory, previous: CommitPoint | None = None) -> CommitPoint:
    """The newest commit. It shares unchanged segments with `previous`, or is `previous` if that is newest."""
    while True:
        try:
            commit = open_commit(directory, read_manifest(directory), previous)
        except CommitGoneError:
            continue
        if commit.generation == 0:
            raise IndexNotFoundError(f"The index at {directory.path} has no commit yet. Commit to it first.")
        return commit


def open_commit(directory: Directory, encoded: bytes, previous: CommitPoint | None = None) -> CommitPoint:
    """The commit with this manifest, newest or not. Its checksums refuse the files of any other index."""
    # A damaged file is opened afresh, since a backup may have taken its place.
    known = [s for s in previous.segments if not s.mapped.container.damage] if previous else []
    if previous and previous.encoded == encoded and len(known) == len(previous.segments):
        return previous
    manifest = Manifest.from_bytes(encoded, directory)
    try:
        segments = _open_segments(directory, manifest, known)
    except FileNotFoundError as error:
        if read_manifest(directory) == encoded:
            raise corrupt(error.filename, "missing") from None
        raise CommitGoneError(
            f"Commit {manifest.generation} of {directory.path} has been replaced, and its files are gone. "
            "Refresh the searcher, or open the index by its path."
        ) from None
    return CommitPoint(directory, manifest, segments, encoded)


def _open_segments(directory: Directory, manifest: Manifest, known: Sequence[Segment]) -> list[Segment]:
    unchanged = {segment.entry: segment for segment in known}
    mapped = {segment.mapped.file: segment.mapped for segment in known}
    return [
        unchanged.get(entry) or Segment.open(directory, entry, mapped.get(entry.segment))
        for entry in manifest.entries
    ]


def joint_schema(commits: Iterable[CommitPoint]) -> dict[str, Field]:
    """The fields of all the commits; a SchemaError where two disagree."""
    return unite_schemas({commit.path: commit.schema for commit in commits})


def join_commits(commits: Sequence[CommitPoint]) -> CommitPoint:
    """The segments of several commits, such as an index's shards, as those of one that was never written."""
    segments = [segment for commit in commits for segment in commit.segments]
    entries = tuple(segment.entry for segment in segments)
    manifest = replace(commits[0].manifest, entries=entries, schema=joint_schema(commits))
    return CommitPoint(commits[0].directory, manifest, segments)
