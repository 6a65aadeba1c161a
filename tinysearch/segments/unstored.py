"""Reads back from their columns the values that documents do not store."""

from typing import Any

import numpy as np

from tinysearch.schema import Column, Schema
from tinysearch.segments.segment import Segment
from tinysearch.values import python_values


def unstored_columns(schema: Schema) -> dict[str, Column]:
    return {name: field for name, field in schema.items() if isinstance(field, Column) and not field.stored}


def unstored_values(segment: Segment, name: str, field: Column, start: int, end: int) -> list[Any]:
    """For each document from `start` to `end`: None, its value or a list of them, as `add` takes them."""
    column = segment.columns.get(name, field)
    counts, ordinals = column.rows(start, end)
    values = python_values(field, column.take(ordinals.astype(np.int64)).tolist()) if len(ordinals) else []
    return [
        None if count == 0 else values[stop - 1] if count == 1 else values[stop - count : stop]
        for count, stop in zip(counts.tolist(), counts.cumsum().tolist(), strict=True)
    ]
