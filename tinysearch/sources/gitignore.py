"""Which paths the `.gitignore` files around them name. pathspec reads the patterns."""

import contextlib
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple


def patterns_of(lines: Iterable[str]) -> Any:
    """Like git, this passes over a pattern that is malformed."""
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in lines:
        with contextlib.suppress(ValueError):
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
    return GitIgnoreSpec(patterns, backend="simple")


class Rule(NamedTuple):
    folder: str  # Where its `.gitignore` lies.
    pattern: Any
    only_folders: bool

    def names(self, path: str) -> bool:
        """pathspec also matches what lies under a match, so that `!src/` would bring back `src/a.key`."""
        within = path[len(self.folder) :].replace(os.sep, "/")
        found = (within.endswith("/") or not self.only_folders) and self.pattern.match_file(
            within.rstrip("/")
        )
        return bool(found and not found.match.lastgroup)


class Gitignore:
    """Paths are absolute, and those of folders end with a separator."""

    def __init__(self, top: str) -> None:
        self.top = top  # No `.gitignore` above it counts.
        self._known: dict[str, list[Rule] | None] = {}

    @classmethod
    def around(cls, folder: str) -> "Gitignore":
        """A repository's rules hold in its folders, but not against one that the user asks for by name."""
        repository = next((up for up in Path(folder, "_").parents if (up / ".git").exists()), folder)
        whole = cls(os.path.join(repository, ""))
        return cls(folder) if whole.names(folder) else whole

    def names(self, path: str) -> bool:
        """As in git, nothing comes back from an ignored folder, and else the nearest `.gitignore` decides."""
        if path == self.top:
            return False
        rules = self._rules(_parent(path))
        return rules is None or next((rule.pattern.include for rule in rules if rule.names(path)), False)

    def _rules(self, folder: str) -> list[Rule] | None:
        """The rules that hold in this folder, the strongest first. None if it is ignored."""
        if folder not in self._known:
            rules = None if self.names(folder) else [] if folder == self.top else self._rules(_parent(folder))
            if rules is not None and (file := Path(folder, ".gitignore")).is_file():
                for line in file.read_text("utf-8-sig", "replace").splitlines():
                    only_folders = line.rstrip().endswith("/")
                    patterns = patterns_of([line.rstrip()[:-1] if only_folders else line]).patterns
                    rules = [Rule(folder, p, only_folders) for p in patterns if p.include is not None] + rules
            self._known[folder] = rules
        return self._known[folder]


def _parent(path: str) -> str:
    return os.path.join(os.path.dirname(path.rstrip(os.sep)), "")
