"""The deadline of the search under way, for Python loops that can run long. `search/timeouts.py` sets it."""

import time
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from typing import Any, TypeVar

from tinysearch.errors import QueryTimeoutError

T = TypeVar("T")

STRIDE = 256  # Items between looks at the clock.

DEADLINE: ContextVar[Any] = ContextVar("deadline", default=None)


def overdue() -> QueryTimeoutError:
    return QueryTimeoutError("The search ran past its timeout. Simplify the query, or allow more time.")


def time_left() -> float | None:
    """The seconds to the deadline, if there is one. Once it has passed, this raises."""
    if (deadline := DEADLINE.get()) is None:
        return None
    left: float = (deadline.at - time.monotonic_ns()) / 1e9
    if left <= 0:
        raise overdue()
    return left


def in_time(items: Iterable[T]) -> Iterable[T]:
    """The items, for a loop that gives up at the deadline."""
    return items if DEADLINE.get() is None else _timed(items)


def _timed(items: Iterable[T]) -> Iterator[T]:
    for number, item in enumerate(items, 1):
        if not number % STRIDE:
            time_left()
        yield item
