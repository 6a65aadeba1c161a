"""A source is one clause in one segment. It lists its documents, or finds given ones, by the batch."""

from typing import Annotated

from tinysearch.codec.bitmaps import get_bit, list_members, rank_of
from tinysearch.codec.bitpacking import LANES
from tinysearch.codec.impacts import decode_impact
from tinysearch.codec.norms import gather_lengths
from tinysearch.codec.positions import FrameCursor
from tinysearch.codec.postings import (
    BLOCK,
    BLOCK_BITS,
    BLOCK_ROOM,
    NO_DOC,
    Postings,
    block_size,
    next_start,
    read_docs,
    read_frequencies,
    read_frequency,
)
from tinysearch.codec.terms import TermInfo
from tinysearch.native import (
    Ptr,
    Ref,
    Struct,
    cast,
    f64,
    i32,
    inline,
    lane_numbers,
    load_vector,
    popcount,
    prefetch,
    routine,
    stack,
    store_vector,
    trailing_zeros,
    u8,
    u32,
)
from tinysearch.search.kernels.conditions import Condition, keep_passing, list_passing
from tinysearch.search.kernels.formula import FieldScorer, Scorer, damped, normalised, on_grid, saturated

TERM, SET, CONDITION, PREFIX = 1, 2, 3, 4
SHOULD, MUST, FILTER, MUST_NOT = 0, 1, 2, 3
ROUNDING_ROOM = 1 + 1e-9  # Keeps a bound above what it bounds, however each is rounded.
STRIDE = BLOCK // LANES  # The documents from one pivot to the next.


class Batch(Struct):
    """Up to BLOCK documents, ascending. Each keeps its first place, its *slot*, as others are dropped."""

    count: int
    docs: Annotated[Ptr[u32], BLOCK_ROOM]
    slots: Annotated[Ptr[u32], BLOCK + LANES]
    ranks: Annotated[Ptr[u32], BLOCK]  # In the source that last listed or found them.
    values: Annotated[Ptr[f64], BLOCK]  # What that source makes of each: its t, then its score.


class Cursor(Struct):
    """A clause's working memory during one pass over a segment."""

    block: int
    last: int  # The greatest document that the block could hold.
    at: int  # In a sweep, the batch's next document. In a phrase, the word's next place.
    batch: Batch
    pivots: Annotated[Ptr[u32], LANES]
    # For phrases:
    ranks: Annotated[Ptr[u32], BLOCK]  # By slot.
    positions_block: int
    starts: Annotated[Ptr[u32], BLOCK + LANES]
    frames: FrameCursor


class Source(Struct):
    kind: int
    occur: int
    postings: Postings  # A set uses count, blocks, bitmap and ranks; a condition count and blocks.
    cursor: Ref[Cursor]
    scored: bool
    weight: float
    grid: float
    bound: float  # The most that it gives any document.
    rest: float  # The most that it and the optional sources after it give together.
    # A term:
    term: Ptr[u8]
    size: int
    holders: int  # Its document frequency if that is given, else -1.
    term_block: int
    entry: TermInfo
    scorer: Ref[Scorer]
    fields: Ptr[FieldScorer]
    partial: bool  # It also occurs in fields that are not searched.
    ordinal: int
    place: int  # In the query.
    # A set gives weight * scores[rank] + constant:
    scores: Ptr[f64]
    constant: float
    condition: Ref[Condition]


@inline
def in_fours(count: int) -> int:
    """Round up to whole vectors of floats. Junk in spare lanes costs less than a loop for the rest."""
    return (count + 3) & ~3


@inline
def rewind(source: Source) -> None:
    cursor = source.cursor
    cursor.block = cursor.last = cursor.positions_block = -1


@inline
def score_of(source: Source, t: float) -> float:
    saturation = saturated(source.scorer, damped(t) if source.scorer.logarithmic else t)
    return on_grid(source.weight * min(saturation, source.scorer.ceiling), source.grid)


@routine
def bound_of(source: Source, impacts: Ptr[u8]) -> float:
    """The most that a term scores in postings with these stored impacts, one for each of its fields."""
    t = 0.0
    for slot in range(source.postings.field_count):
        t += source.fields[source.postings.fields[slot]].impact_scale * decode_impact(impacts[slot])
    return score_of(source, t * ROUNDING_ROOM)


@routine
def term_bound(source: Source) -> float:
    """The most that a term scores in the segment. Where all its documents tie, it is exactly their score."""
    postings, bound = source.postings, bound_of(source, source.postings.bounds)
    if not postings.extremes:
        return bound
    t = 0.0
    for slot in range(postings.field_count):
        field = source.fields[postings.fields[slot]]
        if field.weight > 0:
            t += normalised(field, postings.extremes[2 * slot], postings.extremes[2 * slot + 1])
    return min(bound, score_of(source, t))


@inline
def gather_frequencies(postings: Postings, batch: Batch, slot: int, starts: Ptr[u32], out: Ptr[u32]) -> None:
    """The batch's frequencies in one field, by rank. `starts` carries each one's frame from slot to slot."""
    if postings.field_count == 1:
        for i in range(batch.count):
            prefetch(postings.data + postings.offsets[batch.ranks[i] >> BLOCK_BITS])
        for i in range(batch.count):
            out[i] = read_frequency(postings, batch.ranks[i], postings.offsets[batch.ranks[i] >> BLOCK_BITS])
        return
    for i in range(batch.count):
        block = batch.ranks[i] >> BLOCK_BITS
        starts[i] = next_start(postings, block, starts[i]) if slot else postings.offsets[block]
        out[i] = read_frequency(postings, batch.ranks[i], starts[i])


@routine
def weigh(source: Source, batch: Batch, block: int, out: Ptr[f64]) -> None:
    """Write the term's t in each document. `block` is the one that the batch holds whole, or else -1."""
    postings, count = source.postings, batch.count
    frequencies, lengths, starts = stack(i32, BLOCK), stack(i32, BLOCK), stack(u32, BLOCK)
    start, is_first = 0, True
    for slot in range(postings.field_count):
        if block >= 0:
            start = next_start(postings, block, start) if slot else postings.offsets[block]
            read_frequencies(postings, block, start, cast(u32, frequencies))
        else:
            gather_frequencies(postings, batch, slot, starts, cast(u32, frequencies))
        field = source.fields[postings.fields[slot]]
        if field.weight > 0:
            gather_lengths(field.norms, batch.docs, count, lengths)
            for i in range(in_fours(count)):
                out[i] = normalised(field, frequencies[i], lengths[i]) + (0.0 if is_first else out[i])
            is_first = False


@routine
def score(source: Source, batch: Batch, block: int, out: Ptr[f64]) -> None:
    """Write the source's score in each document. `block` is as for `weigh`."""
    weight, grid = source.weight, source.grid
    if source.kind == SET:
        for i in range(batch.count):
            own = source.scores[batch.ranks[i]] if source.scores else 0.0
            out[i] = on_grid(weight * own + source.constant, grid)
        return
    weigh(source, batch, block, out)
    for i in range(batch.count if source.scorer.logarithmic else 0):
        out[i] = damped(out[i])
    for i in range(in_fours(batch.count)):
        out[i] = on_grid(weight * saturated(source.scorer, out[i]), grid)


@routine
def keep_weightier(batch: Batch, least: float) -> None:
    """Keep the documents whose value exceeds `least`."""
    kept = 0
    for i in range(batch.count):
        # Write, then advance conditionally: a branch here would be mispredicted half the time.
        batch.docs[kept], batch.slots[kept], batch.ranks[kept] = batch.docs[i], batch.slots[i], batch.ranks[i]
        kept += batch.values[i] > least
    batch.count = kept


@inline
def number_from(first: int, count: int, out: Ptr[u32]) -> None:
    for i in range(0, count, LANES):
        store_vector(out + i, lane_numbers() + (first + i))


@inline
def first_rank(source: Source, block: int) -> int:
    return (block << BLOCK_BITS) + (source.postings.ranks[0] if source.kind == SET else 0)


@routine
def list_block(source: Source, block: int, batch: Batch) -> int:
    """Fill the batch from a block; a set's blocks must be taken in turn. Return the `block` for `score`."""
    postings = source.postings
    count = batch.count = block_size(postings, block)
    if source.kind == TERM:
        read_docs(postings, block, batch.docs)
    elif source.kind == CONDITION:
        list_passing(source.condition, block << BLOCK_BITS, count, batch.docs)
    else:
        list_members(postings.bitmap, source.cursor.last + 1, count, batch.docs)
        source.cursor.last = batch.docs[count - 1]
    number_from(0, count, batch.slots)
    number_from(first_rank(source, block), count, batch.ranks)
    if not source.partial:
        return block
    weigh(source, batch, block, batch.values)
    keep_weightier(batch, 0.0)
    return -1


@inline
def enter_block_of(postings: Postings, cursor: Cursor, doc: int) -> bool:
    """Decode the first block that could hold `doc`, if there is one."""
    block = cursor.block + 1
    while block < postings.blocks:
        passed = trailing_zeros(~(load_vector(postings.last_docs + block) < doc))
        block += passed
        if passed < LANES:
            break
    if block >= postings.blocks:
        return False
    docs = cursor.batch.docs
    for i in range(read_docs(postings, block, docs), BLOCK):
        docs[i] = NO_DOC
    for i in range(LANES - 1):
        cursor.pivots[i] = docs[STRIDE * i + STRIDE - 1]
    cursor.pivots[LANES - 1] = NO_DOC  # A lone block is also probed for documents after its last.
    cursor.block, cursor.last = block, postings.last_docs[block]
    return True


@inline
def find_in_list(source: Source, wanted: Batch, found: Batch) -> None:
    cursor = source.cursor
    docs, pivots = cast(i32, cursor.batch.docs), cast(i32, cursor.pivots)
    count = 0
    for i in range(wanted.count):
        doc = wanted.docs[i]
        if doc > cursor.last and not enter_block_of(source.postings, cursor, doc):
            break
        # The pivots tell which sixteen documents it would be among.
        at = STRIDE * popcount(load_vector(pivots) < doc)
        equal = (load_vector(docs + at) == doc) | (load_vector(docs + (at + LANES)) == doc) << LANES
        found.slots[count], found.ranks[count] = i, (cursor.block << BLOCK_BITS) + at + trailing_zeros(equal)
        count += equal != 0
    found.count = count


@inline
def find_in_bitmap(postings: Postings, wanted: Batch, found: Batch) -> None:
    count = 0
    for i in range(wanted.count):
        found.slots[count] = i
        count += get_bit(postings.bitmap, wanted.docs[i])
    for i in range(count):
        found.ranks[i] = rank_of(postings.bitmap, postings.ranks, wanted.docs[found.slots[i]])
    found.count = count


@routine
def find(source: Source, wanted: Batch, found: Batch) -> None:
    """List in `found` the wanted documents that the source has. Over a pass, documents must ascend."""
    if source.kind == CONDITION:
        found.count = keep_passing(source.condition, wanted.docs, wanted.count, found.slots)
    elif source.postings.bitmap:
        find_in_bitmap(source.postings, wanted, found)
    else:
        find_in_list(source, wanted, found)
    for i in range(found.count):  # So far, `slots` holds places in `wanted`.
        found.docs[i], found.slots[i] = wanted.docs[found.slots[i]], wanted.slots[found.slots[i]]
    if source.partial:
        weigh(source, found, -1, found.values)
        keep_weightier(found, 0.0)
