"""The ways in which people write numbers, dates and booleans.

A *reading* is one such way, such as day first. It raises ValueError for a cell that it does not fit.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime
from functools import partial
from typing import Any

import orjson

from tinysearch.schema import Boolean, Date
from tinysearch.sources.options import Options
from tinysearch.values import EXACT_FLOATS, INTEGER_LIMIT, MOMENT

Reading = Callable[[str], Any]

TRUTHS = {"true": True, "false": False}
DECLARED_TRUTHS = (
    TRUTHS | dict.fromkeys(["1", "yes", "y", "t"], True) | dict.fromkeys(["0", "no", "n", "f"], False)
)
NUMBERS = {
    mark: re.compile(
        rf"([+-]?)(?=[{mark}]?\d)(\d*|[1-9]\d{{0,2}}(?:[{other}'’\u00a0\u202f]\d{{3}})+)"
        rf"(?:[{mark}](\d+))?([eE][+-]?\d{{1,3}})?",
        re.ASCII,
    )
    for mark, other in (".,", ",.")
}
CODE = re.compile(r"-?0\d|\+|\d+[eE]\d")  # Postcodes, phone numbers and part numbers: 02139, +4930123, 12E3.
EXACT_DIGITS = 15  # A double holds every number of so many.
DAY = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
DAY_FORMATS = (
    "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y",
    "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y",
)  # fmt: skip
TIME_FORMATS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def readings_of(kind: type, options: Options, declared: bool) -> dict[str, Reading]:
    """The readings for a kind of field, by name; a number's is named by its decimal mark."""
    if kind is Boolean:
        return {"truth": partial(read_truth, DECLARED_TRUTHS if declared else TRUTHS)}
    if kind is not Date:
        return {mark: partial(read_number, mark, not declared) for mark in options.decimal or ".,"}
    if options.date_format:
        return {"given": partial(read_date, [options.date_format]), "iso": read_iso_date}
    local = {day: partial(read_date, [day + time for time in TIME_FORMATS]) for day in DAY_FORMATS}
    return {"iso": read_iso_date, **local}


def fits(reading: Reading, cell: str) -> bool:
    try:
        reading(cell)
    except ValueError:
        return False
    return True


def read_truth(truths: dict[str, bool], cell: str) -> bool:
    if cell.lower() not in truths:
        raise ValueError
    return truths[cell.lower()]


def read_number(mark: str, keep_codes: bool, cell: str) -> int | float:
    """The number, given its decimal mark. `keep_codes` refuses digits that a number would change."""
    parts = NUMBERS[mark].fullmatch(cell) if len(cell) < 100 else None
    if not parts and len(cell) < 10 and cell.lower().removeprefix("-") in ("inf", "infinity"):
        return float(cell)
    if not parts or (keep_codes and CODE.match(cell)):
        raise ValueError
    sign, whole, fraction, exponent = parts.groups("")
    whole = sign + (whole if whole.isdigit() else "0" + "".join(filter(str.isdigit, whole)))
    if not exponent and not fraction.strip("0"):
        if keep_codes and abs(int(whole)) >= INTEGER_LIMIT:
            raise ValueError
        return int(whole)
    number = float(f"{whole}.{fraction}{exponent}")
    if not math.isfinite(number):
        raise ValueError
    return int(number) if number.is_integer() and abs(number) < 10**EXACT_DIGITS else number


def plain_numbers(cells: Sequence[str], fractions: bool) -> list[Any] | None:
    """All the cells at once, if each is a short number as JSON writes it: the readings agree on those."""
    joined, longest = ",".join(cells).encode(), max(map(len, cells), default=0)
    if joined.translate(None, b"0123456789-," + b"." * fractions) or longest > 18:
        return None
    try:
        numbers: list[Any] = orjson.loads(b"[%b]" % joined)
    except orjson.JSONDecodeError:
        return None
    if fractions and longest > EXACT_DIGITS and max(map(abs, numbers)) > EXACT_FLOATS:
        return None
    return numbers if len(numbers) == len(cells) == joined.count(b",") + 1 else None


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The decimal mark that a file's cells show, where they show just one."""
    marked = {cell for cell in cells if len(cell) < 30 and ("." in cell or "," in cell)}
    fitting = {cell: [m for m in ".," if fits(partial(read_number, m, True), cell)] for cell in marked}
    certain = {marks[0] for marks in fitting.values() if len(marks) == 1}
    if len(certain) == 1:
        return certain.pop()
    # Where commas separate the cells, a bare 1.234 is how every program writes a fraction.
    has_commas = any(marks and "," in cell for cell, marks in fitting.items())
    return "." if delimiter == "," and not has_commas else None


def read_iso_date(cell: str) -> date:
    if DAY.fullmatch(cell):
        return date.fromisoformat(cell)
    if not MOMENT.fullmatch(cell):
        raise ValueError
    return datetime.fromisoformat(cell)


def read_date(formats: Sequence[str], cell: str) -> date:
    for format in formats if len(cell) < 100 else ():
        try:
            moment = datetime.strptime(cell, format)
        except (ValueError, re.error):
            continue
        return moment if re.search("%[HIXc]", format) else moment.date()
    raise ValueError
