"""The small language that kernels are written in: Python over raw memory, compiled by numba.

Inside a kernel every integer is a signed 64-bit one and every float a double; narrower types exist only
in memory. Nothing is bounds-checked. Importing this package does not import numba: only compiling does.
"""

from tinysearch.native.buffer import append, append_buffer, append_bytes, extend, reserve, resize
from tinysearch.native.kernel import Failure, inline, kernel, routine
from tinysearch.native.memory import Buffer, Ptr, Ref, Struct, Vector, f64, i32, i64, pointer, u8, u16, u32
from tinysearch.native.primitives import (
    byte_swap,
    cast,
    copy,
    fail,
    fill,
    lane_numbers,
    leading_zeros,
    load_vector,
    local,
    permute,
    popcount,
    prefetch,
    running_sum,
    shift_right,
    size_of,
    stack,
    store_vector,
    trailing_zeros,
    wrapping_add,
)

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
    "reserve",
    "resize",
    "routine",
    "running_sum",
    "shift_right",
    "size_of",
    "stack",
    "store_vector",
    "trailing_zeros",
    "u8",
    "u16",
    "u32",
    "wrapping_add",
]
