"""Picks the passage of a document that best shows why it matched."""

import html
import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from tinysearch.search.highlight.marks import Found, Marks
from tinysearch.search.queries.base import check_count

PIECE = 8192  # Characters. A longer text is read a piece at a time, so memory does not grow with it.
LONG_WORD = 30  # A passage gives up at most this many characters to end at a space.
ADJACENCY = 4  # A match right after that of another term, as in a phrase, is worth this many lone ones.

_SEPARATOR = re.compile("[ \t\r\n!?<(。、，]")  # No token spans one, but for a word that a line's end breaks.
_SENTENCE_START = re.compile(r"(?s:.*)(?:[.!?]\s+|[\n。！？]\s*)")  # Greedy, so it finds the last.

Score = tuple[
    float, int
]  # The weight of a passage's distinct terms; then how many and close its matches are.


class Snippet(NamedTuple):
    """A passage of a field. All offsets are into the field's string, or, in a list, string number `item`."""

    field: str
    text: str
    start: int
    end: int
    highlights: list[tuple[int, int]]
    item: int | None = None

    def html(self) -> str:
        """The passage as escaped HTML, with each highlight in a `<mark>`."""
        parts = []
        done = 0
        for start, end in self.highlights:
            before, marked = (
                self.text[done : start - self.start],
                self.text[start - self.start : end - self.start],
            )
            parts.append(f"{html.escape(before)}<mark>{html.escape(marked)}</mark>")
            done = end - self.start
        return "".join(parts) + html.escape(self.text[done:])

    def _repr_html_(self) -> str:
        return self.html()

    def __str__(self) -> str:
        return self.text


def best_snippet(
    doc: Mapping[str, Any], marks: Mapping[str, Marks], field: str | None = None, length: int = 200
) -> Snippet:
    """The best passage of at most `length` characters in `field`, or else in any field that has marks.

    Where nothing matches, it is the start of the longest text.
    """
    if type(length) is not int or length < 1:
        length = check_count("length", length, least=1)
    names = list(marks) if field is None else [field]
    text = doc.get(names[0]) if len(names) == 1 and names[0] in marks else None
    if isinstance(text, str) and len(text) <= PIECE:  # The usual case, which has no rivals to rank.
        name, item, base = names[0], None, 0
        found = marks[name].find(text)
    else:
        name, item, base, text, found = _best_piece(doc, marks, names, length)
    if not found:
        return _opening(doc, names, length, anywhere=field is None)
    first, last = 0, len(found) - 1
    if found[last][1] - found[first][0] > length:
        _, first, last = _best_run(found, marks[name].weights, length)
    start, end = _frame(text, min(found[first : last + 1])[0], found[last][1], length)
    highlights = _highlights(found, start, end, base)
    return Snippet(name, text[start:end], base + start, base + end, highlights, item)


def _best_piece(
    doc: Mapping[str, Any], marks: Mapping[str, Marks], names: list[str], length: int
) -> tuple[str, int | None, int, str, list[Found]]:
    """The field, item, offset, text and matches of the piece that holds the best passage."""
    best: tuple[str, int | None, int, str, list[Found]] = ("", None, 0, "", [])
    best_rank: tuple[Score, int] = ((0.0, 0), 0)
    for name in filter(marks.__contains__, names):
        for item, base, text, found in _pieces(doc.get(name), marks[name], length):
            score, _, _ = _best_run(found, marks[name].weights, length)
            rank = score, min(len(text), length)  # Between equals, a passage says more than a title.
            if rank > best_rank:
                best_rank, best = rank, (name, item, base, text, found)
            if len(text) > PIECE and score[0] == marks[name].total_weight:
                break  # The rest of a book can hold no more of the query than all of it.
    return best


def _strings(value: Any) -> list[tuple[int | None, str]]:
    """A field's strings, each with its place if they are in a list."""
    if isinstance(value, list | tuple):
        return [(item, text) for item, text in enumerate(value) if isinstance(text, str)]
    return [(None, value)] if isinstance(value, str) else []


def _pieces(value: Any, marks: Marks, length: int) -> Iterator[tuple[int | None, int, str, list[Found]]]:
    """The stretches of a field that have matches: item, offset, text and matches.

    They overlap by `length`, so that every passage lies whole in one.
    """
    if marks.analyzer.verbatim and isinstance(value, list | tuple):
        tokens = tuple(token for _, token in _strings(value))
        if found := marks.find(tokens):
            yield None, 0, " ".join(tokens), found
        return
    for item, text in _strings(value):
        start = 0
        while start < len(text):
            following = end = len(text)
            if end - start > PIECE + length and not marks.analyzer.verbatim:
                following = _next_separator(text, start + max(PIECE, length))
                end = _next_separator(text, following + length)
            piece = text[start:end]
            if found := marks.find(piece):
                yield item, start, piece, found
            start = following


def _next_separator(text: str, start: int) -> int:
    found = _SEPARATOR.search(text, start)
    return found.end() if found else len(text)


def _best_run(found: list[Found], weights: Mapping[str, float], length: int) -> tuple[Score, int, int]:
    """The score, first and last of the best run of matches that fits in `length`; the earliest of equals."""
    best: tuple[Score, int, int] = ((0.0, 0), 0, 0)
    counts: dict[str, int] = {}
    points = [0]  # The running total, before each match.
    weight = 0.0
    first = previous_end = 0
    previous_term = found[0][2]
    for last, (start, end, term) in enumerate(found):
        points.append(points[-1] + (ADJACENCY if start - previous_end <= 1 and term != previous_term else 1))
        previous_end, previous_term = end, term
        changed = term not in counts
        counts[term] = 1 if changed else counts[term] + 1
        while end - found[first][0] > length and first < last:
            leaving = found[first][2]
            first += 1
            counts[leaving] -= 1
            if not counts[leaving]:
                del counts[leaving]
                changed = True
        if changed:
            weight = math.fsum(map(weights.__getitem__, counts))  # Exact, so equal passages tie.
        score = weight, 1 + points[-1] - points[first + 1]
        if score > best[0]:
            best = score, first, last
    return best


def _frame(text: str, first: int, last: int, length: int) -> tuple[int, int]:
    """Widen text[first:last] to about `length`: from its sentence's start if that fits, and between words."""
    if len(text) <= length:
        return 0, len(text)
    slack = length - (last - first)
    if slack <= 0:
        return first, first + length
    if sentence := _SENTENCE_START.match(text, max(0, first - slack), first):
        start = sentence.end()
    elif first <= slack:
        start = 0
    else:
        start = min(first - slack // 2, len(text) - length)
        start = text.find(" ", start - 1, first) + 1 or _character_start(text, start, first, 1)
    end = start + length
    if end >= len(text):
        return start, len(text)
    space = text.rfind(" ", max(last, end - LONG_WORD), end + 1)
    return start, space if space >= 0 else _character_start(text, end, last, -1)


def _character_start(text: str, at: int, limit: int, step: int) -> int:
    """Move towards `limit` until a cut no longer parts a combining mark from its letter."""
    while at != limit and unicodedata.category(text[at]).startswith("M"):
        at += step
    return at


def _highlights(found: list[Found], start: int, end: int, base: int) -> list[tuple[int, int]]:
    """The matches within a passage. Those that touch or overlap, as Chinese characters do, become one."""
    spans: list[tuple[int, int]] = []
    for first, last, _ in found:
        if start < last and first < end:
            opening = base + (first if first > start else start)
            while spans and spans[-1][1] >= opening:
                opening = min(opening, spans.pop()[0])
            spans.append((opening, base + (last if last < end else end)))
    return spans


def _opening(doc: Mapping[str, Any], names: list[str], length: int, anywhere: bool) -> Snippet:
    """The start of the longest string in the named fields, or, if they have none, `anywhere` but the id."""
    texts = [(name, item, text) for name in names for item, text in _strings(doc.get(name)) if text]
    if not texts and anywhere:
        return _opening(doc, [name for name in doc if name != "id"], length, anywhere=False)
    name, item, text = max(
        texts, key=lambda entry: len(entry[2]), default=(names[0] if names else "", None, "")
    )
    _, end = _frame(text, 0, 0, length)
    return Snippet(name, text[:end], 0, end, [], item)
