"""A `Filter` with a boost scores it."""

import pytest
from small_indexes import searcher_of

from tinysearch import Bool, Filter, Proximity

DOCUMENTS = [{"text": text, "n": n} for n, text in enumerate(["red tea", "tea pot", "tea"])]


def test_a_boosted_filter_adds_to_the_scores_of_the_aids(tmp_path):
    searcher = searcher_of(tmp_path, DOCUMENTS)
    plain, boosted = (
        searcher.search(Bool(must="red tea", should=Filter("n", 2, boost=boost)), rescore=Proximity())
        for boost in (None, 9)
    )
    assert (plain.ids[0], boosted.ids[0]) == ("0", "2")
    assert boosted.scores.sum() - plain.scores.sum() == pytest.approx(9)


def test_explain_shows_it(tmp_path):
    query = Bool(must="tea", should=Filter("n", 2, boost=3))
    details = searcher_of(tmp_path, DOCUMENTS).explain(query, "2").details
    assert (details[-1].description, details[-1].value) == ("2 in 'n'", 3)
