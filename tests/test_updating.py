"""`update` changes some fields of a document, wherever it is, and loses none of the others."""

import datetime as dt

import pytest

from tinysearch import (
    Boolean,
    Date,
    DocumentError,
    Filter,
    Float,
    IndexWriter,
    Keyword,
    MemoryDirectory,
    Searcher,
    Text,
    stats,
)

UNSTORED = {"tags": ["x", "é"], "rate": 0.5, "sold": True, "day": dt.date(2021, 3, 1), "by.code": "007"}
SCHEMA = dict(
    zip(UNSTORED, (kind(stored=False) for kind in (Keyword, Float, Boolean, Date, Keyword)), strict=True)
)
PLACES = {
    "the open batch": lambda writer: None,
    "a batch on its way": lambda writer: writer.add_many(
        [{"id": n, "note": "jam " * 99} for n in range(500)]
    ),
    "a commit": lambda writer: writer.commit(),
}
everywhere = pytest.mark.parametrize("settle", PLACES.values(), ids=PLACES)


@everywhere
def test_other_fields_are_kept_whether_stored_or_not(settle):
    with IndexWriter(directory := MemoryDirectory(), SCHEMA, memory_mb=1) as writer:
        writer.add({"id": "a", "text": "red tea", "price": 3, **UNSTORED})
        settle(writer)
        writer.update("a", {"price": 12})
        writer.update("a", {"stock": 1, "rate": 2})
    searcher = Searcher(directory)
    [hit] = searcher.search("tea", filter={**UNSTORED, "tags": "é", "rate": 2, "price": 12})
    assert hit.doc == {"id": "a", "text": "red tea", "price": 12, "stock": 1}
    assert searcher.count(filter={"rate": 0.5}) == searcher.count(filter={"price": 3}) == 0
    assert writer.counts.replaced == 2


@everywhere
def test_unstored_text_must_be_given_again(settle):
    with IndexWriter(directory := MemoryDirectory(), {"body": Text(stored=False)}, memory_mb=1) as writer:
        writer.add_many([{"id": "a", "body": "tea"}, {"id": "b", "body": "-"}])
        settle(writer)
        with pytest.raises(DocumentError, match='"body" is not stored'):
            writer.update("a", {"price": 1})
        writer.update("b", {"price": 1})
        writer.update("a", {"price": 1, "body": "rope"})
    assert Searcher(directory).search("rope", filter={"price": 1}).ids == ["a"]


@everywhere
def test_a_refused_update_changes_nothing(settle):
    with IndexWriter(directory := MemoryDirectory(), memory_mb=1) as writer:
        writer.add_many([{"id": "a", "price": 3}, {"id": "gone"}])
        settle(writer)
        writer.delete("gone")
        for id, changes, message in [
            ("gone", {}, "no document"),
            ("never", {}, "no document"),
            ("a", {"price": "n/a"}, "holds integers"),
            ("a", {"id": "b"}, "cannot change the id"),
            ("a", ["price"], "takes a dict"),
        ]:
            with pytest.raises(DocumentError, match=message):
                writer.update(id, changes)
    assert Searcher(directory).get("a") == {"id": "a", "price": 3} and "gone" not in Searcher(directory)


@pytest.mark.parametrize(
    ("held", "changes", "expected"),
    [
        ({"a": {"b": 1, "c": 2}}, {"a.b": 3}, {"a": {"b": 3, "c": 2}}),
        ({"a": {"b": 1, "c": 2}}, {"a": {"b": 3}}, {"a": {"b": 3}}),
        ({"a.b": 1, "a": {"b": 2}}, {"a.b": 3}, {"a.b": 3, "a": {}}),
        ({"a.b": 1}, {"a": {"b": 3}}, {"a": {"b": 3}}),
        ({"a": [{"b": 1, "c": 2}]}, {"a.b": 3}, {"a": [{"c": 2}], "a.b": 3}),
    ],
)
def test_a_dotted_name_changes_one_nested_value(held, changes, expected):
    with IndexWriter(directory := MemoryDirectory()) as writer:
        writer.add({"id": "x", **held})
        writer.update("x", changes)
    [hit] = hits = Searcher(directory).search({"a.b": 3}, facets=["a.b"])
    assert hit.doc == {"id": "x", **expected} and hits.facets == {"a.b": {3: 1}}


def test_adds_and_updates_in_turn_write_one_segment():
    with IndexWriter(directory := MemoryDirectory(), merge_policy=None) as writer:
        for id in range(200):
            writer.add({"id": id, "n": 0})
            writer.update(id // 2, {"n": 1})
    assert len(stats(directory).segments) == 1 and Searcher(directory).count(filter={"n": 1}) == 100


@everywhere
def test_an_object_that_is_given_again_keeps_what_get_left_out_of_it(settle):
    schema = {"about.code": Keyword(stored=False), "about.body": Text(stored=False)}
    with IndexWriter(directory := MemoryDirectory(), schema, memory_mb=1) as writer:
        writer.add_many({"id": id, "about": {"code": "x", "year": 1}} for id in "abc")
        writer.add({"id": "d", "about": {"body": "tea", "year": 1}})
        settle(writer)
        writer.update("a", {"about": {"year": 2}})
        writer.update("b", {"about": {"code": None}})
        writer.update("c", {"about": None})
        with pytest.raises(DocumentError, match="is not stored"):
            writer.update("d", {"about": {"year": 2}})
        writer.update("d", {"about": [{"year": 2}, {"body": "rope"}]})
    searcher = Searcher(directory)
    assert searcher.search(Filter("about.code", "x")).ids == ["a"] and searcher.search("rope").ids == ["d"]
