"""The one seam between an index and the file system."""

import contextlib
import mmap
import os
import re
import sys
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, cast

import numpy as np
from numpy.typing import NDArray

from tinysearch.errors import IndexNotFoundError, LockedIndexError, StorageError, TinysearchError

MANIFEST = "manifest"
PENDING_MANIFEST = "manifest.pending"
LOCK = "write.lock"
SHARDS = "shards"  # The root file of a sharded index.
SCRATCH_MEMORY = 4 << 20

_DATA_FILE = re.compile(r"[0-9a-f]{16}\.(segment|deletes)")
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_BINARY", 0)

Path = str | os.PathLike[str]


def new_name(kind: str) -> str:
    """A name for a "segment" or "deletes" file. None is used twice, so a name always means the same bytes."""
    return f"{os.urandom(8).hex()}.{kind}"


def is_data_file(name: str) -> bool:
    return _DATA_FILE.fullmatch(name) is not None


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # There, fsync stops at the drive's cache.
        import fcntl

        with contextlib.suppress(OSError):  # Not every file system has the stronger call.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


class Directory:
    """An index's folder. A missing file raises FileNotFoundError when read; other failures, StorageError."""

    def __init__(self, path: Path) -> None:
        self.path = os.path.abspath(path)

    def path_of(self, name: str) -> str:
        return os.path.join(self.path, name)

    def names(self) -> list[str]:
        with self.reporting("list", self.path, FileNotFoundError):
            return os.listdir(self.path)

    def read(self, name: str) -> bytes:
        path = self.path_of(name)
        with self.reporting("read", path, FileNotFoundError), open(path, "rb", 0, opener=os.open) as file:
            return file.read()

    def map(self, name: str) -> NDArray[np.uint8]:
        """The file's bytes, mapped for as long as anything refers to them."""
        path = self.path_of(name)
        with self.reporting("map", path, FileNotFoundError), open(path, "rb", 0, opener=os.open) as file:
            empty = os.fstat(file.fileno()).st_size == 0  # An empty file cannot be mapped.
            return np.frombuffer(
                b"" if empty else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ), np.uint8
            )

    @contextlib.contextmanager
    def create(self, name: str) -> Iterator[Callable[[Any], None]]:
        """Yield a function that appends to a new file. After the block, it is durable or it is gone."""

        def write(data: Any) -> None:
            rest = memoryview(data)
            while rest:
                rest = rest[os.write(descriptor, rest) :]

        try:
            with self.reporting("write", self.path_of(name)):
                descriptor = os.open(self.path_of(name), _CREATE, 0o666)
                try:
                    yield write
                    _sync(descriptor)
                finally:
                    os.close(descriptor)
        except BaseException:
            self.remove(name)
            raise

    def scratch(self) -> BinaryIO:
        """A file with no name, held in memory while it is small."""
        import tempfile

        return cast(BinaryIO, tempfile.SpooledTemporaryFile(SCRATCH_MEMORY, dir=self.path))

    def rename(self, name: str, new: str) -> None:
        with self.reporting("replace", self.path_of(new)):
            os.replace(self.path_of(name), self.path_of(new))

    def remove(self, name: str) -> bool:
        """Remove a file if that is possible now: Windows refuses while a reader has it mapped."""
        try:
            os.unlink(self.path_of(name))
        except OSError:
            return False
        return True

    def sync(self) -> None:
        """Make the creation, renaming and removal of files so far durable."""
        if sys.platform == "win32":  # It cannot open a folder.
            return
        with self.reporting("sync", self.path):
            descriptor = os.open(self.path, os.O_RDONLY)
            try:
                _sync(descriptor)
            finally:
                os.close(descriptor)

    def make(self) -> list[str]:
        """Create the folder, durably. Return the folders that this took, innermost first."""
        if os.path.isdir(self.path):
            return []
        parent = Directory(os.path.dirname(self.path))
        made = [self.path, *parent.make()]
        with self.reporting("create", self.path), contextlib.suppress(FileExistsError):
            os.mkdir(self.path)
        parent.sync()
        return made

    def unmake(self, folders: list[str]) -> None:
        """Remove the folders that `make` returned, as far as they are empty."""
        with contextlib.suppress(OSError):
            for folder in folders:
                os.rmdir(folder)

    def lock(self, timeout: float) -> Callable[[], None]:
        """Take the writer's lock, which the system frees if the process dies. Return what releases it."""
        import filelock

        path = self.path_of(LOCK)
        lock = filelock.FileLock(path, thread_local=False, fallback_to_soft=False)
        with self.reporting("lock", path):
            try:
                lock.acquire(timeout)
            except filelock.Timeout:
                raise LockedIndexError(
                    f"Another writer holds {path}, and still did after {timeout:g} s. "
                    "Close that writer, or wait for it to finish."
                ) from None
        return lock.release

    @contextlib.contextmanager
    def reporting(self, action: str, path: str, *expected: type[OSError]) -> Iterator[None]:
        try:
            yield
        except TinysearchError:
            raise
        except expected:
            raise
        except NotADirectoryError:
            raise IndexNotFoundError(
                f"{self.path} is not a folder. Give the path of an index's folder."
            ) from None
        except OSError as error:
            failure = StorageError(
                f"Could not {action} {path}: {error.strerror or error}. "
                "The last commit is unharmed; remove the cause and try again."
            )
            failure.errno = error.errno
            raise failure from error
