"""A cell becomes a number or a date only where it can mean nothing else."""

from datetime import UTC, date, datetime

import pytest

from tinysearch import Boolean, Date, Float, InputError, Integer, Text


@pytest.fixture
def column(source):
    """The values of a column "x" with these cells, and the notes about it."""

    def read_column(cells, delimiter=";", **options):
        rows = [f'r{n}{delimiter}"{cell}"' for n, cell in enumerate(cells)]
        table = source("t.csv", "\n".join([f"id{delimiter}x", *rows]), **options)
        return [doc.get("x") for doc in table], " ".join(table.notes)

    return read_column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["3", "-4", "0", ""], [3, -4, 0, None]),
        (["12.0", "7.00"], [12, 7]),
        (["3", "3.5", ".5", "1e-05"], [3.0, 3.5, 0.5, 0.00001]),
        (["9007199254740993"], [9007199254740993]),
        (["1,234", "0,5"], [1.234, 0.5]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["1.234", "0.125"], [1.234, 0.125]),
        (["1.234", "1.234,5"], [1234.0, 1234.5]),
        (["1\u00a0234,5", "1'000"], [1234.5, 1000.0]),
        (["3", "NaN", "null", "n/a"], [3, None, None, None]),
        (["TRUE", "false"], [True, False]),
        (["01/02/2024", "13/02/2024"], [date(2024, 2, 1), date(2024, 2, 13)]),
        (["01/02/2024", "02/13/2024"], [date(2024, 1, 2), date(2024, 2, 13)]),
        (["01.02.2024"], [date(2024, 2, 1)]),
        (["3/25/2024 1:05 PM"], [datetime(2024, 3, 25, 13, 5)]),
        (["Jan 1 2000", "2nd March 2001"], [date(2000, 1, 1), date(2001, 3, 2)]),
        (["2024-01-31 09:30:00 UTC"], [datetime(2024, 1, 31, 9, 30, tzinfo=UTC)]),
        (["20210301T093000Z"], [datetime(2021, 3, 1, 9, 30, tzinfo=UTC)]),
        (["2024-01-02T09:30:00Z"], [datetime(2024, 1, 2, 9, 30, tzinfo=UTC)]),
    ],
    ids=str,
)
def test_cells_that_can_mean_one_thing_are_typed(column, cells, values):
    assert repr(column(cells)[0]) == repr(values)


@pytest.mark.parametrize(
    "cells",
    [
        ["90210", "02139"],
        ["+4930123"],
        ["12E3"],
        ["1", "123456789012345678901234"],
        ["3", "about 4"],
        ["1_000"],
        ["３"],
        ["10.0.0.1", "10.100.100.1"],
        ["NA", "FR"],
        ["yes", "no"],
        ["01/02/03"],
        ["March 2024"],
        ["2024.1.2"],
        ["Marathon 5 2024"],
        ["2024-02-30"],
        ["13/01/2024", "01/13/2024"],
    ],
    ids=str,
)
def test_cells_that_a_type_would_change_stay_as_they_are(column, cells):
    assert column(cells)[0] == cells


@pytest.mark.parametrize(
    ("cell", "field", "option", "value"),
    [
        ("1.234", Float(), {"decimal": ","}, 1234),
        ("1,234", Float(), {"decimal": ","}, 1.234),
        ("1,234", Integer(), {"decimal": "."}, 1234),
        ("01/02/2024", Date(), {"date_format": "%d/%m/%Y"}, date(2024, 2, 1)),
    ],
)
def test_an_ambiguous_cell_is_never_guessed(column, cell, field, option, value):
    flag = "--" + next(iter(option)).replace("_", "-")
    values, notes = column([cell])
    assert values == [cell]
    assert flag in notes
    with pytest.raises(InputError, match=f"line 2: .*may be .* or .*{flag}"):
        column([cell], schema={"x": field})
    assert column([cell], **option) == ([value], "")


@pytest.mark.parametrize(
    "cell",
    [
        "Tue, 1 Jul 2003 10:00:00 +0200 (CEST)",
        "Tue, 1 Jul 2003 04:00:00 EDT",
        "Tue Jul 01 2003 10:00:00 GMT+0200 (Central European Summer Time)",
        "Tue Jul  1 08:00:00 UTC 2003",
    ],
)
def test_a_dates_zone_is_honoured(column, cell):
    assert column([cell])[0] == [datetime(2003, 7, 1, 8, tzinfo=UTC)]


@pytest.mark.parametrize("cell", ["01/02/03", "5 Jan 24", "2024-02-30", "2024-01-31 09:30 IST", "March 2024"])
def test_what_looks_like_a_date_and_is_not_read_as_one_gets_a_note(column, cell):
    values, notes = column([cell])
    assert values == [cell]
    assert "stays text" in notes and "--date-format" in notes


def test_the_rest_of_a_file_settles_its_decimal_mark(source, column):
    assert next(iter(source("t.csv", "a;b\n1.234;0,5\n")))["a"] == 1234
    assert next(iter(source("t.csv", "a;b\n1.234;0.5\n")))["a"] == 1.234
    assert column(["1.234"], delimiter=",")[0] == [1.234]
    assert column(["1,234"], delimiter=",")[0] == ["1,234"]


@pytest.mark.parametrize(
    ("early", "late", "cause"),
    [
        ("5", "007", 'holds integers, got "007". Fix the row or pass --text x'),
        ("5", "1.234", "may be 1.234 or 1234"),
        ("1.5", "1,5", 'holds numbers, got "1,5"'),
        ("01/01/2024", "01/02/2024", "may be 2024-01-02 or 2024-02-01"),
    ],
)
def test_a_late_cell_that_breaks_the_columns_type_is_an_error(column, monkeypatch, early, late, cause):
    monkeypatch.setattr("tinysearch.sources.stream.CHUNK_BYTES", 100)
    monkeypatch.setattr("tinysearch.sources.tables.SAMPLE_SIZE", 100)
    with pytest.raises(InputError, match=f"line 102: .*{cause}"):
        column([early] * 100 + [late])


def test_a_declaration_overrides_inference(column):
    assert column(["1984"], schema={"x": Text()})[0] == ["1984"]
    assert column(["01", "+2"], schema={"x": Integer()})[0] == [1, 2]
    assert column(["yes", "0"], schema={"x": Boolean()})[0] == [True, False]
    assert column(["3", "n/a"], schema={"x": Integer()}, missing=("n/a",))[0] == [3, None]
    with pytest.raises(InputError, match='line 3: field "x" holds integers, got "n/a"'):
        column(["3", "n/a"], schema={"x": Integer()})


@pytest.mark.parametrize("odd", ["about 19.99", "19.99 kg", "１９.９９"])
def test_the_user_hears_which_cell_keeps_a_column_of_numbers_as_text(column, odd):
    values, notes = column(["1", "2.5", odd])
    assert values == ["1", "2.5", odd]
    assert f'stays text, as "{odd}" is not a plain number' in notes
    assert column(["1984", "Emma", "Ulysses"])[1] == ""


def test_a_long_integer_among_fractions_keeps_its_digits(column):
    cells = ["0.5", "9007199254740993"]
    values, notes = column(cells, ",")
    assert values == cells and "would round" in notes
    assert column(cells, ",", schema={"x": Float(inferred=True)})[0] == [0.5, 9007199254740993]
