"""A stemmed index of format 1 keeps its rules, alone and beside new ones."""

import shutil

import pytest
from frozen_indexes import FROZEN, live_documents

import tinysearch
from tinysearch import Analyzer, IndexWriter, Match, Phrase, SchemaError, Searcher, Text

NAMED = {"id": "named", "text": "The ferry calls fs.mkdirSync for 绿茶"}


@pytest.fixture
def old(tmp_path):
    tinysearch.merge(FROZEN / "sharded", tmp_path / "old")
    return tmp_path / "old"


@pytest.fixture
def new(tmp_path):
    with IndexWriter(tmp_path / "new", Searcher(FROZEN / "sharded").schema) as writer:
        writer.add(NAMED | {"id": "new"})
    return tmp_path / "new"


def test_reading_leaves_it_untouched(tmp_path):
    def contents():
        return {file: file.read_bytes() for file in copy.rglob("*") if file.is_file()}

    copy = shutil.copytree(FROZEN / "sharded", tmp_path / "copy")
    before = contents()
    assert Searcher(copy).search("ferry")[0].snippet().highlights and tinysearch.check(copy).documents
    assert contents() == before


@pytest.mark.parametrize("schema", [None, {"text": Text()}])
def test_new_documents_take_its_rules(old, schema):
    with IndexWriter(old, schema) as writer:
        writer.add(NAMED)
        writer.compact()
    searcher = Searcher(old)
    assert searcher.search("fs.mkdirsync").ids == searcher.search("绿茶").ids == ["named"]
    assert searcher.search("mkdir").ids == []
    assert tinysearch.check(old).documents == len(live_documents("sharded")) + 1


def test_its_stems_are_not_suggested_as_words(old):
    for suggest in (Searcher(old).complete, Searcher(old).correct):
        with pytest.raises(tinysearch.QueryError, match="reindex"):
            suggest("fery")


def test_it_takes_synonyms_and_new_fields(old):
    with IndexWriter(old, {"text": Text(Analyzer(synonyms=[["ferry", "boat"]]))}) as writer:
        writer.add({"id": "code", "source": "fs.mkdirSync"})
    searcher = Searcher(old)
    assert searcher.search("boat").ids == searcher.search("ferry").ids != []
    assert searcher.search("mkdir").ids == ["code"]


def test_it_is_searched_together_with_a_new_index(old, new):
    with IndexWriter(old) as writer:
        writer.add(NAMED)
    for paths in ([old, new], [new, old]):
        searcher = Searcher(paths)
        for query in (
            "fs.mkdirSync",
            Match("ferry fs.mkdirSync", "and"),
            Phrase("calls fs.mkdirSync"),
            "绿茶",
        ):
            hits = searcher.search(query)
            assert sorted(hits.ids) == ["named", "new"]
            assert all(
                hit.snippet().highlights and searcher.explain(query, hit.id).value == hit.score
                for hit in hits
            )
        assert searcher.search("mkdir").ids == ["new"]


def test_a_word_is_as_rare_in_one_as_in_the_other(old, new):
    twin = next(document for document in live_documents("sharded") if "ferry" in document["text"])
    with IndexWriter(new) as writer:
        writer.add(twin | {"id": "twin"})
    searcher = Searcher([old, new])
    scores = {hit.id: hit.score for hit in searcher.search("ferry", k=100)}
    assert scores["twin"] == pytest.approx(scores[twin["id"]])
    assert searcher.term_statistics("ferry").documents == len(scores)


def test_merge_refuses_to_mix_rules(old, new, tmp_path):
    with pytest.raises(SchemaError, match="reindex"):
        tinysearch.merge([old, new], tmp_path / "both")
    assert not (tmp_path / "both").exists()


def test_splitting_is_refused_until_it_is_reindexed(old):
    schema = {"text": Text(Analyzer(split=True))}
    with pytest.raises(tinysearch.SchemaError, match="reindex"):
        IndexWriter(old, schema)
    tinysearch.reindex(old, schema)
    IndexWriter(old, schema).close()


def test_an_old_hit_is_highlighted_by_its_own_rules(old, new):
    with IndexWriter(old) as writer:
        writer.add({"id": "zebras", "text": "Galloping zebras"})
    [hit] = Searcher([old, new]).search(tinysearch.Fuzzy("galoping"))
    assert hit.snippet().html() == "<mark>Galloping</mark> zebras"
