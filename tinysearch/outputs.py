"""Writes a file that a user named, such as an export or a run, and harms nothing else."""

import contextlib
import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from tinysearch.errors import IncompatibleIndexError, StorageError, TinysearchError
from tinysearch.searcher import Searcher


def is_device(path: Path) -> bool:
    """Whether it is a pipe, a terminal or a name for an open descriptor, and so written in place."""
    names_descriptor = os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return names_descriptor or (path.exists() and not path.is_file())


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes `path`'s place only once it is whole, so that a failure spares the one before."""
    try:
        with path.open("wb") if is_device(path) else _draft_of(path) as file:
            yield file
    except (TinysearchError, BrokenPipeError):
        raise
    except OSError as error:
        raise StorageError(f"Could not write {path}: {error.strerror or error}.") from None


@contextlib.contextmanager
def _draft_of(path: Path) -> Iterator[IO[bytes]]:
    target = Path(os.path.realpath(path))  # A link stays a link.
    if _holds_index(target.parent):
        raise StorageError(f"{path} is inside the index {target.parent}. Write it elsewhere.")
    if target.exists():
        target.open("ab").close()  # A rename would not heed its being read-only.
    draft = target.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)  # A private file stays private.
            yield file
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _holds_index(folder: Path) -> bool:
    try:
        Searcher(folder).close()
    except TinysearchError as error:
        return isinstance(error, IncompatibleIndexError)
    return True
