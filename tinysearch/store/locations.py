"""Turns what a caller says about where an index is into a directory."""

import os
import reprlib
from collections.abc import Iterable

from tinysearch.errors import IndexNotFoundError
from tinysearch.store.directory import Directory, Location
from tinysearch.store.disk import DiskDirectory


def directory_at(location: Location) -> Directory:
    if isinstance(location, Directory):
        return location
    path = os.fspath(location) if isinstance(location, str | os.PathLike) else None
    # An empty path is more often a variable that was never set than a wish for the current folder.
    if not isinstance(path, str) or not path or "\0" in path:
        raise IndexNotFoundError(
            f"Expected the path of an index, or a MemoryDirectory; got {reprlib.repr(location)}."
        )
    return DiskDirectory(path)


def directories_at(locations: Location | Iterable[Location]) -> list[Directory]:
    """Those of one location, or of several but not none."""
    if isinstance(locations, str | bytes) or not isinstance(locations, Iterable):
        return [directory_at(locations)]
    if directories := list(map(directory_at, locations)):
        return directories
    raise IndexNotFoundError("Expected the path of an index, or a list of them; got an empty list.")
