"""Nested objects are fields with dotted names, and no filter misses what they hold."""

import datetime as dt

import pytest

import tinysearch
from tinysearch import (
    RM3,
    DocumentError,
    IndexWriter,
    Integer,
    Keyword,
    MatchAll,
    MemoryDirectory,
    Phrase,
    QueryError,
    Range,
    SchemaError,
    Searcher,
    Stored,
    Text,
    limits,
    parse,
)

SOUP = {
    "id": "soup",
    "author": {"name": "Zed", "age": 40},
    "steps": [{"text": "chop leeks"}, {"text": "boil"}],
}


def indexed(documents, schema=None, directory=None):
    with IndexWriter(directory := directory or MemoryDirectory(), schema, threads=1) as writer:
        writer.add_many(documents)
    tinysearch.check(directory)
    return directory


def assert_unindexed(searcher, name, match="did not take"):
    for options in ({"filter": {name: Range()}}, {"sort": name}, {"facets": [name]}):
        with pytest.raises(QueryError, match=match):
            searcher.search(MatchAll(), **options)


def test_nested_values_are_searched_filtered_highlighted_and_returned_as_given():
    searcher = Searcher.of([SOUP, {"id": "flat", "author.name": "Amy", "steps.text": "chop onions"}])
    assert searcher.schema == {"author.name": Text(), "author.age": Integer(), "steps.text": Text()}
    [hit] = searcher.search("leeks")
    snippet = hit.snippet()
    assert hit.doc == SOUP and hit.fields["steps.text"] == ["chop leeks", "boil"]
    assert (snippet.field, snippet.item, snippet.html()) == ("steps.text", 0, "chop <mark>leeks</mark>")
    assert searcher.search(parse("author.name:zed author.age:>30")).ids == ["soup"]
    assert searcher.search("chop", sort="author.name").ids == ["flat", "soup"]
    assert searcher.count(Phrase("leeks boil")) == 0
    assert "flat" in searcher.search("leeks", feedback=RM3()).ids


def test_a_dotted_name_can_be_declared_and_then_refuses_what_does_not_fit():
    schema = {"author.name": Keyword(stored=False), "author.age": Integer()}
    searcher = Searcher.of([SOUP], schema)
    assert searcher.search({"author.name": "Zed"})[0].doc == SOUP | {"author": {"age": 40}}
    with pytest.raises(DocumentError, match=r'"author\.age" holds integers'):
        Searcher.of([{"author": {"age": "old"}}], schema)


@pytest.mark.parametrize("first", [1, True, dt.date(2020, 1, 1), 0.5])
@pytest.mark.parametrize("spelt", [lambda value: {"a": {"b": value}}, lambda value: {"a.b": value}])
def test_a_misfit_is_searchable_and_makes_filters_raise_for_as_long_as_it_lives(first, spelt):
    directory = indexed([{"id": "good", "a": {"b": first}}, {"id": "bad", **spelt("odd leeks")}])
    for _ in range(2):
        searcher = Searcher(directory)
        assert searcher.search("leeks")[0].snippet().html() == "odd <mark>leeks</mark>"
        assert_unindexed(searcher, "a.b", "'bad'")
        tinysearch.compact(indexed([{"id": "other"}], directory=directory))
    indexed([{"id": "bad", "a": {"b": first}}], directory=directory)
    assert Searcher(directory).count(filter={"a.b": first}) == 2


def test_no_shape_under_a_key_that_began_as_an_object_is_refused():
    values = [
        {"b": 1},
        5,
        "leeks",
        b"x",
        [[{"b": ["leeks"]}], None],
        {1: "leeks", "\ud800": "x", "k" * 999: "leeks"},
    ]
    documents = [{"id": str(id), "a": value} for id, value in enumerate(values)]
    searcher = Searcher(indexed(documents))
    assert list(searcher.documents()) == documents
    assert sorted(searcher.search("leeks").ids) == ["2", "4", "5"]


def test_keys_that_are_data_have_a_budget_and_their_text_is_found_past_it():
    documents = [{"id": n, f"by{n % 3}": {f"user{n}": f"word{n}"}} for n in range(1500)]
    directory = indexed([{"id": "wide", "counts": {f"n{n}": n for n in range(700)}}, *documents])
    searcher = Searcher(indexed([{"id": "late", "title": "tea"}], directory=directory))
    assert sum(name.startswith("counts.") for name in searcher.schema) == limits.NESTED_FIELDS_OF_A_KEY
    assert len(searcher.schema) == limits.NESTED_FIELDS + 2 and searcher.count(filter={"title": "tea"}) == 1
    assert [searcher.search(f"word{n}", 1).ids for n in (0, 1499)] == [["0"], ["1499"]]
    assert searcher.search("word1499")[0].snippet().text == "word1499"
    assert_unindexed(searcher, "counts.n699", "no such field")
    other = indexed([{"id": "x", "counts": {"n699": 1}}])
    assert_unindexed(Searcher([directory, other]), "counts.n699")
    assert_unindexed(Searcher(indexed([], {"counts.n699": Integer()}, directory)), "counts.n699")


def test_a_stored_field_stays_so():
    old = indexed([SOUP], {"author": Stored(inferred=True)})  # As format 1 inferred it.
    searcher = Searcher(indexed([SOUP | {"id": "again"}], directory=old))
    assert searcher.count("zed") == 0 and "author.name" not in searcher.schema
    with pytest.raises(SchemaError, match="lies under"):
        IndexWriter(old, {"author.name": Keyword()})
    assert_unindexed(Searcher([old, indexed([SOUP])]), "author.name", "only stored")


def test_a_field_declared_with_a_stored_object_is_all_that_is_indexed_of_it():
    searcher = Searcher.of([SOUP], {"author": Stored(), "author.age": Integer()})
    assert searcher.count(filter={"author.age": 40}) == 1 and searcher.count("zed") == 0


def test_an_embedding_is_stored_and_no_column():
    vector = [n / 7 for n in range(384)]
    document = {"id": "a", "embedding": vector, "chunks": [{"vector": vector, "cost": 0.5}] * 40}
    searcher = Searcher.of([document])
    assert searcher.get("a") == document
    assert list(searcher.reader.segments[0].columns.layouts) == ["chunks.cost"]
