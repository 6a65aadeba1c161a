"""Splits CSV and TSV into rows of cells: by numpy where each line is a tidy row, and else by `csv`."""

import csv
import io
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tinysearch import limits
from tinysearch.sources.stream import UNDECODED, first_undecoded

STRAY_QUOTE = 'a quote opens a cell and does not close it. Close it, and double any quote inside ("").'


@dataclass
class Rows:
    cells: list[list[str]]
    lines: list[int]
    faults: dict[int, str] = field(default_factory=dict)
    size: int = 0  # The characters that these rows took.
    next_line: int = 0


def split_rows(text: str, delimiter: str, line: int = 1, final: bool = True) -> Rows:
    """The whole rows at the start of `text`, which starts on `line`. Unquoted cells lose outer spaces."""
    lines = io.StringIO(text + "\n" * final, newline="").readlines()
    if lines and not lines[-1].endswith("\n"):
        lines.pop()
    if cells := _split_tidy(lines, delimiter):
        rows = Rows(cells, list(range(line, line + len(cells))), next_line=line + len(cells))
    else:
        rows = _split_untidy(lines, delimiter, line, final)
    rows.size = sum(map(len, lines[: rows.next_line - line]))
    if first_undecoded(text) is not None:
        spoilt = (place for place, row in enumerate(rows.cells) if first_undecoded("".join(row)) is not None)
        rows.faults |= dict.fromkeys(spoilt, UNDECODED)
    return rows


def _split_tidy(lines: list[str], delimiter: str) -> list[list[str]] | None:
    """Twice as quick as `csv`. It knows no rule for quotes but the plain one, so its result is checked."""
    lines = lines[:-1] if lines[-1:] == ["\n"] else lines
    if delimiter == "\t" or delimiter not in "".join(lines[:1]) or any(x.count('"') % 2 for x in lines[:20]):
        return None
    try:
        table = np.loadtxt(lines, object, comments=None, delimiter=delimiter, quotechar='"', ndmin=2)
    except ValueError:
        return None
    cells = table.ravel().tolist()
    return table.tolist() if len(table) == len(lines) and list(map(str.strip, cells)) == cells else None


def _split_untidy(lines: list[str], delimiter: str, first: int, final: bool) -> Rows:
    """A stray quote spoils its own row, and swallows none of those that follow."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.DOCUMENT_BYTES))
    parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=delimiter != " ")
    rows, at, is_tsv = Rows([], []), 0, delimiter == "\t"
    while at < len(lines):
        line, taken = lines[at], 1
        cells = line.rstrip("\r\n").split(delimiter)
        if '"' in line and not (is_tsv and '\t"' not in f"\t{line}"):
            reader = parse(map(lines.__getitem__, range(at, len(lines))), strict=True)
            try:
                quoted = next(reader)
                if not (is_tsv and reader.line_num > 1 and _spans_rows(quoted)):
                    cells, taken = quoted, reader.line_num
            except csv.Error:
                ran_out = not final and at + reader.line_num == len(lines)
                if ran_out and not (is_tsv and _spans_rows(next(parse(lines[at:])))):
                    break
                if not is_tsv and (cells := next(parse([line])))[-1].endswith(("\n", "\r")):
                    rows.faults[len(rows.cells)] = STRAY_QUOTE
        if list(map(str.strip, cells)) != cells:
            written = "".join(lines[at : at + taken]).replace('""', '"')
            cells = [cell if f'"{cell}"' in written else cell.strip(" ") for cell in cells]
        rows.cells.append(cells)
        rows.lines.append(first + at)
        at += taken
    rows.next_line = first + at
    return rows


def _spans_rows(cells: list[str]) -> bool:
    """Much TSV has no quoting at all, and a quote that seems to enclose whole rows is just a character."""
    return any("\t" in cell and ("\n" in cell or "\r" in cell) for cell in cells)
