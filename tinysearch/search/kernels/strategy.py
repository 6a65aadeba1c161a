"""Arranges a query's sources in each segment, and chooses the passes that evaluate them."""

from tinysearch.codec.bitmaps import bitmap_words, count_common, rank_count
from tinysearch.codec.ordering import Pair, sort_pairs
from tinysearch.codec.postings import set_count
from tinysearch.native import (
    Ptr,
    cast,
    copy,
    fill,
    float_bits,
    i64,
    inline,
    resize,
    routine,
    size_of,
    u32,
)
from tinysearch.search.kernels.conditions import is_ordered, mark_passing
from tinysearch.search.kernels.formula import on_grid
from tinysearch.search.kernels.maxscore import follow, rest_from
from tinysearch.search.kernels.phrases import follow_phrase
from tinysearch.search.kernels.run import COUNT, RANK, SCORE, Plan, Run
from tinysearch.search.kernels.sources import (
    CONDITION,
    MUST_NOT,
    SET,
    SHOULD,
    TERM,
    Cursor,
    Source,
    rewind,
    term_bound,
)
from tinysearch.search.kernels.windows import sweep, unite

GRID_HEADROOM = 64  # A coarser grid also makes scores that differ only by rounding come out equal.
FEW_SOURCES = 16  # With more optional sources than this, probing them all in every pass costs too much.
CALL_COST = 50  # Of probing a source at all, in postings.
DRIVER_ADVANTAGE = 2  # A required source leads if the optional one has this many times its documents.

# The keys that sources sort by. A required one's is its count, then how it occurs, then its term's ordinal.
COUNT_SHIFT, OCCUR_SHIFT, MOST_COUNTED = 34, 32, 1 << 27
FIRST_OPTIONAL = 1 << 62
EXCLUDED = FIRST_OPTIONAL - 1


@inline
def set_key(order: Pair, source: Source) -> None:
    """Required sources by rarity, repeats together; excluded ones; optional ones by bound over count."""
    if source.occur == SHOULD:
        merit = float_bits(source.bound / source.postings.count) >> 1
        order.key = FIRST_OPTIONAL + (FIRST_OPTIONAL - 1 - merit)
    elif source.occur == MUST_NOT:
        order.key = EXCLUDED
    else:
        count = min(source.postings.count, MOST_COUNTED)
        order.key = count << COUNT_SHIFT | source.occur << OCCUR_SHIFT | source.ordinal


@inline
def prepare(run: Run, source: Source) -> None:
    """Give the source its cursor, the query's grid, and its bound."""
    source.cursor = cast(Cursor, run.cursors.data)[source.place]
    source.grid = run.ceiling * GRID_HEADROOM
    if source.kind == TERM and source.scored:
        if run.request.slop >= 0:
            # Each word stands for the whole phrase, which has the sum of their weights.
            source.weight = run.ceiling / source.scorer.ceiling
        source.bound = term_bound(source)
    source.bound = on_grid(source.bound, source.grid)


@routine
def arrange(run: Run, plan: Plan, number: int) -> float:
    """Plan one segment. Return the highest score that it could give."""
    segments = run.request.corpus.count
    sources, order = cast(Source, run.sources.data) + number, cast(Pair, run.order.data)
    plan.segment, plan.done = run.request.corpus.segments[number], True
    count = required = excluded = 0
    for clause in range(run.clauses):
        source = sources[clause * segments]
        is_required = source.occur != SHOULD and source.occur != MUST_NOT
        if source.postings.count:
            prepare(run, source)
            set_key(order[count], source)
            order[count].value = clause
            count += 1
            required += is_required
            excluded += source.occur == MUST_NOT
        elif is_required:
            return 0.0
    sort_pairs(order, count, run.scratch)

    arranged = plan.required = cast(Source, run.arranged.data) + number * run.clauses
    plan.excluded, plan.end = arranged + required, arranged + count
    plan.optional = plan.untried = plan.excluded + excluded
    plan.required_bound, plan.done = 0.0, False
    rest = 0.0
    for i in range(count - 1, -1, -1):
        copy(arranged + i, sources + order[i].value * segments, 1)
        bound = arranged[i].bound
        if i < required:
            plan.required_bound += bound
        else:
            rest = arranged[i].rest = max(rest, bound) if run.request.best else rest + bound
    return run.ceiling if run.request.slop >= 0 else plan.required_bound + rest


@routine
def scratch_bitmap(run: Run, plan: Plan) -> Ptr[i64]:
    """A clear scratch bitmap for the segment, and a zero after it."""
    size = 16 * rank_count(plan.segment.text.documents) + 8
    bitmap = resize(run.order, size)
    fill(bitmap, 0, size)
    return cast(i64, bitmap)


@inline
def make_listable(run: Run, plan: Plan, source: Source) -> None:
    """Turn a condition, whose documents are not in order, into a set."""
    postings, words = source.postings, bitmap_words(plan.segment.text.documents)
    postings.bitmap = scratch_bitmap(run, plan)
    mark_passing(source.condition, postings.bitmap)
    postings.ranks = cast(u32, postings.bitmap + words)  # Only the first is read.
    set_count(postings, count_common(postings.bitmap, postings.bitmap, words))
    source.kind = SET


@inline
def untried_postings(plan: Plan) -> int:
    total = 0
    for i in range(plan.end - plan.untried):
        total += plan.untried[i].postings.count
    return total


@inline
def takes_turns(run: Run, plan: Plan) -> bool:
    """Whether the optional sources should lead one at a time. Each then probes all that follow it."""
    untried = plan.end - plan.untried
    if untried == 1 or run.goal != RANK:
        return untried == 1
    probes = untried * (untried_postings(plan) + CALL_COST * untried)
    return untried <= FEW_SOURCES or probes < plan.segment.text.documents  # A sweep reads a score for each.


@inline
def required_should_lead(run: Run, plan: Plan, in_turn: bool) -> bool:
    if not plan.excluded - plan.required:
        return False
    if not run.request.minimum:
        return True
    cost = plan.required[0].postings.count
    if in_turn:
        return cost * DRIVER_ADVANTAGE < plan.untried[0].postings.count
    return cost * (plan.end - plan.untried) < untried_postings(plan)


@routine
def next_pass(run: Run, plan: Plan) -> None:
    """Make one pass over the segment, and mark the plan done if it needs no more."""
    plan.done = True
    request, untried = run.request, plan.end - plan.untried
    hopeless = plan.required_bound + rest_from(plan, plan.untried) < run.collector.needed
    if untried < request.minimum or (hopeless and request.slop < 0):
        return
    for i in range(plan.end - plan.required):
        rewind(plan.required[i])
    in_turn = takes_turns(run, plan)
    if required_should_lead(run, plan, in_turn):
        if plan.required[0].kind == CONDITION and not is_ordered(plan.required[0].condition):
            make_listable(run, plan, plan.required[0])
        if request.slop >= 0:
            follow_phrase(run, plan)
        else:
            follow(run, plan, plan.required[0], plan.untried)
    elif run.goal > SCORE and request.minimum == 1 and not plan.optional - plan.required:
        if run.goal != COUNT:
            unite(run, plan, cast(i64, run.matches.bitmap.data) + (plan.segment.base >> 6))
        elif untried == 1 and not plan.untried[0].partial and not plan.segment.live:
            run.count += plan.untried[0].postings.count
        else:
            unite(run, plan, scratch_bitmap(run, plan))
    elif in_turn:
        follow(run, plan, plan.untried[0], plan.untried + 1)
        plan.untried += 1
        plan.done = untried == 1
    else:
        sweep(run, plan)


@routine
def plan_segments(run: Run) -> float:
    """Plan every segment. Return the highest score that any could give."""
    segments = run.request.corpus.count
    plans = cast(Plan, resize(run.plans, segments * size_of(Plan)))
    resize(run.arranged, run.sources.size)
    resize(run.cursors, run.clauses * size_of(Cursor))
    resize(run.order, run.clauses * size_of(Pair))
    highest = 0.0
    for number in range(segments):
        highest = max(highest, arrange(run, plans[number], number))
    return highest


@routine
def evaluate(run: Run) -> None:
    """Go round the segments a pass at a time, so that each gains from the threshold that the others raise."""
    plans = cast(Plan, run.plans.data)
    done = False
    while not done:
        done = True
        for number in range(run.request.corpus.count):
            if not plans[number].done:
                next_pass(run, plans[number])
                done &= plans[number].done
