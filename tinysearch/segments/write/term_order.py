"""Sorts the terms of a segment's words, and numbers the distinct ones."""

from tinysearch.codec.ordering import Pair, sort_key, sort_pairs, string_size
from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    cast,
    extend,
    i64,
    inline,
    kernel,
    routine,
    size_of,
    u8,
    u32,
)

NO_TERM = (1 << 32) - 1


class TermOrder(Struct):
    """Terms may repeat, or be empty."""

    terms: Ptr[u8]  # Each ends in a NUL; eight more bytes are readable.
    count: int
    starts: Ptr[i64]  # Room for count + 1.
    pairs: Ptr[Pair]  # Room for count. Ends as the start and size of each distinct term, in order.
    ranks: Ptr[u32]  # Ends as each term's place among the distinct ones, or NO_TERM if it is empty.
    pending: Buffer
    scratch: Buffer


class Tie(Struct):
    """A run of pairs whose terms agree in their first `depth` bytes."""

    start: int
    end: int
    depth: int


@routine
def push_tie(order: TermOrder, start: int, end: int, depth: int) -> None:
    tie = cast(Tie, extend(order.pending, size_of(Tie)))[0]
    tie.start, tie.end, tie.depth = start, end, depth


@inline
def break_tie(order: TermOrder, start: int, end: int, depth: int) -> None:
    """Sort a run by its next eight bytes. Mark in `ranks` each place where a new term begins."""
    pairs, starts = order.pairs, order.starts
    for i in range(start, end):
        at = starts[pairs[i].value] + depth
        pairs[i].key = sort_key(order.terms + at, starts[pairs[i].value + 1] - 1 - at)
    sort_pairs(pairs + start, end - start, order.scratch)
    first = start
    for i in range(start + 1, end + 1):
        if i == end or pairs[i].key != pairs[first].key:
            if i < end:
                order.ranks[i] = 1
            if i - first > 1 and pairs[first].key & 255:  # The terms go on.
                push_tie(order, first, i, depth + 8)
            first = i


@kernel
def sort_terms(order: TermOrder) -> int:
    """Return how many distinct terms there are."""
    pairs, starts, ranks = order.pairs, order.starts, order.ranks
    starts[0] = count = 0
    for i in range(order.count):
        starts[i + 1] = starts[i] + string_size(order.terms + starts[i]) + 1
        ranks[i] = i == 0
        if order.terms[starts[i]]:
            pairs[count].value = i
            count += 1
    push_tie(order, 0, count, 0)
    while order.pending.size:
        order.pending.size -= size_of(Tie)
        tie = cast(Tie, order.pending.data + order.pending.size)[0]
        break_tie(order, tie.start, tie.end, tie.depth)
    for i in range(count):
        pairs[i].key = ranks[i]
    for i in range(order.count):
        ranks[i] = NO_TERM
    distinct = 0
    for i in range(count):
        term = pairs[i].value
        distinct += pairs[i].key
        ranks[term] = distinct - 1
        pairs[distinct - 1].key = starts[term]
        pairs[distinct - 1].value = starts[term + 1] - 1 - starts[term]
    return distinct
