"""Reads a table's cells as numbers, dates and booleans, and never guesses.

A *reading* is one way to take a cell, such as day-first or with a decimal comma; it raises ValueError where it
does not fit. A sample of the column rules readings out, and those left must agree on each cell.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial
from typing import Any

from tinysearch.schema import Boolean, Column, Date, Float, Integer
from tinysearch.sources.batch import Batch, Note
from tinysearch.sources.options import Options
from tinysearch.values import CONTENTS, INTEGER_LIMIT, MOMENT

Reading = Callable[[str], Any]

NULLS = frozenset(["", "nan", "nat", "null", "none", "<na>", r"\n"])  # How programs write no value.
BLANKS = NULLS | {"na", "n/a", "#n/a", "-", "--", "–", "—", "?", "#div/0!", "#value!", "#ref!", "#num!"}
TRUTHS = {"true": True, "false": False}
DECLARED_TRUTHS = (
    TRUTHS | dict.fromkeys(["1", "yes", "y", "t"], True) | dict.fromkeys(["0", "no", "n", "f"], False)
)
NUMBERS = {
    mark: re.compile(
        rf"([+-]?)(\d*|[1-9]\d{{0,2}}(?:[{other}'’\u00a0\u202f]\d{{3}})+)(?:[{mark}](\d+))?([eE][+-]?\d{{1,3}})?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
CODE = re.compile(r"-?0\d|\+|\d+[eE]\d")  # Postcodes, phone numbers and part numbers: 02139, +4930123, 12E3.
DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
DAY_FORMATS = (
    "%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y",
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y",
)  # fmt: skip
TIME_FORMATS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
HINTS: dict[type, str] = {
    Integer: "--decimal . or --decimal ,",
    Float: "--decimal . or --decimal ,",
    Date: "--date-format, such as %d/%m/%Y",
}


def read_number(cell: str, mark: str, keep_codes: bool) -> int | float:
    """The number, where `mark` is the decimal mark. `keep_codes` refuses digits that a number would change."""
    if cell.isascii() and cell.isdigit() and cell[0] != "0" and len(cell) < 19:
        return int(cell)
    if cell.lower().lstrip("+-") in ("inf", "infinity"):
        return float(cell)
    parts = NUMBERS[mark].fullmatch(cell)
    if not parts or (keep_codes and CODE.match(cell)):
        raise ValueError
    sign, whole, fraction, exponent = parts.groups("")
    whole = sign + "".join(filter(str.isdigit, whole))
    if not exponent and not fraction.strip("0"):
        number: int | float = int(whole + "0" * (bool(fraction) and whole == sign))
        fits = not keep_codes or abs(number) < INTEGER_LIMIT
    else:
        number = float(f"{whole}.{fraction}{exponent}")
        fits = math.isfinite(number)
    if not fits:
        raise ValueError
    return int(number) if abs(number) < 2**53 and number == int(number) else number


def read_iso_date(cell: str) -> date:
    if DAY.fullmatch(cell):
        return date.fromisoformat(cell)
    if not MOMENT.fullmatch(cell):
        raise ValueError
    return datetime.fromisoformat(cell)


def read_date(cell: str, formats: Sequence[str]) -> date:
    for format in formats:
        try:
            moment = datetime.strptime(cell, format)
        except (ValueError, re.error):
            continue
        return moment if re.search("%[HIXc]", format) else moment.date()
    raise ValueError


def read_truth(cell: str, truths: dict[str, bool]) -> bool:
    if cell.lower() not in truths:
        raise ValueError
    return truths[cell.lower()]


def readings_of(kind: type, options: Options, declared: bool) -> list[Reading]:
    if kind is Boolean:
        return [partial(read_truth, truths=DECLARED_TRUTHS if declared else TRUTHS)]
    if kind is not Date:
        return [partial(read_number, mark=mark, keep_codes=not declared) for mark in options.decimal or ".,"]
    if options.date_format:
        return [partial(read_date, formats=[options.date_format]), read_iso_date]
    spellings = [[day + time for time in TIME_FORMATS] for day in DAY_FORMATS]
    return [read_iso_date, *(partial(read_date, formats=formats) for formats in spellings)]


def fits(reading: Reading, cell: str) -> bool:
    try:
        reading(cell)
    except ValueError:
        return False
    return True


@dataclass
class Converter:
    """Turns one column's cells into values."""

    name: str
    kind: type
    readings: list[Reading]
    blanks: frozenset[str]

    def values(self, cell: str) -> set[Any]:
        """What the cell may mean."""
        found = set()
        for reading in self.readings:
            try:
                found.add(reading(cell))
            except ValueError:
                continue
        return found

    def __call__(self, cell: str) -> Any:
        """The cell's value, or `None` if it has none. Raises ValueError with the cause."""
        cell = cell.strip()
        found = self.values(cell)
        if len(found) == 1:
            return float(found.pop()) if self.kind is Float else found.pop()
        if cell.lower() in self.blanks:
            return None
        shown = cell if len(cell) <= 40 else cell[:40] + "..."
        if found:
            raise ValueError(f'field "{self.name}": {self.doubt(cell)}. Pass {HINTS[self.kind]}.')
        raise ValueError(
            f'field "{self.name}" holds {CONTENTS[self.kind]}, got "{shown}". Fix the row or pass --text {self.name}.'
        )

    def fill(self, batch: Batch, cells: Sequence[str]) -> None:
        """Give each of the batch's documents the value of its cell, or a fault."""
        values, causes = {}, {}
        for cell in set(cells):
            try:
                values[cell] = self(cell)
            except ValueError as error:
                causes[cell] = str(error)
        for document, value in zip(batch.documents, map(values.get, cells), strict=True):
            if value is not None:
                document[self.name] = value
        for place, cell in enumerate(cells if causes else ()):
            if cell in causes:
                batch.faults.setdefault(place, causes[cell])

    def doubt(self, cell: str) -> str:
        return f'"{cell}" may be {" or ".join(sorted(map(str, self.values(cell))))}'


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The decimal mark that a file's cells show, where they show just one."""
    readings = {mark: partial(read_number, mark=mark, keep_codes=True) for mark in ".,"}
    marked = {cell for cell in cells if len(cell) < 30 and cell[-1:].isdigit() and not cell.isdigit()}
    fitting = {"".join(mark for mark, reading in readings.items() if fits(reading, cell)) for cell in marked}
    certain = fitting - {"", ".,"}
    if len(certain) == 1:
        return certain.pop()
    # Where commas separate cells, a bare 1.234 is how every program writes a fraction.
    has_commas = any("," in cell and fits(readings[","], cell) for cell in marked)
    return "." if delimiter == "," and not has_commas else None


def converter_for(
    name: str, sample: Iterable[str], options: Options, mark: str | None, note: Note
) -> Converter | None:
    """The converter for a column, or `None` if its cells stay text. `mark` settles numbers that are in doubt."""
    declared = name in options.schema
    field = options.schema.get(name) or options.known.get(name)
    if field is not None and type(field) not in (Integer, Float, Boolean, Date):
        return None
    blanks = NULLS if declared else BLANKS
    distinct = list(dict.fromkeys(map(str.strip, sample)))
    cells = [cell for cell in distinct if cell.lower() not in blanks]
    if isinstance(field, Column):
        converter = _narrowed(Converter(name, type(field), [], blanks), cells, options, mark, declared)
    else:
        converter = _inferred(name, cells, options, mark, note)
    if converter and (odd := [cell for cell in distinct if cell.lower() in blanks - NULLS]):
        note(f'field "{name}": "{odd[0]}" is read as no value.')
    return converter


def _narrowed(
    converter: Converter, cells: list[str], options: Options, mark: str | None, declared: bool
) -> Converter:
    """Keep the readings that fit the most cells."""
    readings = readings_of(converter.kind, options, declared)
    best = [reading for reading in readings if all(fits(reading, cell) for cell in cells)]
    if not best:
        counts = [sum(fits(reading, cell) for cell in cells[:200]) for reading in readings]
        best = [reading for reading, count in zip(readings, counts, strict=True) if count == max(counts)]
    converter.readings = _settled(converter.kind, best, options, mark)
    return converter


def _settled(kind: type, readings: list[Reading], options: Options, mark: str | None) -> list[Reading]:
    """Where the column allows both decimal marks, the rest of the file decides."""
    if kind in (Integer, Float) and len(readings) == 2 and mark:
        return [readings[".,".index(mark)]]
    return (
        readings[:1] if kind is Date and readings[:1] == [read_iso_date] and len(readings) == 2 else readings
    )


def _inferred(
    name: str, cells: list[str], options: Options, mark: str | None, note: Note
) -> Converter | None:
    for kind in (Boolean, Integer, Date) if cells else ():
        readings = [
            each for each in readings_of(kind, options, False) if all(fits(each, cell) for cell in cells)
        ]
        if not readings:
            continue
        converter = Converter(name, kind, _settled(kind, readings, options, mark), BLANKS)
        meanings = [converter.values(cell) for cell in cells]
        if doubtful := [cell for cell, found in zip(cells, meanings, strict=True) if len(found) > 1]:
            note(
                f'field "{name}" is kept as text: {converter.doubt(doubtful[0])}. To filter by it, index with {HINTS[kind]}.'
            )
            return None
        if kind is Integer and any(isinstance(value, float) for found in meanings for value in found):
            converter.kind = Float
        return converter
    return None
