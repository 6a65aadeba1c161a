"""The commits that one writer makes in a directory, and the clearing of files that none of them needs."""

import contextlib
import logging
from collections.abc import Set
from dataclasses import replace

from tinysearch.errors import IndexNotFoundError, SchemaError, StorageError
from tinysearch.schema import Text
from tinysearch.segments.commit_point import CommitPoint, open_commit
from tinysearch.segments.manifest import MAGIC, Manifest, read_manifest
from tinysearch.segments.segment import Segment
from tinysearch.store.directory import LOCK, MANIFEST, SHARDS, STAGING_FOLDER, Directory, is_data_file
from tinysearch.store.lease import LITTER, Lease, pending_name

PENDING = pending_name(MANIFEST)

log = logging.getLogger("tinysearch.commit")


class Commits:
    """Holds the lock. `last` is the commit that the writer builds on, and `directory` is where it writes."""

    def __init__(self, directory: Directory, lock_timeout: float) -> None:
        self._lease = lease_index(directory, lock_timeout)
        self.directory = self._lease.directory
        self.last = CommitPoint(self.directory, Manifest(), [])
        is_new = self._lease.manifest is None
        try:
            self._lease.mark(self.last.manifest.to_bytes)
            self.last = open_commit(self.directory, read_manifest(self.directory))
            self.clear_orphans(set())
        except BaseException:
            if is_new:
                self.close()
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
        entries, counts = tuple(s.entry for s in segments), tuple(s.live_count for s in segments)
        manifest = replace(manifest, entries=entries, counts=counts)
        if last.generation and standing is last.manifest and manifest.has_contents_of(standing):
            return
        manifest = manifest.succeeding(standing, self.directory)
        encoded = manifest.to_bytes()
        self._lease.swap(encoded, manifest.files)
        self.last = CommitPoint(self.directory, manifest, list(segments), encoded)
        log.info(
            "Commit %d of %s: %d documents in %d segments",
            *(manifest.generation, self.directory.path, sum(counts), len(counts)),
        )

    def clear_orphans(self, in_use: Set[str]) -> None:
        """Remove our files that no commit names. One that cannot go now goes another time."""
        with contextlib.suppress(StorageError, FileNotFoundError):
            if orphans := _unlisted(self.directory, in_use | self.last.manifest.files):
                self._lease.verify()
                _remove(self.directory, orphans - self._standing().files)

    def close(self) -> None:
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


def lease_index(directory: Directory, lock_timeout: float) -> Lease:
    """Lock a single index, or a new folder for one."""
    _refuse_published_shard(directory)
    return Lease(directory, MANIFEST, lock_timeout, _admit)


def remove_unlisted(directory: Directory, listed: Set[str]) -> None:
    """Remove the files and drafts of ours that are not listed. Only for the holder of a verified lease."""
    _remove(directory, _unlisted(directory, listed))


def _unlisted(directory: Directory, listed: Set[str]) -> set[str]:
    names = set(directory.names()) - listed
    return {name for name in names if is_data_file(name) or name == PENDING or STAGING_FOLDER.fullmatch(name)}


def _remove(directory: Directory, names: Set[str]) -> None:
    for name in sorted(names):
        (directory.remove_child if STAGING_FOLDER.fullmatch(name) else directory.remove)(name)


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
