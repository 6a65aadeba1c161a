"""What all queries have in common. They are immutable descriptions; docs/queries.md says how each scores."""

import copy
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tinysearch.errors import QueryError
from tinysearch.parameters import check_parameter
from tinysearch.schema import Column
from tinysearch.search.fields import Fields
from tinysearch.search.queries.combination import BoostWeight
from tinysearch.search.templates import Form
from tinysearch.search.weight import QueryContext, Weight

NO_BOOST = 1.0
MOST_CLAUSES = 1 << 30


def settled(fields: Any) -> Any:
    """A copy of `fields` that can be read twice, and that the caller cannot change."""
    if type(fields) is str:
        return fields
    if isinstance(fields, Mapping):
        return dict(fields)
    return tuple(fields) if isinstance(fields, Iterator) else copy.copy(fields)


def check_count(name: str, value: Any, least: int = 0, most: int | None = None) -> int:
    """Return `value` as an int if it is a whole number in range."""
    if type(value) is int and least <= value <= (value if most is None else most):
        return value
    whole = isinstance(value, numbers.Integral) and not isinstance(value, bool)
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

    def weight(self, context: QueryContext) -> Weight:
        weight = self.unboosted(context)
        return weight if self.boost == 1 else BoostWeight(weight, self.boost)

    def unboosted(self, context: QueryContext) -> Weight:
        """Each type of query says here what it means."""
        raise QueryError(f"Cannot search for {self!r}. Use a query such as Match, Phrase or Bool.")

    def form(self) -> tuple[Form, str] | None:
        """Its form and its text, if a template can stand in for its weight."""
        return None


@dataclass(frozen=True)
class TextQuery(Query):
    """A query on text fields: those in `fields`, or else those of the search.

    A list in place of a string gives the tokens for a field with the "pretokenized" analyzer.
    """

    text: str | Sequence[str]
    fields: Fields | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if self.boost is not NO_BOOST:
            super().__post_init__()
        if self.fields is not None:
            object.__setattr__(self, "fields", settled(self.fields))
        if isinstance(self.text, str):
            return
        if isinstance(self.text, list | tuple) and all(isinstance(token, str) for token in self.text):
            object.__setattr__(self, "text", tuple(self.text))
        else:
            raise QueryError(f"{type(self).__name__} takes a string or a list of tokens, got {self.text!r}.")

    @property
    def tokens(self) -> str | tuple[str, ...]:
        """`text`, as analyzers take it."""
        return self.text  # type: ignore[return-value]

    def is_plain(self) -> bool:
        """Whether it is a string, with none of the options that all text queries have."""
        return self.fields is None and self.boost == 1 and type(self.text) is str

    def unboosted(self, context: QueryContext) -> Weight:
        name = self.fields
        if isinstance(name, str) and (name == "id" or isinstance(context.reader.schema.get(name), Column)):
            return self.on_column(context, name)
        return self.on_text(context)

    def on_text(self, context: QueryContext) -> Weight:
        return Query.unboosted(self, context)

    def on_column(self, context: QueryContext, name: str) -> Weight:
        """What it means where its one field is a column, or the id."""
        raise QueryError(
            f"{type(self).__name__} cannot search {name!r}, which is not a text field. Give a whole value."
        )


Clause = Query | str | Mapping[str, Any]  # A string is a `Match`; a mapping is `Filter`s that must all hold.


def list_queries(queries: Iterable[Clause]) -> list[Clause]:
    if isinstance(queries, str | Mapping) or not isinstance(queries, Iterable):
        raise QueryError(
            f"Give a list of queries, not a {type(queries).__name__}. For one query, use search."
        )
    return list(queries)
