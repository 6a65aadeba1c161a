"""Scores against figures that were worked out apart from both the engine and the oracle."""

import csv
import gzip
import json
import math
import statistics
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from oracle import Oracle
from small_indexes import searcher_of

from tinysearch import BM25, Fuzzy, IndexWriter, Match, Phrase, Prefix, Searcher, Text, TfIdf
from tinysearch.search.kernels.formula import idf

SCIFACT = Path(__file__).parents[3] / "shared" / "data" / "scifact"
LENGTHS = [50, 100, 1000]
SATURATION = {
    1: [1.257, 1.000, 0.214],
    3: [1.760, 1.571, 0.537],
    10: [2.047, 1.964, 1.140],
    100: [None, 2.174, 2.013],  # No real document has 100 of a word among 50.
}


def scores(searcher, query, **options):
    return {hit.id: hit.score for hit in searcher.search(query, 10**6, **options)}


def test_the_worked_example(tmp_path):
    expected = {
        (tf, length): value
        for tf, row in SATURATION.items()
        for length, value in zip(LENGTHS, row, strict=True)
        if value
    }
    texts = ["tea " * tf + "jam " * (length - tf) for tf, length in expected]
    searcher = searcher_of(tmp_path / "index", texts + ["jam " * 50] * 69)
    assert searcher.field_statistics("text").mean_length == 100
    found, rarity = scores(searcher, "tea"), searcher.term_statistics("tea").idf
    assert rarity == pytest.approx(math.log(1 + 69.5 / 11.5))
    assert [round(found[str(n)] / rarity, 3) for n in range(len(texts))] == list(expected.values())
    # A weight multiplies tf, so the last cell is 50 occurrences at twice the weight.
    searcher = searcher_of(tmp_path / "weighted", ["tea " * 50, "jam " * 150])
    assert round(scores(searcher, "tea", fields={"text": 2})["0"] / math.log(2), 3) == 2.184
    assert [round(idf(1_000_000, n), 3) for n in (1000, 400_000)] == [6.907, 0.916]


@pytest.mark.parametrize(("k1", "b"), [(1.2, 0.75), (0.9, 0.4)])
def test_lucene_scale_gives_lucenes_formula_and_the_same_ranking(tmp_path, k1, b):
    shapes = [(tf, length) for length in range(1, 41, 3) for tf in range(min(length, 5) + 1)]
    searcher = searcher_of(
        tmp_path / "index", ["tea " * tf + "jam " * (length - tf) for tf, length in shapes]
    )
    holders, mean = sum(tf > 0 for tf, _ in shapes), statistics.fmean(length for _, length in shapes)
    weight = math.log(1 + (len(shapes) - holders + 0.5) / (holders + 0.5))
    lucenes = {
        str(n): weight - weight / (1 + tf / (k1 * (1 - b + b * length / mean)))
        for n, (tf, length) in enumerate(shapes)
        if tf
    }
    found = scores(searcher, "tea", similarity=BM25(k1, b, lucene_scale=True))
    assert found == pytest.approx(lucenes, 1e-9)
    assert list(found) == list(scores(searcher, "tea", similarity=BM25(k1, b)))


def test_the_other_modes_multiply_each_fields_own_score_by_its_weight(tmp_path):
    documents = [{"title": "tea", "text": "tea tea and jam"}, {"title": "jam bun", "text": "tea"}]
    searcher = searcher_of(tmp_path / "index", documents)
    title, text = (scores(searcher, "tea", fields=name)["0"] for name in ("title", "text"))
    for mode, expected in (("most_fields", 3 * title + text), ("best_fields", 3 * title)):
        found = scores(searcher, "tea", fields={"title": 3, "text": 1}, similarity=BM25(mode=mode))
        assert found["0"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("text", "phrase", "slop", "tf"),
    [
        ("x y x y", "x y", 0, 2),
        ("x x x", "x x", 0, 2),
        ("x", "x x", 5, 0),
        ("x z y", "x y", 0, 0),
        ("x z y", "x y", 1, 1),
        ("y x", "x y", 1, 0),
        ("y x", "x y", 2, 1),
        ("x x y", "x y", 1, 2),
        ("x y y", "x y", 1, 1),
        (["x", "y"], "x y", 1000, 0),
    ],
)
def test_a_phrases_frequency(tmp_path, text, phrase, slop, tf):
    searcher = searcher_of(tmp_path / "index", [{"text": text}])
    found = scores(searcher, Phrase(phrase, slop), similarity=TfIdf())
    assert found == pytest.approx({"0": tf * 2 * math.log(4 / 3)} if tf else {})


def test_fuzzy_words_share_an_idf_so_that_a_rare_typo_does_not_win(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["lantren", "lntrn", "lantern", "lantern", "lamp"])
    exact = scores(searcher, "lantern")["2"]
    assert scores(searcher, Fuzzy("lantern", 2)) == pytest.approx(
        {"2": exact, "3": exact, "0": exact / 2, "1": exact / 3}
    )


def test_a_fuzzy_word_takes_its_fifty_nearest_live_terms(tmp_path):
    words = [f"x{n:02}" for n in range(80)]
    searcher_of(tmp_path / "index", [*words, words[79]], analyzer="plain")
    with IndexWriter(tmp_path / "index", merge_policy=None) as writer:
        writer.delete("0")
    assert sorted(map(int, scores(Searcher(tmp_path / "index"), Fuzzy("x", 2)))) == [*range(1, 50), 79, 80]


def test_a_prefix_scores_as_its_best_word_and_a_repeated_word_counts_each_time(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["tea teapot", "teal", "jam"])
    tea, teal = scores(searcher, "tea")["0"], scores(searcher, "teal")["1"]
    assert scores(searcher, Prefix("tea", boost=3)) == pytest.approx({"0": 3 * tea, "1": 3 * teal / 2})
    assert scores(searcher, "tea tea")["0"] == pytest.approx(2 * scores(searcher, "tea")["0"])
    assert scores(searcher, Match("tea tea jam", minimum_should_match=2)) == {}


def read_lines(name):
    with gzip.open(SCIFACT / name) as lines:
        return [{"id": record.pop("_id"), **record} for record in map(json.loads, lines)]


@pytest.mark.skipif(not SCIFACT.exists(), reason="SciFact is not in ../shared/data")
def test_scifact_is_ranked_exactly_and_as_well_as_by_lucene(tmp_path):
    schema, documents = {"title": Text(), "text": Text()}, read_lines("corpus.jsonl.gz")
    searcher, oracle = searcher_of(tmp_path / "index", documents, schema=schema), Oracle(schema, documents)
    relevant = defaultdict(set)
    for query, id, grade in list(
        csv.reader((SCIFACT / "qrels.tsv").read_text().splitlines(), delimiter="\t")
    )[1:]:
        if int(grade):
            relevant[query].add(id)
    queries = [query for query in read_lines("queries.jsonl.gz") if query["id"] in relevant]
    discounts, gains = 1 / np.log2(np.arange(2, 12)), []
    for query, hits in zip(queries, searcher.search_many(query["text"] for query in queries), strict=True):
        expected, wanted = np.nan_to_num(oracle.scores(query["text"])), relevant[query["id"]]
        best = np.argsort(-expected.round(10), kind="stable")[:10]
        assert hits.ids == [oracle.ids[doc] for doc in best]
        assert hits.scores == pytest.approx(expected[best], 1e-9)
        gains.append(discounts[[id in wanted for id in hits.ids]].sum() / discounts[: len(wanted)].sum())
    assert len(gains) == 300
    assert np.mean(gains) >= 0.68  # nDCG@10. Lucene's EnglishAnalyzer gets 0.683.


def test_a_word_in_half_or_all_of_the_documents_scores_above_zero(tmp_path):
    half = searcher_of(tmp_path / "half", ["tea", "jam"]).search("tea")
    every = searcher_of(tmp_path / "every", ["tea bun", "tea tea"]).search("tea")
    assert (half.ids, every.ids) == (["0"], ["1", "0"])
    assert min(*half.scores, *every.scores) > 0
