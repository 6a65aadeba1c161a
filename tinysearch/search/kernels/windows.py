"""A pass led by many optional clauses at once, a window of documents at a time.

The *essential* clauses add their scores into an array. The others, which together cannot reach the threshold,
are probed for the documents that may still get there.
"""

from typing import Annotated

from tinysearch.codec.postings import BLOCK, NO_DOC
from tinysearch.native import (
    Ptr,
    Struct,
    cast,
    extend,
    f64,
    fill,
    float_bits,
    i64,
    inline,
    load_vector,
    routine,
    size_of,
    trailing_zeros,
    u32,
)
from tinysearch.search.kernels.batch import keep_if
from tinysearch.search.kernels.clauses import CompoundScorer
from tinysearch.search.kernels.compound import apply_clauses, drop_unmatched, rewind
from tinysearch.search.kernels.passes import Pass, collect
from tinysearch.search.kernels.run import RANK, Run
from tinysearch.search.kernels.scorer import Scorer
from tinysearch.search.kernels.streams import next_batch, open_stream

WINDOW = 1 << 14
FIRST_WINDOW = 256  # Nothing is pruned until a window has set a threshold.
STEP = 32  # Scores compared with the threshold at a time.
# Clauses are left to be probed only while they could give this share of the threshold. With all of it, nearly
# every document would stay a candidate, and probing costs more than adding.
PROBED_SHARE = 0.6
# The bits of -0.0, which adding any score, even 0.0, makes positive. So the scores also tell which documents
# match, and no second array is written for each posting.
UNTOUCHED = -(1 << 63)


class Window(Struct):
    """Between windows, all scores are untouched and all counts zero."""

    scores: Annotated[Ptr[f64], WINDOW]
    matched: Annotated[Ptr[u32], WINDOW]  # Kept only where several clauses must match.
    start: int
    last: int  # No later place is touched.


@inline
def clear_scores(window: Window, count: int) -> None:
    for i in range(count):
        cast(i64, window.scores)[i] = UNTOUCHED
    window.last = 0


@inline
def window_of(run: Run) -> Window:
    if not run.window.size:
        fill(extend(run.window, size_of(Window)), 0, size_of(Window))
        clear_scores(cast(Window, run.window.data)[0], WINDOW)
    return cast(Window, run.window.data)[0]


@inline
def accumulate(scorer: Scorer, window: Window, stop: int, counts: bool) -> int:
    """Add the scorer's scores for the documents before `stop`. Return its next document."""
    stream, batch, start = scorer.stream, scorer.stream.batch, window.start
    while stream.at < batch.count or next_batch(scorer):
        if batch.docs[stream.at] >= stop:
            return batch.docs[stream.at]
        end = batch.count
        if batch.docs[end - 1] >= stop:
            end = stream.at
            while batch.docs[end] < stop:
                end += 1
        for i in range(stream.at, end):
            window.scores[batch.docs[i] - start] += batch.values[i]
        if counts:
            for i in range(stream.at, end):
                window.matched[batch.docs[i] - start] += 1
        window.last = max(window.last, batch.docs[end - 1] - start)
        stream.at = end
    return NO_DOC


@routine
def finish_batch(plan: Pass, node: CompoundScorer, essential: int) -> None:
    """Probe the lead's other clauses for the candidates in its frame, then the pass's, and collect them."""
    others, candidates = plan.others, node.frame.candidates
    needed = node.scorer.run.collector.threshold
    if node.minimum > 1:
        drop_unmatched(node.frame, node.minimum - (node.count - essential))
    if candidates.count and apply_clauses(node, essential, node.count, needed - others.scorer.bound):
        for i in range(candidates.count):
            keep_if(candidates, i, others.frame.candidates, i, True)
            others.frame.scores[candidates.slots[i]] = node.frame.scores[candidates.slots[i]]
        others.frame.candidates.count = candidates.count
        if apply_clauses(others, 0, others.count, needed):
            collect(plan)


@inline
def harvest(plan: Pass, node: CompoundScorer, window: Window, essential: int) -> None:
    """Make batches of the window's documents that may reach the threshold, and finish each."""
    frame, collector = node.frame, node.scorer.run.collector
    bits = cast(i64, window.scores)  # Which order as the scores do, with untouched ones lowest.
    unscored = plan.others.scorer.bound + node.clauses[essential - 1].rest
    needed, count = float_bits(max(0.0, collector.threshold - unscored)), 0
    for first in range(0, window.last + 1, STEP):
        passing = 0
        for i in range(0, STEP, 4):
            passing |= (load_vector(bits + (first + i)) >= needed) << i
        while passing:
            place = first + trailing_zeros(passing)
            passing &= passing - 1
            frame.candidates.docs[count], frame.candidates.slots[count] = window.start + place, count
            frame.scores[count], frame.matched[count] = window.scores[place], max(1, window.matched[place])
            count += 1
        if count > BLOCK - STEP or (count and first + STEP > window.last):
            frame.candidates.count = count
            finish_batch(plan, node, essential)
            needed, count = float_bits(max(0.0, collector.threshold - unscored)), 0
    if node.minimum > 1:
        fill(window.matched, 0, window.last + 1)
    clear_scores(window, window.last + 1)


@inline
def split_essential(plan: Pass, node: CompoundScorer, essential: int) -> int:
    """Leave more clauses to be probed, as far as the threshold now allows."""
    spare = (node.scorer.run.collector.threshold - plan.others.scorer.bound) * PROBED_SHARE
    while essential > 1 and node.clauses[essential - 2].rest < spare:
        essential -= 1
        rewind(node.clauses[essential].scorer)
    return essential


@routine
def sweep(plan: Pass) -> None:
    node, run = cast(CompoundScorer, plan.lead)[0], plan.lead.run
    window, essential = window_of(run), node.count
    for i in range(node.count):
        open_stream(node.clauses[i].scorer)
    start, size = 0, FIRST_WINDOW if run.goal == RANK else WINDOW
    while start != NO_DOC:
        essential = split_essential(plan, node, essential)
        window.start, stop, following = start, min(start + size, NO_DOC), NO_DOC
        for i in range(essential):
            following = min(following, accumulate(node.clauses[i].scorer, window, stop, node.minimum > 1))
        harvest(plan, node, window, essential)
        start, size = following, min(WINDOW, 4 * size)
