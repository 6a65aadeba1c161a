"""Filters: a field's wanted values, turned into ranges of each segment's ordinals."""

import ctypes
import functools
import reprlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tinysearch.errors import QueryError
from tinysearch.schema import Column, Keyword, Schema, Text
from tinysearch.search.kernels.conditions import Condition
from tinysearch.search.queries.base import Filter, Range
from tinysearch.values import value_span

if TYPE_CHECKING:
    from tinysearch.segments.segment import Segment

ID_FIELD = Keyword()


def among(docs: Sequence[Iterable[int]]) -> "ctypes.Array[Condition]":
    """Conditions that pass just these documents of each segment, which are distinct and ascending."""
    edges = [array("q", [edge for doc in chosen for edge in (doc, doc + 1)]) for chosen in docs]
    return _pack([(len(pairs) // 2, None, pairs) for pairs in edges])


def conditions(filter: Filter, schema: Schema, segments: Sequence["Segment"]) -> "ctypes.Array[Condition]":
    """The filter's condition for each segment. The array keeps alive all that they point to."""
    name = filter.field
    field = ID_FIELD if name == "id" else column_field(schema, name, "filter on")
    spans = _spans(name, field, filter.value)
    if name == "id":
        wanted = [span[0] for span in spans]
        return among([sorted(set(segment.ids.find_many(wanted).tolist()) - {-1}) for segment in segments])
    found = []
    for segment in segments:
        column = segment.columns.get(name, field)
        edges, starts = _edges(column.values, spans), column.starts
        found.append(
            (sum(starts[edges[at + 1]] - starts[edges[at]] for at in range(0, len(edges), 2)), column, edges)
        )
    return _pack(found)


def _pack(found: Sequence[tuple[int, Any, "array[int]"]]) -> "ctypes.Array[Condition]":
    """An array of conditions from each one's cost, column and edges."""
    words = array("q")  # Filling ctypes structs field by field takes several times as long.
    for cost, column, edges in found:
        words.extend((cost, column.address if column else 0, *edges.buffer_info()))
    packed = _array_type(len(found)).from_buffer_copy(words)
    vars(packed)["owners"] = found
    return packed


@functools.cache
def _array_type(count: int) -> "type[ctypes.Array[Condition]]":
    return Condition * count


def column_field(schema: Schema, name: Any, action: str) -> Column:
    """The field called `name`, if it is one to filter, sort or facet by."""
    field = schema.get(name) if isinstance(name, str) else None
    if isinstance(field, Column):
        return field
    if name == "id":
        cause = "ids are not a column. Copy the id into a Keyword field"
    elif field is None:
        names = ", ".join(map(repr, ["id", *schema]))
        cause = f"the index has no such field. Its fields are {names}"
    else:
        kind = "a text field" if isinstance(field, Text) else "only stored"
        cause = (
            f"it is {kind}. Index it as a keyword, with schema={{{name!r}: Keyword()}} "
            f"or `tinysearch index --keyword {name}`, in a new index"
        )
    raise QueryError(f"Cannot {action} {name!r}: {cause}.")


# The least value and the greatest (None for no bound), each with the bisection that finds its edge.
Span = tuple[Any, Any, Any, Any]


def _spans(name: str, field: Column, wanted: Any) -> list[Span]:
    if isinstance(wanted, str | int | Range | bytes | Mapping) or not isinstance(wanted, Collection):
        wanted = (wanted,)
    elif isinstance(wanted, np.ndarray):
        wanted = wanted.flat
    spans: list[Span] = []
    try:
        for value in wanted:
            if not isinstance(value, Range):
                least, greatest = value_span(field, value)
                spans.append((least, bisect_left, greatest, bisect_right))
            elif name == "id":
                raise ValueError(f"takes an id or a list of them, got {reprlib.repr(value)}")
            else:
                spans.append(_range_span(field, value))
    except ValueError as error:
        advice = "Give such a value" if name == "id" else "Give such a value, a list of them or a Range"
        raise QueryError(f"Cannot filter on {name!r}: it {error}. {advice}.") from None
    return spans


def _range_span(field: Column, bounds: Range) -> Span:
    low = None if bounds.ge is None else value_span(field, bounds.ge)[0]
    high = None if bounds.le is None else value_span(field, bounds.le)[1]
    find_low, find_high = bisect_left, bisect_right
    if bounds.gt is not None:
        above = value_span(field, bounds.gt)[1]
        if low is None or above >= low:
            low, find_low = above, bisect_right
    if bounds.lt is not None:
        below = value_span(field, bounds.lt)[0]
        if high is None or below <= high:
            high, find_high = below, bisect_left
    return low, find_low, high, find_high


def _edges(values: Sequence[Any], spans: list[Span]) -> "array[int]":
    """The ordinals in the spans, as ranges that neither overlap nor touch."""
    ranges = []
    for low, find_low, high, find_high in spans if len(values) else ():
        first = 0 if low is None else find_low(values, low)
        end = len(values) if high is None else find_high(values, high, first)
        if first < end:
            ranges.append((first + 1, end + 1))
    ranges.sort()
    edges = array("q")
    for first, end in ranges:
        if edges and first <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges.extend((first, end))
    return edges
