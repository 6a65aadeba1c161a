"""The state of one query's evaluation, and the steps that every kind of pass shares."""

from typing import Annotated

from tinysearch.codec.bitmaps import get_bit, places_of_bits, set_bit
from tinysearch.codec.bitpacking import LANES
from tinysearch.codec.postings import BLOCK
from tinysearch.native import (
    Buffer,
    Ptr,
    Ref,
    Struct,
    cast,
    extend,
    f64,
    i64,
    inline,
    load_vector,
    permute,
    popcount,
    routine,
    store_vector,
    u32,
)
from tinysearch.search.kernels.collector import Collector, offer, raise_threshold
from tinysearch.search.kernels.formula import Corpus, SegmentView
from tinysearch.search.kernels.sources import Batch, Source, find

# What a run is for: the best k; the set of matches with scores, or without; a count; its terms' frequencies.
RANK, SCORE, MATCH, COUNT, FREQUENCIES = 0, 1, 2, 3, 4
REJECTED = -1e300  # The score of a candidate that is to be dropped.


class Request(Struct):
    """How a query's clauses combine."""

    corpus: Ref[Corpus]
    minimum: int  # Of the optional clauses that must match.
    best: int  # Whether the highest optional clause gives the score, rather than their sum.
    slop: int  # If not negative, the terms that must match form a phrase.


class Matches(Struct):
    """A set of documents across the corpus, which can serve as a clause of another query."""

    bitmap: Buffer
    ranks: Buffer
    scores: Buffer  # By rank; empty if there are none.
    ceiling: float  # What no document could exceed, whichever documents there are.


class Plan(Struct):
    """A query's sources in one segment. Each list ends where the next starts."""

    segment: Ref[SegmentView]
    required: Ptr[Source]  # Rarest first.
    excluded: Ptr[Source]
    optional: Ptr[Source]  # Rare ones with high bounds first.
    end: Ptr[Source]
    untried: Ptr[Source]  # The first optional source that has not led a pass.
    required_bound: float
    done: bool


class Run(Struct):
    """One thread's working memory, kept between queries."""

    output: Buffer
    matches: Ref[Matches]
    goal: int
    request: Ref[Request]
    count: int
    ceiling: float  # The sum of what each clause could give any document at all.

    clauses: int
    prefixes: int
    bitmaps: Buffer  # One for each prefix.
    sources: Buffer  # By clause, then by segment.
    arranged: Buffer  # The same by segment, in each plan's order.
    cursors: Buffer  # By clause. The segments take turns with them.
    plans: Buffer
    order: Buffer  # Sort keys while planning, and then a scratch bitmap.
    scratch: Buffer

    candidates: Ref[Batch]
    found: Ref[Batch]
    batches: Annotated[Ptr[Batch], 2]
    scores: Annotated[Ptr[f64], BLOCK]  # By slot.
    matched: Annotated[Ptr[u32], BLOCK]  # By slot: how many optional sources have the document.
    window: Buffer
    collector: Collector


@routine
def drop_hopeless_of_all(run: Run, needed: float) -> int:
    """`drop_hopeless` where none has been dropped yet, so that slots are places and eight can go at once."""
    candidates, scores = run.candidates, run.scores
    for i in range(candidates.count, (candidates.count + LANES - 1) & -LANES):
        scores[i] = REJECTED
    kept = 0
    for i in range(0, candidates.count, LANES):
        passing = (load_vector(scores + i) >= needed) | (load_vector(scores + (i + 4)) >= needed) << 4
        store_vector(
            candidates.docs + kept, permute(load_vector(candidates.docs + i), places_of_bits(passing))
        )
        store_vector(candidates.slots + kept, places_of_bits(passing) + i)
        kept += popcount(passing)
    candidates.count = kept
    return kept


@routine
def drop_hopeless(run: Run, needed: float) -> int:
    """Keep the candidates that score at least `needed`; return how many remain."""
    candidates = run.candidates
    kept = 0
    for i in range(candidates.count):
        slot = candidates.slots[i]
        # Write, then advance conditionally: a branch here would be mispredicted half the time.
        candidates.docs[kept], candidates.slots[kept] = candidates.docs[i], slot
        kept += run.scores[slot] >= needed
    candidates.count = kept
    return kept


@inline
def require(run: Run, source: Source) -> int:
    """Keep the candidates that the source has, now with its ranks; return how many remain."""
    find(source, run.candidates, run.found)
    run.candidates, run.found = run.found, run.candidates
    return run.candidates.count


@routine
def exclude(run: Run, plan: Plan) -> None:
    for i in range(plan.optional - plan.excluded):
        find(plan.excluded[i], run.candidates, run.found)
        for j in range(run.found.count):
            run.scores[run.found.slots[j]] = REJECTED
        drop_hopeless(run, 0.0)


@routine
def collect(run: Run, plan: Plan, minimum: int) -> None:
    """Take the live candidates that match at least `minimum` of the optional sources."""
    candidates, segment = run.candidates, plan.segment
    for i in range(candidates.count):
        doc, slot = candidates.docs[i], candidates.slots[i]
        if (minimum and run.matched[slot] < minimum) or (segment.live and not get_bit(segment.live, doc)):
            continue
        run.count += 1
        if run.goal == RANK:
            offer(run.collector, run.scores[slot], segment.base + doc)
        elif run.goal != COUNT:
            set_bit(cast(i64, run.matches.bitmap.data), segment.base + doc)
            if run.goal == SCORE:
                cast(f64, extend(run.matches.scores, 8))[0] = run.scores[slot]
    if run.goal == RANK:
        raise_threshold(run.collector)
