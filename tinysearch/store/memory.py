"""A directory in this process's memory."""

import contextlib
import copy
import errno
import io
import os
import sys
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from tinysearch.errors import StorageError
from tinysearch.store.directory import Directory, Lock

Folder = dict[str, "bytes | Folder"]


class MemoryLock(Lock):
    def __init__(self, mutex: threading.Lock) -> None:
        self._release = weakref.finalize(self, mutex.release)

    def verify(self) -> None:
        """Nothing can move the directory, or take the lock away."""

    def release(self) -> None:
        self._release()


class MemoryDirectory(Directory):
    """An index that is never written to disk, and lasts as long as this object. Pickling it makes a copy."""

    def __init__(self) -> None:
        self._root: Folder = {}  # It and the mutexes are shared with the children.
        self._mutexes: dict[tuple[str, ...], threading.Lock] = {}
        self._route: tuple[str, ...] = ()

    @property
    def path(self) -> str:
        return "/".join([f"<memory {id(self._root):x}>", *self._route])

    def __repr__(self) -> str:
        return self.path

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_mutexes": {}}

    def names(self) -> list[str]:
        return list(self._folder(self._route))

    def read(self, name: str) -> bytes:
        folder, last = self._place(name)
        if not isinstance(data := folder.get(last), bytes):
            raise self._missing(name)
        return data

    def map(self, name: str) -> NDArray[np.uint8]:
        return np.frombuffer(self.read(name), np.uint8)

    @contextlib.contextmanager
    def create(self, name: str) -> Iterator[Callable[[Any], object]]:
        folder, last = self._place(name)
        file = io.BytesIO()
        yield file.write
        folder[last] = file.getvalue()

    def scratch(self) -> IO[bytes]:
        return io.BytesIO()

    def free_bytes(self) -> int:
        return sys.maxsize

    def link(self, name: str, new: str) -> None:
        folder, last = self._place(new)
        folder[last] = self.read(name)

    def rename(self, name: str, new: str) -> None:
        (old_folder, old_last), (folder, last) = self._place(name), self._place(new)
        folder[last] = old_folder.pop(old_last)

    def remove(self, name: str) -> None:
        folder, last = self._place(name)
        folder.pop(last, None)

    remove_child = remove

    def sync(self) -> None:
        """There is nothing to make durable."""

    def child(self, name: str) -> Self:
        return self._at((*self._route, *name.split("/")))

    def parent(self) -> tuple[Self, str] | None:
        if not self._route:
            return None
        return self._at(self._route[:-1]), self._route[-1]

    def make(self) -> Callable[[], None]:
        if self._route:
            self._folder(self._route[:-1]).setdefault(self._route[-1], {})
        return lambda: None

    def pin(self) -> Self:
        return self

    def unpin(self) -> None:
        """It holds nothing of the system's."""

    def try_lock(self) -> Lock | None:
        mutex = self._mutexes.setdefault(self._route, threading.Lock())
        return MemoryLock(mutex) if mutex.acquire(blocking=False) else None

    def shared(self) -> Self:
        raise StorageError(f"Other processes cannot reach {self.path}. Give the path of a shared folder.")

    def _at(self, route: tuple[str, ...]) -> Self:
        other = copy.copy(self)
        other._route, other._mutexes = route, self._mutexes
        return other

    def _place(self, name: str) -> tuple[Folder, str]:
        *children, last = name.split("/")
        return self._folder((*self._route, *children), name), last

    def _folder(self, route: tuple[str, ...], name: str = "") -> Folder:
        folder = self._root
        for step in route:
            if not isinstance(inner := folder.get(step), dict):
                raise self._missing(name)
            folder = inner
        return folder

    def _missing(self, name: str) -> FileNotFoundError:
        return FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self.path_of(name))
