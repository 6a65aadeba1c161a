"""How a kernel raises an exception: it returns a code, which stands for one."""

import functools
import itertools
import weakref
from collections.abc import Callable
from typing import ClassVar

FAILED = -(1 << 62)  # A kernel that fails returns this minus the failure's code.


class Failure:
    """An exception that a kernel can raise, by `fail(failure.code)`, for as long as this object lives.

    A code that is compiled into a kernel must be the same in every process: choose it, below 100.
    """

    _by_code: ClassVar[dict[int, weakref.ref["Failure"]]] = {}
    _codes = itertools.count(100)

    def __init__(self, exception: Callable[[], BaseException], code: int | None = None) -> None:
        self.exception = exception
        self.code = code or next(self._codes)
        if self.code in self._by_code:
            raise ValueError(f"Another Failure has the code {self.code}. Choose one that is free.")
        # Not a WeakValueDictionary, whose callback is Python code and so would swallow a Ctrl-C.
        self._by_code[self.code] = weakref.ref(self, functools.partial(self._by_code.pop, self.code))

    @classmethod
    def exception_for(cls, result: int) -> BaseException:
        """What a kernel that returned `result`, at or below FAILED, raises."""
        failure = cls._by_code[FAILED - result]()
        assert failure is not None
        return failure.exception()
