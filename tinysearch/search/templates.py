"""Programs for the commonest queries, made without planning, which would take as long as running them.

A query of a few words in one group of fields has a *form*, and its program is the same but for the terms.
"""

from typing import Any

from tinysearch.analysis import has_joined_script
from tinysearch.search.kernels.program import pack_clause, pack_request, pack_terms
from tinysearch.search.kernels.sources import MUST, PREFIX, SHOULD, TERM
from tinysearch.search.planner import counted
from tinysearch.search.queries.base import Match, Phrase, Prefix
from tinysearch.search.reader import CombinedFields, IndexReader


def form_of(query: Any) -> str | None:
    """For a query object with no other options, its form: "or", "and", "phrase" or "prefix"."""
    kind = type(query)
    if (
        kind not in (Match, Phrase, Prefix)
        or query.fields is not None
        or query.boost != 1
        or type(query.text) is not str
    ):
        return None
    if kind is Match:
        return query.operator if query.minimum_should_match == 1 else None
    return "prefix" if kind is Prefix else None if query.slop else "phrase"


class Shortcut:
    """Encodes the queries of one form, exactly as planning them would."""

    def __init__(self, reader: IndexReader, group: CombinedFields, form: str) -> None:
        analyzer = group.analyzer
        self._group, self._form = group, form
        self._analyse = {"phrase": analyzer.terms, "prefix": analyzer.prefix_terms}.get(
            form, analyzer.query_terms
        )
        self._clause = PREFIX if form == "prefix" else TERM, SHOULD if form == "or" else MUST, group.address
        self._request = pack_request(reader.address, form == "or", False, 0 if form == "phrase" else -1)
        self._opening = self._request + pack_clause(*self._clause, 1, 1, 0)

    def encode(self, text: str) -> bytes | None:
        """The query's request and clauses, unless this text needs planning after all."""
        if not text.isascii() and has_joined_script(text):
            return None
        terms = self._analyse(text)
        if self._form == "phrase":
            return self._opening + pack_terms(terms) if len(terms) > 1 else None
        if len(terms) == len(set(terms)):
            return self._opening + pack_terms(terms) if terms else None
        repeats = counted(self._group, terms)
        return self._request + b"".join(
            [pack_clause(*self._clause, node.boost, 0, 0) + pack_terms(node.terms) for node in repeats]
        )
