"""The shredder's steps for single values. Each adds one that plainly fits its field, and says if it did."""

from tinysearch import limits
from tinysearch.codec import records
from tinysearch.codec.records import read_header
from tinysearch.codec.varints import Reader
from tinysearch.native import (
    Ptr,
    append,
    append_bytes,
    cast,
    f64,
    float_bits,
    i64,
    inline,
    routine,
    stack,
    u8,
)
from tinysearch.segments.write import routes
from tinysearch.segments.write.batch import (
    FLOAT,
    INTEGER,
    KEYWORD,
    SCANNED,
    SIZE_BITS,
    Batch,
    add_string,
    add_value,
)
from tinysearch.segments.write.routes import Route
from tinysearch.segments.write.timestamps import NO_MOMENT, read_moment
from tinysearch.values import EXACT_FLOATS

DIGITS = 20
EXACT_DIGITS = 15  # A double holds so many, and such a power of ten, so their quotient is rounded rightly.
DOT, DASH, ZERO = b".-0"
SIGN = -(1 << 63)


@inline
def spell_integer(number: int, end: Ptr[u8]) -> Ptr[u8]:
    """Write its digits up to `end`, and return where they start."""
    rest, at = abs(number), end
    while rest or end - at == 0:
        at -= 1
        at[0] = ZERO + rest % 10
        rest //= 10
    if number < 0:
        at -= 1
        at[0] = DASH
    return at


@routine
def take_name(batch: Batch, route: Route, kind: int, number: int, text: Ptr[u8]) -> bool:
    """An id or a keyword."""
    size = number
    if kind == records.INTEGER and number != SIGN:
        end = stack(u8, DIGITS) + DIGITS
        text = spell_integer(number, end)
        size = end - text
    elif kind != records.STRING and kind != records.UUID_TEXT:
        return False
    if route.kind == routes.KEYWORDS:
        add_string(batch, route.place, KEYWORD, text, size)
        return True
    is_sound = 0 < size <= limits.ID_BYTES and batch.ids.size == batch.finished.ids
    for i in range(size):
        is_sound &= text[i] != 0
    append_bytes(batch.ids, text, size)
    append(batch.ids, 0)
    return is_sound


@inline
def take_number(batch: Batch, route: Route, kind: int, number: int) -> bool:
    if kind == records.DOUBLE and route.kind == routes.FLOATS:
        add_value(batch, route.place, FLOAT, 0 if number == SIGN else number)
        return True
    if kind == records.DOUBLE:  # As a table has whole numbers that have gaps among them.
        bits = stack(i64, 1)
        bits[0] = number
        double = cast(f64, bits)[0]
        if abs(double) > EXACT_FLOATS or int(double) != double:
            return False
        number = int(double)
    elif kind != records.INTEGER or (route.is_exact and not -EXACT_FLOATS <= number <= EXACT_FLOATS):
        return False
    add_value(batch, route.place, INTEGER, number)
    return True


@inline
def take_moment(batch: Batch, route: Route, kind: int, size: int, text: Ptr[u8]) -> bool:
    is_written = kind == records.STRING or kind == records.DATETIME or kind == records.DATE
    moment = read_moment(text, size) if is_written else NO_MOMENT
    add_value(batch, route.place, INTEGER, moment)
    return moment != NO_MOMENT


@routine
def take_decimal(batch: Batch, route: Route, size: int, text: Ptr[u8]) -> bool:
    """Such as 19.99."""
    number, scale, is_negative = 0, 0, text[0] == DASH
    if size > EXACT_DIGITS:
        return False
    for i in range(is_negative, size):
        if text[i] == DOT:
            scale = 1
        elif ZERO <= text[i] <= ZERO + 9:
            number, scale = 10 * number + text[i] - ZERO, 10 * scale
        else:
            return False
    add_value(batch, route.place, FLOAT, float_bits((-number if is_negative else number) / max(scale, 1)))
    return True


@routine
def take_tokens(batch: Batch, route: Route, reader: Reader, count: int) -> bool:
    """A user's own tokens, as one text with NULs between."""
    start = batch.strings.size
    for _ in range(count):
        kind, size = read_header(reader)
        is_sound = kind == records.STRING and size <= limits.TOKEN_BYTES
        for i in range(size if is_sound else 0):
            is_sound &= reader.at[i] != 0
        if not is_sound:
            return False
        append_bytes(batch.strings, reader.at, size)
        append(batch.strings, 0)
        reader.at += size
    if count:
        add_value(batch, route.place, SCANNED, start << SIZE_BITS | batch.strings.size - 1 - start)
    return count <= limits.TEXT_VALUES
