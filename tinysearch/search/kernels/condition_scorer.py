"""The scorer of a filter on a column. It tests a document's ordinals, or lists those of the wanted ones."""

from tinysearch.codec.bitmaps import get_bit, set_bit
from tinysearch.codec.columns import number_at, places_of
from tinysearch.codec.postings import BLOCK
from tinysearch.native import Struct, inline, routine
from tinysearch.search.kernels.batch import NO_THRESHOLD, Batch, begin_batch, keep_if
from tinysearch.search.kernels.doc_set_scorer import DocSetScorer, clear_marks, keep_marked, list_set
from tinysearch.search.kernels.ordinals import Condition


class ConditionScorer(Struct):
    passing: DocSetScorer  # Filled only if documents of several values are to be listed.
    condition: Condition


@inline
def admits(condition: Condition, ordinal: int) -> int:
    """1 if the ordinal passes."""
    if condition.bitmap:
        return get_bit(condition.bitmap, ordinal)
    # It does if an odd number of edges are at or below it. The search has no branch to mispredict.
    edges, at, remaining = condition.edges, 0, condition.edge_count
    while remaining > 1:
        half = remaining >> 1
        at += half * (edges[at + half] <= ordinal)
        remaining -= half
    return (at + (edges[at] <= ordinal)) & 1


@routine
def probe_condition(scorer: ConditionScorer, wanted: Batch, found: Batch) -> None:
    condition, column, kept = scorer.condition, scorer.condition.column, 0
    if column.is_ragged:
        for i in range(wanted.count):
            first, end = places_of(column, wanted.docs[i])
            passes = 0
            for at in range(first, end):
                passes |= admits(condition, number_at(column.ordinals, at))
            kept = keep_if(wanted, i, found, kept, passes)
    elif condition.edge_count == 2:
        low, high = condition.edges[0], condition.edges[1]
        for i in range(wanted.count):
            ordinal = number_at(column.ordinals, wanted.docs[i])
            kept = keep_if(wanted, i, found, kept, (ordinal >= low) & (ordinal < high))
    else:
        for i in range(wanted.count):
            kept = keep_if(
                wanted, i, found, kept, admits(condition, number_at(column.ordinals, wanted.docs[i]))
            )
    found.count = kept


@inline
def gather_passing(scorer: ConditionScorer) -> None:
    column, edges, marks = scorer.condition.column, scorer.condition.edges, clear_marks(scorer.passing.scorer)
    for edge in range(0, scorer.condition.edge_count, 2):
        for at in range(number_at(column.starts, edges[edge]), number_at(column.starts, edges[edge + 1])):
            set_bit(marks, number_at(column.docs, at))
    keep_marked(scorer.passing.scorer, marks, scorer.passing.members, False)


@routine
def list_condition(scorer: ConditionScorer, batch: Batch) -> bool:
    condition, passing = scorer.condition, scorer.passing
    if condition.edge_count > 2 or condition.edges[1] - condition.edges[0] > 1:
        if not passing.members.count:
            gather_passing(scorer)
        return list_set(passing, batch, NO_THRESHOLD)
    # The column has one value's documents in order.
    first = number_at(condition.column.starts, condition.edges[0]) + passing.listed
    count = min(BLOCK, condition.cost - passing.listed)
    for i in range(count):
        batch.docs[i] = number_at(condition.column.docs, first + i)
    passing.listed += count
    begin_batch(batch, count)
    return count > 0
