"""What a word of a `Match` also stands for, if it may be misspelt or unfinished."""

from tinysearch.analysis import Word
from tinysearch.search.queries.combination import BoostWeight, DisMaxWeight
from tinysearch.search.queries.fuzzy import LETTERS_AN_EDIT, near_word
from tinysearch.search.queries.starting import unfinished
from tinysearch.search.queries.terms import TermsWeight
from tinysearch.search.queries.words import QueryWords
from tinysearch.search.reader import IndexReader
from tinysearch.search.weight import Weight

INEXACT = 0.5  # The weight of a word's guesses, beside that of the word itself.
MOST_TOKENS = 64  # A longer text was pasted, not typed, and each guess walks the dictionary.


def add_guesses(reader: IndexReader, found: QueryWords, words: list[Word], typos: bool, prefix: bool) -> None:
    """Let each word of `found`, which was made from `words`, score as the best of itself and its guesses."""
    if sum(len(word.tokens) for word in words) > MOST_TOKENS:
        return
    group, by_place = found.group, {(word.start, word.end): word for word in words if not word.is_character}
    for i, own in enumerate(found.words):
        if (word := by_place.get((own.start, own.end))) is None:
            continue
        guesses: list[Weight] = []
        if typos and not own.stop and _may_be_misspelt(word):
            guesses.append(near_word(reader, group, [word]))
        if is_unfinished := prefix and word is words[-1]:
            guesses.append(unfinished(reader, group, [word]))
        if guesses:
            exact = own.weight or TermsWeight(group, [str(own.key)])
            found.words[i] = own._replace(
                key=(own.key, tuple(part.forms.bare for part in word.parts), is_unfinished),
                weight=DisMaxWeight([exact, *(BoostWeight(guess, INEXACT) for guess in guesses)]),
            )


def _may_be_misspelt(word: Word) -> bool:
    """One digit off is another year or another model, not a typo."""
    letters = "".join(part.forms.bare for part in word.parts)
    return len(letters) >= LETTERS_AN_EDIT and not any(map(str.isdigit, letters))
