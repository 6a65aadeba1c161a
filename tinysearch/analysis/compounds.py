"""Splits compound words into their parts, and joins those again: Lucene's word delimiter filter.

    compound = runs, with separators between      fs.mkdirSync
    run      = parts, by case and by digits       mkdirSync

Each part takes a position. A run of several parts follows them as one token, and so does a compound of
several runs. That token still holds its separators, for `filters/separators.py` to take out.
"""

from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from tinysearch.analysis.boundaries import properties_of, width_of
from tinysearch.analysis.table import (
    BLOCKS,
    CAPITAL,
    CLASS_MASK,
    CONNECTOR,
    DIGIT,
    EXTEND,
    HEBREW,
    LETTER,
    ZWJ,
)
from tinysearch.analysis.token_list import PART, Token, emit
from tinysearch.analysis.tokenizer import CASE_BIT, CYRILLIC, LOWER_A, PERIOD, SEMICOLON, UNDERSCORE, ZERO
from tinysearch.native import Buffer, Ptr, Struct, cast, inline, load_vector, routine, size_of, u8, u16, u32

MOST_PARTS = 32  # Of anything that is joined.
# Nobody types a long name or address without its separators, and such terms would be a tenth of an index.
LONGEST_NAME = 24  # Bytes.
MOST_HYPHENS = 3  # A word that has only these is joined at any length.

SMALL, LARGE, FIGURE, MARK, INNER, SEPARATOR = range(6)  # The kinds of character. INNER: the ' of O'Neill.

HYPHEN, SLASH, AT, PLUS, HASH, SPACE, TAB, CR, LF, PLURAL_S = b"-/@+# \t\r\ns"
SOFT_HYPHEN = int.from_bytes("\xad".encode(), "little")
UNICODE_HYPHEN, UNBROKEN_HYPHEN = (int.from_bytes(hyphen.encode(), "little") for hyphen in "\u2010\u2011")


class Compound(Struct):
    """The word that is being read. Digits never join across a separator, so its join may start afresh."""

    gap: int  # Where the last token ended; zero if that was no word.
    end: int  # Of its last run; zero if it has none yet.
    ends_in_figure: bool
    join_start: int
    runs: int  # Since `join_start`, as are the next two.
    parts: int
    is_name: bool


def _kinds() -> NDArray[np.uint8]:
    """By a character's class and its flag for capitals."""
    kinds = np.full(2 * CAPITAL, INNER, np.uint8)
    kinds[[LETTER, HEBREW]] = SMALL
    kinds[[CAPITAL | LETTER, DIGIT, CONNECTOR, EXTEND, ZWJ]] = LARGE, FIGURE, SEPARATOR, MARK, MARK
    return kinds


KINDS = _kinds()
ASCII_KINDS = KINDS[BLOCKS[:0x80] & (CAPITAL | CLASS_MASK)]
ASCII_KINDS[[PERIOD, SEMICOLON]] = SEPARATOR
SMALL_COUNTS = np.bincount(list(b"aeiou" + ascii_lowercase.encode()), minlength=256).astype(np.uint8)


@inline
def kind_at(character: Ptr[u8]) -> tuple[int, int]:
    """The character's kind, and its width."""
    if character[0] < 0x80:
        return cast(u8, ASCII_KINDS)[character[0]], 1
    width = width_of(character[0])
    return cast(u8, KINDS)[properties_of(character, width) & (CAPITAL | CLASS_MASK)], width


@inline
def is_small_ascii(byte: int) -> bool:
    return (byte - LOWER_A) & 0xFF < 26


@inline
def is_plain_word(token: Ptr[u8], size: int) -> bool:
    """Whether it is ASCII or Cyrillic letters, with no capital but the first, as most are."""
    text = load_vector(token)
    small = (text - LOWER_A < 26) | is_small_ascii(token[0] | CASE_BIT)
    if token[0] & ~1 == CYRILLIC:  # The small letters are D0 B0 to D1 9F.
        low, high = text == CYRILLIC, text == CYRILLIC + 1
        small = low | high | 2 | low << 1 & (text - 0xB0 < 0x10) | high << 1 & (text - 0x80 < 0x20)
    return (size <= 32) & (~small & ~(-1 << (size & 63)) == 0)


@routine
def is_link(gap: Ptr[u8], size: int) -> bool:
    """Whether these bytes make one compound of the tokens on either side."""
    if size == 1 and (gap[0] == HYPHEN) | (gap[0] == PERIOD) | (gap[0] == SLASH) | (gap[0] == AT):
        return True
    character = cast(u32, gap)[0] & 0xFFFFFF
    if size == 3 and (character == UNICODE_HYPHEN) | (character == UNBROKEN_HYPHEN):
        return True
    # What remains is a word that a line's end has broken. A soft hyphen is part of the token before.
    at = 1 if gap[0] == HYPHEN else 0
    if at == 0 and not (gap[-1] == SOFT_HYPHEN >> 8 and cast(u16, gap - 2)[0] == SOFT_HYPHEN):
        return False
    at += at < size and gap[at] == CR
    if at >= size or gap[at] != LF:
        return False
    at += 1
    while at < size and (gap[at] == SPACE) | (gap[at] == TAB):
        at += 1
    return at == size


@inline
def is_name_separator(byte: int) -> bool:
    """Parts with only hyphens between them are a word, such as e-mail. With one of these they are a name."""
    return (byte == UNDERSCORE) | (byte == PERIOD) | (byte == SLASH) | (byte == AT)


@inline
def end_join(compound: Compound, tokens: Buffer) -> None:
    if compound.runs > 1:
        is_word = not compound.is_name and compound.runs <= MOST_HYPHENS + 1 and compound.parts <= MOST_PARTS
        if is_word or compound.end - compound.join_start <= LONGEST_NAME:
            emit(tokens, compound.join_start, compound.end, compound.parts, True)
    compound.runs = compound.parts = 0


@inline
def is_noise(run: Ptr[u8], size: int, parts: int) -> bool:
    """Whether a run is a digest or Base64, whose parts are short and mean nothing.

    Count the small letters, and the vowels among them twice. Base64 comes to half its size, a name to all.
    """
    if parts < 3 or size < 7 or size >= 4 * parts:
        return False
    small = large = hexadecimal = 0
    for i in range(size):
        small += cast(u8, SMALL_COUNTS)[run[i]]
        large += is_small_ascii(run[i] ^ CASE_BIT)
        hexadecimal += (((run[i] | CASE_BIT) - LOWER_A) & 0xFF < 6) | ((run[i] - ZERO) & 0xFF < 10)
    is_base64 = parts >= 5 and size >= 9 and large > 0 and 0 < 10 * small < (7 if size < 20 else 8) * size
    return hexadecimal == size or is_base64 or (parts >= 12 and size < 3 * parts)


@inline
def is_plural(text: Ptr[u8], at: int, end: int) -> bool:
    """Whether the letter after some capitals is only the s of URLs."""
    return text[at] == PLURAL_S and (at + 1 == end or not is_small_ascii(text[at + 1]))


@inline
def is_alphanumeric(kind: int) -> bool:
    return (kind == SMALL) | (kind == LARGE) | (kind == FIGURE)


@inline
def split_run(tokens: Buffer, text: Ptr[u8], start: int, limit: int) -> int:
    """Put out the parts of the run at `start`, and return where it ends."""
    part = previous_start = at = start
    earlier = previous = INNER  # The kinds of the last two characters, marks aside.
    while at < limit:
        kind, width = kind_at(text + at)
        if kind == SEPARATOR and not (text[at] == PERIOD and previous == FIGURE):
            break
        if kind != MARK:
            cut = part
            if kind == SMALL and previous == LARGE:
                if earlier == LARGE and not is_plural(text, at, limit):
                    cut = previous_start  # XML|Parser
            elif (kind != previous) & is_alphanumeric(kind) & is_alphanumeric(previous):
                cut = at
            if cut > part:
                emit(tokens, part, cut, PART, True)
                part = cut
            earlier, previous, previous_start = previous, kind, at
        at += width
    emit(tokens, part, at, PART, True)
    return at


@inline
def add_run(compound: Compound, tokens: Buffer, text: Ptr[u8], start: int, limit: int) -> None:
    """Put out the run at `start`: its parts, and then all of it."""
    if compound.ends_in_figure and kind_at(text + start)[0] == FIGURE:
        end_join(compound, tokens)
    first = tokens.size
    end = split_run(tokens, text, start, limit)
    parts = (tokens.size - first) // size_of(Token)
    last_part = text + cast(Token, tokens.data + first)[parts - 1].start
    if is_noise(text + start, end - start, parts):
        tokens.size, parts = first, 1
        emit(tokens, start, end, PART, True)
    elif 1 < parts <= MOST_PARTS:
        emit(tokens, start, end, parts, True)
    cast(Token, tokens.data + first)[0].linked = compound.end > 0
    count_run(compound, text, start, end, parts)
    compound.ends_in_figure = kind_at(last_part)[0] == FIGURE


@inline
def count_run(compound: Compound, text: Ptr[u8], start: int, end: int, parts: int) -> None:
    if compound.runs == 0:
        compound.join_start, compound.is_name = start, False
    else:
        compound.is_name |= is_name_separator(text[compound.end])
    compound.end, compound.ends_in_figure = end, False
    compound.runs += 1
    compound.parts += parts


@routine
def split_token(compound: Compound, tokens: Buffer, text: Ptr[u8], start: int, end: int) -> None:
    at = start
    while at < end:
        kind, width = kind_at(text + at)
        if is_alphanumeric(kind):
            add_run(compound, tokens, text, at, end)
            at = compound.end
        else:
            at += width


@routine
def add_sign(compound: Compound, tokens: Buffer, text: Ptr[u8], size: int) -> None:
    """Put out the last run again with the sign that follows it, if that makes a name: C++, C#."""
    run, end = cast(Token, tokens.data + tokens.size)[-1], compound.end
    if text[end] == PLUS and end + 1 < size and text[end + 1] == PLUS:
        end += 2
    elif text[end] == HASH and end == run.start + 1:
        end += 1
    else:
        return
    if not compound.ends_in_figure and (end == size or not is_small_ascii(text[end] | CASE_BIT)):
        emit(tokens, run.start, end, max(1, run.span), True)
        compound.gap = compound.end = end


@inline
def starts_word(token: Ptr[u8]) -> bool:
    """Whether the token is letters or digits, and neither an emoji nor a character of Chinese."""
    kind, _ = kind_at(token)
    return is_alphanumeric(kind) or kind == SEPARATOR


@inline
def add_token(compound: Compound, tokens: Buffer, text: Ptr[u8], size: int, start: int, end: int) -> None:
    """Take the tokenizer's next token. After the last, call `end_join`."""
    gap = text + compound.gap
    if gap[0] == SPACE or compound.gap == 0 or not is_link(gap, start - compound.gap):
        end_join(compound, tokens)
        compound.end = 0
    compound.gap = end
    if is_plain_word(text + start, end - start):
        emit(tokens, start, end, PART, compound.end > 0)
        count_run(compound, text, start, end, 1)
    elif starts_word(text + start):
        split_token(compound, tokens, text, start, end)
    else:
        end_join(compound, tokens)
        emit(tokens, start, end, PART, False)
        compound.gap = 0
    if (text[end] == PLUS) | (text[end] == HASH) and compound.end == end and end < size:
        add_sign(compound, tokens, text, size)
