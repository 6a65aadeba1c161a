"""Finds, among a query's words, the runs that have synonyms."""

from collections.abc import Callable, Collection, Sequence
from itertools import chain

from tinysearch.analysis.words import Word

Terms = tuple[str, ...]


def spellings_of(words: Sequence[Word]) -> list[Terms]:
    """The words' terms with every word in its first reading, then its second, and so on; each once."""
    choices = [word.spelt_whole for word in words]
    return list(
        dict.fromkeys(
            tuple(chain.from_iterable(own[min(i, len(own) - 1)] for own in choices))
            for i in range(max(map(len, choices), default=0))
        )
    )


class Synonyms:
    """An entry that several lists have stands for all of theirs. Those do not stand for one another."""

    def __init__(self, lists: Collection[Collection[str]], words_of: Callable[[str], list[Word]]) -> None:
        self._lists = [
            list(dict.fromkeys(terms for entry in entries for terms in spellings_of(words_of(entry))))
            for entries in lists
        ]
        self._holders: dict[Terms, list[int]] = {}
        for number, members in enumerate(self._lists):
            for terms in members if len(members) > 1 else ():
                self._holders.setdefault(terms, []).append(number)
        self._beginnings = {terms[:end] for terms in self._holders for end in range(1, len(terms) + 1)}

    def __bool__(self) -> bool:
        return bool(self._holders)

    def may_start_with(self, term: str) -> bool:
        return (term,) in self._beginnings

    def longest_at(self, words: Sequence[Word], start: int) -> tuple[int, tuple[int, ...]]:
        """Where the longest entry that begins at this word ends, and the numbers of its lists, if any."""
        found: tuple[int, tuple[int, ...]] = (start, ())
        begun: list[Terms] = [()]
        for end in range(start, len(words)):
            longer = (terms + reading for terms in begun for reading in words[end].spelt_whole)
            begun = [terms for terms in dict.fromkeys(longer) if terms in self._beginnings]
            if not begun:
                break
            if numbers := {number for terms in begun for number in self._holders.get(terms, ())}:
                found = end + 1, tuple(sorted(numbers))
        return found

    def members(self, numbers: Sequence[int]) -> list[Terms]:
        return list(dict.fromkeys(chain.from_iterable(self._lists[number] for number in numbers)))
