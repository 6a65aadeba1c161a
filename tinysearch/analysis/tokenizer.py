"""Finds the tokens in UTF-8 text: ASCII and Cyrillic 64 bytes at a time, and the rest segment by segment."""

from tinysearch.analysis.boundaries import read_segment
from tinysearch.native import (
    Ptr,
    Struct,
    inline,
    leading_zeros,
    load_vector,
    popcount,
    routine,
    shift_right,
    trailing_zeros,
    u8,
    u32,
    wrapping_add,
)
from tinysearch.native.padding import SPAN_PADDING, TEXT_PADDING

SPANS = 256  # The most tokens that one call of `scan` finds.
SPAN_ROOM = 2 * SPANS + SPAN_PADDING  # The offsets that it may write.
WINDOW = TEXT_PADDING  # The bytes examined at once.

UPPER_A, LOWER_A, ZERO, UNDERSCORE, PERIOD, APOSTROPHE, COMMA, SEMICOLON = b"Aa0_.',;"
CASE_BIT = 0x20
CYRILLIC = 0xD0  # This byte and the next begin U+0400 to U+047F, which are all letters.


class Scanner(Struct):
    """A place in a UTF-8 text. If `verbatim`, its tokens are simply the runs between NUL bytes."""

    text: Ptr[u8]
    size: int
    at: int
    verbatim: bool


@routine
def lower_ascii(text: Ptr[u8], size: int) -> None:
    """Lower the case of A to Z, in place."""
    for i in range(size):
        text[i] |= ((text[i] - UPPER_A) & 0xFF < 26) * CASE_BIT


@inline
def bytes_within(window: Ptr[u8], set_first: int, least: int, count: int) -> int:
    """A bit for each of 64 bytes: whether `byte | set_first` is one of the `count` from `least` on."""
    low, high = load_vector(window) | set_first, load_vector(window + 32) | set_first
    return (low - least < count) | (high - least < count) << 32


@inline
def bytes_equal(window: Ptr[u8], byte: int) -> int:
    return (load_vector(window) == byte) | (load_vector(window + 32) == byte) << 32


@inline
def between(bits: int) -> int:
    """The places with a set bit on both sides."""
    return bits << 1 & shift_right(bits, 1)


@inline
def below_lowest(bits: int) -> int:
    """The places below the lowest set bit; all of them if there is none."""
    return wrapping_add(bits, -1) & ~bits


@inline
def pop_place(bits: int, base: int, place: Ptr[u32]) -> int:
    place[0] = base + trailing_zeros(bits)
    return bits & wrapping_add(bits, -1)


@inline
def write_places(bits: int, base: int, places: Ptr[u32]) -> None:
    """Write `base` plus the place of each set bit, and some rubbish after.

    A window of prose has about 20. Whole dozens make the loop's length, and so its branch, predictable.
    """
    while bits:
        for _ in range(3):
            bits = pop_place(bits, base, places)
            bits = pop_place(bits, base, places + 1)
            bits = pop_place(bits, base, places + 2)
            bits = pop_place(bits, base, places + 3)
            places += 4


@inline
def scan_window(scanner: Scanner, spans: Ptr[u32]) -> int:
    """Find the ASCII and Cyrillic tokens of the next 64 bytes, up to the last separator that is sure.

    For these the word-break rules come to this: a token is a run of letters, digits, underscores and
    punctuation that joins its neighbours (don't, 3.14, 1,000), unless it is all underscores.
    Returns the number of offsets written. The scanner stays put if there is no such separator.
    """
    window = scanner.text + scanner.at
    left = scanner.size - scanner.at
    inside = -1 if left >= WINDOW else ~(-1 << left)
    cyrillic = bytes_within(window, 0, CYRILLIC, 2)
    cyrillic |= cyrillic << 1
    letters = (bytes_within(window, CASE_BIT, LOWER_A, 26) | cyrillic) & inside
    digits = bytes_within(window, 0, ZERO, 10) & inside
    underscores = bytes_equal(window, UNDERSCORE) & inside
    join_either = (bytes_equal(window, PERIOD) | bytes_equal(window, APOSTROPHE)) & inside
    join_digits = (join_either | bytes_equal(window, COMMA) | bytes_equal(window, SEMICOLON)) & inside
    words = letters | digits | underscores | join_either & between(letters) | join_digits & between(digits)

    # Adding a bit at a word's first underscore carries it to the first byte that is not one.
    after_bare_underscores = wrapping_add(underscores, underscores & ~(words << 1)) & ~words
    others = bytes_within(window, 0, 0x80, 0x80) & ~cyrillic & inside
    separators = ~(words | join_digits) & below_lowest(others | after_bare_underscores)
    if not separators:
        return 0
    unsettled = leading_zeros(separators)
    edges = (words ^ words << 1) & shift_right(-1, unsettled)
    write_places(edges, scanner.at, spans)
    scanner.at += WINDOW - unsettled
    return popcount(edges)


@inline
def read_verbatim(text: Ptr[u8], start: int, size: int, span: Ptr[u32]) -> bool:
    """As `read_segment`, where a segment is one NUL or a run of other bytes."""
    end = start + 1
    while text[start] and end < size and text[end]:
        end += 1
    span[0] = start
    span[1] = end
    return text[start] != 0


@routine
def scan(scanner: Scanner, spans: Ptr[u32]) -> int:
    """Write the start and end of each of the next tokens; return how many there are, or 0 at the end."""
    text, size = scanner.text, scanner.size
    written = 0
    while scanner.at < size and written <= 2 * SPANS - WINDOW:
        start = scanner.at
        span = spans + written
        if scanner.verbatim:
            is_token = read_verbatim(text, start, size, span)
        else:
            if text[start] | text[start + 1] < 0x80 or text[start] & ~1 == CYRILLIC:
                written += scan_window(scanner, span)
                if scanner.at > start:
                    continue
            is_token = read_segment(text, start, size, span)
        scanner.at = span[1]
        written += 2 * is_token
    return written >> 1
