"""Reads the forms of ISO 8601 that records hold dates in, and that most JSON does, inside a kernel."""

import numpy as np

from tinysearch.native import Ptr, cast, i64, inline, routine, u8

NO_MOMENT = -(1 << 63)
DASH, COLON, DOT, PLUS, SPACE, ZERO, LETTER_T, LETTER_Z = b"-:.+ 0TZ"
DAYS_BEFORE_MONTH = np.cumsum([0, 0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31], dtype=np.int64)
DAYS_BEFORE_1970 = 719_162
BAD = -(1 << 30)


@inline
def digits(text: Ptr[u8], count: int) -> int:
    """The number that they spell, or a negative one."""
    number = 0
    for i in range(count):
        number = 10 * number + text[i] - ZERO if ZERO <= text[i] <= ZERO + 9 else BAD
    return number


@inline
def minutes_of(text: Ptr[u8]) -> int:
    """Of 09:30; or a negative number."""
    hour, minute = digits(text, 2), digits(text + 3, 2)
    return 60 * hour + minute if 0 <= hour < 24 and 0 <= minute < 60 and text[2] == COLON else BAD


@routine
def read_moment(text: Ptr[u8], size: int) -> int:
    """Microseconds since 1970 of 2021-03-01[T09:30:00[.123456][Z|+02:00]], or else NO_MOMENT.

    The first and last years are left out, since a zone can carry them out of range.
    """
    if size < 10 or text[4] != DASH or text[7] != DASH:
        return NO_MOMENT
    year, month, day = digits(text, 4), digits(text + 5, 2), digits(text + 8, 2)
    if not (1 < year < 9999 and 1 <= month <= 12):
        return NO_MOMENT
    before = cast(i64, DAYS_BEFORE_MONTH) + month
    is_leap = year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
    if not 1 <= day <= before[1] - before[0] + (is_leap and month == 2):
        return NO_MOMENT
    past = year - 1
    days = 365 * past + past // 4 - past // 100 + past // 400 + before[0] + (is_leap and month > 2) + day - 1
    minutes = 24 * 60 * (days - DAYS_BEFORE_1970)
    if size == 10:
        return minutes * 60_000_000
    if size < 19 or (text[10] != LETTER_T and text[10] != SPACE) or text[16] != COLON:
        return NO_MOMENT
    time, second, zone = minutes_of(text + 11), digits(text + 17, 2), 0
    if text[size - 1] == LETTER_Z:
        size -= 1
    elif size >= 25 and (text[size - 6] == PLUS or text[size - 6] == DASH):
        size -= 6
        zone = minutes_of(text + (size + 1))
        minutes += zone if text[size] == DASH else -zone
    fraction = 0 if size == 19 else BAD
    if 20 < size <= 26 and text[19] == DOT:
        fraction = digits(text + 20, size - 20)
        for _ in range(size, 26):
            fraction *= 10
    if min(time, second, zone, fraction) < 0 or second > 59:
        return NO_MOMENT
    return ((minutes + time) * 60 + second) * 1_000_000 + fraction
