"""Values are read as their column's type, or refused; never misread."""

import enum
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pytest

from tinysearch import Boolean, Date, Float, Integer, Keyword
from tinysearch.values import column_values, python_values

MARCH = datetime(2021, 3, 1, tzinfo=UTC)


class Colour(str, enum.Enum):  # noqa: UP042  (this older kind prints as "Colour.RED")
    RED = "red"


@pytest.mark.parametrize(
    ("field", "value", "expected"),
    [
        (Keyword(), "", [""]),
        (Keyword(), ["a", None, 7, Colour.RED, np.str_("b")], ["a", "7", "red", "b"]),
        (Keyword(), float("nan"), []),
        (Integer(), [3.0, "-4", np.int8(5), Decimal(6), "1e3"], [3, -4, 5, 6, 1000]),
        (Integer(), str(2**63 - 1), [2**63 - 1]),
        (Integer(), np.array([1, 2]), [1, 2]),
        (Float(), [3, "0.1", np.float32(0.5), Decimal("0.1"), "-inf", np.nan], [3.0, 0.1, 0.5, 0.1, -np.inf]),
        (Float(), -0.0, [0.0]),
        (Boolean(), [True, np.False_, "TRUE", "false", 1], [True, False, True, False, True]),
        (Date(), [date(2021, 3, 1), datetime(2021, 3, 1), "2021-03-01", "2021-03"], [MARCH] * 4),
        (Date(), ["2021-03-01T02:00+02:00", "2021-03-01 00:00:00.000Z"], [MARCH] * 2),
        (Date(), datetime(2021, 2, 28, 19, tzinfo=timezone(timedelta(hours=-5))), [MARCH]),
        (Date(), np.array(["2021-03-01", "NaT"], "datetime64[ns]"), [MARCH]),
        (Date(), datetime.max, [datetime.max.replace(tzinfo=UTC)]),
    ],
)
def test_values_are_read_as_the_fields_type(field, value, expected):
    assert repr(python_values(field, column_values(field, value))) == repr(expected)


REFUSED = {
    Keyword(): [1.5, True, b"a", {"a": 1}, [["a"]]],
    Integer(): ["n/a", "", "1_0", "٣", " 3", 3.5, True, 2**63, np.inf, "1e999999999", 10**5000, 1j],
    Float(): ["nan", "1,5", True, 10**400, date.min],
    Boolean(): ["no", "", 2, 1.0],
    Date(): [
        2021,
        "20210301",
        "2021-W01",
        "2021-02-30",
        "2021-03-01+02:00",
        "0001-01-01T00:00+01:00",
        "3/1/21",
    ],
}


@pytest.mark.parametrize("field", REFUSED, ids=repr)
def test_what_could_be_misread_is_refused(field):
    for value in REFUSED[field]:
        with pytest.raises(ValueError, match=r"^holds .*, got .{1,60}$"):
            column_values(field, value)
