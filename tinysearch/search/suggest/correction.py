"""Corrects a text's spelling, with a noisy channel: a word is as likely as the documents make it beside its
neighbours, times the chance of the typo that would have turned it into what was typed.
"""

import functools
from collections.abc import Iterator
from itertools import islice

from tinysearch.analysis import Word
from tinysearch.search.executor import Search
from tinysearch.search.queries.boolean import Bool
from tinysearch.search.queries.fuzzy import LETTERS_AN_EDIT, words_within
from tinysearch.search.queries.guesses import MOST_TOKENS
from tinysearch.search.queries.match_all import MatchAll
from tinysearch.search.queries.phrase import Phrase
from tinysearch.search.suggest.candidates import Candidates, words_of

MOST_CANDIDATES = 12
SLIP = 0.0003  # The chance that a given letter is left out, or swapped with the next.
WRONG_LETTER = SLIP / 25  # And that a given letter is typed in its place, or before it.
DISCOUNT = 0.99  # Off the typed word's documents: one that has it may only have made the same typo.
NEARBY = 0.05  # What two words in one document count for, where side by side they count 1.
PRIOR_DOCUMENTS = 50  # A word in fewer is assumed to keep much the same company as any other.


def correct(search: Search, text: str) -> str | None:
    words = words_of(search.context, text)
    if len(words) > MOST_TOKENS:
        return None
    typed = [text[word.start : word.end] for word in words]
    model, meant = LanguageModel(search), list(typed)
    places = [place for place, word in enumerate(words) if _may_be_corrected(word)]
    # Words that no document has go first, as they then give evidence about their neighbours.
    for place in sorted(places, key=lambda place: model.frequency(typed[place]) > 0):
        before, after = meant[place - 1 : place], meant[place + 1 : place + 2]
        choices = {
            word: chance * model.support(before, word, after)
            for word, chance in _readings(search, typed[place], model.frequency(typed[place]) > 0)
        }
        meant[place] = max(choices, key=choices.__getitem__, default=typed[place])
    for word, spelling in zip(reversed(words), reversed(meant), strict=True):
        text = text[: word.start] + spelling + text[word.end :]
    return None if meant == typed else text


def _may_be_corrected(word: Word) -> bool:
    bare = word.parts[0].forms.bare
    return word.is_simple and not word.is_character and len(bare) > 2 and not any(map(str.isdigit, bare))


def _readings(search: Search, typed: str, has_hits: bool) -> Iterator[tuple[str, float]]:
    """The word itself and commoner ones near it, each with the odds of its being meant and then typed so."""
    edits = 1 + (len(typed) >= 2 * LETTERS_AN_EDIT)
    groups = search.context.groups
    candidates = Candidates(
        search, [words_within(search.reader, group, group.analyzer.bare(typed), edits) for group in groups]
    )
    same = (candidates.distances == 0).nonzero()[0].tolist()
    frequency = max((candidates.count(place, place + 1) for place in same), default=0)
    if has_hits:  # Perhaps only by its stem.
        yield typed, max(frequency, 1) - DISCOUNT
    for place, documents in islice(candidates.commonest(least=frequency + 1), MOST_CANDIDATES):
        word = candidates.words[place]
        is_slip = len(word) > len(typed) or sorted(word) == sorted(typed.lower())
        chance = (SLIP if is_slip else WRONG_LETTER) ** int(candidates.distances[place])
        yield word, documents * chance


class LanguageModel:
    """Counts over the documents that pass the search's filter, so that hidden ones sway nothing."""

    def __init__(self, search: Search) -> None:
        self._count = functools.cache(search.count)
        self._size = search.count(MatchAll())
        self._has_positions = bool(search.context.groups_of(None, positions=True))

    def frequency(self, word: str) -> int:
        return self._count(word)

    def support(self, before: list[str], word: str, after: list[str]) -> float:
        """In proportion to the chance of the word's neighbours, given the word."""
        likelihood, frequency = 1.0, self.frequency(word)
        pairs = [(other, f"{other} {word}") for other in before] + [
            (other, f"{word} {other}") for other in after
        ]
        for other, pair in pairs:
            if share := self.frequency(other) / self._size:
                together = self._count(Bool(must=[word, other]))
                adjacent = self._count(Phrase(pair)) if together and self._has_positions else 0
                seen = adjacent + NEARBY * (together + PRIOR_DOCUMENTS * share)
                likelihood *= seen / (frequency + PRIOR_DOCUMENTS)
        return likelihood
