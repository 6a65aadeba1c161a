"""What all scorers have in common. A scorer is one node of a query in one segment.

Each kind of scorer is a struct that starts with a `Scorer`. All can be *probed* for a batch of documents:

    probe(scorer, wanted, base, needed, found)

lists in `found`, which may be `wanted`, those that it matches, with their scores as values if it is `scored`.
It may leave out a document whose score, added to `base[slot]`, is below `needed`. From one `rewind` to the
next, the documents must ascend. Leaves can also *list* their documents: see `leaves.py`.
"""

from tinysearch.native import Ref, Struct, cast, inline
from tinysearch.search.kernels.batch import Batch
from tinysearch.search.kernels.run import Run, SegmentView, allocate_zeros

# The kinds of scorer.
TERM, PHRASE, DOC_SET, CONDITION, ALL, BOOLEAN, DIS_MAX, SYNONYM = range(1, 9)


class Stream(Struct):
    """A scorer's latest batch, where several scorers are read side by side."""

    batch: Batch
    at: int  # The first document that is not yet used.
    start: int  # The first document that a compound scorer has not yet tried.


class SharedStream(Struct):
    """The one stream of a node's scorers in all segments. It is null until one needs it."""

    stream: Ref[Stream]


class Scorer(Struct):
    kind: int
    scored: bool
    costly: bool  # It reads positions, so it is probed after others have thinned the documents out.
    cost: int  # At least the number of its matches. 0 once it has none that a pass has not met.
    price: int  # Of the next pass that it could lead, in postings.
    bound: float  # The most that it gives any document.
    block_bound: float  # The same for the documents that it listed last.
    run: Ref[Run]
    segment: Ref[SegmentView]
    shared: Ref[SharedStream]  # Null for a scorer that only this segment has.
    stream: Ref[Stream]


@inline
def set_cost(leaf: Scorer, cost: int) -> None:
    # A list without scores has no blocks to skip, and probing it is cheaper than probing for a score.
    leaf.cost, leaf.price = cost, cost if leaf.scored else 2 * cost


@inline
def is_compound(scorer: Scorer) -> bool:
    return scorer.kind == BOOLEAN or scorer.kind == DIS_MAX or scorer.kind == SYNONYM


@inline
def new_scorer(run: Run, segment: SegmentView, kind: int, size: int, scored: bool) -> Scorer:
    """The start of a zeroed struct of `size` bytes."""
    scorer = cast(Scorer, allocate_zeros(run, size))[0]
    scorer.kind, scorer.scored, scorer.run, scorer.segment = kind, scored, run, segment
    return scorer
