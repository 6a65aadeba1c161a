"""A pass over many optional sources at once, for long queries and for exhaustive ones.

It goes by windows of documents. The *essential* sources add their scores into an array; the others, which
together cannot reach the threshold, are probed for the documents that may still get there.
"""

from typing import Annotated

from tinysearch.codec.bitmaps import bitmap_words, count_common, set_bit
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
from tinysearch.search.kernels.maxscore import apply_optional, apply_required, rest_from
from tinysearch.search.kernels.run import RANK, Plan, Run
from tinysearch.search.kernels.sources import Batch, Source, list_block, rewind, score

WINDOW = 1 << 14
FIRST_WINDOW = 256  # Nothing is pruned until a window has set a threshold.
STEP = 32  # Scores compared with the threshold at a time.
# Sources are left to be probed only while they could give this share of the threshold. With all of it, nearly
# every document would stay a candidate, and probing costs more than adding.
PROBED_SHARE = 0.6
UNTOUCHED = -(1 << 63)  # The bits of -0.0, which adding any score, even 0.0, makes positive.


class Window(Struct):
    """Between windows, all scores are untouched and all counts zero."""

    scores: Annotated[Ptr[f64], WINDOW]
    matched: Annotated[Ptr[u32], WINDOW]
    last: int  # No later place is touched.


@routine
def next_doc(source: Source) -> int:
    """The first document that the source has not yet added, with its block listed and scored."""
    cursor = source.cursor
    while cursor.block < 0 or cursor.at == cursor.batch.count:
        if cursor.block + 1 == source.postings.blocks:
            return NO_DOC
        cursor.block += 1
        cursor.at = 0
        whole = list_block(source, cursor.block, cursor.batch)
        if source.scored:
            score(source, cursor.batch, whole, cursor.batch.values)
        else:
            fill(cursor.batch.values, 0, BLOCK)
    return cursor.batch.docs[cursor.at]


@inline
def accumulate(run: Run, source: Source, window: Window, start: int, stop: int) -> int:
    """Add the source's scores in the window. Return its first document after it."""
    cursor, batch = source.cursor, source.cursor.batch
    doc = next_doc(source)
    while doc < stop:
        end = batch.count
        if batch.docs[end - 1] >= stop:
            end = cursor.at
            while batch.docs[end] < stop:
                end += 1
        scores = window.scores + -start
        if run.request.best:
            for i in range(cursor.at, end):
                scores[batch.docs[i]] = max(abs(scores[batch.docs[i]]), batch.values[i])
        else:
            for i in range(cursor.at, end):
                scores[batch.docs[i]] += batch.values[i]
        for i in range(cursor.at, end if run.request.minimum > 1 else 0):
            window.matched[batch.docs[i] - start] += 1
        window.last = max(window.last, batch.docs[end - 1] - start)
        cursor.at = end
        doc = next_doc(source)
    return doc


@routine
def finish_batch(run: Run, plan: Plan, probed: Ptr[Source], count: int) -> None:
    """Probe the required and the remaining optional sources for `count` candidates, and collect them."""
    run.candidates.count = count
    if apply_required(run, plan, plan.untried[0], plan.required_bound + rest_from(plan, probed)):
        apply_optional(run, plan, probed, run.request.minimum if run.request.minimum > 1 else 0)


@inline
def clear_scores(window: Window, count: int) -> None:
    for i in range(count):
        cast(i64, window.scores)[i] = UNTOUCHED
    window.last = 0


@inline
def harvest(run: Run, plan: Plan, window: Window, start: int, probed: Ptr[Source]) -> None:
    """Make batches of the window's documents that may reach the threshold, and finish each."""
    bits = cast(i64, window.scores)  # Which order as the scores do, with untouched ones lowest.
    others = plan.required_bound + rest_from(plan, probed)
    needed = float_bits(max(0.0, run.collector.needed - others))
    count = 0
    for first in range(0, window.last + 1, STEP):
        passing = 0
        for i in range(0, STEP, 4):
            passing |= (load_vector(bits + (first + i)) >= needed) << i
        while passing:
            place = first + trailing_zeros(passing)
            passing &= passing - 1
            run.candidates.docs[count], run.candidates.slots[count] = start + place, count
            run.scores[count], run.matched[count] = window.scores[place], window.matched[place]
            count += 1
        if count > BLOCK - STEP:
            finish_batch(run, plan, probed, count)
            needed, count = float_bits(max(0.0, run.collector.needed - others)), 0
    if count:
        finish_batch(run, plan, probed, count)
    fill(window.matched, 0, window.last + 1 if run.request.minimum > 1 else 0)
    clear_scores(window, window.last + 1)


@inline
def split_essential(run: Run, plan: Plan, probed: Ptr[Source]) -> Ptr[Source]:
    """Move the start of the probed sources up, as far as the threshold now allows."""
    needed = (run.collector.needed - plan.required_bound) * (1.0 if run.request.best else PROBED_SHARE)
    while probed - plan.untried and probed[-1].rest < needed:
        probed += -1
        rewind(probed[0])
    return probed


@routine
def sweep(run: Run, plan: Plan) -> None:
    """Collect the documents of all the untried sources, in order."""
    if not run.window.size:
        fill(extend(run.window, size_of(Window)), 0, size_of(Window))
        clear_scores(cast(Window, run.window.data)[0], WINDOW)
    window, probed = cast(Window, run.window.data)[0], plan.end
    start, size = 0, FIRST_WINDOW if run.goal == RANK else WINDOW
    while start != NO_DOC:
        probed = split_essential(run, plan, probed)
        stop, following = min(start + size, NO_DOC), NO_DOC
        for i in range(probed - plan.untried):
            following = min(following, accumulate(run, plan.untried[i], window, start, stop))
        harvest(run, plan, window, start, probed)
        start, size = following, min(WINDOW, 4 * size)


@routine
def mark(source: Source, batch: Batch, bitmap: Ptr[i64], words: int, enough: int) -> None:
    """Set the bits of the source's documents: all of them, or at least the first `enough`."""
    postings = source.postings
    if postings.bitmap and not source.partial and enough >= postings.count:
        for i in range(words):
            bitmap[i] |= postings.bitmap[i]
        return
    block = 0
    while block < postings.blocks and enough > 0:
        list_block(source, block, batch)
        for i in range(min(batch.count, enough)):
            set_bit(bitmap, batch.docs[i])
        block, enough = block + 1, enough - batch.count


@routine
def unite(run: Run, plan: Plan, bitmap: Ptr[i64]) -> None:
    """Fill a clear bitmap with the live documents of the optional sources, and count them."""
    live, words = plan.segment.live, bitmap_words(plan.segment.text.documents)
    for i in range(plan.end - plan.optional):
        mark(plan.optional[i], run.candidates, bitmap, words, NO_DOC)
    for i in range(words if live else 0):
        bitmap[i] &= live[i]
    run.count += count_common(bitmap, bitmap, words)
