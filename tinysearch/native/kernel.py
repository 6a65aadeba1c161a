"""The decorators that turn annotated Python functions into machine code, on first use."""

import ctypes
import functools
import inspect
import itertools
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, cast

from tinysearch.native.memory import PLAIN_TYPES

F = TypeVar("F", bound=Callable[..., Any])

FAILED = -(1 << 62)  # A kernel that fails returns this minus the failure's code.


class Failure:
    """An exception that a kernel can raise, by `fail(failure.code)`, for as long as this object lives.

    A code that is compiled into a kernel must be the same in every process: choose it, below 100.
    """

    by_code: ClassVar[weakref.WeakValueDictionary[int, "Failure"]] = weakref.WeakValueDictionary()
    _codes = itertools.count(100)

    def __init__(self, exception: Callable[[], BaseException], code: int | None = None) -> None:
        self.exception = exception
        self.code = code or next(self._codes)
        self.by_code[self.code] = self


class Routine:
    """A function that only kernels call. Its annotations are its one signature."""

    def __init__(self, function: Callable[..., Any], inlined: bool = False) -> None:
        self.function = function
        self.inlined = inlined
        self.name = f"{function.__module__}.{function.__name__}"
        self.parameters = list(inspect.get_annotations(function).values())
        self.result = self.parameters.pop()


class Kernel(Routine):
    """A routine that Python can call too, without the GIL. It returns an int (0 for `None`).

    A pointer argument is a `Struct`, `bytes`, `None`, or `pointer(buffer)`.
    """

    all: ClassVar[list["Kernel"]] = []
    _lock = threading.Lock()

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        functools.update_wrapper(self, function)
        self.native: Callable[..., int] | None = None
        self.all.append(self)

    def load(self) -> Callable[..., int]:
        """Fetch the machine code from the cache, or compile it."""
        from tinysearch.native import cache, loader

        with Kernel._lock:
            if self.native is None:
                arguments = [PLAIN_TYPES.get(kind, ctypes.c_void_p) for kind in self.parameters]
                address = loader.link(cache.machine_code(self), self.name)
                self.native = ctypes.CFUNCTYPE(ctypes.c_int64, *arguments)(address)
            return self.native

    def __call__(self, *arguments: Any) -> int:
        result = (self.native or self.load())(*arguments)
        if result <= FAILED:
            raise Failure.by_code[FAILED - result].exception()
        return result


if hasattr(os, "register_at_fork"):  # A child must not inherit a compiler that is halfway through its work.
    os.register_at_fork(
        before=Kernel._lock.acquire, after_in_parent=Kernel._lock.release, after_in_child=Kernel._lock.release
    )


def kernel(function: F) -> F:
    """Mark an entry point. Its result must be above -2**62, where the failure codes begin."""
    return cast(F, Kernel(function))


def routine(function: F) -> F:
    """Mark a function that kernels call. It is compiled once for each kernel that reaches it."""
    return cast(F, Routine(function))


def inline(function: F) -> F:
    """Mark a small routine whose body replaces each call."""
    return cast(F, Routine(function, inlined=True))
