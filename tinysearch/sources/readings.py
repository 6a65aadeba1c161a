"""The ways in which people write numbers, dates and booleans.

A *reading* is one such way, such as day first. It raises ValueError for a cell that it does not fit.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache, partial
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
YEAR_LAST = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4})\b(.*)", re.ASCII)
MONTH = r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
PLAIN_ORDER = re.compile(
    rf"\d{{4}}([/-])\d\d?\1\d|\d{{8}}T\d|(?=.*\d{{4}}).*{MONTH}", re.ASCII | re.IGNORECASE
)
DATELIKE = re.compile(
    rf"(\d{{1,4}}([/.-])\d\d?\2\d\d+|.{{0,9}}{MONTH}\w*\W+\d\d?\d?\d?)\b.{{0,30}}", re.IGNORECASE
)
MAIL_ZONES = {"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}


def readings_of(kind: type, options: Options, declared: bool) -> dict[str, Reading]:
    """The readings for a kind of field, by name; a number's is named by its decimal mark."""
    if kind is Boolean:
        return {"truth": partial(read_truth, DECLARED_TRUTHS if declared else TRUTHS)}
    if kind is not Date:
        return {mark: partial(read_number, mark, not declared) for mark in options.decimal or ".,"}
    if options.date_format:
        return {"given": partial(read_given_date, options.date_format), "iso": read_iso_date}
    return {order: partial(read_ordered_date, order == "day first") for order in ("day first", "month first")}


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


def read_given_date(format: str, cell: str) -> date:
    try:
        moment = datetime.strptime(cell[:100], format)
    except re.error:
        raise ValueError from None
    return moment if re.search("%[HIXc]", format) else moment.date()


def read_ordered_date(day_first: bool, cell: str) -> date:
    if parts := YEAR_LAST.fullmatch(cell):
        first, mark, second, year, time = parts.groups()
        day, month = (first, second) if day_first or mark == "." else (second, first)
        cell = f"{year}-{month:0>2}-{day:0>2}{time}"
    if DAY.fullmatch(cell) or MOMENT.fullmatch(cell):
        return read_iso_date(cell)
    if len(cell) > 100 or not PLAIN_ORDER.match(cell):
        raise ValueError
    return _parse_date(cell)


def read_iso_date(cell: str) -> date:
    if not (DAY.fullmatch(cell) or MOMENT.fullmatch(cell)):
        raise ValueError
    return (date if len(cell) == len("2024-01-31") else datetime).fromisoformat(cell)


@lru_cache(4096)
def _parse_date(cell: str) -> date:
    """A whole date whose order leaves no doubt, as it starts with its year or names its month."""
    from dateutil.parser import parse

    def zone(name: str | None, seconds: int | None) -> timezone | None:
        if seconds is None and name in MAIL_ZONES and cell[3] == ",":  # Elsewhere, CST may be China's.
            return timezone(timedelta(hours=MAIL_ZONES[name]))
        if seconds is None and name:
            raise ValueError
        return None if seconds is None else timezone(timedelta(seconds=seconds))

    text = re.sub(r"(GMT|UTC)(?=[+-])| \(.*\)$", "", cell)  # dateutil would turn the sign of GMT+1 round.
    try:
        # What is missing comes from the default, so two defaults show it.
        one, other = (parse(text, default=datetime(4, n, n, n), tzinfos=zone) for n in (1, 3))
    except ArithmeticError:
        raise ValueError from None
    if one.date() != other.date() or str(one.year) not in cell:
        raise ValueError
    day: date = one.date()
    return one if one == other else day
