"""Tells an earlier commit of an index from another index, and from a copy that has gone its own way."""

import os
import zlib
from typing import Any, NamedTuple

from tinysearch.store.directory import STAGING_FOLDER, Directory


class Lineage(NamedTuple):
    """A version vector: for each path at which the index has been written, the last generation made there.

    A copy that is only read adds nothing to it. One that is written to gains what its source lacks.
    """

    identity: bytes
    places: tuple[tuple[int, int], ...] = ()

    @classmethod
    def new(cls) -> "Lineage":
        return cls(os.urandom(8))

    @classmethod
    def unpacked(cls, recorded: list[Any] | None, manifest: bytes) -> "Lineage":
        """Format 1 records none. There it comes from the manifest's bytes, and so is alike in each copy."""
        if recorded is None:
            return cls(manifest[-4:] + zlib.adler32(manifest).to_bytes(4))
        return cls(recorded[0], tuple(map(tuple, recorded[1])))

    def extended(self, directory: Directory, generation: int) -> "Lineage":
        # A draft is written on behalf of the index that holds it.
        place = zlib.crc32(os.fsencode(STAGING_FOLDER.split(directory.path)[0].rstrip("/\\")))
        return Lineage(self.identity, tuple({**dict(self.places), place: generation}.items()))

    def includes(self, other: "Lineage") -> bool:
        """Whether each commit that led to `other` also led to this."""
        places = dict(self.places)
        is_behind = all(generation <= places.get(place, 0) for place, generation in other.places)
        return self.identity == other.identity and is_behind
