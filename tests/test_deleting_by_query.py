"""Only MatchAll deletes everything. A query or a filter that came out empty is refused."""

import pytest

from tinysearch import (
    Bool,
    Filter,
    IndexWriter,
    Keyword,
    Match,
    MatchAll,
    MemoryDirectory,
    Prefix,
    QueryError,
    Range,
    Searcher,
    parse,
)

EMPTY = [
    {},
    Bool(filter={}),
    Bool(must={}, boost=2),
    Bool(must=Bool(filter=[{}, {}]), should="tea"),
    Bool(should=[{}, "tea"]),
    Bool(must_not={"id": []}),
    Bool(must_not=Filter("tag", set())),
    Bool(must_not=["", Match("?!"), Bool()]),
    parse('-""'),
]


@pytest.fixture
def directory():
    directory = MemoryDirectory()
    with IndexWriter(directory, {"tag": Keyword()}) as writer:
        writer.add_many({"id": n, "text": text, "tag": text} for n, text in enumerate(["tea", "jam", "bun"]))
    return directory


@pytest.mark.parametrize("empty", EMPTY, ids=repr)
def test_what_sets_no_condition_deletes_nothing_and_filters_nothing_out(directory, empty):
    with IndexWriter(directory) as writer:
        for arguments in ({"query": empty}, {"filter": empty}, {"query": empty, "filter": {}}, {}):
            with pytest.raises(QueryError, match="MatchAll"):
                writer.delete_by_query(**arguments)
    assert Searcher(directory).count(filter=empty) == 3


@pytest.mark.parametrize(
    ("query", "filter", "deleted"),
    [
        (MatchAll(), None, 3),
        (MatchAll(), {}, 3),
        (parse("*"), None, 3),
        (parse("tag:*"), None, 3),
        (None, {"tag": Range(ge=None, lt="c")}, 1),
        (Bool(must_not={"tag": Range()}), None, 0),
        ("tea", {}, 1),
        ({}, {"tag": "jam"}, 1),
        (Bool(must_not="tea"), None, 2),
        ("", None, 0),
        (None, {"tag": []}, 0),
        (Prefix("", fields="tag"), None, 0),
    ],
)
def test_what_says_what_to_delete_deletes_it(directory, query, filter, deleted):
    with IndexWriter(directory) as writer:
        assert writer.delete_by_query(query, filter=filter) == deleted


@pytest.mark.parametrize(
    "unset",
    [
        {"tag": Range()},
        {"tag": Range(ge=None)},
        {"tag": ["jam", Range(lt=None)]},
        {"id": [0, 1], "tag": Range(lt=None)},
        Bool(should=["tea", Filter("tag", Range(), boost=2)]),
    ],
    ids=repr,
)
def test_a_cutoff_that_is_not_set_deletes_nothing(directory, unset):
    with IndexWriter(directory) as writer:
        for arguments in ({"query": unset}, {"filter": unset}, {"query": "tea", "filter": unset}):
            with pytest.raises(QueryError, match="'tag' has no bound"):
                writer.delete_by_query(**arguments)
    assert Searcher(directory).count() == 3
