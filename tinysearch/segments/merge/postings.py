"""Merges the inverted indexes of several segments, a term at a time, leaving out deleted documents."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import IO

import numpy as np

from tinysearch.codec.bitpacking import LANES
from tinysearch.codec.doc_map import DROPPED, DocMap, Renumbering, is_kept, new_number, prefetch_numbers
from tinysearch.codec.inverted import InvertedIndex, TextField, should_drain, write_postings
from tinysearch.codec.norms import Array, FieldNorms, Norms, length_of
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
    inline,
    kernel,
    load_vector,
    pointer,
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
    renumbering: Ref[Renumbering]
    cursor: TermCursor
    term: Ptr[u8]
    size: int  # Zero once the terms have run out.
    key: int
    postings: Postings


class Merge(Struct):
    segments: Ptr[MergeInput]
    count: int
    documents: int  # Deleted ones included.
    started: bool
    on_term: Ptr[u32]  # The segments that hold the current term.
    frequencies: Buffer
    written: Buffer
    deltas: Buffer
    reaches: Buffer  # Empty if all are 0.


@routine
def advance(segment: MergeInput) -> None:
    segment.size = spell_next(segment.cursor, segment.term)
    segment.key = sort_key(segment.term, segment.size)


@inline
def find_smallest(merge: Merge) -> int:
    """List the segments that stand on the smallest term, and return how many there are."""
    count = 0
    for i in range(merge.count):
        segment = merge.segments[i]
        if segment.size == 0:
            continue
        if count:
            least = merge.segments[merge.on_term[0]]
            order = (segment.key > least.key) - (segment.key < least.key)
            if order == 0:
                order = compare_bytes(segment.term, segment.size, least.term, least.size)
            if order > 0:
                continue
            if order < 0:
                count = 0
        merge.on_term[count] = i
        count += 1
    return count


@inline
def has_positions(segment: MergeInput, slot: int) -> bool:
    return (
        segment.postings.positions_size > 0
        and segment.index.has_positions[segment.postings.fields[slot]] == 1
    )


@inline
def decode_written(merge: Merge, postings: Postings, block: int) -> Ptr[u32]:
    """The frequencies as written, BLOCK for each slot."""
    written = cast(u32, resize(merge.written, 4 * BLOCK * postings.field_count))
    for slot in range(postings.field_count):
        read_written(postings, block, slot, written + slot * BLOCK)
    return written


@inline
def decode_block(merge: Merge, segment: MergeInput, block: int, count: int) -> None:
    """Fill `merge.frequencies`, BLOCK for each slot, `merge.deltas` and `merge.reaches`."""
    postings = segment.postings
    frequencies = cast(u32, resize(merge.frequencies, 4 * BLOCK * postings.field_count))
    start, positions = postings.offsets[block], 0
    for slot in range(postings.field_count):
        read_frequencies(postings, block, start, frequencies + slot * BLOCK)
        start = next_start(postings, block, start)
        if has_positions(segment, slot):
            for i in range(count):
                positions += frequencies[slot * BLOCK + i]
    deltas = cast(u32, resize(merge.deltas, 4 * positions))
    reaches = cast(u32, resize(merge.reaches, 4 * positions))
    if not read_positions(block_positions(postings, segment.index, block), positions, deltas, reaches):
        merge.reaches.size = 0


@inline
def append_deltas(out: Buffer, deltas: Ptr[u32], count: int) -> None:
    target = cast(u32, extend(out, 4 * count))
    for i in range(0, count, LANES):
        store_vector(target + i, load_vector(deltas + i))


@inline
def prefetch_documents(segment: MergeInput, docs: Ptr[u32], count: int) -> None:
    """In a large index each posting's norm is a trip to memory. The whole block takes it together."""
    for slot in range(segment.postings.field_count):
        norms = segment.norms[segment.postings.fields[slot]]
        for i in range(0 if norms.holders.docs else count):
            prefetch(norms.data + (docs[i] << norms.shift))
    prefetch_numbers(segment.renumbering, docs, count)


@routine
def copy_postings(merge: Merge, segment: MergeInput, writer: PostingsWriter) -> None:
    postings, docs = segment.postings, stack(u32, BLOCK_ROOM)
    is_mixed = writer.info.written == SOMETIMES
    for block in range(postings.blocks):
        count = read_docs(postings, block, docs)
        prefetch_documents(segment, docs, count)
        decode_block(merge, segment, block, count)
        frequencies, first = cast(u32, merge.frequencies.data), 0
        written = decode_written(merge, postings, block) if is_mixed else frequencies
        for i in range(count):
            live = is_kept(segment.renumbering, docs[i])
            positions = 0
            for slot in range(postings.field_count):
                number, frequency = postings.fields[slot], frequencies[slot * BLOCK + i]
                positions += frequency * has_positions(segment, slot)
                if live and frequency:
                    field = writer.fields[segment.new_fields[number]]
                    add_frequency(writer, field, frequency, length_of(segment.norms[number], docs[i]))
                    if is_mixed:
                        add_inflections(writer, field, frequency - written[slot * BLOCK + i])
            if live:
                append_deltas(writer.deltas, cast(u32, merge.deltas.data) + first, positions)
                if merge.reaches.size:
                    copy(reaches_of_last(writer, positions), cast(u32, merge.reaches.data) + first, positions)
                end_posting(writer, new_number(segment.renumbering, docs[i]))
            first += positions


@inline
def merge_term(merge: Merge, matched: int, writer: PostingsWriter) -> None:
    documents = written = 0
    for i in range(matched):
        segment = merge.segments[merge.on_term[i]]
        open_postings(segment.postings, segment.index, read_term_info(segment.cursor))
        documents += segment.postings.count
        written = segment.postings.written if i == 0 or segment.postings.written == written else SOMETIMES
        for slot in range(segment.postings.field_count):
            writer.fields[segment.new_fields[segment.postings.fields[slot]]].used = True
    begin_term(writer, is_dense(documents, merge.documents), written)
    for i in range(matched):
        segment = merge.segments[merge.on_term[i]]
        copy_postings(merge, segment, writer)
        if i == matched - 1:
            end_term(writer, segment.term, segment.size)
        advance(segment)


@kernel
def merge_terms(merge: Merge, writer: PostingsWriter) -> bool:
    """Merge some more terms, and say whether any may remain."""
    if not merge.started:
        for i in range(merge.count):
            start_at(merge.segments[i].cursor, merge.segments[i].index.dictionary, 0)
            advance(merge.segments[i])
        merge.started = True
    while not should_drain(writer):
        matched = find_smallest(merge)
        if matched == 0:
            return False
        merge_term(merge, matched, writer)
    return True


Inputs = Sequence[tuple[InvertedIndex, DocMap]]


def merge_text(
    inputs: Inputs, out: ContainerWriter, scratch: Callable[[], IO[bytes]], tick: Callable[[], None]
) -> None:
    """Write the text sections of the live documents. `tick` is called often, and may raise to cancel."""
    names = sorted({field.name for index, _ in inputs for field in index.fields})
    fields = []
    for name in names:
        tick()
        fields.append(_merge_norms(inputs, name, out))

    segments = MergeInput.array(len(inputs))
    for segment, (index, doc_map) in zip(segments, inputs, strict=True):
        _open_input(segment, index, doc_map, names)
    merge = Merge(pointer(segments), len(segments), sum(index.documents for index, _ in inputs))
    merge.on_term = pointer(np.empty(len(segments), np.uint32))

    def encode(writer: PostingsWriter) -> int:
        tick()
        return merge_terms(merge, writer)

    write_postings(out, inputs[-1][1].end, fields, encode, scratch)


def _merge_norms(inputs: Inputs, name: str, out: ContainerWriter) -> TextField:
    holding = [(index, doc_map) for index, doc_map in inputs if name in index.field_numbers]

    def held() -> Iterator[tuple[Array, Array]]:
        for index, doc_map in holding:
            for docs, lengths in index.norms(name).held():
                docs = doc_map.renumber(docs)
                yield docs[docs != DROPPED], lengths[docs != DROPPED]

    documents = tokens = 0
    for _, lengths in held():
        documents, tokens = documents + len(lengths), tokens + int(lengths.sum())
    widest = max((index.fields[index.field_numbers[name]] for index, _ in holding), key=attrgetter("width"))
    FieldNorms.from_held(inputs[-1][1].end, held(), documents, widest.width).write(out, name)
    return widest._replace(documents=documents, tokens=tokens)


def _open_input(segment: MergeInput, index: InvertedIndex, doc_map: DocMap, names: list[str]) -> None:
    norms = Norms.array(len(index.fields))
    for field, field_norms in zip(index.fields, norms, strict=True):
        index.norms(field.name).point(field_norms)
    segment.index, segment.norms = pointer(index.native), pointer(norms)
    segment.new_fields = pointer(np.array([names.index(field.name) for field in index.fields], np.uint16))
    segment.renumbering, segment.term = pointer(doc_map.native), pointer(index.term_buffer())
