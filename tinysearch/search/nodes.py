"""A query once its text is analysed and its fields are chosen."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tinysearch.search.queries.base import Filter, MatchAll
from tinysearch.search.reader import CombinedFields


class Terms(NamedTuple):
    """At least one distinct term. Each is a clause of its own in the combination that holds them."""

    group: CombinedFields
    terms: list[str]
    boost: float = 1.0
    frequency: int = 0  # If not zero, the document frequency that gives every term its idf.


class Adjacent(NamedTuple):
    """A phrase of two or more terms. A `lifted` one outscores any document that only has its terms."""

    group: CombinedFields
    terms: list[str]
    slop: int = 0
    lifted: bool = False


class Starting(NamedTuple):
    """The terms that start with `prefix`, and the whole `terms`, in each group. Every match scores 1."""

    choices: list[tuple[CombinedFields, str, list[str]]]


class Near(NamedTuple):
    """The terms within some edits of one."""

    group: CombinedFields
    term: str
    edits: int


class Head(NamedTuple):
    """The best `k` matches of a node among those that pass a filter."""

    node: "Node"
    k: int
    filter: "Node | None"


class Combination(NamedTuple):
    must: Sequence["Node"] = ()
    should: Sequence["Node"] = ()
    must_not: Sequence["Node"] = ()
    filter: Sequence["Node"] = ()
    minimum: int = 0  # Of `should`. At least 1 where nothing else is required.
    best: bool = False  # The highest of `should` gives the score; there are no other clauses.
    boost: float = 1.0


Node = Terms | Adjacent | Starting | Near | Head | Combination | Filter | MatchAll
NOTHING = Combination(minimum=1)


def leaves(node: Node, wanted_only: bool = False) -> Iterator[Node]:
    """The nodes that are not combinations; with `wanted_only`, those that can add to a score."""
    if not isinstance(node, Combination):
        yield node
        return
    for child in (*node.must, *node.should, *(() if wanted_only else (*node.filter, *node.must_not))):
        yield from leaves(child, wanted_only)
