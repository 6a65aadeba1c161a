"""The words that a query asks for, in the order typed. Feedback and proximity start from them."""

from collections.abc import Iterator
from typing import NamedTuple

from tinysearch.analysis import Pipeline
from tinysearch.search.fields import CombinedFields
from tinysearch.search.queries.base import Query
from tinysearch.search.queries.boolean import Bool
from tinysearch.search.queries.lenient import Lenient
from tinysearch.search.queries.match import Match
from tinysearch.search.queries.phrase import Phrase
from tinysearch.search.queries.terms import TextWeight
from tinysearch.search.weight import QueryContext


class QueryTerm(NamedTuple):
    term: str
    boost: float


def query_terms(context: QueryContext, query: Query) -> dict[CombinedFields, list[QueryTerm]]:
    """For each group, the words and parts in the `Match` and `Phrase` clauses that score, less stop words."""
    words: dict[CombinedFields, list[QueryTerm]] = {}
    for clause, boost in _scoring_clauses(context, query, 1.0):
        leaves = () if clause.fields is None else clause.weight(context).leaves()
        is_text = clause.fields is None or any(isinstance(leaf, TextWeight) for leaf in leaves)
        for group in context.groups_of(clause.fields, isinstance(clause, Phrase)) if is_text else ():
            if terms := _telling_terms(group.analyzer, clause.tokens):
                words.setdefault(group, []).extend([QueryTerm(term, boost) for term in terms])
    return words


def _telling_terms(analyzer: Pipeline, text: str | tuple[str, ...]) -> list[str]:
    if isinstance(text, str) and 0 < len(lists := analyzer.plain_words(text)) <= 2:
        return lists[0]
    parts = [part.forms for word in analyzer.words(text) for part in word.parts]
    return [part.term for part in parts if part.written not in analyzer.stop_words] or [
        part.term for part in parts
    ]


def _scoring_clauses(
    context: QueryContext, query: Query, boost: float
) -> Iterator[tuple[Match | Phrase, float]]:
    boost *= query.boost or 0
    if isinstance(query, Match | Phrase) and boost:
        yield query, boost
    elif isinstance(query, Lenient):
        yield from _scoring_clauses(context, query.parsed(context), boost)
    elif isinstance(query, Bool):
        for clause in (*query.must, *query.should):  # type: ignore[misc]
            yield from _scoring_clauses(context, clause, boost)
