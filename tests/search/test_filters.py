"""Filters pass exactly the documents that hold the values, and never change a score."""

import math
import operator
import random
from datetime import date, datetime

import numpy as np
import pytest
from catalogue import COLUMNS, SHARES, build_catalogue, index_of, values_of
from oracle import passes
from small_indexes import searcher_of

from tinysearch import (
    Date,
    Float,
    IndexWriter,
    Integer,
    Keyword,
    Match,
    MatchAll,
    MemoryDirectory,
    QueryError,
    Range,
    Searcher,
    Stored,
    Text,
    compact,
    parse,
)


@pytest.fixture(scope="module", params=[False, True], ids=["segments", "compacted"])
def catalogue(request, tmp_path_factory):
    return build_catalogue(tmp_path_factory.mktemp("catalogue") / "index", request.param)


def passing(searcher, **wanted):
    return [int(id) for id in searcher.search(MatchAll(), 100, filter=wanted).ids]


def holds(wanted, value):
    if isinstance(wanted, list):
        return any(holds(choice, value) for choice in wanted)
    if isinstance(wanted, Range):
        bounds = vars(wanted).items()
        return all(bound is None or getattr(operator, name)(value, bound) for name, bound in bounds)
    return value == wanted


def random_filter(generator, values):
    kind = generator.randrange(3)
    if kind == 0:
        return generator.choice(values)
    if kind == 1:
        names = generator.sample(["gt", "ge", "lt", "le"], generator.randrange(5))
        return Range(**{name: generator.choice(values) for name in names})
    return [random_filter(generator, values) for _ in range(generator.randrange(3))]


@pytest.mark.parametrize("name", [*COLUMNS, "id"])
def test_a_filter_removes_hits_and_changes_nothing_else(catalogue, name):
    searcher, documents = catalogue
    generator = random.Random(name)
    values = [value for document in documents for value in values_of(document, name)]
    rankings = {word: searcher.search(word, len(documents)) for word in SHARES}
    for _ in range(12):
        if name == "id":
            wanted = [str(generator.randrange(5100)) for _ in range(generator.choice([1, 3, 150]))]
        else:
            wanted = random_filter(generator, values)
            if isinstance(wanted, list):
                wanted = [choice for choice in wanted if not isinstance(choice, list)] + values[:2]
        ids = {d["id"] for d in documents if any(holds(wanted, value) for value in values_of(d, name))}
        assert searcher.count(filter={name: wanted}) == len(ids), wanted
        for word, ranking in rankings.items():
            hits = searcher.search(word, 20, filter={name: wanted})
            expected = [hit for hit in zip(ranking.ids, ranking.scores, strict=True) if hit[0] in ids]
            assert list(zip(hits.ids, hits.scores, strict=True)) == expected[:20], wanted


def test_the_filter_applies_before_the_top_k(tmp_path):
    old, new = {"text": "tea tea", "tag": "old"}, {"text": "tea and much else besides", "tag": "new"}
    searcher = index_of(tmp_path, [old] * 30 + [new] * 5, schema={"tag": Keyword()})
    assert searcher.search("tea", 3, filter={"tag": "new"}).ids == ["30", "31", "32"]
    assert passing(searcher, tag="nobody's") == passing(searcher, tag=[]) == passing(searcher, id=[]) == []


@pytest.mark.parametrize("wanted", [[1, 3], (3, 1, 3), {1, 3}, np.array([1, 3]), range(1, 4, 2), ["1", "3"]])
def test_any_collection_means_any_of(tmp_path, wanted):
    searcher = index_of(tmp_path, [{"n": n} for n in range(5)])
    assert passing(searcher, n=wanted) == passing(searcher, id=wanted) == [1, 3]


def test_integers_compare_exactly(tmp_path):
    searcher = index_of(tmp_path, [{"n": n} for n in (3, 4, 2**53, 2**53 + 1, 2**63 - 1)])
    assert passing(searcher, n=2**53 + 1) == passing(searcher, n=str(2**53 + 1)) == [3]
    assert passing(searcher, n=Range(gt=float(2**53))) == [3, 4]
    assert passing(searcher, n=Range(gt=3.5, lt="4.5")) == passing(searcher, n=4.0) == [1]
    assert passing(searcher, n=3.5) == passing(searcher, n=2**64 + 3) == []
    assert passing(searcher, n=Range(gt=-(10**400), lt=float("inf"))) == [0, 1, 2, 3, 4]


def test_a_widened_field_filters_alike_before_and_after_compaction(tmp_path):
    searcher = index_of(tmp_path, [{"n": 3}, {"n": 10**18}], [{"n": 0.1}, {"n": 3.0}, {"n": 1e18}])
    for _ in range(2):
        assert passing(searcher, n=3) == [0, 3]
        assert passing(searcher, n="0.1") == passing(searcher, n=Range(lt=3)) == [2]
        assert passing(searcher, n=10**18) == [1, 4] and passing(searcher, n=10**18 + 1) == []
        compact(tmp_path)
        searcher.refresh()


@pytest.mark.parametrize(
    ("wanted", "expected"),
    [
        ("2021-03-01", [1, 2]),
        (date(2021, 3, 1), [1, 2]),
        (datetime(2021, 3, 1), [1]),
        ("2021-03-01T01:00+01:00", [1]),
        (Range(le="2021-03-01"), [0, 1, 2]),
        (Range(lt="2021-03-01"), [0]),
        (Range(ge="2021-03-01"), [1, 2, 3, 4]),
        (Range(gt="2021-03-01"), [3, 4]),
        ("2021-02", [0]),
        (Range(gt="2021"), [4]),
    ],
)
def test_a_date_without_a_time_means_the_whole_period(tmp_path, wanted, expected):
    moments = ["2021-02-28T23:59", "2021-03-01", "2021-03-01T23:59:59.999999", "2021-03-02", "2022-01-01"]
    searcher = index_of(tmp_path, [{"seen": moment} for moment in moments], schema={"seen": Date()})
    assert passing(searcher, seen=wanted) == expected


def test_parsed_filters_are_read_as_the_fields_type(tmp_path):
    searcher = index_of(tmp_path, [{"n": 9, "new": True}, {"n": 10, "new": False}, {"n": 100, "new": False}])
    assert searcher.search(parse("n:[9 TO 20] AND new:false")).ids == ["1"]


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"yaer": 1}, "no such field.*'year'"),
        ({"text": "tea"}, r"text field.*reindex"),
        ({"extra": 1}, "only stored"),
        ({"year": "n/a"}, "'year'.*holds integers, got 'n/a'"),
        ({"year": Range(ge=True)}, "holds integers"),
        ({"year": float("nan")}, "holds integers"),
        ({"year": None}, "got None"),
        ({"year": {"ge": 3}}, "Range"),
        ({"id": Range(ge="a")}, "an id or a list"),
    ],
)
def test_a_bad_filter_says_what_is_wrong(tmp_path, wanted, message):
    searcher = index_of(tmp_path, [{"year": 2021}], schema={"extra": Stored(), "text": Text()})
    for query in ("tea", "absent"):
        with pytest.raises(QueryError, match=message):
            searcher.search(query, filter=wanted)


TAGGED = {"tag": Keyword()}


def test_a_filter_applies_before_the_best_are_chosen(tmp_path):
    documents = [{"text": "tea tea", "tag": "old"}] * 30 + [{"text": "tea and much else", "tag": "new"}] * 5
    searcher = searcher_of(tmp_path / "index", documents, schema=TAGGED)
    assert searcher.search("tea", 3, filter={"tag": "new"}).ids == ["30", "31", "32"]


def test_a_filter_that_nothing_passes_differs_from_a_misspelt_one(tmp_path):
    searcher = searcher_of(tmp_path / "index", [{"text": "tea", "tag": "old"}], schema=TAGGED)
    assert (
        searcher.search("tea", filter={"tag": "new"}).ids
        == searcher.search("tea", filter={"tag": []}).ids
        == []
    )
    with pytest.raises(QueryError, match=r"'tga'.*'tag'"):
        searcher.search("tea", filter={"tga": "old"})


@pytest.mark.parametrize("condition", ["year>2020", "year >= 2020", "tag:tea", "-tag:tea", "tag!=x", "id=a"])
def test_a_condition_in_a_string_is_not_taken_for_words(tmp_path, condition):
    with IndexWriter(tmp_path, {"tag": Keyword()}) as writer:
        writer.add({"id": "a", "text": "tag the year's tea by id", "tag": "jam", "year": 1999})
        with pytest.raises(QueryError, match="looks like a condition"):
            writer.delete_by_query(filter=condition)
    searcher = Searcher(tmp_path)
    with pytest.raises(QueryError, match="looks like a condition"):
        searcher.search("tea", filter=condition)
    assert searcher.count(filter=Match(condition)) == searcher.count(filter="note: tea") == 1


@pytest.mark.parametrize(
    ("field", "values", "between"),
    [
        (
            Integer(),
            [-(2**63), -1, 0, 1, 7, 2**53 + 1, 2**63 - 1],
            [-math.inf, -0.5, 6.5, 2**63, 10**30, math.inf],
        ),
        (Float(), [-math.inf, -1.5, 0.0, 5e-324, 1.0, 2.0**70, math.inf], [-2, 1, 0.5]),
        (Keyword(), ["", "\0", "a", "a\0", "a\0b", "ab", "é", "\ud800", "\U0010ffff"], ["a\0\0", "b", "aa"]),
    ],
)
def test_any_values_and_ranges_pass_what_python_compares_so(field, values, between):
    generator, directory = random.Random(0), MemoryDirectory()
    with IndexWriter(directory, {"value": field}) as writer:
        writer.add_many({"id": id, "value": value} for id, value in enumerate(values))
    searcher, bounds = Searcher(directory), values + between

    def a_range():
        return Range(
            **{
                name: generator.choice(bounds)
                for name in ("gt", "ge", "lt", "le")
                if generator.random() < 0.4
            }
        )

    for _ in range(400):
        wanted = generator.sample(bounds, generator.randrange(8)) + [
            a_range() for _ in range(generator.randrange(3))
        ]
        assert passing(searcher, value=wanted) == [
            i for i, value in enumerate(values) if passes(value, wanted)
        ], wanted
