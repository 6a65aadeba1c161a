"""The small language that kernels are written in: Python over raw memory, compiled by numba.

Inside a kernel every integer is a signed 64-bit one and every float a double; narrower types exist only
in memory. Bounds are checked only in tests (`checking.py`). Only compiling, in `backend/`, imports numba.
"""

from tinysearch.native.buffer import append, append_buffer, append_bytes, extend, reserve, resize
from tinysearch.native.failures import Failure
from tinysearch.native.kernel import kernel
from tinysearch.native.memory import Buffer, Ptr, Ref, Struct, Vector, f64, i32, i64, pointer, u8, u16, u32
from tinysearch.native.primitives import (
    byte_swap,
    cast,
    copy,
    fail,
    fill,
    float_bits,
    lane_numbers,
    leading_zeros,
    load_vector,
    local,
    permute,
    popcount,
    prefetch,
    read_clock,
    running_sum,
    shift_right,
    size_of,
    stack,
    store_vector,
    trailing_zeros,
    transcode,
    wrapping_add,
)
from tinysearch.native.routines import inline, routine

__all__ = [
    "Buffer",
    "Failure",
    "Ptr",
    "Ref",
    "Struct",
    "Vector",
    "append",
    "append_buffer",
    "append_bytes",
    "byte_swap",
    "cast",
    "copy",
    "extend",
    "f64",
    "fail",
    "fill",
    "float_bits",
    "i32",
    "i64",
    "inline",
    "kernel",
    "lane_numbers",
    "leading_zeros",
    "load_vector",
    "local",
    "permute",
    "pointer",
    "popcount",
    "prefetch",
    "read_clock",
    "reserve",
    "resize",
    "routine",
    "running_sum",
    "shift_right",
    "size_of",
    "stack",
    "store_vector",
    "trailing_zeros",
    "transcode",
    "u8",
    "u16",
    "u32",
    "wrapping_add",
]
