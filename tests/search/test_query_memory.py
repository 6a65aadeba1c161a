"""A query takes the memory that its matches need, whatever it asks for."""

import tracemalloc

import pytest
from small_indexes import searcher_of

from tinysearch import Bool, Fuzzy, Match, MemoryDirectory, Phrase


def test_k_may_be_zero_or_far_more_than_there_are(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["tea", "jam", "tea"])
    assert (searcher.search("tea", 50).ids, searcher.search("tea", 0).ids) == (["0", "2"], [])
    tracemalloc.start()
    try:
        assert searcher.search("tea", 10**12).ids == ["0", "2"]
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def test_a_phrase_holds_a_repeated_words_positions_once(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["0 " * 20_000, "0 " * 299])
    assert searcher.count(Phrase("0 0")) == 2
    tracemalloc.start()
    found = searcher.search(Phrase("0 " * 300)).ids
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == ["0"]
    assert peak < 8 << 20


@pytest.fixture(scope="module")
def small_and_large():
    return [searcher_of(MemoryDirectory(), ["red kettle", "red kettel"] * count) for count in (500, 100_000)]


@pytest.mark.parametrize(
    "clause",
    [Phrase("red kettle"), Match("red kettle", "and"), Fuzzy("ketle"), Bool(must="red", must_not="x")],
)
def test_memory_does_not_grow_with_clauses_times_documents(small_and_large, clause, monkeypatch):
    peaks = []
    for searcher in small_and_large:
        searcher.search(clause)
        monkeypatch.setattr("tinysearch.search.compiler._idle", [])
        tracemalloc.start()
        assert len(searcher.search(Bool(should=[clause] * 100))) == 10
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + (1 << 20)
