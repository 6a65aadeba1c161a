"""Strings that nobody declared are filtered, sorted and counted whole, with a column or without one."""

from collections import Counter

import pytest

import tinysearch
from tinysearch import (
    IndexWriter,
    MatchAll,
    MemoryDirectory,
    QueryError,
    Range,
    SchemaError,
    Searcher,
    Text,
    parse,
)

LONG = "a long stretch of words " * 20


def has_column(directory, name):
    return [name in segment.columns.layouts for segment in Searcher(directory).reader.segments]


def commit(directory, values, schema=None):
    with IndexWriter(directory, schema, merge_policy=None) as writer:
        start = writer.metadata.get("next", 0)
        writer.add_many([{"id": id, "tag": value} for id, value in enumerate(values, start)])
        writer.commit({"next": start + len(values)})
    return directory


def test_a_filter_takes_the_exact_value_and_a_search_takes_words():
    searcher = Searcher.of([{"tag": "Green-Tea"}, {"tag": ["green", "Tea"]}, {"tag": 1984}, {"tag": ""}])
    for wanted, ids in [("Green-Tea", "0"), ("green-tea", ""), ("green", "1"), (1984, "2"), ("", "3")]:
        assert searcher.search({"tag": wanted}).ids == list(ids)
    assert sorted(searcher.search(parse("tag:green")).ids) == ["0", "1"]


@pytest.mark.parametrize(
    ("commits", "written", "merged"),
    [
        ([["b", "a", LONG, *"cdefghijk"]], [True], True),
        ([[LONG, LONG + "b", "a"]], [False], False),
        ([["b", "a", "b"], [LONG]], [True, False], True),
        ([["b"], [LONG, "a", LONG]], [True, False], False),
    ],
)
def test_answers_are_the_same_whichever_segments_have_the_column(commits, written, merged):
    directory, values = MemoryDirectory(), [value for values in commits for value in values]
    for each in commits:
        commit(directory, each)
    for expected in (written, [merged]):
        assert has_column(directory, "tag") == expected
        searcher = Searcher(directory)
        hits = searcher.search(MatchAll(), 99, sort="tag", facets=["tag"])
        assert [values[int(id)] for id in hits.ids] == sorted(values) and hits.facets["tag"] == Counter(
            values
        )
        assert searcher.count(filter={"tag": LONG}) == values.count(LONG)
        assert searcher.count(filter={"tag": Range(ge="b")}) == sum(value >= "b" for value in values)
        tinysearch.compact(directory)
        tinysearch.check(directory)


def test_a_declared_keyword_is_always_written_even_if_not_stored():
    directory = commit(MemoryDirectory(), [LONG], {"tag": Text(keyword=True, stored=False)})
    assert Searcher(directory).count("stretch", filter={"tag": LONG}) == 1
    with pytest.raises(SchemaError):
        IndexWriter(directory, {"tag": Text(stored=False)})


def test_declared_text_has_no_keywords_until_it_asks_for_them():
    directory = commit(MemoryDirectory(), ["tea"], {"tag": Text()})
    other = commit(MemoryDirectory(), ["jam", "tea"], {"tag": Text(keyword=True)})
    assert has_column(directory, "tag") == [False]
    with pytest.raises(QueryError, match="keyword=True"):
        Searcher(directory).count(filter={"tag": "tea"})
    assert Searcher([directory, other]).count(filter={"tag": "tea"}) == 2
    commit(directory, ["tea"], {"tag": Text(keyword=True)})
    assert Searcher(directory).count(filter={"tag": "tea"}) == 2
