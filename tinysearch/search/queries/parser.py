"""Lucene's everyday query syntax.

group  = chain { ["OR"] chain }
chain  = clause { "AND" clause }
clause = ["+" | "-" | "NOT"] [field ":"] ("(" group ")" | range | phrase | word) ["^" number]
range  = ("[" | "{") bound "TO" bound ("]" | "}")  |  (">" | ">=" | "<" | "<=") bound
phrase = '"' text '"' ["~" number]
word   = text ["*" | "~" [number]]  |  text with "*" or "?" in it
"""

import dataclasses
import re
import string
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, NoReturn

from tinysearch import limits
from tinysearch.errors import QueryError
from tinysearch.search.conditions import Range
from tinysearch.search.queries.base import Query
from tinysearch.search.queries.boolean import Bool
from tinysearch.search.queries.filter import Filter
from tinysearch.search.queries.fuzzy import Fuzzy
from tinysearch.search.queries.match import Match
from tinysearch.search.queries.match_all import MatchAll
from tinysearch.search.queries.phrase import Phrase
from tinysearch.search.queries.prefix import Prefix
from tinysearch.search.queries.wildcard import Wildcard

_ENDS = r'(?=[\s()"\[{]|\Z)'
_SPACE = re.compile(r"\s*")
_AND = re.compile(rf"AND{_ENDS}|&&")
_OR = re.compile(rf"OR{_ENDS}|\|\|")
_MODIFIER = re.compile(rf"NOT{_ENDS}|[-+!](?=[^-+!\s)])")  # The signs of "a - b" and "--all" are text.
_FIELD = re.compile(r'(?![“„])((?:[^\s()\[\]{}"^~:\\]|\\.)++):', re.DOTALL)
_WORD = re.compile(r'(?:[^\s()\[\]{}"^~\\]|\\.)++', re.DOTALL)
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"', re.DOTALL)
_CURLY = re.compile(r'[“„”]((?:[^“„”"\\]|\\.)*+)[“”"]', re.DOTALL)  # One that is never closed is text.
_SIMPLE = re.compile("[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_OPEN, _CLOSE = re.compile(r"\("), re.compile(r"\)")
_OPEN_RANGE, _TO, _CLOSE_RANGE = re.compile(r"[\[{]"), re.compile(rf"TO{_ENDS}"), re.compile(r"[\]}]")
_COMPARISON = re.compile("[<>]=?")
_SUFFIX = re.compile(r'([~^])([^\s()\[\]{}"^~]*)')
_NUMBER = re.compile(r"[0-9]++\.?[0-9]*+|\.[0-9]++")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_WILDCARD = re.compile(r"[*?]")

_PUNCTUATION = string.punctuation + " "
_BOUNDS = {"[": "ge", "{": "gt", "]": "le", "}": "lt", ">=": "ge", ">": "gt", "<=": "le", "<": "lt"}

Occurrence = Literal["should", "must", "must_not"]


class Clause(NamedTuple):
    occurrence: Occurrence
    query: Query


def parse(text: str) -> Query:
    """The query that `text` spells in Lucene's syntax. A mistake raises `QueryError` with its column."""
    if not isinstance(text, str):
        raise QueryError(f"parse takes a string, got {text!r}.")
    if not text.strip():
        return Match("")
    parser = Parser(text)
    query = parser.group(field=None, depth=0)
    if parser.at < len(text):
        parser.fail("this ) closes nothing. Remove it, or write \\) for the character")
    return query


def _unescape(text: str) -> str:
    return _ESCAPE.sub(r"\1", text)


def _is_bare_word(query: Query) -> bool:
    return isinstance(query, Match) and query == Match(query.text)


def _whole(query: Query) -> Query:
    """A required or excluded word, such as INV-204, must match whole."""
    text = str(query.text) if isinstance(query, Match) else ""
    if isinstance(query, Match) and len(text.split()) == 1 and not _SIMPLE.fullmatch(text):
        return dataclasses.replace(query, operator="and")
    return query


def _required(chain: list[Clause]) -> list[Clause]:
    """The clauses of a chain. Punctuation has no terms, so to require it would be to find nothing."""
    return [
        Clause(how if how == "must_not" else "should" if _is_punctuation(query) else "must", _whole(query))
        for how, query in chain
    ]


def _is_punctuation(query: Query) -> bool:
    return isinstance(query, Match) and query.fields is None and not str(query.text).strip(_PUNCTUATION)


class Parser:
    """A recursive descent over the text, with a method for each rule of the grammar."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def fail(self, problem: str, at: int | None = None) -> NoReturn:
        at = self.at if at is None else at
        place = f"at {self.text[at : at + 20]!r}" if at < len(self.text) else "at the end"
        raise QueryError(f"Query syntax, column {at + 1}, {place}: {problem}.", column=at + 1) from None

    def sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Skip white space, and match what follows."""
        self.at = _SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
        return pattern.match(self.text, self.at)

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self.sees(pattern):
            self.at = found.end()
        return found

    def build(self, at: int, make: Callable[..., Query], *arguments: Any, **options: Any) -> Query:
        """Make a query, giving the column if it refuses its arguments."""
        try:
            return make(*arguments, **options)
        except QueryError as error:
            self.fail(str(error).rstrip("."), at)

    def combine(self, clauses: list[Clause], at: int) -> Query:
        if len(clauses) == 1 and clauses[0].occurrence != "must_not":
            return clauses[0].query
        lists: dict[str, list[Query]] = {}
        for occurrence, query in clauses:
            lists.setdefault(occurrence, []).append(query)
        return self.build(at, Bool, **lists)

    def group(self, field: str | None, depth: int) -> Query:
        start = self.at
        words: list[Any] = []
        clauses: list[Clause] = []
        follows_or = False
        while follows_or or not (words or clauses) or not (self.sees(_CLOSE) or self.at == len(self.text)):
            bracketed, chain_start = self.sees(_OPEN), self.at
            chain = self.chain(field, depth)
            occurrence, first = chain[0]
            precedes_or = bool(self.take(_OR))
            # In "a OR NOT b" and "NOT a OR b" the NOT offers an alternative. In "a NOT b OR c" it excludes.
            is_alternative = follows_or or (precedes_or and not (words or clauses))
            # A sign speaks to the whole group, and so do the ANDs after it.
            is_signed = occurrence != "should" and not is_alternative
            if is_signed or (occurrence == "must" and len(chain) == 1):
                clauses += _required(chain)
            elif len(chain) > 1 or occurrence == "must_not":
                clauses.append(Clause("should", self.combine(_required(chain), chain_start)))
            elif _is_bare_word(first) and not (bracketed or follows_or or precedes_or):
                words.append(first.text)  # type: ignore[attr-defined]
            else:
                clauses += chain
            follows_or = precedes_or
        if words:  # As one query, their stop words only rank, as a plain string's do.
            has_others = any(
                clause.occurrence != "must_not" and not _is_punctuation(clause.query) for clause in clauses
            )
            clauses.insert(0, Clause("should", Match(" ".join(words), among_others=has_others)))
        return self.combine(clauses, start)

    def chain(self, field: str | None, depth: int) -> list[Clause]:
        clauses = [self.clause(field, depth)]
        while self.take(_AND):
            clauses.append(self.clause(field, depth))
        return clauses

    def clause(self, field: str | None, depth: int) -> Clause:
        modifier = self.take(_MODIFIER)
        if named := self.take(_FIELD):
            field = None if named[1] == "*" else _unescape(named[1])
        elif operator := self.sees(_AND) or self.sees(_OR) or self.sees(_MODIFIER):
            self.fail(f"a word must come before this {operator[0]}. Add one, or put {operator[0]} in quotes")
        query = self.suffixed(self.operand(field, depth))
        return Clause("should" if not modifier else "must" if modifier[0] == "+" else "must_not", query)

    def operand(self, field: str | None, depth: int) -> Query:
        if bracket := self.take(_OPEN):
            if depth == limits.QUERY_NESTING:
                self.fail(f"brackets nest more than {depth} deep. Flatten the query", bracket.start())
            query = self.group(field, depth + 1)
            if not self.take(_CLOSE):
                self.fail("this ( is never closed. Add a )", bracket.start())
            return query
        if self.sees(_OPEN_RANGE):
            if field is None:
                self.fail("a range needs a field. Write it as year:[2020 TO 2024]")
            return Filter(field, self.range())
        if field is not None and (comparison := self.take(_COMPARISON)):
            return Filter(field, Range(**{_BOUNDS[comparison[0]]: self.bound()}))
        if quoted := self.take(_QUOTED) or self.take(_CURLY):
            return Phrase(_unescape(quoted[1]), fields=field)
        return self.word(field)

    def word(self, field: str | None) -> Query:
        word = self.take(_WORD) or self.fail_to_find("a word, a phrase or a (")
        if word[0] == "*":
            return MatchAll() if field is None else Filter(field, Range())
        unescaped_only = _ESCAPE.sub("__", word[0])
        stem = unescaped_only.removesuffix("*")
        if _WILDCARD.search(stem if stem != unescaped_only else stem.rstrip("?")):  # A final ? is text.
            return Wildcard(word[0][: len(unescaped_only.rstrip("?"))], fields=field)
        return (Match if stem == unescaped_only else Prefix)(_unescape(word[0][: len(stem)]), fields=field)

    def fail_to_find(self, expected: str) -> NoReturn:
        character = self.text[self.at : self.at + 1]
        if character == '"' and not self.sees(_QUOTED):
            self.fail('this " is never closed. Add another')
        advice = f"Add it, or write \\{character} for the character" if character else "Add it"
        self.fail(f"expected {expected}. {advice}")

    def range(self) -> Range:
        opening = self.take(_OPEN_RANGE) or self.fail_to_find("[")
        low = self.bound()
        if not self.take(_TO):
            self.fail("expected TO. Write a range as [2020 TO 2024]")
        high = self.bound()
        closing = self.take(_CLOSE_RANGE) or self.fail("this range is never closed. Add a ]", opening.start())
        return Range(**{_BOUNDS[opening[0]]: low, _BOUNDS[closing[0]]: high})

    def bound(self) -> str | None:
        if quoted := self.take(_QUOTED):
            return _unescape(quoted[1])
        word = self.take(_WORD) or self.fail_to_find("a value or *")
        return None if word[0] == "*" else _unescape(word[0])

    def suffixed(self, query: Query) -> Query:
        """Apply the ~ and ^ that follow."""
        after_bracket = self.text[self.at - 1] == ")" and self.text[self.at - 2] != "\\"
        while suffix := self.take(_SUFFIX):
            at, (sign, digits) = suffix.start(), suffix.groups()
            if (digits or sign == "^") and not _NUMBER.fullmatch(digits):
                self.fail(f"{sign} takes a number, as in kettle{sign}2. Write \\{sign} for the character", at)
            number = float(digits or 2)
            count = int(number) if number.is_integer() else number
            if sign == "^":
                query = self.build(at, dataclasses.replace, query, boost=query.boost * number)
            elif isinstance(query, Phrase) and not after_bracket:
                query = self.build(at, dataclasses.replace, query, slop=count)
            elif isinstance(query, Match) and not after_bracket:
                query = self.build(
                    at, Fuzzy, query.text, count if digits else None, fields=query.fields, boost=query.boost
                )
            else:
                self.fail("~ follows only a word or a phrase. Remove it", at)
        return query
