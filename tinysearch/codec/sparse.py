"""Finds a document among the few that hold a sparse field, so that the field costs only what it holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.native import Ptr, Struct, inline, pointer, u32

SPARSE = 16  # A field with fewer entries than one for so many documents lists its documents.
END = (1 << 32) - 1


def is_sparse(entries: int, documents: int) -> bool:
    return entries * SPARSE < documents


class Holders(Struct):
    """The document of each entry of a field, in buckets of about one entry. Null if the field is dense."""

    docs: Ptr[u32]  # Ascending, and then END.
    buckets: Ptr[u32]  # The first entry at or after each multiple of `1 << shift`.
    shift: int


def point_holders(holders: Holders, docs: NDArray[Any], documents: int) -> None:
    holders.shift = shift = (documents // (len(docs) + 1)).bit_length()
    sizes = np.bincount((docs >> shift) + 1, minlength=(documents >> shift) + 2)
    holders.docs = pointer(np.append(docs, END).astype(np.uint32))
    holders.buckets = pointer(sizes.cumsum(dtype=np.uint32))


@inline
def first_entry(holders: Holders, doc: int) -> int:
    """The first entry whose document is not before this one."""
    low, high = holders.buckets[doc >> holders.shift], holders.buckets[(doc >> holders.shift) + 1]
    while low < high:
        middle = (low + high) >> 1
        if holders.docs[middle] < doc:
            low = middle + 1
        else:
            high = middle
    return low
