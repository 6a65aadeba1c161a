"""The documents that a query matches, for deleting them."""

import numpy as np
from numpy.typing import NDArray

from tinysearch.search.compiler import bitmaps
from tinysearch.search.executor import Search
from tinysearch.search.queries.base import Clause
from tinysearch.search.reader import IndexReader
from tinysearch.segments.commit_point import CommitPoint


def matching_documents(
    snapshot: CommitPoint, query: Clause, filter: Clause | None
) -> list[NDArray[np.int64]]:
    """A bitmap of the live matches for each of the snapshot's segments."""
    reader = IndexReader([snapshot])
    matches = Search(reader, filter=filter).matches(query)
    return [bitmap.copy() for bitmap in bitmaps(reader, matches)]
