"""Python values as columns hold them: strings, 64-bit integers or doubles.

A boolean is 0 or 1, and a date is microseconds since 1970 in UTC. A time without a zone is taken as UTC.
"""

import calendar
import math
import numbers
import re
import reprlib
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from typing import Any

import numpy as np
import orjson

from tinysearch.ids import spell
from tinysearch.schema import Boolean, Column, Date, Float, Integer, Keyword

INTEGER_LIMIT = 1 << 63
EXACT_FLOATS = 1 << 53  # A double holds every integer up to this.
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) // MICROSECOND
EARLIEST = (datetime.min.replace(tzinfo=UTC) - EPOCH) // MICROSECOND
LATEST = (datetime.max.replace(tzinfo=UTC) - EPOCH) // MICROSECOND
LONGEST_DAYS = INTEGER_LIMIT // DAY - 1
OUT_OF_TIME = "holds a time outside the years 1 to 9999, or too long a span"

# Stricter than Python's parsers, which read "1_0" as ten and the zone of "2021-03-01+02:00" as a time of day.
NUMBER = re.compile(r"[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d{1,9})?|inf|infinity)", re.ASCII | re.IGNORECASE)
PERIOD = re.compile(r"(\d{4})(?:-(\d\d)(?:-(\d\d))?)?", re.ASCII)
MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d([.,]\d+)?)?(Z|[+-]\d\d(:?\d\d)?)?", re.ASCII)
TRUTHS = {"true": 1, "false": 0, "1": 1, "0": 0}


class Misfit(ValueError):
    """A value is not of its field's type. The message goes on from the field's name: "holds integers"."""


def present(value: Any) -> list[Any]:
    """A storable value's items, less those that stand for nothing: None and NaN."""
    items = value if type(value) is list else (value,)
    return [item for item in items if item is not None and not _is_nan(item)]


def _is_nan(item: Any) -> bool:
    return item.is_nan() if isinstance(item, Decimal) else type(item) is float and item != item


def column_values(field: Column, value: Any) -> list[Any]:
    """One document's value, or list of values, as its column holds them. None, NaN and NaT are no value."""
    kind, given = type(field), type(value)
    if (given is str and kind is Keyword) or (
        given is int
        and kind is Integer
        and -INTEGER_LIMIT <= value < INTEGER_LIMIT
        and (not field.inferred or abs(value) <= EXACT_FLOATS)
    ):
        return [value]
    if kind is Float and given in (int, float) and -EXACT_FLOATS <= value <= EXACT_FLOATS:
        return [value + 0.0]
    if given is np.ndarray:
        value = list(value.flat)
    items = value if isinstance(value, list | tuple | set | frozenset) else (value,)
    values = [_read(field, item, CONVERTERS[kind]) for item in items if not _is_missing(item)]
    if kind in (Integer, Float) and field.inferred and max(map(abs, values), default=0) >= EXACT_FLOATS:
        for item in items:
            if not _is_missing(item) and is_rounded(_number(item)):
                raise Misfit(f"holds numbers, as doubles, which would round {reprlib.repr(item)}")
    return values


def from_numpy(value: Any) -> Any:
    """A numpy scalar or array as Python's values, or a ValueError if they cannot hold it."""
    if type(value) is np.float64:
        return float(value)
    kind = value.dtype.kind
    if kind == "f" and value.itemsize != 8:
        return _as_printed(value)
    return _as_times(value, kind) if kind in "mM" else value.tolist()


def _as_printed(floats: Any) -> Any:
    """A float32 19.99 stands for 19.99, and not for 19.989999771118164."""
    if isinstance(floats, np.generic):
        return float(str(floats))
    if type(floats) is np.ndarray and floats.dtype == np.float32 and floats.ndim:
        # Several times as quick, which shows on embeddings. But JSON has null for what is not finite.
        text = orjson.dumps(np.ascontiguousarray(floats), option=orjson.OPT_SERIALIZE_NUMPY)
        if b"n" not in text:
            return orjson.loads(text)
    return floats.astype(str).astype(np.float64).tolist()


def _as_times(times: Any, kind: str) -> Any:
    """In nanoseconds, or out of Python's range, `tolist` gives bare integers."""
    if isinstance(times, np.datetime64) and isinstance(moment := times.item(), date):
        return moment if isinstance(moment, datetime) else datetime(moment.year, moment.month, moment.day)
    check_times(times)
    return times.astype(f"{kind}8[us]").tolist()


def check_times(times: Any) -> None:
    """Raise ValueError unless Python can hold all these moments or spans."""
    kind = times.dtype.kind
    days = np.asarray(times).astype(f"{kind}8[D]")[~np.isnat(times)].astype(np.int64)
    least, most = (EARLIEST // DAY, LATEST // DAY) if kind == "M" else (-LONGEST_DAYS, LONGEST_DAYS)
    if len(days) and not least <= days.min() <= days.max() <= most:
        raise ValueError(OUT_OF_TIME)


def is_rounded(number: Any) -> bool:
    """Whether a double confuses it with another integer, as 2**53 + 1. Not so 10**23, which spells 1e23."""
    if not isinstance(number, int | Decimal) or -EXACT_FLOATS <= number <= EXACT_FLOATS:
        return False
    try:
        return Decimal(repr(float(number))) != number
    except OverflowError:
        return True


def value_span(field: Column, value: Any) -> tuple[Any, Any]:
    """The least and greatest column values that a filter's value stands for.

    They differ for a day, month or year. A number is exact, even where the column could not hold it.
    """
    kind = type(field)
    if kind is Date:
        span: tuple[int, int] = _read(field, value, _period)
        return span
    point = _read(field, value, _number if kind is Integer else CONVERTERS[kind])
    if kind is Float and field.inferred and abs(point) >= EXACT_FLOATS and is_rounded(_number(value)):
        point = _number(value)  # The field refuses it, so its nearest double is another document's value.
    return point, point


def python_values(field: Column, values: list[Any]) -> list[Any]:
    """A column's values as the field's own type."""
    kind = type(field)
    if kind is Date:
        return [EPOCH + value * MICROSECOND for value in values]
    if kind is Boolean:
        return list(map(bool, values))
    return list(map(float, values)) if kind is Float else values


def _read(field: Column, value: Any, convert: Callable[[Any], Any]) -> Any:
    try:
        return convert(value)
    except (ValueError, ArithmeticError):
        huge = isinstance(value, int) and value.bit_length() > 1024  # Python refuses to print such numbers.
        shown = "a huge number" if huge else reprlib.repr(value)
        raise Misfit(f"holds {CONTENTS[type(field)]}, got {shown}") from None


def _is_missing(value: Any) -> bool:
    if isinstance(value, Decimal):
        return value.is_nan()  # Comparing a signalling one raises.
    return value is None or (isinstance(value, float | date | np.generic) and bool(value != value))


def _number(value: Any) -> Any:
    """The value as a number that compares exactly with ints."""
    if type(value) is int:
        return value
    if isinstance(value, str) and NUMBER.fullmatch(value):
        return Decimal(value)
    if isinstance(value, np.integer | np.floating):
        value = from_numpy(value)
    if isinstance(value, bool) or not isinstance(value, float | Decimal | numbers.Real) or value != value:
        raise ValueError
    return value


def _integer(value: Any) -> int:
    number = _number(value)
    if not -INTEGER_LIMIT <= number < INTEGER_LIMIT or number != int(number):
        raise ValueError
    return int(number)


def _float(value: Any) -> float:
    number = value if type(value) is float and not math.isnan(value) else float(_number(value))
    return number + 0.0  # Turns -0.0 into 0.0, so that equal values are one value.


def _boolean(value: Any) -> int:
    if isinstance(value, str) and value.lower() in TRUTHS:
        return TRUTHS[value.lower()]
    if isinstance(value, int | np.integer | np.bool_) and value in (0, 1):
        return int(value)
    raise ValueError


def _period(value: Any) -> tuple[int, int]:
    """The first and last microsecond of a moment, day, month or year."""
    days = 1
    if isinstance(value, np.datetime64):
        value = str(value if np.can_cast(value.dtype, "datetime64[D]") else value.astype("datetime64[us]"))
    if isinstance(value, str):
        if MOMENT.fullmatch(value):
            value = datetime.fromisoformat(value)
        elif parts := PERIOD.fullmatch(value):
            year, month, day = parts.groups()
            value = date(int(year), int(month or 1), int(day or 1))
            if not month:
                days = 365 + calendar.isleap(value.year)
            elif not day:
                days = calendar.monthrange(value.year, value.month)[1]
    if not isinstance(value, date) or value != value:
        raise ValueError
    if isinstance(value, datetime):
        moment = ((value.replace(tzinfo=UTC) if value.utcoffset() is None else value) - EPOCH) // MICROSECOND
        return moment, moment
    first = (value - EPOCH.date()).days * DAY
    return first, first + days * DAY - 1


def _date(value: Any) -> int:
    moment, _ = _period(value)
    if not EARLIEST <= moment <= LATEST:
        raise ValueError
    return moment


CONVERTERS: dict[type, Callable[[Any], Any]] = {
    Keyword: spell,
    Integer: _integer,
    Float: _float,
    Boolean: _boolean,
    Date: _date,
}
CONTENTS: dict[type, str] = {
    Keyword: "strings",
    Integer: "integers",
    Float: "numbers",
    Boolean: "true or false",
    Date: "dates such as 2021-03-01 or 2021-03-01T09:30:00Z",
}
