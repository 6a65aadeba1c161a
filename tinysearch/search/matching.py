"""The documents that a query matches, for deleting them."""

import numpy as np
from numpy.typing import NDArray

from tinysearch.search.engine import bitmaps, evaluate
from tinysearch.search.query import Clause, MatchAll, as_query
from tinysearch.search.ranking import Search
from tinysearch.search.run import MATCH
from tinysearch.search.view import View
from tinysearch.segments.snapshot import Snapshot


def matching_documents(
    snapshot: Snapshot, query: Clause | None, filter: Clause | None
) -> list[NDArray[np.int64]]:
    """A bitmap of the live matches for each of the snapshot's segments."""
    view = View([snapshot])
    search = Search(view, filter=filter)
    matches = evaluate(
        view, search.planner.plan(MatchAll() if query is None else as_query(query)), MATCH, search.filter
    )
    return [bitmap.copy() for bitmap in bitmaps(view, matches)]
