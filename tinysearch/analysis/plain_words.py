"""The quick analysis of a query in which each word is one term, with no synonym. Most queries are such."""

import re
from typing import TYPE_CHECKING

from tinysearch.analysis.memo import Memo
from tinysearch.analysis.tokens import NUMBERS
from tinysearch.analysis.words import SHORT_RUN
from tinysearch.analyzer import Analyzer
from tinysearch.deadlines import STRIDE, in_time

if TYPE_CHECKING:
    from tinysearch.analysis.pipeline import Pipeline

NOT_PLAIN = "\0"  # No term holds one.
_UNFILTERED = re.compile("[\u4e00-\u9fff\uac00-\ud7a3 ，。、？！]+")  # No filter changes Han or Hangul.
_SHORT_RUN = re.compile(b"\0\0\1(?:\0\1){0,%d}\0\0" % (SHORT_RUN - 2))  # In spans: a pair's is 1.


class PlainWords:
    """It remembers the term of each piece of text between spaces. For any other query it gives nothing."""

    def __init__(self, analyzer: "Pipeline") -> None:
        self._analyzer = analyzer
        self._only_folds = analyzer.settings == Analyzer("plain")
        self._term = Memo(self._term_if_plain).__getitem__
        self._matching_term = Memo(self._term_unless_stop).__getitem__
        self._stop_term = Memo(self._term_if_stop).__getitem__

    def terms(self, text: str) -> list[str]:
        """All the terms, in order."""
        if self._only_folds and text.isascii() and text.replace(" ", "").isalnum():
            return text.lower().split()
        pieces = text.split()
        terms = list(filter(None, map(self._term, pieces if len(pieces) < STRIDE else in_time(pieces))))
        return [] if NOT_PLAIN in terms else terms

    def lists(self, text: str, required: bool = False) -> list[list[str]]:
        """The terms that match; then, if there are any, those that only rank.

        Where the text has pairs, two more lists follow: the characters that are in one, and the pairs.
        If the words are `required`, a text with a short run of characters is not plain.
        """
        if self._only_folds and text.isascii() and text.replace(" ", "").isalnum():
            return [text.lower().split()]
        return self._sorted(text.split()) or self._by_tokens(text, required)

    def has_others(self, text: str) -> bool:
        """Whether any word of a text that `lists` takes is not a stop word."""
        for piece in text.split():
            term = self._matching_term(piece)
            if term == NOT_PLAIN:
                return any(map(self._matching_term, self._analyzer.find(text).spellings))
            if term:
                return True
        return False

    def _sorted(self, pieces: list[str]) -> list[list[str]]:
        timed = pieces if len(pieces) < STRIDE else in_time(pieces)
        terms = list(filter(None, map(self._matching_term, timed)))
        if NOT_PLAIN in terms:
            return []
        stops = list(filter(None, map(self._stop_term, pieces))) if len(terms) < len(pieces) else []
        if terms and stops and self._analyzer.stop_weight:
            return [terms, stops]
        return [terms or stops] if terms or stops else []

    def _by_tokens(self, text: str, required: bool) -> list[list[str]]:
        """For a text whose words do not all have spaces between them."""
        analyzer = self._analyzer
        if analyzer.synonyms or analyzer.settings.stop_words or not (analyzer.chain.pairs or text.isascii()):
            return []
        spellings, numbers = analyzer.find(text)
        if any(numbers[4::NUMBERS]):
            return []
        spans = [*numbers[3::NUMBERS], 0, 0]
        if not any(spans):
            return self._sorted(spellings)
        if required and _SHORT_RUN.search(bytes(spans)):
            return []
        is_unfiltered = _UNFILTERED.fullmatch(text)
        terms = spellings if is_unfiltered else analyzer.chain.forms("\0".join(spellings)).term.split("\0")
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
        """The piece's one term, nothing if it has none, or NOT_PLAIN."""
        spellings = self._spellings(piece)
        if not spellings:
            return ""
        forms = self._analyzer.forms(spellings[0])
        is_broken = piece.endswith(("-", "\xad"))  # Its word may go on in the next line.
        is_plain = len(spellings) == 1 and forms.term == forms.bare_term and not is_broken
        return (
            forms.term if is_plain and not self._analyzer.synonyms.may_start_with(forms.term) else NOT_PLAIN
        )

    def _term_if_stop(self, piece: str) -> str:
        term, analyzer = self._term(piece), self._analyzer
        is_stop = (
            term > NOT_PLAIN and analyzer.forms(self._spellings(piece)[0]).written in analyzer.stop_words
        )
        return term if is_stop else ""

    def _term_unless_stop(self, piece: str) -> str:
        return "" if self._stop_term(piece) else self._term(piece)

    def _spellings(self, piece: str) -> list[str]:
        is_one_token = piece.isascii() and piece.isalpha() and piece[1:].islower()
        return [piece] if is_one_token else self._analyzer.find(piece).spellings
