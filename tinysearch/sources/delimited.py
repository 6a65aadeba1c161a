"""Splits CSV and TSV into rows of cells: by numpy, which is quick, and by `csv` where that is in doubt."""

import csv
import io
from dataclasses import dataclass, field
from itertools import accumulate, repeat
from operator import add, ne

import numpy as np

from tinysearch.sources.stream import UNDECODED, first_undecoded

LONGEST_CELL = (1 << 31) - 1  # `Stream` has the limit that counts.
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
    text = (
        text.removesuffix("\n") + "\n"
        if final
        else text[: text.rfind("\n") + 1 or text.rfind("\r", 0, -1) + 1]
    )
    rows = _split_at_once(text, delimiter, line, final) or _split_one_by_one(text, delimiter, line, final)
    if first_undecoded(text) is not None:
        spoilt = (place for place, row in enumerate(rows.cells) if first_undecoded("".join(row)) is not None)
        rows.faults |= dict.fromkeys(spoilt, UNDECODED)
    return rows


def _split_at_once(text: str, delimiter: str, first: int, final: bool) -> Rows | None:
    """None unless all rows have one width, and every cell that spans lines is properly quoted."""
    quote = None if delimiter == "\t" else '"'
    if quote and not final and text.count(quote) % 2:  # The last row's quoted cell goes on.
        end, is_open = len(text), True
        while is_open:
            start = text.rfind("\n", 0, text.rfind(quote, 0, end)) + 1
            end, is_open = start, text.count(quote, start, end) % 2 == 0
        text = text[:end]
    lines = list(map(add, text.split("\n")[:-1], repeat("\n")))
    if not lines or delimiter not in lines[0]:
        return None
    try:
        table = np.loadtxt(lines, object, comments=None, delimiter=delimiter, quotechar=quote, ndmin=2)
    except ValueError:
        return None
    rows, cells = table.tolist(), table.ravel().tolist()
    starts = list(range(len(rows) + 1))
    if len(rows) != len(lines) or "\n" in "".join(rows[-1]):
        starts = [0, *accumulate("".join(row).count("\n") + 1 for row in rows)]
        at = 0
        for cell in (cell for cell in cells if "\n" in cell):
            if not (at := text.find(_quoted(cell), at) + 1):
                return None
    if starts[-1] != len(lines):
        return None
    bare = list(map(str.strip, cells, repeat(" " if quote else ' "')))
    padded = np.fromiter(map(ne, bare, cells), bool) if bare != cells else np.zeros(0, bool)
    for place in np.unique(np.flatnonzero(padded) // table.shape[1]).tolist():
        rows[place], taken, fault = _row_at(lines, starts[place], delimiter, final)
        if fault or taken != starts[place + 1] - starts[place]:
            return None
    return Rows(rows, [first + at for at in starts[:-1]], {}, len(text), first + len(lines))


def _split_one_by_one(text: str, delimiter: str, first: int, final: bool) -> Rows:
    lines, rows, at = io.StringIO(text, newline="").readlines(), Rows([], []), 0
    while at < len(lines):
        cells, taken, fault = _row_at(lines, at, delimiter, final)
        if not taken:
            break
        if fault:
            rows.faults[len(rows.cells)] = fault
        rows.cells.append(cells)
        rows.lines.append(first + at)
        at += taken
    rows.size, rows.next_line = sum(map(len, lines[:at])), first + at
    return rows


def _row_at(lines: list[str], at: int, delimiter: str, final: bool) -> tuple[list[str], int, str | None]:
    """Its cells, how many lines it takes (none if it is unfinished), and its fault.

    A stray quote swallows no rows. In CSV it spoils its own. Much TSV has no quoting, so there it is text.
    """
    written, taken = lines[at], 1
    cells = written.rstrip("\r\n").split(delimiter)
    if '"' in written:
        csv.field_size_limit(LONGEST_CELL)
        rest = map(lines.__getitem__, range(at, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=delimiter != " ")
        parsed, whole = next(reader), "".join(lines[at : at + reader.line_num])
        spanning = [cell for cell in parsed if "\n" in cell or "\r" in cell]
        is_tsv = delimiter == "\t"
        if not (is_tsv and "\t" in "".join(spanning)):
            bare = [cell.lstrip(" ") for cell in whole.rstrip("\r\n").split(delimiter)] if is_tsv else []
            if all(cell in bare or _quoted(cell) in whole for cell in (parsed if is_tsv else spanning)):
                cells, written, taken = parsed, whole, reader.line_num
            elif not final and at + reader.line_num == len(lines):
                return [], 0, None
            elif not is_tsv:
                return cells, 1, STRAY_QUOTE
    return [c if c == c.strip(" ") or _quoted(c) in written else c.strip(" ") for c in cells], taken, None


def _quoted(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
