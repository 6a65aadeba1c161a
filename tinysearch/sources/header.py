"""Finds a table's delimiter and header, under whatever a person put above them."""

import re
from collections import Counter

from tinysearch import limits
from tinysearch.sources.batch import Unreadable
from tinysearch.sources.delimited import Rows, split_rows
from tinysearch.sources.options import Options, find_name, id_key, tidy_name

DELIMITERS = ",;\t|"
SNIFFED_BYTES = 128 << 10
TITLE_ROWS = 50  # The most rows that may stand above the header.
EXCEL_HINT = re.compile(rb'"?sep=([ -~\t])"?[\r\n]')


def find_delimiter(text: bytes, expected: str) -> str:
    """The delimiter that gives the largest share of rows one same width, above 1. `expected` wins a tie."""
    if hint := EXCEL_HINT.match(text):
        return hint[1].decode()

    head = text[:SNIFFED_BYTES]

    def regularity(delimiter: str) -> float:
        rows = list(filter(any, split_rows(head, delimiter, final=len(head) == len(text)).cells))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values(), default=0) / max(len(rows), 1)

    shares = {delimiter: regularity(delimiter) for delimiter in dict.fromkeys(expected + DELIMITERS)}
    best = max(shares, key=shares.__getitem__)
    first_line = head.lstrip().partition(b"\n")[0]
    # Sentences under one heading hold commas and semicolons too, but rarely the same number of them.
    return best if shares[best] >= (0.3 if best.encode() in first_line else 0.6) else expected


def find_header(rows: Rows, options: Options) -> int:
    """The place of the first row that names an id, or spans the table and fills most of it."""
    filled = [row for row in rows.cells[:1000] if any(row)]
    usual = Counter(map(len, filled[1:] or filled)).most_common(1)[0][0]
    width = max(_reach(row) for row in filled if len(row) == usual)
    top = rows.cells[:TITLE_ROWS]

    def names_id(row: list[str]) -> bool:
        return sum(map(bool, row)) > 1 and id_key(row[: limits.FIELDS], options) is not None

    for place, (row, below) in enumerate(zip(top, [*top[1:], []], strict=True)):
        count = sum(map(bool, row))
        has_gaps = not all(row[1:width])  # A data frame's row labels have no heading.
        spans = len(row) >= width and (count > width / 2 or (count > 0 and not has_gaps))
        if names_id(row) or (spans and not (has_gaps and names_id(below))):
            return place
    return rows.cells.index(filled[0])


def _reach(row: list[str]) -> int:
    return max(place for place, cell in enumerate(row) if cell) + 1


def check_header(header: list[str], below: list[str], line: int, options: Options) -> None:
    """Refuse a first row that is data: taking it for a header would lose it."""
    if len(header) > limits.FIELDS:
        raise Unreadable(f"the table has over {limits.FIELDS:,} columns. Drop some.", line)
    shape, shape_below = (re.sub(r"\d+", "0", "".join(row[:1])) for row in (header, below))
    if "0" in shape and shape == shape_below and not id_key(header, options):
        cause = (
            f'"{header[0][:40]}" looks like data, not a heading. Add a header, or pass --columns id,text,...'
        )
        raise Unreadable(cause, line)


def field_names(header: list[str], options: Options) -> list[str]:
    """A distinct field name for each column, spelt as the schema spells it."""
    spelt = ["id", *options.schema]
    names: dict[str, None] = {}
    for number, heading in enumerate(header, 1):
        name = find_name(heading, spelt) or tidy_name(heading) or f"column_{number}"
        while name in names:
            name += f"_{number}"
        names[name] = None
    return list(names)
