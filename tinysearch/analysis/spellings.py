"""The terms that an index holds for each distinct word: its stem, its spelling, and its bare form's stem.

A word that differs from its stem has a term of its own, without positions, which sorts after all others:

    SPELLING  the bare word  [ACCENTED  the word as written, if that differs]

Nobody wrote `ospathjoin`, which is os.path.join joined. Such a term has SPELLING alone, which gets no list.
"""

from collections.abc import Iterator
from itertools import filterfalse

import numpy as np
from numpy.typing import NDArray

from tinysearch.analysis.chain import Chain
from tinysearch.analysis.compounds import is_name_separator
from tinysearch.native import Buffer, Ptr, Struct, append, append_bytes, inline, kernel, u8

SPELLING = 0xFF  # No UTF-8 has this byte, so not even a user's own token does.
ACCENTED = 0x01
PIECE_BYTES = 1 << 14  # Of words that are analysed together, and stay in the cache from filter to filter.


class TermList(Struct):
    """For each word its term, its spelling and its bare term. Each ends in a NUL, and may be empty."""

    terms: Buffer
    has_spellings: bool


@inline
def append_word(out: Buffer, word: Ptr[u8]) -> None:
    append_bytes(out, word, after(word) - word - 1)


@inline
def after(word: Ptr[u8]) -> Ptr[u8]:
    while word[0]:
        word += 1
    return word + 1


@inline
def is_same(word: Ptr[u8], other: Ptr[u8]) -> bool:
    i = 0
    while word[i] and word[i] == other[i]:
        i += 1
    return word[i] == other[i]


@inline
def count_name_separators(word: Ptr[u8]) -> int:
    count = 0
    for i in range(after(word) - word):
        count += is_name_separator(word[i])
    return count


@kernel
def list_terms(
    listed: TermList,
    count: int,
    token: Ptr[u8],
    written: Ptr[u8],
    term: Ptr[u8],
    bare: Ptr[u8],
    bare_term: Ptr[u8],
) -> None:
    """Add the terms of `count` tokens, given their `Forms`."""
    out = listed.terms
    for _ in range(count):
        append_word(out, term)
        append(out, 0)
        if listed.has_spellings and count_name_separators(token) > count_name_separators(written):
            append(out, SPELLING)
        elif listed.has_spellings and not is_same(written, term):
            append(out, SPELLING)
            append_word(out, bare)
            if not is_same(bare, written):
                append(out, ACCENTED)
                append_word(out, written)
        append(out, 0)
        if not is_same(bare_term, term):
            append_word(out, bare_term)
        append(out, 0)
        token, written, term = after(token), after(written), after(term)
        bare, bare_term = after(bare), after(bare_term)


def add_terms(listed: TermList, chain: Chain, vocabulary: bytes) -> NDArray[np.intp]:
    """List the terms of tokens that each end in a NUL. Return the tokens' numbers, in the order listed."""
    orders, done = [np.zeros(0, np.intp)], 0
    listed.has_spellings = chain.spellings
    for piece in _pieces(vocabulary):
        order, groups = _ascii_last(piece)
        orders.append(order + done)
        done += len(order)
        for tokens in groups:
            forms = [words.encode() + b"\0" for words in (tokens, *chain.forms(tokens))]
            list_terms(listed, tokens.count("\0") + 1, *forms)  # type: ignore[arg-type]
    return np.concatenate(orders)


def _pieces(vocabulary: bytes) -> Iterator[str]:
    start = 0
    while start < len(vocabulary):
        end = vocabulary.index(0, min(start + PIECE_BYTES, len(vocabulary) - 1))
        yield vocabulary[start:end].decode()
        start = end + 1


def _ascii_last(piece: str) -> tuple[NDArray[np.intp], list[str]]:
    """The words in two groups, since most filters pass over ASCII at a glance; and the order that results."""
    if piece.isascii():
        return np.arange(piece.count("\0") + 1), [piece]
    words = piece.split("\0")
    order = np.argsort(np.frombuffer(bytes(map(str.isascii, words)), np.uint8), kind="stable")
    groups = "\0".join(filterfalse(str.isascii, words)), "\0".join(filter(str.isascii, words))
    return order, list(filter(None, groups))
