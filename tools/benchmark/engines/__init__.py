"""One driver an engine, and the requests that they all answer.

A Python driver is a module with `write(Write)` and `searcher(Search)`, and `compact(path)` and
`delete(path, ids)` where the engine can. Lucene.java answers the same requests.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tools.benchmark.datasets import Layout

OURS = "tinysearch"
PEERS = ("lucene", "pisa", "tantivy", "bm25s")
FULL_TEXT_PEERS = ("lucene", "tantivy")  # These have positions, fields, filters and updates.
BATCH_PEERS = ("pisa", "bm25s")  # These are quickest when handed all the queries at once.

# What a query returns, for comparing engines: ids in rank order, or one count, or "value:count" facets.
Answer = Sequence[Any]
# Takes one query and gives its answer or, in a batch, takes a list of queries and gives a list of answers.
Run = Callable[[Any], Any]


@dataclass(frozen=True)
class Write:
    """Add a file of documents to an index, which may exist, and commit."""

    index: str
    layout: Layout
    documents: str
    threads: int = 1
    commit_every: int = 0
    replace: bool = False  # Ids may be in the index already.
    merge: bool = True
    one_segment: bool = False  # Build for searching, with any amount of memory.
    held: bool = False  # tinysearch takes what it was last asked to hold in memory, in place of the file.


@dataclass(frozen=True)
class Search:
    """Open an index, ready to run one kind of query."""

    index: str
    layout: Layout
    kind: str
    argument: Any  # The column to filter on, the number of edits, or the least number of words.
    k: int
    batch: bool
    threads: int
    sample: Sequence[str]  # Some of the queries, for an engine that must choose an algorithm.
