"""Takes out the punctuation inside a word that people may or may not type: O'Neill, 3,400."""

import re

from tinysearch.analysis.filters import TokenFilter

# Before fewer letters it makes another word: she'll is no shell.
_APOSTROPHE = re.compile(r"'(?=[^\0']{3})")
_THOUSANDS = re.compile(r",(?=[0-9]{3}(?![0-9]))")


def without_punctuation(keep: str = "") -> TokenFilter:
    """The filter that spares the apostrophes if `keep` has one."""
    if "'" in keep:
        return lambda words: _THOUSANDS.sub("", words)
    return lambda words: _THOUSANDS.sub("", _APOSTROPHE.sub("", words))
