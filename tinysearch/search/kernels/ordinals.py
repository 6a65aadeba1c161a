"""Finds the ordinals of a filter's values in one segment's column."""

from tinysearch.codec.bitmaps import bitmap_words, set_bit
from tinysearch.codec.columns import Table, number_at
from tinysearch.codec.ordering import Pair, compare_bytes, sort_pairs
from tinysearch.native import Ptr, Ref, Struct, cast, f64, i64, inline, routine, size_of, u8
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.run import Run, allocate_zeros

INTEGERS, FLOATS, STRINGS = 0, 1, 2
FEW_EDGES = 4
STRING_END = 0xFF  # UTF-8 has no such byte, whereas a keyword may hold a NUL.


class Spans(Struct):
    """The wanted values: `points` single ones, then `ranges` pairs of a least and a greatest."""

    kind: int
    points: int
    ranges: int
    values: Ptr[u8]  # i64, f64, or strings that each end in STRING_END. A greatest string is not included.


class ColumnOfSegment(Struct):
    table: Ref[Table]


class Condition(Struct):
    """A filter on one segment. It ignores deletes."""

    cost: int  # At least the number of documents that pass; 0 if none does.
    column: Ref[Table]
    edges: Ptr[i64]  # Ascending. The ordinals from edges[0] up to edges[1] pass, and so on in pairs.
    edge_count: int
    bitmap: Ptr[i64]  # The same ordinals, where they are those of a list of single values. Else null.


@inline
def compare_value(column: Table, place: int, kind: int, value: Ptr[u8], size: int) -> int:
    """Negative, zero or positive, as the column's value at `place` is below, at or above this one."""
    if kind == STRINGS:
        start = number_at(column.ends, place)
        return compare_bytes(column.values + start, number_at(column.ends, place + 1) - start, value, size)
    if kind == INTEGERS:
        held, wanted = cast(i64, column.values)[place], cast(i64, value)[0]
        return (held > wanted) - (held < wanted)
    # A field that has widened keeps the integers of its older segments.
    number = cast(f64, column.values)[place] if column.has_floats else float(cast(i64, column.values)[place])
    return (number > cast(f64, value)[0]) - (number < cast(f64, value)[0])


@routine
def count_below(column: Table, kind: int, value: Ptr[u8], size: int, or_equal: bool) -> int:
    low, high = 0, column.distinct
    while low < high:
        middle = (low + high) >> 1
        is_below = compare_value(column, middle, kind, value, size) < or_equal
        low, high = middle + 1 if is_below else low, high if is_below else middle
    return low


@inline
def measure(kind: int, value: Ptr[u8]) -> tuple[int, Ptr[u8]]:
    """The value's size, and where the next one starts."""
    if kind != STRINGS:
        return 8, value + 8
    size = 0
    while value[size] != STRING_END:
        size += 1
    return size, value + (size + 1)


@inline
def list_ranges(spans: Spans, column: Table, ranges: Ptr[Pair]) -> int:
    """List, for each span that holds some of the column's values, their first place and their end."""
    kind, value, count = spans.kind, spans.values, 0
    for i in range(spans.points + spans.ranges):
        size, following = measure(kind, value)
        first = end = count_below(column, kind, value, size, False)
        if i >= spans.points:
            value = following
            size, following = measure(kind, value)
            end = count_below(column, kind, value, size, kind != STRINGS)
        elif first < column.distinct and compare_value(column, first, kind, value, size) == 0:
            end = first + 1
        ranges[count].key, ranges[count].value = first, end
        count += first < end
        value = following
    return count


@routine
def resolve(run: Run, spans: Spans, column: Table, condition: Condition) -> None:
    """Fill a zeroed condition."""
    most = spans.points + spans.ranges
    ranges, edges = (
        cast(Pair, allocate(run.arena, most * size_of(Pair))),
        cast(i64, allocate(run.arena, 16 * most)),
    )
    count, size = list_ranges(spans, column, ranges), 0
    sort_pairs(ranges, count, run.sorting)
    for i in range(count):
        first, end = ranges[i].key + 1, ranges[i].value + 1  # Ordinals start at 1.
        if size and first <= edges[size - 1]:
            edges[size - 1] = max(edges[size - 1], end)
        else:
            edges[size], edges[size + 1] = first, end
            size += 2
    condition.column, condition.edges, condition.edge_count = column, edges, size
    for i in range(0, size, 2):
        condition.cost += number_at(column.starts, edges[i + 1]) - number_at(column.starts, edges[i])
    if size > FEW_EDGES and not spans.ranges:
        condition.bitmap = cast(i64, allocate_zeros(run, 8 * bitmap_words(column.distinct + 1)))
        for i in range(count):
            set_bit(condition.bitmap, ranges[i].value)
