"""Makes passes over the segments until a query's goal is met: the best k, or all the matches."""

from tinysearch.codec.bitmaps import bitmap_words, count_common, set_bit
from tinysearch.native import Ptr, Ref, Struct, cast, i64, inline, routine, size_of
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.clauses import Clause, CompoundScorer, Frame
from tinysearch.search.kernels.collector import begin_collecting
from tinysearch.search.kernels.deadline import check_time
from tinysearch.search.kernels.doc_set_scorer import mark_term
from tinysearch.search.kernels.maxscore import follow, follow_stream
from tinysearch.search.kernels.passes import Pass, plan_pass, retire_lead
from tinysearch.search.kernels.run import Run, allocate_zeros
from tinysearch.search.kernels.scorer import BOOLEAN, SYNONYM, TERM, Scorer, is_compound
from tinysearch.search.kernels.streams import next_batch, open_stream
from tinysearch.search.kernels.term_scorer import TermScorer
from tinysearch.search.kernels.windows import sweep


class Root(Struct):
    """A query's scorer in one segment."""

    scorer: Ref[Scorer]


@inline
def new_pass(run: Run, clauses: int) -> Pass:
    """Room for the passes of a query that has up to this many clauses."""
    plan = cast(Pass, allocate_zeros(run, size_of(Pass)))[0]
    others = plan.others
    others.scorer.kind, others.scorer.run = BOOLEAN, run
    others.clauses = cast(Clause, allocate(run.arena, clauses * size_of(Clause)))
    others.frame = cast(Frame, allocate(run.arena, size_of(Frame)))[0]
    return plan


@inline
def make_pass(plan: Pass) -> None:
    if plan.lead.kind == BOOLEAN:
        sweep(plan)
    elif plan.lead.kind == SYNONYM:
        follow_stream(plan)
    else:
        follow(plan)


@routine
def rank_segments(plan: Pass, roots: Ptr[Root], k: int) -> None:
    """Go round the segments a pass at a time, so that each gains from the threshold that the others raise."""
    run, highest = plan.others.scorer.run, 0.0
    for number in range(run.corpus.count):
        if roots[number].scorer.cost:
            highest = max(highest, roots[number].scorer.bound)
    begin_collecting(run.collector, k, run.corpus.span, highest)
    done = False
    while not done:
        done = True
        for number in range(run.corpus.count):
            root = roots[number].scorer
            if root.cost and root.bound >= run.collector.threshold:
                check_time(run.deadline)
                plan_pass(plan, root)
                if plan.lead.bound + plan.others.scorer.bound >= run.collector.threshold:
                    make_pass(plan)
                retire_lead(root)
                done = False


@routine
def mark_all(scorer: Scorer, marks: Ptr[i64]) -> None:
    """Mark the scorer's matches, deleted ones too."""
    node = cast(CompoundScorer, scorer)[0]
    if is_compound(scorer) and node.minimum == 1:
        for i in range(node.count):
            mark_all(node.clauses[i].scorer, marks)
        return
    open_stream(scorer)
    if scorer.kind == TERM:
        mark_term(cast(TermScorer, scorer)[0], scorer.stream.batch, marks)
        return
    while next_batch(scorer):
        for i in range(scorer.stream.batch.count):
            set_bit(marks, scorer.stream.batch.docs[i])


@routine
def mark_segment(plan: Pass, root: Scorer, marks: Ptr[i64]) -> None:
    """Fill the segment's clear bitmap with its live matches."""
    plan.marks, live = marks, root.segment.live
    while root.cost:
        plan_pass(plan, root)
        if plan.others.count or (is_compound(plan.lead) and cast(CompoundScorer, plan.lead)[0].minimum > 1):
            make_pass(plan)
        else:
            mark_all(plan.lead, marks)
        retire_lead(root)
    if live:
        for i in range(bitmap_words(root.segment.text.documents)):
            marks[i] &= live[i]


@routine
def count_segment(plan: Pass, root: Scorer) -> int:
    segment = root.segment
    if not root.cost:
        return 0
    if root.kind == TERM and not (segment.live or cast(TermScorer, root)[0].partial):
        return root.cost
    plan_pass(plan, root)
    if plan.lead.cost == root.cost and not is_compound(
        plan.lead
    ):  # One pass will do, so none meets a match twice.
        plan.marks, plan.count = cast(i64, 0), 0
        follow(plan)
        return plan.count
    words = bitmap_words(segment.text.documents)
    marks = cast(i64, allocate_zeros(root.run, 8 * words))
    mark_segment(plan, root, marks)
    return count_common(marks, marks, words)
