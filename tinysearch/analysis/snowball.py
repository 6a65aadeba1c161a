"""The analyzers of languages: stemming, accent folding and stop words."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from operator import not_

from tinysearch.analysis.analyzer import Analyzer, QueryText, fold_cached, is_simple
from tinysearch.analysis.chain import run
from tinysearch.analysis.languages import ENDINGS, language_of
from tinysearch.analysis.stop_words import STOP_WORDS
from tinysearch.analysis.tokens import ANY_HEAD, pack_heads
from tinysearch.lazy import lazy


class SnowballAnalyzer(Analyzer):
    """The plain analyzer, plus a language's stemmer and stop words, and accent folding."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        language = language_of(name)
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
        terms = run(self.chain.to_term, "\0".join(words)).split("\0")
        return sorted({term for term in terms if not term.startswith(prefix)})

    def heads(self, terms: Sequence[str]) -> bytes:
        # The English stemmer rewrites at most the last two letters that it leaves (dying: die), and never the
        # first. Others also cut prefixes and change vowels.
        if self.name != "english":
            return ANY_HEAD
        return pack_heads([term[:-2] or term[:1] for term in terms])

    @lazy
    def _longest_ending(self) -> int:
        return max(map(len, self._endings), default=0)

    @lazy
    def _endings_by_start(self) -> dict[str, list[str]]:
        endings = defaultdict(list)
        for ending in self._endings:
            for length in range(1, len(ending) + 1):
                endings[run(self.chain.to_bare, ending[:length])].append(ending)
        return dict(endings)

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
