"""Wildcard: the words that fit a pattern."""

import re
from dataclasses import dataclass

from tinysearch import utf8
from tinysearch.codec.ordering import PADDING
from tinysearch.codec.postings import TextIndex
from tinysearch.codec.terms import TermCursor, next_term, seek, spell, starts_with
from tinysearch.native import Buffer, Ptr, append, append_bytes, copy, inline, kernel, local, pointer, u8
from tinysearch.search.fields import CombinedFields
from tinysearch.search.queries.base import TextQuery
from tinysearch.search.queries.combination import DisMaxWeight
from tinysearch.search.queries.terms import TermSetWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.weight import QueryContext, Weight

ANY, ONE = 0xFD, 0xFE  # What * and ? become in a pattern. UTF-8 has neither byte.
STAND_INS = {"*": "\ud800", "?": "\ud801"}  # While the pattern is folded. No term has a lone surrogate.
_SPECIAL = re.compile(r"\\(.)|(\*)+|(\?)", re.DOTALL)


@dataclass(frozen=True)
class Wildcard(TextQuery):
    """Any word that fits a pattern in `text`, where `*` stands for any characters and `?` for one.

    A backslash makes the next character plain. Every match scores `boost`.
    """

    def on_text(self, context: QueryContext) -> Weight:
        patterns = self.text.split() if isinstance(self.text, str) else self.text
        groups = context.groups_of(self.fields)
        return DisMaxWeight([_fitting(context.reader, group, text) for group in groups for text in patterns])


def _fitting(reader: IndexReader, group: CombinedFields, text: str) -> Weight:
    pattern, found = _encode(group, text), Buffer()
    literal = len(re.split(b"[%c%c]" % (ANY, ONE), pattern, maxsplit=1)[0])
    for segment in reader.segments:
        term = pointer(segment.text.term_buffer())
        find_fitting(segment.text.native, pointer(pattern + PADDING), len(pattern), literal, term, found)
    terms = list(dict.fromkeys(utf8.decode(found.view().data).split("\0")[:-1]))
    return TermSetWeight(group, [], terms, f"a word that fits {text!r}")


def _encode(group: CombinedFields, text: str) -> bytes:
    text = utf8.LONE_SURROGATE.sub("\ufffd", text.replace("\0", "\ufffd"))
    marked = _SPECIAL.sub(lambda found: found[1] or STAND_INS[found[2] or found[3]], text)
    pattern = utf8.encode(group.analyzer.forms(marked).bare)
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
    return place == length or (place == length - 1 and pattern[place] == ANY)


@kernel
def find_fitting(
    index: TextIndex, pattern: Ptr[u8], length: int, literal: int, term: Ptr[u8], found: Buffer
) -> None:
    """Append each term that fits, and a NUL. The pattern's first `literal` bytes are plain."""
    cursor, last = local(TermCursor), pattern[max(length - 1, 0)]
    is_open = last == ANY or last == ONE
    more = seek(cursor, index.dictionary, pattern, literal) or cursor.ordinal < index.dictionary.count
    if more and starts_with(cursor, pattern, literal):
        copy(term, pattern, literal)
    while more and starts_with(cursor, pattern, literal):
        size = spell(cursor, term)
        if (is_open or term[size - 1] == last) and fits(term, size, pattern, length, literal):
            append_bytes(found, term, size)
            append(found, 0)
        more = next_term(cursor)
