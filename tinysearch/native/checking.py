"""The checked mode, for tests: with TINYSEARCH_CHECKED=1, a kernel that overruns raises `OverrunError`.

A pointer then carries a *tag* in its unused high bits: the row of BOUNDS that says where its memory starts
and ends. So it keeps its size, and its bounds go wherever it is stored or copied. Python tags what `pointer`
gives; `backend/bounds.py` tags a kernel's own memory, and checks each access. Tag 0 is not checked: that is
an address made any other way, such as by `ctypes.addressof`.
"""

import ctypes
import itertools
import os
import weakref
from typing import Any

import numpy as np

from tinysearch.native.failures import Failure

CHECKED = os.environ.get("TINYSEARCH_CHECKED") == "1"

ADDRESS_BITS = 48
TAG_BITS = 15
FIRST_KERNEL_TAG = 1 << TAG_BITS - 1  # The tags below it are Python's.
TRAIL_PLACES = 32

BOUNDS = np.zeros((1 << TAG_BITS if CHECKED else 0, 2), np.int64)
TRAIL = np.zeros(1 + TRAIL_PLACES, np.int64)  # A count, then the address of each place's name.


class OverrunError(AssertionError):
    """A kernel reached outside the memory that a pointer was made from."""


def _overrun() -> OverrunError:
    places = [ctypes.string_at(name).decode() for name in TRAIL[1 : 1 + TRAIL[0]].tolist()]
    TRAIL[0] = 0
    return OverrunError("A kernel overran its memory at " + "\n  called from ".join(places))


_failure = Failure(_overrun, code=99)
OVERRUN = _failure.code


class Tag:
    """Holds a row of BOUNDS for as long as it lives."""

    def __init__(self, start: int, end: int) -> None:
        self.bits = 0
        for number in itertools.islice(_numbers, FIRST_KERNEL_TAG):
            if number not in _holders or _holders[number]() is None:
                _holders[number] = weakref.ref(self)
                BOUNDS[number] = start, end
                self.bits = number << ADDRESS_BITS
                return


_holders: dict[int, weakref.ref[Tag]] = {}
_numbers = itertools.cycle(range(1, FIRST_KERNEL_TAG))


def extent_of(memory: Any) -> tuple[int, int]:
    """Where a buffer starts, and where it ends."""
    if isinstance(memory, ctypes.Structure | ctypes.Array):
        return ctypes.addressof(memory), ctypes.addressof(memory) + ctypes.sizeof(memory)
    data = np.frombuffer(memory, np.uint8)
    return data.ctypes.data, data.ctypes.data + len(data)


def whole_of(memory: Any) -> Any:
    """The allocation or mapped file that an array or a memory view is a part of."""
    whole = memory.obj if isinstance(memory, memoryview) else getattr(memory, "base", None)
    return memory if whole is None else whole_of(whole)
