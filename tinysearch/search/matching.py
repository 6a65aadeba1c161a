"""The documents that a query matches, for deleting them."""

import numpy as np
from numpy.typing import NDArray

from tinysearch.errors import QueryError
from tinysearch.search.compiler import FILTER, Runner
from tinysearch.search.queries.base import Clause
from tinysearch.search.queries.boolean import as_filter, as_query
from tinysearch.search.queries.combination import BooleanWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.weight import QueryContext, compile_weight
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
    return Runner(compile_weight(reader, weight, FILTER)).matches(b"")
