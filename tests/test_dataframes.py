"""The types of numpy, pandas, Arrow and Parquet mean what they show, or are refused by name."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tinysearch import DocumentError, Float, IndexWriter, InputError, Range, Searcher
from tinysearch.sources import Options, read
from tinysearch.values import from_numpy

PRICES = [19.99, None, 0.1]
SINGLES = pa.array(PRICES, pa.float32())
YEAR_12000 = np.datetime64("12000-01-01", "s")


def indexed(path, documents, schema=None):
    with IndexWriter(path / "index", schema) as writer:
        writer.add_many(documents)
    return Searcher(path / "index")


def table(column):
    return pa.table({"id": range(len(column)), "x": column})


def frame(column):
    return pd.DataFrame({"id": range(len(column)), "x": column})


def parquet(path, column, **options):
    pq.write_table(table(column), path / "a.parquet")
    return read(path / "a.parquet", Options(**options))


WAYS = {
    "arrow": lambda _: table(SINGLES),
    "arrow dictionary": lambda _: table(SINGLES.dictionary_encode()),
    "arrow list": lambda _: table(pa.array([[None, 19.99], None, [0.1]], pa.list_(pa.float32()))),
    "parquet": lambda path: parquet(path, SINGLES),
    "pandas": lambda _: frame(pd.Series(PRICES, dtype="float32")),
    "pandas nullable": lambda _: frame(pd.Series(PRICES, dtype="Float32")),
    "pandas on arrow": lambda _: frame(pd.Series(PRICES, dtype="float32[pyarrow]")),
    "pandas category": lambda _: frame(pd.Series(PRICES, dtype="float32").astype("category")),
    "numpy scalar": lambda _: [{"id": id, "x": np.float32(x)} for id, x in enumerate(PRICES)],
    "numpy array": lambda _: [{"id": id, "x": np.array([x], np.float32)} for id, x in enumerate(PRICES)],
}


@pytest.mark.parametrize("way", WAYS)
def test_a_float32_is_found_by_the_number_that_it_shows(tmp_path, way):
    searcher = indexed(tmp_path, WAYS[way](tmp_path))
    for wanted in (19.99, "19.99", np.float32(19.99), np.array([19.99], np.float32), Range(ge=19.99)):
        assert searcher.search({"x": wanted}).ids == ["0"]
    assert searcher.search({"x": Range(le=0.1)}).ids == ["2"]
    assert searcher.get(2)["x"] in (0.1, [0.1])


def test_narrow_floats_are_widened_inside_structs(tmp_path):
    kind = pa.struct([("price", pa.float32()), ("floats", pa.string())])
    values = [{"price": 19.99, "floats": "no"}, None, {"price": None, "floats": None}]
    assert [doc.get("x") for doc in indexed(tmp_path, table(pa.array(values, kind))).documents()] == values


def test_widening_gives_what_is_printed_and_loses_nothing():
    singles = np.random.default_rng(0).integers(0, 1 << 32, 5000, np.uint32).view(np.float32)
    for array in (singles[np.isfinite(singles)][::2], np.array([0.1, np.inf, -np.inf, np.nan], np.float32)):
        np.testing.assert_array_equal(from_numpy(array), [float(str(single)) for single in array])
        np.testing.assert_array_equal(np.array(from_numpy(array), np.float32), array)
    assert from_numpy(np.float16(0.1)) == from_numpy(np.longdouble("0.1")) == 0.1


TIMES = np.array(["2021-03-01", YEAR_12000, "2021-03-02"], "datetime64[s]")
FAR = {
    "arrow timestamp": table(pa.array(TIMES)),
    "arrow date": table(pa.array([0, 4_000_000, 1], pa.date32())),
    "arrow duration": table(pa.array([0, 2**62, 1], pa.duration("s"))),
    "arrow list": table(pa.array([[0], [2**40], [1]], pa.list_(pa.timestamp("s")))),
    "pandas": frame(TIMES),
    "pandas on arrow": frame(pd.Series(pa.array(TIMES), dtype="timestamp[s][pyarrow]")),
    "numpy": [{"id": id, "x": x} for id, x in enumerate(TIMES)],
    "numpy span": [{"id": id, "x": np.timedelta64(days, "D")} for id, days in enumerate([0, 2**40, 1])],
}


@pytest.mark.parametrize("way", FAR)
def test_a_time_that_python_cannot_hold_is_refused_after_the_rows_before_it(tmp_path, way):
    with (
        IndexWriter(tmp_path) as writer,
        pytest.raises(DocumentError, match=r'1\b.*field "x" holds') as caught,
    ):
        writer.add_many(FAR[way])
    assert caught.value.field == "x"
    assert list(Searcher(tmp_path).ids()) == ["0"]


def test_such_a_time_in_parquet_is_one_bad_record(tmp_path):
    with pytest.raises(InputError, match=r'a.parquet, row 2: field "x"'):
        list(parquet(tmp_path, pa.array(TIMES)))
    assert [row["id"] for row in parquet(tmp_path, pa.array(TIMES), skip_bad=True)] == [0, 2]


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (pa.timestamp("ns"), datetime(1970, 1, 1, microsecond=1)),
        (pa.time64("ns"), time(microsecond=1)),
        (pa.duration("ns"), timedelta(microseconds=1)),
    ],
    ids=str,
)
def test_nanoseconds_are_dropped(tmp_path, kind, expected):
    assert indexed(tmp_path, table(pa.array([1001], kind))).get(0)["x"] == expected


def test_a_signalling_nan_is_no_value(tmp_path):
    assert indexed(tmp_path, [{"id": 0, "x": Decimal("sNaN")}], {"x": Float()}).count({"x": Range()}) == 0


def test_numpys_times_are_read_in_any_unit(tmp_path):
    times = [np.datetime64("2021"), np.datetime64("NaT", "s"), np.timedelta64(1, "Y"), np.timedelta64(1, "W")]
    expected = [datetime(2021, 1, 1), None, timedelta(days=365.2425), timedelta(weeks=1)]
    assert indexed(tmp_path, [{"id": 0, "x": times}]).get(0)["x"] == expected


ROWS = [
    {
        "id": "a",
        "text": "red tea",
        "tags": ["x", "y"],
        "by": {"name": "Zed"},
        "n": 1,
        "day": date(2021, 3, 1),
    },
    {
        "id": "b",
        "at": datetime(1969, 3, 1, 9, 30, 0, 5),
        "utc": datetime(2021, 3, 1, tzinfo=UTC),
        "sold": True,
    },
    {"id": "c", "text": "jam", "price": 0.5, **{f"more{n}": n for n in range(16)}},
]
ARROW = pa.table({name: [row.get(name) for row in ROWS] for row in ROWS for name in row})
STREAMS = {
    "arrow": lambda: ARROW,
    "arrow in batches": lambda: ARROW.to_reader(2),
    "polars": lambda: pl.from_arrow(ARROW),
    "duckdb": lambda: duckdb.connect(config={"autoinstall_known_extensions": False}).from_arrow(ARROW),
    "pandas on arrow": lambda: ARROW.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas": lambda: ARROW.to_pandas(),
}


@pytest.mark.parametrize("way", STREAMS)
def test_any_table_gives_what_its_rows_do_as_dicts(tmp_path, way):
    searcher = indexed(tmp_path, STREAMS[way]())
    assert list(searcher.documents()) == ROWS
    for filter, ids in [
        ({"by.name": "Zed"}, "a"),
        ({"day": "2021-03-01"}, "a"),
        ({"at": "1969", "utc": "2021"}, "b"),
    ]:
        assert searcher.search(filter).ids == [ids]


@pytest.mark.parametrize(
    "kind", ["timedelta64[s]", "datetime64[s, Europe/Paris]", "boolean", "category", "string"]
)
def test_what_pandas_calls_missing_leaves_the_field_out(tmp_path, kind):
    first, second = indexed(tmp_path, frame(pd.Series([1, None], dtype=kind))).documents()
    assert "x" in first and second == {"id": "1"}


def test_a_bad_row_is_refused_by_id_and_place_after_the_rows_before_it(tmp_path):
    rows = frame(pd.Series([*range(5000), "n/a", 1], dtype=object))
    with (
        IndexWriter(tmp_path) as writer,
        pytest.raises(DocumentError, match=r"'5000'.*holds integers") as caught,
    ):
        writer.add_many(rows)
    assert caught.value.place == len(Searcher(tmp_path)) == 5000


@pytest.mark.parametrize("kind", [list, iter, np.array, pd.Series, pl.Series])
def test_a_searcher_of_strings_numbers_them(kind):
    searcher = Searcher.of(kind(["a red kettle", "green tea"]))
    assert searcher.search("tea").ids == ["1"] and searcher.get(0) == {"id": "0", "text": "a red kettle"}


@pytest.mark.parametrize("kind", [list, pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_a_searcher_of_rows_keeps_their_ids_or_numbers_them(kind):
    assert Searcher.of(kind([{"title": "jam"}, {"title": "tea"}])).search("tea").ids == ["1"]
    assert Searcher.of(kind([{"id": "x", "title": "teas"}]), analyzer="plain").search("teas").ids == ["x"]


@pytest.mark.parametrize("documents", [[{"id": 1, "text": "tea"}, "jam"], [{"text": "jam"}, {"id": "0"}]])
def test_a_place_never_replaces_a_document_that_has_it_as_its_id(documents):
    with pytest.raises(DocumentError, match="has no id"):
        Searcher.of(documents)


def test_a_searcher_of_nothing_is_empty_and_one_string_is_refused():
    assert Searcher.of([]).search("tea").ids == []
    with pytest.raises(DocumentError, match="list of strings"):
        Searcher.of("tea")


def test_hits_make_a_data_frame():
    hits = Searcher.of([{"text": "tea", "year": 2020, "score": "A"}, {"text": "tea and jam"}]).search("tea")
    found = pd.DataFrame(hits)
    assert list(found) == ["id", "score", "text", "year"] and found["year"][0] == 2020
    assert list(found["id"]) == hits.ids and list(found["score"]) == list(hits.scores)
    assert pd.DataFrame(hits[:0]).empty
