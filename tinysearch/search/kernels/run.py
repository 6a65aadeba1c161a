"""The corpus as kernels see it, and the state that all of one query's scorers share."""

from tinysearch.codec.ids import Ids
from tinysearch.codec.postings import TextIndex
from tinysearch.native import Buffer, Ptr, Ref, Struct, fill, i64, inline, u8
from tinysearch.native.arena import Arena, allocate
from tinysearch.search.kernels.collector import Collector
from tinysearch.search.kernels.deadline import Deadline

# What a run is for: the best k, a bitmap of the matches, their number, or its terms' document frequencies.
RANK, MATCH, COUNT, FREQUENCIES = 0, 1, 2, 3


class SegmentView(Struct):
    text: Ref[TextIndex]
    ids: Ref[Ids]
    live: Ptr[i64]  # Null where nothing is deleted.
    base: int  # Its first document's number in the corpus; a multiple of 128.
    number: int


class Corpus(Struct):
    segments: Ptr[SegmentView]
    count: int
    span: int  # The end of the last segment; a multiple of 128.


class Run(Struct):
    """One thread's working memory, kept between queries."""

    output: Buffer
    goal: int
    deadline: Ref[Deadline]
    corpus: Ref[Corpus]
    grid: float  # See `on_grid`.
    arena: Arena  # For all that lasts as long as the query.
    weights: Buffer
    depth: int  # Of the deepest weight.
    frames: Ptr[u8]  # A `Frame` for each depth. No two nodes at one depth are probed at once.
    collector: Collector
    # Each of these serves one routine at a time:
    order: Buffer
    sorting: Buffer
    positions: Buffer  # This and the next three serve `positions.py`.
    reaches: Buffer
    joins: Buffer
    join_scratch: Buffer
    marks: Buffer
    postings: Buffer
    window: Buffer


@inline
def allocate_zeros(run: Run, size: int) -> Ptr[u8]:
    memory = allocate(run.arena, size)
    fill(memory, 0, size)
    return memory
