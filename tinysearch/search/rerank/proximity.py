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
from tinysearch.search.compiler import read_hits, read_numbers
from tinysearch.search.fields import CombinedFields
from tinysearch.search.queries.base import Query, check_count
from tinysearch.search.queries.combination import BooleanWeight, BoostWeight
from tinysearch.search.queries.phrase import PhraseWeight
from tinysearch.search.rerank.interfaces import Rescorer
from tinysearch.search.rerank.query_terms import query_terms
from tinysearch.search.weight import QueryContext, Weight, compile_weight, rank_among

# By slop. The model's customary weights are 0.85 for words, 0.1 for ordered pairs and 0.05 for a window of 8.
PAIR_WEIGHTS = {0: 0.1 / 0.85, 7: 0.05 / 0.85}


@dataclass(frozen=True)
class Proximity(Rescorer):
    """Add to the scores of the best `depth` hits where query words stand together, `weight` times over."""

    depth: int = 100
    weight: float = 1.0

    def __post_init__(self) -> None:
        check_count("depth", self.depth, least=1)
        object.__setattr__(self, "weight", check_parameter("weight", self.weight, QueryError))

    def bonuses(self, context: QueryContext, query: Query, numbers: NDArray[np.int64]) -> NDArray[np.float64]:
        program = compile_weight(context.reader, BooleanWeight(should=list(_pairs(context, query))))
        record = rank_among(context.reader, program.clauses, numbers.tolist())
        bonuses = np.empty(len(numbers))
        bonuses[numbers.argsort()] = read_hits(record)[1][read_numbers(record).argsort()]
        return self.weight * bonuses


def _pairs(context: QueryContext, query: Query) -> Iterator[Weight]:
    """Each distinct pair of neighbouring words as boosted phrases."""
    for searched, words in query_terms(context, query).items():
        for group in _with_positions(context, searched):
            for (first, second), count in Counter(pairwise(words)).items():
                if first.term != second.term:
                    boost = count * min(first.boost, second.boost)
                    for slop, weight in PAIR_WEIGHTS.items():
                        yield BoostWeight(
                            PhraseWeight(group, [first.term, second.term], slop), boost * weight
                        )


def _with_positions(context: QueryContext, group: CombinedFields) -> list[CombinedFields]:
    """The part of the group that has positions, if any."""
    part = context.reader.with_positions(group)
    if part is None and not context.groups_of(None, positions=True):
        raise QueryError(
            f"Proximity needs positions, and {group.names[0]!r} has none. Index it with Text(positions=True)."
        )
    return [part] if part else []
