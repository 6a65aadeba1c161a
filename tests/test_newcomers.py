"""First attempts and first mistakes: each works, or says what to do."""

import gc
import threading
from pathlib import Path

import pytest

import tinysearch.searcher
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


@pytest.mark.parametrize("step", ["open_snapshots", "View"])
def test_a_refresh_sees_every_earlier_commit_while_other_threads_refresh(tmp_path, monkeypatch, step):
    def commit(id):
        with IndexWriter(tmp_path) as writer:
            writer.add({"id": id})

    commit("a")
    searcher, seen, real = Searcher(tmp_path), [], getattr(tinysearch.searcher, step)
    other = threading.Thread(target=lambda: (searcher.refresh(), seen.append(len(searcher))))
    other_has_begun, first_is_done = threading.Event(), threading.Event()

    def interleaved(*arguments):
        """Each thread stalls after the step, so that the one with the older commit finishes first."""
        result = real(*arguments)
        if threading.current_thread() is other:
            other_has_begun.set()
            first_is_done.wait(10)
        else:
            if step == "open_snapshots":
                commit("c")
            other.start()
            other_has_begun.wait(10 if step == "open_snapshots" else 0.2)
        return result

    commit("b")
    monkeypatch.setattr(tinysearch.searcher, step, interleaved)
    searcher.refresh()
    first_is_done.set()
    other.join()
    assert seen == [len(searcher)] == [3 if step == "open_snapshots" else 2]
