"""An analyzer at work: all that the engine asks of one."""

import re
from collections.abc import Callable
from typing import Generic, TypeVar

from tinysearch import utf8
from tinysearch.analysis.chain import Forms, chain_of, run
from tinysearch.analysis.languages import language_of
from tinysearch.analysis.stop_words import STOP_WORDS
from tinysearch.analysis.synonyms import Synonyms
from tinysearch.analysis.tokens import ANY_HEAD, NUMBERS, Tokens, find_tokens, pack_heads
from tinysearch.analysis.words import Token, Word, gather_words, key_of
from tinysearch.analyzer import Analyzer
from tinysearch.lazy import lazy

STOP_WEIGHT = 0.25
MEMO_WORDS = 1 << 15
MEMO_WORD_LENGTH = 40
NOT_PLAIN = "\0"  # No term holds one.

_UNFILTERED = re.compile("[\u4e00-\u9fff\uac00-\ud7a3 ，。、？！]+")  # No filter changes Han or Hangul.

QueryText = str | tuple[str, ...]
T = TypeVar("T")


class Memo(dict[str, T], Generic[T]):
    """Remembers what a function gives for recent short words: queries and snippets repeat a few thousand."""

    def __init__(self, function: Callable[[str], T]) -> None:
        self.function = function

    def __missing__(self, word: str) -> T:
        result = self.function(word)
        if len(word) <= MEMO_WORD_LENGTH:
            if len(self) >= MEMO_WORDS:
                self.clear()
            self[word] = result
        return result


class Pipeline:
    """The chain that gives terms, with the stop words and synonyms for queries. Threads may share it."""

    def __init__(self, settings: Analyzer, rules: int) -> None:
        self.settings, self.name, self.rules = settings, settings.name, rules
        self.chain = chain_of(settings.name, bool(settings.split), rules)
        self.stop_weight = STOP_WEIGHT if rules > 1 else 0.0
        self.verbatim, self.version = self.chain.verbatim, self.chain.version
        self.forms: Callable[[str], Forms] = Memo(self.chain.forms).__getitem__
        self._plain_term = Memo(self._term_if_plain).__getitem__
        self._matching_term = Memo(self._term_unless_stop).__getitem__
        self._stop_term = Memo(self._term_if_stop).__getitem__
        self._only_folds = settings == Analyzer("plain")

    @lazy
    def stop_words(self) -> frozenset[str]:
        if self.settings.stop_words is None:
            own = STOP_WORDS.get(language_of(self.name), "").split()
            return frozenset(run(self.chain.to_written, "\0".join(own)).split("\0") if own else ())
        words = gather_words(self.tokens(" ".join(self.settings.stop_words)), frozenset())
        return frozenset(key_of(word.parts) for word in words)

    @lazy
    def synonyms(self) -> Synonyms:
        return Synonyms(self.settings.synonyms or (), self.words)

    def encode(self, value: str | list[str]) -> list[bytes]:
        """A field's value as the texts to scan."""
        return [utf8.encode(value)] if isinstance(value, str) else list(map(utf8.encode, value))

    def find(self, text: QueryText, heads: bytes = ANY_HEAD) -> Tokens:
        return find_tokens(text if isinstance(text, str) else " ".join(text), self.chain, heads)

    def heads(self, terms: list[str]) -> bytes:
        """A filter for `find` that passes at least the tokens with one of these terms or prefixes."""
        if self.name == "plain":
            return pack_heads(terms)
        # The English stemmer rewrites at most the last two letters that it leaves (dying: die), and never the
        # first. Others also cut prefixes and change vowels.
        return pack_heads([term[:-2] or term[:1] for term in terms]) if self.name == "english" else ANY_HEAD

    def bare(self, pattern: str) -> str:
        """Text folded as a word's bare form is, with no tokenizing or stemming."""
        return run(self.chain.to_bare, run(self.chain.to_written, pattern))

    def tokens(self, text: QueryText, heads: bytes = ANY_HEAD) -> list[Token]:
        spellings, numbers = self.find(text, heads)
        columns = (numbers[column::NUMBERS] for column in range(NUMBERS))
        return list(map(Token._make, zip(spellings, map(self.forms, spellings), *columns, strict=True)))

    def words(self, text: QueryText) -> list[Word]:
        return gather_words(self.tokens(text), self.stop_words)

    def terms(self, text: QueryText) -> list[str]:
        """The term of every token, in order: a compound's parts, and then those joined."""
        return [forms.term for forms in map(self.forms, self.find(text).spellings)]

    def query_terms(self, text: QueryText) -> list[str]:
        """The terms that let a document match these words. Stop words' do only if there are no others."""
        found = list(map(self.forms, self.find(text).spellings))
        return [forms.term for forms in found if forms.written not in self.stop_words] or [
            forms.term for forms in found
        ]

    def plain_terms(self, text: str) -> list[str]:
        """A quick `terms`. It gives none unless each word is one term, with no synonym."""
        if self._only_folds and text.isascii() and text.replace(" ", "").isalnum():
            return text.lower().split()
        terms = list(filter(None, map(self._plain_term, text.split())))
        return [] if NOT_PLAIN in terms else terms

    def plain_words(self, text: str) -> list[list[str]]:
        """`plain_terms` as those that match, and then, if there are any, those that only rank.

        Where the text has pairs, two more lists follow: the characters that are in one, and the pairs.
        """
        if not self.stop_words:
            terms = self.plain_terms(text)
            return [terms] if terms else self._paired_words(text)
        pieces = text.split()
        terms = list(filter(None, map(self._matching_term, pieces)))
        if NOT_PLAIN in terms:
            return self._paired_words(text)
        stops = list(filter(None, map(self._stop_term, pieces))) if len(terms) < len(pieces) else []
        if terms and stops and self.stop_weight:
            return [terms, stops]
        return [terms or stops] if terms or stops else []

    def _paired_words(self, text: str) -> list[list[str]]:
        if text.isascii() or not self.chain.pairs or self.synonyms or self.settings.stop_words:
            return []
        spellings, numbers = self.find(text)
        spans = [*numbers[3::NUMBERS], 0, 0]
        if any(numbers[4::NUMBERS]) or not any(spans):
            return []
        terms = (
            spellings
            if _UNFILTERED.fullmatch(text)
            else self.chain.forms("\0".join(spellings)).term.split("\0")
        )
        others, characters, pairs = [], [], []
        for i, term in enumerate(terms):
            if spans[i]:
                pairs.append(term)
            elif spans[i + 1] or spans[i + 2]:
                characters.append(term)
            else:
                others.append(spellings[i])
        words = list(filter(None, map(self._matching_term, others)))
        if others and (NOT_PLAIN in words or not set(words).isdisjoint(characters + pairs)):
            return []
        return [words, list(filter(None, map(self._stop_term, others))), characters, pairs]

    def _term_if_plain(self, piece: str) -> str:
        """For text between spaces: its one term, nothing if it has none, or NOT_PLAIN."""
        spellings = self._spellings(piece)
        if not spellings:
            return ""
        forms = self.forms(spellings[0])
        is_broken = piece.endswith(("-", "\xad"))  # Its word may go on in the next line.
        is_plain = len(spellings) == 1 and forms.term == forms.bare_term and not is_broken
        return forms.term if is_plain and not self.synonyms.may_start_with(forms.term) else NOT_PLAIN

    def _term_if_stop(self, piece: str) -> str:
        term = self._plain_term(piece)
        is_stop = term > NOT_PLAIN and self.forms(self._spellings(piece)[0]).written in self.stop_words
        return term if is_stop else ""

    def _term_unless_stop(self, piece: str) -> str:
        return "" if self._stop_term(piece) else self._plain_term(piece)

    def _spellings(self, piece: str) -> list[str]:
        is_one_token = piece.isascii() and piece.isalpha() and piece[1:].islower()
        return [piece] if is_one_token else self.find(piece).spellings
