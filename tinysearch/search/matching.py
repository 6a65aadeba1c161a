"""The documents that a query matches, for deleting them."""

import numpy as np
from numpy.typing import NDArray

from tinysearch.search.engine import bitmaps
from tinysearch.search.query import Clause
from tinysearch.search.ranking import Search
from tinysearch.search.view import View
from tinysearch.segments.commit_point import CommitPoint


def matching_documents(
    snapshot: CommitPoint, query: Clause, filter: Clause | None
) -> list[NDArray[np.int64]]:
    """A bitmap of the live matches for each of the snapshot's segments."""
    view = View([snapshot])
    matches = Search(view, filter=filter).matches(query)
    return [bitmap.copy() for bitmap in bitmaps(view, matches)]
