"""The scorer of one term in the searched fields."""

from tinysearch.codec.bitmaps import bitmap_words, count_common, get_bit
from tinysearch.codec.impacts import decode_impact
from tinysearch.codec.norms import gather_lengths
from tinysearch.codec.postings import (
    BLOCK,
    BLOCK_BITS,
    block_size,
    read_frequencies,
    read_frequency,
    read_inflections,
    read_written,
)
from tinysearch.codec.terms import ALWAYS, SOMETIMES
from tinysearch.native import (
    Ptr,
    Ref,
    Struct,
    cast,
    i32,
    inline,
    load_vector,
    prefetch,
    routine,
    size_of,
    stack,
    trailing_zeros,
    u8,
    u32,
)
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.batch import NO_THRESHOLD, Batch, begin_batch, keep_values_from
from tinysearch.search.kernels.deadline import check_time
from tinysearch.search.kernels.formula import (
    COUNT_SLOTS,
    ROUNDING_ROOM,
    TINY,
    FieldScorer,
    SimilarityScorer,
    in_fours,
    normalised,
    score_all,
    score_of,
)
from tinysearch.search.kernels.postings import PostingsCursor, SegmentTerm, find, frame_start, read_block
from tinysearch.search.kernels.scorer import TERM, Scorer, set_cost

IMPACTS_A_VECTOR = 32
SCATTERED = -1  # In place of a block's number, for documents that are not all of one block.


class TermField(Struct):
    """A searched field that the term occurs in."""

    scorer: Ref[FieldScorer]
    slot: int  # Among the term's fields.


class TermScorer(Struct):
    scorer: Scorer
    term: Ref[SegmentTerm]
    similarity: Ref[SimilarityScorer]
    weight: float  # boost * idf * gain.
    grid: float
    fields: Ptr[TermField]
    field_count: int
    uninflected: bool  # It leaves out the occurrences that are written in another way than the term.
    partial: bool  # Some postings may not count, for that or for being in fields that are not searched.
    cursor: Ref[PostingsCursor]
    block: int  # The one that was listed last.
    hopeless: int  # An impact that was too low. The threshold never falls, so it stays so.


@routine
def choose_fields(
    scorer: TermScorer, term: SegmentTerm, similarity: SimilarityScorer, as_written: bool
) -> None:
    """Make it the scorer of this open term. Its cost is 0 unless the term occurs in a searched field."""
    postings, searched = term.postings, similarity.segments[scorer.scorer.segment.number]
    most = min(searched.count, postings.field_count)
    fields = cast(TermField, allocate(scorer.scorer.run.arena, most * size_of(TermField)))
    count = slot = 0
    for i in range(searched.count):
        while slot + 1 < postings.field_count and postings.fields[slot] < searched.fields[i].number:
            slot += 1
        if postings.fields[slot] == searched.fields[i].number:
            fields[count].scorer, fields[count].slot = searched.fields[i], slot
            count += 1
    scorer.scorer.kind, scorer.term, scorer.similarity = TERM, term, similarity
    scorer.fields, scorer.field_count, scorer.partial = fields, count, count < postings.field_count
    scorer.uninflected = as_written and postings.written != ALWAYS
    scorer.partial |= scorer.uninflected
    set_cost(scorer.scorer, postings.count if count else 0)


@inline
def rewind_term(scorer: TermScorer) -> None:
    scorer.cursor.block = scorer.cursor.last = scorer.block = -1
    scorer.hopeless = 0


@inline
def term_score(scorer: TermScorer, t: float) -> float:
    return score_of(scorer.similarity, scorer.weight, scorer.grid, t)


@inline
def most_t(scorer: TermScorer, impacts: Ptr[u8]) -> float:
    """The greatest t in postings with these stored impacts, one for each of the term's fields."""
    t = 0.0
    for i in range(scorer.field_count):
        t += scorer.fields[i].scorer.impact_scale * decode_impact(impacts[scorer.fields[i].slot])
    return t * ROUNDING_ROOM


@routine
def set_weight(scorer: TermScorer, weight: float, grid: float) -> None:
    """Set the bound too. Where all the term's documents tie, that is exactly their score."""
    postings = scorer.term.postings
    t = most_t(scorer, postings.bounds)
    if postings.extremes:
        extreme = 0.0
        for i in range(scorer.field_count):
            field, slot = scorer.fields[i].scorer, scorer.fields[i].slot
            extreme += normalised(field, postings.extremes[2 * slot], postings.extremes[2 * slot + 1])
        t = min(t, extreme)
    scorer.weight, scorer.grid = weight, grid
    scorer.scorer.bound = term_score(scorer, t)


@inline
def gather_frequencies(term: SegmentTerm, batch: Batch, slot: int, out: Ptr[u32]) -> None:
    postings, starts = term.postings, stack(u32, BLOCK)
    for i in range(batch.count):
        starts[i] = frame_start(term, batch.ranks[i] >> BLOCK_BITS, slot)
        prefetch(postings.data + starts[i])
    for i in range(batch.count):
        out[i] = read_frequency(postings, batch.ranks[i], starts[i])


@routine
def take_off_inflections(term: SegmentTerm, batch: Batch, slot: int, frequencies: Ptr[u32]) -> None:
    for i in range(batch.count):
        frequencies[i] -= (
            read_inflections(term.postings, batch.ranks[i], slot)
            if term.postings.written == SOMETIMES
            else frequencies[i]
        )


@routine
def weigh(scorer: TermScorer, batch: Batch, block: int) -> None:
    """Make each document's value its t. The batch is all of `block`, or else SCATTERED and has ranks."""
    term, count, values = scorer.term, batch.count, batch.values
    frequencies, lengths = stack(i32, BLOCK), stack(i32, BLOCK)
    for place in range(scorer.field_count):
        field, slot = scorer.fields[place].scorer, scorer.fields[place].slot
        if block == SCATTERED:
            gather_frequencies(term, batch, slot, cast(u32, frequencies))
            if scorer.uninflected:
                take_off_inflections(term, batch, slot, cast(u32, frequencies))
        elif scorer.uninflected:
            read_written(term.postings, block, slot, cast(u32, frequencies))
        else:
            read_frequencies(term.postings, block, frame_start(term, block, slot), cast(u32, frequencies))
        gather_lengths(field.norms, batch.docs, frequencies, count, lengths)
        for i in range(in_fours(count)):
            values[i] = normalised(field, frequencies[i], lengths[i]) + (values[i] if place else 0.0)


@routine
def score_term(scorer: TermScorer, batch: Batch, block: int) -> None:
    """Keep the documents that have the term in a searched field, and score them. See `weigh`."""
    weigh(scorer, batch, block)
    if scorer.partial:
        keep_values_from(batch, TINY)
    if scorer.scorer.scored:
        score_all(scorer.similarity, scorer.weight, scorer.grid, batch.values, batch.count)


@inline
def probe_term(scorer: TermScorer, wanted: Batch, found: Batch) -> None:
    if find(scorer.term, scorer.cursor, wanted, found) and (scorer.scorer.scored or scorer.partial):
        score_term(scorer, found, SCATTERED)


@inline
def next_above(impacts: Ptr[u8], block: int, blocks: int, hopeless: int) -> int:
    """The first block from this one whose impact is above `hopeless`; `blocks` or more if there is none."""
    while block < blocks:
        passed = trailing_zeros(~(load_vector(impacts + block) - 1 < hopeless))
        block += passed
        if passed < IMPACTS_A_VECTOR:
            break
    return block


@routine
def list_term(scorer: TermScorer, batch: Batch, needed: float) -> bool:
    """List the next block whose bound reaches `needed`, if there is one."""
    check_time(scorer.scorer.run.deadline)
    postings, block = scorer.term.postings, scorer.block + 1
    while True:
        if scorer.hopeless:
            block = next_above(postings.block_bounds, block, postings.blocks, scorer.hopeless)
        if block >= postings.blocks:
            return False
        impacts = postings.block_bounds + block * postings.field_count
        t = most_t(scorer, impacts)
        bound = min(term_score(scorer, t), scorer.scorer.bound) if scorer.scorer.scored else 0.0
        if t > 0 and bound >= needed:
            break
        if postings.field_count == 1:
            scorer.hopeless = impacts[0]
        block += 1
    scorer.block, scorer.scorer.block_bound = block, bound
    begin_batch(batch, read_block(scorer.term, block, batch.docs))
    return True


@inline
def rank_listed(scorer: TermScorer, batch: Batch) -> None:
    for i in range(batch.count):
        batch.ranks[i] = (scorer.block << BLOCK_BITS) + batch.slots[i]


@inline
def finish_term(scorer: TermScorer, batch: Batch) -> None:
    if not (scorer.scorer.scored or scorer.partial):
        return
    if batch.count == block_size(scorer.term.postings, scorer.block):
        score_term(scorer, batch, scorer.block)
    else:
        rank_listed(scorer, batch)
        score_term(scorer, batch, SCATTERED)


@routine
def count_live(scorer: TermScorer, batch: Batch) -> int:
    """How many live documents have the term in a searched field."""
    term, segment, live = scorer.term, scorer.scorer.segment, scorer.scorer.segment.live
    if not scorer.scorer.cost or not (live or scorer.partial):
        return scorer.scorer.cost
    # A term and its count share one word, which other threads can then only read or replace whole.
    remembered = scorer.similarity.segments[segment.number].counted + (
        (2 * term.ordinal + scorer.uninflected) & (COUNT_SLOTS - 1)
    )
    word = remembered[0]
    if word >> 32 == term.ordinal + 1:
        return word & 0xFFFFFFFF
    count = 0
    if term.postings.bitmap and not scorer.partial:
        count = count_common(term.postings.bitmap, live, bitmap_words(segment.text.documents))
    else:
        scorer.block, scorer.hopeless = -1, 0
        while list_term(scorer, batch, NO_THRESHOLD):
            if scorer.partial:
                score_term(scorer, batch, scorer.block)
            for i in range(batch.count):
                count += get_bit(live, batch.docs[i]) if live else 1
    remembered[0] = (term.ordinal + 1) << 32 | count
    return count
