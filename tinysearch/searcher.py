"""Searches a snapshot of one index, or of several as one."""

import itertools
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from types import MappingProxyType
from typing import Any, Self

from tinysearch.analyzer import Analyzer
from tinysearch.errors import ClosedError
from tinysearch.ids import sought_id
from tinysearch.schema import Schema
from tinysearch.search.collect.facets import Facets
from tinysearch.search.collect.sorting import Sort
from tinysearch.search.executor import Searches
from tinysearch.search.explanation import Explanation
from tinysearch.search.fields import Fields
from tinysearch.search.hits import Hits
from tinysearch.search.inspection import explain, gather_statistics, term_statistics
from tinysearch.search.queries.base import Clause, check_count, list_queries
from tinysearch.search.queries.match_all import MatchAll
from tinysearch.search.reader import IndexReader
from tinysearch.search.rerank.interfaces import QueryExpansion, Rescorer
from tinysearch.search.statistics import FieldStatistics, Statistics, TermStatistics
from tinysearch.search.suggest.completion import complete
from tinysearch.search.suggest.correction import correct
from tinysearch.search.timeouts import deadline_after, until
from tinysearch.segments.commit_point import CommitPoint
from tinysearch.sharding.root import open_commits
from tinysearch.similarity import Similarity
from tinysearch.store.directory import Directory, Location
from tinysearch.store.locations import directories_at
from tinysearch.store.memory import MemoryDirectory

BATCH = 64  # Queries in one call of the kernel: enough to hide the call, few enough for Ctrl-C to be heard.

# Held to swap a searcher's snapshot. It is re-entrant, since a signal handler may close a searcher.
_swapping = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_swapping.acquire, after_in_parent=_swapping.release, after_in_child=_swapping.release
    )


class Closed:
    """Stands in for the searches of a closed searcher."""

    def __getattr__(self, name: str) -> Any:
        raise ClosedError("The searcher is closed. Open a new one.")


class Searcher:
    """A read-only snapshot. It writes nothing to the index, is safe to share between threads, and pickles."""

    def __init__(self, path: Location | Sequence[Location]) -> None:
        by_path = {directory.path: directory for directory in directories_at(path)}
        self._adopt({directory: open_commits(directory) for directory in by_path.values()})

    @classmethod
    def of(
        cls,
        documents: Iterable[Any] | Any,
        schema: Schema | None = None,
        *,
        analyzer: str | Analyzer | None = None,
    ) -> Self:
        """A searcher of strings, dicts or a table's rows, in memory. One with no id gets its place."""
        from tinysearch.dataframes import numbered
        from tinysearch.writer import IndexWriter

        with IndexWriter(
            directory := MemoryDirectory(), schema, analyzer=analyzer, merge_policy=None
        ) as writer:
            for part in numbered(documents):
                writer.add_many(part)
        return cls(directory)

    @classmethod
    def from_commits(cls, commits: Sequence[CommitPoint]) -> Self:
        """A searcher of these very commits."""
        return cls._restore({commit.directory: [commit] for commit in commits})

    @classmethod
    def _restore(cls, commits: dict[Directory, list[CommitPoint]]) -> Self:
        searcher = cls.__new__(cls)
        searcher._adopt(commits)
        return searcher

    def _adopt(self, commits: dict[Directory, list[CommitPoint]]) -> None:
        self._searches: Searches | Closed = _searches_of(commits)
        self._commits = commits

    def __reduce__(self) -> tuple[Any, ...]:
        return self.reader and self._restore, (self._commits,)

    @property
    def reader(self) -> IndexReader:
        """The snapshot's segments, for the package's own use."""
        return self._searches.reader

    def search(
        self,
        query: Clause | None,
        k: int = 10,
        *,
        offset: int = 0,
        similarity: Similarity | None = None,
        fields: Fields | None = None,
        filter: Clause | None = None,
        sort: Sort | None = None,
        facets: Facets | None = None,
        collapse: str | None = None,
        feedback: QueryExpansion | None = None,
        rescore: Rescorer | None = None,
        timeout: float | None = None,
    ) -> Hits:
        """The best `k` documents after the first `offset`. A string is plain words, and never raises.

        With `None` for the query, every document matches.
        `fields` names the text fields to search, with weights if it is a dict. `filter` restricts the hits
        without changing a score. `sort` orders by fields ("year", "-year") instead of by score, and `facets`
        counts the values of fields over all matches. `collapse` keeps one hit for each value of a field.
        `feedback` takes `RM3`, and `rescore` `Proximity`.
        A search that is not done after `timeout` seconds raises `QueryTimeoutError`.
        """
        if not (type(k) is type(offset) is int and k >= 0 and offset >= 0):
            k, offset = check_count("k", k), check_count("offset", offset)
        if query is None:
            query = MatchAll()
        searches, end = self._searches, offset + k
        if (
            sort is None
            and facets is None
            and collapse is None
            and feedback is None
            and rescore is None
            and timeout is None
        ):
            hits = searches.get(similarity, fields, filter).top(query, end)
        else:
            deadline = deadline_after(timeout)
            search = until(deadline, searches.get, similarity, fields, filter)
            hits = until(deadline, search.arranged, query, end, sort, facets, feedback, rescore, collapse)
        return hits[offset:] if offset else hits

    def search_many(
        self,
        queries: Iterable[Clause],
        k: int = 10,
        *,
        threads: int = 1,
        offset: int = 0,
        similarity: Similarity | None = None,
        fields: Fields | None = None,
        filter: Clause | None = None,
        sort: Sort | None = None,
        facets: Facets | None = None,
        collapse: str | None = None,
        feedback: QueryExpansion | None = None,
        rescore: Rescorer | None = None,
        timeout: float | None = None,
        statistics: Statistics | None = None,
    ) -> list[Hits]:
        """What `search` gives for each query, all on one snapshot, sooner. The kernel runs without the GIL.

        `timeout` is for them all. `statistics`, from `Searcher.statistics`, stand in for the index's own when
        it is one shard of many.
        """
        deadline = deadline_after(timeout)
        end = check_count("offset", offset) + check_count("k", k)
        threads = check_count("threads", threads, least=1)
        searches = (
            self._searches if statistics is None else Searches(IndexReader(self.reader.commits, statistics))
        )
        search, queries = until(deadline, searches.get, similarity, fields, filter), list_queries(queries)

        def run(batch: Sequence[Clause]) -> list[Hits]:
            if sort is None and facets is None and collapse is None and feedback is None and rescore is None:
                return until(deadline, search.top_many, batch, end)
            return [
                until(deadline, search.arranged, query, end, sort, facets, feedback, rescore, collapse)
                for query in batch
            ]

        size = max(1, min(BATCH, len(queries) // (8 * threads))) if threads > 1 else BATCH
        batches = [queries[start : start + size] for start in range(0, len(queries), size)]
        if threads == 1:
            results = list(map(run, batches))
        else:
            from concurrent.futures import ThreadPoolExecutor

            with ThreadPoolExecutor(threads) as pool:
                results = list(pool.map(run, batches))
        return [hits[offset:] if offset else hits for batch in results for hits in batch]

    def count(
        self,
        query: Clause | None = None,
        *,
        fields: Fields | None = None,
        filter: Clause | None = None,
        timeout: float | None = None,
    ) -> int:
        """How many documents match; with no query, how many pass the filter."""
        query, searches = MatchAll() if query is None else query, self._searches
        if timeout is None:
            return searches.get(None, fields, filter).count(query)
        return until(deadline_after(timeout), lambda: searches.get(None, fields, filter).count(query))

    def complete(
        self,
        text: str,
        k: int = 10,
        *,
        fields: Fields | None = None,
        filter: Clause | None = None,
        timeout: float | None = None,
    ) -> list[str]:
        """Up to `k` ways to finish the text's last word, first those that occur with its earlier words."""
        searches, k = self._searches, check_count("k", k)
        return until(deadline_after(timeout), lambda: complete(searches.get(None, fields, filter), text, k))

    def correct(
        self,
        text: str,
        *,
        fields: Fields | None = None,
        filter: Clause | None = None,
        timeout: float | None = None,
    ) -> str | None:
        """The text as it was most likely meant, or `None` if that is as it was typed."""
        searches = self._searches
        return until(deadline_after(timeout), lambda: correct(searches.get(None, fields, filter), text))

    def explain(
        self,
        query: Clause,
        id: str | int,
        *,
        similarity: Similarity | None = None,
        fields: Fields | None = None,
    ) -> Explanation:
        """How the document's score for the query comes about."""
        return explain(self._searches.get(similarity, fields, None).context, query, sought_id(id))

    def get(self, id: str | int) -> dict[str, Any] | None:
        """The stored fields of the document with this id, or `None`."""
        reader, id = self.reader, sought_id(id)
        number = reader.find(id)
        if number < 0:
            return None
        segment, doc = reader.locate(number)
        return segment.document(doc, id)

    def documents(self) -> Iterator[dict[str, Any]]:
        """Every document, in the order of adding."""
        return itertools.chain.from_iterable(segment.documents() for segment in self.reader.segments)

    def ids(self) -> Iterator[str]:
        """Every id, in the order of adding."""
        return itertools.chain.from_iterable(segment.live_ids() for segment in self.reader.segments)

    def term_statistics(self, word: str, fields: Fields | None = None) -> TermStatistics:
        """A word's term, document frequency and idf in the searched fields, which must share an analyzer."""
        return term_statistics(self.reader, word, fields)

    def field_statistics(self, field: str) -> FieldStatistics:
        """How many documents have a token in a text field, their tokens, and their mean length."""
        reader = self.reader
        reader.text_field(field)
        return FieldStatistics(
            *reader.statistics.totals.get(field, (0, 0)), reader.statistics.mean_length(field)
        )

    def statistics(
        self,
        queries: Iterable[Clause],
        *,
        similarity: Similarity | None = None,
        fields: Fields | None = None,
        filter: Clause | None = None,
    ) -> Statistics:
        """This shard's share of all that the queries' scores depend on. Add the shares with `+`."""
        context = self._searches.get(similarity, fields, None).context
        return gather_statistics(context, list_queries(queries), filter)

    @property
    def schema(self) -> Schema:
        return MappingProxyType(self.reader.schema)

    @property
    def similarity(self) -> Similarity:
        """The default for searches; with several indexes, the first one's."""
        return self.reader.similarity

    @property
    def metadata(self) -> dict[str, Any]:
        """What the caller gave to the commit; with several indexes, to the first one's."""
        return dict(self.reader.commits[0].metadata)

    def refresh(self) -> bool:
        """Move to the newest commit, and say whether there was one. Hits already returned stay valid."""
        while True:
            with _swapping:
                reader, held = self.reader, self._commits
            newest = {directory: open_commits(directory, known) for directory, known in held.items()}
            if newest == held:
                return False
            searches = _searches_of(newest)
            with _swapping:
                # `reader` raises if it was closed meanwhile. Another refresh may have taken an older commit.
                if self.reader is reader and self._commits is held:
                    self._searches, self._commits = searches, newest
                    return True

    def close(self) -> None:
        """Let go of the files. A search that is running, and hits that were returned, keep what they need."""
        with _swapping:
            self._searches, self._commits = Closed(), {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __len__(self) -> int:
        return self.reader.size

    def __contains__(self, id: object) -> bool:
        return self.reader.find(sought_id(id)) >= 0

    def __repr__(self) -> str:
        if isinstance(self._searches, Closed):
            return "<closed Searcher>"
        return f"<Searcher of {len(self):,} documents at {', '.join(held.path for held in self._commits)}>"


def _searches_of(commits: dict[Directory, list[CommitPoint]]) -> Searches:
    joined = [commit for group in commits.values() for commit in group]
    for commit in joined:
        commit.check_analyzers()
    return Searches(IndexReader(joined))
