"""Runs searches: a batch of queries in one call of the kernel, then paging, sorting and facets."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tinysearch.analysis import has_joined_script
from tinysearch.search.engine import Program, bitmaps, compile_program, evaluate, rank_among
from tinysearch.search.execution import run_program
from tinysearch.search.facets import count_facets
from tinysearch.search.frequencies import opening
from tinysearch.search.hits import HEADER, Hits
from tinysearch.search.planner import Planner
from tinysearch.search.program import END, pack_terms
from tinysearch.search.query import Clause, Fields, Match, Phrase, as_query
from tinysearch.search.run import COUNT, MATCH, RANK
from tinysearch.search.sorting import Sort, sorted_documents
from tinysearch.search.sources import FILTER
from tinysearch.search.view import View
from tinysearch.similarity import Similarity

NO_HITS = bytes(HEADER)


class Search:
    """The options of a search, checked and made ready for any number of queries."""

    def __init__(
        self,
        view: View,
        similarity: Similarity | None = None,
        fields: Fields | None = None,
        filter: Clause | None = None,
    ) -> None:
        self.view = view
        self.planner = Planner(view, similarity, fields)
        self.filter = None if filter is None else self.planner.plan(as_query(filter))
        self._filters = Program(view, scored=False)
        if self.filter is not None:
            self._filters.add(self.filter, FILTER)
        self._ending = b"".join([*self._filters.clauses, END])
        groups = self.planner.groups
        self._is_simple = len(groups) == 1 and not view.is_shard
        if self._is_simple:
            self._opening, self._terms_of = opening(view, groups[0]), groups[0].analyzer.query_terms

    def encode(self, query: Clause, owned: list[Any], scored: bool = True) -> bytes:
        """The query's part of a program. What that points to is added to `owned`."""
        if self._is_simple and type(query) is str and (query.isascii() or not has_joined_script(query)):
            terms = self._terms_of(query)
            if 0 < len(terms) == len(set(terms)):  # Most queries: distinct plain words, which need no plan.
                return self._opening + pack_terms(terms) + self._ending
        program = compile_program(self.view, self.planner.plan(as_query(query)), None, scored)
        owned.append(program)
        return program.opening() + self._ending

    def top(self, query: Clause, k: int) -> Hits:
        owned: list[Any] = []
        program = self.encode(query, owned) + END
        k = min(k, self.view.size)
        return Hits(self.planner, query, run_program(program, RANK, k) if k else NO_HITS)

    def top_many(self, queries: Sequence[Clause], k: int) -> list[Hits]:
        k = min(k, self.view.size)
        # Other queries may hold memory in proportion to the corpus until they have run.
        if not k or not all(isinstance(query, str | Match | Phrase) for query in queries):
            return [self.top(query, k) for query in queries]
        owned: list[Any] = []
        output = run_program(b"".join([*(self.encode(query, owned) for query in queries), END]), RANK, k)
        hits, start = [], 0
        for query in queries:
            end = start + int.from_bytes(output[start : start + 8], "little")
            hits.append(Hits(self.planner, query, output[start:end]))
            start = end
        return hits

    def count(self, query: Clause) -> int:
        owned: list[Any] = []
        return int.from_bytes(run_program(self.encode(query, owned, scored=False) + END, COUNT), "little")

    def arranged(self, query: Clause, k: int, sort: Sort | None, facets: Sequence[str] | None) -> Hits:
        """The first k in the order of `sort`, else of score, with the facets of all matches."""
        view, node = self.view, self.planner.plan(as_query(query))
        matches = evaluate(view, node, MATCH, self.filter)
        found = bitmaps(view, matches)
        if sort is None:
            hits = self.top(query, k)
        else:
            segments, docs = sorted_documents(view.segments, found, view.schema, sort, min(k, view.size))
            numbers = np.array(view.bases)[segments] + docs
            hits = Hits(self.planner, query, rank_among(view, node, numbers) if len(numbers) else NO_HITS)
            order = np.argsort(hits.numbers)
            hits = hits.take(order[np.searchsorted(hits.numbers, numbers, sorter=order)])
        if facets is not None:
            hits.facets = count_facets(view.segments, found, view.schema, facets)
        return hits
