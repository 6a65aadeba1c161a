"""A search with the ranking aids: feedback widens the query, then re-scoring reorders the best hits."""

from collections.abc import Sequence

import numpy as np

from tinysearch.errors import QueryError
from tinysearch.search.collect.facets import count_facets
from tinysearch.search.collect.sorting import Sort
from tinysearch.search.compiler import bitmaps, compile_program, evaluate
from tinysearch.search.executor import NO_HITS, Search
from tinysearch.search.hits import Hits
from tinysearch.search.kernels.run import MATCH, RANK
from tinysearch.search.nodes import Node
from tinysearch.search.queries.base import Clause, as_query
from tinysearch.search.rerank.feedback import RM3
from tinysearch.search.rerank.proximity import Proximity


class AidedSearch:
    """Stands in for a `Search`. Both aids look at a fixed number of hits, so k changes no score."""

    def __init__(self, search: Search, feedback: RM3 | None, rescore: Proximity | None) -> None:
        if not isinstance(feedback, RM3 | None):
            raise QueryError(f"feedback takes RM3(...), got {feedback!r}.")
        if not isinstance(rescore, Proximity | None):
            raise QueryError(f"rescore takes Proximity(...), got {rescore!r}.")
        if search.reader.is_shard:
            raise QueryError(
                "feedback and rescore need the best hits of all shards. Search them with one Searcher."
            )
        self._search, self._feedback, self._rescore = search, feedback, rescore

    def top(self, query: Clause, k: int) -> Hits:
        return self._rank(query, self._plan(query), k)

    def top_many(self, queries: Sequence[Clause], k: int) -> list[Hits]:
        return [self.top(query, k) for query in queries]

    def arranged(self, query: Clause, k: int, sort: Sort | None, facets: Sequence[str] | None) -> Hits:
        if sort is not None:
            raise QueryError(
                "sort orders by fields, and feedback and rescore by score. Use one or the other."
            )
        reader, node = self._search.reader, self._plan(query)
        hits, matches = self._rank(query, node, k), evaluate(reader, node, MATCH, self._search.filter)
        if facets is not None:
            hits.facets = count_facets(reader.segments, bitmaps(reader, matches), reader.schema, facets)
        return hits

    def _plan(self, query: Clause) -> Node:
        search = self._search
        if self._feedback is None:
            return search.planner.plan(as_query(query))
        # Only hits that pass the filter lend words: otherwise the results would betray hidden documents.
        best = search.top(query, self._feedback.documents)
        return self._feedback.expand(search.planner, as_query(query), best)

    def _top(self, query: Clause, node: Node, filter: Node | None, k: int) -> Hits:
        reader = self._search.reader
        k, program = min(k, reader.size), compile_program(reader, node, filter, scored=True)
        return Hits(self._search.planner, query, program.run(RANK, k) if k else NO_HITS)

    def _rank(self, query: Clause, node: Node, k: int) -> Hits:
        search, rescore = self._search, self._rescore
        if rescore is None:
            return self._top(query, node, search.filter, k)
        hits = self._top(query, node, search.filter, max(k, rescore.depth))
        best = hits if search.filter is None else self._top(query, node, None, rescore.depth)
        depth = int(np.isin(hits.numbers, best.numbers[: rescore.depth]).sum())
        hits.scores = hits.scores + rescore.bonuses(search.planner, as_query(query), hits, depth)
        return hits.take(np.lexsort((hits.numbers, -hits.scores))[:k].tolist())
