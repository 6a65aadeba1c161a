"""Token filters, one kind to a file. `chain.py` says which an analyzer has, and in what order.

A filter maps a word to a word. It is given many at once, with NULs between, since a call costs more than
a word does. It keeps the NULs, and leaves no word empty.
"""

import re
from collections.abc import Callable

TokenFilter = Callable[[str], str]


def removing(pattern: str) -> TokenFilter:
    """The filter that takes out what the pattern matches, except where that is all of a word."""
    remove = re.compile(pattern).subn

    def token_filter(words: str) -> str:
        rest, removed = remove("", words)
        if not removed or "\0\0" not in f"\0{rest}\0":
            return rest
        return "\0".join(new or old for new, old in zip(rest.split("\0"), words.split("\0"), strict=True))

    return token_filter
