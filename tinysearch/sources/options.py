"""How to read a file: what its name says, and what only its owner knows."""

import os
import zlib
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from tinysearch.errors import InputError
from tinysearch.schema import Field, Schema

STDIN = Path("-")
COMPRESSED = (".gz", ".zst", ".zstd")
NOTES = (".txt", ".text", ".md", ".markdown", ".mdx", ".rst")
CODE = """.adoc .asm .bash .bat .c .cc .cjs .clj .cpp .cs .css .cu .cxx .dart .el .erl .ex .exs .f90 .go
    .groovy .h .hh .hpp .hs .java .jl .js .jsx .kt .lisp .lua .m .mjs .ml .org .php .pl .pm .proto .ps1 .py
    .pyi .pyx .r .rb .rs .s .scala .scm .scss .sh .sql .svelte .swift .tex .ts .tsx .vb .vue .zig .zsh"""
SUFFIXES = {
    "jsonl": (".jsonl", ".ndjson"),
    "json": (".json",),
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
    "text": (*NOTES, *CODE.split()),
    "html": (".html", ".htm", ".xhtml"),
    "pdf": (".pdf",),
    "docx": (".docx",),
}
FORMATS = {suffix: format for format, suffixes in SUFFIXES.items() for suffix in suffixes}
TABLES = ("csv", "tsv")
RECORDS = ("jsonl", "json", *TABLES, "parquet")
DOCUMENTS = ("text", "html", "pdf", "docx")  # A file of these formats is one document.
# The formats that each of these options has a meaning for.
APPLIES_TO = {
    **dict.fromkeys(["id_field", "row_ids", "last_wins", "decimal", "date_format", "missing"], RECORDS),
    **dict.fromkeys(["delimiter", "columns", "header"], TABLES),
    "records": ("jsonl", "json"),
    "encoding": ("jsonl", "json", *TABLES, *DOCUMENTS),
}


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each setting left at `None` is taken from the file, where the file leaves no doubt."""

    schema: Schema = field(default_factory=dict)  # The index's fields, and those declared for this run.
    id_field: str | None = None
    row_ids: bool = False  # Number the records, whatever ids they have.
    last_wins: bool = False  # Let an id repeat in a table or an array.
    records: str | None = None  # The dotted key under which a JSON object holds them, or "." for itself.
    format: str | None = None  # A key of SUFFIXES.
    encoding: str = "utf-8"
    delimiter: str | None = None
    columns: tuple[str, ...] | None = None  # Names for a table that has no header.
    header: bool = False  # The table has one, however much it looks like data.
    decimal: str | None = None
    date_format: str | None = None
    missing: tuple[str, ...] = ()  # Cells that mean "no value".
    skip_bad: bool = False
    include: tuple[str, ...] = ()  # Patterns for a folder's files, written as in .gitignore.
    exclude: tuple[str, ...] = ()
    no_ignore: bool = False

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError, TypeError):
            raise InputError(f"There is no text encoding {self.encoding!r}. Try cp1252 or utf-16.") from None
        for name, choices in (("format", list(SUFFIXES)), ("decimal", [".", ","])):
            if getattr(self, name) not in (None, *choices):
                raise InputError(f"{name} must be one of {choices}, got {getattr(self, name)!r}.")
        for name in ("columns", "missing", "include", "exclude"):
            given = getattr(self, name)
            is_list = isinstance(given, Collection) and not isinstance(given, str)  # Not a list of letters.
            if given is not None and not (is_list and all(isinstance(text, str) for text in given)):
                example = given if isinstance(given, str) else "a"
                raise InputError(f"{name} must be a list of strings, such as [{example!r}].")
        if not isinstance(self.schema, Mapping) or not all(
            isinstance(f, Field) for f in self.schema.values()
        ):
            raise InputError("schema must map names to fields, such as {'year': Integer()}.")
        for name in ("id_field", "date_format", "delimiter", "records"):
            if (text := getattr(self, name)) is not None and not (isinstance(text, str) and text):
                raise InputError(f"{name} must be a string that is not empty, or None; got {text!r}.")
        if self.row_ids and self.id_field:
            raise InputError("Ids come from --row-ids or from --id-field. Give one of them.")
        mark = self.delimiter
        if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
            raise InputError(f"The delimiter must be one ASCII character and no quote, got {mark!r}.")

    @cached_property
    def digest(self) -> int:
        """Of the settings that a file's text depends on."""
        return zlib.crc32(f"{self.format} {self.encoding}".encode())

    def format_of(self, path: Path) -> str | None:
        """What is found in a folder is one document, unless the user names a format."""
        named = FORMATS.get(suffix_of(path.name))
        return self.format or ("text" if getattr(path, "within", "") and named not in DOCUMENTS else named)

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
    return path if isinstance(path, Path) else Path(path)


def as_options(options: Any) -> Options:
    if not isinstance(options, Options | None):
        raise InputError(f"options must be an Options, such as Options(format='csv'); got {options!r}.")
    return options or Options()


def suffix_of(name: str) -> str:
    """A file's suffix in lower case, under any compression."""
    stem, suffix = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if suffix in COMPRESSED else suffix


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
