"""A search that runs out of time raises, and leaves the searcher as it was."""

import pickle
import random

import pytest

from tinysearch import (
    RM3,
    Bool,
    Fuzzy,
    IndexWriter,
    Match,
    MatchAll,
    MemoryDirectory,
    Phrase,
    Prefix,
    Proximity,
    QueryError,
    QueryTimeoutError,
    Searcher,
    Wildcard,
)
from tinysearch.analysis import get_analyzer
from tinysearch.search.timeouts import deadline_after, until

WORDS = ["red", "green", "kettle", "tea", "pot"]
QUERIES = [
    "red kettle",
    Match("red tea", "and"),
    Phrase("red kettle", 3),
    Prefix("ket"),
    Wildcard("*tle"),
    Fuzzy("ketle"),
    Bool(must=MatchAll(), must_not="pot"),
]


@pytest.fixture(scope="module")
def searcher():
    directory, rng = MemoryDirectory(), random.Random(1)
    with IndexWriter(directory) as writer:
        writer.add_many(
            {"id": n, "text": " ".join(rng.choices(WORDS, k=400)), "n": n % 7} for n in range(2000)
        )
    return Searcher(directory)


@pytest.mark.parametrize("query", QUERIES, ids=repr)
@pytest.mark.parametrize(
    "options", [{}, {"sort": "n", "facets": ["n"]}, {"feedback": RM3(), "rescore": Proximity()}]
)
def test_a_search_gives_all_or_raises(searcher, query, options):
    expected = searcher.search(query, **options)
    with pytest.raises(QueryTimeoutError, match="timeout"):
        searcher.search(query, timeout=0, **options)
    for timeout in (1e-5, 1e-4, 1e-3, 60, float("inf"), None):
        try:
            hits = searcher.search(query, timeout=timeout, **options)
        except QueryTimeoutError:
            assert timeout < 1
        else:
            assert (hits.ids, list(hits.scores), hits.facets) == (
                expected.ids,
                list(expected.scores),
                expected.facets,
            )


def test_a_kernel_stops_midway(searcher):
    slow = Bool(should=[Phrase("red tea red pot green tea", slop) for slop in range(20, 420)] * 2)
    with pytest.raises(QueryTimeoutError):
        searcher.search(slow, 2000, timeout=0.2)
    assert len(searcher.search("tea")) == 10


@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_and_a_count_take_it_too(searcher, threads):
    with pytest.raises(TimeoutError) as raised:
        searcher.search_many(QUERIES, threads=threads, timeout=0)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)
    with pytest.raises(QueryTimeoutError):
        searcher.count("tea", timeout=0)
    assert len(searcher.search_many(QUERIES, threads=threads, timeout=60)) == len(QUERIES)
    assert searcher.count("tea", timeout=60) == 2000


@pytest.mark.parametrize("timeout", [-1, float("nan"), "1", True])
def test_a_timeout_is_a_number_of_seconds(searcher, timeout):
    with pytest.raises(QueryError, match="timeout must be"):
        searcher.search("tea", timeout=timeout)


@pytest.mark.parametrize("way", ["words", "plain_words", "plain_terms"])
def test_analysing_a_pasted_text_stops_midway(way):
    with pytest.raises(QueryTimeoutError):
        until(deadline_after(0), getattr(get_analyzer("english"), way), "e-mail " * 1000)


def test_reading_a_column_from_the_records_stops_and_the_next_search_goes_on():
    texts = [f"{n:04} " + "tea " * 200 for n in range(1000)]
    searcher = Searcher.of(texts)
    [segment] = searcher.reader.segments
    for _ in range(4):
        with pytest.raises(QueryTimeoutError):
            until(deadline_after(0), segment.columns.get, "text")
    until(deadline_after(0), segment.columns.get, "text")
    assert [searcher.search("tea", filter={"text": texts[n]}).ids for n in (0, 999)] == [["0"], ["999"]]
