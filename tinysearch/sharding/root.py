"""A sharded index: ordinary indexes in subfolders, and a root manifest that names the commit of each.

    magic | format u32 | msgpack [generation, [[folder, manifest], ...]] | CRC-32 of all that

A published shard never changes. An update works on a draft: a new folder of hard links to the shard's files.
So any attempt can fail or run twice, and swapping the root manifest shows all the drafts at once.
"""

import contextlib
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from tinysearch.errors import CorruptIndexError, IndexNotFoundError
from tinysearch.schema import Field, unite_schemas
from tinysearch.segments.commit_point import CommitPoint, open_commit, open_newest
from tinysearch.segments.commits import IGNORED
from tinysearch.segments.manifest import Manifest, damaged, read_manifest, seal, unseal
from tinysearch.store.directory import LOCK, MANIFEST, SHARDS, Directory, Path, new_name

MAGIC = b"tinyshd\n"
PENDING = "shards.pending"
MOST_SHARDS = 10_000
SHARD_FOLDER = re.compile(r"\d+-[0-9a-f]{16}\.shard")
STAGING_FOLDER = re.compile(r"[0-9a-f]{16}\.staging")


class Shard(NamedTuple):
    folder: str
    manifest: bytes


class Root(NamedTuple):
    """Generation 0, with no shards, marks a folder whose first build has yet to be published."""

    generation: int = 0
    shards: tuple[Shard, ...] = ()

    @classmethod
    def read(cls, directory: Directory) -> Self | None:
        """The root manifest, or None if the folder has none."""
        try:
            data = directory.read(SHARDS)
        except FileNotFoundError:
            return None
        generation, shards = unseal(MAGIC, data, directory, SHARDS)
        return cls(generation, tuple(Shard(*shard) for shard in shards))

    def schema(self, directory: Directory) -> dict[str, Field]:
        """The fields of all the shards; a SchemaError where two disagree."""
        manifests = {shard.folder: Manifest.from_bytes(shard.manifest, directory) for shard in self.shards}
        return unite_schemas({folder: manifest.schema for folder, manifest in manifests.items()})


def shard_count(path: Path) -> int:
    """How many shards the index has: 0 for a plain index, or none at all."""
    root = Root.read(Directory(path))
    return len(root.shards) if root else 0


def open_commits(path: Path, previous: Sequence[CommitPoint] = ()) -> list[CommitPoint]:
    """The newest commit: one snapshot for a plain index, or one a shard. Unchanged ones are `previous`'s."""
    directory = Directory(path)
    while root := Root.read(directory):
        if not root.generation:
            raise IndexNotFoundError(f"The index at {directory.path} has no commit yet. Build it first.")
        known: Sequence[CommitPoint | None] = previous
        if len(known) != len(root.shards):
            known = [None] * len(root.shards)
        try:
            return [
                open_commit(directory.path_of(shard.folder), shard.manifest, snapshot)
                for shard, snapshot in zip(root.shards, known, strict=True)
            ]
        except (IndexNotFoundError, CorruptIndexError) as error:
            if Root.read(directory) != root:
                continue  # An update has cleared the shards that it replaced.
            if isinstance(error, CorruptIndexError):
                raise
            raise damaged(directory.path, "missing a shard's files") from error
    try:
        return [open_newest(path, previous[0] if len(previous) == 1 else None)]
    except IndexNotFoundError:
        if os.path.isdir(path) and any(map(SHARD_FOLDER.fullmatch, directory.names())):
            if Root.read(directory):  # The first build has only just been published.
                return open_commits(path)
            raise damaged(directory.path_of(SHARDS), "missing") from None
        raise


class Update(NamedTuple):
    """A change to a sharded index, in progress. Any process that shares the file system can draft for it."""

    path: str
    staging: str  # The folder for drafts and scratch files. It goes when the update ends.
    base: Root

    def draft(self, number: int) -> str:
        """The path of a new, private copy of a shard, for a writer to change."""
        draft = Directory(os.path.join(self.staging, f"{number}-{new_name('shard')}"))
        with draft.reporting("create", draft.path):
            os.mkdir(draft.path)  # Not `make`: a straggler must not revive an update that has ended.
        if self.base.shards:
            shard = self.base.shards[number]
            source = Directory(os.path.join(self.path, shard.folder))
            for name in Manifest.from_bytes(shard.manifest, source).files:
                _link(source, draft, name)
            with draft.create(MANIFEST) as write:
                write(shard.manifest)
            draft.sync()
        return draft.path

    def publish(self, drafts: Sequence[str | None]) -> None:
        """Replace each shard with its draft, all at once. None keeps a shard as it is."""
        if not any(drafts):
            return
        directory = Directory(self.path)
        shards = (
            Shard(os.path.basename(draft), read_manifest(Directory(draft)))
            if draft
            else self.base.shards[number]
            for number, draft in enumerate(drafts)
        )
        root = Root(self.base.generation + 1, tuple(shards))
        root.schema(directory)  # Shards that disagree could never be opened together.
        if not self.base.generation:
            _write_root(directory, self.base)  # From here on, shards without a root manifest mean damage.
        for draft in filter(None, drafts):
            directory.rename(os.path.relpath(draft, self.path), os.path.basename(draft))
        _write_root(directory, root)


@contextlib.contextmanager
def updating(path: Path, lock_timeout: float = 5.0) -> Iterator[Update]:
    """Lock a sharded index, or a new folder for one. Whatever is not published in the block is dropped."""
    directory = Directory(path)
    made = directory.make()
    _read_base(directory)  # Refuses a folder that is not ours before a lock file appears in it.
    release = directory.lock(lock_timeout)
    try:
        base = _read_base(directory)
        try:
            _clear_unused(directory)
            staging = Directory(directory.path_of(new_name("staging")))
            staging.make()
            yield Update(directory.path, staging.path, base)
        finally:
            with contextlib.suppress(OSError):  # The next update tries again.
                _clear_unused(directory)
    finally:
        with contextlib.suppress(OSError):
            if directory.names() == [LOCK]:
                directory.remove(LOCK)  # While it is held: afterwards it may be the next update's.
        release()
        directory.unmake(made)


def _read_base(directory: Directory) -> Root:
    names = directory.names()
    if root := Root.read(directory):
        return root
    if MANIFEST in names:
        raise IndexNotFoundError(
            f"{directory.path} is a single index. Update it without shards, or give a new path."
        )
    if any(map(SHARD_FOLDER.fullmatch, names)):
        raise damaged(directory.path_of(SHARDS), "missing")
    if not all(map(STAGING_FOLDER.fullmatch, set(names) - IGNORED - {PENDING})):
        raise IndexNotFoundError(
            f"{directory.path} holds other files, and no index. Give a new or empty folder."
        )
    return Root()


def _write_root(directory: Directory, root: Root) -> None:
    with directory.create(PENDING) as write:
        write(seal(MAGIC, root))
    directory.sync()
    directory.rename(PENDING, SHARDS)
    directory.sync()


def _link(source: Directory, target: Directory, name: str) -> None:
    try:
        os.link(source.path_of(name), target.path_of(name))
    except FileNotFoundError:
        raise damaged(source.path_of(name), "missing") from None
    except OSError:  # The file system has no hard links.
        with target.create(name) as write:
            write(source.map(name))


def _clear_unused(directory: Directory) -> None:
    """Remove what the root manifest does not name."""
    directory.sync()  # A swap that failed halfway must not be undone by a crash once the old shards are gone.
    used = {shard.folder for shard in (Root.read(directory) or Root()).shards}
    directory.remove(PENDING)
    for name in directory.names():
        if STAGING_FOLDER.fullmatch(name) or (SHARD_FOLDER.fullmatch(name) and name not in used):
            # Renamed first, so that readers and straggling tasks find all of it or nothing.
            doomed = new_name("staging")
            with contextlib.suppress(OSError):  # Windows refuses while a reader has a file mapped.
                directory.rename(name, doomed)
                shutil.rmtree(directory.path_of(doomed))
