"""Conditions: filters as kernels test them, or list the documents that pass."""

from tinysearch.codec.bitmaps import set_bit
from tinysearch.codec.columns import Table, number_at
from tinysearch.native import Ptr, Ref, Struct, i64, inline, routine, u32


class Condition(Struct):
    """A filter on one segment. It ignores deletes."""

    cost: int  # At least the number of documents that pass; 0 if none does.
    column: Ref[Table]  # Null for ids, where a document's ordinal is its own number.
    edges: Ptr[i64]  # Ascending. The ordinals from edges[0] up to edges[1] pass, and so on in pairs.
    edge_count: int


@inline
def admits(condition: Condition, ordinal: int) -> int:
    """1 if an odd number of edges are at or below the ordinal, by a binary search without branches."""
    edges, at, remaining = condition.edges, 0, condition.edge_count
    while remaining > 1:
        half = remaining >> 1
        at += half * (edges[at + half] <= ordinal)
        remaining -= half
    return (at + (edges[at] <= ordinal)) & 1


@routine
def keep_passing(condition: Condition, docs: Ptr[u32], count: int, slots: Ptr[u32]) -> int:
    """List, in `slots`, each i whose `docs[i]` passes; return how many do. `slots` has room for `count`."""
    if not condition.cost:
        return 0
    column, kept = condition.column, 0
    if column and not column.offsets.width and condition.edge_count == 2:
        low, high = condition.edges[0], condition.edges[1]
        for i in range(count):
            ordinal = number_at(column.ordinals, docs[i])
            slots[kept] = i
            kept += (ordinal >= low) & (ordinal < high)
        return kept
    for i in range(count):
        first, end, passes = docs[i], docs[i] + 1, 0
        if column and column.offsets.width:
            first, end = number_at(column.offsets, first), number_at(column.offsets, end)
        for at in range(first, end):
            passes |= admits(condition, number_at(column.ordinals, at) if column else at)
        slots[kept] = i
        kept += passes
    return kept


@inline
def mark_passing(condition: Condition, bitmap: Ptr[i64]) -> None:
    """For a condition on a column, set the bit of each document that passes."""
    column, edges = condition.column, condition.edges
    for edge in range(0, condition.edge_count, 2):
        for at in range(number_at(column.starts, edges[edge]), number_at(column.starts, edges[edge + 1])):
            set_bit(bitmap, number_at(column.docs, at))


@inline
def is_ordered(condition: Condition) -> bool:
    """Whether its documents are stored in ascending order: those of ids, or of one value."""
    return not condition.column or (
        condition.edge_count == 2 and condition.edges[1] - condition.edges[0] == 1
    )


@inline
def list_passing(condition: Condition, start: int, count: int, docs: Ptr[u32]) -> None:
    """For an ordered condition, write `count` of the documents that pass, from the one at place `start`."""
    column = condition.column
    first = start + number_at(column.starts, condition.edges[0]) if column else start
    for i in range(count):
        docs[i] = number_at(column.docs, first + i) if column else condition.edges[2 * (first + i)]
