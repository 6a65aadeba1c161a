"""No hit is lost or invented where a block or a segment ends."""

import itertools
import random

import numpy as np
import pytest
from oracle import Oracle, matched
from small_indexes import searcher_of

from tinysearch import (
    BM25,
    IndexWriter,
    Match,
    Phrase,
    Searcher,
    Text,
    compact,
)


def test_pruning_is_exact_over_segments_of_very_different_lengths(tmp_path):
    generator, words = random.Random(0), ["tea", "jam", "bun", *(f"w{n}" for n in range(40))]
    texts = [" ".join(generator.choices(words, k=length)) for length in [3] * 3000 + [300] * 600]
    searcher = searcher_of(tmp_path / "index", texts[:3000], texts[3000:])
    oracle = Oracle({"text": Text()}, [{"id": str(n), "text": text} for n, text in enumerate(texts)])
    for k1, b, query in itertools.product([0, 0.5, 1.2, 10], [0, 0.3, 0.75, 1], ["tea", "tea jam bun"]):
        scores = oracle.scores(query, BM25(k1, b))
        best = sorted(np.flatnonzero(matched(scores)), key=lambda doc: -round(scores[doc], 10))[:10]
        hits = searcher.search(query, similarity=BM25(k1, b))
        assert hits.ids == [str(doc) for doc in best], (k1, b, query)
        assert hits.scores == pytest.approx(scores[best], 1e-9)


def test_a_phrase_is_found_on_both_sides_of_every_boundary(tmp_path):
    planted = [0, 126, 127, 128, 129, 255, 256, 299, 300, 301, 427, 428, 599]
    texts = ["kettle " * (n % 200) + ("red kettle" if n in planted else "kettle red") for n in range(600)]
    split = searcher_of(tmp_path / "index", texts[:300], texts[300:])
    compact(tmp_path / "index")
    for searcher in (split, Searcher(tmp_path / "index")):
        assert sorted(map(int, searcher.search(Phrase("red kettle"), 600).ids)) == planted


def test_a_filter_rarer_than_one_word_of_a_phrase_and_commoner_than_the_other_loses_no_hit(tmp_path):
    texts = ["a zoo", "a zoo", "a", "a", "a", "a"]  # "a" is the segment's first term, and a filter has none.
    with IndexWriter(tmp_path, {"text": Text(analyzer="plain")}) as writer:
        writer.add_many({"id": id, "text": text, "year": id} for id, text in enumerate(texts))
    assert Searcher(tmp_path).search(Phrase("a zoo"), filter={"year": [0, 1, 2]}).ids == ["0", "1"]


@pytest.mark.parametrize("holders", [127, 128, 129])
def test_a_word_that_just_fills_a_block_is_not_found_after_its_last_document(tmp_path, holders):
    texts = ["zebra"] + ["common block"] * holders + ["common rare"] * 50 + ["zebra"] * 3000
    searcher = searcher_of(tmp_path / "index", texts)
    # This leaves the documents that follow the block in the memory that the next query works in.
    assert searcher.count(Match("zebra common", minimum_should_match=2)) == 0
    assert searcher.count(Match("rare block", "and")) == 0
    assert not searcher.search(Match("rare block", "and"))
