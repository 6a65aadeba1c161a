"""The documents that a query matches, for deleting them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tinysearch.errors import QueryError
from tinysearch.search.compiler import FILTER, Runner
from tinysearch.search.conditions import Range, listed_values
from tinysearch.search.queries.base import Clause
from tinysearch.search.queries.boolean import as_filter, as_query
from tinysearch.search.queries.combination import BooleanWeight
from tinysearch.search.queries.filter import FilterWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.weight import QueryContext, Weight, compile_weight
from tinysearch.segments.commit_point import CommitPoint


def matching_documents(
    commit: CommitPoint, query: Clause | None, filter: Clause | None
) -> list[NDArray[np.int64]]:
    """A bitmap of the live matches for each segment. It refuses a query that sets no condition."""
    reader = IndexReader([commit])
    context = QueryContext(reader, None, None).within(FILTER)
    parts = [] if query is None else [as_query(query)]
    parts += [] if filter is None else [as_filter(filter, reader.schema)]
    weight = BooleanWeight(filter=[part.weight(context) for part in parts])
    if weight.is_unconditional():
        raise QueryError(
            "Deleting needs a query or a filter, and what was given sets no condition. "
            "To delete everything, pass MatchAll()."
        )
    for name in _unset_ranges(weight):
        raise QueryError(
            f"The range on {name!r} has no bound, and would delete whatever has the field. "
            f'Give it one; or, for any value, pass parse("{name}:*").'
        )
    return Runner(compile_weight(reader, weight, FILTER)).matches(b"")


def _unset_ranges(weight: Weight) -> Iterator[str]:
    """The fields on which a range with no bound selects documents. One that excludes them does no harm."""
    if isinstance(weight, BooleanWeight):
        for clause in (*weight.must, *weight.should, *weight.filter):
            yield from _unset_ranges(clause)
        return
    for leaf in weight.leaves():
        if isinstance(leaf, FilterWeight):
            values = listed_values(leaf.value)
            yield from (leaf.field for value in values if isinstance(value, Range) and value.is_unset)
