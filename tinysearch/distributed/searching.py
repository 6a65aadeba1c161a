"""Searches shards on a cluster in two rounds: sum their statistics, then rank each under the sums."""

import contextlib
import itertools
import operator
from collections.abc import Callable, Iterable
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple, TypeVar

import numpy as np
from distributed import Client

from tinysearch.codec.columns import Array
from tinysearch.deadlines import time_left
from tinysearch.distributed.cluster import POLL_SECONDS, client_or_default, gather, submit
from tinysearch.errors import ClosedError, IndexNotFoundError, TinysearchError
from tinysearch.schema import Field
from tinysearch.search.collect.facets import Facets, Wanted, add_counts, read_facets
from tinysearch.search.collect.score_sorting import keys_of
from tinysearch.search.collect.sorting import Sort, SortKey, sort_order
from tinysearch.search.executor import Recount, Searches
from tinysearch.search.fields import Fields
from tinysearch.search.hits import Hits
from tinysearch.search.queries.base import Clause, check_count, list_queries
from tinysearch.search.queries.boolean import as_query
from tinysearch.search.queries.match_all import MatchAll
from tinysearch.search.reader import IndexReader
from tinysearch.search.statistics import Statistics
from tinysearch.search.timeouts import deadline_after, until
from tinysearch.search.weight import QueryContext
from tinysearch.searcher import Searcher
from tinysearch.segments.commit_point import CommitPoint, open_commit
from tinysearch.segments.manifest import Manifest
from tinysearch.sharding.root import open_commits, shard_count
from tinysearch.similarity import Similarity
from tinysearch.store.directory import Directory, Location
from tinysearch.store.locations import directory_at
from tinysearch.store.memory import MemoryDirectory

T = TypeVar("T")


class Page(NamedTuple):
    """One shard's hits for a batch of queries, end to end."""

    counts: list[int]  # Of each query's hits.
    ids: list[str]
    scores: Array
    numbers: Array  # In the whole index.
    keys: list[SortKey]
    facets: list[dict[str, dict[Any, int]]]


class OpenShard:
    """One commit of a shard, in a worker's memory. If Dask moves it, the next worker opens it afresh."""

    def __init__(self, directory: Directory, manifest: bytes, schema: dict[str, Field], base: int) -> None:
        self.directory, self.manifest, self.schema, self.base = directory, manifest, schema, base

    def __reduce__(self) -> tuple[Any, ...]:
        return OpenShard, (self.directory, self.manifest, self.schema, self.base)

    @cached_property
    def searcher(self) -> Searcher:
        # The other shards may have widened a field, or added one.
        other_shards = CommitPoint(MemoryDirectory(), Manifest(schema=self.schema), [])
        return Searcher.from_commits([open_commit(self.directory, self.manifest), other_shards])

    def opened(self) -> "OpenShard":
        """Map the files now, before an update clears them. A search reports any failure."""
        with contextlib.suppress(TinysearchError):
            _ = self.searcher
        return self

    def statistics(self, queries: list[Clause], ranking: dict[str, Any]) -> Statistics:
        return self.searcher.statistics(queries, **ranking)

    def count(self, query: Clause, ranking: dict[str, Any], statistics: Statistics) -> int:
        return (
            Searches(IndexReader(self.searcher.reader.commits, statistics)).get(None, **ranking).count(query)
        )

    def page(self, queries: list[Clause], statistics: Statistics, sort: Sort | None, **options: Any) -> Page:
        results = self.searcher.search_many(queries, statistics=statistics, sort=sort, **options)
        scores = np.concatenate([hits.scores for hits in results])
        numbers = np.concatenate([hits.numbers for hits in results])
        if sort is None:
            keys = [SortKey(scores, np.zeros(len(scores), bool), descending=True)]
        else:
            keys = keys_of(self.searcher.reader, numbers, scores, sort)
        ids = [id for hits in results for id in hits.ids]
        facets = [hits.facets for hits in results]
        return Page(list(map(len, results)), ids, scores, numbers + self.base, keys, facets)


class ClusterSearcher(Searcher):
    """A `Searcher` whose `search`, `search_many` and `count` run on the workers, which keep the shards open.

    All else, such as a hit's document and snippet, and `hits.total`, is read from the files by this process.
    """

    _held: tuple[IndexReader, list[Any]] | None  # A reader, and the future of each of its shards.

    def __init__(self, path: Location, client: Client | None = None) -> None:
        self._directory = directory_at(path).shared()
        super().__init__(self._directory)
        self._cleanup = contextlib.ExitStack()
        self._client = self._cleanup.enter_context(client_or_default(client, shard_count(path) or 1))
        self._spread()

    def __reduce__(self) -> tuple[Any, ...]:
        return self.reader and Searcher._restore, (self._commits,)  # A client does not pickle.

    def search(self, query: Clause | None, k: int = 10, **options: Any) -> Hits:
        """As `Searcher.search`. Each call pays for two rounds of tasks, so prefer `search_many`."""
        return self.search_many([MatchAll() if query is None else query], k, **options)[0]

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
        timeout: float | None = None,
        **aids: Any,
    ) -> list[Hits]:
        """As `Searcher.search_many`, with `threads` for each shard. Ties go to the earlier shard.

        With `collapse`, `feedback` or `rescore` it needs the best hits midway, and runs in this process.
        """
        deadline = deadline_after(timeout)
        end = check_count("offset", offset) + check_count("k", k)
        queries, (reader, shards) = list_queries(queries), self._remote()
        context = QueryContext(reader, similarity, fields)
        if not queries:
            return []
        ranking: dict[str, Any] = {"similarity": similarity, "fields": fields, "filter": filter}
        options: dict[str, Any] = {"threads": threads, "sort": sort, "facets": facets, **ranking}
        wanted = [] if facets is None else read_facets(facets)
        # A value may be among the commonest of all and of no shard, so shards take no limit.
        unlimited = {name: own if isinstance(own, list) else None for name, own in wanted} or None
        for_shards: dict[str, Any] = {**options, "facets": unlimited}
        second = partial(OpenShard.page, queries=queries, k=end, **for_shards)
        is_plain = all(aid is None for aid in aids.values()) and aids.keys() <= {
            "collapse",
            "feedback",
            "rescore",
        }
        if is_plain and (
            pages := until(deadline, self._two_rounds, reader, shards, queries, ranking, second)
        ):
            total = Recount(context, None if filter is None else as_query(filter))
            return _merge(total, queries, pages, slice(offset, end), wanted)
        return Searcher.from_commits(reader.commits).search_many(
            queries, k, offset=offset, timeout=until(deadline, time_left), **options, **aids
        )

    def count(
        self,
        query: Clause | None = None,
        *,
        fields: Fields | None = None,
        filter: Clause | None = None,
        timeout: float | None = None,
    ) -> int:
        """As `Searcher.count`. It takes both rounds: what a fuzzy word matches depends on all shards."""
        deadline = deadline_after(timeout)
        query, (reader, shards) = MatchAll() if query is None else query, self._remote()
        ranking: dict[str, Any] = {"fields": fields, "filter": filter}
        second = partial(OpenShard.count, query=query, ranking=ranking)
        if (counts := until(deadline, self._two_rounds, reader, shards, [query], ranking, second)) is None:
            return Searcher.from_commits(reader.commits).count(
                query, timeout=until(deadline, time_left), **ranking
            )
        return sum(counts)

    def refresh(self) -> bool:
        if changed := super().refresh():
            self._spread()
        return changed

    def close(self) -> None:
        """Let the workers drop the shards, and stop the local cluster if this searcher started one."""
        super().close()
        self._held = None
        self._cleanup.close()

    def _spread(self) -> None:
        reader = self.reader
        firsts = itertools.accumulate((len(commit.segments) for commit in reader.commits), initial=0)
        shards = [
            OpenShard(commit.directory, commit.encoded, reader.schema, reader.bases[first])
            for commit, first in zip(reader.commits, firsts, strict=False)
        ]
        # One assignment, so that a search in another thread never pairs a reader with another's shards.
        self._held = reader, [submit(self._client, "open", shard.opened) for shard in shards]

    def _remote(self) -> tuple[IndexReader, list[Any]]:
        if (
            self._held is None or self.reader is None
        ):  # A refresh may have spread it again, but `reader` raises.
            raise ClosedError("The searcher is closed. Open a new one.")
        return self._held

    def _two_rounds(
        self,
        reader: IndexReader,
        shards: list[Any],
        queries: list[Clause],
        ranking: dict[str, Any],
        second: Callable[..., T],
    ) -> list[T] | None:
        """Each shard's result. None if an update has cleared files that only this process still maps."""

        def on_each(name: str, task: Callable[..., Any]) -> list[Any]:
            left = time_left()
            futures = [submit(self._client, name, partial(_within, left, task), shard) for shard in shards]
            return gather(self._client, futures, time_left, min(left or POLL_SECONDS, POLL_SECONDS))

        try:
            shares = on_each("statistics", partial(OpenShard.statistics, queries=queries, ranking=ranking))
            return on_each("search", partial(second, statistics=reduce(operator.add, shares)))
        except IndexNotFoundError as error:
            if open_commits(self._directory, reader.commits) == list(reader.commits):
                raise IndexNotFoundError(
                    f"A worker cannot find {self._directory.path}. "
                    "Put it where every machine sees it by that path."
                ) from error
            return None


def _within(timeout: float | None, task: Callable[[OpenShard], T], shard: OpenShard) -> T:
    """Each machine has a clock of its own, so a worker is told the time left, and not the deadline."""
    return until(deadline_after(timeout), task, shard)


def _merge(
    total: Recount, queries: list[Clause], pages: list[Page], wanted: slice, facets: list[tuple[str, Wanted]]
) -> list[Hits]:
    """Each query's hits from all shards, in order. One stable sort serves the whole batch."""
    owners = np.concatenate([np.arange(len(queries)).repeat(page.counts) for page in pages])
    keys = [SortKey(owners, np.zeros(len(owners), bool), descending=False)]
    for parts in zip(*(page.keys for page in pages), strict=True):
        values, missing, descending = zip(*parts, strict=True)
        keys.append(SortKey(np.concatenate(values), np.concatenate(missing), descending[0]))
    order = sort_order(keys)
    ids = np.array([id for page in pages for id in page.ids], object)[order]
    scores = np.concatenate([page.scores for page in pages])[order]
    numbers = np.concatenate([page.numbers for page in pages])[order]
    edges = owners[order].searchsorted(np.arange(len(queries) + 1)).tolist()
    results = []
    for place, query in enumerate(queries):
        found = slice(edges[place], edges[place + 1])
        columns = [column[found][wanted].tolist() for column in (ids, scores, numbers)]
        hits = Hits.of(total.context, query, total, *columns)
        shares = [page.facets[place] for page in pages]
        hits.facets = {name: add_counts([share[name] for share in shares], own) for name, own in facets}
        results.append(hits)
    return results
