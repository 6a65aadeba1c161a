"""Words of the dictionaries that might be suggested, and the search for the commonest of them."""

import heapq
from collections.abc import Iterator, Sequence

import numpy as np

from tinysearch.analysis import Word
from tinysearch.errors import QueryError
from tinysearch.search.executor import Search
from tinysearch.search.queries.combination import BooleanWeight
from tinysearch.search.queries.expansion import ExpansionWeight, MembersWeight
from tinysearch.search.weight import QueryContext, Weight


def words_of(context: QueryContext, text: str) -> list[Word]:
    """The text's words, to the first analyzer that splits text itself, if there is one."""
    if not isinstance(text, str):
        raise QueryError(f"Suggestions are for a string, got {text!r}.")
    for group in context.groups:
        if group.analyzer.chain.to_term and not group.analyzer.chain.spellings:
            raise QueryError(
                f"Cannot suggest words from {group.names[0]!r}: it was indexed by release 0.1, which kept "
                "only stems. Run `tinysearch reindex`."
            )
    analyzers = sorted((group.analyzer for group in context.groups), key=lambda analyzer: analyzer.verbatim)
    return analyzers[0].words(text) if analyzers else []


class Candidates:
    """The words of some expansions, as written, in order. Some may be only in hidden documents."""

    def __init__(self, search: Search, expansions: Sequence[ExpansionWeight]) -> None:
        self._search = search
        written = [expansion.written() for expansion in expansions]
        self.words = sorted(set().union(*written))
        place_of = dict(zip(self.words, range(len(self.words)), strict=True)).__getitem__
        self._places = [
            (expansion, np.fromiter(map(place_of, words), np.int64, len(words)))
            for expansion, words in zip(expansions, written, strict=True)
        ]
        self._bounds = np.zeros(len(self.words))  # On the documents that have each word.
        self.distances = np.zeros(len(self.words), np.int64)
        for expansion, places in self._places:
            members = expansion.members()
            self._bounds += np.bincount(places, members["info"]["documents"], len(self.words))
            self.distances[places] = members["distance"]

    def commonest(self, among: Weight | None = None, least: int = 1) -> Iterator[tuple[int, int]]:
        """Each word's place, and how many of the search's documents that match `among` have it; most first.

        It is a best-first search that halves runs of words. A run's count bounds that of each word in it, so
        where few documents qualify, one count rules out thousands of words.
        """
        counts_runs = among is not None or self._search.is_filtered
        runs = [(-int(self._bounds.max()), 0, len(self.words), False)] if self.words else []
        while runs and -runs[0][0] >= least:
            negated, start, end, is_counted = heapq.heappop(runs)
            if not is_counted and (counts_runs or end - start == 1):
                heapq.heappush(runs, (max(negated, -self.count(start, end, among)), start, end, True))
            elif end - start == 1:
                yield start, -negated
            else:
                for low, high in ((start, (start + end) // 2), ((start + end) // 2, end)):
                    heapq.heappush(runs, (max(negated, -int(self._bounds[low:high].max())), low, high, False))

    def count(self, start: int, end: int, among: Weight | None = None) -> int:
        """How many of the search's documents match `among` and have a word from this run of places."""
        sets = [
            MembersWeight(expansion.group, [], expansion.found, chosen.tobytes(), 0, 0)
            for expansion, places in self._places
            if (chosen := (start <= places) & (places < end)).any()
        ]
        any_word = BooleanWeight(should=sets, minimum=1)
        return self._search.count_weight(BooleanWeight(filter=[any_word, among]) if among else any_word)
