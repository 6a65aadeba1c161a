"""Norms: the exact length of one field in each document, in one, two or four bytes each.

norms:NAME        the length in every document or, if the field is sparse, in each that has a token
norms.docs:NAME   only if it is sparse: those documents, as u32
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.sparse import Holders, first_entry, is_sparse, point_holders
from tinysearch.native import Ptr, Ref, Struct, cast, i32, inline, pointer, routine, u8, u16, u32
from tinysearch.native.padding import WORD_PADDING
from tinysearch.store.container import CHUNK, Container, ContainerWriter, Region, verified

Array = NDArray[Any]

BLOCK = 1 << 20  # Documents handled at a time.
LOOKS_A_CHUNK = 8  # After so many lengths for each chunk, most have been read: all are verified, and once.


class Norms(Struct):
    data: Ptr[u8]
    shift: int
    mask: int
    holders: Holders
    region: Ref[Region]
    size: int  # In bytes.
    looks: int  # How many more lengths to verify one by one; 0 once all are known to be sound.


class FieldNorms:
    """The `lengths` of all a segment's documents, or only of `docs`. Padding must follow them."""

    def __init__(self, documents: int, lengths: Array, docs: Array | None = None) -> None:
        self.documents, self.lengths, self.docs = documents, lengths, docs

    @classmethod
    def read(cls, container: Container, name: str, width: int, documents: int) -> "FieldNorms":
        listed = f"norms.docs:{name}"
        docs = container.array(listed, np.uint32) if listed in container.sections else None
        return cls(documents, container.array(f"norms:{name}", f"<u{width}"), docs)

    @classmethod
    def point_unverified(
        cls, container: Container, name: str, width: int, documents: int, norms: Norms
    ) -> None:
        """`read` and `point`, but leaving the lengths of a field that is not sparse to `verify_lengths`."""
        if f"norms.docs:{name}" in container.sections:
            cls.read(container, name, width, documents).point(norms)
            return
        lengths = np.frombuffer(container.unverified(f"norms:{name}"), f"<u{width}")
        cls(documents, lengths).point(norms)
        norms.region, norms.size = pointer(container.region(f"norms:{name}")), lengths.nbytes
        norms.looks = 1 + LOOKS_A_CHUNK * lengths.nbytes // CHUNK

    @classmethod
    def from_held(
        cls, documents: int, held: Iterable[tuple[Array, Array]], count: int, width: int
    ) -> "FieldNorms":
        """From blocks such as `held` gives, of `count` documents in all."""
        listed = np.empty(count, np.uint32) if is_sparse(count, documents) else None
        size, done = documents if listed is None else count, 0
        all_lengths = np.zeros(size + WORD_PADDING, f"<u{width}")[:size]
        for docs, lengths in held:
            if listed is None:
                all_lengths[docs] = lengths
            else:
                listed[done : done + len(docs)], all_lengths[done : done + len(docs)] = docs, lengths
                done += len(docs)
        return cls(documents, all_lengths, listed)

    def write(self, out: ContainerWriter, name: str) -> None:
        out.add(f"norms:{name}", self.lengths)
        if self.docs is not None:
            out.add(f"norms.docs:{name}", self.docs)

    def held(self) -> Iterable[tuple[Array, Array]]:
        """The documents that have a token, ascending, and their lengths, in blocks."""
        for start in range(0, len(self.lengths), BLOCK):
            places = np.flatnonzero(self.lengths[start : start + BLOCK] != 0) + start
            yield places if self.docs is None else self.docs[places], self.lengths[places]

    def of(self, docs: Array) -> Array:
        if self.docs is None:
            return np.asarray(self.lengths[docs])
        lengths = np.zeros(len(docs), self.lengths.dtype)
        if len(self.docs):
            places = self.docs.searchsorted(docs.astype(np.uint32)).clip(max=len(self.docs) - 1)
            np.copyto(lengths, self.lengths[places], where=self.docs[places] == docs)
        return lengths

    def point(self, norms: Norms) -> None:
        """Show the lengths to kernels, for as long as `norms` lives."""
        norms.data = pointer(self.lengths, WORD_PADDING)
        norms.shift, norms.mask = self.lengths.itemsize >> 1, (1 << 8 * self.lengths.itemsize) - 1
        if self.docs is not None:
            point_holders(norms.holders, self.docs, self.documents)


def norm_width(longest: int) -> int:
    """The bytes a document that a field needs."""
    return np.min_scalar_type(longest).itemsize


@routine
def verify_some(norms: Norms, docs: Ptr[u32], count: int) -> None:
    looks = max(norms.looks - count, 0)
    for i in range(count):
        verified(norms.region, docs[i] << norms.shift, 1 << norms.shift)
    if not looks:
        verified(norms.region, 0, norms.size)
    norms.looks = looks


@inline
def verify_lengths(norms: Norms, docs: Ptr[u32], count: int) -> None:
    if norms.looks:
        verify_some(norms, docs, count)


@routine
def sparse_length_of(norms: Norms, doc: int) -> int:
    entry = first_entry(norms.holders, doc)
    return (
        cast(u32, norms.data + (entry << norms.shift))[0] & norms.mask
        if norms.holders.docs[entry] == doc
        else 0
    )


@inline
def length_of(norms: Norms, doc: int) -> int:
    if norms.holders.docs:
        return sparse_length_of(norms, doc)
    return cast(u32, norms.data + (doc << norms.shift))[0] & norms.mask


@inline
def gather_lengths(norms: Norms, docs: Ptr[u32], frequencies: Ptr[i32], count: int, out: Ptr[i32]) -> None:
    """`length_of` the documents with a frequency, in a loop for each width: half the instructions."""
    verify_lengths(norms, docs, count)
    if norms.holders.docs:
        for i in range(count):
            out[i] = sparse_length_of(norms, docs[i]) if frequencies[i] else 0
    elif norms.shift == 0:
        for i in range(count):
            out[i] = norms.data[docs[i]]
    elif norms.shift == 1:
        for i in range(count):
            out[i] = cast(u16, norms.data)[docs[i]]
    else:
        for i in range(count):
            out[i] = cast(u32, norms.data)[docs[i]]
