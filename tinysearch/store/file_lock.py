"""The operating system's lock on an open file, which it frees if the process dies."""

import os
import sys
import weakref

if sys.platform == "win32":
    import msvcrt

    def _lock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def _unlock(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
else:
    import fcntl

    def _lock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _unlock(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_UN)


_held: "weakref.WeakSet[FileLock]" = weakref.WeakSet()


class FileLock:
    """It takes a descriptor and not a path, so it can lock a folder, or a file in one that has moved."""

    def __init__(self) -> None:
        self._descriptor: int | None = None

    def acquire(self, descriptor: int) -> bool:
        """Take over the descriptor and lock it. Return False if another holds the lock."""
        try:
            _lock(descriptor)
        except OSError as error:
            os.close(descriptor)
            if isinstance(error, BlockingIOError | PermissionError):
                return False
            raise
        self._descriptor = descriptor
        _held.add(self)
        return True

    def holds(self, file: os.stat_result) -> bool:
        return self._descriptor is not None and os.path.samestat(os.fstat(self._descriptor), file)

    def release(self) -> None:
        try:
            if self._descriptor is not None:
                _unlock(self._descriptor)
        finally:
            self.close()

    def close(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        if descriptor is not None:
            os.close(descriptor)

    __del__ = close


def _leave_to_parent() -> None:
    """A forked child's copy of a descriptor would keep the lock after the parent has died."""
    for lock in _held:
        lock.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_leave_to_parent)
