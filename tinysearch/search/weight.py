"""Weights: what queries become for one search, once their text is analysed and their fields are chosen."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from tinysearch.analysis.patterns import Gap
from tinysearch.lazy import lazy
from tinysearch.search.compiler import FILTER, MUST, SHOULD, Program, Runner, read_hits
from tinysearch.search.explanation import Explanation
from tinysearch.search.fields import CombinedFields, Fields
from tinysearch.search.reader import IndexReader
from tinysearch.similarity import Similarity


class QueryContext:
    """A search's defaults for the similarity and the fields, which every query of it is weighed under.

    `occur` says what the query is for. It is FILTER in all that filters, excludes or deletes.
    """

    def __init__(self, reader: IndexReader, similarity: Similarity | None, fields: Fields | None) -> None:
        self.reader, self.similarity, self.fields = reader, similarity, fields
        self.groups = reader.groups(similarity, fields)
        self.best_fields = (similarity or reader.similarity).mode == "best_fields"
        self.occur = SHOULD
        self.templates: dict[Any, Callable[[str], bytes | None]] = {}  # By form.
        self._variants: dict[int, QueryContext] = {}

    def within(self, occur: int) -> "QueryContext":
        """The context of a clause."""
        if self.occur in (occur, FILTER):
            return self
        if occur not in self._variants:
            variant = object.__new__(QueryContext)
            vars(variant).update(vars(self), occur=occur, templates={}, _variants={})
            self._variants[occur] = variant
        return self._variants[occur]

    def __reduce__(self) -> tuple[Any, ...]:
        return QueryContext, (self.reader, self.similarity, self.fields)

    def groups_of(self, fields: Fields | None, positions: bool = False) -> list[CombinedFields]:
        """The groups of a query's own fields, else of the search's. `positions` leaves out fields without."""
        if fields is None and not positions:
            return self.groups
        if fields is None:
            return self._positioned
        return self.reader.groups(self.similarity, fields, positions)

    @lazy
    def _positioned(self) -> list[CombinedFields]:
        return self.reader.groups(self.similarity, self.fields, positions=True)


@dataclass
class Wanted:
    """What weights look for in one group of fields."""

    terms: list[str] = field(default_factory=list)
    words: list[tuple[str, str]] = field(default_factory=list)  # Bare words, each with what was typed for it.
    phrases: list[tuple[list[str], int]] = field(default_factory=list)  # With their slops. Only to highlight.
    sequences: list[list[tuple["Wanted", Gap]]] = field(default_factory=list)  # Phrases of sets; likewise.

    def extend(self, other: "Wanted") -> None:
        for kind, own in vars(other).items():
            getattr(self, kind).extend(own)


class Needs(dict[CombinedFields, Wanted]):
    """What some weights look for, by group. `expansions` is as in `Statistics`."""

    def __init__(self) -> None:
        self.expansions: dict[Hashable, Counter[tuple[int, bytes]]] = {}

    def __missing__(self, group: CombinedFields) -> Wanted:
        return self.setdefault(group, Wanted())


class Weight(ABC):
    """One node of an analysed query."""

    __slots__ = ()

    @abstractmethod
    def compile(self, program: Program, occur: int, boost: float) -> None:
        """Add it to the program's open node."""

    @abstractmethod
    def explain(self, explainer: "Explainer") -> Explanation: ...

    def leaves(self, scoring: bool = False) -> Iterator["Weight"]:
        """The weights in it that hold no others; with `scoring`, only those that can add to a score."""
        yield self

    def clauses(self) -> list["Weight"]:
        """The clauses that it counts as in a Boolean."""
        return [self]

    def add_highlights(self, needs: Needs) -> None:  # noqa: B027 - most have no words.
        """Add the words that show why a leaf matched."""

    def add_statistics(self, needs: Needs) -> None:  # noqa: B027
        """Add the terms whose document frequencies in all shards a leaf depends on."""

    def is_void(self) -> bool:
        """Whether it matches nothing for want of anything to look for, as an empty text or list does."""
        return False

    def is_unconditional(self) -> bool:
        """Whether it matches everything for want of a condition. `MatchAll` says so, and does not count."""
        return False


def compile_weight(reader: IndexReader, weight: Weight | None, occur: int = MUST) -> Program:
    program = Program(reader)
    if weight is not None:
        weight.compile(program, occur, 1.0)
    return program


def rank_among(reader: IndexReader, clauses: bytes, numbers: Collection[int]) -> bytes:
    """The record of hits for those of these documents of the corpus that match."""
    chosen = Program(reader)
    chosen.documents(reader.split(sorted(numbers)), FILTER)
    return Runner(chosen).rank(clauses, len(numbers))


class Explainer:
    """Asks the engine about one document, so that an explanation's numbers are the search's own."""

    def __init__(self, context: QueryContext, number: int) -> None:
        self.context, self.reader, self.number = context, context.reader, number

    def score(self, weight: Weight) -> float | None:
        """The weight's score, or `None` if the document does not match."""
        program = compile_weight(self.reader, weight)
        ids, scores = read_hits(rank_among(self.reader, program.clauses, [self.number]))
        return float(scores[0]) if ids else None

    def constant(self, weight: Weight, wanted: str) -> Explanation:
        """The explanation of a weight that scores all its matches alike."""
        score = self.score(weight)
        return (
            Explanation.miss(f"the document lacks {wanted}") if score is None else Explanation(score, wanted)
        )
