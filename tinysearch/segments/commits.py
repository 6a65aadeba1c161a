"""A writer's hold on a folder: the lock, the order of writes that makes a commit atomic, and clearing up."""

import contextlib
import os
from collections.abc import Set
from dataclasses import replace

from tinysearch.errors import IndexNotFoundError, StorageError
from tinysearch.segments.commit_point import CommitPoint, open_commit
from tinysearch.segments.manifest import MAGIC, Manifest, read_manifest
from tinysearch.store.directory import LOCK, MANIFEST, PENDING_MANIFEST, SHARDS, Directory, is_data_file

# What a folder may hold and still count as empty: a first writer's traces, and the system's own litter.
IGNORED = frozenset({LOCK, PENDING_MANIFEST, ".DS_Store", "lost+found"})


def _refuse_published_shard(directory: Directory) -> None:
    """The root manifest fixes each shard's commit: a later one would be unseen, and clear files it needs."""
    root, name = os.path.split(directory.path)
    if name.endswith(".shard") and os.path.isfile(os.path.join(root, SHARDS)):
        raise IndexNotFoundError(f"{directory.path} is one shard of an index. Update {root} as a whole.")


class Commits:
    """`last` is the commit that the writer builds on."""

    def __init__(self, directory: Directory, lock_timeout: float) -> None:
        self._directory = directory
        _refuse_published_shard(directory)
        self._made = directory.make()
        self._find_manifest()  # Before the lock, which is a file: a stranger's folder must stay as it is.
        self._unlock = directory.lock(lock_timeout)
        try:
            self.last = open_commit(directory.path, self._find_manifest() or self._mark_as_index())
            directory.sync()  # The last writer may have died between its rename and its sync.
            self._newest = self.last.manifest  # After a failed commit, it may be that one.
            self._in_doubt = False  # Whether the folder may hold another manifest, or lose this one.
            self.clear_orphans(set())
        except BaseException:
            self._unlock()
            raise

    def publish(self, snapshot: CommitPoint) -> None:
        """Make this change to `last`, whose files are written and synced, the newest commit."""
        self._settle()
        last = self.last
        is_newest = last.generation == self._newest.generation > 0
        # Bytes have the last word: to Python, metadata of 1 equals metadata of True.
        if is_newest and snapshot.manifest == last.manifest and snapshot.manifest.to_bytes() == last.encoded:
            return
        manifest = replace(snapshot.manifest, generation=self._newest.generation + 1)
        encoded = manifest.to_bytes()
        self._write_manifest(encoded)
        self.last = CommitPoint(last.path, manifest, snapshot.segments, encoded)
        self._newest, self._in_doubt = manifest, False

    def clear_orphans(self, in_use: Set[str]) -> None:
        """Remove our files that no commit names. One that cannot go now goes another time."""
        names = [name for name in self._directory.names() if is_data_file(name) or name == PENDING_MANIFEST]
        kept = in_use | self.last.manifest.files
        if orphans := set(names) - kept:
            self._settle()
            for name in sorted(orphans - self._newest.files):
                self._directory.remove(name)

    def release(self) -> None:
        """Clear up, and give up the lock. A new index that got no commit leaves nothing behind."""
        try:
            with contextlib.suppress(StorageError):  # The next writer clears up.
                self._settle()
                self.clear_orphans(set())
                if self._newest.generation == 0 and not any(map(is_data_file, self._directory.names())):
                    self._directory.sync()  # Or a power cut could bring back segments without a manifest.
                    self._remove_index()
        finally:
            self.last = CommitPoint(
                self.last.path, self.last.manifest, [], self.last.encoded
            )  # Unmaps the files.
            self._unlock()

    def _remove_index(self) -> None:
        for name in (PENDING_MANIFEST, MANIFEST, LOCK):
            self._directory.remove(name)
        self._directory.unmake(self._made)

    def _find_manifest(self) -> bytes | None:
        """None if the folder is free to become an index."""
        names = set(self._directory.names()) - IGNORED
        if not names:
            return None
        if SHARDS in names or any(map(is_data_file, names)):
            return read_manifest(self._directory)
        if MANIFEST in names:
            encoded = read_manifest(self._directory)
            if encoded.startswith(MAGIC) or LOCK in self._directory.names():
                return encoded
        raise IndexNotFoundError(
            f"{self._directory.path} is not an index, and holds other files, such as {min(names)!r}. "
            "Choose a new or empty folder for the index."
        )

    def _mark_as_index(self) -> bytes:
        """With a manifest in place before any segment, segments without one always mean damage."""
        encoded = Manifest().to_bytes()
        try:
            self._write_manifest(encoded)
        except BaseException:
            self._remove_index()
            raise
        return encoded

    def _write_manifest(self, encoded: bytes) -> None:
        with self._directory.create(PENDING_MANIFEST) as write:
            write(encoded)
        self._directory.sync()  # The names of the new files, before the manifest that needs them.
        self._in_doubt = True
        self._directory.rename(PENDING_MANIFEST, MANIFEST)
        self._directory.sync()

    def _settle(self) -> None:
        """After a failed commit, learn which manifest stands, and make sure it stays."""
        if self._in_doubt:
            self._newest = Manifest.from_bytes(read_manifest(self._directory), self._directory)
            self._directory.sync()
            self._in_doubt = False
