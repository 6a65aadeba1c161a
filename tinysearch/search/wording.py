"""The words that a query asks for, in the order typed. The ranking aids start from them."""

from collections.abc import Iterator
from typing import NamedTuple

from tinysearch.search.nodes import Adjacent, Terms, leaves
from tinysearch.search.planner import Planner
from tinysearch.search.queries.base import Bool, Match, Phrase, Query
from tinysearch.search.reader import CombinedFields


class Wanted(NamedTuple):
    term: str
    boost: float


def wanted_words(planner: Planner, query: Query) -> dict[CombinedFields, list[Wanted]]:
    """For each group of fields, the words of the `Match` and `Phrase` clauses that score, less stop words."""
    words: dict[CombinedFields, list[Wanted]] = {}
    for clause, boost in _scoring_clauses(query, 1.0):
        nodes = leaves(planner.plan(clause))
        for group in dict.fromkeys(node.group for node in nodes if isinstance(node, Terms | Adjacent)):
            terms = group.analyzer.query_terms(clause.text)  # type: ignore[arg-type]
            words.setdefault(group, []).extend(Wanted(term, boost) for term in terms)
    return words


def _scoring_clauses(query: Query, boost: float) -> Iterator[tuple[Match | Phrase, float]]:
    boost *= query.boost
    if isinstance(query, Match | Phrase) and boost:
        yield query, boost
    elif isinstance(query, Bool):
        for clause in (*query.must, *query.should):  # type: ignore[misc]
            yield from _scoring_clauses(clause, boost)
