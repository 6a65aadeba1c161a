"""Drives the tokenizer's routines from Python, as the inverter does."""

import numpy as np

from tinysearch.analysis.boundaries import read_segment
from tinysearch.analysis.tokenizer import SPAN_ROOM, SPANS, WINDOW, Scanner, lower_ascii, scan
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
    spellings = b""
    for encoded in analyzer.encode(value):
        text = bytearray(encoded + b"\0")
        if not analyzer.verbatim:
            call_lower_ascii(pointer(text), len(encoded))
        spans = scanned(bytes(text[:-1]), verbatim=analyzer.verbatim)
        spellings += b"".join(text[start:end] + b"\0" for start, end in spans)
    return analyzer.normalize(spellings).decode().split("\0")[:-1]
