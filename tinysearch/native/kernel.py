"""Kernels: the routines that Python calls. Each becomes machine code on first use."""

import ctypes
import functools
import os
import threading
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, cast

from tinysearch.native.checking import CHECKED
from tinysearch.native.failures import FAILED, Failure
from tinysearch.native.memory import PLAIN_TYPES, Ptr, StructType, pointer
from tinysearch.native.routines import Routine

F = TypeVar("F", bound=Callable[..., Any])


class Kernel(Routine):
    """A routine that Python can call too, without the GIL. It returns an int (0 for `None`).

    A pointer argument is a `Struct`, `bytes`, `None`, or `pointer(buffer)`.
    """

    all: ClassVar[list["Kernel"]] = []
    _lock = threading.RLock()  # A signal handler may need a kernel while another is being loaded.

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        functools.update_wrapper(self, function)
        self.native: Callable[..., int] | None = None
        self.all.append(self)

    def can_take(self, annotation: Any) -> bool:
        is_pointer = isinstance(annotation, Ptr | StructType)
        return super().can_take(annotation) and (is_pointer or annotation in PLAIN_TYPES)

    def can_return(self, annotation: Any) -> bool:
        return annotation in (int, bool, None)

    def load(self) -> Callable[..., int]:
        """Fetch the machine code from the cache, or compile it."""
        from tinysearch.native import cache, loader

        with Kernel._lock:
            if self.native is None:
                arguments = [PLAIN_TYPES.get(kind, ctypes.c_void_p) for kind in self.parameters]
                address = loader.link(cache.machine_code(self, loader.HOST), self.name)
                function = ctypes.CFUNCTYPE(ctypes.c_int64, *arguments)(address)
                self.native = _with_bounds(function) if CHECKED else function
            return self.native

    def __call__(self, *arguments: Any) -> int:
        result = (self.native or self.load())(*arguments)
        if result <= FAILED:
            raise Failure.exception_for(result)
        return result


def _with_bounds(function: Callable[..., int]) -> Callable[..., int]:
    """Give bounds to the memory that is passed as it is, and not by `pointer`."""
    bare = (bytes, ctypes.Structure, ctypes.Array)
    return lambda *given: function(*[pointer(value) if isinstance(value, bare) else value for value in given])


if hasattr(os, "register_at_fork"):  # A child must not inherit a compiler that is halfway through its work.
    os.register_at_fork(
        before=Kernel._lock.acquire, after_in_parent=Kernel._lock.release, after_in_child=Kernel._lock.release
    )


def kernel(function: F) -> F:
    """Mark an entry point. Its result must be above -2**62, where the failure codes begin."""
    return cast(F, Kernel(function))
