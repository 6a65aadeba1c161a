"""Compares folders with an index: which files must be read, and which are gone."""

import contextlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from tinysearch.cli.output import counted, tell_notes
from tinysearch.codec.columns import DOC_BITS, DOC_MASK
from tinysearch.errors import IndexNotFoundError, InputError
from tinysearch.schema import Integer
from tinysearch.sharding.root import open_commits
from tinysearch.sources import STDIN, Options, pieces
from tinysearch.sources.folders import Folder


@dataclass
class Survey:
    """What a run has to do."""

    files: list[Path] = field(default_factory=list)  # To be read.
    unchanged: set[str] = field(default_factory=set)
    gone: list[str] = field(default_factory=list)  # To be deleted.


def survey(index: Path, paths: Sequence[Path], options: Options, prune: bool, force: bool) -> Survey:
    folders = {path: Folder(path, options) for path in paths if path != STDIN and path.is_dir()}
    stamps = _stamps(index, tuple(folder.root for folder in folders.values())) if folders else {}
    found, notes = Survey(), list[str]()
    for path in paths:
        found.files += folders[path].scan(stamps, notes.append) if path in folders else pieces(path)
    found.unchanged.update(*(folder.unchanged for folder in folders.values()))
    if notes and not (found.files or found.unchanged or prune):
        raise InputError(f"There are no files to index. {' '.join(notes)}")
    tell_notes(*notes)
    unseen = sorted(stamps.keys() - found.unchanged)
    gone = [id for id in unseen if any(folder.covers(id) for folder in folders.values()) and _is_gone(id)]
    if gone and not prune:
        tell_notes(
            f"the index still has {counted(len(gone), 'deleted file')}, such as {gone[0]}. Pass --prune."
        )
    elif gone and not force and (place := _emptied(gone, [*found.files, *found.unchanged])):
        raise InputError(
            f"{place} has no files to index any more, as if a drive were not mounted. Nothing was changed.",
            advice=f"Mount it, or pass --force to delete {counted(len(gone), 'document')}.",
            path=place,
        )
    else:
        found.gone = gone
    return found


def _stamps(index: Path, roots: tuple[str, ...]) -> Mapping[str, int]:
    """The stamp of each document whose id lies under one of `roots`; 0 where it has none."""
    stamps: dict[str, int] = {}
    with contextlib.suppress(IndexNotFoundError):
        for commit in open_commits(index):
            for segment in commit.segments:
                values = np.zeros(segment.size, np.int64)
                if isinstance(commit.schema.get("stamp"), Integer):
                    column = segment.columns.get("stamp")
                    for pairs in column.pairs():
                        values[pairs & DOC_MASK] = column.take(pairs >> DOC_BITS)
                for docs in segment.live_documents():
                    held = zip(segment.ids.read(docs), values[docs].tolist(), strict=True)
                    stamps |= {id: stamp for id, stamp in held if id.startswith(roots)}
    return stamps


def _is_gone(path: str) -> bool:
    """Is the file certainly not there? One that may not be looked at is not gone."""
    try:
        os.stat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _emptied(gone: Iterable[str], files: Iterable[str | Path]) -> str | None:
    """What is left of the path to one of the `gone` ids, if none of `files` is under it.

    That is how an unmounted drive looks: a folder with nothing in it, or a link that leads nowhere.
    """
    folders = {Path(folder).resolve() for folder in set(map(os.path.dirname, files))}
    inhabited = {str(above) for folder in folders for above in (folder, *folder.parents)}
    for place in gone:
        while not os.path.lexists(place):
            place = os.path.dirname(place)
        if place not in inhabited:
            return place
    return None
