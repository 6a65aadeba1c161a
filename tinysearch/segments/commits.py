"""The commits that one writer makes in a directory, and the clearing of files that none of them needs."""

import contextlib
from collections.abc import Set
from dataclasses import replace

from tinysearch.errors import IndexNotFoundError, SchemaError, StorageError
from tinysearch.schema import Text
from tinysearch.segments.commit_point import CommitPoint, open_commit
from tinysearch.segments.manifest import MAGIC, Manifest, read_manifest
from tinysearch.segments.segment import Segment
from tinysearch.store.directory import LOCK, MANIFEST, SHARDS, Directory, is_data_file
from tinysearch.store.lease import LITTER, Lease, pending_name

PENDING = pending_name(MANIFEST)


class Commits:
    """Holds the lock. `last` is the commit that the writer builds on, and `directory` is where it writes."""

    def __init__(self, directory: Directory, lock_timeout: float) -> None:
        _refuse_published_shard(directory)
        self._lease = Lease(directory, MANIFEST, lock_timeout, _admit)
        self.directory = self._lease.directory
        self.last = CommitPoint(self.directory, Manifest(), [])
        is_new = self._lease.manifest is None
        try:
            if is_new:
                # With a manifest in place before any segment, segments without one always mean damage.
                self._lease.swap(Manifest().to_bytes())
            self.last = open_commit(self.directory, read_manifest(self.directory))
            self.last.check_analyzers()
            self.clear_orphans(set())
        except BaseException:
            if is_new:
                self.release()
            else:
                self._lease.release()  # What could not be opened must stay as it is.
            raise

    def verify(self) -> None:
        """Raise StorageError if the index is no longer this writer's to change."""
        self._lease.verify()

    def publish(self, manifest: Manifest, segments: list[Segment]) -> None:
        """Make these segments, whose files are synced, the newest commit, unless `last` is just the same."""
        if self._lease.is_in_doubt:
            self._lease.verify()
        last, standing = self.last, self._standing()
        manifest = replace(manifest, generation=last.generation, entries=tuple(s.entry for s in segments))
        # Bytes have the last word: to Python, metadata of 1 equals metadata of True.
        if manifest == standing and last.generation and manifest.to_bytes() == last.encoded:
            return
        manifest = replace(manifest, generation=standing.generation + 1)
        encoded = manifest.to_bytes()
        self._lease.swap(encoded, manifest.files)
        self.last = CommitPoint(self.directory, manifest, list(segments), encoded)

    def clear_orphans(self, in_use: Set[str]) -> None:
        """Remove our files that no commit names. One that cannot go now goes another time."""
        with contextlib.suppress(StorageError, FileNotFoundError):
            names = {name for name in self.directory.names() if is_data_file(name) or name == PENDING}
            if orphans := names - in_use - self.last.manifest.files:
                self._lease.verify()
                for name in sorted(orphans - self._standing().files):
                    self.directory.remove(name)

    def release(self) -> None:
        """Clear up, and give up the lock. A new index that got no commit leaves nothing behind."""
        try:
            self.clear_orphans(set())
            with contextlib.suppress(StorageError, FileNotFoundError):  # The next writer clears up.
                self._remove_if_uncommitted()
        finally:
            self.last.segments = []  # Unmaps the files.
            self._lease.release()

    def _remove_if_uncommitted(self) -> None:
        if self.last.generation == 0 and not any(map(is_data_file, self.directory.names())):
            self._lease.verify()
            if self._standing().generation == 0:
                self._lease.remove_manifest()

    def _standing(self) -> Manifest:
        """The manifest in the directory. It is that of `last`, unless a commit failed after its swap."""
        encoded = self._lease.manifest
        if encoded is None or encoded == self.last.encoded:
            return self.last.manifest
        return Manifest.from_bytes(encoded, self.directory)


def check_searchable(manifest: Manifest) -> None:
    """Raise SchemaError if the default similarity would fail every search of this commit."""
    texts = [name for name, field in manifest.schema.items() if isinstance(field, Text)]
    for name in manifest.similarity.named_fields:
        if name not in texts:
            raise SchemaError(
                f"The similarity's per_field names {name!r}, which is not among the index's text fields "
                f"({', '.join(map(repr, texts)) or 'none yet'}). Correct the name, or declare the field."
            )


def _refuse_published_shard(directory: Directory) -> None:
    """The root manifest fixes each shard's commit: a later one would be unseen, and clear files it needs."""
    if place := directory.parent():
        root, name = place
        if name.endswith(".shard") and root.find(SHARDS) is not None:
            raise IndexNotFoundError(
                f"{directory.path} is one shard of an index. Update {root.path} as a whole."
            )


def _admit(directory: Directory) -> None:
    """Raise unless the directory holds a single index, or is free to become one."""
    names = set(directory.names())
    others = names - LITTER - {PENDING}
    if SHARDS in names or any(map(is_data_file, names)):
        read_manifest(directory)
    elif others and not (MANIFEST in names and (LOCK in names or read_manifest(directory).startswith(MAGIC))):
        raise IndexNotFoundError(
            f"{directory.path} is not an index, and holds other files, such as {min(others)!r}. "
            "Choose a new or empty folder for the index."
        )
