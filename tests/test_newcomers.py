"""First attempts and first mistakes: each works, or says what to do."""

import gc
from pathlib import Path

import pytest

from tinysearch import IndexWriter, Keyword, Match, Phrase, Prefix, QueryError, Searcher, Text


@pytest.mark.parametrize(
    "query", ["kettle", "_kettle_", Phrase("red kettle"), Prefix("kett"), Prefix("_kett")]
)
def test_words_in_markdown_emphasis_are_found_and_highlighted(tmp_path, query):
    text = "Some filler. " * 40 + "The _red kettles_ leak."
    with IndexWriter(tmp_path) as writer:
        writer.add({"id": "a", "text": text})
    [hit] = Searcher(tmp_path).search(query)
    start, end = hit.snippet().highlights[-1]
    assert text[start:end] == "kettles_"


def test_a_plain_field_keeps_underscores(tmp_path):
    with IndexWriter(tmp_path, {"code": Text(analyzer="plain")}) as writer:
        writer.add_many([{"id": "a", "code": "__init__"}, {"id": "b", "code": "init"}])
    assert Searcher(tmp_path).search("__init__").ids == ["a"]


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


def test_a_list_of_tokens_points_to_match(tmp_path):
    with IndexWriter(tmp_path) as writer:
        writer.add({"id": "a", "text": "red kettle"})
    with pytest.raises(QueryError, match=r"Match\(tokens\)"):
        Searcher(tmp_path).search(["red", "kettle"])
    assert Searcher(tmp_path).search(Match(["red", "kettle"])).ids == ["a"]


def test_a_path_serves_as_an_id(tmp_path):
    first, second = Path("notes/a.md"), Path("notes/b.md")
    with IndexWriter(tmp_path) as writer:
        writer.add_many({"id": path, "text": "tea"} for path in (first, second))
        writer.delete(second)
    assert list(Searcher(tmp_path).documents()) == [{"id": str(first), "text": "tea"}]


def test_dropping_a_writer_warns_only_of_uncommitted_documents(tmp_path):
    writer = IndexWriter(tmp_path / "kept")
    writer.add({"id": "a", "text": "tea"})
    writer.commit()
    with pytest.warns(UserWarning, match="lost were never committed") as caught:
        writer = IndexWriter(tmp_path / "lost")
        writer.add({"id": "a", "text": "tea"})
        del writer
        gc.collect()
    assert len(caught) == 1
