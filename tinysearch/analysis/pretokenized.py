"""The analyzer for users who bring their own tokens."""

import re
from collections.abc import Sequence
from itertools import accumulate

from tinysearch import limits
from tinysearch.analysis.analyzer import Analyzer, QueryText, Word
from tinysearch.analysis.tokens import ANY_HEAD
from tinysearch.errors import DocumentError


class PretokenizedAnalyzer(Analyzer):
    """Takes the user's own tokens as they are: a list of them, or a string with white space between."""

    verbatim = True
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

    def terms(self, text: QueryText) -> list[str]:
        return self.terms_of(text.split() if isinstance(text, str) else list(filter(None, text)))

    def query_terms(self, text: QueryText) -> list[str]:
        return self.terms(text)

    def words(self, text: QueryText) -> list[Word]:
        return [Word(term, term, stop=False, joined=False) for term in self.terms(text)]

    def locate(self, text: QueryText, heads: bytes = ANY_HEAD) -> tuple[list[str], Sequence[int]]:
        if isinstance(text, str):
            found = list(self._TOKEN.finditer(text))
            return [token[0] for token in found], [offset for token in found for offset in token.span()]
        # The offsets are those of the tokens joined by spaces.
        return list(text), list(accumulate((step for token in text for step in (len(token), 1)), initial=0))

    def terms_of(self, spellings: list[str]) -> list[str]:
        return [self._UNSTORABLE.sub("\ufffd", spelling) for spelling in spellings]
