"""The steps from a text to its terms: how the token stream is set, and which filters each word passes."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tinysearch.analysis.filters import TokenFilter, stemming
from tinysearch.analysis.filters.accents import without_accents
from tinysearch.analysis.filters.elision import without_elisions
from tinysearch.analysis.filters.folding import fold
from tinysearch.analysis.filters.marks import without_marks
from tinysearch.analysis.filters.punctuation import without_punctuation
from tinysearch.analysis.filters.separators import join_parts, strip_emphasis
from tinysearch.analysis.languages import ELISIONS, NATIVE_LETTERS, language_of


class Forms(NamedTuple):
    """What becomes of a word, or of each of several with NULs between."""

    written: str  # Folded, with its accents.
    term: str
    bare: str  # As written, less all that people may leave out.
    bare_term: str


@dataclass(frozen=True, eq=False)
class Chain:
    """All that decides an analyzer's terms."""

    version: str  # Of what lies outside this package, which is the stemmer.
    verbatim: bool = False  # The user's own tokens.
    splits: bool = False  # Compounds give their parts too.
    pairs: bool = False  # Neighbouring characters of a script without spaces give a term.
    spellings: bool = False  # The index keeps the words as written, and the terms of their bare forms.
    # The token filters, by stage: token -> written -> native -> term, and native -> bare -> bare term.
    to_written: Sequence[TokenFilter] = ()
    to_native: Sequence[TokenFilter] = ()  # This leaves only the accents that the stemmer reads.
    to_term: Sequence[TokenFilter] = ()
    to_bare: Sequence[TokenFilter] = ()

    def forms(self, tokens: str) -> Forms:
        written = run(self.to_written, tokens)
        native = run(self.to_native, written)
        term, bare = run(self.to_term, native), run(self.to_bare, native)
        if bare == native or not self.spellings:
            return Forms(written, term, bare, term)
        words, terms = bare.split("\0"), term.split("\0")
        changed = [i for i, word in enumerate(native.split("\0")) if word != words[i]]
        bare_terms = run(self.to_term, "\0".join([words[i] for i in changed])).split("\0")
        for i, bare_term in zip(changed, bare_terms, strict=True):
            terms[i] = bare_term
        return Forms(written, term, bare, "\0".join(terms))


def run(filters: Sequence[TokenFilter], words: str) -> str:
    for token_filter in filters:
        words = token_filter(words)
    return words


@functools.cache
def chain_of(name: str, split: bool, rules: int) -> Chain:
    """The chain of an analyzer, under this version of the rules. Version 1 is that of format 1."""
    if name == "pretokenized":
        return Chain("1", verbatim=True)
    if name == "plain":
        return Chain("1", splits=split, to_written=[join_parts, fold] if split else [fold])
    language = language_of(name)
    native = NATIVE_LETTERS.get(language, "")
    elisions = [without_elisions(ELISIONS[language])] if language in ELISIONS else []
    to_term: list[TokenFilter] = [stemming.Stemming(name), without_accents()]
    if rules == 1:
        return Chain(
            stemming.VERSION,
            to_written=[fold, strip_emphasis],
            to_native=[without_accents(native), *(elisions if language == "catalan" else [])],
            to_term=to_term,
            to_bare=[without_accents()],
        )
    return Chain(
        stemming.VERSION,
        splits=split,
        pairs=True,
        spellings=True,
        to_written=[join_parts, fold, *elisions] if split else [fold, strip_emphasis, *elisions],
        to_native=_without_optional(keep=native),
        to_term=to_term,
        to_bare=_without_optional() if native else [],
    )


def _without_optional(keep: str = "") -> list[TokenFilter]:
    return [without_accents(keep), without_marks(keep), without_punctuation(keep)]
