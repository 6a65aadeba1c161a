"""Drops the short words that some languages tie to the next with an apostrophe: l'homme."""

from tinysearch.analysis.filters import TokenFilter, removing


def without_elisions(elided: str) -> TokenFilter:
    """The filter for these words, which have spaces between them."""
    remove = removing(rf"(?<![^\0])(?:{'|'.join(elided.split())})'")
    return lambda words: remove(words) if "'" in words else words
