"""Drives the tokenizer's routines from Python, as the inverter does."""

import numpy as np

from tinysearch import utf8
from tinysearch.analysis.boundaries import read_segment
from tinysearch.analysis.spellings import TermList, add_terms
from tinysearch.analysis.tokenizer import SPAN_ROOM, SPANS, WINDOW, Scanner, lower_ascii, scan
from tinysearch.analysis.tokens import find_tokens
from tinysearch.native import Ptr, kernel, pointer, u8, u32


@kernel
def call_scan(scanner: Scanner, spans: Ptr[u32]) -> int:
    return scan(scanner, spans)


@kernel
def call_read_segment(text: Ptr[u8], start: int, size: int, span: Ptr[u32]) -> int:
    return 1 if read_segment(text, start, size, span) else 0


@kernel
def call_lower_ascii(text: Ptr[u8], size: int) -> None:
    lower_ascii(text, size)


def scanned(text, after=bytes(WINDOW), verbatim=False):
    """The byte spans that `scan` finds in the bytes `text`, with `after` in memory behind them."""
    scanner = Scanner()
    scanner.text, scanner.size, scanner.verbatim = pointer(text + after), len(text), verbatim
    room = np.zeros(2 * SPAN_ROOM, np.uint32)
    spans = []
    while count := call_scan(scanner, pointer(room)):
        assert count <= SPANS
        assert not room[SPAN_ROOM:].any()
        spans += map(tuple, room[: 2 * count].reshape(-1, 2).tolist())
    return spans


def segments(text):
    """Each segment of the bytes `text` by the general rules alone: (start, end, whether it is a token)."""
    span = np.zeros(2, np.uint32)
    address = pointer(span)
    found = []
    while span[1] < len(text):
        is_token = call_read_segment(text, int(span[1]), len(text), address)
        found.append((*span.tolist(), is_token))
    return found


def indexed_terms(analyzer, value):
    """The terms of a field's value, by the steps that indexing takes."""
    spellings = []
    for encoded in analyzer.encode(value):
        if analyzer.verbatim:
            spellings += [encoded[start:end] for start, end in scanned(encoded, verbatim=True)]
        else:
            spellings += [
                token.encode().lower() for token in find_tokens(utf8.decode(encoded), analyzer.chain)[0]
            ]
    listed = TermList()
    order = add_terms(listed, analyzer.chain, b"\0".join([*spellings, b""]))
    terms = listed.terms.view().tobytes().split(b"\0")[::3]
    return [term.decode() for _, term in sorted(zip(order, terms, strict=False))]
