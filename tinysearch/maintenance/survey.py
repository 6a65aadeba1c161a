"""Opens as much of an index as will open, and notes each file that will not."""

import contextlib
import zlib
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from tinysearch.codec.inverted import Totals
from tinysearch.errors import CorruptIndexError, Damage
from tinysearch.segments.manifest import Entry, File, Manifest
from tinysearch.segments.segment import Bitmap, Segment, SegmentFile, unpack_deletes
from tinysearch.sharding.root import SHARD_FOLDER, Root, open_commits
from tinysearch.store.container import corrupt, stated_checksum
from tinysearch.store.directory import MANIFEST, SHARDS, Directory, is_data_file
from tinysearch.store.mending import mended, mended_envelope

UNREADABLE = (ValueError, TypeError, KeyError)  # From bytes that no checksum vouches for.


def damage_of(error: CorruptIndexError) -> Damage:
    return Damage(str(error.path), str(error.problem))


@dataclass(eq=False)
class Piece:
    """One segment of a commit. `mapped` is None if its file will not open."""

    entry: Entry
    count: int | None  # Of its live documents, as the manifest has it.
    mapped: SegmentFile | None = None
    deletes: tuple[Bitmap, Totals] | None = None

    @property
    def has_lost_deletes(self) -> bool:
        return self.entry.deletes is not None and self.deletes is None

    def as_segment(self, mapped: SegmentFile) -> Segment:
        return Segment(mapped, *self.deletes, self.entry.deletes) if self.deletes else Segment(mapped)


@dataclass
class Remains:
    """A single index, or one shard. With no manifest, its `pieces` are the segments in its folder."""

    directory: Directory
    encoded: bytes | None
    manifest: Manifest | None
    pieces: list[Piece] = field(default_factory=list)
    damage: list[Damage] = field(default_factory=list)

    @classmethod
    def of(cls, directory: Directory, encoded: bytes | None) -> Self:
        manifest = Manifest.from_bytes(encoded, directory) if encoded else None
        remains = cls(directory, encoded, manifest)
        if manifest:
            counts = manifest.counts or [None] * len(manifest.entries)
            remains.pieces = list(map(remains._open, manifest.entries, counts))
        else:
            remains._gather()
        return remains

    def _open(self, entry: Entry, count: int | None) -> Piece:
        piece = Piece(entry, count)
        try:
            piece.mapped = SegmentFile(self.directory, entry.segment)
        except FileNotFoundError:
            self._note(entry.segment.name, "missing")
        except CorruptIndexError as error:
            self.damage.append(damage_of(error))
        except UNREADABLE:
            self._note(entry.segment.name, "damaged: its table of contents cannot be read")
        if entry.deletes:
            piece.deletes = self._read_deletes(entry.deletes, count)
        return piece

    def _read_deletes(self, file: File, count: int | None) -> tuple[Bitmap, Totals] | None:
        data = self.directory.find(file.name)
        if data is None or (len(data), zlib.crc32(data)) != file[1:]:
            self._note(file.name, "missing" if data is None else "damaged: its checksum does not match")
        with contextlib.suppress(*UNREADABLE):
            if data and (sound := mended(data[: file.size], file.checksum)):
                live, totals = unpack_deletes(sound)
                if count in (None, np.bitwise_count(live.view(np.uint64)).sum()):
                    return live, totals
        return None

    def _gather(self) -> None:
        """Older segments are mostly the larger. A file of deletes is known by its size and token counts."""
        names = sorted(filter(is_data_file, self.directory.names()))
        mapped = {name: self.directory.map(name) for name in names if name.endswith(".segment")}
        files = [File(name, len(data), stated_checksum(data)) for name, data in mapped.items()]
        self.pieces = [self._open(Entry(file, None), None) for file in sorted(files, key=lambda f: -f.size)]
        for name in set(names) - mapped.keys():
            with contextlib.suppress(*UNREADABLE):
                live, totals = unpack_deletes(self.directory.read(name))
                owners = [p for p in self.pieces if p.mapped and _fits(Segment(p.mapped), live, totals)]
                if len(owners) == 1:
                    owners[0].deletes = live & (owners[0].deletes or [live])[0], totals

    def _note(self, name: str, state: str) -> None:
        self.damage.append(damage_of(corrupt(self.directory.path_of(name), state)))


def _fits(segment: Segment, live: Bitmap, totals: Totals) -> bool:
    flags = np.unpackbits(live.view(np.uint8), bitorder="little")
    if len(live) != -(-segment.size // 64) or flags[segment.size :].any():
        return False
    try:
        return segment.without(np.flatnonzero(flags[: segment.size] == 0)).totals == totals
    except CorruptIndexError:
        return False


@dataclass
class Survey:
    """`is_sharded` only if the root manifest says which folders are the shards."""

    directory: Directory
    commits: list[Remains] = field(default_factory=list)
    damage: list[Damage] = field(default_factory=list)
    lost_manifests: list[str] = field(default_factory=list)
    is_sharded: bool = False

    @classmethod
    def of(cls, directory: Directory) -> Self:
        """The newest commit. Raise as a searcher would where there is no index."""
        while True:
            before = directory.find(SHARDS), directory.find(MANIFEST)
            with contextlib.suppress(CorruptIndexError):
                open_commits(directory)
            survey = cls(directory)
            survey._look()
            # Otherwise a writer has removed the files that seem to be missing.
            if not survey.damage or before == (directory.find(SHARDS), directory.find(MANIFEST)):
                return survey

    def _look(self) -> None:
        directory, names = self.directory, self.directory.names()
        folders = sorted(filter(SHARD_FOLDER.fullmatch, names), key=lambda name: int(name.split("-")[0]))
        if not (folders or SHARDS in names):
            self.commits = [Remains.of(directory, self._read_manifest(directory, MANIFEST))]
        elif root := self._read_manifest(directory, SHARDS):
            self.is_sharded = True
            for shard in Root.from_bytes(root, directory).shards:
                folder = directory.child(shard.folder)
                self.commits.append(Remains.of(folder, shard.manifest))
                if folder.find(MANIFEST) is not None:
                    self._read_manifest(folder, MANIFEST, is_copy=True)
        else:
            children = map(directory.child, folders)
            self.commits = [Remains.of(child, self._read_manifest(child, MANIFEST)) for child in children]
        self.damage += [damage for remains in self.commits for damage in remains.damage]

    def _read_manifest(self, directory: Directory, name: str, is_copy: bool = False) -> bytes | None:
        data, path = directory.find(name), directory.path_of(name)
        sound = mended_envelope(data) if data else None
        if sound is None or sound != data:
            self.damage.append(damage_of(corrupt(path, "missing") if data is None else corrupt(path)))
        if sound is None and not is_copy:
            self.lost_manifests.append(path)
        return sound
