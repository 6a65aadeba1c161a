"""Splits CSV and TSV into rows of cells.

A kernel rewrites the rows as JSON arrays, from which orjson makes the strings. That takes under half the time
of the csv module, and a stray quote spoils one row, where that module would swallow those that follow.
"""

from dataclasses import dataclass, field

import numpy as np
import orjson

from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    append,
    cast,
    extend,
    i64,
    inline,
    kernel,
    load_vector,
    pointer,
    reserve,
    routine,
    store_vector,
    trailing_zeros,
    u8,
)
from tinysearch.native.padding import TEXT_PADDING
from tinysearch.sources.stream import NOT_UTF8

TAB, LF, CR, SPACE, QUOTE, COMMA, BACKSLASH, OPEN, CLOSE = b'\t\n\r ",\\[]'
LANES = 32
PADDING = b"\n" + bytes(TEXT_PADDING)  # The line break ends the last row.
ESCAPE_BYTES = len(r"\u0000")
ESCAPES = np.frombuffer(b"".join(rb"\u%04x" % byte for byte in range(128)), np.uint8)
WHOLE, STRAY_QUOTE, UNFINISHED = range(3)
STRAY_QUOTE_CAUSE = 'a quote opens a cell and does not close it. Close it, and double any quote inside ("").'


@dataclass
class Rows:
    cells: list[list[str]]
    lines: list[int]
    faults: dict[int, str] = field(default_factory=dict)
    size: int = 0  # The bytes that these rows took.
    next_line: int = 0


class Splitter(Struct):
    text: Ptr[u8]
    size: int
    final: bool  # No text follows this.
    delimiter: int
    at: int
    line: int
    json: Buffer
    lines: Buffer  # The line on which each row starts, negated if the row has a stray quote.


def split_rows(text: bytes, delimiter: str, line: int = 1, final: bool = True) -> Rows:
    """The whole rows at the start of `text`, which starts on `line`. Cells lose their outer spaces."""
    size = len(text) if final else max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
    splitter = Splitter()
    splitter.text, splitter.size, splitter.final = pointer(text[:size] + PADDING), size, final
    splitter.delimiter, splitter.line = ord(delimiter), line
    rewrite_rows(splitter)
    lines, json = splitter.lines.view(np.int64), splitter.json.view().data
    faults = dict.fromkeys(np.flatnonzero(lines < 0).tolist(), STRAY_QUOTE_CAUSE)
    rows = Rows([], np.abs(lines).tolist(), faults, min(splitter.at, size), splitter.line)
    try:
        rows.cells = orjson.loads(json)
    except orjson.JSONDecodeError:  # Only bytes that are not UTF-8 can cause it. Find their rows.
        for place, row in enumerate(bytes(json[1:-1]).split(b"\n,")):
            rows.cells.append(orjson.loads(row.decode(errors="replace")))
            if row.decode(errors="replace").encode() != row:
                faults[place] = NOT_UTF8
    return rows


@kernel
def rewrite_rows(splitter: Splitter) -> None:
    append(splitter.json, OPEN)
    while splitter.at < splitter.size:
        at, line, written = splitter.at, splitter.line, splitter.json.size
        if splitter.lines.size:
            append(splitter.json, COMMA)
        outcome = rewrite_row(splitter)
        if outcome == UNFINISHED:
            splitter.at, splitter.line, splitter.json.size = at, line, written
            break
        cast(i64, extend(splitter.lines, 8))[0] = line if outcome == WHOLE else -line
    append(splitter.json, CLOSE)


@routine
def rewrite_row(splitter: Splitter) -> int:
    text, delimiter, outcome = splitter.text, splitter.delimiter, WHOLE
    append(splitter.json, OPEN)
    while True:
        start = skip_spaces(splitter, splitter.at)
        end = find(text, start, splitter.size, delimiter, LF, CR)
        quoted = False
        if text[start] == QUOTE:
            closing = closing_quote(splitter, start + 1)
            after = skip_spaces(splitter, min(closing + 1, splitter.size))
            if delimiter == TAB and spans_rows(text, start, closing):
                pass  # Much TSV has no quoting at all, and this quote is just the first character.
            elif closing == splitter.size and not splitter.final:
                return UNFINISHED
            elif closing < splitter.size and ends_cell(text[after], delimiter):
                quoted = True
                append_cell(splitter, start + 1, closing, True)
                splitter.at = after
            elif delimiter != TAB and closing >= end:
                outcome = STRAY_QUOTE
        if not quoted:
            splitter.at = end
            while end > start and text[end - 1] == SPACE:
                end -= 1
            append_cell(splitter, start, end, False)
        splitter.at += 1
        if text[splitter.at - 1] != delimiter:
            break
        append(splitter.json, COMMA)
    splitter.at += text[splitter.at - 1] == CR and text[splitter.at] == LF
    splitter.line += 1
    append(splitter.json, CLOSE)
    append(splitter.json, LF)
    return outcome


@routine
def append_cell(splitter: Splitter, at: int, end: int, quoted: bool) -> None:
    """Write the text from `at` to `end` as a JSON string, and count the lines in it."""
    text = splitter.text
    append(splitter.json, QUOTE)
    while at < end:
        lanes = load_vector(text + at)
        special = (lanes < SPACE) | (lanes == QUOTE) | (lanes == BACKSLASH)
        plain = min(trailing_zeros(special), LANES, end - at)
        store_vector(reserve(splitter.json, LANES), lanes)
        splitter.json.size += plain
        at += plain
        if plain < LANES and at < end:
            byte = text[at]
            store_vector(
                extend(splitter.json, ESCAPE_BYTES), load_vector(cast(u8, ESCAPES) + byte * ESCAPE_BYTES)
            )
            splitter.line += byte == LF or (byte == CR and text[at + 1] != LF)
            at += 2 if quoted and byte == QUOTE else 1
    append(splitter.json, QUOTE)


@routine
def find(text: Ptr[u8], at: int, end: int, first: int, second: int, third: int) -> int:
    """Where the next of three bytes lies; `end` if none does."""
    while at < end:
        lanes = load_vector(text + at)
        found = (lanes == first) | (lanes == second) | (lanes == third)
        if found:
            return min(at + trailing_zeros(found), end)
        at += LANES
    return end


@inline
def closing_quote(splitter: Splitter, at: int) -> int:
    """Where the next quote that is not doubled lies; the text's size if there is none."""
    while True:
        at = find(splitter.text, at, splitter.size, QUOTE, QUOTE, QUOTE)
        if at == splitter.size or splitter.text[at + 1] != QUOTE:
            return at
        at += 2


@inline
def spans_rows(text: Ptr[u8], start: int, end: int) -> bool:
    return find(text, start, end, LF, CR, CR) < end and find(text, start, end, TAB, TAB, TAB) < end


@inline
def ends_cell(byte: int, delimiter: int) -> bool:
    return (byte == delimiter) | (byte == LF) | (byte == CR)


@inline
def skip_spaces(splitter: Splitter, at: int) -> int:
    while splitter.text[at] == SPACE and splitter.delimiter != SPACE:
        at += 1
    return at
