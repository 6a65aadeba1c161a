"""Chooses the files of a folder: by type, by `.gitignore`, and by the user's patterns."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from tinysearch.errors import InputError
from tinysearch.sources.batch import Note
from tinysearch.sources.extraction import EXTRA
from tinysearch.sources.files import FoundFile, stamp
from tinysearch.sources.options import DOCUMENTS, FORMATS, STDIN, Options, as_options, as_path, suffix_of
from tinysearch.sources.stream import Stream
from tinysearch.store.directory import Path as AnyPath

OTHER_TYPE = "of another type, such as {}. To take them, pass --include or --format"
IGNORED = "that .gitignore names, such as {}. To take them, pass --no-ignore"
NO_EXTRA = 'of PDF or Word, such as {}. They need the "documents" extra: pip install ' + " ".join(
    EXTRA.values()
)


def pieces(
    paths: AnyPath | Iterable[AnyPath], options: Options | None = None, note: Note | None = None
) -> list[Path]:
    """The files to read, in order. A folder gives its documents, or its files of `options.format`."""
    found = []
    for path in map(
        as_path, paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    ):
        if path != STDIN and path.is_dir():
            found += Folder(path, as_options(options)).scan({}, note or (lambda _: None))
        elif path == STDIN or os.path.lexists(path):
            found.append(path)
        else:
            raise InputError(f"{path}: there is no such file or folder. Check the path.")
    return found


def _patterns(lines: Iterable[str]) -> Any:
    """Patterns as git reads them. Like git, this passes over one that is malformed."""
    from pathspec import GitIgnoreSpec

    def parsed(line: str) -> list[Any]:
        try:
            return list(GitIgnoreSpec.from_lines([line], backend="simple").patterns)
        except ValueError:
            return []

    return GitIgnoreSpec([pattern for line in lines for pattern in parsed(line)], backend="simple")


class Folder:
    """Paths here are strings that start with `root`, and those of folders end with a separator."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.options, self.root = path, options, os.path.join(path.resolve(), "")
        self.unchanged: list[str] = []
        formats = [options.format] if options.format else DOCUMENTS
        self._suffixes = {suffix for suffix, format in FORMATS.items() if format in formats}
        self._unreadable = {f".{name}" for name, package in EXTRA.items() if not find_spec(package)}
        self._include, self._exclude = (
            _patterns(x) if x else None for x in (options.include, options.exclude)
        )
        # "*.yaml" asks for that type, whereas "docs/**" must not bring in the keys that lie there.
        names = [name for pattern in options.include if (name := pattern.rpartition("/")[2]).strip("*")]
        self._named = _patterns(names) if names else None
        self._rules = cache(self._read_rules)
        self._top = self.root
        if repository := next((up for up in Path(self.root).parents if (up / ".git").exists()), None):
            self._top = os.path.join(repository, "")
            if self._is_ignored(self.root) or os.path.exists(f"{self.root}.git"):
                self._top = self.root  # The user asks for this very folder, or it is a repository of its own.

    def scan(self, stamps: Mapping[str, int], note: Note) -> list[Path]:
        """The files to read. One that still has its stamp in `stamps` is listed as `unchanged` instead."""
        files: list[Path] = []
        left_out: dict[str, list[str]] = defaultdict(list)
        # Matching patterns takes far longer than a stat, so it is spared where an earlier run has done it.
        visited = {id.rpartition(os.sep)[0] for id in stamps}
        visited |= {folder.rpartition(os.sep)[0] for folder in visited}
        pending, start, options = [self.root], len(self.root), self.options
        while pending:
            folder, subfolders, changed = pending.pop(), [], []
            try:
                entries = list(os.scandir(folder))
            except OSError:  # What cannot be looked at becomes a piece too, and reading it gives the error.
                files.append(self.path / folder[start:])
                continue
            for entry in entries:
                path = entry.path
                if entry.name[0] == ".":
                    continue
                try:
                    if (held := stamps.get(path)) and held == stamp(os.stat(path), path[start:], options):
                        self.unchanged.append(path)
                    elif entry.is_dir(follow_symlinks=False):
                        subfolders.append(path + os.sep)
                    elif entry.is_file():
                        changed.append(path)
                except OSError as error:
                    changed += [path] * (not isinstance(error, FileNotFoundError))
            for path in sorted(
                filter(self._is_selected, changed) if self._include or self._exclude else changed
            ):
                if reason := self._reason_to_leave(path):
                    left_out[reason].append(path[start:])
                else:
                    files.append(FoundFile(self.path, path[start:]).placed(path[start:].replace(os.sep, "/")))
            for path in sorted(filter(self._is_selected, subfolders), reverse=True):
                if path[:-1] not in visited and self._is_ignored(path):
                    left_out[IGNORED].append(path[start:])
                else:
                    pending.append(path)
        for reason, paths in left_out.items():
            noun = ("path" if reason == IGNORED else "file") + "s" * (len(paths) > 1)
            note(f"{self.path}: left out {len(paths):,} {noun} {reason.format(paths[0])}.")
        return files

    def covers(self, path: str) -> bool:
        """Whether a file at this path, if there were one, would be this run's concern."""
        return path.startswith(self.root) and self._has_wanted_type(path) and self._is_selected(path)

    def _reason_to_leave(self, path: str) -> str | None:
        if not self._has_wanted_type(path):
            return OTHER_TYPE
        if self._is_ignored(path):
            return IGNORED
        return NO_EXTRA if suffix_of(path) in self._unreadable and self.options.format != "text" else None

    def _has_wanted_type(self, path: str) -> bool:
        is_named = self._named and self._named.match_file(os.path.basename(path))
        return is_named or self.options.format == "text" or suffix_of(path) in self._suffixes

    def _is_selected(self, path: str) -> bool:
        within = path[len(self.root) :]
        is_included = not self._include or path.endswith(os.sep) or self._include.match_file(within)
        return is_included and not (self._exclude and self._exclude.match_file(within))

    def _is_ignored(self, path: str) -> bool:
        """As in git, nothing comes back from an ignored folder, and else the nearest `.gitignore` decides."""
        if self.options.no_ignore or len(path) <= len(self._top):
            return False
        rules = self._rules(os.path.join(os.path.dirname(path.rstrip(os.sep)), ""), self._top)
        verdicts = (patterns.check_file(path[len(folder) :]).include for folder, patterns in rules or ())
        return rules is None or next((verdict for verdict in verdicts if verdict is not None), False)

    def _read_rules(self, folder: str, top: str) -> list[tuple[str, Any]] | None:
        """Each `.gitignore` from this folder up to `top`, with its own folder; None if it is ignored."""
        if self._is_ignored(folder):
            return None
        above = folder != top and self._rules(os.path.join(os.path.dirname(folder[:-1]), ""), top)
        if not os.path.isfile(file := f"{folder}.gitignore"):
            return above or []
        stream = Stream([Path(file).read_bytes()], "utf-8")
        return [(folder, _patterns(stream.pending.splitlines())), *(above or [])]
