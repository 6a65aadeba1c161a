"""Merges the inverted indexes of several segments, a term at a time, leaving out deleted documents."""

from collections.abc import Callable, Sequence
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.codec.bitmaps import get_bit
from tinysearch.codec.bitpacking import LANES
from tinysearch.codec.inverted import InvertedIndex, TextField, norms_section, should_drain, write_postings
from tinysearch.codec.norms import Norms, length_of, point_norms
from tinysearch.codec.ordering import compare_bytes, sort_key
from tinysearch.codec.positions import read_positions
from tinysearch.codec.postings import (
    BLOCK,
    BLOCK_ROOM,
    Postings,
    PostingsWriter,
    TextIndex,
    add_frequency,
    add_inflections,
    begin_term,
    block_positions,
    end_posting,
    end_term,
    is_dense,
    next_start,
    open_postings,
    reaches_of_last,
    read_docs,
    read_frequencies,
    read_written,
)
from tinysearch.codec.terms import SOMETIMES, TermCursor, read_term_info, spell_next, start_at
from tinysearch.native import (
    Buffer,
    Ptr,
    Ref,
    Struct,
    cast,
    copy,
    extend,
    i64,
    inline,
    kernel,
    load_vector,
    pointer,
    popcount,
    prefetch,
    resize,
    routine,
    stack,
    store_vector,
    u8,
    u16,
    u32,
)
from tinysearch.store.container import ContainerWriter


class MergeInput(Struct):
    index: Ref[TextIndex]
    norms: Ptr[Norms]
    new_fields: Ptr[u16]  # The merged segment's number for each field.
    first_doc: int  # In the merged segment.
    live: Ptr[i64]  # Null where nothing is deleted.
    live_before: Ptr[u32]  # For each word of `live`.
    cursor: TermCursor
    term: Ptr[u8]
    size: int  # Zero once the terms have run out.
    key: int
    postings: Postings


class Merge(Struct):
    sources: Ptr[MergeInput]
    count: int
    documents: int  # Deleted ones included.
    started: bool
    holders: Ptr[u32]  # The sources that hold the current term.
    frequencies: Buffer
    written: Buffer
    deltas: Buffer
    reaches: Buffer  # Empty if all are 0.


@routine
def advance(source: MergeInput) -> None:
    source.size = spell_next(source.cursor, source.term)
    source.key = sort_key(source.term, source.size)


@inline
def find_holders(merge: Merge) -> int:
    """List the sources that stand on the smallest term, and return how many there are."""
    count = 0
    for i in range(merge.count):
        source = merge.sources[i]
        if source.size == 0:
            continue
        if count:
            least = merge.sources[merge.holders[0]]
            order = (source.key > least.key) - (source.key < least.key)
            if order == 0:
                order = compare_bytes(source.term, source.size, least.term, least.size)
            if order > 0:
                continue
            if order < 0:
                count = 0
        merge.holders[count] = i
        count += 1
    return count


@inline
def has_positions(source: MergeInput, slot: int) -> bool:
    return (
        source.postings.positions_size > 0 and source.index.has_positions[source.postings.fields[slot]] == 1
    )


@inline
def decode_written(merge: Merge, postings: Postings, block: int) -> Ptr[u32]:
    """The frequencies as written, BLOCK for each slot."""
    written = cast(u32, resize(merge.written, 4 * BLOCK * postings.field_count))
    for slot in range(postings.field_count):
        read_written(postings, block, slot, written + slot * BLOCK)
    return written


@inline
def decode_block(merge: Merge, source: MergeInput, block: int, count: int) -> None:
    """Fill `merge.frequencies`, BLOCK for each slot, `merge.deltas` and `merge.reaches`."""
    postings = source.postings
    frequencies = cast(u32, resize(merge.frequencies, 4 * BLOCK * postings.field_count))
    start, positions = postings.offsets[block], 0
    for slot in range(postings.field_count):
        read_frequencies(postings, block, start, frequencies + slot * BLOCK)
        start = next_start(postings, block, start)
        if has_positions(source, slot):
            for i in range(count):
                positions += frequencies[slot * BLOCK + i]
    deltas = cast(u32, resize(merge.deltas, 4 * positions))
    reaches = cast(u32, resize(merge.reaches, 4 * positions))
    if not read_positions(block_positions(postings, source.index, block), positions, deltas, reaches):
        merge.reaches.size = 0


@inline
def new_number(source: MergeInput, doc: int) -> int:
    if not source.live:
        return source.first_doc + doc
    return (
        source.first_doc
        + source.live_before[doc >> 6]
        + popcount(source.live[doc >> 6] & ~(-1 << (doc & 63)))
    )


@inline
def append_deltas(out: Buffer, deltas: Ptr[u32], count: int) -> None:
    target = cast(u32, extend(out, 4 * count))
    for i in range(0, count, LANES):
        store_vector(target + i, load_vector(deltas + i))


@inline
def prefetch_documents(source: MergeInput, docs: Ptr[u32], count: int) -> None:
    """In a large index each posting's norm is a trip to memory. The whole block takes it together."""
    for slot in range(source.postings.field_count):
        norms = source.norms[source.postings.fields[slot]]
        for i in range(count):
            prefetch(norms.data + (docs[i] << norms.shift))
    for i in range(count if source.live else 0):
        prefetch(source.live + (docs[i] >> 6))
        prefetch(source.live_before + (docs[i] >> 6))


@routine
def copy_postings(merge: Merge, source: MergeInput, writer: PostingsWriter) -> None:
    postings, docs = source.postings, stack(u32, BLOCK_ROOM)
    is_mixed = writer.info.written == SOMETIMES
    for block in range(postings.blocks):
        count = read_docs(postings, block, docs)
        prefetch_documents(source, docs, count)
        decode_block(merge, source, block, count)
        frequencies, first = cast(u32, merge.frequencies.data), 0
        written = decode_written(merge, postings, block) if is_mixed else frequencies
        for i in range(count):
            live = not source.live or get_bit(source.live, docs[i]) == 1
            positions = 0
            for slot in range(postings.field_count):
                number, frequency = postings.fields[slot], frequencies[slot * BLOCK + i]
                positions += frequency * has_positions(source, slot)
                if live and frequency:
                    field = writer.fields[source.new_fields[number]]
                    add_frequency(writer, field, frequency, length_of(source.norms[number], docs[i]))
                    if is_mixed:
                        add_inflections(writer, field, frequency - written[slot * BLOCK + i])
            if live:
                append_deltas(writer.deltas, cast(u32, merge.deltas.data) + first, positions)
                if merge.reaches.size:
                    copy(reaches_of_last(writer, positions), cast(u32, merge.reaches.data) + first, positions)
                end_posting(writer, new_number(source, docs[i]))
            first += positions


@inline
def merge_term(merge: Merge, holders: int, writer: PostingsWriter) -> None:
    documents = written = 0
    for i in range(holders):
        source = merge.sources[merge.holders[i]]
        open_postings(source.postings, source.index, read_term_info(source.cursor))
        documents += source.postings.count
        written = source.postings.written if i == 0 or source.postings.written == written else SOMETIMES
        for slot in range(source.postings.field_count):
            writer.fields[source.new_fields[source.postings.fields[slot]]].used = True
    begin_term(writer, is_dense(documents, merge.documents), written)
    for i in range(holders):
        source = merge.sources[merge.holders[i]]
        copy_postings(merge, source, writer)
        if i == holders - 1:
            end_term(writer, source.term, source.size)
        advance(source)


@kernel
def merge_terms(merge: Merge, writer: PostingsWriter) -> bool:
    """Merge some more terms, and say whether any may remain."""
    for i in range(0 if merge.started else merge.count):
        start_at(merge.sources[i].cursor, merge.sources[i].index.dictionary, 0)
        advance(merge.sources[i])
    merge.started = True
    while not should_drain(writer):
        holders = find_holders(merge)
        if holders == 0:
            return False
        merge_term(merge, holders, writer)
    return True


Sources = Sequence[tuple[InvertedIndex, NDArray[np.int64] | None]]


def merge_text(
    sources: Sources, out: ContainerWriter, scratch: Callable[[], IO[bytes]], tick: Callable[[], None]
) -> None:
    """Write the text sections of the live documents. `tick` is called often, and may raise to cancel."""
    names = sorted({field.name for index, _ in sources for field in index.fields})
    fields = []
    for name in names:
        tick()
        fields.append(_merge_norms(sources, name, out))

    inputs, documents = MergeInput.array(len(sources)), 0
    for source, (index, live) in zip(inputs, sources, strict=True):
        source.first_doc = documents
        documents += _open_source(source, index, live, names)
    merge = Merge(pointer(inputs), len(inputs), sum(index.documents for index, _ in sources))
    merge.holders = pointer(np.empty(len(inputs), np.uint32))

    def encode(writer: PostingsWriter) -> int:
        tick()
        return merge_terms(merge, writer)

    write_postings(out, documents, fields, encode, scratch)


def _merge_norms(sources: Sources, name: str, out: ContainerWriter) -> TextField:
    found = [next((field for field in index.fields if field.name == name), None) for index, _ in sources]
    widest = max(filter(None, found), key=lambda field: field.width)
    documents = tokens = 0
    out.add(norms_section(name))
    for field, (index, live) in zip(found, sources, strict=True):
        lengths: NDArray[Any] = index.lengths(field) if field else np.zeros(index.documents, np.uint8)
        if live is not None:
            lengths = lengths[
                np.unpackbits(live.view(np.uint8), count=len(lengths), bitorder="little").view(bool)
            ]
        documents += int(np.count_nonzero(lengths))
        tokens += int(lengths.sum())
        out.write(lengths.astype(f"<u{widest.width}", copy=False))
    return widest._replace(documents=documents, tokens=tokens)


def _open_source(
    source: MergeInput, index: InvertedIndex, live: NDArray[np.int64] | None, names: list[str]
) -> int:
    """Fill in a source, and return how many live documents it has."""
    norms = Norms.array(len(index.fields))
    for field, field_norms in zip(index.fields, norms, strict=True):
        point_norms(field_norms, index.lengths(field))
    source.index, source.norms, source.term = (
        pointer(index.native),
        pointer(norms),
        pointer(index.term_buffer()),
    )
    source.new_fields = pointer(np.array([names.index(field.name) for field in index.fields], np.uint16))
    if live is None:
        return index.documents
    counts = np.bitwise_count(live.view(np.uint64))
    source.live, source.live_before = pointer(live), pointer(np.cumsum(counts, dtype=np.uint32) - counts)
    return int(counts.sum())
