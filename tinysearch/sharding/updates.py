"""Changes all the shards of an index at once.

A published shard never changes. An update works on a draft: a new folder of links to the shard's files.
So any attempt can fail or run twice, and swapping the root manifest shows all the drafts together.
"""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from tinysearch.errors import IndexNotFoundError, StorageError
from tinysearch.segments.manifest import Manifest, read_manifest
from tinysearch.segments.write.transaction import Counts
from tinysearch.sharding.root import SHARD_FOLDER, Root, Shard
from tinysearch.store.container import corrupt
from tinysearch.store.directory import MANIFEST, SHARDS, Directory, Location, new_name
from tinysearch.store.lease import LITTER, Lease, pending_name
from tinysearch.store.locations import directory_at
from tinysearch.writer import IndexWriter

PENDING = pending_name(SHARDS)
STAGING_FOLDER = re.compile(r"[0-9a-f]{16}\.staging")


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
        for name in Manifest.from_bytes(shard.manifest, self.root.child(shard.folder)).files:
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
        """Replace each shard with its draft, all at once."""
        drafts = [revision.draft for revision in revisions if revision.draft]
        if not drafts:
            return
        shards = (revision.draft or self.base.shards[number] for number, revision in enumerate(revisions))
        root = Root(self.base.generation + 1, tuple(shards))
        root.schema(self.directory)  # Shards that disagree could never be opened together.
        if not self.base.generation:
            self._lease.swap(
                self.base.to_bytes()
            )  # From here on, shards without a root manifest mean damage.
        self._lease.verify()
        for draft in drafts:
            self.directory.rename(f"{self.staging.folder}/{draft.folder}", draft.folder)
        self._lease.swap(root.to_bytes(), {shard.folder for shard in root.shards})

    def clear_unused(self) -> None:
        """Remove what the root manifest does not name."""
        names = self.directory.names()
        self._lease.verify()
        used = {shard.folder for shard in self._standing().shards}
        self.directory.remove(PENDING)
        for name in names:
            if STAGING_FOLDER.fullmatch(name) or (SHARD_FOLDER.fullmatch(name) and name not in used):
                # Renamed first, so that readers and straggling tasks find all of it or nothing.
                doomed = new_name("staging")
                with contextlib.suppress(StorageError):  # Windows refuses while a reader has a file mapped.
                    self.directory.rename(name, doomed)
                    self.directory.remove_child(doomed)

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
