"""Cuts words to their stems, with Snowball."""

import threading

import Stemmer

from tinysearch.analysis.filters.folding import LONGEST_WORD

LANGUAGES = Stemmer.algorithms()
VERSION = "snowball-" + ".".join(Stemmer.version().split(".")[:2])


class Stemming(threading.local):
    """The filter for one language. Each thread has a stemmer, since one keeps the word it is working on."""

    def __init__(self, language: str) -> None:
        # Its cache costs more than stemming does.
        self._stem = Stemmer.Stemmer(language, maxCacheSize=0).stemWords

    def __call__(self, words: str) -> str:
        whole = words.split("\0")
        is_short = len(words) <= LONGEST_WORD or max(map(len, whole)) <= LONGEST_WORD
        stems = self._stem(whole if is_short else [word * (len(word) <= LONGEST_WORD) for word in whole])
        return "\0".join(
            stems if all(stems) else [stem or word for stem, word in zip(stems, whole, strict=True)]
        )
