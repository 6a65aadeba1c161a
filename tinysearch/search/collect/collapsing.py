"""Collapsing: one hit for each value of a field.

A document with several values goes by its least, and one with none is a group of its own.
"""

from collections.abc import Sequence

import numpy as np

from tinysearch.codec.columns import Array
from tinysearch.search.collect.score_sorting import keys_of
from tinysearch.search.reader import IndexReader


def first_of_each_group(reader: IndexReader, numbers: Array, name: str) -> list[int]:
    """The places, ascending, of those of these documents of the corpus that start a group."""
    [(values, missing, _)] = keys_of(reader, numbers, None, name)
    held = np.flatnonzero(~missing)[::-1]  # Backwards, so that each value is left with its first place.
    firsts = dict(zip(values[held].tolist(), held.tolist(), strict=True))
    return sorted([*firsts.values(), *np.flatnonzero(missing).tolist()])


def count_groups(reader: IndexReader, matches: Sequence[Array], name: str) -> int:
    """How many groups the matches (a bitmap for each segment) make."""
    numbers = [
        base + np.flatnonzero(np.unpackbits(bitmap.view(np.uint8), bitorder="little"))
        for base, bitmap in zip(reader.bases, matches, strict=False)
    ]
    return len(first_of_each_group(reader, np.concatenate(numbers), name)) if numbers else 0
