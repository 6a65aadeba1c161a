"""`fuse` joins hits with other retrievers' rankings."""

import random
from fractions import Fraction

import numpy as np
import pytest
from small_indexes import ranking, searcher_of

from tinysearch import QueryError, fuse


def test_reciprocal_ranks_add_up():
    generator = random.Random(0)
    for _ in range(50):
        lists = [generator.sample("abcdefgh", generator.randint(0, 6)) for _ in range(3)]
        weights = [generator.randint(1, 3) for _ in lists]
        expected = {
            id: sum(
                Fraction(w, 61 + own.index(id)) for own, w in zip(lists, weights, strict=True) if id in own
            )
            for id in set().union(*lists)
        }
        fused = fuse(lists, 100, weights=weights)
        assert dict(fused) == pytest.approx(expected)
        assert [expected[id] for id, _ in fused] == sorted(expected.values(), reverse=True)
        assert fuse(lists, 2, weights=weights) == fused[:2]


def test_scores_and_distances_are_scaled_from_last_to_first():
    scores, distances = [("a", 9), ("b", 3), ("c", 1)], [("b", 0.25), ("d", np.float32(0.5)), ("a", 0.75)]
    fused = fuse([scores, distances, [("e", 7)], []], method="scores", weights=[1, 2, 0.5, 1])
    assert fused == [("b", 2.25), ("a", 1.0), ("d", 1.0), ("e", 0.5), ("c", 0.0)]


@pytest.mark.parametrize("method", ["rrf", "scores"])
def test_hits_are_their_ids_and_scores_and_an_integer_is_its_string(tmp_path, method):
    hits = searcher_of(tmp_path, ["tea", "tea pot", "a pot of green tea"]).search("tea")
    expected = fuse([ranking(hits), [("2", 5), ("1", 4)]], method=method)
    assert fuse([hits, zip(np.array([2, 2, 1]), [5, 4.5, 4], strict=True)], method=method) == expected
    assert len(expected) == 3


def test_a_ranking_of_no_weight_adds_no_documents():
    assert fuse([["a"], ["b"]], weights=[1, 0]) == [("a", 1 / 61)]


@pytest.mark.parametrize(
    ("rankings", "options", "message"),
    [
        (["ab", "cd"], {}, "Each ranking"),
        ([{"a": 1}], {}, "best first"),
        ([["a"]], {"weights": [1, 2]}, "one for each"),
        ([["a"]], {"weights": [-1]}, "weight"),
        ([["a"]], {"method": "sum"}, "rrf"),
        ([["a"]], {"method": "scores"}, "finite score"),
        ([[("a", float("nan"))]], {"method": "scores"}, "finite score"),
        ([[("a", 1), ("b", 3), ("c", 2)]], {"method": "scores"}, "Sort it"),
    ],
)
def test_a_mistake_says_what_is_wrong(rankings, options, message):
    with pytest.raises(QueryError, match=message):
        fuse(rankings, **options)
