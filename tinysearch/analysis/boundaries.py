"""Word boundaries in any script: the rules of Unicode's UAX #29 as a state machine over UTF-8."""

import numpy as np
from numpy.typing import NDArray

from tinysearch.analysis.table import (
    BLOCK_BITS,
    BLOCK_NUMBERS,
    BLOCKS,
    CLASS_MASK,
    CONNECTOR,
    CR,
    DIGIT,
    DOUBLE_QUOTE,
    EXTEND,
    FLAG_HALF,
    HEBREW,
    LETTER,
    LF,
    MID_DIGIT,
    MID_EITHER,
    MID_LETTER,
    NEWLINE,
    OTHER,
    PICTOGRAPH,
    SINGLE_QUOTE,
    SPACE,
    UNSPACED,
    WORDLIKE,
    ZWJ,
)
from tinysearch.native import Ptr, cast, inline, leading_zeros, routine, u8, u32

BLOCK_MASK = (1 << BLOCK_BITS) - 1

# A state is the class of the last character that counts, or one of these. Those from WANTS_LETTER on have
# read a punctuation mark that belongs to the segment only if the right character follows.
AFTER_HEBREW_QUOTE, WANTS_LETTER, WANTS_HEBREW, WANTS_DIGIT, BREAK = range(UNSPACED + 1, UNSPACED + 6)
STATES = 32


def _transitions() -> NDArray[np.uint8]:
    """The next state, by state and class. The comments give the standard's rule numbers."""
    table = np.full((STATES, STATES), BREAK, np.uint8)
    letters = [LETTER, HEBREW]
    word_parts = [*letters, DIGIT, CONNECTOR]

    table[:, EXTEND] = table[:, ZWJ] = range(STATES)  # WB4
    table[[CR, LF, NEWLINE]] = BREAK  # WB3a
    table[CR, LF] = LF  # WB3
    table[SPACE, [SPACE, EXTEND, ZWJ]] = SPACE, OTHER, OTHER  # WB3d
    table[np.ix_(word_parts, word_parts)] = word_parts  # WB5, WB8 to WB10, WB13a, WB13b
    table[np.ix_(letters, [MID_LETTER, MID_EITHER, SINGLE_QUOTE])] = WANTS_LETTER  # WB6
    table[np.ix_([WANTS_LETTER, AFTER_HEBREW_QUOTE], letters)] = letters  # WB7
    table[HEBREW, SINGLE_QUOTE] = AFTER_HEBREW_QUOTE  # WB7a
    table[HEBREW, DOUBLE_QUOTE] = WANTS_HEBREW  # WB7b
    table[WANTS_HEBREW, HEBREW] = HEBREW  # WB7c
    table[WANTS_DIGIT, DIGIT] = DIGIT  # WB11
    table[DIGIT, [MID_DIGIT, MID_EITHER, SINGLE_QUOTE]] = WANTS_DIGIT  # WB12
    table[FLAG_HALF, FLAG_HALF] = OTHER  # WB15, WB16
    return table


TRANSITIONS = _transitions()


def is_unspaced(character: str) -> bool:
    """Whether this is a letter of a script that is searched character by character."""
    code = ord(character)
    block = BLOCK_NUMBERS.item(code >> BLOCK_BITS)
    return BLOCKS.item(block << BLOCK_BITS | code & BLOCK_MASK) & CLASS_MASK == UNSPACED


@inline
def width_of(lead: int) -> int:
    """The bytes in the UTF-8 character that starts with this one."""
    return max(1, leading_zeros(~(lead << 56)))


@inline
def properties_of(character: Ptr[u8], width: int) -> int:
    """The character's class and flags."""
    code = character[0]
    if width > 1:
        code = (code & 0x7F >> width) << 6 | character[1] & 0x3F
    if width > 2:
        code = code << 6 | character[2] & 0x3F
    if width > 3:
        code = code << 6 | character[3] & 0x3F
    block = cast(u8, BLOCK_NUMBERS)[code >> BLOCK_BITS]
    return cast(u8, BLOCKS)[block << BLOCK_BITS | code & BLOCK_MASK]


@routine
def read_segment(text: Ptr[u8], start: int, size: int, span: Ptr[u32]) -> bool:
    """Write the span of the segment that begins at the boundary `start`; return whether it is a token."""
    width = width_of(text[start])
    flags = properties_of(text + start, width)
    state = previous = flags & CLASS_MASK
    end = at = start + width
    while at < size:
        width = width_of(text[at])
        properties = properties_of(text + at, width)
        current = properties & CLASS_MASK
        if previous == ZWJ and properties & PICTOGRAPH and state < WANTS_LETTER:  # WB3c
            state = current
            if not flags & WORDLIKE:  # The space or punctuation before a stray joiner is no part of a token.
                start = at
        else:
            state = cast(u8, TRANSITIONS)[state * STATES + current]
            if state == BREAK:
                break
        at += width
        previous = current
        if state < WANTS_LETTER:
            end = at
            flags |= properties
    span[0] = start
    span[1] = end
    return flags & WORDLIKE != 0
