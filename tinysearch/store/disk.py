"""A directory in the file system."""

import contextlib
import errno
import mmap
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from tinysearch.errors import IndexNotFoundError, StorageError, TinysearchError
from tinysearch.store.directory import LOCK, SCRATCH_MEMORY, Directory, Lock, Path
from tinysearch.store.file_lock import FileLock

# Windows cannot open a folder. Nor will it rename one, or remove a file, while a lock file in it is open.
FOLDERS_OPEN = sys.platform != "win32"
SWEEPS = 3  # Of a folder that is to go: a cancelled task may add a file just behind the first.
CLOSED = -1  # A descriptor with which every call fails.

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)


class Anchor:
    """A folder itself, whatever becomes of its path. `route` leads to it, from `descriptor` if any."""

    descriptor: int | None = None

    def __init__(self, route: str, base: int | None) -> None:
        if FOLDERS_OPEN:
            self.route, self.descriptor = os.curdir, os.open(route, os.O_RDONLY | os.O_DIRECTORY, dir_fd=base)
        else:
            self.route = os.path.realpath(route)
        self.status = os.stat(self.route, dir_fd=self.descriptor)

    def close(self) -> None:
        if self.descriptor is not None and self.descriptor != CLOSED:
            descriptor, self.descriptor = self.descriptor, CLOSED
            os.close(descriptor)

    __del__ = close


class DiskDirectory(Directory):
    """Until it is pinned, it is whichever folder its path leads to at each call."""

    def __init__(self, path: Path, is_child: bool = False) -> None:
        self._path = os.path.abspath(path)
        self._is_child = is_child
        self._anchor: Anchor | None = None
        self._route = self.path  # What the system is given: from the anchor's descriptor, if there is one.
        self._is_pinned = False

    @property
    def path(self) -> str:
        return self._path

    def __reduce__(self) -> tuple[Any, ...]:
        return DiskDirectory, (self.path, self._is_child)

    def names(self) -> list[str]:
        with self._reporting("list", "", FileNotFoundError):
            if self._base is None:
                return os.listdir(self._route)
            with self._opened("", os.O_RDONLY) as descriptor:
                return os.listdir(descriptor)

    def read(self, name: str) -> bytes:
        with self._reporting("read", name, FileNotFoundError), open(name, "rb", 0, opener=self._open) as file:
            return file.read()

    def map(self, name: str) -> NDArray[np.uint8]:
        with self._reporting("map", name, FileNotFoundError), self._opened(name, os.O_RDONLY) as descriptor:
            if os.fstat(descriptor).st_size == 0:  # An empty file cannot be mapped.
                return np.frombuffer(b"", np.uint8)
            return np.frombuffer(mmap.mmap(descriptor, 0, access=mmap.ACCESS_READ), np.uint8)

    @contextlib.contextmanager
    def create(self, name: str) -> Iterator[Callable[[Any], object]]:
        try:
            with self._reporting("write", name), self._opened(name, _CREATE) as descriptor:
                yield partial(_write, descriptor)
                _sync(descriptor)
        except BaseException:
            self.remove(name)
            raise

    def scratch(self) -> IO[bytes]:
        import tempfile

        return tempfile.SpooledTemporaryFile(SCRATCH_MEMORY, dir=self.path)

    def free_bytes(self) -> int:
        import shutil

        with contextlib.suppress(OSError):
            usage = shutil.disk_usage(self.path)
            if usage.total:
                return usage.free
        return sys.maxsize  # Some file systems cannot tell. A write will.

    def link(self, name: str, new: str) -> None:
        try:
            os.link(self._at(name), self._at(new), src_dir_fd=self._base, dst_dir_fd=self._base)
        except OSError:  # The file system has no hard links, or `map` will tell what is wrong.
            data = self.map(name)
            with self.create(new) as write:
                write(data)

    def rename(self, name: str, new: str) -> None:
        with self._reporting("replace", new):
            os.replace(self._at(name), self._at(new), src_dir_fd=self._base, dst_dir_fd=self._base)

    def remove(self, name: str) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._at(name), dir_fd=self._base)

    def sync(self) -> None:
        self._sync_folder("")

    def child(self, name: str) -> Self:
        child = type(self)(self.path_of(name), is_child=True)
        child._anchor, child._route = self._anchor, self._at(name)
        return child

    def parent(self) -> tuple[Self, str] | None:
        path, name = os.path.split(os.path.realpath(self.path))
        return (type(self)(path), name) if name else None

    def remove_child(self, name: str) -> None:
        import shutil

        for _ in range(SWEEPS):
            shutil.rmtree(self._at(name), ignore_errors=True, dir_fd=self._base)

    def make(self) -> Callable[[], None]:
        made = self._make()

        def unmake() -> None:
            with contextlib.suppress(OSError):
                for folder in made:
                    os.rmdir(folder._route, dir_fd=folder._base)

        return unmake

    def pin(self) -> Self:
        if self._is_pinned:
            return self
        pinned = type(self)(self.path, self._is_child)
        try:
            with self._reporting("open", "", FileNotFoundError):
                anchor = Anchor(self._route, self._base)
        except FileNotFoundError:
            raise self.not_found() from None
        pinned._anchor, pinned._route, pinned._is_pinned = anchor, anchor.route, True
        return pinned

    def unpin(self) -> None:
        assert self._is_pinned and self._anchor
        self._anchor.close()

    def try_lock(self) -> Lock | None:
        with self._reporting("lock", LOCK):
            lock = DiskLock(self)
            return lock if lock.acquire() else None

    def shared(self) -> Self:
        return type(self)(self.path, self._is_child)

    @property
    def _base(self) -> int | None:
        return self._anchor.descriptor if self._anchor else None

    def _at(self, name: str) -> str:
        return os.path.join(self._route, name)

    def _open(self, name: str, flags: int) -> int:
        return os.open(self._at(name), flags, 0o666, dir_fd=self._base)

    @contextlib.contextmanager
    def _opened(self, name: str, flags: int) -> Iterator[int]:
        descriptor = self._open(name, flags)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def _sync_folder(self, name: str) -> None:
        if FOLDERS_OPEN:
            with self._reporting("sync", ""), self._opened(name, os.O_RDONLY) as descriptor:
                _sync(descriptor)

    def _make(self) -> list["DiskDirectory"]:
        """Return the folders that it took, innermost first."""
        if self._is_pinned or (not self._anchor and os.path.isdir(self._route)):
            return []
        above = os.path.dirname(self.path)
        made = [] if self._is_child or above == self.path else DiskDirectory(above)._make()
        with self._reporting("create", ""):
            try:
                os.mkdir(self._route, dir_fd=self._base)
            except FileExistsError:
                return made
        self._sync_folder(os.pardir)
        return [self, *made]

    def _is_in_place(self) -> bool:
        """Whether the path still leads to the folder that was pinned."""
        assert self._is_pinned and self._anchor
        try:
            return os.path.samestat(os.stat(self.path), self._anchor.status)
        except (FileNotFoundError, NotADirectoryError):
            return False

    @contextlib.contextmanager
    def _reporting(self, action: str, name: str, *expected: type[OSError]) -> Iterator[None]:
        try:
            yield
        except TinysearchError:
            raise
        except expected as error:
            error.filename = self.path_of(name)
            raise
        except NotADirectoryError:
            raise IndexNotFoundError(
                f"{self.path} is not a folder. Give the path of an index's folder."
            ) from None
        except OSError as error:
            failure = StorageError(
                f"Could not {action} {self.path_of(name) if name else self.path}: {error.strerror or error}. "
                "The last commit is unharmed; remove the cause and try again."
            )
            failure.errno = error.errno
            raise failure from error


class DiskLock(Lock):
    """Locks the folder, which nobody can delete by mistake, and a file in it, which every system can lock."""

    def __init__(self, directory: DiskDirectory) -> None:
        self._directory = directory
        self._on_folder, self._on_file = FileLock(), FileLock()

    def acquire(self) -> bool:
        try:
            if self._lock_folder() and self._lock_file():
                return True
        except BaseException:
            self.release()
            raise
        self.release()
        return False

    def verify(self) -> None:
        directory = self._directory
        with directory._reporting("lock", LOCK):
            if not directory._is_in_place():
                raise StorageError(
                    f"{directory.path} was moved, removed or replaced while a writer had it open, so that "
                    "writer cannot commit. Put the folder back, or roll back and open a new writer."
                )
            if not (self._holds_file() or self._lock_file()):
                raise StorageError(
                    f"{directory.path_of(LOCK)} was removed, and another writer has taken its place. "
                    "Roll back, and open a new writer when that one has finished."
                )

    def release(self) -> None:
        self._on_file.release()
        self._on_folder.release()

    def _lock_folder(self) -> bool:
        if not FOLDERS_OPEN:
            return True
        try:
            return self._on_folder.acquire(self._directory._open("", os.O_RDONLY))
        except OSError as error:
            if error.errno in (errno.EBADF, errno.EINVAL, errno.EISDIR, errno.ENOLCK, errno.ENOTSUP):
                return True  # Network file systems lock only what is open for writing.
            raise

    def _lock_file(self) -> bool:
        self._on_file.release()
        return (
            self._on_file.acquire(self._directory._open(LOCK, os.O_RDWR | os.O_CREAT)) and self._holds_file()
        )

    def _holds_file(self) -> bool:
        try:
            return self._on_file.holds(os.stat(self._directory._at(LOCK), dir_fd=self._directory._base))
        except FileNotFoundError:
            return False


def _write(descriptor: int, data: Any) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
        import fcntl

        with contextlib.suppress(OSError):  # Not every file system has the stronger call.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
