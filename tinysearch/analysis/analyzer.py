"""The plain analyzer, and all that the engine asks of any analyzer."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tinysearch import utf8
from tinysearch.analysis.boundaries import is_unspaced
from tinysearch.analysis.chain import chain_of, run
from tinysearch.analysis.filters.folding import fold
from tinysearch.analysis.tokens import ANY_HEAD, find_tokens, pack_heads

RULES_VERSION = 1  # Goes up whenever the table, the tokenizer or a filter changes any term.
MEMO_WORDS = 1 << 15
MEMO_WORD_LENGTH = 40

QueryText = str | tuple[str, ...]


class Word(NamedTuple):
    """A token of a query."""

    term: str
    folded: str  # The term, had it not been stemmed.
    stop: bool  # A plain-word query drops it.
    joined: bool  # It and the token before are adjacent characters of a script without spaces.


class Span(NamedTuple):
    """A token's term, and its offsets in the string."""

    term: str
    start: int
    end: int


def has_joined_script(text: str) -> bool:
    """Whether `Analyzer.words` might find joined tokens in the text."""
    return not text.isascii() and any(is_unspaced(letter) for letter in set(text) if letter >= "\u0e00")


def is_simple(text: str) -> bool:
    """Whether the text is only ASCII letters, digits and spaces, which `str.split` tokenizes sooner."""
    return text.isascii() and text.replace(" ", "").isalnum()


class Memo(dict[str, str]):
    """Remembers what a function gives for recent short words: queries and snippets repeat a few thousand."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self.function = function

    def __missing__(self, word: str) -> str:
        result = self.function(word)
        if len(word) <= MEMO_WORD_LENGTH:
            if len(self) >= MEMO_WORDS:
                self.clear()
            self[word] = result
        return result


fold_cached = Memo(fold).__getitem__


class Analyzer:
    """The "plain" analyzer, and the base of the others. All are safe to share between threads."""

    verbatim = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.chain = chain = chain_of(name, False, RULES_VERSION)
        self.version = chain.version
        self._term = Memo(lambda token: run(chain.to_term, run(chain.to_written, token))).__getitem__
        self._bare = Memo(lambda token: run(chain.to_bare, run(chain.to_written, token))).__getitem__

    def encode(self, value: str | list[str]) -> list[bytes]:
        """A field's value as the texts to scan."""
        if isinstance(value, str):
            return [utf8.encode(value)]
        return list(map(utf8.encode, value))

    def terms(self, text: QueryText) -> list[str]:
        """The term of every token, in order."""
        if isinstance(text, str) and is_simple(text):
            return self.terms_of(text.split())
        return self.terms_of(self.locate(text)[0])

    def query_terms(self, text: QueryText) -> list[str]:
        """The terms, less the stop words that a plain-word query drops."""
        if isinstance(text, str) and is_simple(text):
            return text.lower().split()
        return self.terms(text)

    def words(self, text: QueryText) -> list[Word]:
        """All that a query may need to know about each token."""
        spellings, offsets = self.locate(text)
        unspaced = [not spelling.isascii() and is_unspaced(spelling[0]) for spelling in spellings]
        joined = [
            i > 0 and unspaced[i] and unspaced[i - 1] and offsets[2 * i] == offsets[2 * i - 1]
            for i in range(len(spellings))
        ]
        stops = self._stops(spellings)
        return list(map(Word, self.terms_of(spellings), map(self._bare, spellings), stops, joined))

    def bare(self, word: str) -> str:
        """The word folded, but not stemmed."""
        return self._bare(word)

    def completions(self, prefix: str) -> list[str]:
        """The terms that do not start with this folded prefix, though words that have them do."""
        return []

    def spans(self, text: str) -> list[Span]:
        """Every token's term, with its offsets."""
        spellings, offsets = self.locate(text)
        return list(map(Span, self.terms_of(spellings), offsets[::2], offsets[1::2]))

    def locate(self, text: QueryText, heads: bytes = ANY_HEAD) -> tuple[list[str], Sequence[int]]:
        """The tokens as spelt, and their offsets: start, end, start, end..."""
        spellings, numbers = find_tokens(text if isinstance(text, str) else " ".join(text), self.chain, heads)
        offsets = [0] * (2 * len(spellings))
        offsets[::2], offsets[1::2] = numbers[::4], numbers[1::4]
        return spellings, offsets

    def heads(self, terms: Sequence[str]) -> bytes:
        """A filter for `locate` that passes at least the tokens with one of these terms or prefixes."""
        return pack_heads(terms)

    def terms_of(self, spellings: list[str]) -> list[str]:
        """The term of each token that `locate` found."""
        return list(map(self._term, spellings))

    def _stops(self, spellings: list[str]) -> list[bool]:
        return [False] * len(spellings)
