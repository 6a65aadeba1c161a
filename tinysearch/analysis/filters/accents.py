"""Strips the accents from Latin letters."""

import functools
import re
from unicodedata import normalize

from tinysearch.analysis.filters import TokenFilter

_ACCENTED = re.compile("[\xdf-\u024f\u1e00-\u1eff][\u0300-\u036f]*|[a-z][\u0300-\u036f]+")
_UNDECOMPOSED = {"æ": "ae", "œ": "oe", "ø": "o", "đ": "d", "ð": "d", "þ": "th", "ł": "l", "ħ": "h", "ı": "i"}


@functools.cache
def base_letter(letter: str) -> str:
    base = normalize("NFD", letter)[0]
    return _UNDECOMPOSED.get(base, base)


def without_accents(keep: str = "") -> TokenFilter:
    """The filter for folded words that spares only the letters in `keep`."""

    def replacement(found: re.Match[str]) -> str:
        return found[0] if found[0] in keep else base_letter(found[0][0])

    return lambda words: words if words.isascii() else _ACCENTED.sub(replacement, words)
