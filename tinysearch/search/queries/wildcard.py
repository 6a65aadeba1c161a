"""Wildcard: the words that fit a pattern."""

import re
from dataclasses import dataclass

from tinysearch import utf8
from tinysearch.analysis.patterns import cut_pattern
from tinysearch.codec.ordering import PADDING
from tinysearch.codec.terms import TermCursor
from tinysearch.native import Ptr, inline, kernel, local, pointer, u8
from tinysearch.search.fields import CombinedFields
from tinysearch.search.kernels.deadline import Deadline
from tinysearch.search.kernels.expansion import (
    Members,
    add_member,
    end_segment,
    next_word,
    seek_words,
    word_end,
)
from tinysearch.search.kernels.run import Corpus
from tinysearch.search.queries.adjacent import Part, side_by_side
from tinysearch.search.queries.base import TextQuery
from tinysearch.search.queries.combination import BooleanWeight, across_groups, best_of
from tinysearch.search.queries.expansion import ExpansionWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.timeouts import current_deadline
from tinysearch.search.weight import QueryContext, Weight

ANY, ONE = 0xFD, 0xFE  # What * and ? become in a pattern. UTF-8 has neither byte.
STAND_INS = {"*": "\ud800", "?": "\ud801"}  # While the pattern is folded. No term has a lone surrogate.
_SPECIAL = re.compile(r"\\(.)|(\*)+|(\?)", re.DOTALL)
_ONE_WORD = re.compile("[A-Za-z0-9*?]*")


@dataclass(frozen=True)
class Wildcard(TextQuery):
    """Any word that fits a pattern in `text`, where `*` stands for any characters and `?` for one.

    A backslash makes the next character plain.
    """

    def on_text(self, context: QueryContext) -> Weight:
        patterns = self.text.split() if isinstance(self.text, str) else self.text
        weights = [
            BooleanWeight(should=[_pattern(context.reader, group, text) for text in patterns], minimum=1)
            for group in context.groups_of(self.fields)
        ]
        return across_groups(context, weights)


def _pattern(reader: IndexReader, group: CombinedFields, text: str) -> Weight:
    """A pattern is cut as text is. It matches by its parts side by side, or joined."""
    chain, whole = group.analyzer.chain, _fitting(reader, group, text)
    if chain.verbatim or _ONE_WORD.fullmatch(text):
        return whole
    cut = cut_pattern(text, chain)
    if not cut or cut[0][0] == text:
        return whole
    parts = [Part([_fitting(reader, group, part)], gap, bool(part.strip("*?"))) for part, gap in cut]
    return best_of([whole, side_by_side(reader, group, parts)])


def _fitting(reader: IndexReader, group: CombinedFields, text: str) -> ExpansionWeight:
    pattern, found = _encode(group, text), Members(1 + group.analyzer.chain.spellings)
    literal = len(re.split(b"[%c%c]" % (ANY, ONE), pattern, maxsplit=1)[0])
    find_fitting(found, reader.corpus, pointer(pattern + PADDING), len(pattern), literal, current_deadline())
    return ExpansionWeight(group, reader, found, f"a word that fits {text!r}")


def _encode(group: CombinedFields, text: str) -> bytes:
    text = utf8.LONE_SURROGATE.sub("\ufffd", text.replace("\0", "\ufffd"))
    marked = _SPECIAL.sub(lambda found: found[1] or STAND_INS[found[2] or found[3]], text)
    pattern = utf8.encode(group.analyzer.bare(marked))
    for stand_in, byte in zip(STAND_INS.values(), (ANY, ONE), strict=True):
        pattern = pattern.replace(utf8.encode(stand_in), bytes([byte]))
    return pattern


@inline
def after_letter(term: Ptr[u8], at: int, size: int) -> int:
    at += 1
    while at < size and term[at] & 0xC0 == 0x80:
        at += 1
    return at


@inline
def fits(term: Ptr[u8], size: int, pattern: Ptr[u8], length: int, start: int) -> bool:
    """Whether the term fits, given that its first `start` bytes do.

    On a mismatch only the latest ANY takes one more letter: what lies before it fits as early as it can.
    So the time is at most the term's size times the pattern's.
    """
    at = place = start
    retry_place = retry_at = -1
    while at < size:
        if place < length and pattern[place] == ANY:
            place = retry_place = place + 1
            retry_at = at
        elif place < length and (pattern[place] == ONE or pattern[place] == term[at]):
            at = after_letter(term, at, size) if pattern[place] == ONE else at + 1
            place += 1
        elif retry_place >= 0:
            at = retry_at = after_letter(term, retry_at, size)
            place = retry_place
        else:
            return False
    while place < length and pattern[place] == ANY:
        place += 1
    return place == length


@kernel
def find_fitting(
    found: Members, corpus: Corpus, pattern: Ptr[u8], length: int, literal: int, deadline: Deadline
) -> None:
    """The pattern's first `literal` bytes are plain."""
    cursor, last = local(TermCursor), pattern[max(length - 1, 0)]
    is_open = last == ANY or last == ONE
    for number in range(corpus.count):
        for each in range(found.ranges):
            spelt = each == 1
            size = seek_words(found, cursor, corpus.segments[number], spelt, pattern, literal)
            while size:
                term = found.term.data
                end = word_end(term, size, spelt)
                if (is_open or term[end - 1] == last) and fits(
                    term + spelt, end - spelt, pattern, length, literal
                ):
                    add_member(found, cursor, size, 0)
                size = next_word(found, cursor, spelt, literal, deadline)
        end_segment(found)
