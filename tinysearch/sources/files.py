"""A file as one document: its id is its absolute path, and its fields say what, where and when it is."""

import os
import time
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tinysearch.analyzer import Analyzer
from tinysearch.schema import Date, Field, Integer, Keyword, Schema, Text
from tinysearch.sources.batch import Document
from tinysearch.sources.options import DOCUMENTS, NOTES, STDIN, Options, suffix_of

TITLE_WEIGHT = 2.0
DETAILS: Schema = {
    "path": Text(),
    "folder": Keyword(),
    "type": Keyword(),
    "modified": Date(),
    "stamp": Integer(),
}
SETTLING_SECONDS = 2  # File times may be this coarse, so a second edit so soon could leave the same stamp.
LATEST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()

ConcretePath = Path if TYPE_CHECKING else type(Path())


class FoundFile(ConcretePath):  # type: ignore[valid-type,misc]
    """The path of a file that was found in a folder, which remembers its place `within` that folder."""

    within = ""

    def placed(self, within: str) -> Self:
        self.within = within
        return self

    def absolute(self) -> Self:
        return type(self)(super().absolute()).placed(self.within)

    def __reduce__(self) -> tuple[Any, ...]:
        return FoundFile, (str(self),), (None, {"within": self.within})


def file_id(path: Path) -> str:
    """The same for every way of naming a file, from any working directory."""
    return os.path.join(os.path.realpath(path.parent), path.name)


def stamp(status: os.stat_result, within: str, options: Options) -> int:
    """A digest of all by which git tells that a file has changed, and of how the file is read."""
    facts = (
        status.st_ctime_ns,
        status.st_mtime_ns,
        status.st_size,
        status.st_ino,
        len(within),
        options.digest,
    )
    return hash(facts) >> 12  # A double holds it, so it survives any tool that handles an export.


def file_fields(paths: Iterable[Path], options: Options, analyzer: str | Analyzer) -> dict[str, Field]:
    """What to declare for these files, beside the fields of `options.schema`. What the user chose stays."""
    held = options.schema
    if not any(path != STDIN and options.format_of(path) in DOCUMENTS for path in paths):
        return {}
    fields = {"title": Text(weight=TITLE_WEIGHT), "text": Text(), **DETAILS}
    fields = {
        n: Text(analyzer, f.weight, inferred=True) if isinstance(f, Text) else f for n, f in fields.items()
    }
    title = held.get("title")
    fields = {name: field for name, field in fields.items() if name not in held}
    if isinstance(title, Text) and title.inferred and title.weight == 1 and "stamp" not in held:
        fields["title"] = replace(title, weight=TITLE_WEIGHT)
    return fields


def file_document(
    path: Path, status: os.stat_result, title: str | None, text: str, options: Options
) -> Document:
    """`status` is from before the file was read."""
    within, suffix = getattr(path, "within", "") or path.name, suffix_of(path.name)
    if suffix not in NOTES and options.format_of(path) == "text":
        title = path.name  # What looks like a heading in source code is a comment.
    folders = within.split("/")[:-1]
    is_settled = all(abs(time.time() - at) > SETTLING_SECONDS for at in (status.st_ctime, status.st_mtime))
    details = {
        "path": within,
        "folder": ["/".join(folders[: depth + 1]) for depth in range(len(folders))] or ["."],
        "type": suffix[1:] or None,
        "modified": datetime.fromtimestamp(min(max(status.st_mtime, 0), LATEST), UTC),
        "stamp": stamp(status, within, options) if is_settled else 0,
    }
    document: Document = {
        "id": file_id(path),
        "title": (title or "").strip() or path.stem.replace("_", " "),
        "text": text,
    }
    for name, value in details.items():
        # An index may have a field of this name already, for values of another kind.
        kinds = (Text, Keyword) if isinstance(value, str | list) else type(DETAILS[name])
        if value is not None and isinstance(options.schema.get(name, DETAILS[name]), kinds):
            document[name] = value
    return document
