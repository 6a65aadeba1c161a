"""The kernel language: failures, buffers, and the memory that Python and kernels share."""

import gc
import sys
import weakref

import numpy as np
import pytest

from tinysearch.native import (
    Buffer,
    Failure,
    Ptr,
    Struct,
    append,
    fail,
    inline,
    kernel,
    pointer,
    reserve,
    routine,
    u8,
    u32,
)


class Holder(Struct):
    values: Ptr[u32]
    small: u8
    ratio: float
    out: Buffer


@inline
def refuse_negative(value: int, code: int) -> None:
    if value < 0:
        fail(code)


@routine
def checked(value: int, code: int) -> int:
    refuse_negative(value, code)
    return value


@kernel
def negated(value: int, code: int) -> int:
    return -checked(value, code)


@kernel
def count_up(holder: Holder, count: int, room: int) -> None:
    reserve(holder.out, room)
    for i in range(count):
        append(holder.out, i)


@kernel
def subtract(holder: Holder) -> int:
    holder.ratio = holder.values[0] / holder.small
    return holder.small - holder.values[0]


def test_a_failure_deep_in_a_kernel_raises_its_own_exception():
    first, second = Failure(lambda: KeyError("first")), Failure(lambda: ValueError("second"))
    with pytest.raises(KeyError, match="first"):
        negated(-1, first.code)
    with pytest.raises(ValueError, match="second"):
        negated(-1, second.code)
    assert negated(2**62 - 1, first.code) == 1 - 2**62


def test_a_buffer_keeps_its_contents_as_it_grows_and_when_memory_runs_out():
    holder = Holder()
    count_up(holder, 100_000, 0)
    with pytest.raises(MemoryError):
        count_up(holder, 1, 1 << 60)
    assert holder.out.view().tolist() == [n % 256 for n in range(100_000)]


def test_narrow_unsigned_values_are_signed_64_bit_in_arithmetic():
    holder = Holder(pointer(np.array([2**32 - 1], np.uint32)), 255)
    assert (subtract(holder), holder.ratio) == (256 - 2**32, (2**32 - 1) / 255)


def test_a_struct_keeps_alive_what_it_points_to_and_no_longer():
    values = np.zeros(4, np.uint32)
    holder, watched = Holder(pointer(values)), weakref.ref(values)
    del values
    gc.collect()
    assert watched() is not None
    del holder
    assert watched() is None


def test_passing_a_struct_runs_no_python_code_where_ctypes_would_hide_a_ctrl_c():
    holder, entered = Holder(), []
    count_up(holder, 0, 0)
    sys.setprofile(lambda frame, event, _: event == "call" and entered.append(frame.f_code.co_name))
    count_up(holder, 0, 0)
    sys.setprofile(None)
    assert entered == ["__call__"]
