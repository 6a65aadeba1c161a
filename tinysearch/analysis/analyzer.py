"""The analyzers, which turn the same text into the same terms in a document and in a query."""

import bisect
import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import Stemmer

from tinysearch import limits
from tinysearch.analysis.boundaries import is_unspaced
from tinysearch.analysis.folding import LONGEST_WORD, fold, strip_accents
from tinysearch.analysis.languages import ENDINGS, NATIVE_LETTERS
from tinysearch.analysis.spellings import ANY_HEAD, find_spellings, pack_heads
from tinysearch.analysis.stop_words import STOP_WORDS
from tinysearch.errors import DocumentError

RULES_VERSION = "1"  # Goes up whenever the table, the tokenizer or the folding changes any term.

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


def _is_simple(text: str) -> bool:
    """Whether the text is only ASCII letters, digits and spaces, which `str.split` tokenizes sooner."""
    return text.isascii() and text.replace(" ", "").isalnum()


class Analyzer:
    """The "plain" analyzer, and the base of the others. All are safe to share between threads."""

    verbatim = False

    def __init__(self, name: str) -> None:
        self.name = name
        self.version = RULES_VERSION

    def encode(self, value: str | list[str]) -> list[bytes]:
        """A field's value as the texts to scan."""
        if isinstance(value, str):
            return [value.encode("utf-8", "surrogatepass")]
        return [text.encode("utf-8", "surrogatepass") for text in value]

    def normalize(self, spellings: bytes) -> bytes:
        """Turn NUL-terminated spellings, their ASCII already in lower case, into as many such terms."""
        words = spellings.decode().split("\0")[:-1]
        folded = [word if word.isascii() else fold(word) for word in words]
        return "\0".join([*self._stem(folded), ""]).encode()

    def terms(self, text: QueryText) -> list[str]:
        """The term of every token, in order."""
        if isinstance(text, str) and _is_simple(text):
            return self._stem(text.lower().split())
        return self.terms_of(self.locate(text)[0])

    def query_terms(self, text: QueryText) -> list[str]:
        """The terms, less the stop words that a plain-word query drops."""
        return self.terms(text)

    def terms_many(self, texts: Sequence[str]) -> list[list[str]]:
        """`terms` of each text, with one kernel call at most."""
        return [self.terms_of(spellings) for spellings in self._spell_many(texts)]

    def query_terms_many(self, texts: Sequence[str]) -> list[list[str]]:
        """`query_terms` of each text, with one kernel call at most."""
        return self.terms_many(texts)

    def words(self, text: QueryText) -> list[Word]:
        """All that a query may need to know about each token."""
        spellings, offsets = self.locate(text)
        folded = list(map(fold, spellings))
        unspaced = [not spelling.isascii() and is_unspaced(spelling[0]) for spelling in spellings]
        joined = [
            i > 0 and unspaced[i] and unspaced[i - 1] and offsets[2 * i] == offsets[2 * i - 1]
            for i in range(len(spellings))
        ]
        stops = self._stops(spellings, folded)
        return list(map(Word, self._stem(folded), self._unstemmed(folded), stops, joined))

    def completions(self, prefix: str) -> list[str]:
        """The terms that do not start with this folded prefix, though words that have them do."""
        return []

    def spans(self, text: str) -> list[Span]:
        """Every token's term, with its offsets."""
        spellings, offsets = self.locate(text)
        return list(map(Span, self.terms_of(spellings), offsets[::2], offsets[1::2]))

    def locate(self, text: QueryText, heads: bytes = ANY_HEAD) -> tuple[list[str], Sequence[int]]:
        """The tokens as spelt, and their offsets as `find_spellings` gives them."""
        return find_spellings(text if isinstance(text, str) else " ".join(text), heads)

    def heads(self, terms: Sequence[str]) -> bytes:
        """A filter for `locate` that passes at least the tokens with one of these terms or prefixes."""
        return pack_heads(terms)

    def terms_of(self, spellings: list[str]) -> list[str]:
        """The term of each token that `locate` found."""
        return self._stem(list(map(fold, spellings)))

    def _stem(self, folded: list[str]) -> list[str]:
        return folded

    def _unstemmed(self, folded: list[str]) -> list[str]:
        return folded

    def _stops(self, spellings: list[str], folded: list[str]) -> list[bool]:
        return [False] * len(folded)

    def _spell_many(self, texts: Sequence[str]) -> list[list[str]]:
        spellings, offsets = find_spellings("\n".join(texts))
        starts = offsets[: 2 * len(spellings) : 2]
        groups = []
        first = end = 0
        for text in texts:
            end += len(text) + 1
            last = bisect.bisect_left(starts, end, first)
            groups.append(spellings[first:last])
            first = last
        return groups


class ThreadStemmer(threading.local):
    """A stemmer for each thread, since one keeps the word it is working on."""

    def __init__(self, language: str) -> None:
        # Its cache costs more than stemming does.
        self.stem_words = Stemmer.Stemmer(language, maxCacheSize=0).stemWords


class SnowballAnalyzer(Analyzer):
    """The plain analyzer, plus a language's stemmer and stop words, and accent folding."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.version += "/snowball-" + ".".join(Stemmer.version().split(".")[:2])
        self._stemmer = ThreadStemmer(name)
        language = {"porter": "english", "dutch_porter": "dutch"}.get(name, name)
        self._native_letters = NATIVE_LETTERS.get(language, "")
        self._endings = ENDINGS.get(language, "").split()
        self._stop_words = frozenset(STOP_WORDS.get(language, "").casefold().split())

    def query_terms(self, text: QueryText) -> list[str]:
        if isinstance(text, str) and _is_simple(text):
            return self._terms_kept(text.split())
        return self._terms_kept(self.locate(text)[0])

    def query_terms_many(self, texts: Sequence[str]) -> list[list[str]]:
        return list(map(self._terms_kept, self._spell_many(texts)))

    def completions(self, prefix: str) -> list[str]:
        words = [prefix]
        for length in range(1, min(len(prefix), self._longest_ending + 1)):
            words += [
                prefix[:-length] + ending for ending in self._endings_by_start.get(prefix[-length:], ())
            ]
        return sorted({term for term in self._stem(words) if not term.startswith(prefix)})

    def heads(self, terms: Sequence[str]) -> bytes:
        # The English stemmer rewrites at most the last two letters that it leaves (dying: die), and never the
        # first. Others also cut prefixes and change vowels.
        return pack_heads([term[:-2] or term[:1] for term in terms]) if self.name == "english" else ANY_HEAD

    @cached_property
    def _longest_ending(self) -> int:
        return max(map(len, self._endings), default=0)

    @cached_property
    def _endings_by_start(self) -> dict[str, list[str]]:
        endings = defaultdict(list)
        for ending in self._endings:
            for length in range(1, len(ending) + 1):
                endings[strip_accents(ending[:length])].append(ending)
        return dict(endings)

    def _stem(self, folded: list[str]) -> list[str]:
        stem_words = self._stemmer.stem_words
        words = [word if word.isascii() else strip_accents(word, self._native_letters) for word in folded]
        stems = stem_words([word if len(word) <= LONGEST_WORD else "" for word in words])
        return [
            stem if stem and stem.isascii() else strip_accents(stem or word)
            for stem, word in zip(stems, words, strict=True)
        ]

    def _unstemmed(self, folded: list[str]) -> list[str]:
        return list(map(strip_accents, folded))

    def _stops(self, spellings: list[str], folded: list[str]) -> list[bool]:
        stops = [word in self._stop_words for word in folded]
        if spellings != folded and any(spelling != spelling.upper() for spelling in spellings):
            stops = [stop and not spelling.isupper() for stop, spelling in zip(stops, spellings, strict=True)]
        return [False] * len(stops) if all(stops) else stops

    def _terms_kept(self, spellings: list[str]) -> list[str]:
        folded = list(map(fold, spellings))
        if not self._stop_words.isdisjoint(folded):
            folded = [
                word for word, stop in zip(folded, self._stops(spellings, folded), strict=True) if not stop
            ]
        return self._stem(folded)


class PretokenizedAnalyzer(Analyzer):
    """Takes the user's own tokens as they are: a list of them, or a string with white space between."""

    verbatim = True
    _TOKEN = re.compile(r"\S+")
    _UNSTORABLE = re.compile("[\0\ud800-\udfff]")

    def encode(self, value: str | list[str]) -> list[bytes]:
        tokens = value.split() if isinstance(value, str) else value
        if found := self._UNSTORABLE.search("".join(tokens)):
            raise DocumentError(f"A token holds the character {found[0]!a}, which no term can. Remove it.")
        text = "\0".join(tokens).encode()
        if len(text) > limits.TOKEN_BYTES and max(map(len, text.split(b"\0"))) > limits.TOKEN_BYTES:
            raise DocumentError(
                f"A token is longer than {limits.TOKEN_BYTES:,} bytes. Split it or leave it out."
            )
        return [text]

    def normalize(self, spellings: bytes) -> bytes:
        return spellings

    def terms(self, text: QueryText) -> list[str]:
        return self.terms_of(text.split() if isinstance(text, str) else list(filter(None, text)))

    def terms_many(self, texts: Sequence[str]) -> list[list[str]]:
        return list(map(self.terms, texts))

    def words(self, text: QueryText) -> list[Word]:
        return [Word(term, term, stop=False, joined=False) for term in self.terms(text)]

    def locate(self, text: QueryText, heads: bytes = ANY_HEAD) -> tuple[list[str], Sequence[int]]:
        tokens = list(self._TOKEN.finditer(text if isinstance(text, str) else " ".join(text)))
        return [token[0] for token in tokens], [offset for token in tokens for offset in token.span()]

    def terms_of(self, spellings: list[str]) -> list[str]:
        return [self._UNSTORABLE.sub("\ufffd", spelling) for spelling in spellings]
