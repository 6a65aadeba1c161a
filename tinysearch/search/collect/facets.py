"""Facets: how many of the matching documents hold each value of a field."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from tinysearch.codec.bitmaps import BATCH_ROOM, BATCH_WORDS, list_batch
from tinysearch.codec.columns import Array, Column, Table, number_at, places_of
from tinysearch.errors import QueryError
from tinysearch.native import Ptr, i64, kernel, pointer, stack, u32
from tinysearch.schema import Schema
from tinysearch.search.conditions import Range, column_field
from tinysearch.search.queries.base import check_count
from tinysearch.values import python_values

if TYPE_CHECKING:
    from tinysearch.segments.segment import Segment

Facets = Sequence[str] | Mapping[str, int | Sequence[Range] | None]
Wanted = int | list[Range] | None


@kernel
def count_ordinals(column: Table, matches: Ptr[i64], words: int, counts: Ptr[u32]) -> None:
    docs = stack(u32, BATCH_ROOM)
    for start in range(0, words, BATCH_WORDS):
        count = list_batch(matches, start, words, docs)
        if column.is_ragged:
            for i in range(count):
                first, end = places_of(column, docs[i])
                for at in range(first, end):
                    counts[number_at(column.ordinals, at)] += 1
        else:
            for i in range(count):
                counts[number_at(column.ordinals, docs[i])] += 1


def count_facets(
    segments: Sequence["Segment"],
    matches: Sequence[Array],
    schema: Schema,
    facets: Facets,
    count_within: Callable[[str, Range], int],
) -> dict[str, dict[Any, int]]:
    """For each field, its values or ranges among the matches (a bitmap for each segment), with counts."""
    counted: dict[str, dict[Any, int]] = {}
    for name, wanted in read_facets(facets):
        field = column_field(schema, name, "facet on", segments)
        if isinstance(wanted, list):
            counted[name] = {values: count_within(name, values) for values in wanted}
            continue
        parts = []
        for segment, bitmap in zip(segments, matches, strict=True):
            values, counts = _count(segment.columns.get(name, field), bitmap, segment.size)
            parts.append(dict(zip(python_values(field, values), counts, strict=True)))
        counted[name] = add_counts(parts, wanted)
    return counted


def read_facets(facets: Facets) -> list[tuple[str, Wanted]]:
    """Each field's name, with its limit, its ranges or None."""
    if isinstance(facets, str):
        return [(facets, None)]
    if isinstance(facets, Mapping):
        return [(name, _wanted(name, wanted)) for name, wanted in facets.items()]
    if not isinstance(facets, Iterable):
        raise QueryError(f"facets takes a list of field names, or a dict; got {facets!r}.")
    return [(name, None) for name in facets]


def _wanted(name: str, wanted: Any) -> Wanted:
    if not isinstance(wanted, list | tuple | Range):
        return None if wanted is None else check_count(f"The limit of the facet {name!r}", wanted)
    ranges = [wanted] if isinstance(wanted, Range) else list(wanted)
    if not all(isinstance(values, Range) for values in ranges):
        raise QueryError(f"The facet {name!r} takes a limit, a list of Ranges or None; got {wanted!r}.")
    return ranges


def add_counts(parts: Sequence[Mapping[Any, int]], wanted: Wanted) -> dict[Any, int]:
    """The sum of segments' or shards' counts. Values come largest count first, and equal counts by value."""
    if isinstance(wanted, list):
        return {values: sum(part[values] for part in parts) for values in wanted}
    totals = dict(parts[0]) if parts else {}
    for part in parts[1:]:
        for value, count in part.items():
            totals[value] = totals.get(value, 0) + count
    return dict(sorted(sorted(totals.items()), key=itemgetter(1), reverse=True)[:wanted])


def _count(column: Column, matches: Array, documents: int) -> tuple[list[Any], list[int]]:
    counts = np.zeros(len(column.values) + 1, np.uint32)
    count_ordinals(column.table, pointer(matches), (documents + 63) >> 6, pointer(counts))
    counts[0] = 0
    (ordinals,) = (counts != 0).nonzero()
    return column.take(ordinals).tolist(), counts[ordinals].tolist()
