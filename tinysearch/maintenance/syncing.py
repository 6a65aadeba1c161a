"""Brings a copy of an index up to its source's newest commit, by sending only the files that it lacks."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from tinysearch.errors import CorruptIndexError, IndexNotFoundError, StorageError
from tinysearch.segments.commit_point import CommitPoint
from tinysearch.segments.commits import lease_index, remove_unlisted
from tinysearch.segments.copying import copy_file
from tinysearch.segments.manifest import Entry, File, Manifest, read_manifest
from tinysearch.segments.progress import Progress, check_progress, counting
from tinysearch.segments.room import require_room
from tinysearch.segments.segment import Segment
from tinysearch.sharding.root import Root, open_commits
from tinysearch.sharding.updates import updating
from tinysearch.store.directory import MANIFEST, SHARDS, Directory, Location
from tinysearch.store.locations import directory_at

Publish = Callable[["Snapshot"], None]


@dataclass(frozen=True)
class Synced:
    """What was copied, the manifest included. Nothing, if the copy was up to date."""

    files: int
    bytes: int


class Snapshot(NamedTuple):
    """The source's newest commit. Its files are mapped, so a writer there may remove them."""

    path: str
    encoded: bytes  # The manifest, or the root manifest.
    commits: list[CommitPoint]
    folders: list[str]  # The shards', if it has any.

    @classmethod
    def of(cls, directory: Directory) -> Self:
        while True:
            encoded, commits = directory.find(SHARDS), open_commits(directory)
            if encoded is None and commits[0].directory is directory:
                return cls(directory.path, commits[0].encoded, commits, [])
            shards = Root.from_bytes(encoded, directory).shards if encoded else ()
            if encoded and [shard.manifest for shard in shards] == [commit.encoded for commit in commits]:
                return cls(directory.path, encoded, commits, [shard.folder for shard in shards])


def sync(
    source: Location, destination: Location, *, lock_timeout: float = 5.0, progress: Progress | None = None
) -> Synced:
    """Make `destination`, a new folder or an earlier copy, the same as the newest commit of `source`.

    A writer may go on at the source, and readers at the destination, who see the change all at once.
    """
    report, origin, target = check_progress(progress), directory_at(source), directory_at(destination)
    snapshot = Snapshot.of(origin)
    _check_is_copy(target, snapshot)  # Before it is so much as locked.
    receiving = _receiving_shards if snapshot.folders else _receiving_single
    with receiving(target, lock_timeout) as (directory, publish):
        snapshot = Snapshot.of(origin)  # Another sync may have held the lock, and gone further.
        _check_is_copy(directory, snapshot)
        sizes = _copy_lacking(snapshot, directory, report)
        if directory.find(SHARDS if snapshot.folders else MANIFEST) != snapshot.encoded:
            publish(snapshot)
            sizes.append(len(snapshot.encoded))
    return Synced(len(sizes), sum(sizes))


@contextlib.contextmanager
def _receiving_single(target: Directory, lock_timeout: float) -> Iterator[tuple[Directory, Publish]]:
    lease = lease_index(target, lock_timeout)

    def clear() -> None:
        lease.verify()
        remove_unlisted(lease.directory, Manifest.from_bytes(read_manifest(lease.directory), target).files)

    try:
        lease.mark(Manifest().to_bytes)
        clear()
        yield lease.directory, lambda new: lease.swap(new.encoded, new.commits[0].manifest.files)
    finally:
        try:
            with contextlib.suppress(OSError, IndexNotFoundError):  # The next sync tries again.
                clear()
        finally:
            lease.release()


@contextlib.contextmanager
def _receiving_shards(target: Directory, lock_timeout: float) -> Iterator[tuple[Directory, Publish]]:
    with updating(target, lock_timeout) as update:
        update.mark()
        yield update.directory, lambda new: update.swap(new.encoded)


def _copy_lacking(snapshot: Snapshot, directory: Directory, progress: Progress) -> list[int]:
    """Return the sizes of the files."""
    folders = list(map(directory.child, snapshot.folders)) or [directory]
    lacking = [
        (segment, file, folder)
        for commit, folder in zip(snapshot.commits, folders, strict=True)
        for segment in commit.segments
        for file in _lacking(segment.entry, folder)
    ]
    tick = counting(progress, total := sum(file.size for _, file, _ in lacking))
    require_room(directory, total, "The copy")
    for folder in folders:
        folder.make()
    for segment, file, folder in lacking:
        copy_file(segment, file, folder, tick)
    for folder in dict.fromkeys(folder for _, _, folder in lacking):
        folder.sync()
    return [file.size for _, file, _ in lacking]


def _lacking(entry: Entry, folder: Directory) -> list[File]:
    """The entry's files that the folder lacks, or that will not open. Only `check` reads them through."""

    def opens(entry: Entry) -> bool:
        try:
            Segment.open(folder, entry)
        except (FileNotFoundError, CorruptIndexError):
            return False
        return True

    if opens(entry):
        return []
    return [file for file in entry if file and (file is entry.deletes or not opens(Entry(file, None)))]


def _check_is_copy(directory: Directory, source: Snapshot) -> None:
    """Raise if the directory holds a commit that is not in the source's past."""
    root, encoded = Root.read(directory), directory.find(MANIFEST)
    held = [shard.manifest for shard in root.shards] if root else [encoded] if encoded else []
    ours = [Manifest.from_bytes(each, directory) for each in held]
    theirs = [commit.manifest for commit in source.commits]
    if not any(manifest.generation for manifest in ours):
        return
    pairs = list(zip(ours, theirs, strict=False))
    is_same = all(old.lineage.identity == new.lineage.identity for old, new in pairs)
    is_behind = all(old.generation <= new.generation for old, new in pairs)
    if is_same:
        is_behind &= all(new.lineage.includes(old.lineage) for old, new in pairs)
    elif not any(old.lineage.places for old in ours):  # Format 1 has only its files to be known by.
        is_same = any(old.files & new.files for old, new in pairs)
    if not is_same or len(ours) != len(theirs) or bool(root) != bool(source.folders):
        raise StorageError(
            f"{directory.path} holds another index than {source.path}.",
            advice="Sync to a new folder, or remove that one.",
        )
    if not is_behind:
        raise StorageError(
            f"{directory.path} has commits that {source.path} lacks, which a sync would undo.",
            advice="The source comes first. To go back to its state, sync to a new folder.",
        )
