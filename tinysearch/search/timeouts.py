"""Gives the work of one search a deadline, which its kernels are passed."""

import ctypes
import sys
import time
from collections.abc import Callable
from numbers import Real
from typing import Any, TypeVar

from tinysearch.deadlines import DEADLINE
from tinysearch.errors import QueryError
from tinysearch.search.kernels.deadline import Deadline

T = TypeVar("T")

LONGEST = 1e9  # Seconds. Any more is as good as for ever, and would overflow.
# What `time.monotonic_ns` calls. It needs no GIL.
_CLOCK = "PyTime_MonotonicRaw" if sys.version_info >= (3, 13) else "_PyTime_GetMonotonicClockWithInfo"

current_deadline: Callable[[], Deadline] = DEADLINE.get  # None stands for a null pointer.


def deadline_after(timeout: float | None) -> Deadline | None:
    if timeout is None:
        return None
    if isinstance(timeout, bool) or not isinstance(timeout, float | Real) or not float(timeout) >= 0:
        raise QueryError(f"timeout must be a number of seconds, 0 or more, got {timeout!r}.")
    clock = ctypes.c_void_p.from_buffer(getattr(ctypes.pythonapi, _CLOCK)).value
    return Deadline(clock, time.monotonic_ns() + int(1e9 * min(timeout, LONGEST)))


def until(deadline: Deadline | None, work: Callable[..., T], *arguments: Any, **options: Any) -> T:
    token = DEADLINE.set(deadline)
    try:
        return work(*arguments, **options)
    finally:
        DEADLINE.reset(token)
