"""The numbers about a corpus that scores depend on. Those of shards add up to those of the whole."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from tinysearch.codec.inverted import Totals
from tinysearch.errors import QueryError
from tinysearch.segments.segment import Segment

FieldNames = tuple[str, ...]


class FieldStatistics(NamedTuple):
    """A text field over the live documents that have at least one token in it."""

    documents: int
    tokens: int
    mean_length: float


class TermStatistics(NamedTuple):
    """A word's term, how many live documents have it in the searched fields, and its idf."""

    term: str
    documents: int
    idf: float


@dataclass(frozen=True, eq=False)
class Statistics:
    documents: int = 0
    totals: Totals = field(default_factory=dict)
    # Only for the terms of given queries:
    frequencies: Counter[tuple[FieldNames, str]] = field(default_factory=Counter)
    # For each prefix, wildcard and fuzzy word, the documents that have each (distance, term) of its words:
    expansions: dict[Hashable, Counter[tuple[int, bytes]]] = field(default_factory=dict)

    @classmethod
    def of_segments(cls, segments: Iterable[Segment]) -> Self:
        documents, totals = 0, Totals()
        for segment in segments:
            documents += segment.live_count
            _add_totals(totals, segment.totals)
        return cls(documents, totals)

    def __add__(self, other: "Statistics") -> "Statistics":
        totals = dict(self.totals)
        _add_totals(totals, other.totals)
        frequencies = self.frequencies.copy()
        frequencies.update(other.frequencies)  # Unlike +, this keeps the zeros.
        expansions = {
            key: self.expansions.get(key, Counter()) + words for key, words in other.expansions.items()
        }
        return Statistics(
            self.documents + other.documents,
            totals,
            frequencies,
            self.expansions | expansions,
        )

    def frequency(self, names: FieldNames, term: str) -> int:
        if (names, term) not in self.frequencies:
            raise uncovered(term)
        return self.frequencies[names, term]

    def mean_length(self, name: str) -> float:
        documents, tokens = self.totals.get(name, (0, 0))
        return tokens / documents if documents else 0.0


def uncovered(term: str) -> QueryError:
    return QueryError(
        f"The statistics do not cover {term!r}. Gather them with the same queries, fields and filter."
    )


def _add_totals(totals: Totals, more: Totals) -> None:
    for name, (documents, tokens) in more.items():
        known_documents, known_tokens = totals.get(name, (0, 0))
        totals[name] = (known_documents + documents, known_tokens + tokens)
