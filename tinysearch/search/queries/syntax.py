"""`parse`: from text in Lucene's syntax to a query, by the strict rules or the lenient ones."""

from collections.abc import Iterable

from tinysearch.errors import QueryError
from tinysearch.search.queries.base import Query
from tinysearch.search.queries.lenient import Lenient
from tinysearch.search.queries.match import Match, Operator
from tinysearch.search.queries.parser import BARE_WORDS, Parser


def parse(
    text: str, *, lenient: bool = False, operator: Operator = "or", fields: Iterable[str] | None = None
) -> Query:
    """The query that `text` spells in Lucene's syntax. A mistake raises `QueryError` with its column.

    With `lenient`, a mistake is plain words instead, and a clause on a column filters. `operator` joins
    clauses that stand side by side. `fields` lists the only names that the text may put before a colon.
    """
    if not isinstance(text, str):
        raise QueryError(f"parse takes a string, got {text!r}.")
    if operator not in ("or", "and"):
        raise QueryError(f'operator must be "or" or "and", got {operator!r}.')
    names = None if fields is None else _names(fields)
    if not text.strip() or BARE_WORDS.fullmatch(text):
        return Match(" ".join(text.split()), operator)
    if lenient:
        return Lenient(text, operator, names)
    parser = Parser(text, operator, names)
    query = parser.group(None, 0)
    if parser.at < len(text):
        parser.fail("this ) closes nothing. Remove it, or write \\) for the character")
    return query


def _names(fields: Iterable[str]) -> frozenset[str]:
    names = list(fields) if isinstance(fields, Iterable) and not isinstance(fields, str) else [fields]
    if not all(isinstance(name, str) for name in names):
        raise QueryError(f"fields takes a list of field names, got {fields!r}.")
    return frozenset(map(str, names))
