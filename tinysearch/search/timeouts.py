"""Gives the work of one search a deadline, which its kernels are passed."""

import ctypes
import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from numbers import Real
from typing import Any, TypeVar

from tinysearch.errors import QueryError
from tinysearch.search.kernels.deadline import Deadline, timed_out

T = TypeVar("T")

LONGEST = 1e9  # Seconds. Any more is as good as for ever, and would overflow.
# What `time.monotonic_ns` calls. It needs no GIL.
_CLOCK = "PyTime_MonotonicRaw" if sys.version_info >= (3, 13) else "_PyTime_GetMonotonicClockWithInfo"

_deadline: ContextVar[Any] = ContextVar("deadline", default=None)
current_deadline: Callable[[], Deadline] = _deadline.get  # None stands for a null pointer.


def deadline_after(timeout: float | None) -> Deadline | None:
    if timeout is None:
        return None
    if isinstance(timeout, bool) or not isinstance(timeout, float | Real) or not float(timeout) >= 0:
        raise QueryError(f"timeout must be a number of seconds, 0 or more, got {timeout!r}.")
    clock = ctypes.c_void_p.from_buffer(getattr(ctypes.pythonapi, _CLOCK)).value
    return Deadline(clock, time.monotonic_ns() + int(1e9 * min(timeout, LONGEST)))


def until(deadline: Deadline | None, work: Callable[..., T], *arguments: Any, **options: Any) -> T:
    token = _deadline.set(deadline)
    try:
        return work(*arguments, **options)
    finally:
        _deadline.reset(token)


def time_left() -> float | None:
    """The seconds to the deadline, if there is one. Once it has passed, this raises."""
    if (deadline := _deadline.get()) is None:
        return None
    left: float = (deadline.at - time.monotonic_ns()) / 1e9
    if left <= 0:
        raise timed_out.exception()
    return left
