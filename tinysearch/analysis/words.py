"""A query's words: its tokens gathered by compound, with the ways in which a document may spell each."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from tinysearch.analysis.boundaries import is_unspaced
from tinysearch.analysis.chain import Forms
from tinysearch.analysis.filters.separators import join_parts
from tinysearch.deadlines import in_time

SHORT_RUN = 3  # Characters. So few side by side are nearly always one word, where more may be a sentence.


class Token(NamedTuple):
    """As `token_list.Token`, with its forms. The offsets count characters."""

    spelling: str
    forms: Forms
    start: int
    end: int
    position: int
    span: int
    linked: int

    @property
    def width(self) -> int:
        """The positions that it stands for."""
        return self.span or 1


Reading = tuple[Token, ...]  # A word as tokens that stand side by side.


class Word(NamedTuple):
    """A word, simple or compound; or a character of a script without spaces."""

    tokens: Sequence[Token]
    parts: Reading
    stop: bool

    @property
    def start(self) -> int:
        return self.parts[0].start

    @property
    def end(self) -> int:
        return self.tokens[-1].end

    @property
    def is_simple(self) -> bool:
        return len(self.tokens) == 1 or self.pair is not None

    @property
    def is_one_term(self) -> bool:
        """Whether a document can spell it in only one way. A stop word's accents are not worth another."""
        forms = self.parts[0].forms
        return self.is_simple and (forms.term == forms.bare_term or self.stop)

    @property
    def terms(self) -> tuple[str, ...]:
        return terms_of(self.parts)

    @property
    def is_character(self) -> bool:
        return self.parts[0].spelling >= "\u0e00" and is_unspaced(self.parts[0].spelling[0])

    @property
    def pair(self) -> str | None:
        """For a character, the term of it and the one before, if the analyzer has one."""
        last = self.tokens[-1]
        return last.forms.term if last.span and not last.linked else None

    @property
    def readings(self) -> list[Reading]:
        """The whole word by its parts, by its runs, and joined; each once. The C of C++ is no reading."""
        if self.is_simple:
            return [self.parts]
        return list(dict.fromkeys(_read(self.tokens, joins) for joins in (_is_signed, _is_run, bool)))

    @property
    def bare_terms(self) -> tuple[str, ...] | None:
        """The terms of the word without its accents, if they are others. A document may lack them too."""
        terms = tuple(token.forms.bare_term for token in self.parts)
        return None if terms == self.terms else terms

    @property
    def spelt_whole(self) -> list[tuple[str, ...]]:
        """Each run of terms that makes up all of the word."""
        bare = self.bare_terms
        return [*map(terms_of, self.readings), *([bare] if bare else [])]


def terms_of(reading: Reading) -> tuple[str, ...]:
    return tuple([token.forms.term for token in reading])


def key_of(parts: Reading) -> str:
    """The word as a set of stop words holds it."""
    return parts[0].forms.written if len(parts) == 1 else " ".join([part.forms.written for part in parts])


def gather_words(tokens: Iterable[Token], stop_words: frozenset[str]) -> list[Word]:
    gathered: list[list[Token]] = []
    for token in in_time(tokens):
        if token.linked or token.span:
            gathered[-1].append(token)
        else:
            gathered.append([token])
    words = []
    for own in in_time(gathered):
        parts = tuple(own if len(own) == 1 else [token for token in own if not token.span])
        words.append(Word(own, parts, key_of(parts) in stop_words and not _is_signed(own[-1])))
    return words


def is_pair(word: str) -> bool:
    return sum(map(is_unspaced, word)) > 1


def gather_runs(words: Iterable[Word]) -> list[list[Word]]:
    """Characters that touch, together; and each other word alone."""
    runs: list[list[Word]] = []
    for word in in_time(words):
        if runs and word.is_character and runs[-1][-1].end == word.start and runs[-1][-1].is_character:
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def _is_run(token: Token) -> bool:
    return join_parts(token.spelling) == token.spelling


def _is_signed(token: Token) -> bool:
    return token.span > 0 and token.spelling.endswith(("+", "#")) and _is_run(token)


def _read(tokens: Sequence[Token], joins: Callable[[Token], bool]) -> Reading:
    """The parts, but with each joined token that passes in place of those that it stands for."""
    reading: list[Token] = []
    for token in tokens:
        if not token.span or joins(token):
            while reading and reading[-1].position > token.position - token.span:
                reading.pop()
            reading.append(token)
    return tuple(reading)
