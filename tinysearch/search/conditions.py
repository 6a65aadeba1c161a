"""Filters: a field's wanted values, turned into ranges of each segment's ordinals."""

import reprlib
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tinysearch.errors import QueryError
from tinysearch.schema import Column, Keyword, Schema, Text
from tinysearch.values import value_span

if TYPE_CHECKING:
    from tinysearch.segments.segment import Segment

ID_FIELD = Keyword()


@dataclass(frozen=True, init=False)
class Range:
    """The values above `gt` (or from `ge`) and below `lt` (or up to `le`), in a filter."""

    gt: Any = None
    ge: Any = None
    lt: Any = None
    le: Any = None

    def __init__(
        self,
        *unnamed: Any,
        gt: Any = None,
        ge: Any = None,
        lt: Any = None,
        le: Any = None,
        **unknown: Any,
    ) -> None:
        if unnamed or unknown:
            given = ", ".join([*map(repr, unnamed), *unknown])
            raise QueryError(
                f"Range takes the bounds gt, ge, lt and le by name, as in Range(ge=1); got {given}."
            )
        vars(self).update(gt=gt, ge=ge, lt=lt, le=le)


def documents_with_ids(wanted: Any, segments: Sequence["Segment"]) -> list[list[int]]:
    """The documents of each segment that have one of the ids, ascending."""
    ids = [span[0] for span in _spans("id", ID_FIELD, wanted)]
    return [sorted(set(segment.ids.find_many(ids).tolist()) - {-1}) for segment in segments]


def conditions(
    name: str, wanted: Any, schema: Schema, segments: Sequence["Segment"]
) -> list[tuple[int, Any, "array[int]"]]:
    """For each segment: at most how many documents pass, the column, and the edges of the wanted ordinals."""
    field = column_field(schema, name, "filter on")
    spans, found = _spans(name, field, wanted), []
    for segment in segments:
        column = segment.columns.get(name, field)
        edges, starts = _edges(column.values, spans), column.starts
        cost = sum(starts[edges[at + 1]] - starts[edges[at]] for at in range(0, len(edges), 2))
        found.append((cost, column, edges))
    return found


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


def listed_values(wanted: Any) -> Collection[Any]:
    """The values and ranges that a filter was given, one or many."""
    if isinstance(wanted, str | int | Range | bytes | Mapping) or not isinstance(wanted, Collection):
        return (wanted,)
    return wanted.ravel() if isinstance(wanted, np.ndarray) else wanted


def _spans(name: str, field: Column, wanted: Any) -> list[Span]:
    spans: list[Span] = []
    try:
        for value in listed_values(wanted):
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
