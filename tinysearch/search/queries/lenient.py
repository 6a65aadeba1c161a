"""The syntax as a search box needs it: whatever is a mistake is plain words, and a column filters."""

import re
from dataclasses import dataclass
from typing import Any

from tinysearch import limits
from tinysearch.errors import QueryError
from tinysearch.schema import Column
from tinysearch.search.queries.base import Query, TextQuery
from tinysearch.search.queries.boolean import Bool
from tinysearch.search.queries.expansion import ExpansionWeight
from tinysearch.search.queries.filter import Filter, FilterWeight
from tinysearch.search.queries.fuzzy import Fuzzy
from tinysearch.search.queries.match import Match, Operator
from tinysearch.search.queries.parser import CLOSE, CONNECTIVE, MODIFIER, Clause, Parser, pattern
from tinysearch.search.queries.prefix import Prefix
from tinysearch.search.queries.wildcard import Wildcard
from tinysearch.search.weight import QueryContext, Weight, compile_weight

DEEPEST = 8  # Deeper brackets are text. So no query reaches the limit on nesting, or that on nested boosts.
NO_WORDS = Match("")

_TOO_MANY_SETS = "there are too many prefixes, wildcards and fuzzy words"
_OPEN = pattern(r"\(")
_SIGN = pattern(rf"(?P<sign>{MODIFIER})\s*+(?=[^)])")
_UP_TO_SPACE, _UP_TO_CLOSE = pattern(r"(\S*+)"), pattern(r"([^\s)]*+)")
_GROUP_END = re.compile(r"\)|\Z")
_CLAUSE_END = re.compile(r'(?<=[\s"“”)\]}])|\)|\Z')  # So the quote of 27" opens no phrase.


@dataclass(frozen=True)
class Lenient(Query):
    """A text that is parsed when it is searched for, since only the index knows which clauses fit it."""

    text: str
    operator: Operator
    names: frozenset[str] | None

    def unboosted(self, context: QueryContext) -> Weight:
        return self.parsed(context).weight(context)

    def parsed(self, context: QueryContext) -> Query:
        return LenientParser(self, context).group(None, 0)


class LenientParser(Parser):
    """A group never fails, and any other clause that does is read once more, so the time stays linear."""

    outer_ending = ""

    def __init__(self, query: Lenient, context: QueryContext) -> None:
        known = frozenset({"id", *context.reader.schema})
        super().__init__(query.text, query.operator, known if query.names is None else known & query.names)
        self.context, self.joins_alternatives = context, True
        self.sets_left = limits.QUERY_SETS

    def chain(self, field: str | None, depth: int) -> tuple[list[Clause], bool]:
        """An AND or OR with nothing after it is a word, as in "Portland OR"."""
        clauses = [self.clause(field, depth)]
        while (found := CONNECTIVE.match(self.text, self.at)) and not _GROUP_END.match(
            self.text, found.end()
        ):
            self.at = found.end()
            if found["or"]:
                return clauses, True
            clauses.append(self.clause(field, depth))
        return clauses, False

    def clause(self, field: str | None, depth: int) -> Clause:
        start = self.at
        try:
            occurrence, query = super().clause(field, depth)
        except QueryError:
            self.at = start
            sign = self.take(_SIGN)
            occurrence = "should" if not sign else "must" if sign["sign"] == "+" else "must_not"
            words = self.take(_UP_TO_CLOSE if depth else _UP_TO_SPACE)[1]  # type: ignore[index]
            query = Match(words, fields=None if self.is_column(field) else field)
        # To require what has no words would be to find nothing, and to exclude it, everything.
        is_void = isinstance(query, Match) and query.weight(self.context).is_void()
        return ("should", NO_WORDS) if is_void else (occurrence, query)

    def suffixed_operand(self, field: str | None, depth: int) -> Query:
        if self.text.startswith("(", self.at):
            return self.bracketed(field, depth)
        query = super().suffixed_operand(field, depth)
        if not _CLAUSE_END.match(self.text, self.at):
            self.fail("the word goes on")
        return query if type(query) is Match and query.fields is None else self.fitted(query)

    def bracketed(self, field: str | None, depth: int) -> Query:
        """The end of the text closes it too."""
        if depth == DEEPEST:
            self.fail("brackets nest too deep")
        self.take(_OPEN)
        query = self.group(field, depth + 1)
        self.take(CLOSE)
        end = self.at
        try:
            return self.suffixed(query, is_group=True)
        except QueryError:
            self.at = end
            return query

    def fitted(self, query: Query) -> Query:
        """Raise now what searching for it would."""
        if self.sets_left < 0 and isinstance(query, Prefix | Wildcard | Fuzzy):
            self.fail(_TOO_MANY_SETS)
        weight = query.weight(self.context)
        for leaf in weight.leaves():
            if isinstance(leaf, FilterWeight):
                compile_weight(self.context.reader, leaf)
            elif isinstance(leaf, ExpansionWeight):
                self.sets_left -= 1
                if self.sets_left < 0:
                    self.fail(_TOO_MANY_SETS)
        return NO_WORDS if weight.is_void() else query

    def arrange(self, field: str | None, words: list[str], clauses: list[Clause], at: int) -> Query:
        filters, others = [], []
        for how, query in clauses:
            if how != "must_not" and not self.is_column(field) and self.is_on_columns(query):
                filters.append(query)
            elif query is not NO_WORDS:
                others.append((how, query))
        if not any(words):
            words = []
        rest = [super().arrange(field, words, others, at)] if words or others else []
        return Bool(must=rest, filter=filters) if filters else rest[0] if rest else NO_WORDS

    def is_column(self, field: object) -> bool:
        schema = self.context.reader.schema
        return isinstance(field, str) and (field == "id" or isinstance(schema.get(field), Column))

    def is_on_columns(self, query: Query) -> bool:
        if isinstance(query, Bool):
            parts: tuple[Any, ...] = query.must, query.should, query.must_not, query.filter
            return all(self.is_on_columns(clause) for part in parts for clause in part)
        return isinstance(query, Filter) or (isinstance(query, TextQuery) and self.is_column(query.fields))
