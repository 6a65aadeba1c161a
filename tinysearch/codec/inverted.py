"""A segment's inverted index as a whole: which sections it has, and how they are written and opened.

A segment numbers its text fields by name, so that their scores add in the same order in every segment.
"""

from collections.abc import Callable, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.impacts import impact_slope
from tinysearch.codec.norms import FieldNorms, Norms
from tinysearch.codec.ordering import compare_bytes
from tinysearch.codec.postings import (
    BLOCK_ROOM,
    FieldWriter,
    Postings,
    PostingsWriter,
    TextIndex,
    open_postings,
    read_docs,
)
from tinysearch.codec.terms import Stream, TermCursor, end_block, read_term_info, spell_next, start_at
from tinysearch.lazy import lazy
from tinysearch.native import Ptr, copy, inline, kernel, local, pointer, stack, u8, u32
from tinysearch.native.padding import WORD_PADDING
from tinysearch.store.container import WRITE_BYTES, Container, ContainerWriter

DRAIN_BYTES = 4 << 20
Totals = dict[str, tuple[int, int]]  # For each text field, the documents that have a token, and the tokens.


class TextField(NamedTuple):
    name: str
    positions: bool
    width: int  # The bytes of each norm.
    documents: int
    tokens: int

    @property
    def slope(self) -> float:
        return impact_slope(self.documents, self.tokens)


@inline
def should_drain(writer: PostingsWriter) -> bool:
    """Whether a kernel that is between terms should return, so that Python can write out what it has made."""
    return writer.postings.buffer.size + writer.positions.buffer.size > DRAIN_BYTES


def write_postings(
    out: ContainerWriter,
    documents: int,
    fields: Sequence[TextField],
    encode: Callable[[PostingsWriter], int],
    scratch: Callable[[], IO[bytes]],
) -> None:
    """Write all but the norms. `encode` adds some terms at each call, and returns whether more remain."""
    writers = FieldWriter.array(len(fields))
    for field, field_writer in zip(fields, writers, strict=True):
        field_writer.slope, field_writer.positions = field.slope, field.positions
    writer = PostingsWriter(documents, pointer(writers), len(fields))
    writer.term_fields = pointer(np.zeros(len(fields), np.uint16))
    dictionary = writer.dictionary

    out.add("postings")
    with scratch() as positions, scratch() as terms:
        more = bool(fields)
        while more:
            more = bool(encode(writer))
            if not more:
                end_block(dictionary)
            _drain(writer.postings, out.write)
            _drain(writer.positions, positions.write)
            _drain(dictionary.blocks, terms.write)
        for name, spool in (("positions", positions), ("terms", terms)):
            out.add(name)
            spool.seek(0)
            while part := spool.read(WRITE_BYTES):
                out.write(part)
    out.add("term_keys", dictionary.keys.view())
    out.add("term_offsets", dictionary.offsets.view(), np.array([dictionary.blocks.drained], np.int64))
    out.meta["text"] = [documents, dictionary.count, dictionary.longest, fields]


def _drain(stream: Stream, write: Callable[[Any], object]) -> None:
    write(stream.buffer.view().data)
    stream.drained += stream.buffer.size
    stream.buffer.size = 0


@kernel
def count_sound_terms(index: TextIndex, term: Ptr[u8], previous: Ptr[u8]) -> int:
    """How many terms there are before the first that is out of order, or whose documents are."""
    cursor, postings, docs = local(TermCursor), local(Postings), stack(u32, BLOCK_ROOM)
    start_at(cursor, index.dictionary, 0)
    size, previous_size = spell_next(cursor, term), 0
    while size:
        sound = compare_bytes(previous, previous_size, term, size) < 0
        open_postings(postings, index, read_term_info(cursor))
        last = -1
        for block in range(postings.blocks):
            for i in range(read_docs(postings, block, docs)):
                sound &= docs[i] > last
                last = docs[i]
            sound &= postings.blocks == 1 or postings.last_docs[block] == last
        if not sound or last >= index.documents:
            break
        copy(previous, term, size)
        size, previous_size = spell_next(cursor, term), size
    return cursor.ordinal


class InvertedIndex:
    """Reads a segment's terms, postings, positions and norms, in place."""

    def __init__(self, container: Container) -> None:
        self._container = container
        documents, terms, longest, fields = container.meta["text"]
        self.documents: int = documents
        self.terms: int = terms
        self.longest_term: int = longest
        self.fields = [TextField(*field) for field in fields]
        self.field_numbers = {field.name: number for number, field in enumerate(self.fields)}
        self.totals: Totals = {field.name: (field.documents, field.tokens) for field in self.fields}

    @lazy
    def native(self) -> TextIndex:
        container = self._container
        index = TextIndex(self.documents, field_count=len(self.fields), longest_term=self.longest_term)
        index.postings = pointer(container.region("postings"))
        index.positions = pointer(container.region("positions"))
        index.has_positions = pointer(bytes(field.positions for field in self.fields))
        index.dictionary.blocks = pointer(container.region("terms"))
        index.dictionary.keys = pointer(container.unverified("term_keys"))
        index.dictionary.keys_region = pointer(container.region("term_keys"))
        index.dictionary.offsets = pointer(container.unverified("term_offsets"))
        index.dictionary.offsets_region = pointer(container.region("term_offsets"))
        index.dictionary.count = self.terms
        return index

    def term_buffer(self) -> NDArray[np.uint8]:
        """Room to spell any of the terms, with its padding."""
        return np.zeros(self.longest_term + WORD_PADDING, np.uint8)

    def norms(self, name: str) -> FieldNorms:
        width = self.fields[self.field_numbers[name]].width
        return FieldNorms.read(self._container, name, width, self.documents)

    def point_norms(self, name: str, norms: Norms) -> None:
        """For a search, which must call `verify_lengths` before it reads any."""
        width = self.fields[self.field_numbers[name]].width
        FieldNorms.point_unverified(self._container, name, width, self.documents, norms)

    def totals_of(self, docs: NDArray[Any] | None = None) -> Totals:
        """Of these documents, or of all."""
        norms = ((name, self.norms(name)) for name in self.field_numbers)
        chosen = ((name, field.lengths if docs is None else field.of(docs)) for name, field in norms)
        return {name: (int(np.count_nonzero(lengths)), int(lengths.sum())) for name, lengths in chosen}

    def check(self) -> None:
        """Raise `CorruptIndexError` if the structures contradict themselves."""
        if (
            count_sound_terms(self.native, pointer(self.term_buffer()), pointer(self.term_buffer()))
            != self.terms
        ):
            raise self._container.damaged("its terms or postings are out of order")
        if self.totals_of() != self.totals:
            raise self._container.damaged("its norms do not add up to its totals")
