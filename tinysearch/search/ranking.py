"""Runs searches: a batch of queries in one call of the kernel, then paging, sorting and facets."""

from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import Any

from tinysearch.analysis import has_joined_script
from tinysearch.search.engine import Program, bitmaps, compile_program, evaluate, rank_among
from tinysearch.search.execution import run_program
from tinysearch.search.facets import count_facets
from tinysearch.search.frequencies import opening
from tinysearch.search.hits import HEADER, Hits, read_header
from tinysearch.search.nodes import Starting
from tinysearch.search.planner import Planner
from tinysearch.search.program import END, pack_terms
from tinysearch.search.query import Clause, Fields, Match, Phrase, Range, as_query, settled
from tinysearch.search.run import COUNT, MATCH, RANK
from tinysearch.search.sorting import Sort, sorted_documents
from tinysearch.search.sources import FILTER
from tinysearch.search.view import KEPT_RANKINGS, Group, View, fields_key
from tinysearch.similarity import Similarity

NO_HITS = bytes(HEADER)
SINGLE_VALUES = frozenset({str, int, float, bool, date, datetime, Range})
Shortcut = tuple[
    bytes, Callable[[str], list[str]], Group
]  # A program's opening, its analysis, what it points to.


def plain_form(query: Clause) -> tuple[str, str]:
    """The text of a query that has no options, and its form: "or", "and" or "phrase". Otherwise no form."""
    if (
        (type(query) is Match or type(query) is Phrase)
        and type(query.text) is str
        and query.fields is None
        and query.boost == 1
    ):
        if type(query) is Match and query.minimum_should_match == 1:
            return query.text, query.operator
        if type(query) is Phrase and query.slop == 0:
            return query.text, "phrase"
    return "", ""


class Searches:
    """A view's searches, kept by their options, since programs repeat those far more often than queries.

    A kept search holds field weights and the ordinals of filter values, never documents.
    """

    def __init__(self, view: View) -> None:
        self.view = view
        self._kept: dict[Any, Search] = {}

    def get(self, similarity: Similarity | None, fields: Fields | None, filter: Clause | None) -> "Search":
        key: Any = None
        if similarity is not None or fields is not None or filter is not None:
            fields, given = None if fields is None else settled(fields), {} if filter is None else filter
            if type(given) is not dict or not SINGLE_VALUES.issuperset(
                kinds := tuple(map(type, given.values()))
            ):
                return Search(self.view, similarity, fields, filter)
            key = similarity, fields_key(fields), *given.items(), kinds
        try:
            return self._kept[key]
        except TypeError:  # The search will say which option is wrong.
            return Search(self.view, similarity, fields, filter)
        except KeyError:
            if len(self._kept) > KEPT_RANKINGS:
                self._kept = {}
        search = self._kept[key] = Search(self.view, similarity, fields, filter or None)
        return search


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
        self._shortcuts: dict[str, Shortcut | None] = {}

    def _shortcut(self, form: str) -> Shortcut | None:
        groups = self.view.groups(self.planner.similarity, self.planner.fields, positions=form == "phrase")
        if len(groups) != 1 or self.view.is_shard:
            return None
        analyzer = groups[0].analyzer
        return (
            opening(self.view, groups[0], form),
            analyzer.terms if form == "phrase" else analyzer.query_terms,
            groups[0],
        )

    def encode(self, query: Clause, owned: list[Program], k: int) -> bytes:
        """The query's part of a program for the best k, or for a count if k is 0. What that points to is added to `owned`.

        Most queries are a few distinct words in one group of fields. They skip planning, which would take as
        long as running them: their program is always the same but for the terms.
        """
        text, form = (query, "or") if type(query) is str else plain_form(query)
        if form and (text.isascii() or not has_joined_script(text)):
            try:
                shortcut = self._shortcuts[form]
            except KeyError:
                shortcut = self._shortcuts.setdefault(form, self._shortcut(form))
            if shortcut:
                terms = shortcut[1](text)
                if len(terms) > 1 if form == "phrase" else 0 < len(terms) == len(set(terms)):
                    return shortcut[0] + pack_terms(terms) + self._ending
        node = self.planner.plan(as_query(query))
        if type(node) is Starting and self.filter is None:  # All its matches tie, so the first k win.
            node = Starting(node.choices, enough=k)
        program = compile_program(self.view, node, None, scored=k > 0)
        owned.append(program)
        return program.opening() + self._ending

    def top(self, query: Clause, k: int) -> Hits:
        owned: list[Program] = []
        if k > self.view.size:
            k = self.view.size
        program = self.encode(query, owned, k) + END
        return Hits(self.planner, query, run_program(program, RANK, k) if k else NO_HITS)

    def top_many(self, queries: Sequence[Clause], k: int) -> list[Hits]:
        k, planner = min(k, self.view.size), self.planner
        if not k:
            return [self.top(query, k) for query in queries]
        hits: list[Hits] = []
        owned: list[Program] = []
        parts = []
        for number, query in enumerate(queries, 1):
            parts.append(self.encode(query, owned, k))
            if number == len(queries) or (owned and owned[-1].sets):  # Sets are as large as the corpus.
                output, start = run_program(b"".join([*parts, END]), RANK, k), 0
                for finished in queries[len(hits) : number]:
                    end = start + read_header(output, start)[0]
                    hits.append(Hits(planner, finished, output[start:end]))
                    start = end
                owned, parts = [], []
        return hits

    def count(self, query: Clause) -> int:
        owned: list[Program] = []
        return int.from_bytes(run_program(self.encode(query, owned, 0) + END, COUNT), "little")

    def arranged(self, query: Clause, k: int, sort: Sort | None, facets: Sequence[str] | None) -> Hits:
        """The first k in the order of `sort`, else of score, with the facets of all matches."""
        view, node = self.view, self.planner.plan(as_query(query))
        matches = evaluate(view, node, MATCH, self.filter)
        found = bitmaps(view, matches)
        if sort is None:
            hits = self.top(query, k)
        else:
            segments, docs = sorted_documents(view.segments, found, view.schema, sort, min(k, view.size))
            numbers = [
                view.bases[segment] + doc
                for segment, doc in zip(segments.tolist(), docs.tolist(), strict=True)
            ]
            hits = Hits(self.planner, query, rank_among(view, node, numbers) if numbers else NO_HITS)
            places = dict(zip(hits.numbers.tolist(), range(len(hits)), strict=True))
            hits = hits.take([places[number] for number in numbers])
        if facets is not None:
            hits.facets = count_facets(view.segments, found, view.schema, facets)
        return hits
