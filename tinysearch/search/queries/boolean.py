"""Bool: a combination of queries. Also what strings and dicts mean as its clauses, and anywhere else."""

import re
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tinysearch import limits
from tinysearch.errors import QueryError
from tinysearch.search.compiler import FILTER, MUST, SHOULD
from tinysearch.search.queries.base import MOST_CLAUSES, Clause, Query, check_count
from tinysearch.search.queries.combination import BooleanWeight, RankingWeight
from tinysearch.search.queries.filter import Filter
from tinysearch.search.queries.match import Match
from tinysearch.search.weight import QueryContext, Weight

NO_CLAUSES = ()


@dataclass(frozen=True)
class Bool(Query):
    """Documents that match every `must` and `filter`, no `must_not`, and enough of `should`.

    `must` and `should` add to the score. Unless `minimum_should_match` says otherwise, one `should` is
    needed where there is no `must` or `filter`. `must_not` alone excludes from all documents.
    """

    must: Sequence[Clause] | Clause = NO_CLAUSES
    should: Sequence[Clause] | Clause = NO_CLAUSES
    must_not: Sequence[Clause] | Clause = NO_CLAUSES
    filter: Sequence[Clause] | Clause = NO_CLAUSES
    minimum_should_match: int = 0
    depth: int = field(default=1, init=False, repr=False, compare=False)
    # The largest product of nested boosts.
    top_boost: float = field(default=1, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        Query.__post_init__(self)
        check_count("minimum_should_match", self.minimum_should_match, 0, MOST_CLAUSES)
        own, depth, top_boost = vars(self), 0, 1.0
        for name in ("must", "should", "must_not", "filter"):
            given = own[name]
            if given is not NO_CLAUSES:
                own[name] = tuple(map(as_query, given if isinstance(given, (list, tuple)) else [given]))
                for clause in own[name]:
                    if isinstance(clause, Bool):
                        depth, top_boost = max(depth, clause.depth), max(top_boost, clause.top_boost)
        own["depth"], own["top_boost"] = depth + 1, top_boost * self.boost
        if self.depth > limits.QUERY_NESTING:
            raise QueryError(f"The query nests more than {limits.QUERY_NESTING} levels deep. Flatten it.")
        if self.top_boost > limits.NESTED_BOOST:
            raise QueryError(
                f"The query's nested boosts multiply to over {limits.NESTED_BOOST:g}. Lower them."
            )

    def unboosted(self, context: QueryContext) -> Weight:
        must, should = _weights(self.must, context, MUST), _weights(self.should, context, SHOULD)
        must_not, filter = _weights(self.must_not, context, FILTER), _weights(self.filter, context, FILTER)
        ranking: list[Weight] = []
        if RankingWeight in map(type, must + should):
            ranking = [weight for weight in must + should if type(weight) is RankingWeight]
            must = [weight for weight in must if type(weight) is not RankingWeight]
            should = [weight for weight in should if type(weight) is not RankingWeight]
        only_excludes = must_not and not should and not ranking
        minimum = self.minimum_should_match or (0 if must or filter or only_excludes else 1)
        weight = BooleanWeight(must, should, must_not, filter, minimum)
        return BooleanWeight(must=[weight], should=ranking) if ranking else weight


def _weights(clauses: Any, context: QueryContext, occur: int) -> list[Weight]:
    if not clauses:
        return []
    context = context.within(occur)
    return [clause.weight(context) for clause in clauses]


@dataclass(frozen=True)
class NoFilter(Query):
    """What an empty dict means. Every document passes it, and deleting refuses it."""

    def unboosted(self, context: QueryContext) -> Weight:
        return BooleanWeight()


def as_query(clause: Clause) -> Query:
    if isinstance(clause, Query):
        return clause
    if isinstance(clause, str):
        return Match(clause)
    if isinstance(clause, Mapping):
        filters = [Filter(name, value) for name, value in clause.items()]
        return Bool(filter=filters) if len(filters) > 1 else filters[0] if filters else NoFilter()
    advice = " For tokens, use Match(tokens); for several queries, search_many." * isinstance(clause, list)
    raise QueryError(f"A query is a string, a query object or a dict of filters; got {clause!r}.{advice}")


def as_filter(clause: Clause, fields: Container[str]) -> Query:
    """As plain words, "year>2020" would pass the wrong documents, and `delete_by_query` would delete them."""
    condition = isinstance(clause, str) and re.match(r"\W*(\w+) *(?:[:=<>]|!=)", clause)
    if condition and (condition[1] == "id" or condition[1] in fields):
        raise QueryError(
            f"The filter {clause!r} looks like a condition, but a string is plain words. "
            f"Give a dict, such as {{{condition[1]!r}: value}}, or parse(text); for the words, Match(text)."
        )
    return as_query(clause)
