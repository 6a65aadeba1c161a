"""Reads files of stop words and of synonyms: plain lists, tables, JSON, and those of Solr and Snowball."""

import csv
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, cast

from tinysearch.errors import InputError
from tinysearch.sources.batch import Unreadable
from tinysearch.sources.stream import Stream, unpacked

COMMENT = re.compile(r"(^|\s)#(\s.*)?$|^\s*#.*|(^|\s)\|.*")  # "C#" is a word. Snowball's start at "|".
SEPARATORS = "\t,;|"


def read_stop_words(path: Path) -> list[str]:
    """Words between spaces, commas or line breaks; or a JSON list."""
    text = _read(path)
    if _is_json(text):
        return cast(list[str], _parsed(path, text))
    return [word for _, cells in _rows(path, text) for cell in cells for word in cell.split()]


def read_synonyms(path: Path) -> list[list[str]]:
    """A group on each line, with commas, semicolons or tabs between; or JSON, of lists or of words' lists."""
    text = _read(path)
    if _is_json(text):
        groups = _parsed(path, text)
        if isinstance(groups, dict):
            return [[word, *(rest if isinstance(rest, list) else [rest])] for word, rest in groups.items()]
        return cast(list[list[str]], groups)
    groups = []
    for line, cells in _rows(path, text):
        if any("=>" in cell for cell in cells):
            raise _error(path, line, 'synonyms work both ways, so there is no "=>". Write a comma instead.')
        if len(cells) == 1:
            raise _error(path, line, f'"{cells[0]:.60}" has no synonym. Write a group as: tv, television')
        groups += [cells] if cells else []
    return groups


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return Stream(unpacked(file), "utf-8").text(whole=True)
    except Unreadable as error:
        raise _error(path, error.line, "it cannot be read as text. Save it as UTF-8.") from None


def _is_json(text: str) -> bool:
    return text.lstrip().startswith(("[", "{"))


def _parsed(path: Path, text: str) -> Any:
    try:
        return json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        raise _error(path, getattr(error, "lineno", None), "this is not valid JSON. Correct it.") from None


def _rows(path: Path, text: str) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text.splitlines(), 1):
        line = COMMENT.sub("", line).strip()
        separator = next((mark for mark in SEPARATORS if mark in re.sub(r'"[^"]*"|\\.', "", line)), ",")
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True, escapechar="\\"), [])
        except csv.Error as error:
            raise _error(path, number, f"{error}. Correct the line.") from None
        yield number, [cell.strip() for cell in cells if cell.strip()]


def _error(path: Path, line: int | None, cause: str) -> InputError:
    return InputError(f"{path}{f', line {line}' if line else ''}: {cause}", path=str(path), line=line)
