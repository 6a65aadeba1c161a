"""Norms: the exact length of one field in every document, in one, two or four bytes each."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.native import Ptr, Struct, cast, i32, inline, pointer, u8, u16, u32
from tinysearch.native.padding import WORD_PADDING


class Norms(Struct):
    data: Ptr[u8]
    shift: int
    mask: int


def norm_width(longest: int) -> int:
    """The bytes a document that a field needs."""
    return np.min_scalar_type(longest).itemsize


def point_norms(norms: Norms, lengths: NDArray[Any]) -> None:
    """Show the lengths to kernels. They are read a word at a time, so padding must follow them."""
    norms.data, norms.shift, norms.mask = (
        pointer(lengths, WORD_PADDING),
        lengths.itemsize >> 1,
        np.iinfo(lengths.dtype).max,
    )


@inline
def length_of(norms: Norms, doc: int) -> int:
    return cast(u32, norms.data + (doc << norms.shift))[0] & norms.mask


@inline
def gather_lengths(norms: Norms, docs: Ptr[u32], count: int, out: Ptr[i32]) -> None:
    """`length_of` many documents, in a loop for each width, which takes half the instructions."""
    if norms.shift == 0:
        for i in range(count):
            out[i] = norms.data[docs[i]]
    elif norms.shift == 1:
        for i in range(count):
            out[i] = cast(u16, norms.data)[docs[i]]
    else:
        for i in range(count):
            out[i] = cast(u32, norms.data)[docs[i]]
