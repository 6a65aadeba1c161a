"""How to read a file: what its name says, and what only its owner knows."""

import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tinysearch.errors import InputError
from tinysearch.schema import Field, Schema

STDIN = Path("-")
COMPRESSED = (".gz", ".zst", ".zstd")
SUFFIXES = {
    "jsonl": (".jsonl", ".ndjson"),
    "json": (".json",),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
    "text": (".txt", ".text", ".md", ".markdown", ".mdx", ".rst"),
}
# The formats that each of these options has a meaning for.
TABLES = ("csv", "tsv")
RECORDS = ("jsonl", "json", *TABLES, "parquet")
APPLIES_TO = {
    "id_field": RECORDS,
    "encoding": ("jsonl", "json", *TABLES, "text"),
    "delimiter": TABLES,
    "columns": TABLES,
    "decimal": RECORDS,
    "date_format": RECORDS,
    "missing": RECORDS,
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each setting left at `None` is taken from the file, where the file leaves no doubt."""

    schema: Schema = field(default_factory=dict)  # The index's fields, and those declared for this run.
    id_field: str | None = None
    format: str | None = None  # A key of SUFFIXES.
    encoding: str = "utf-8"
    delimiter: str | None = None
    columns: tuple[str, ...] | None = None  # Names for a table that has no header.
    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = ()  # Cells that mean "no value".
    skip_bad: bool = False

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError, TypeError):
            raise InputError(f"There is no text encoding {self.encoding!r}. Try cp1252 or utf-16.") from None
        for name, choices in (("format", list(SUFFIXES)), ("decimal", [".", ","])):
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{name} must be one of {choices}, got {getattr(self, name)!r}.")
        for name in ("columns", "missing"):
            given = getattr(self, name)
            is_list = isinstance(given, Collection) and not isinstance(given, str)  # Not a list of letters.
            if given is not None and not (is_list and all(isinstance(text, str) for text in given)):
                example = given if isinstance(given, str) else "a"
                raise InputError(f"{name} must be a list of strings, such as [{example!r}].")
        if not isinstance(self.schema, Mapping) or not all(
            isinstance(f, Field) for f in self.schema.values()
        ):
            raise InputError("schema must map names to fields, such as {'year': Integer()}.")
        for name in ("id_field", "date_format", "delimiter"):
            if (text := getattr(self, name)) is not None and not (isinstance(text, str) and text):
                raise InputError(f"{name} must be a string that is not empty, or None; got {text!r}.")
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise InputError(f"The delimiter must be one ASCII character and no quote, got {mark!r}.")

    def idle_for(self, format: str | None) -> set[str]:
        """The options that are set, and mean nothing for this format."""
        return {
            name
            for name, formats in APPLIES_TO.items()
            if format not in (None, *formats) and getattr(self, name) not in (getattr(Options, name), [])
        }


def as_path(path: Any) -> Path:
    """An empty name is a variable that was not set, and as a path it would mean the whole current folder."""
    if not isinstance(path, str | os.PathLike) or path == "" or "\0" in str(path):
        raise InputError(f"Give the path of a file, not {path!r}.")
    return Path(path)


def as_options(options: Any) -> Options:
    if not isinstance(options, Options | None):
        raise InputError(f"options must be an Options, such as Options(format='csv'); got {options!r}.")
    return options or Options()


def format_of(path: Path) -> str | None:
    """The format that a file's name gives, under any compression."""
    plain = path.with_suffix("") if path.suffix.lower() in COMPRESSED else path
    return next((name for name, suffixes in SUFFIXES.items() if plain.suffix.lower() in suffixes), None)


def tidy_name(name: str) -> str:
    """A column's heading as a field name: " Unit  Price" is "unit_price"."""
    return "_".join(name.lower().split())


def find_name(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that is `name`, or else differs from it only in case and spacing."""
    alike = [other for other in names if isinstance(other, str) and tidy_name(other) == tidy_name(name)]
    return name if name in alike else next(iter(alike), None)


def id_key(names: Iterable[str], options: Options) -> str | None:
    """The one of a record's `names` that holds its id."""
    wanted = [options.id_field] if options.id_field else ["id", "_id"]
    return next(filter(None, (find_name(name, names) for name in wanted)), None)
