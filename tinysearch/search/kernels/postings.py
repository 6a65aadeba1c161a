"""Reads a term's postings for a search: a block at a time, or only for given documents."""

from typing import Annotated

from tinysearch.codec.bitmaps import get_bit, rank_of
from tinysearch.codec.bitpacking import LANES, read_gaps
from tinysearch.codec.postings import (
    BLOCK,
    BLOCK_BITS,
    BLOCK_ROOM,
    NO_DOC,
    Postings,
    block_size,
    next_start,
    open_postings,
    read_docs,
)
from tinysearch.codec.terms import TermInfo
from tinysearch.native import (
    Ptr,
    Struct,
    cast,
    i32,
    inline,
    load_vector,
    popcount,
    routine,
    trailing_zeros,
    u8,
    u32,
)
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.batch import Batch, keep_if
from tinysearch.search.kernels.run import Run, SegmentView, allocate_zeros

STRIDE = BLOCK // LANES  # The documents from one pivot to the next.


class SegmentTerm(Struct):
    """A term in one segment. All the clauses that have the term share it."""

    info: TermInfo
    ordinal: int
    postings: Postings
    # Only where it is in several fields, whose frames could else be found only by walking those before:
    walked: Ptr[u8]  # By block.
    frames: Ptr[u32]  # By block, where each of its frames starts.


class PostingsCursor(Struct):
    """The block that was last probed."""

    block: int
    last: int  # The greatest document that the block could hold.
    pivots: Annotated[Ptr[u32], LANES]
    docs: Annotated[Ptr[u32], BLOCK_ROOM]


@inline
def open_term(run: Run, segment: SegmentView, term: SegmentTerm) -> None:
    """Open the postings that `term.info` points to."""
    postings = term.postings
    open_postings(postings, segment.text, term.info)
    if postings.field_count > 1:
        term.walked = allocate_zeros(run, postings.blocks)
        term.frames = cast(u32, allocate(run.arena, 4 * postings.blocks * (postings.field_count + 1)))


@routine
def walk_frames(term: SegmentTerm, block: int) -> None:
    postings = term.postings
    starts = term.frames + block * (postings.field_count + 1)
    starts[0] = postings.offsets[block]
    for slot in range(postings.field_count):
        starts[slot + 1] = next_start(postings, block, starts[slot])
    term.walked[block] = 1


@inline
def frame_start(term: SegmentTerm, block: int, slot: int) -> int:
    """Where a block's frequencies in one of the term's fields start. After the last come its documents."""
    if slot == 0:
        return term.postings.offsets[block]
    if not term.walked[block]:
        walk_frames(term, block)
    return term.frames[block * (term.postings.field_count + 1) + slot]


@inline
def read_block(term: SegmentTerm, block: int, out: Ptr[u32]) -> int:
    """`read_docs`, with no walk past the frames of many fields."""
    postings = term.postings
    if postings.field_count == 1 or postings.bitmap:
        return read_docs(postings, block, out)
    count, previous = block_size(postings, block), postings.last_docs[block - 1] if block else -1
    read_gaps(postings.data + frame_start(term, block, postings.field_count), count, previous, out)
    return count


@inline
def enter_block_of(term: SegmentTerm, cursor: PostingsCursor, doc: int) -> bool:
    """Decode the first block that could hold `doc`, if there is one."""
    postings, block = term.postings, cursor.block + 1
    while block < postings.blocks:
        passed = trailing_zeros(~(load_vector(postings.last_docs + block) < doc))
        block += passed
        if passed < LANES:
            break
    if block >= postings.blocks:
        return False
    docs = cursor.docs
    for i in range(read_block(term, block, docs), BLOCK):
        docs[i] = NO_DOC
    for i in range(LANES - 1):
        cursor.pivots[i] = docs[STRIDE * i + STRIDE - 1]
    cursor.pivots[LANES - 1] = NO_DOC  # A lone block is also probed for documents after its last.
    cursor.block, cursor.last = block, postings.last_docs[block]
    return True


@inline
def find_in_list(term: SegmentTerm, cursor: PostingsCursor, wanted: Batch, found: Batch) -> None:
    docs, pivots = cast(i32, cursor.docs), cast(i32, cursor.pivots)
    count = 0
    for i in range(wanted.count):
        doc = wanted.docs[i]
        if doc > cursor.last and not enter_block_of(term, cursor, doc):
            break
        # The pivots tell which sixteen documents it would be among.
        at = STRIDE * popcount(load_vector(pivots) < doc)
        equal = (load_vector(docs + at) == doc) | (load_vector(docs + (at + LANES)) == doc) << LANES
        found.ranks[count] = (cursor.block << BLOCK_BITS) + at + trailing_zeros(equal)
        count = keep_if(wanted, i, found, count, equal != 0)
    found.count = count


@inline
def find_in_bitmap(postings: Postings, wanted: Batch, found: Batch) -> None:
    count = 0
    for i in range(wanted.count):
        count = keep_if(wanted, i, found, count, get_bit(postings.bitmap, wanted.docs[i]))
    for i in range(count):
        found.ranks[i] = rank_of(postings.bitmap, postings.ranks, found.docs[i])
    found.count = count


@routine
def find(term: SegmentTerm, cursor: PostingsCursor, wanted: Batch, found: Batch) -> int:
    """List in `found` the wanted documents that have the term in any field, with their ranks; count them."""
    if term.postings.bitmap:
        find_in_bitmap(term.postings, wanted, found)
    else:
        find_in_list(term, cursor, wanted, found)
    return found.count
