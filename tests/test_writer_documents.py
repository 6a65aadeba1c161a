"""What a writer takes as a document, what it infers from it, and what comes back."""

import datetime as dt
import enum
import json
import math
from collections import OrderedDict
from decimal import Decimal
from uuid import UUID

import numpy as np
import pytest

from tinysearch import (
    Boolean,
    Date,
    DocumentError,
    Float,
    IndexWriter,
    Integer,
    Keyword,
    Range,
    SchemaError,
    Searcher,
    Stored,
    Text,
    compact,
    limits,
    merge,
)
from tinysearch.schema import schema_from_dict, schema_to_dict


def indexed(path, documents, schema=None, **options):
    with IndexWriter(path, schema, **options) as writer:
        writer.add_many(documents)
    return Searcher(path)


def nested(depth):
    value = []
    for _ in range(depth):
        value = [value]
    return value


def test_get_returns_what_was_added(tmp_path):
    document = {
        "id": "é 茶",
        "text": "lone \ud800 surrogate, NUL \0",
        "big": [2**64, -(2**200)],
        "huge": 10**5000,
        "naive": dt.datetime(2021, 3, 1, 9, 30, 0, 5),
        "aware": dt.datetime(2021, 3, 1, tzinfo=dt.timezone(dt.timedelta(hours=-3))),
        "day": dt.date(1, 1, 1),
        "price": Decimal("1.10"),
        "nothing": None,
        "empty": [],
        "rest": {1: b"\xff", None: dt.time(9), 2.5: dt.timedelta(-1, 0, 1), dt.date(2020, 1, 1): UUID(int=5)},
        "deep": nested(90),
    }
    found = indexed(tmp_path, [document]).get("é 茶")
    assert found == document
    assert found["aware"].utcoffset() == dt.timedelta(hours=-3) and str(found["price"]) == "1.10"


def test_kindred_types_come_back_as_plain_ones(tmp_path):
    colour, level = enum.Enum("Colour", {"RED": "red"}, type=str), enum.IntEnum("Level", "LOW")
    given = OrderedDict(
        id=np.int64(7),
        a=np.float32(0.5),
        b=np.bool_(True),
        c=np.arange(2),
        d=np.datetime64("2021-03-01T00:00:00.000001000"),
        e=("x", np.str_("y")),
        f=colour.RED,
        g=level.LOW,
    )
    searcher = indexed(tmp_path, [given])
    moment = dt.datetime(2021, 3, 1, microsecond=1)
    expected = {"id": "7", "a": 0.5, "b": True, "c": [0, 1], "d": moment, "e": ["x", "y"], "f": "red", "g": 1}
    assert repr(searcher.get("7")) == repr(expected)
    assert searcher.count("red") == searcher.count("y") == 1


def test_changing_a_document_after_adding_it_changes_nothing(tmp_path):
    document = {"id": "a", "text": ["tea"], "sizes": [1], "more": {"x": 1}}
    with IndexWriter(tmp_path) as writer:
        writer.add(document)
        assert document["id"] == "a"
        document["text"].append("jam"), document["sizes"].append(2), document["more"].clear()
    searcher = Searcher(tmp_path)
    assert searcher.get("a") == {"id": "a", "text": ["tea"], "sizes": [1], "more": {"x": 1}}
    assert searcher.count("jam") == searcher.count(filter={"sizes": 2}) == 0


@pytest.mark.parametrize(
    ("value", "field"),
    [
        ("", Text()),
        (["a", None, 3], Text()),
        (3, Integer()),
        ([3, None], Integer()),
        ([3, 3.5], Float()),
        (2**64, Stored()),
        ([2**53 + 1, 0.5], Stored()),
        (Decimal(2**53 + 1), Stored()),
        ([10**23, 0.5], Float()),
        (Decimal(1), Float()),
        (True, Boolean()),
        (dt.date(2020, 1, 1), Date()),
        ({"a": 1}, None),
        ([0.5] * 31, Float()),
        ([0.5] * 32, Stored()),
        ([1] * 32, Integer()),
        (b"x", Stored()),
        ([["a"]], Text()),
        ([[1, 2]], Stored()),
        ([True, 2], Stored()),
        (None, None),
        ([], None),
        ([None], None),
        (math.nan, None),
    ],
    ids=repr,
)
def test_a_field_is_inferred_from_its_first_value(value, field, tmp_path):
    with IndexWriter(tmp_path) as writer:
        writer.add({"id": "a", "x": value})
        assert writer.schema.get("x") == field


@pytest.mark.parametrize("commit_between", [False, True])
def test_a_price_of_3_may_be_followed_by_3_and_a_half(commit_between, tmp_path):
    documents = [{"id": i, "price": price} for i, price in enumerate([3, None, math.nan, 3.5, 4])]
    if commit_between:
        indexed(tmp_path, [documents.pop(0)])
    indexed(tmp_path, documents)
    for _ in range(2):
        searcher = Searcher(tmp_path)
        assert searcher.schema["price"] == Float() and searcher.count(filter={"price": Range(lt=3.6)}) == 2
        assert type(searcher.get("0")["price"]) is int
        compact(tmp_path)


def test_a_number_among_inferred_titles_is_searchable_text(tmp_path):
    indexed(tmp_path, [{"id": "a", "title": "Dune"}])
    searcher = indexed(tmp_path, [{"id": "b", "title": 1984}, {"id": "c", "title": math.nan}])
    assert searcher.search("1984").ids == ["b"] and searcher.get("b")["title"] == 1984
    assert searcher.count("nan") == 0


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ("text", "is a dict"),
        ({"text": "stray"}, 'needs an "id"'),
        *[({"id": id}, 'needs an "id"') for id in (True, 1.0, b"a", ["a"], np.bool_(True), np.arange(2))],
        *[({"id": id}, "empty or hold a NUL") for id in ("", "a\0")],
        ({"id": "\ud800"}, "surrogate"),
        ({"id": "é" * 2049}, "longer than 4096"),
        ({"id": 10**9000}, "longer than 4096"),
        *[
            ({"id": "a", "text": "stray", "year": 1, "size": 0.5, "new": "stray", **fields}, message)
            for fields, message in [
                ({"count": 3.5}, 'field "count" holds integers, got 3.5'),
                ({"year": "n/a"}, "field \"year\" holds integers, got 'n/a'.*declare"),
                ({"title": 5}, 'field "title" holds text'),
                ({"title": ["stray", {}]}, 'field "title" holds text'),
                ({"x": {1, 2}}, 'field "x" holds a set'),
                ({"x": {(1, 2): 3}}, "tuple as a key"),
                ({"x": nested(5000)}, "nested more than 100"),
                ({5: "x"}, "not a string"),
                ({"\ud800": "x"}, "surrogates"),
                ({f"field{i}": 1 for i in range(1000)}, "at most 1000 fields"),
                ({"x": "x" * 300_000}, "takes more than"),
                ({"text": "x" * 300_000}, "takes more than"),
            ]
        ],
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_refused_document_leaves_no_trace(document, message, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 200_000)
    good = [{"id": "a", "text": "tea", "year": 2020, "size": 1}, {"id": "b", "text": "jam"}]
    with IndexWriter(tmp_path, {"title": Text(), "count": Integer()}) as writer:
        writer.add(good[0])
        schema = dict(writer.schema)
        with pytest.raises(DocumentError, match=message):
            writer.add(document)
        writer.add(good[1])
    searcher = Searcher(tmp_path)
    assert list(searcher.documents()) == good and searcher.schema == schema
    assert searcher.count("stray") == searcher.count(filter={"year": 1}) == 0


def test_add_many_keeps_the_documents_before_a_refused_one(tmp_path):
    rest = iter([{"id": "a"}, {"text": "no id"}, {"id": "c"}])
    with IndexWriter(tmp_path) as writer:
        with pytest.raises(DocumentError):
            writer.add_many(rest)
        assert writer.counts.added == 1
        writer.add_many(rest)
        with pytest.raises(DocumentError, match="Use add"):
            writer.add_many({"id": "d"})
    assert list(Searcher(tmp_path).ids()) == ["a", "c"]


def test_a_field_that_is_not_stored_is_searched_but_not_kept(tmp_path):
    schema = {"text": Text(stored=False), "tag": Keyword(stored=False)}
    searcher = indexed(tmp_path, [{"id": "a", "text": "tea", "tag": "x", "year": 1}], schema)
    assert searcher.get("a") == {"id": "a", "year": 1} and searcher.count("tea", filter={"tag": "x"}) == 1


ROWS = [
    {"id": "1", "text": "tea", "year": 2020, "seen": dt.datetime(2021, 3, 1), "tags": ["a", "b"]},
    {"id": "2", "price": 0.5},
]


def test_a_data_frame_gives_documents_without_its_missing_values(tmp_path):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(ROWS).astype({"year": "Int64"})
    for name, source in {"column": frame, "index": frame.set_index("id")}.items():
        searcher = indexed(tmp_path / name, source)
        assert list(searcher.documents()) == ROWS and searcher.schema["year"] == Integer()


def test_an_arrow_table_gives_documents_without_its_missing_values(tmp_path):
    arrow = pytest.importorskip("pyarrow")
    table = arrow.Table.from_pylist([{**ROWS[0], "price": math.nan}, ROWS[1]])
    for name, source in {"table": table, "batch": table.to_batches()[0], "reader": table.to_reader()}.items():
        assert list(indexed(tmp_path / name, source).documents()) == ROWS


def test_a_schema_survives_json():
    schema = {
        "a": Text("plain", 2, k1=0.5, positions=False),
        "b": Integer(False, inferred=True),
        "c": Stored(),
    }
    found = schema_from_dict(json.loads(json.dumps(schema_to_dict(schema))))
    assert found == schema and found["b"].inferred


@pytest.mark.parametrize(
    "fields",
    [
        [],
        {"a": "text"},
        {"a": {"type": "blob"}},
        {"a": {"type": "text", "wieght": 2}},
        {"a": {"type": "date", "stored": "no"}},
    ],
)
def test_a_malformed_schema_is_refused(fields):
    with pytest.raises(SchemaError):
        schema_from_dict(fields)


def test_a_later_schema_may_add_fields_and_change_ranking_but_nothing_else(tmp_path):
    indexed(tmp_path, [{"id": "a", "title": "tea", "price": 3}])
    later = {"title": Text(weight=3, b=0.1), "price": Float(), "tag": Keyword()}
    assert indexed(tmp_path, [], later).schema == later
    for field in (Keyword(), Text("plain"), Text(positions=False), Text(stored=False)):
        with pytest.raises(SchemaError, match=r'"title".*cannot become'):
            IndexWriter(tmp_path, {"title": field}, lock_timeout=0)


@pytest.mark.parametrize("commit_between", [False, True])
@pytest.mark.parametrize(
    ("held", "refused"),
    [
        ([2**53 + 1, 2**53], 0.5),
        ([3, 2**53 + 1, 2**53], 0.5),
        ([0.5, 2**53], 2**53 + 1),
        ([0.5], Decimal(2**53 + 1)),
        ([3], 2**64 + 1),
    ],
    ids=str,
)
def test_an_inferred_field_never_rounds_an_integer(held, refused, commit_between, tmp_path):
    with IndexWriter(tmp_path) as writer:
        writer.add_many({"id": i, "n": n} for i, n in enumerate(held))
        if commit_between:
            writer.commit()
            writer.rollback()
        with pytest.raises(DocumentError, match='field "n" holds'):
            writer.add({"id": "late", "n": refused})
    searcher = Searcher(tmp_path)
    for n in [*held, refused]:
        assert searcher.count(filter={"n": n}) == held.count(n)


def test_a_field_of_long_integers_stays_exact_beside_one_that_may_widen(tmp_path):
    indexed(tmp_path / "short", [{"id": "a", "n": 3}])
    indexed(tmp_path / "long", [{"id": "b", "n": 2**53 + 1}])
    merge([tmp_path / "short", tmp_path / "long"], tmp_path / "both")
    with (
        IndexWriter(tmp_path / "both", Searcher(tmp_path / "short").schema) as writer,
        pytest.raises(DocumentError, match="holds integers"),
    ):
        writer.add({"id": "c", "n": 0.5})


def test_a_declared_name_with_a_lone_surrogate_is_refused_at_once(tmp_path):
    with pytest.raises(SchemaError, match="lone surrogate"):
        IndexWriter(tmp_path, {"a\udcff": Text()})
