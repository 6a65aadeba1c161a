"""Runs searches: a batch of queries in one call of the kernel, then paging, sorting and facets."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from tinysearch.search.collect.facets import count_facets
from tinysearch.search.collect.sorting import Sort, sorted_documents
from tinysearch.search.compiler import Program, bitmaps, compile_program
from tinysearch.search.hits import HEADER, Hits, read_header
from tinysearch.search.kernels.execution import run_program
from tinysearch.search.kernels.program import END
from tinysearch.search.kernels.run import COUNT, MATCH, RANK, Matches
from tinysearch.search.kernels.sources import FILTER
from tinysearch.search.nodes import Combination, Head
from tinysearch.search.planner import Planner
from tinysearch.search.queries.base import Clause, Fields, Range, as_filter, as_query, settled
from tinysearch.search.reader import KEPT_RANKINGS, IndexReader, fields_key
from tinysearch.search.templates import Shortcut, form_of
from tinysearch.similarity import Similarity

NO_HITS = bytes(HEADER)
SINGLE_VALUES = frozenset({str, int, float, bool, date, datetime, Range})


class Search:
    """The options of a search, checked and made ready for any number of queries."""

    def __init__(
        self,
        reader: IndexReader,
        similarity: Similarity | None = None,
        fields: Fields | None = None,
        filter: Clause | None = None,
    ) -> None:
        self.reader = reader
        self.planner = Planner(reader, similarity, fields)
        self.filter = None if filter is None else self.planner.plan(as_filter(filter, reader.schema))
        self._filters = Program(reader, scored=False)
        if self.filter is not None:
            self._filters.add(self.filter, FILTER)
        self._ending = b"".join([*self._filters.clauses, END])
        self._shortcuts: dict[str | None, Shortcut | None] = {None: None}

    def _opening(self, query: Any, owned: list[Program], scored: bool = True, k: int = 0) -> bytes:
        """The query's request and clauses, without the filter's. What they point to is added to `owned`.

        `k`, if not zero, promises that only the best k are wanted.
        """
        form = "or" if type(query) is str else form_of(query)
        try:
            shortcut = self._shortcuts[form]
        except KeyError:
            groups = self.reader.groups(self.planner.similarity, self.planner.fields, form == "phrase")
            made = (
                Shortcut(self.reader, groups[0], str(form))
                if len(groups) == 1 and not self.reader.is_shard
                else None
            )
            shortcut = self._shortcuts.setdefault(form, made)
        if shortcut and (opening := shortcut.encode(query if type(query) is str else query.text)):
            return opening
        node = self.planner.plan(as_query(query))
        if k and isinstance(node, Combination) and node.best:  # Each winner is among its best field's best k.
            node = node._replace(should=[Head(part, k, self.filter) for part in node.should])
        owned.append(compile_program(self.reader, node, None, scored))
        return owned[-1].opening()

    def top(self, query: Clause, k: int) -> Hits:
        owned: list[Program] = []
        if k > self.reader.size:
            k = self.reader.size
        program = self._opening(query, owned, True, k) + self._ending + END
        return Hits(self.planner, query, run_program(program, RANK, k) if k else NO_HITS)

    def top_many(self, queries: Sequence[Clause], k: int) -> list[Hits]:
        k, planner = min(k, self.reader.size), self.planner
        if not k:
            return [self.top(query, k) for query in queries]
        hits: list[Hits] = []
        owned: list[Program] = []
        openings = []
        for number, query in enumerate(queries, 1):
            openings.append(self._opening(query, owned, True, k))
            if number == len(queries) or (owned and owned[-1].sets):  # Sets are as large as the corpus.
                output, start = run_program(self._ending.join([*openings, END]), RANK, k), 0
                for finished in queries[len(hits) : number]:
                    end = start + read_header(output, start)[0]
                    hits.append(Hits(planner, finished, output[start:end]))
                    start = end
                owned, openings = [], []
        return hits

    def count(self, query: Clause) -> int:
        owned: list[Program] = []
        program = self._opening(query, owned, scored=False) + self._ending + END
        return int.from_bytes(run_program(program, COUNT), "little")

    def matches(self, query: Clause) -> Matches:
        owned: list[Program] = []
        matches = Matches()
        run_program(self._opening(query, owned, scored=False) + self._ending + END, MATCH, 0, matches)
        return matches

    def arranged(self, query: Clause, k: int, sort: Sort | None, facets: Sequence[str] | None) -> Hits:
        """The first k in the order of `sort`, else of score, with the facets of all matches."""
        reader, matches = self.reader, self.matches(query)
        found = bitmaps(reader, matches)
        if sort is None:
            hits = self.top(query, k)
        else:
            segments, docs = sorted_documents(
                reader.segments, found, reader.schema, sort, min(k, reader.size)
            )
            places = zip(segments.tolist(), docs.tolist(), strict=True)
            hits = self._scored(query, [reader.bases[segment] + doc for segment, doc in places])
        if facets is not None:
            hits.facets = count_facets(reader.segments, found, reader.schema, facets)
        return hits

    def _scored(self, query: Clause, numbers: list[int]) -> Hits:
        """These matching documents, in this order."""
        if not numbers:
            return Hits(self.planner, query, NO_HITS)
        owned = [Program(self.reader, scored=False)]
        owned[0].restrict(numbers)
        program = b"".join([self._opening(query, owned), *owned[0].clauses, END, END])
        hits = Hits(self.planner, query, run_program(program, RANK, len(numbers)))
        places = dict(zip(hits.numbers.tolist(), range(len(numbers)), strict=True))
        return hits.take([places[number] for number in numbers])


class Searches:
    """A reader's searches, kept by their options, since programs repeat those far more often than queries.

    A kept search holds field weights and the ordinals of filter values, never documents.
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
            return Search(self.reader, similarity, fields, filter)
        except KeyError:
            if len(self._kept) > KEPT_RANKINGS:
                self._kept = {}
        search = self._kept[key] = Search(self.reader, similarity, fields, filter or None)
        return search


def _filter_key(filter: Clause | None) -> Any:
    """A filter of single values as a dict's key. Any other is unhashable."""
    if type(filter) is not dict:
        return None if filter is None else []
    kinds = tuple(map(type, filter.values()))
    return (*filter.items(), kinds) if SINGLE_VALUES.issuperset(kinds) else []
