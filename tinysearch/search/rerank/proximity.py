"""Re-scores the best hits by how close together they hold the query's words.

This is the sequential dependence model with BM25 for its features: each pair of neighbouring query words
scores as a phrase, once side by side and once within a window.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tinysearch.errors import QueryError
from tinysearch.parameters import check_parameter
from tinysearch.search.compiler import rank_among
from tinysearch.search.hits import Hits
from tinysearch.search.nodes import Adjacent
from tinysearch.search.planner import Planner
from tinysearch.search.queries.base import Query, check_count
from tinysearch.search.reader import CombinedFields
from tinysearch.search.wording import wanted_words

# By slop. The model's customary weights are 0.85 for words, 0.1 for ordered pairs and 0.05 for a window of 8.
PAIR_WEIGHTS = {0: 0.1 / 0.85, 7: 0.05 / 0.85}


@dataclass(frozen=True)
class Proximity:
    """Add to the scores of the best `depth` hits where query words stand together, `weight` times over."""

    depth: int = 100
    weight: float = 1.0

    def __post_init__(self) -> None:
        check_count("depth", self.depth, least=1)
        object.__setattr__(self, "weight", check_parameter("weight", self.weight, QueryError))

    def bonuses(self, planner: Planner, query: Query, hits: Hits, depth: int) -> NDArray[np.float64]:
        """What each hit gains. It is never negative, so the hits past `depth` stay behind the others."""
        bonuses, numbers = np.zeros(len(hits)), hits.numbers[:depth]
        pairs, order = list(_pairs(planner, query)), np.argsort(numbers)
        for pair, weight in pairs if depth else ():
            found = Hits(planner, query, rank_among(planner.reader, pair, numbers.tolist()))
            bonuses[order[np.searchsorted(numbers, found.numbers, sorter=order)]] += weight * found.scores
        return self.weight * bonuses


def _pairs(planner: Planner, query: Query) -> Iterator[tuple[Adjacent, float]]:
    """Each distinct pair of neighbouring words as phrases, with their weights."""
    for searched, words in wanted_words(planner, query).items():
        for group in _with_positions(planner, searched):
            for (first, second), count in Counter(pairwise(words)).items():
                if first.term != second.term:
                    boost = count * min(first.boost, second.boost)
                    for slop, weight in PAIR_WEIGHTS.items():
                        yield Adjacent(group, [first.term, second.term], slop), boost * weight


def _with_positions(planner: Planner, group: CombinedFields) -> list[CombinedFields]:
    """The part of the group that has positions, if any."""
    weights = {field.name: field.weight * group.boost for field in group.fields}
    groups = planner.reader.groups(planner.similarity, weights, positions=True)
    if not groups and not planner.reader.groups(planner.similarity, planner.fields, positions=True):
        raise QueryError(
            f"Proximity needs positions, and {group.names[0]!r} has none. Index it with Text(positions=True)."
        )
    return groups
