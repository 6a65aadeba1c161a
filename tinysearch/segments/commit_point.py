"""One commit, opened for reading with no lock."""

from collections.abc import Iterable, Sequence
from typing import Any

from tinysearch.errors import IndexNotFoundError
from tinysearch.schema import Field, unite_schemas
from tinysearch.segments.manifest import Manifest, damaged, read_manifest
from tinysearch.segments.segment import Segment
from tinysearch.store.directory import Directory, Path


class CommitPoint:
    """A commit's segments, in the order of adding. `encoded` is its manifest as it lies on disk."""

    def __init__(self, path: str, manifest: Manifest, segments: list[Segment], encoded: bytes = b"") -> None:
        self.path = path
        self.manifest = manifest
        self.encoded = encoded
        self.segments = segments
        self.generation = manifest.generation
        self.schema = manifest.schema
        self.similarity = manifest.similarity
        self.metadata = manifest.metadata

    def __reduce__(self) -> tuple[Any, ...]:
        return open_commit, (self.path, self.encoded)


class CommitGoneError(IndexNotFoundError):
    """A later commit has replaced the one that was asked for, and its files are cleared."""


def open_newest(path: Path, previous: CommitPoint | None = None) -> CommitPoint:
    """The newest commit. It shares unchanged segments with `previous`, or is `previous` if that is newest."""
    directory = Directory(path)
    while True:
        try:
            snapshot = open_commit(path, read_manifest(directory), previous)
        except CommitGoneError:
            continue
        if snapshot.generation == 0:
            raise IndexNotFoundError(f"The index at {directory.path} has no commit yet. Commit to it first.")
        return snapshot


def open_commit(path: Path, encoded: bytes, previous: CommitPoint | None = None) -> CommitPoint:
    """The commit with this manifest, newest or not."""
    if previous is not None and previous.encoded == encoded:
        return previous
    directory = Directory(path)
    manifest = Manifest.from_bytes(encoded, directory)
    try:
        segments = _open_segments(directory, manifest, previous.segments if previous else [])
    except FileNotFoundError as error:
        if read_manifest(directory) == encoded:
            raise damaged(error.filename, "missing") from None
        raise CommitGoneError(
            f"Commit {manifest.generation} of {directory.path} has been replaced, and its files are gone. "
            "Refresh the searcher, or open the index by its path."
        ) from None
    return CommitPoint(directory.path, manifest, segments, encoded)


def _open_segments(directory: Directory, manifest: Manifest, known: Sequence[Segment]) -> list[Segment]:
    unchanged = {segment.entry: segment for segment in known}
    sources = {segment.source.file: segment.source for segment in known}
    return [
        unchanged.get(entry) or Segment.open(directory, entry, sources.get(entry.segment))
        for entry in manifest.entries
    ]


def joint_schema(snapshots: Iterable[CommitPoint]) -> dict[str, Field]:
    """The fields of all the snapshots; a SchemaError where two disagree."""
    return unite_schemas({snapshot.path: snapshot.schema for snapshot in snapshots})
