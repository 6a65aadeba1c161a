"""The words of the dictionaries that a prefix, a wildcard or a fuzzy word stands for.

A dictionary has its words in two ranges. One that is written as its own term is among the terms; where fields
have spellings, the others are under the byte SPELLING (see `analysis/spellings.py`).
"""

from tinysearch.analysis.spellings import ACCENTED, SPELLING
from tinysearch.codec.terms import (
    NEVER,
    TermCursor,
    TermInfo,
    next_term,
    read_term_info,
    seek,
    spell,
    starts_with,
)
from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    append,
    append_bytes,
    cast,
    copy,
    extend,
    i64,
    inline,
    resize,
    routine,
    size_of,
    u8,
)
from tinysearch.search.kernels.deadline import Deadline, check_time
from tinysearch.search.kernels.run import SegmentView

TERMS_A_CHECK = 64  # Of the time.


class Member(Struct):
    """A word in one segment."""

    info: TermInfo
    distance: int  # From what was typed. Its score is divided by one more than this.


class Members(Struct):
    ranges: int  # To look in: 1, or 2 with the spellings.
    members: Buffer
    ends: Buffer  # i64: how many members the segments up to each have.
    terms: Buffer  # Each member's term, and a NUL.
    term: Buffer  # The one being looked at.


@routine
def seek_words(
    found: Members, cursor: TermCursor, segment: SegmentView, spelt: bool, start: Ptr[u8], size: int
) -> int:
    """Go to the first word that starts so, among the spellings if `spelt`. Return its term's size, else 0."""
    term = resize(found.term, segment.text.longest_term + size + 1)
    term[0] = SPELLING
    copy(term + spelt, start, size)
    seek(cursor, segment.text.dictionary, term, size + spelt)
    return word_here(found, cursor, spelt, size)


@inline
def word_here(found: Members, cursor: TermCursor, spelt: bool, size: int) -> int:
    """Spell the cursor's term and return its size, or 0 if it is past the words with the start sought."""
    term = found.term.data
    if cursor.ordinal >= cursor.dictionary.count or not starts_with(cursor, term, size + spelt):
        return 0
    spelt_size = spell(cursor, term)
    return spelt_size if spelt or term[0] != SPELLING else 0


@inline
def next_word(found: Members, cursor: TermCursor, spelt: bool, size: int, deadline: Deadline) -> int:
    if cursor.ordinal % TERMS_A_CHECK == 0:
        check_time(deadline)
    next_term(cursor)
    return word_here(found, cursor, spelt, size)


@inline
def word_end(term: Ptr[u8], size: int, spelt: bool) -> int:
    """Where the word ends in its term. A spelling may go on to give its accents."""
    if spelt:
        for i in range(size):
            if term[i] == ACCENTED:
                return i
    return size


@routine
def add_member(found: Members, cursor: TermCursor, size: int, distance: int) -> None:
    """Add the cursor's term, unless it is only a stem."""
    info = read_term_info(cursor)
    if info.written != NEVER:
        member = cast(Member, extend(found.members, size_of(Member)))[0]
        copy(cast(TermInfo, member.info), cast(TermInfo, info), 1)
        member.distance = distance
        append_bytes(found.terms, found.term.data, size)
        append(found.terms, 0)


@inline
def end_segment(found: Members) -> None:
    cast(i64, extend(found.ends, 8))[0] = found.members.size // size_of(Member)
