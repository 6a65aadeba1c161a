"""A sharded index: ordinary indexes in subfolders, and a root manifest that names the commit of each.

magic | format u32 | msgpack [generation, [[folder, manifest], ...]] | CRC-32 of all that
"""

import contextlib
import re
from collections.abc import Sequence
from typing import NamedTuple, Self

from tinysearch.errors import CorruptIndexError, IndexNotFoundError
from tinysearch.schema import Field, unite_schemas
from tinysearch.segments.commit_point import CommitPoint, open_commit, open_newest
from tinysearch.segments.manifest import Manifest, seal, unseal
from tinysearch.store.container import corrupt
from tinysearch.store.directory import SHARDS, Directory, Location
from tinysearch.store.locations import directory_at

MAGIC = b"tinyshd\n"
MOST_SHARDS = 10_000
SHARD_FOLDER = re.compile(r"\d+-[0-9a-f]{16}\.shard")


class Shard(NamedTuple):
    folder: str
    manifest: bytes

    def files(self, root: Directory) -> set[str]:
        return Manifest.from_bytes(self.manifest, root.child(self.folder)).files


class Root(NamedTuple):
    """Generation 0, with no shards, marks a folder whose first build has yet to be published."""

    generation: int = 0
    shards: tuple[Shard, ...] = ()

    @classmethod
    def read(cls, directory: Directory) -> Self | None:
        """The root manifest, or None if the folder has none."""
        data = directory.find(SHARDS)
        return None if data is None else cls.from_bytes(data, directory)

    @classmethod
    def from_bytes(cls, data: bytes, directory: Directory) -> Self:
        generation, shards = unseal(MAGIC, data, directory, SHARDS)
        return cls(generation, tuple(Shard(*shard) for shard in shards))

    def to_bytes(self) -> bytes:
        return seal(MAGIC, self)

    def schema(self, directory: Directory) -> dict[str, Field]:
        """The fields of all the shards; a SchemaError where two disagree."""
        manifests = {shard.folder: Manifest.from_bytes(shard.manifest, directory) for shard in self.shards}
        return unite_schemas({folder: manifest.schema for folder, manifest in manifests.items()})

    def open(self, directory: Directory, previous: Sequence[CommitPoint] = ()) -> list[CommitPoint]:
        """The commit of each shard. Unchanged ones are `previous`'s."""
        known = previous if len(previous) == len(self.shards) else [None] * len(self.shards)
        return [
            open_commit(directory.child(shard.folder), shard.manifest, commit)
            for shard, commit in zip(self.shards, known, strict=True)
        ]


def shard_count(location: Location) -> int:
    """How many shards the index has: 0 for a single index, or none at all."""
    root = Root.read(directory_at(location))
    return len(root.shards) if root else 0


def open_commits(location: Location, previous: Sequence[CommitPoint] = ()) -> list[CommitPoint]:
    """The newest commit of a single index, or of each shard. Unchanged ones are `previous`'s."""
    directory = directory_at(location)
    while root := Root.read(directory):
        if not root.generation:
            raise IndexNotFoundError(f"The index at {directory.path} has no commit yet. Build it first.")
        try:
            return root.open(directory, previous)
        except (IndexNotFoundError, CorruptIndexError) as error:
            if Root.read(directory) != root:
                continue  # An update has cleared the files that it replaced.
            if isinstance(error, CorruptIndexError):
                raise
            raise corrupt(directory.path, "missing a shard's files") from error
    try:
        return [open_newest(directory, previous[0] if len(previous) == 1 else None)]
    except IndexNotFoundError:
        with contextlib.suppress(FileNotFoundError):
            if any(map(SHARD_FOLDER.fullmatch, directory.names())):
                if Root.read(directory):  # The first build has only just been published.
                    return open_commits(directory)
                raise corrupt(directory.path_of(SHARDS), "missing") from None
        raise
