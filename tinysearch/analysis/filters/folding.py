"""Folds away the differences that a reader does not see as spelling: case, width and composition.

Tokens hold only characters that every supported Python folds alike: the word-break table sees to that.
"""

import re
from unicodedata import normalize

from tinysearch.analysis.filters import removing

# Sorting a run of combining marks takes quadratic time, as do some stemmers. A longer token is no word:
# it is folded in pieces of this many characters, and not stemmed.
LONGEST_WORD = 255

_APOSTROPHE = re.compile("[\u2018\u2019\u02bc]")
_remove_invisible = removing(
    "[\xad\u034f\u061c\u0640\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200c-\u200f\u202a-\u202e\u2060-\u206f"
    "\u20e3\u3164\ufe00-\ufe0f\ufeff\uffa0\U0001f3fb-\U0001f3ff\U000e0000-\U000e0fff]"
)


def fold(words: str) -> str:
    """In NFKC, case-folded, and without invisible characters."""
    if words.isascii():
        return words.lower()
    if len(words) > LONGEST_WORD and max(map(len, words.split("\0"))) > LONGEST_WORD:
        return "\0".join(map(_fold_in_pieces, words.split("\0")))
    caseless = normalize("NFKC", _remove_invisible(words)).casefold().replace("i\u0307", "i")
    return _APOSTROPHE.sub("'", normalize("NFKC", caseless))


def _fold_in_pieces(word: str) -> str:
    return "".join(fold(word[i : i + LONGEST_WORD]) for i in range(0, len(word), LONGEST_WORD))
