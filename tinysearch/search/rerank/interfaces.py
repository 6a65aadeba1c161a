"""The two steps that can be added to a search. Both look at a fixed number of hits, so k changes no score."""

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import NDArray

from tinysearch.errors import QueryError
from tinysearch.search.hits import Hits
from tinysearch.search.queries.base import Query
from tinysearch.search.reader import IndexReader
from tinysearch.search.weight import QueryContext, Weight


class QueryExpansion(ABC):
    """Widens a query, given its best hits."""

    documents: int  # How many hits it wants.

    @abstractmethod
    def expand(self, context: QueryContext, query: Query, best: Hits) -> Weight: ...


class Rescorer(ABC):
    """Adds to the scores of the best hits."""

    depth: int  # How many.

    @abstractmethod
    def bonuses(self, context: QueryContext, query: Query, numbers: NDArray[np.int64]) -> NDArray[np.float64]:
        """What each of these documents gains. It is never negative, so the other hits stay behind them."""


def check_steps(reader: IndexReader, sort: object, feedback: object, rescore: object) -> None:
    if not isinstance(feedback, QueryExpansion | None):
        raise QueryError(f"feedback takes RM3(...), got {feedback!r}.")
    if not isinstance(rescore, Rescorer | None):
        raise QueryError(f"rescore takes Proximity(...), got {rescore!r}.")
    if reader.is_shard:
        raise QueryError(
            "feedback and rescore need the best hits of all shards. Search them with one Searcher."
        )
    if sort is not None:
        raise QueryError("sort orders by fields, and feedback and rescore by score. Use one or the other.")
