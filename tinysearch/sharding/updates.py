"""Changes all the shards of an index at once.

An update works on a draft of each shard: a new folder of links to the shard's files. So any attempt can fail
or run twice. The drafts' new files then move in beside the old ones, which keep their paths, and swapping the
root manifest shows them all together.
"""

import contextlib
import logging
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tinysearch.errors import IndexNotFoundError, StorageError
from tinysearch.segments.commits import remove_unlisted
from tinysearch.segments.manifest import read_manifest
from tinysearch.segments.write.transaction import Counts
from tinysearch.sharding.root import SHARD_FOLDER, Root, Shard
from tinysearch.store.container import corrupt
from tinysearch.store.directory import MANIFEST, SHARDS, STAGING_FOLDER, Directory, Location, new_name
from tinysearch.store.lease import LITTER, Lease, pending_name
from tinysearch.store.locations import directory_at
from tinysearch.writer import IndexWriter

PENDING = pending_name(SHARDS)

log = logging.getLogger("tinysearch.commit")


class Revision(NamedTuple):
    draft: Shard | None = None  # In the staging folder. None if nothing changed.
    counts: Counts = Counts()


class Staging(NamedTuple):
    """Where an update's drafts and scratch files lie. Any process that shares the directory can use it."""

    root: Directory
    folder: str  # It goes when the update ends.
    base: Root

    @property
    def directory(self) -> Directory:
        return self.root.child(self.folder)

    def revise(self, number: int, change: Callable[[IndexWriter], object], **settings: Any) -> Revision:
        """Apply `change` to a new draft of a shard. `settings` are the writer's."""
        name = f"{number}-{new_name('shard')}"
        draft, base = self.directory.child(name), self.base.shards[number] if self.base.shards else None
        draft.make()
        if base:
            self._copy(base, f"{self.folder}/{name}")
        with IndexWriter(draft, **settings) as writer:
            change(writer)
        revised = Shard(name, read_manifest(draft))
        return Revision(None if base and base.manifest == revised.manifest else revised, writer.counts)

    def _copy(self, shard: Shard, target: str) -> None:
        for name in shard.files(self.root):
            try:
                self.root.link(f"{shard.folder}/{name}", f"{target}/{name}")
            except FileNotFoundError as error:
                raise corrupt(error.filename, "missing") from None
        with self.root.create(f"{target}/{MANIFEST}") as write:
            write(shard.manifest)


class Update:
    """A change to a sharded index, in progress. `base` is what it builds on."""

    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self.directory = lease.directory
        self.base = self._standing()
        self.staging = Staging(self.directory, new_name("staging"), self.base)

    @property
    def shards(self) -> int:
        """How many an existing index has."""
        if not self.base.shards:
            raise self.directory.not_found()
        return len(self.base.shards)

    def publish(self, revisions: Sequence[Revision]) -> None:
        """Bring each shard to the state of its draft, all at once."""
        drafts = {number: revision.draft for number, revision in enumerate(revisions) if revision.draft}
        if not drafts:
            return
        old = self.base.shards or tuple(drafts.values())
        shards = (Shard(shard.folder, drafts.get(number, shard).manifest) for number, shard in enumerate(old))
        root = Root(self.base.generation + 1, tuple(shards))
        root.schema(self.directory)  # Shards that disagree could never be opened together.
        self.mark()
        self._lease.verify()
        for number, draft in drafts.items():
            if self.base.shards:
                self._move_in(draft, self.base.shards[number])
            else:
                self.directory.rename(f"{self.staging.folder}/{draft.folder}", draft.folder)
        self.swap(root.to_bytes())

    def mark(self) -> None:
        """Call this before the first shard's folder appears."""
        self._lease.mark(Root().to_bytes)

    def swap(self, encoded: bytes) -> None:
        """Replace the root manifest. The files that it names are durable in their shards' folders."""
        root = Root.from_bytes(encoded, self.directory)
        self._lease.swap(encoded, {shard.folder for shard in root.shards})
        log.info("Commit %d of %s: %d shards", root.generation, self.directory.path, len(root.shards))

    def clear_unused(self) -> None:
        """Remove what the root manifest does not name."""
        names = self.directory.names()
        self._lease.verify()
        used = {shard.folder: shard for shard in self._standing().shards}
        self.directory.remove(PENDING)
        for name in names:
            if name in used:
                with contextlib.suppress(StorageError):
                    self._tidy(used[name])
            elif STAGING_FOLDER.fullmatch(name) or SHARD_FOLDER.fullmatch(name):
                # Renamed first, so that readers and straggling tasks find all of it or nothing.
                doomed = new_name("staging")
                with contextlib.suppress(StorageError):  # Windows refuses while a reader has a file mapped.
                    self.directory.rename(name, doomed)
                    self.directory.remove_child(doomed)

    def _move_in(self, draft: Shard, shard: Shard) -> None:
        for name in sorted(draft.files(self.directory) - shard.files(self.directory)):
            self.directory.rename(f"{self.staging.folder}/{draft.folder}/{name}", f"{shard.folder}/{name}")
        self.directory.child(shard.folder).sync()

    def _tidy(self, shard: Shard) -> None:
        """Renew the folder's copy of its manifest. That tells a reader why the old files are then gone."""
        folder, pending = self.directory.child(shard.folder), pending_name(MANIFEST)
        if folder.find(MANIFEST) != shard.manifest:
            with folder.create(pending) as write:
                write(shard.manifest)
            folder.rename(pending, MANIFEST)
            folder.sync()
        remove_unlisted(folder, shard.files(self.directory))

    def _standing(self) -> Root:
        encoded = self._lease.manifest
        return Root() if encoded is None else Root.from_bytes(encoded, self.directory)


@contextlib.contextmanager
def updating(location: Location, lock_timeout: float = 5.0) -> Iterator[Update]:
    """Lock a sharded index, or a new folder for one. Whatever is not published in the block is dropped."""
    lease = Lease(directory_at(location), SHARDS, lock_timeout, _admit)
    try:
        update = Update(lease)
        try:
            update.clear_unused()
            update.staging.directory.make()
            yield update
        except Exception:
            lease.verify()  # If the index was moved or replaced, that is the cause to report.
            raise
        finally:
            with contextlib.suppress(OSError):  # The next update tries again.
                update.clear_unused()
    finally:
        lease.release()


def _admit(directory: Directory) -> None:
    """Raise unless the directory holds a sharded index, or is free to become one."""
    names = directory.names()
    if Root.read(directory):
        return
    if MANIFEST in names:
        raise IndexNotFoundError(
            f"{directory.path} is a single index. Update it without shards, or give a new path."
        )
    if any(map(SHARD_FOLDER.fullmatch, names)):
        raise corrupt(directory.path_of(SHARDS), "missing")
    if not all(map(STAGING_FOLDER.fullmatch, set(names) - LITTER - {PENDING})):
        raise IndexNotFoundError(
            f"{directory.path} holds other files, and no index. Give a new or empty folder."
        )
