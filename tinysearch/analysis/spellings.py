"""The terms that an index holds for each distinct word: its stem, its spelling, and its bare form's stem.

A word that differs from its stem has a term of its own, without positions, which sorts after all others:

    SPELLING  the bare word  [ACCENTED  the word as written, if that differs]
"""

from collections.abc import Iterator
from itertools import filterfalse
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tinysearch.analysis.chain import Chain, Forms

SPELLING = 0xFF  # No UTF-8 has this byte, so not even a user's own token does.
ACCENTED = 0x01
PIECE_BYTES = 1 << 14  # Of words that are analysed together, and stay in the cache from filter to filter.


class Analysed(NamedTuple):
    """For each word, in the given `order`, a term and a NUL. A term that it does not need is empty."""

    order: NDArray[np.intp]
    terms: bytes
    spellings: bytes
    bare_terms: bytes


def word_terms(chain: Chain, vocabulary: bytes) -> Analysed:
    """Analyse tokens that each end in a NUL."""
    orders, terms, spellings, bare_terms = [np.zeros(0, np.intp)], [], [], []
    done = 0
    for piece in _pieces(vocabulary):
        order, groups = _ascii_last(piece)
        orders.append(order + done)
        done += len(order)
        for forms in map(chain.forms, groups):
            nothing = "\0" * forms.term.count("\0")
            terms.append(forms.term)
            spellings.append(_spellings(forms) if chain.spellings else nothing)
            bare_terms.append(nothing if forms.bare_term == forms.term else _bare_terms(forms))
    marked = _encode(spellings).replace(b"\2", bytes([SPELLING]))
    return Analysed(np.concatenate(orders), _encode(terms), marked, _encode(bare_terms))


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


def _spellings(forms: Forms) -> str:
    """Each starts with a 2, which stands in for SPELLING until it is encoded."""
    columns = (words.split("\0") for words in (forms.written, forms.term, forms.bare))
    return "\0".join(
        [
            "" if written == term else f"\2{bare}" if bare == written else f"\2{bare}{ACCENTED:c}{written}"
            for written, term, bare in zip(*columns, strict=True)
        ]
    )


def _bare_terms(forms: Forms) -> str:
    pairs = zip(forms.term.split("\0"), forms.bare_term.split("\0"), strict=True)
    return "\0".join(["" if bare_term == term else bare_term for term, bare_term in pairs])


def _encode(groups: list[str]) -> bytes:
    return "\0".join([*groups, ""]).encode()
