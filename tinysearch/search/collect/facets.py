"""Facets: how many of the matching documents hold each value of a field."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np

from tinysearch.codec.bitmaps import BATCH_ROOM, BATCH_WORDS, list_batch
from tinysearch.codec.columns import Array, Column, Table, number_at, places_of
from tinysearch.errors import QueryError
from tinysearch.native import Ptr, i64, kernel, pointer, stack, u32
from tinysearch.schema import Schema
from tinysearch.search.conditions import column_field
from tinysearch.values import python_values

if TYPE_CHECKING:
    from tinysearch.segments.segment import Segment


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
    segments: Sequence["Segment"], matches: Sequence[Array], schema: Schema, names: str | Sequence[str]
) -> dict[str, dict[Any, int]]:
    """For each field, its values among the matches (a bitmap for each segment), with their counts."""
    if isinstance(names, str):
        names = [names]
    elif not isinstance(names, Iterable):
        raise QueryError(f"facets takes a list of field names, got {names!r}.")
    facets = {}
    for name in names:
        field = column_field(schema, name, "facet on", segments)
        parts = []
        for segment, bitmap in zip(segments, matches, strict=True):
            values, counts = _count(segment.columns.get(name, field), bitmap, segment.size)
            parts.append(dict(zip(python_values(field, values), counts, strict=True)))
        facets[name] = add_counts(parts)
    return facets


def add_counts(parts: Sequence[Mapping[Any, int]]) -> dict[Any, int]:
    """The sum of several segments' or shards' counts: largest first, and equal counts by value."""
    totals = dict(parts[0]) if parts else {}
    for part in parts[1:]:
        for value, count in part.items():
            totals[value] = totals.get(value, 0) + count
    return dict(sorted(sorted(totals.items()), key=itemgetter(1), reverse=True))


def _count(column: Column, matches: Array, documents: int) -> tuple[list[Any], list[int]]:
    counts = np.zeros(len(column.values) + 1, np.uint32)
    count_ordinals(column.table, pointer(matches), (documents + 63) >> 6, pointer(counts))
    counts[0] = 0
    (ordinals,) = (counts != 0).nonzero()
    return column.take(ordinals).tolist(), counts[ordinals].tolist()
