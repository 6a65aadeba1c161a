"""The analyzer for users who bring their own tokens."""

import re
from itertools import accumulate, chain

from tinysearch import limits
from tinysearch.analysis.pipeline import Pipeline, QueryText
from tinysearch.analysis.tokens import ANY_HEAD, Tokens
from tinysearch.errors import DocumentError


class Pretokenized(Pipeline):
    """Takes the user's own tokens as they are: a list of them, or a string with white space between."""

    _TOKEN = re.compile(r"\S+")
    _UNSTORABLE = re.compile("[\0\ud800-\udfff]")

    def encode(self, value: str | list[str]) -> list[bytes]:
        tokens = value.split() if isinstance(value, str) else value
        if found := self._UNSTORABLE.search("".join(tokens)):
            raise DocumentError(f"A token holds the character {found[0]!a}, which no term can. Remove it.")
        text = "\0".join(tokens).encode()
        if len(text) > limits.TOKEN_BYTES and max(map(len, text.split(b"\0"))) > limits.TOKEN_BYTES:
            raise DocumentError(
                f"A token is longer than {limits.TOKEN_BYTES:,} bytes. Split it or leave it out."
            )
        return [text]

    def find(self, text: QueryText, heads: bytes = ANY_HEAD) -> Tokens:
        """A list's offsets are those of its tokens joined by spaces."""
        if isinstance(text, str):
            found = [(token[0], token.start()) for token in self._TOKEN.finditer(text)]
        else:
            starts = accumulate((len(token) + 1 for token in text), initial=0)
            found = [(token, start) for token, start in zip(text, starts, strict=False) if token]
        rows = ((start, start + len(token), position, 0, 0) for position, (token, start) in enumerate(found))
        return Tokens([self._UNSTORABLE.sub("\ufffd", token) for token, _ in found], list(chain(*rows)))
