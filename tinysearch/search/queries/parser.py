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
from typing import Any, Literal, NoReturn

from tinysearch import limits
from tinysearch.errors import QueryError
from tinysearch.search.conditions import ANY_VALUE, Range
from tinysearch.search.queries.base import Query
from tinysearch.search.queries.boolean import Bool
from tinysearch.search.queries.filter import Filter
from tinysearch.search.queries.fuzzy import Fuzzy
from tinysearch.search.queries.match import Match, Operator
from tinysearch.search.queries.match_all import MatchAll
from tinysearch.search.queries.phrase import Phrase
from tinysearch.search.queries.prefix import Prefix
from tinysearch.search.queries.wildcard import Wildcard

_ENDS = r'(?=[\s()"\[{]|\Z)'
_AND, _OR = rf"AND{_ENDS}|&&", rf"OR{_ENDS}|\|\|"
MODIFIER = rf"NOT{_ENDS}|[-+!](?=[^-+!\s)])"  # The signs of "a - b" and "--all" are text.
_FIELD = r'(?![“„])(?P<field>(?:[^\s()\[\]{}"^~:\\]++|\\.)++):'
_WORD = r'(?P<word>(?:[^\s()\[\]{}"^~\\]++|\\.)++)'
_QUOTED = r'"(?P<quoted>(?:[^"\\]++|\\.)*+)"'
_CURLY = r'[“„”](?P<curly>(?:[^“„”"\\]++|\\.)*+)[“”"]'  # One that is never closed is text.


def pattern(source: str) -> re.Pattern[str]:
    """It takes the white space after it too, so that the parser always stands at a token."""
    return re.compile(rf"(?:{source})\s*+", re.DOTALL)


# A rule takes few matches, and asks which group matched: one match costs as much as the rest of a clause.
_OPENING = pattern(rf"(?P<modifier>{MODIFIER})?+\s*+(?:{_FIELD}|(?=(?P<operator>{_AND}|{_OR}|{MODIFIER})))?+")
_OPERAND = pattern(rf"(?P<group>\()|(?P<range>[\[{{])|{_QUOTED}|{_CURLY}|{_WORD}")
CONNECTIVE = pattern(rf"(?P<and>{_AND})|(?P<or>{_OR})")
# Words with no syntax in them, or after them, in one go.
BARE_WORDS = pattern(rf"(?:(?!(?:AND|OR|NOT)\b)\w[\w']*+(?:\s++|(?=\))|\Z)(?![~^]|{_AND}|{_OR}))++")
_BOUND = pattern(f"{_QUOTED}|{_WORD}")
CLOSE, _TO, _CLOSE_RANGE = pattern(r"\)"), pattern(f"TO{_ENDS}"), pattern(r"([\]}])")
_COMPARISON = pattern("([<>]=?)")
_SUFFIX = pattern(r'([~^])([^\s()\[\]{}"^~]*)')
_SIMPLE = re.compile("[A-Z]?[a-z]+|[A-Z]+|[0-9]+")
_NUMBER = re.compile(r"[0-9]++\.?[0-9]*+|\.[0-9]++")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)

_PUNCTUATION = string.punctuation + " "
_BOUNDS = {"[": "ge", "{": "gt", "]": "le", "}": "lt", ">=": "ge", ">": "gt", "<=": "le", "<": "lt"}

Occurrence = Literal["should", "must", "must_not"]


Clause = tuple[Occurrence, Query]


def _unescape(text: str) -> str:
    return _ESCAPE.sub(r"\1", text) if "\\" in text else text


def _is_bare_word(query: Query) -> bool:
    return type(query) is Match and query.is_plain() and query.operator == "or"


def _required(chain: list[Clause]) -> list[Clause]:
    """The clauses of a chain. Punctuation has no terms, so to require it would be to find nothing."""
    required: list[Clause] = []
    for how, query in chain:
        how = how if how == "must_not" else "must"
        if type(query) is Match and not _SIMPLE.fullmatch(text := str(query.text)):
            how = "should" if how == "must" and _is_punctuation(query) else how
            if len(text.split()) == 1:  # A required or excluded word, such as INV-204, must match whole.
                query = dataclasses.replace(query, operator="and", is_word=True)
        required.append((how, query))
    return required


def _is_punctuation(query: Query) -> bool:
    return type(query) is Match and query.fields is None and not str(query.text).strip(_PUNCTUATION)


class Parser:
    """A recursive descent over the text, with a method for each rule of the grammar."""

    outer_ending = ")"  # What ends the outermost group, as the end of the text does.

    def __init__(self, text: str, operator: Operator, names: frozenset[str] | None) -> None:
        self.text, self.operator, self.names = text, operator, names
        self.joins_alternatives = operator == "and"  # Among optional clauses, an OR changes nothing.
        self.at = len(text) - len(text.lstrip())

    def fail(self, problem: str, at: int | None = None) -> NoReturn:
        at = self.at if at is None else at
        place = f"at {self.text[at : at + 20]!r}" if at < len(self.text) else "at the end"
        raise QueryError(f"Query syntax, column {at + 1}, {place}: {problem}.", column=at + 1) from None

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def build(self, at: int, make: Callable[..., Query], *arguments: Any, **options: Any) -> Query:
        """Make a query, giving the column if it refuses its arguments."""
        try:
            return make(*arguments, **options)
        except QueryError as error:
            self.fail(str(error).rstrip("."), at)

    def combine(self, clauses: list[Clause], at: int) -> Query:
        if len(clauses) == 1 and clauses[0][0] != "must_not":
            return clauses[0][1]
        lists: dict[str, list[Query]] = {}
        for occurrence, query in clauses:
            lists.setdefault(occurrence, []).append(query)
        return self.build(at, Bool, **lists)

    def group(self, field: str | None, depth: int) -> Query:
        text, start = self.text, self.at
        words: list[Any] = []
        clauses: list[Clause] = []
        follows_or, ending = False, ")" if depth else self.outer_ending
        alternatives: list[int] = []  # The places of the clauses that follow an OR.
        while follows_or or not (words or clauses) or text[self.at : self.at + 1] not in ending:
            chain_start = self.at
            if field is None and not follows_or and (bare := self.take(BARE_WORDS)):
                words += bare[0].split()
                continue
            chain, precedes_or = self.chain(field, depth)
            occurrence, first = chain[0]
            if follows_or and self.joins_alternatives:
                alternatives.append(len(clauses))
            # In "a OR NOT b" and "NOT a OR b" the NOT offers an alternative. In "a NOT b OR c" it excludes.
            is_alternative = follows_or or (precedes_or and not (words or clauses))
            # A sign speaks to the whole group, and so do the ANDs after it.
            is_signed = occurrence != "should" and not is_alternative
            if is_signed or (occurrence == "must" and len(chain) == 1):
                clauses += _required(chain)
            elif len(chain) > 1 or occurrence == "must_not":
                clauses.append(("should", self.combine(_required(chain), chain_start)))
            elif _is_bare_word(first) and not (
                text[chain_start : chain_start + 1] == "(" or follows_or or precedes_or
            ):
                words.append(first.text)  # type: ignore[attr-defined]
            else:
                clauses += chain
            follows_or = precedes_or
        if alternatives:
            clauses = self.join(clauses, set(alternatives), start)
        return self.arrange(field, words, clauses, start)

    def join(self, clauses: list[Clause], alternatives: set[int], at: int) -> list[Clause]:
        """Make one clause of each run that ORs hold together."""
        joinable = ("should", "must") if self.operator == "and" else ("should",)
        runs: list[list[Clause]] = []
        for place, (how, query) in enumerate(clauses):
            if place in alternatives and how in joinable and runs[-1][0][0] in joinable:
                runs[-1].append((how, query))
            else:
                runs.append([(how, query)])
        return [
            run[0] if len(run) == 1 else ("should", self.build(at, Bool, should=[query for _, query in run]))
            for run in runs
        ]

    def arrange(self, field: str | None, words: list[str], clauses: list[Clause], at: int) -> Query:
        """The query of a group's bare words and its other clauses."""
        needs_all = self.operator == "and"
        if needs_all:
            clauses = _required(clauses)
        if words:  # As one query, their stop words only rank, as a plain string's do.
            has_others = any(how != "must_not" and not _is_punctuation(query) for how, query in clauses)
            match = Match(" ".join(words), self.operator, among_others=has_others)
            clauses.insert(0, ("must" if needs_all else "should", match))
        return self.combine(clauses, at)

    def chain(self, field: str | None, depth: int) -> tuple[list[Clause], bool]:
        """Its clauses, and whether an OR follows."""
        clauses = [self.clause(field, depth)]
        while (connective := self.take(CONNECTIVE)) and connective["and"]:
            clauses.append(self.clause(field, depth))
        return clauses, connective is not None

    def clause(self, field: str | None, depth: int) -> Clause:
        start = self.at
        modifier, named, operator = self.take(_OPENING).groups()  # type: ignore[union-attr]
        if named:
            field = None if named == "*" else _unescape(named)
            if self.names is not None and field is not None and field not in self.names:
                allowed = ", ".join(map(repr, sorted(self.names))) or "none"
                self.fail(f"{field!r} cannot be searched here. The fields that can are {allowed}", start)
        elif operator:
            self.fail(f"a word must come before this {operator}. Add one, or put {operator} in quotes")
        query = self.suffixed_operand(field, depth)
        return "should" if not modifier else "must" if modifier == "+" else "must_not", query

    def suffixed_operand(self, field: str | None, depth: int) -> Query:
        start, query = self.at, self.operand(field, depth)
        if self.text.startswith(("~", "^"), self.at):
            return self.suffixed(query, self.text[start] == "(")
        return query

    def operand(self, field: str | None, depth: int) -> Query:
        if field is not None and (comparison := self.take(_COMPARISON)):
            return Filter(field, Range(**{_BOUNDS[comparison[1]]: self.bound()}))
        found = self.take(_OPERAND) or self.fail_to_find("a word, a phrase or a (")
        kind = str(found.lastgroup)
        if kind == "word":
            return self.word(found[kind], field)
        if kind == "group":
            if depth == limits.QUERY_NESTING:
                self.fail(f"brackets nest more than {depth} deep. Flatten the query", found.start())
            query = self.group(field, depth + 1)
            if not self.take(CLOSE):
                self.fail("this ( is never closed. Add a )", found.start())
            return query
        if kind == "range":
            if field is None:
                self.fail("a range needs a field. Write it as year:[2020 TO 2024]", found.start())
            return Filter(field, self.range(found))
        return Phrase(_unescape(found[kind]), fields=field)

    def word(self, word: str, field: str | None) -> Query:
        if word.isalnum():
            return Match(word, fields=field)
        if word == "*":
            return MatchAll() if field is None else Filter(field, ANY_VALUE)
        signs = _ESCAPE.sub("__", word)
        stem = signs.removesuffix("*")
        inner = stem if stem != signs else stem.rstrip("?")  # A final ? is text.
        if "*" in inner or "?" in inner:
            return Wildcard(word[: len(signs.rstrip("?"))], fields=field)
        return (Match if stem == signs else Prefix)(_unescape(word[: len(stem)]), fields=field)

    def fail_to_find(self, expected: str) -> NoReturn:
        character = self.text[self.at : self.at + 1]
        if character == '"':
            self.fail('this " is never closed. Add another')
        advice = f"Add it, or write \\{character} for the character" if character else "Add it"
        self.fail(f"expected {expected}. {advice}")

    def range(self, opening: re.Match[str]) -> Range:
        low = self.bound()
        if not self.take(_TO):
            self.fail("expected TO. Write a range as [2020 TO 2024]")
        high = self.bound()
        closing = self.take(_CLOSE_RANGE) or self.fail("this range is never closed. Add a ]", opening.start())
        return Range(**{_BOUNDS[opening["range"]]: low, _BOUNDS[closing[1]]: high})

    def bound(self) -> str | None:
        found = self.take(_BOUND) or self.fail_to_find("a value or *")
        return None if found["word"] == "*" else _unescape(found["word"] or found["quoted"])

    def suffixed(self, query: Query, is_group: bool) -> Query:
        """Apply the ~ and ^ that follow."""
        while suffix := self.take(_SUFFIX):
            at, (sign, digits) = suffix.start(), suffix.groups()
            if (digits or sign == "^") and not _NUMBER.fullmatch(digits):
                self.fail(f"{sign} takes a number, as in kettle{sign}2. Write \\{sign} for the character", at)
            number = float(digits or 2)
            count = int(number) if number.is_integer() else number
            if sign == "^" and type(query) is Filter:
                continue  # In this syntax no clause on a column scores.
            if sign == "^":
                query = self.build(at, dataclasses.replace, query, boost=query.boost * number)
            elif type(query) is Phrase and not is_group:
                query = self.build(at, Phrase, query.text, count, fields=query.fields, boost=query.boost)
            elif type(query) is Match and not is_group:
                edits = count if digits else None
                query = self.build(at, Fuzzy, query.text, edits, fields=query.fields, boost=query.boost)
            else:
                self.fail("~ follows only a word or a phrase. Remove it", at)
        return query
