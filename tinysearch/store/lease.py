"""A writer's hold on a directory, and the one way in which a manifest is replaced."""

import contextlib
import time
from collections.abc import Callable, Set

from tinysearch.errors import LockedIndexError, StorageError
from tinysearch.parameters import check_setting
from tinysearch.store.directory import LOCK, Directory, Lock

POLL_SECONDS = 0.02
LITTER = frozenset({LOCK, ".DS_Store", "lost+found"})  # A folder that holds only these counts as empty.


def pending_name(name: str) -> str:
    """What the next manifest is called until it is swapped in."""
    return f"{name}.pending"


class Lease:
    """Locks a directory, which it creates if need be. `directory` is that one for good, wherever it moves.

    `name` is the manifest's. `admit` raises if the directory is not one to write to. It also runs before
    the lock is taken, since the lock is a file, and a stranger's folder must stay as it is.
    """

    def __init__(
        self, directory: Directory, name: str, timeout: float, admit: Callable[[Directory], object]
    ) -> None:
        check_setting("lock_timeout", timeout, 0)
        self._name, self._pending = name, pending_name(name)
        self._attempt: bytes | None = None  # Of a swap that failed: it may stand, and may not be durable.
        self._lock = self._wait_for_lock(directory, timeout, admit)
        self._has_own_pin = self.directory is not directory
        try:
            admit(self.directory)
            self.manifest = self.directory.find(name)  # The one that is known to stand.
            self.directory.sync()  # The last writer may have died between its rename and its sync.
        except BaseException:
            self.release()
            raise

    def swap(self, manifest: bytes, needed: Set[str] = frozenset()) -> None:
        """Replace the manifest, atomically and durably. The files that it names, `needed`, are synced."""
        self.verify()
        with self.directory.create(self._pending) as write:
            write(manifest)
        self.directory.sync()  # The names of the new files, before the manifest that needs them.
        if lost := needed - set(self.directory.names()):
            raise self._meddled(f"{min(lost)} was removed")
        self.verify()  # Again, since syncing takes long.
        self._attempt = manifest
        self.directory.rename(self._pending, self._name)
        self.directory.sync()
        self.manifest, self._attempt = manifest, None

    def mark(self, empty: Callable[[], bytes]) -> None:
        """Give a new index an empty manifest before any other file, so that files without one mean damage."""
        if self.manifest is None:
            self.swap(empty())

    @property
    def is_in_doubt(self) -> bool:
        return self._attempt is not None

    def verify(self) -> None:
        """Raise StorageError unless the index is still ours. After a failed swap, settle what stands.

        Nothing may be removed without this: the lock does not stop a backup from being copied in.
        """
        found = self.directory.find(self._name)
        if found != self.manifest and (found is None or found != self._attempt):
            raise self._meddled("its manifest was removed" if found is None else "its manifest was replaced")
        self._lock.verify()
        if self.is_in_doubt:
            self.directory.sync()
            self.manifest, self._attempt = found, None

    def remove_manifest(self) -> None:
        """For an index that is given up before its first commit."""
        self.verify()
        self.directory.sync()  # Or a power cut could bring back files without their manifest.
        self.directory.remove(self._name)

    def release(self) -> None:
        """Give up the lock. Where no index came about, leave no trace."""
        is_unused = False
        try:
            with contextlib.suppress(OSError):
                if is_unused := set(self.directory.names()) <= {*LITTER, self._pending}:
                    self.directory.remove(self._pending)
                    self.directory.remove(LOCK)  # While it is held: afterwards it may be the next writer's.
        finally:
            self._lock.release()
            if self._has_own_pin:
                self.directory.unpin()
        if is_unused:
            self._unmake()

    def _wait_for_lock(
        self, directory: Directory, timeout: float, admit: Callable[[Directory], object]
    ) -> Lock:
        deadline = time.monotonic() + timeout
        while True:  # Afresh each time: the holder may remove the folder, or put another in its place.
            self._unmake = directory.make()
            try:
                self.directory = directory.pin()
                admit(self.directory)
                if lock := self.directory.try_lock():
                    return lock
            except BaseException:
                self._unmake()
                raise
            if time.monotonic() >= deadline:
                raise LockedIndexError(
                    f"Another writer holds {directory.path_of(LOCK)}, and still did after {timeout:g} s. "
                    "Close that writer, or wait for it to finish."
                )
            time.sleep(POLL_SECONDS)

    def _meddled(self, how: str) -> StorageError:
        return StorageError(
            f"{self.directory.path} was changed while a writer had it open: {how}. "
            "That writer cannot commit. Roll back, and open a new one."
        )
