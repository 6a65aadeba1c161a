"""Runs searches: a batch of queries in one call of the kernel, then sorting, facets and reranking."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import partial
from typing import Any

import numpy as np

from tinysearch.codec.columns import Array
from tinysearch.deadlines import time_left
from tinysearch.search.collect.collapsing import count_groups, first_of_each_group
from tinysearch.search.collect.facets import Facets, count_facets
from tinysearch.search.collect.score_sorting import GROWTH, contenders, keys_of
from tinysearch.search.collect.sorting import Sort, SortKey, has_score, sort_order, sorted_documents
from tinysearch.search.compiler import FILTER, MUST, Program, Runner, read_numbers
from tinysearch.search.conditions import Range, column_field
from tinysearch.search.fields import Fields, fields_key
from tinysearch.search.hits import Hits
from tinysearch.search.queries.base import Clause, Query, settled
from tinysearch.search.queries.boolean import as_filter, as_query
from tinysearch.search.queries.filter import FilterWeight
from tinysearch.search.queries.match import ANY_WORD
from tinysearch.search.reader import KEPT_RANKINGS, IndexReader
from tinysearch.search.rerank.interfaces import QueryExpansion, Rescorer, check_steps
from tinysearch.search.templates import template_for
from tinysearch.search.weight import QueryContext, Weight, compile_weight, rank_among
from tinysearch.similarity import Similarity

SINGLE_VALUES = frozenset({str, int, float, bool, date, datetime, Range})


@dataclass(frozen=True, slots=True)
class Recount:
    """Counts a search's matches later, for `Hits.total`. Unlike a `Search`, it pickles."""

    context: QueryContext
    filter: Query | None
    feedback: QueryExpansion | None = None
    collapse: str | None = None

    def __call__(self, query: Clause) -> int:
        return Search(self.context, self.filter).count(query, self.feedback, self.collapse)


class Search:
    """The options of a search, checked and made ready for any number of queries."""

    def __init__(self, context: QueryContext, filter: Clause | None = None) -> None:
        self.context, self.reader = context, context.reader
        condition = None if filter is None else as_filter(filter, self.reader.schema)
        weight = None if condition is None else condition.weight(context.within(FILTER))
        self._total = Recount(context, condition)
        self.is_filtered = weight is not None
        self._runner = Runner(compile_weight(self.reader, weight, FILTER))
        self._templates = context.templates

    def top(self, query: Clause, k: int) -> Hits:
        owned: list[Program] = []
        if k > self.reader.size:
            k = self.reader.size
        return Hits(self.context, query, self._runner.rank(self._clauses(query, owned), k), self._total)

    def top_many(self, queries: Sequence[Clause], k: int) -> list[Hits]:
        owned: list[Program] = []
        records = self._runner.rank_many(
            [self._clauses(query, owned) for query in queries], min(k, self.reader.size)
        )
        return [
            Hits(self.context, query, record, self._total)
            for query, record in zip(queries, records, strict=True)
        ]

    def count(
        self, query: Clause, feedback: QueryExpansion | None = None, collapse: str | None = None
    ) -> int:
        owned: list[Program] = []
        clauses = (
            self._clauses(query, owned, FILTER)
            if feedback is None
            else self._expanded(query, feedback, owned)
        )
        if collapse is None:
            return self._runner.count(clauses)
        return count_groups(self.reader, self._runner.matches(clauses), collapse)

    def count_weight(self, weight: Weight) -> int:
        owned: list[Program] = []
        return self._runner.count(self._compiled(weight, owned, FILTER))

    def arranged(
        self,
        query: Clause,
        k: int,
        sort: Sort | None,
        facets: Facets | None,
        feedback: QueryExpansion | None,
        rescore: Rescorer | None,
        collapse: str | None,
    ) -> Hits:
        """The first k in the order of `sort`, else of score, with the facets of all matches."""
        reader, k = self.reader, min(k, self.reader.size)
        owned: list[Program] = []
        if feedback is not None or rescore is not None:
            check_steps(reader, sort, feedback, rescore)
        clauses = self._clauses(query, owned) if feedback is None else self._expanded(query, feedback, owned)
        total = self._total
        if feedback is not None or collapse is not None:
            total = replace(total, feedback=feedback, collapse=collapse)
        matches = [] if sort is None and facets is None else self._runner.matches(clauses)
        first = partial(self._first, query, clauses, matches, sort, rescore, total)
        hits = first(k) if collapse is None else self._collapsed(first, k, collapse)
        if facets is not None:
            time_left()
            hits.facets = count_facets(
                reader.segments, matches, reader.schema, facets, partial(self._count_within, clauses)
            )
        return hits

    def _first(
        self,
        query: Clause,
        clauses: bytes,
        matches: list[Array],
        sort: Sort | None,
        rescore: Rescorer | None,
        total: Recount,
        k: int,
    ) -> Hits:
        reader = self.reader
        if rescore is not None:
            return self._rescored(query, clauses, k, rescore, total)
        if sort is None:
            return Hits(self.context, query, self._runner.rank(clauses, k), total)
        if has_score(reader.schema, sort):
            hits = Hits(self.context, query, contenders(reader, self._runner, clauses, sort, k), total)
            earlier = SortKey(hits.numbers, np.zeros(len(hits), bool), descending=False)
            order = sort_order([*keys_of(reader, hits.numbers, hits.scores, sort), earlier])
            return hits.take(order[:k].tolist())
        segments, docs = sorted_documents(reader.segments, matches, reader.schema, sort, k)
        time_left()
        places = zip(segments.tolist(), docs.tolist(), strict=True)
        return self._in_order(query, clauses, [reader.bases[segment] + doc for segment, doc in places], total)

    def _collapsed(self, first: Callable[[int], Hits], k: int, name: str) -> Hits:
        """It asks for ever more of the `first` hits, until they hold k groups."""
        reader, wanted = self.reader, 4 * k
        column_field(reader.schema, name, "collapse by", reader.segments)
        while True:
            hits = first(min(wanted, reader.size))
            places = first_of_each_group(reader, hits.numbers, name)
            if len(places) >= k or len(hits) < wanted:
                return hits.take(places[:k])
            wanted *= GROWTH

    def _expanded(self, query: Clause, feedback: QueryExpansion, owned: list[Program]) -> bytes:
        # Only hits that pass the filter lend words: otherwise the results would betray hidden documents.
        best = self.top(query, feedback.documents)
        return self._compiled(feedback.expand(self.context, as_query(query), best), owned)

    def _count_within(self, clauses: bytes, name: str, values: Range) -> int:
        within = compile_weight(self.reader, FilterWeight(name, values), FILTER)
        return self._runner.count(clauses + within.clauses)

    def _clauses(self, query: Any, owned: list[Program], occur: int = MUST) -> bytes:
        """The query's program. What that points to is added to `owned`."""
        if type(query) is str:
            form, text = ANY_WORD, query
        elif isinstance(query, Query) and (found := query.form()):
            form, text = found
        else:
            return self._compiled(as_query(query).weight(self.context), owned, occur)
        template = self._templates.get(form) or self._templates.setdefault(
            form, template_for(self.context, form)
        )
        return template(text) or self._compiled(as_query(query).weight(self.context), owned, occur)

    def _compiled(self, weight: Weight, owned: list[Program], occur: int = MUST) -> bytes:
        owned.append(compile_weight(self.reader, weight, occur))
        return owned[-1].clauses

    def _in_order(self, query: Clause, clauses: bytes, numbers: list[int], total: Recount) -> Hits:
        """These matching documents, in this order."""
        hits = Hits(self.context, query, rank_among(self.reader, clauses, numbers), total)
        places = dict(zip(hits.numbers.tolist(), range(len(numbers)), strict=True))
        return hits.take([places[number] for number in numbers])

    def _rescored(self, query: Clause, clauses: bytes, k: int, rescorer: Rescorer, total: Recount) -> Hits:
        """It rescores those of the hits that are among the best of all, so that no filter changes a score."""
        depth = min(rescorer.depth, self.reader.size)
        hits = Hits(self.context, query, self._runner.rank(clauses, max(k, depth)), total)
        if self.is_filtered:
            best = read_numbers(Runner(Program(self.reader)).rank(clauses, depth))
            depth = int(np.isin(hits.numbers, best).sum())
        numbers, scores = hits.numbers, hits.scores.copy()
        scores[:depth] += rescorer.bonuses(self.context, as_query(query), numbers[:depth])
        hits.scores = scores
        return hits.take(np.lexsort((numbers, -scores))[:k].tolist())


class Searches:
    """A reader's searches, kept by their options, since programs repeat those far more often than queries.

    A kept search holds field weights and its compiled filter, never documents.
    """

    def __init__(self, reader: IndexReader) -> None:
        self.reader = reader
        self._kept: dict[Any, Search] = {}

    def get(self, similarity: Similarity | None, fields: Fields | None, filter: Clause | None) -> Search:
        key: Any = None
        if similarity is not None or fields is not None or filter is not None:
            fields = None if fields is None else settled(fields)
            key = similarity, fields_key(fields), _filter_key(filter)
        try:
            return self._kept[key]
        except TypeError:  # Not to be kept; or wrong, and then the search will say how.
            return self._make(similarity, fields, filter)
        except KeyError:
            if len(self._kept) > KEPT_RANKINGS:
                self._kept = {}
        search = self._kept[key] = self._make(similarity, fields, filter)
        return search

    def _make(self, similarity: Similarity | None, fields: Fields | None, filter: Clause | None) -> Search:
        if filter is None:
            return Search(QueryContext(self.reader, similarity, fields))
        return Search(self.get(similarity, fields, None).context, filter)


def _filter_key(filter: Clause | None) -> Any:
    """A filter of single values as a dict's key. Any other is unhashable."""
    if type(filter) is not dict:
        return None if filter is None else []
    kinds = tuple(map(type, filter.values()))
    return (*filter.items(), kinds) if SINGLE_VALUES.issuperset(kinds) else []
