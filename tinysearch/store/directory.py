"""The one seam between an index and the place that holds its files."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import IO, Any, Self

import numpy as np
from numpy.typing import NDArray

from tinysearch.errors import IndexNotFoundError

MANIFEST = "manifest"
SHARDS = "shards"  # The manifest of a sharded index.
LOCK = "write.lock"
SCRATCH_MEMORY = 4 << 20  # A scratch file takes room only past this.

STAGING_FOLDER = re.compile(r"[0-9a-f]{16}\.staging")  # Where work is drafted. Readers ignore it.
_DATA_FILE = re.compile(r"[0-9a-f]{16}\.(segment|deletes)")

Path = str | os.PathLike[str]


def new_name(kind: str) -> str:
    """A name that ends in `kind`. None is used twice, so a name always means the same bytes."""
    return f"{os.urandom(8).hex()}.{kind}"


def is_data_file(name: str) -> bool:
    return _DATA_FILE.fullmatch(name) is not None


class Lock(ABC):
    """The sole right to change a directory. It also ends when it is dropped, or with its process."""

    @abstractmethod
    def verify(self) -> None:
        """Raise StorageError unless the right still holds, and readers still find this very directory."""

    @abstractmethod
    def release(self) -> None: ...


class Directory(ABC):
    """A folder of files that are written once. A name may lead into a child, as "child/file" does.

    Reading or listing what is missing raises FileNotFoundError. Every other failure is a StorageError.
    """

    @property
    @abstractmethod
    def path(self) -> str:
        """What messages call it. No other directory has the same."""

    def path_of(self, name: str) -> str:
        return os.path.join(self.path, name)

    def not_found(self) -> IndexNotFoundError:
        return IndexNotFoundError(
            f"There is no index at {self.path}. Check the path, or create the index first."
        )

    def find(self, name: str) -> bytes | None:
        """The file's bytes, or None if it is missing."""
        try:
            return self.read(name)
        except FileNotFoundError:
            return None

    @abstractmethod
    def names(self) -> list[str]:
        """Those of its files and children."""

    @abstractmethod
    def read(self, name: str) -> bytes: ...

    @abstractmethod
    def map(self, name: str) -> NDArray[np.uint8]:
        """The file's bytes in place. They last as long as anything refers to them, removed or not."""

    @abstractmethod
    def create(self, name: str) -> AbstractContextManager[Callable[[Any], object]]:
        """Yield a function that appends to a new file. After the block, it is durable or it is gone."""

    @abstractmethod
    def scratch(self) -> IO[bytes]:
        """A file with no name."""

    @abstractmethod
    def free_bytes(self) -> int:
        """How much more can be written now."""

    @abstractmethod
    def link(self, name: str, new: str) -> None:
        """Give a file a second name."""

    @abstractmethod
    def rename(self, name: str, new: str) -> None:
        """Rename a file or a child, atomically. A file takes the place of any that has the new name."""

    @abstractmethod
    def remove(self, name: str) -> None:
        """Remove a file if that is possible now: Windows refuses while a reader has it mapped."""

    @abstractmethod
    def sync(self) -> None:
        """Make the creation, renaming and removal of files so far durable."""

    @abstractmethod
    def child(self, name: str) -> Self:
        """A directory inside this one, which need not exist yet."""

    @abstractmethod
    def parent(self) -> tuple[Self, str] | None:
        """The directory that holds this one, if any, and this one's name there."""

    @abstractmethod
    def remove_child(self, name: str) -> None:
        """Remove a child and all that it holds, as far as that is possible now."""

    @abstractmethod
    def make(self) -> Callable[[], None]:
        """Create the directory if need be, durably. Return what undoes that, as far as it is still empty.

        A child is made only while its parent exists, so a late task cannot revive what has been cleared.
        """

    @abstractmethod
    def pin(self) -> Self:
        """The directory that is here now. It and its children never reach another that takes its place."""

    @abstractmethod
    def unpin(self) -> None:
        """Let go of a pinned directory now, instead of when it is dropped. It is of no further use."""

    @abstractmethod
    def try_lock(self) -> Lock | None:
        """Lock a pinned directory, or return None if another writer has it."""

    @abstractmethod
    def shared(self) -> Self:
        """This directory as other processes can read and change it. Raise StorageError if they cannot."""


Location = Path | Directory
