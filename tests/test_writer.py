"""A writer's life: opening, replacing, deleting, committing, rolling back and closing."""

import os
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple

import pytest

import tinysearch
from tinysearch import (
    BM25,
    ClosedError,
    DocumentError,
    IndexNotFoundError,
    IndexWriter,
    Keyword,
    LockedIndexError,
    MatchAll,
    MemoryDirectory,
    QueryError,
    SchemaError,
    Searcher,
    StorageError,
    Text,
    TinysearchError,
    sharding,
)
from tinysearch.maintenance import export
from tinysearch.segments.write.inverter import Inverter
from tinysearch.store.disk import DiskDirectory


def ids_at(path):
    with Searcher(path) as searcher:
        return list(searcher.ids())


def test_a_delete_takes_exactly_the_id_given(tmp_path):
    with IndexWriter(tmp_path) as writer:
        writer.add_many({"id": id, "text": "note"} for id in ("Note-1", "Note-2", "note-1"))
        writer.commit()
        writer.delete("Note-1")
        writer.delete("nobody")
    assert ids_at(tmp_path) == ["Note-2", "note-1"] and astuple(writer.counts) == (3, 0, 1)


@pytest.mark.parametrize("delete_between", [False, True])
def test_the_last_version_of_an_id_in_a_commit_wins(delete_between, tmp_path):
    with IndexWriter(tmp_path) as writer:
        writer.add({"id": "x", "text": "first"})
        if delete_between:
            writer.delete("x")
        writer.add({"id": "x", "text": "last"})
    searcher = Searcher(tmp_path)
    assert list(searcher.documents()) == [searcher.get("x")] == [{"id": "x", "text": "last"}]
    assert searcher.count("first") == 0
    assert astuple(writer.counts) == ((2, 0, 1) if delete_between else (1, 1, 0))


def test_a_deleted_document_is_gone_everywhere(tmp_path):
    with IndexWriter(tmp_path, merge_policy=None) as writer:
        writer.add_many({"id": id, "text": "tea", "year": 2020} for id in range(3))
        writer.commit()
        writer.delete(1)
    searcher = Searcher(tmp_path)
    assert len(searcher) == searcher.count() == searcher.count("tea") == 2
    assert (
        searcher.search(MatchAll()).ids
        == searcher.search(MatchAll(), filter={"year": 2020}).ids
        == ["0", "2"]
    )
    assert searcher.search("tea", facets=["year"]).facets == {"year": {2020: 2}}
    assert searcher.get("1") is None


def test_delete_by_query_sees_uncommitted_documents_and_spares_later_ones(tmp_path):
    with IndexWriter(tmp_path) as writer:
        writer.add_many([{"id": "a", "text": "tea"}, {"id": "b", "text": "jam"}])
        writer.commit()
        writer.add({"id": "c", "text": "tea"})
        for nothing in ({}, {"filter": {}}, {"filter": {"misspelt": 1}}):
            with pytest.raises(QueryError):
                writer.delete_by_query(**nothing)
        assert writer.delete_by_query("") == 0
        assert writer.delete_by_query("tea") == 2
        writer.add({"id": "d", "text": "tea"})
        assert ids_at(tmp_path) == ["a", "b"]
    assert ids_at(tmp_path) == ["b", "d"]


def test_a_rollback_drops_documents_deletes_and_inferred_fields(tmp_path):
    with IndexWriter(tmp_path, memory_mb=0.001) as writer:
        writer.add({"id": "a"})
        writer.commit()
        names = set(os.listdir(tmp_path))
        writer.delete("a")
        writer.add_many({"id": id, "year": 1} for id in range(5))
        writer.rollback()
        assert set(os.listdir(tmp_path)) == names and "year" not in writer.schema
        writer.add({"id": "b", "year": "unknown"})
    assert ids_at(tmp_path) == ["a", "b"] and astuple(writer.counts) == (2, 0, 0)


def test_a_first_writer_that_fails_leaves_nothing_behind(tmp_path):
    with pytest.raises(KeyError), IndexWriter(tmp_path / "a" / "b", memory_mb=0.001) as writer:
        writer.add_many({"id": id} for id in range(5))
        with pytest.raises(IndexNotFoundError, match="no commit yet"):
            Searcher(tmp_path / "a" / "b")
        raise KeyError
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("name", ["notes.txt", "manifest"])
def test_a_folder_of_other_files_is_left_as_it_is(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(IndexNotFoundError, match="not an index"):
        IndexWriter(tmp_path)
    with pytest.raises(TinysearchError, match="not a folder"):
        IndexWriter(tmp_path / name)
    assert os.listdir(tmp_path) == [name] and (tmp_path / name).read_text() == "mine"


@pytest.mark.parametrize("action", [Searcher, tinysearch.compact, tinysearch.check, tinysearch.stats])
def test_a_missing_index_is_not_created(action, tmp_path):
    with pytest.raises(IndexNotFoundError, match="missing"):
        action(tmp_path / "missing")
    assert os.listdir(tmp_path) == []


def test_only_our_own_orphans_are_cleared(tmp_path):
    IndexWriter(tmp_path).close()
    theirs = {"notes.txt", "mine.segment", "0123456789abcdef.segment.bak"}
    for name in theirs | {"0123456789abcdef.segment", "manifest.pending"}:
        (tmp_path / name).touch()
    IndexWriter(tmp_path).close()
    assert set(os.listdir(tmp_path)) - {"write.lock"} == theirs | {"manifest"}


def test_the_analyzer_and_similarity_live_in_the_index(tmp_path):
    documents = [{"id": "a", "text": "running running far"}, {"id": "b", "text": "runs"}]
    with IndexWriter(tmp_path, analyzer="plain", similarity=BM25(k1=0.3)) as writer:
        writer.add_many(documents)
    with IndexWriter(tmp_path) as writer:
        writer.add({"id": "c", "title": "runs"})
    searcher = Searcher(tmp_path)
    hits = searcher.search("running")
    assert hits.ids == ["a"] and searcher.schema["title"] == Text("plain")
    assert hits.scores == searcher.search("running", similarity=BM25(k1=0.3)).scores
    assert hits.scores != searcher.search("running", similarity=BM25()).scores


def test_metadata_stays_until_a_commit_gives_other(tmp_path):
    with IndexWriter(tmp_path) as writer:
        position = {"feed": {"line": 10}}
        writer.commit(position)
        position["feed"]["line"] = 11
        writer.add({"id": "a"})
        for bad in ("text", {"x": object()}, {"x": bytes(2 << 20)}):
            with pytest.raises(DocumentError, match="metadata"):
                writer.commit(bad)
    tinysearch.compact(tmp_path)
    with IndexWriter(tmp_path) as writer:
        assert writer.metadata == Searcher(tmp_path).metadata == {"feed": {"line": 10}}
        writer.commit({})
    assert Searcher(tmp_path).metadata == {}


def test_a_commit_of_nothing_writes_nothing(tmp_path):
    with IndexWriter(tmp_path) as writer:
        writer.add({"id": "a", "text": "tea"})
    searcher = Searcher(tmp_path)
    with IndexWriter(tmp_path) as writer:
        writer.delete("nobody")
    assert not searcher.refresh()


def test_one_process_gets_one_writer_and_any_thread_may_close_it(tmp_path):
    writer = IndexWriter(tmp_path)
    with pytest.raises(LockedIndexError):
        IndexWriter(tmp_path, lock_timeout=0)
    with ThreadPoolExecutor(1) as pool:
        pool.submit(writer.close).result()
    IndexWriter(tmp_path, lock_timeout=0).close()
    writer.close()
    for action in (
        lambda: writer.add({"id": "a"}),
        lambda: writer.delete("a"),
        writer.commit,
        writer.rollback,
    ):
        with pytest.raises(ClosedError):
            action()


def test_threads_may_share_a_writer(tmp_path):
    def work(start):
        for id in range(start, start + 2000):
            writer.add({"id": id, "text": f"word{id}"})
            if id % 700 == 0:
                writer.commit()

    with IndexWriter(tmp_path, memory_mb=1) as writer, ThreadPoolExecutor(3) as pool:
        list(pool.map(work, (0, 2000, 4000)))
    searcher = Searcher(tmp_path)
    assert len(searcher) == 6000
    assert all(searcher.search(f"word{id}", k=1).ids == [str(id)] for id in range(0, 6000, 37))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
def test_a_writer_that_lost_a_batch_commits_nothing_until_rolled_back(error, threads, tmp_path, monkeypatch):
    def fail(*_):
        raise error

    with IndexWriter(tmp_path, memory_mb=1, threads=threads) as writer:
        with monkeypatch.context() as patch, pytest.raises(error):
            patch.setattr(Inverter, "add", fail)
            writer.add_many({"id": id, "text": "tea"} for id in range(600))
            writer.commit()
        with pytest.raises(ClosedError, match="rollback"):
            writer.commit()
        writer.rollback()
        writer.add({"id": "a", "text": "tea"})
    assert ids_at(tmp_path) == ["a"]


def test_one_retry_is_enough_after_a_full_disk_failed_two_segments_at_once(tmp_path, monkeypatch):
    def fail(*_):
        raise StorageError("The disk is full.")

    with IndexWriter(tmp_path, memory_mb=1) as writer:
        with monkeypatch.context() as patch, pytest.raises(StorageError):
            patch.setattr(DiskDirectory, "create", fail)
            writer.add({"id": "large", "text": "tea " * 1_000_000})
            writer.add({"id": "small", "text": "tea"})
            writer.commit()
        writer.commit()
    assert ids_at(tmp_path) == ["large", "small"]


@pytest.mark.parametrize("threads", [1, 2])
def test_memory_does_not_grow_with_the_corpus(threads, tmp_path):
    def peak(count):
        tracemalloc.start()
        with IndexWriter(tmp_path / str(count), memory_mb=2, threads=threads, merge_policy=None) as writer:
            writer.add_many({"id": id, "text": "tea and jam " * 100} for id in range(count))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(1000)  # Loads the kernels.
    assert peak(20_000) < 1.5 * peak(4000)


@pytest.mark.parametrize(
    "options",
    [
        {"memory_mb": 0},
        {"threads": 0},
        {"lock_timeout": -1},
        {"analyzer": "klingon"},
        {"similarity": "bm25"},
        {"merge_policy": 8},
        {"schema": {"id": Text()}},
        {"schema": {"title": Text}},
        {"schema": {"title": Text("klingon")}},
        {"schema": ["title"]},
    ],
    ids=str,
)
def test_a_bad_option_is_refused_and_creates_nothing(options, tmp_path):
    with pytest.raises(SchemaError):
        IndexWriter(tmp_path / "index", **options)
    assert os.listdir(tmp_path) == []


def test_an_interrupted_rollback_cannot_be_committed(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with IndexWriter(tmp_path) as writer:
        writer.add({"id": "a", "text": "tea"})
        writer.commit()
        with monkeypatch.context() as patch:
            patch.setattr("tinysearch.segments.write.committer.Transaction", interrupt)
            with pytest.raises(KeyboardInterrupt):
                writer.rollback()
        with pytest.raises(ClosedError, match="rollback"):
            writer.commit()
        writer.rollback()
    assert ids_at(tmp_path) == ["a"]


@pytest.mark.parametrize("path", [3, None, b"index", "", "in\0dex", {"path": 1}.values(), []], ids=repr)
@pytest.mark.parametrize(
    "action",
    [
        IndexWriter,
        Searcher,
        tinysearch.stats,
        tinysearch.check,
        tinysearch.compact,
        export,
        sharding.delete,
        lambda path: tinysearch.merge(path, "merged"),
        lambda path: tinysearch.merge("merged", path),
    ],
)
def test_what_is_no_path_is_refused_by_name(action, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(IndexNotFoundError, match="Expected the path of an index"):
        action(path)
    assert os.listdir(tmp_path) == []


def test_a_similarity_that_an_index_cannot_store_is_refused(tmp_path):
    class Mine(BM25):
        pass

    with pytest.raises(SchemaError, match="subclass"):
        IndexWriter(tmp_path, similarity=Mine())
    assert os.listdir(tmp_path) == []


@pytest.mark.parametrize("name", ["titel", "year"])
def test_no_commit_has_a_similarity_that_would_fail_every_search(name, tmp_path):
    with IndexWriter(tmp_path) as writer:
        writer.add({"id": "a", "title": "tea", "year": 1})
    misspelt = BM25(per_field={name: {"b": 0.3}})
    with pytest.raises(SchemaError, match=f"{name}.*'title'"), IndexWriter(tmp_path, similarity=misspelt):
        pass
    assert Searcher(tmp_path).search("tea").ids == ["a"]


def test_a_commit_that_came_before_the_similaritys_field_can_be_made_after_it(tmp_path):
    with IndexWriter(tmp_path, similarity=BM25(per_field={"title": {"b": 0.3}})) as writer:
        writer.add({"id": "a", "text": "tea"})
        with pytest.raises(SchemaError, match="per_field"):
            writer.commit()
        writer.add({"id": "b", "title": "tea"})
    assert len(Searcher(tmp_path).search("tea")) == 2


@pytest.mark.parametrize("threads", [1, 2])
def test_rounds_of_deleting_by_query_and_adding_keep_few_segments(threads):
    directory, most = MemoryDirectory(), 0
    with IndexWriter(directory, {"source": Keyword()}, threads=threads) as writer:
        for round in range(400):
            assert writer.delete_by_query(filter={"source": str(round % 300)}) == (round >= 300)
            writer.add({"id": round, "text": "tea", "source": str(round % 300)})
            most = max(most, len(directory.names()))  # On disk, each is mapped through a descriptor.
    assert most <= 40 and ids_at(directory) == list(map(str, range(100, 400)))
