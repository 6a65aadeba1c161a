"""Strings as bytes, and the one rule for lone surrogates, which Python's strings hold and UTF-8 does not.

Contents (text, keywords, stored values, queries) keep them, encoded like any other code point, so that a
document comes back as it was added. Names (ids and fields) are refused unless they are well formed.
"""

import re

ERRORS = "surrogatepass"
LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def encode(text: str) -> bytes:
    return text.encode("utf-8", ERRORS)


def decode(data: bytes | memoryview) -> str:
    return str(data, "utf-8", ERRORS)


def is_well_formed(text: str) -> bool:
    return text.isascii() or not LONE_SURROGATE.search(text)


def mended(text: str) -> str:
    """The text with "?" for each lone surrogate, to be part of a name or a message."""
    return LONE_SURROGATE.sub("?", text)
