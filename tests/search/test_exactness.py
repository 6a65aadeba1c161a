"""The engine returns what the oracle does, whatever the query, the pruning and the index's history.

A failure prints the search that failed. TINYSEARCH_TEST_SEED gives other corpora and searches.
"""

import functools
import operator
import os
import random
import shutil
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from oracle import Oracle, matched
from random_search import (
    KINDS,
    SCHEMA,
    VOCABULARY,
    ZIPF,
    Searches,
    random_documents,
    write_index,
    write_with_history,
)

from tinysearch import BM25, Bool, Searcher, compact

SEED = int(os.environ.get("TINYSEARCH_TEST_SEED", "0"))
EVERY = 10**9
# Where the segments end. The largest spans two of the engine's windows and a part of a third.
CORPORA = {"tiny": [9, 10, 14], "small": [700, 828, 829, 1500], "large": [34_000, 34_300, 36_000]}
SEARCHES = {"tiny": 20, "small": 24, "large": 4}  # Of each kind, against the oracle.


@pytest.fixture(scope="module", params=CORPORA)
def corpus(request, tmp_path_factory):
    ends, folder = CORPORA[request.param], tmp_path_factory.mktemp(request.param)
    generator = random.Random(SEED)
    documents = write_with_history(folder / "index", generator, random_documents(generator, ends[-1]), ends)
    shutil.copytree(folder / "index", folder / "compacted")
    compact(folder / "compacted")
    # Shards that differ sharply in size and, as the documents come in runs, in lengths and vocabulary.
    cut = len(documents) // 7
    shards = [write_index(folder / "first", documents[:cut]), write_index(folder / "second", documents[cut:])]
    return SimpleNamespace(
        name=request.param,
        documents=documents,
        numbers={document["id"]: number for number, document in enumerate(documents)},
        oracle=Oracle(SCHEMA, documents),
        searcher=Searcher(folder / "index"),
        compacted=Searcher(folder / "compacted"),
        shards=shards,
        joined=Searcher([folder / "first", folder / "second"]),
    )


def searches(corpus, kind, count):
    draw = Searches(f"{SEED} {kind} {count}", corpus.documents)
    count = max(2, -(-count // 4)) if kind == "wide" else count
    return [(getattr(draw, kind)(), draw.options()) for _ in range(count)]


@contextmanager
def noting(query, options):
    try:
        yield
    except Exception as error:
        error.add_note(f"In search({query!r}, **{options!r})")
        raise


def bits(hits):
    return hits.ids, hits.scores.tolist()


def assert_close(scores, expected, similarity):
    # Scores are rounded in proportion to the most that they could be, which raw tf puts very high.
    tolerance = 1e-5 if getattr(similarity, "tf", None) == "raw" else 1e-9
    np.testing.assert_allclose(scores, expected, tolerance, tolerance, equal_nan=False)


@pytest.mark.parametrize("kind", KINDS)
def test_matches_scores_and_order_are_the_oracles(corpus, kind):
    found = 0
    for query, options in searches(corpus, kind, SEARCHES[corpus.name]):
        with noting(query, options):
            expected = corpus.oracle.scores(query, **options)
            hits = corpus.searcher.search(query, EVERY, **options)
            docs = np.array([corpus.numbers[id] for id in hits.ids], int)
            np.testing.assert_array_equal(np.sort(docs), np.flatnonzero(matched(expected)))
            assert_close(hits.scores, expected[docs], options["similarity"])
            np.testing.assert_array_equal(docs, docs[np.lexsort((docs, -hits.scores))])
            assert corpus.searcher.count(query, fields=options["fields"], filter=options["filter"]) == np.sum(
                matched(corpus.oracle.scores(query, **options | {"similarity": None}))
            )
            found += len(docs)
    assert found


@pytest.mark.parametrize("kind", KINDS)
def test_the_best_k_are_the_head_of_the_whole_ranking_to_the_bit(corpus, kind):
    for query, options in searches(corpus, kind, 25):
        with noting(query, options):
            whole = corpus.searcher.search(query, EVERY, **options)
            for k in (1, 2, 10, 33, 100, 1000):
                head = whole.ids[:k], whole.scores[:k].tolist()
                assert bits(corpus.searcher.search(query, k, **options)) == head, k
                assert bits(corpus.compacted.search(query, k, **options)) == head, k


@pytest.fixture(scope="module")
def one_field(tmp_path_factory):
    """Bounds are tightest over one field, and so a faulty one loses hits soonest. Few scores tie here."""
    generator = random.Random(SEED)
    texts = (generator.choices(VOCABULARY, cum_weights=ZIPF, k=generator.randint(5, 60)) for _ in range(7000))
    documents = [{"id": number, "body": " ".join(words)} for number, words in enumerate(texts)]
    return write_index(
        tmp_path_factory.mktemp("one") / "index", documents[:6000], documents[6000:]
    ), documents


@pytest.mark.parametrize("kind", ["plain", "long", "conjunction", "minimum", "phrase", "fuzzy", "tree"])
def test_pruning_loses_nothing_where_bounds_are_tight(one_field, kind):
    searcher, documents = one_field
    draw = Searches(f"{SEED} {kind}", documents)
    draw.condition = draw.word
    for _ in range(100):
        query, similarity = (
            getattr(draw, kind)(),
            BM25(draw.pick(1.2, 1.2, 20), draw.pick(0.75, 0.75, 0.4, 1)),
        )
        with noting(query, {"similarity": similarity}):
            whole = searcher.search(query, EVERY, similarity=similarity)
            for k in (1, 2, 3, 5, 10, 20, 50, 200):
                head = whole.ids[:k], whole.scores[:k].tolist()
                assert bits(searcher.search(query, k, similarity=similarity)) == head, k


@pytest.mark.parametrize("kind", KINDS)
def test_a_filter_changes_no_bit_of_a_score(corpus, kind):
    draw = Searches(SEED, corpus.documents)
    for query, options in searches(corpus, kind, 5):
        filter = options["filter"] = draw.filter()
        with noting(query, options):
            unfiltered = options | {"filter": None}
            passing = set(corpus.searcher.search(Bool(filter=filter), EVERY, **unfiltered).ids)
            whole = zip(*bits(corpus.searcher.search(query, EVERY, **unfiltered)), strict=True)
            expected = [(id, score) for id, score in whole if id in passing][:50]
            for hits in (
                corpus.searcher.search(query, 50, **options),
                corpus.searcher.search(Bool(must=Bool(should=query), filter=filter), 50, **unfiltered),
            ):
                assert [(hit.id, hit.score) for hit in hits] == expected


@pytest.mark.parametrize("kind", KINDS)
def test_several_indexes_score_as_one_to_the_bit(corpus, kind):
    for query, options in searches(corpus, kind, 12):
        with noting(query, options):
            expected = corpus.searcher.search(query, 40, **options)
            assert bits(corpus.joined.search(query, 40, **options)) == bits(expected)
            statistics = functools.reduce(
                operator.add, (s.statistics([query], **options) for s in corpus.shards)
            )
            parts = [s.search_many([query], 40, statistics=statistics, **options)[0] for s in corpus.shards]
            assert sorted([*parts[0], *parts[1]], key=lambda hit: -hit.score)[:40] == list(expected)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("kinds", [["plain", "long", "conjunction", "minimum", "phrase"], KINDS])
def test_a_batch_gives_what_single_searches_do(corpus, kinds, threads):
    draw = Searches(SEED + threads, corpus.documents)
    for _ in range(2):
        queries, options = [getattr(draw, draw.pick(*kinds))() for _ in range(70)], draw.options()
        batch = corpus.searcher.search_many(queries, 7, offset=2, threads=threads, **options)
        for query, hits in zip(queries, batch, strict=True):
            with noting(query, options):
                assert bits(hits) == bits(corpus.searcher.search(query, 9, **options)[2:])


@pytest.mark.parametrize("kind", KINDS)
def test_sorted_hits_and_facets_are_the_oracles(corpus, kind):
    draw = Searches(SEED, corpus.documents)
    for query, options in searches(corpus, kind, SEARCHES[corpus.name] // 4):
        sort, k = (
            draw.pick(["price"], ["-percent"], ["tag", "-price"], ["-new", "-tag"]),
            draw.pick(1, 20, 500),
        )
        with noting(query, options | {"sort": sort, "k": k}):
            expected = corpus.oracle.scores(query, **options)
            docs = corpus.oracle.sorted(expected, sort)[:k]
            hits = corpus.searcher.search(query, k, sort=sort, facets=["tag"], **options)
            assert hits.ids == [corpus.oracle.ids[doc] for doc in docs]
            assert_close(hits.scores, expected[docs], options["similarity"])
            assert hits.facets == {"tag": corpus.oracle.facets(expected, "tag")}


@pytest.mark.parametrize(
    "sort", [["-_score", "price"], ["_score"], ["tag", "-_score"], ["-price", "new", "_score", "percent"]]
)
def test_the_score_sorts_among_other_keys(corpus, sort):
    for query, options in searches(corpus, "plain", 2) + searches(corpus, "condition", 1):
        with noting(query, options):
            whole = corpus.searcher.search(query, EVERY, **options)
            scores = np.full(len(corpus.documents), np.nan)
            scores[[corpus.numbers[id] for id in whole.ids]] = whole.scores
            docs = corpus.oracle.sorted(scores, sort)
            for searcher, k in ((corpus.searcher, 0), (corpus.searcher, 3), (corpus.joined, 40)):
                hits = searcher.search(query, k, sort=sort, **options)
                assert bits(hits) == ([corpus.oracle.ids[doc] for doc in docs[:k]], scores[docs[:k]].tolist())
                assert hits.total == len(whole)
