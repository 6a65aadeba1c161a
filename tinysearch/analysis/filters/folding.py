"""Folds away the differences of spelling that a reader ignores: case, width, composition and accents.

Tokens hold only characters that every supported Python folds alike: the word-break table sees to that.
"""

import functools
import re
from unicodedata import normalize

# Sorting a run of combining marks takes quadratic time, as do some stemmers. A longer token is no word:
# it is folded in pieces of this many characters, and not stemmed.
LONGEST_WORD = 255

_INVISIBLE = re.compile(
    "[\xad\u034f\u061c\u0640\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200c-\u200f\u202a-\u202e\u2060-\u206f"
    "\u20e3\u3164\ufe00-\ufe0f\ufeff\uffa0\U0001f3fb-\U0001f3ff\U000e0000-\U000e0fff]"
)
_APOSTROPHE = re.compile("[\u2018\u2019\u02bc]")
_ACCENTED = re.compile("[\xdf-\u024f\u1e00-\u1eff][\u0300-\u036f]*|[a-z][\u0300-\u036f]+")
_UNDECOMPOSED = {"æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ð": "d", "þ": "th", "ł": "l", "ħ": "h", "ı": "i"}


def fold(spelling: str) -> str:
    """The token in NFKC, case-folded, without invisible characters. It is never empty."""
    if spelling.isascii():
        return spelling.lower()
    if len(spelling) > LONGEST_WORD:
        return "".join(fold(spelling[i : i + LONGEST_WORD]) for i in range(0, len(spelling), LONGEST_WORD))
    visible = _INVISIBLE.sub("", spelling) or spelling
    caseless = normalize("NFKC", visible).casefold().replace("i\u0307", "i")
    return _APOSTROPHE.sub("'", normalize("NFKC", caseless))


@functools.cache
def _base_letter(letter: str) -> str:
    base = normalize("NFD", letter)[0]
    return _UNDECOMPOSED.get(base, base)


def strip_accents(folded: str, keep: str = "") -> str:
    """The folded word with no accents on its Latin letters, other than the letters in `keep`."""
    if folded.isascii():
        return folded
    return _ACCENTED.sub(lambda found: found[0] if found[0] in keep else _base_letter(found[0][0]), folded)
