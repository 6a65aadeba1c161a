"""What can be asked for. Queries are plain, immutable descriptions; docs/queries.md says how each scores."""

import copy
import numbers
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from tinysearch import limits
from tinysearch.errors import QueryError
from tinysearch.parameters import check_parameter

Fields = Mapping[str, float] | Sequence[str] | str  # Names with their weights, or names with the schema's.
NO_BOOST = 1.0
MOST_CLAUSES = 1 << 30


def settled(fields: Any) -> Any:
    """A copy of `fields` that can be read twice, and that the caller cannot change."""
    if isinstance(fields, Mapping):
        return dict(fields)
    return tuple(fields) if isinstance(fields, Iterator) else copy.copy(fields)


def check_count(name: str, value: Any, least: int = 0, most: int | None = None) -> int:
    """Return `value` as an int if it is a whole number in range."""
    whole = type(value) is int or (isinstance(value, numbers.Integral) and not isinstance(value, bool))
    if not whole or value < least or (most is not None and value > most):
        span = f"{least} or more" if most is None else f"from {least} to {most}"
        raise QueryError(f"{name} must be a whole number, {span}; got {value!r}.")
    return int(value)


@dataclass(frozen=True, kw_only=True)
class Query:
    """The base of all queries. `boost` multiplies the score."""

    boost: float = NO_BOOST

    def __post_init__(self) -> None:
        if self.boost is not NO_BOOST:
            object.__setattr__(self, "boost", check_parameter("boost", self.boost, QueryError))


@dataclass(frozen=True)
class TextQuery(Query):
    """A query on text fields: those in `fields`, or else those of the search.

    A list in place of a string gives the tokens for a field with the "pretokenized" analyzer.
    """

    text: str | Sequence[str]
    fields: Fields | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.fields is not None:
            object.__setattr__(self, "fields", settled(self.fields))
        if isinstance(self.text, str):
            return
        if isinstance(self.text, list | tuple) and all(isinstance(token, str) for token in self.text):
            object.__setattr__(self, "text", tuple(self.text))
        else:
            raise QueryError(f"{type(self).__name__} takes a string or a list of tokens, got {self.text!r}.")


@dataclass(frozen=True)
class Match(TextQuery):
    """Plain words: any of them, all of them ("and"), or at least `minimum_should_match` of them."""

    operator: Literal["or", "and"] = "or"
    minimum_should_match: int = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.operator not in ("or", "and"):
            raise QueryError(f'operator must be "or" or "and", got {self.operator!r}.')
        check_count("minimum_should_match", self.minimum_should_match, 1, MOST_CLAUSES)


@dataclass(frozen=True)
class Phrase(TextQuery):
    """Words side by side and in order, or within `slop` moves of that."""

    slop: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("slop", self.slop, most=limits.SLOP)


@dataclass(frozen=True)
class Prefix(TextQuery):
    """Any word that starts so. Every match scores `boost`. Earlier words in `text` must all match whole."""


@dataclass(frozen=True)
class Fuzzy(TextQuery):
    """Words within `edits` insertions, deletions, substitutions or swaps of each word in `text`."""

    edits: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("edits", self.edits, most=2)


@dataclass(frozen=True)
class MatchAll(Query):
    """Every document. Each scores `boost`."""


@dataclass(frozen=True)
class Range:
    """The values above `gt` (or from `ge`) and below `lt` (or up to `le`), in a filter."""

    gt: Any = field(default=None, kw_only=True)
    ge: Any = field(default=None, kw_only=True)
    lt: Any = field(default=None, kw_only=True)
    le: Any = field(default=None, kw_only=True)


@dataclass(frozen=True)
class Filter(Query):
    """Documents whose `field` (a column, or "id") holds the value, one of a list, or one in a `Range`.

    It adds nothing to a score.
    """

    field: str
    value: Any


Clause = Query | str | Mapping[str, Any]  # A string is a `Match`; a mapping is `Filter`s that must all hold.


@dataclass(frozen=True)
class Bool(Query):
    """Documents that match every `must` and `filter`, no `must_not`, and enough of `should`.

    `must` and `should` add to the score. Unless `minimum_should_match` says otherwise, one `should` is
    needed where there is no `must` or `filter`. `must_not` alone excludes from all documents.
    """

    must: Sequence[Clause] | Clause = ()
    should: Sequence[Clause] | Clause = ()
    must_not: Sequence[Clause] | Clause = ()
    filter: Sequence[Clause] | Clause = ()
    minimum_should_match: int = 0
    depth: int = field(default=1, init=False, repr=False, compare=False)
    # The largest product of nested boosts.
    top_boost: float = field(default=1, init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("minimum_should_match", self.minimum_should_match, 0, MOST_CLAUSES)
        nested: list[Bool] = []
        for name in ("must", "should", "must_not", "filter"):
            given = getattr(self, name)
            clauses = tuple(map(as_query, given if isinstance(given, list | tuple) else [given]))
            object.__setattr__(self, name, clauses)
            nested += [clause for clause in clauses if isinstance(clause, Bool)]
        object.__setattr__(self, "depth", 1 + max((clause.depth for clause in nested), default=0))
        object.__setattr__(self, "top_boost", self.boost * max([1, *(clause.top_boost for clause in nested)]))
        if self.depth > limits.QUERY_NESTING:
            raise QueryError(f"The query nests more than {limits.QUERY_NESTING} levels deep. Flatten it.")
        if self.top_boost > limits.NESTED_BOOST:
            raise QueryError(
                f"The query's nested boosts multiply to over {limits.NESTED_BOOST:g}. Lower them."
            )


def as_query(clause: Clause) -> Query:
    if isinstance(clause, Query):
        return clause
    if isinstance(clause, str):
        return Match(clause)
    if isinstance(clause, Mapping):
        filters = [Filter(name, value) for name, value in clause.items()]
        return filters[0] if len(filters) == 1 else Bool(filter=filters or [MatchAll()])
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


def list_queries(queries: Iterable[Clause]) -> list[Clause]:
    if isinstance(queries, str | Mapping) or not isinstance(queries, Iterable):
        raise QueryError(
            f"Give a list of queries, not a {type(queries).__name__}. For one query, use search."
        )
    return list(queries)
