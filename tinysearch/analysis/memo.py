"""Remembers what a function gives for recent short words: queries and snippets repeat a few thousand."""

from collections.abc import Callable
from typing import Generic, TypeVar

MEMO_WORDS = 1 << 15
MEMO_WORD_LENGTH = 40

T = TypeVar("T")


class Memo(dict[str, T], Generic[T]):
    def __init__(self, function: Callable[[str], T]) -> None:
        self.function = function

    def __missing__(self, word: str) -> T:
        result = self.function(word)
        if len(word) <= MEMO_WORD_LENGTH:
            if len(self) >= MEMO_WORDS:
                self.clear()
            self[word] = result
        return result
