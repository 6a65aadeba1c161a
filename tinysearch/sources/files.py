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
COLUMNS: Schema = {"folder": Keyword(), "type": Keyword(), "modified": Date(), "stamp": Integer()}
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


def stamp(stat: os.stat_result, depth: int, options: Options) -> int:
    """A digest of all by which git tells that a file has changed, and of how the file is read.

    `depth` is the length of its path within the folder. A double holds the result, as JSON's readers need.
    """
    return hash((stat.st_ctime_ns, stat.st_mtime_ns, stat.st_size, stat.st_ino, depth, options.digest)) >> 12


def file_fields(paths: Iterable[Path], options: Options, analyzer: str | Analyzer) -> dict[str, Field]:
    """What to declare for these files, beside the fields of `options.schema`. What the user chose stays."""
    if not any(path != STDIN and options.format_of(path) in DOCUMENTS for path in paths):
        return {}
    held, text = options.schema, Text(analyzer, inferred=True)
    fields = {"title": replace(text, weight=TITLE_WEIGHT), "text": text, "path": text, **COLUMNS}
    fields = {name: field for name, field in fields.items() if name not in held}
    title = held.get("title")
    if isinstance(title, Text) and title.inferred and title.weight == 1 and "stamp" not in held:
        fields["title"] = replace(title, weight=TITLE_WEIGHT)
    return fields


def file_details(path: Path, stat: os.stat_result, options: Options) -> Document:
    """Call it before reading the file, so that an edit meanwhile leaves another stamp."""
    within = getattr(path, "within", "") or path.name
    folders = within.split("/")[:-1]
    is_settled = all(abs(time.time() - at) > SETTLING_SECONDS for at in (stat.st_ctime, stat.st_mtime))
    details = {
        "path": within,
        "folder": ["/".join(folders[: depth + 1]) for depth in range(len(folders))] or ["."],
        "type": suffix_of(path.name)[1:],
        "modified": datetime.fromtimestamp(min(max(stat.st_mtime, 0), LATEST), UTC),
        "stamp": stamp(stat, len(within), options) if is_settled else 0,
    }
    # An index may have a field of such a name already, for values of another kind.
    kinds = {"modified": Date, "stamp": Integer}
    held = ((name, options.schema[name]) for name in details if name in options.schema)
    taken = {name for name, field in held if not isinstance(field, kinds.get(name, (Text, Keyword)))}
    return {name: value for name, value in details.items() if name not in taken and value != ""}


def file_title(path: Path, format: str, own: str | None) -> str:
    """What looks like a heading in source code is a comment."""
    if format == "text" and suffix_of(path.name) not in NOTES:
        return path.name
    return (own or "").strip() or path.stem.replace("_", " ")


def reconcile(document: Document, held: Document) -> bool:
    """Fit a file's document to the one that an index holds for it. Return whether their text is the same.

    The file then counts as unchanged, even if its time or stamp must be written.
    """
    if str(held.get("path")).endswith(f"/{document.get('path')}"):  # It came with a folder further up.
        document |= {name: held[name] for name in ("path", "folder") if name in held}
    return all(held.get(name) == document.get(name) for name in ("title", "text"))
