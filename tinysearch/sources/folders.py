"""Chooses the files of a folder: by type, by `.gitignore`, and by the user's patterns."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import cast

from tinysearch.errors import InputError
from tinysearch.sources.batch import Note
from tinysearch.sources.extraction import EXTRA
from tinysearch.sources.files import FoundFile, stamp
from tinysearch.sources.gitignore import Gitignore, patterns_of
from tinysearch.sources.options import DOCUMENTS, FORMATS, STDIN, Options, as_options, as_path, suffix_of
from tinysearch.store.directory import Path as AnyPath

OTHER_TYPE = "of another type, such as {}. To take them, pass --include or --format"
IGNORED = "that .gitignore names, such as {}. To take them, pass --no-ignore"
NO_EXTRA = 'of PDF or Word, such as {}. They need the "documents" extra: pip install pypdfium2 docx2python'


def pieces(
    paths: AnyPath | Iterable[AnyPath], options: Options | None = None, note: Note | None = None
) -> list[Path]:
    """The files to read, in order. A folder gives its documents, or its files of `options.format`."""
    found, is_several = [], isinstance(paths, Iterable) and not isinstance(paths, str)
    for path in map(as_path, cast(Iterable[AnyPath], paths if is_several else [paths])):
        if path != STDIN and path.is_dir():
            found += Folder(path, as_options(options)).scan({}, note or (lambda _: None))
        elif path == STDIN or os.path.lexists(path):
            found.append(path)
        else:
            raise InputError(f"{path}: there is no such file or folder. Check the path.")
    return found


class Folder:
    """Paths here are strings that start with `root`, and those of folders end with a separator."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.options, self.root = path, options, os.path.join(path.resolve(), "")
        self.unchanged: list[str] = []
        self._formats = [options.format] if options.format else DOCUMENTS
        self._lacks_extra = {format for format, package in EXTRA.items() if not find_spec(package)}
        self._gitignore = None if options.no_ignore else Gitignore.around(self.root)
        self._include = options.include and patterns_of(options.include)
        self._exclude = options.exclude and patterns_of(options.exclude)
        # "*.yaml" asks for that type, whereas "docs/**" must not bring in the keys that lie there.
        names = [name for pattern in options.include if (name := pattern.rpartition("/")[2]).strip("*")]
        self._named = names and patterns_of(names)

    def scan(self, stamps: Mapping[str, int], note: Note) -> list[Path]:
        """The files to read. One that still has its stamp in `stamps` is listed as `unchanged` instead."""
        files: list[Path] = []
        left_out: dict[str, list[str]] = defaultdict(list)
        # Matching patterns takes far longer than a stat, so it is spared where an earlier run has done it.
        visited = {id.rpartition(os.sep)[0] for id in stamps}
        visited |= {folder.rpartition(os.sep)[0] for folder in visited}
        pending, start = [self.root], len(self.root)
        while pending:
            folder, subfolders = pending.pop(), []
            try:
                paths = self._list(folder, stamps)
            except OSError:  # What cannot be looked at becomes a piece too, and reading it gives the error.
                files.append(self.path / folder[start:])
                continue
            for path in sorted(filter(self._is_selected, paths)):
                within = path[start:].replace(os.sep, "/")
                is_visited = path.endswith(os.sep) and path[:-1] in visited
                if not is_visited and (reason := self._reason_to_leave(path)):
                    left_out[reason].append(within)
                elif path.endswith(os.sep):
                    subfolders.append(path)
                else:
                    files.append(FoundFile(self.path, within).placed(within))
            pending += reversed(subfolders)
        for reason, paths in left_out.items():
            noun = ("path" if reason == IGNORED else "file") + "s" * (len(paths) > 1)
            note(f"{self.path}: left out {len(paths):,} {noun} {reason.format(paths[0])}.")
        return files

    def covers(self, path: str) -> bool:
        """Whether a file at this path, if there were one, would be this run's concern."""
        return path.startswith(self.root) and self._has_wanted_type(path) and self._is_selected(path)

    def _list(self, folder: str, stamps: Mapping[str, int]) -> list[str]:
        """The visible subfolders and files, less the unchanged."""
        paths, start, options = [], len(self.root), self.options
        for entry in list(os.scandir(folder)):
            path = entry.path
            try:
                if (held := stamps.get(path)) and held == stamp(os.stat(path), len(path) - start, options):
                    self.unchanged.append(path)
                elif entry.name[0] != "." and (entry.is_file() or entry.is_dir(follow_symlinks=False)):
                    paths.append(path if entry.is_file() else path + os.sep)
            except OSError as error:
                paths += [path] * (entry.name[0] != "." and not isinstance(error, FileNotFoundError))
        return paths

    def _reason_to_leave(self, path: str) -> str | None:
        if not (path.endswith(os.sep) or self._has_wanted_type(path)):
            return OTHER_TYPE
        if self._gitignore and self._gitignore.names(path):
            return IGNORED
        format = self.options.format or FORMATS.get(suffix_of(path))
        return NO_EXTRA if format in self._lacks_extra and not path.endswith(os.sep) else None

    def _has_wanted_type(self, path: str) -> bool:
        is_listed = self.options.format == "text" or FORMATS.get(suffix_of(path)) in self._formats
        return is_listed or bool(self._named and self._named.match_file(os.path.basename(path)))

    def _is_selected(self, path: str) -> bool:
        within = path[len(self.root) :]
        is_included = not self._include or path.endswith(os.sep) or self._include.match_file(within)
        return is_included and not (self._exclude and self._exclude.match_file(within))
