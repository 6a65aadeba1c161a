"""Postings: one list of documents for each term, across all text fields, with a frequency for each field.

    list  = [F u16, field u16 x F]   only where the segment has several fields
            bound u8 x F
            block x B
            [bitmap, ranks]          only if dense
            [skips]                  unless the list is one block, and not dense
    block = frame of frequencies x F, [frame of gaps less one, unless dense],
            [frame of inflections x F]   only if the term is SOMETIMES written as itself
    skips = last doc u32 x B, block offset u32 x B, positions offset u32 x B, bound u8 x F x B,
            (largest frequency u32, shortest length u32) x F

A block holds 128 postings. Where F is 1 no frequency is zero, so they are stored less one.
A posting's *rank* is its place in the list. Its *inflections* are the occurrences that are written in some
other way than the term: `runs` and `running`, for `run`.
"""

from typing import Annotated

import numpy as np

from tinysearch.codec.bitmaps import build_ranks, list_members, rank_count, set_bit
from tinysearch.codec.bitpacking import (
    FRAME_BITS,
    LANES,
    frame_size,
    read_frame,
    read_gaps,
    read_value,
    write_frame,
)
from tinysearch.codec.impacts import encode_impact, impact_of
from tinysearch.codec.positions import write_positions
from tinysearch.codec.terms import (
    NEVER,
    SOMETIMES,
    Dictionary,
    DictionaryWriter,
    Stream,
    TermInfo,
    add_term,
    tell,
)
from tinysearch.errors import StorageError
from tinysearch.native import (
    Buffer,
    Failure,
    Ptr,
    Ref,
    Struct,
    append,
    append_buffer,
    append_bytes,
    cast,
    extend,
    fail,
    fill,
    i64,
    inline,
    prefetch,
    resize,
    routine,
    stack,
    u8,
    u16,
    u32,
)
from tinysearch.native.padding import MEMBER_LIST_PADDING
from tinysearch.store.container import Region, verified

BLOCK_BITS = FRAME_BITS
BLOCK = 1 << BLOCK_BITS
BLOCK_ROOM = BLOCK + MEMBER_LIST_PADDING
DENSE_SHARE = 20  # A term in more than one document in this many keeps a bitmap.
NO_DOC = (1 << 31) - 1

# They stand in for what is not stored: the fields of a segment that has one, and the skips of a short list.
LONE_FIELD = np.zeros(1, np.uint16)
LONE_OFFSET = np.zeros(1, np.uint32)
LONE_LAST_DOC = np.full(LANES, NO_DOC, np.uint32)  # Last documents are searched a vector at a time.

_too_long = Failure(lambda: StorageError("One term's list would pass 4 GB. Keep more segments."), code=2)
TOO_LONG = _too_long.code


class FieldWriter(Struct):
    """One field's share of the block being filled."""

    slope: float
    positions: bool
    used: bool  # By the term about to begin.
    impact: float
    most: int  # The term's largest frequency, and its shortest document.
    shortest: int
    frequencies: Annotated[Ptr[u32], BLOCK]
    inflections: Annotated[Ptr[u32], BLOCK]


class PostingsWriter(Struct):
    """Encodes terms in order: `begin_term`, then `add_frequency` and `end_posting`, then `end_term`."""

    documents: int
    fields: Ptr[FieldWriter]
    field_count: int
    dictionary: DictionaryWriter
    postings: Stream
    positions: Stream

    info: TermInfo
    term_fields: Ptr[u16]
    term_field_count: int
    blocks_start: int
    last_doc: int
    bitmap: Buffer
    last_docs: Buffer
    offsets: Buffer
    position_offsets: Buffer
    bounds: Buffer

    docs: Annotated[Ptr[u32], BLOCK]
    count: int
    deltas: Buffer  # The block's positions, as u32, which the caller appends.
    reaches: Buffer  # Those of the first so many deltas. The others' are 0.


@inline
def is_dense(postings: int, documents: int) -> bool:
    return postings > BLOCK and postings * DENSE_SHARE > documents


@routine
def begin_term(writer: PostingsWriter, dense: bool, written: int) -> None:
    """Begin a term that occurs only in the fields marked `used`."""
    info, out = writer.info, writer.postings.buffer
    info.documents, info.dense, info.written = 0, dense, written
    info.postings_start, info.positions_start = tell(writer.postings), tell(writer.positions)
    count = 0
    for number in range(writer.field_count):
        field = writer.fields[number]
        if field.used:
            writer.term_fields[count] = number
            count += 1
            field.used, field.most, field.shortest = False, 0, NO_DOC
    writer.term_field_count = count
    if writer.field_count > 1:
        cast(u16, extend(out, 2))[0] = count
        append_bytes(out, cast(u8, writer.term_fields), 2 * count)
    fill(extend(out, count), 0, count)
    writer.blocks_start, writer.last_doc = out.size, -1
    writer.last_docs.size = writer.offsets.size = writer.position_offsets.size = writer.bounds.size = 0
    if dense:
        size = 16 * rank_count(writer.documents)
        fill(resize(writer.bitmap, size), 0, size)


@inline
def add_frequency(writer: PostingsWriter, field: FieldWriter, frequency: int, length: int) -> None:
    field.frequencies[writer.count] = frequency
    field.impact = max(field.impact, impact_of(frequency, length, field.slope))
    field.most, field.shortest = max(field.most, frequency), min(field.shortest, length)


@inline
def add_inflections(writer: PostingsWriter, field: FieldWriter, inflections: int) -> None:
    """Only for a term that is SOMETIMES written."""
    field.inflections[writer.count] = inflections


@inline
def reaches_of_last(writer: PostingsWriter, count: int) -> Ptr[u32]:
    """Where to put the reaches of the last `count` deltas, if any is not 0."""
    missing = writer.deltas.size - writer.reaches.size
    fill(extend(writer.reaches, missing), 0, missing)
    return cast(u32, writer.reaches.data + writer.reaches.size) - count


@inline
def end_posting(writer: PostingsWriter, doc: int) -> None:
    writer.docs[writer.count] = doc
    writer.count += 1
    if writer.count == BLOCK:
        write_block(writer)


@routine
def append_u32(out: Buffer, value: int) -> None:
    if value >> 32:
        fail(TOO_LONG)
    cast(u32, extend(out, 4))[0] = value


@inline
def write_frequencies(writer: PostingsWriter) -> None:
    out, count, fields = writer.postings.buffer, writer.count, writer.term_field_count
    for slot in range(fields):
        field = writer.fields[writer.term_fields[slot]]
        if fields == 1:
            for i in range(count):
                field.frequencies[i] -= 1
        write_frame(out, field.frequencies, count)
        bound = encode_impact(field.impact)
        append(writer.bounds, bound)
        term_bounds = out.data + (writer.blocks_start - fields)
        term_bounds[slot] = max(term_bounds[slot], bound)
        fill(field.frequencies, 0, count)
        field.impact = 0


@inline
def write_docs(writer: PostingsWriter) -> None:
    docs, count, previous = writer.docs, writer.count, writer.last_doc
    writer.last_doc = docs[count - 1]
    if writer.info.dense:
        for i in range(count):
            set_bit(cast(i64, writer.bitmap.data), docs[i])
        return
    gaps = stack(u32, BLOCK)
    for i in range(count):
        gaps[i], previous = docs[i] - previous - 1, docs[i]
    write_frame(writer.postings.buffer, gaps, count)


@inline
def write_inflections(writer: PostingsWriter) -> None:
    for slot in range(writer.term_field_count):
        field = writer.fields[writer.term_fields[slot]]
        write_frame(writer.postings.buffer, field.inflections, writer.count)
        fill(field.inflections, 0, writer.count)


@routine
def write_block(writer: PostingsWriter) -> None:
    append_u32(writer.offsets, writer.postings.buffer.size - writer.blocks_start)
    append_u32(writer.position_offsets, tell(writer.positions) - writer.info.positions_start)
    write_frequencies(writer)
    write_docs(writer)
    if writer.info.written == SOMETIMES:
        write_inflections(writer)
    append_u32(writer.last_docs, writer.last_doc)
    count = writer.deltas.size >> 2
    reaches = reaches_of_last(writer, count) if writer.reaches.size else cast(u32, 0)
    write_positions(writer.positions.buffer, cast(u32, writer.deltas.data), reaches, count)
    writer.info.documents += writer.count
    writer.count = writer.deltas.size = writer.reaches.size = 0


@routine
def end_term(writer: PostingsWriter, term: Ptr[u8], size: int) -> None:
    """End the term. One that was given no postings leaves no trace."""
    info, out = writer.info, writer.postings.buffer
    if writer.count:
        write_block(writer)
    if info.documents == 0:
        out.size = info.postings_start - writer.postings.drained
        return
    if info.dense:
        append_buffer(out, writer.bitmap)
        ranks = rank_count(writer.documents)
        build_ranks(cast(i64, writer.bitmap.data), ranks, cast(u32, extend(out, 4 * ranks)))
    if info.dense or info.documents > BLOCK:
        append_buffer(out, writer.last_docs)
        append_buffer(out, writer.offsets)
        append_buffer(out, writer.position_offsets)
        append_buffer(out, writer.bounds)
        for slot in range(writer.term_field_count):
            append_u32(out, writer.fields[writer.term_fields[slot]].most)
            append_u32(out, writer.fields[writer.term_fields[slot]].shortest)
    info.postings_size = tell(writer.postings) - info.postings_start
    info.positions_size = tell(writer.positions) - info.positions_start
    add_term(writer.dictionary, term, size, info)


class TextIndex(Struct):
    """A segment's text structures, as kernels read them."""

    documents: int
    dictionary: Dictionary
    postings: Ref[Region]
    positions: Ref[Region]
    field_count: int
    has_positions: Ptr[u8]  # For each field.
    longest_term: int


class Postings(Struct):
    """One term's list. Its fields are numbered by *slot*: `fields[slot]` is the segment's number for one."""

    count: int
    blocks: int
    written: int
    fields: Ptr[u16]
    field_count: int
    bounds: Ptr[u8]
    data: Ptr[u8]
    bitmap: Ptr[i64]  # Null unless dense.
    ranks: Ptr[u32]
    last_docs: Ptr[u32]
    offsets: Ptr[u32]
    position_offsets: Ptr[u32]
    block_bounds: Ptr[u8]
    extremes: Ptr[u32]  # Null for a short list.
    positions_start: int
    positions_size: int  # Zero for a spelling, which has no positions in any field.


@inline
def prefetch_postings(index: TextIndex, info: TermInfo) -> None:
    start = index.postings.chunks.data + (index.postings.start + info.postings_start)
    prefetch(start)
    prefetch(start + (info.postings_size - 1))


@inline
def set_count(postings: Postings, count: int) -> None:
    postings.count, postings.blocks = count, (count + BLOCK - 1) >> BLOCK_BITS


@routine
def open_postings(postings: Postings, index: TextIndex, info: TermInfo) -> None:
    start = verified(index.postings, info.postings_start, info.postings_size)
    set_count(postings, info.documents)
    blocks, postings.written = postings.blocks, info.written
    postings.positions_start, postings.positions_size = info.positions_start, info.positions_size
    postings.field_count, postings.fields, postings.bounds = 1, cast(u16, LONE_FIELD), start
    if index.field_count > 1:
        postings.field_count, postings.fields = cast(u16, start)[0], cast(u16, start) + 1
        postings.bounds = cast(u8, postings.fields + postings.field_count)
    postings.data = postings.bounds + postings.field_count
    postings.bitmap = cast(i64, 0)
    if blocks == 1 and not info.dense:
        postings.last_docs = cast(u32, LONE_LAST_DOC)
        postings.offsets = postings.position_offsets = cast(u32, LONE_OFFSET)
        postings.block_bounds, postings.extremes = postings.bounds, cast(u32, 0)
        return
    # The tables are found from the end of the list, backwards.
    postings.extremes = cast(u32, start + info.postings_size) - 2 * postings.field_count
    postings.block_bounds = cast(u8, postings.extremes) - blocks * postings.field_count
    postings.position_offsets = cast(u32, postings.block_bounds) - blocks
    postings.offsets = postings.position_offsets - blocks
    postings.last_docs = postings.offsets - blocks
    if info.dense:
        postings.ranks = postings.last_docs - rank_count(index.documents)
        postings.bitmap = cast(i64, postings.ranks) - 2 * rank_count(index.documents)


@inline
def block_size(postings: Postings, block: int) -> int:
    return min(BLOCK, postings.count - (block << BLOCK_BITS))


@routine
def read_docs(postings: Postings, block: int, out: Ptr[u32]) -> int:
    """Decode a block's documents into `out`, which has BLOCK_ROOM. Return how many there are."""
    count = block_size(postings, block)
    previous = postings.last_docs[block - 1] if block else -1
    if postings.bitmap:
        list_members(postings.bitmap, previous + 1, count, out)
        return count
    start = postings.offsets[block]
    for _ in range(postings.field_count):
        start = next_start(postings, block, start)
    read_gaps(postings.data + start, count, previous, out)
    return count


@inline
def next_start(postings: Postings, block: int, start: int) -> int:
    """A block's first frame starts at `offsets[block]`. Given where one starts, say where the next does."""
    return start + frame_size(postings.data + start, block_size(postings, block))


@inline
def least_frequency(postings: Postings) -> int:
    """What a list's frequencies are stored less."""
    return 1 if postings.field_count == 1 else 0


@inline
def read_frequencies(postings: Postings, block: int, start: int, out: Ptr[u32]) -> None:
    read_frame(postings.data + start, block_size(postings, block), least_frequency(postings), out)


@inline
def read_frequency(postings: Postings, rank: int, start: int) -> int:
    count = block_size(postings, rank >> BLOCK_BITS)
    return read_value(postings.data + start, count, rank & (BLOCK - 1)) + least_frequency(postings)


@inline
def inflections_of(postings: Postings, block: int, slot: int) -> Ptr[u8]:
    start = postings.offsets[block]
    for _ in range(postings.field_count + (0 if postings.bitmap else 1) + slot):
        start = next_start(postings, block, start)
    return postings.data + start


@inline
def read_inflections(postings: Postings, rank: int, slot: int) -> int:
    """One posting's, for a term that is SOMETIMES written."""
    block = rank >> BLOCK_BITS
    return read_value(inflections_of(postings, block, slot), block_size(postings, block), rank & (BLOCK - 1))


@routine
def read_written(postings: Postings, block: int, slot: int, out: Ptr[u32]) -> None:
    """As `read_frequencies`, but of the occurrences that are written as the term itself. Some may be 0."""
    count, start = block_size(postings, block), postings.offsets[block]
    if postings.written == NEVER:
        fill(out, 0, count)
        return
    for _ in range(slot):
        start = next_start(postings, block, start)
    read_frequencies(postings, block, start, out)
    if postings.written == SOMETIMES:
        inflections = stack(u32, BLOCK)
        read_frame(inflections_of(postings, block, slot), count, 0, inflections)
        for i in range(count):
            out[i] -= inflections[i]


@inline
def block_positions(postings: Postings, index: TextIndex, block: int) -> Ptr[u8]:
    """The first frame of a block's positions."""
    start = postings.position_offsets[block]
    end = postings.position_offsets[block + 1] if block + 1 < postings.blocks else postings.positions_size
    return verified(index.positions, postings.positions_start + start, end - start)
