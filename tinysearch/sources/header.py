"""Finds a table's delimiter and header, under whatever a person put above them."""

import re
from collections import Counter

from tinysearch import limits
from tinysearch.sources.batch import Unreadable
from tinysearch.sources.delimited import Rows, split_rows
from tinysearch.sources.options import Options, find_name, id_key, tidy_name

DELIMITERS = ",;\t|"
SNIFFED_SIZE = 64 << 10
TITLE_ROWS = 50  # The most rows that may stand above the header.
USUAL_HEADINGS = {"text", "title", "name", "description", "body", "content", "label", "date", "timestamp"}
PROSE = re.compile(r"\S+ +\S+ +\S|\S .*[.!?]$|[^\0-\u2e7f]{8}|[。！？]")
EXCEL_HINT = re.compile(r'"?sep=([ -~\t])"?[\r\n]')


def find_delimiter(text: str, expected: str) -> str:
    """The delimiter that gives the largest share of rows one same width, above 1. `expected` wins a tie."""
    if hint := EXCEL_HINT.match(text):
        return hint[1]
    head = text[:SNIFFED_SIZE]

    def regularity(delimiter: str) -> float:
        rows = list(filter(any, split_rows(head, delimiter, final=len(head) == len(text)).cells))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values(), default=0) / max(len(rows), 1)

    shares = {delimiter: regularity(delimiter) for delimiter in dict.fromkeys(expected + DELIMITERS)}
    best = max(shares, key=shares.__getitem__)
    first_line = head.lstrip().partition("\n")[0]
    # Sentences under one heading hold commas and semicolons too, but rarely the same number of them.
    return best if shares[best] >= (0.3 if best in first_line else 0.6) else expected


def find_header(rows: Rows, options: Options) -> int:
    """The place of the first row that names an id, or spans the table and fills most of it."""
    filled = [row for row in rows.cells[:1000] if any(row)]
    usual = Counter(sorted(map(len, filled), reverse=True)).most_common(1)[0][0]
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


def check_header(header: list[str], below: list[list[str]], line: int, options: Options) -> None:
    """Refuse a first row that looks like those below it: taking it for a header would lose it."""
    if len(header) > limits.FIELDS:
        raise Unreadable(f"the table has over {limits.FIELDS:,} columns. Drop some.", line)
    names = set(map(tidy_name, header))
    if options.header or id_key(header, options) or names & {*USUAL_HEADINGS, *options.schema}:
        return
    for place, heading in enumerate(header):
        cells = [row[place] for row in below if row != header and any(row[place : place + 1])]
        shape, *shapes = (re.sub(r"\d+", "0", cell) for cell in [heading, *cells[:1]])
        is_label = place and re.fullmatch(r"\d{4}.*|\D.*", heading)  # As for a year's figures, or Q1's.
        is_prose = PROSE.search(heading) and 2 * sum(bool(PROSE.search(cell)) for cell in cells) >= len(cells)
        if is_prose or heading in cells or ("0" in shape and [shape] == shapes and not is_label):
            advice = "Name the columns, as in --columns id,text, or pass --header if it is one."
            raise Unreadable(f'"{heading[:40]}" looks like data, not a heading. {advice}', line)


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
