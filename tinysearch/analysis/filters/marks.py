"""Strips the marks that some scripts may leave out. Those that tell words apart, as in Hindi, stay."""

import re

from tinysearch.analysis.filters import TokenFilter, removing
from tinysearch.analysis.filters.accents import base_letter

_remove_combining = removing(
    "[\u0300-\u036f"  # Stress, as Russian dictionaries show it.
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew points.
    "\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06ed"  # Arabic vowels and signs of recitation.
    "\u0730-\u074a]"  # Syriac points.
)
# Greek with accents, Cyrillic with a stress or diaeresis, and alef with a hamza or madda.
_PRECOMPOSED = re.compile(
    "[\u0390\u03ac-\u03b0\u03ca-\u03ce\u1f00-\u1fff\u0450\u0451\u045d\u0622\u0623\u0625]"
)


def without_marks(keep: str = "") -> TokenFilter:
    """The filter for folded words that spares only the letters in `keep`."""

    def replacement(found: re.Match[str]) -> str:
        return found[0] if found[0] in keep else base_letter(found[0])

    return lambda words: words if words.isascii() else _remove_combining(_PRECOMPOSED.sub(replacement, words))
