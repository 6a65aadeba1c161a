"""Attributes that are worked out on first use, in objects that threads and forked processes share."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):
    """Threads that race may each work the value out, but all get the same one, so its address stays good.

    `functools.cached_property` will not do. On Python 3.11 it takes a lock, which a forked child can inherit
    held; later it lets each thread replace the value.
    """

    def __init__(self, function: Callable[[Any], T]) -> None:
        self.function = function

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        value: Any = self
        if instance is not None:
            value = vars(instance).setdefault(self.function.__name__, self.function(instance))
        return value  # type: ignore[no-any-return]
