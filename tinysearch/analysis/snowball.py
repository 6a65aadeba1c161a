"""The analyzers of languages: stemming, accent folding and stop words."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from operator import not_

import Stemmer

from tinysearch.analysis.analyzer import Analyzer, Memo, QueryText, fold_cached, is_simple
from tinysearch.analysis.filters.folding import LONGEST_WORD, fold, strip_accents
from tinysearch.analysis.languages import ELISIONS, ENDINGS, NATIVE_LETTERS
from tinysearch.analysis.tokens import ANY_HEAD, pack_heads
from tinysearch.analysis.stop_words import STOP_WORDS
from tinysearch.lazy import lazy


class ThreadStemmer(threading.local):
    """A stemmer for each thread, since one keeps the word it is working on."""

    def __init__(self, language: str) -> None:
        # Its cache costs more than stemming does.
        self.stem_words = Stemmer.Stemmer(language, maxCacheSize=0).stemWords


def _without_emphasis(word: str) -> str:
    """Markdown and plain text write _emphasis_ with underscores, which Unicode counts as part of the word."""
    return word.strip("_") or word


class SnowballAnalyzer(Analyzer):
    """The plain analyzer, plus a language's stemmer and stop words, and accent folding."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.version += "/snowball-" + ".".join(Stemmer.version().split(".")[:2])
        self._stemmer = ThreadStemmer(name)
        self._term = Memo(lambda spelling: self._stem([fold(spelling)])[0]).__getitem__
        language = {"porter": "english", "dutch_porter": "dutch"}.get(name, name)
        self._native_letters = NATIVE_LETTERS.get(language, "")
        self._elisions = ELISIONS.get(language)
        self._endings = ENDINGS.get(language, "").split()
        self._stop_words = frozenset(STOP_WORDS.get(language, "").casefold().split())

    def query_terms(self, text: QueryText) -> list[str]:
        if isinstance(text, str) and is_simple(text):
            return self._terms_kept(text.split())
        return self._terms_kept(self.locate(text)[0])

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
        if self.name != "english":
            return ANY_HEAD
        return pack_heads(["_", *(term[:-2] or term[:1] for term in terms)])

    @lazy
    def _longest_ending(self) -> int:
        return max(map(len, self._endings), default=0)

    @lazy
    def _endings_by_start(self) -> dict[str, list[str]]:
        endings = defaultdict(list)
        for ending in self._endings:
            for length in range(1, len(ending) + 1):
                endings[strip_accents(ending[:length])].append(ending)
        return dict(endings)

    def _stem(self, folded: list[str]) -> list[str]:
        words = [word if word.isascii() and word.isalnum() else self._prepared(word) for word in folded]
        is_short = max(map(len, words), default=0) <= LONGEST_WORD
        stems: list[str] = self._stemmer.stem_words(
            words if is_short else [word * (len(word) <= LONGEST_WORD) for word in words]
        )
        if all(stems) and "".join(stems).isascii():
            return stems
        return [
            stem if stem and stem.isascii() else strip_accents(stem or word)
            for stem, word in zip(stems, words, strict=True)
        ]

    def _prepared(self, folded: str) -> str:
        """The word as the stemmer should see it."""
        word = strip_accents(_without_emphasis(folded), self._native_letters)
        return word[2:] or word if self._elisions and word.startswith(self._elisions) else word

    def _unstemmed(self, folded: list[str]) -> list[str]:
        return [strip_accents(_without_emphasis(word)) for word in folded]

    def _stops(self, spellings: list[str]) -> list[bool]:
        stops = list(map(self._stop_words.__contains__, map(fold_cached, spellings)))
        letters = "".join(spellings)
        if letters.lower() != letters != letters.upper():
            stops = [stop and not spellings[i].isupper() for i, stop in enumerate(stops)]
        return [False] * len(stops) if all(stops) else stops

    def _terms_kept(self, spellings: list[str]) -> list[str]:
        if not self._stop_words.isdisjoint(map(fold_cached, spellings)):
            spellings = list(compress(spellings, map(not_, self._stops(spellings))))
        return self.terms_of(spellings)
