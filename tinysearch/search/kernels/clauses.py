"""The clauses of a compound scorer: their order, their joint bound and cost, and which should lead."""

from typing import Annotated

from tinysearch.codec.ordering import Pair, sort_pairs
from tinysearch.codec.postings import BLOCK
from tinysearch.native import (
    Ptr,
    Ref,
    Struct,
    cast,
    copy,
    f64,
    float_bits,
    inline,
    resize,
    routine,
    size_of,
    u32,
)
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.batch import Batch
from tinysearch.search.kernels.formula import ROUNDING_ROOM, TINY, SimilarityScorer, score_of
from tinysearch.search.kernels.run import RANK, Run, SegmentView
from tinysearch.search.kernels.scorer import BOOLEAN, DIS_MAX, SYNONYM, Scorer, new_scorer

REQUIRED, OPTIONAL, EXCLUDED = 0, 1, 2  # A clause's role.
FEW_CLAUSES = 16  # With more optional clauses than this, probing them all in every pass may cost too much.
MANY_CLAUSES = 64  # With more clauses than this beside a required one, only the rarest required one leads.
CALL_COST = 50  # Of probing a clause at all, in postings.
OPTIONAL_ADVANTAGE = 2  # A clause that only adds to scores leads if it is this many times rarer.
STAGE_SHIFT = 59


class Clause(Struct):
    scorer: Ref[Scorer]
    role: int
    rest: float  # The most that the clauses after it give together.


class Frame(Struct):
    """A compound scorer's working memory for one batch."""

    candidates: Batch
    found: Batch
    scores: Annotated[Ptr[f64], BLOCK]  # By slot.
    matched: Annotated[Ptr[u32], BLOCK]  # By slot: how many optional clauses have the document.


class CompoundScorer(Struct):
    """A Boolean adds its clauses' scores up, a dis-max takes the highest, and a synonym saturates the sum."""

    scorer: Scorer
    clauses: Ptr[Clause]
    count: int
    minimum: int  # Of the clauses that must match. If it is not 0, they are all optional.
    frame: Ref[Frame]
    rarest: int  # The required clause with the least cost, if there is one.
    lead: int  # The clause that should lead the next pass.
    leads_whole: bool  # No one clause should lead: it has too many, or is a synonym.
    similarity: Ref[SimilarityScorer]  # For a synonym,
    weight: float  # with its boost * idf * gain.


@inline
def new_compound(
    run: Run, segment: SegmentView, kind: int, scored: bool, clauses: int, depth: int
) -> CompoundScorer:
    """With room for so many clauses."""
    node = cast(CompoundScorer, new_scorer(run, segment, kind, size_of(CompoundScorer), scored))[0]
    node.clauses = cast(Clause, allocate(run.arena, clauses * size_of(Clause)))
    node.frame = cast(Frame, run.frames)[depth]
    return node


@inline
def add_clause(node: CompoundScorer, scorer: Scorer, role: int) -> None:
    node.clauses[node.count].scorer, node.clauses[node.count].role = scorer, role
    node.count += 1


@inline
def merit_of(scorer: Scorer) -> float:
    """Rare clauses with high bounds raise the threshold soonest, and lower the bound of the rest most."""
    return (scorer.bound + TINY) / scorer.price


@inline
def sort_key(clause: Clause) -> int:
    """Required clauses, rarest first, then optional ones by merit; the same for costly ones; the excluded."""
    scorer = clause.scorer
    stage = 2 * scorer.costly
    if clause.role == REQUIRED:
        return stage << STAGE_SHIFT | scorer.cost
    if clause.role == OPTIONAL:
        return ((stage + 2) << STAGE_SHIFT) - 1 - (float_bits(merit_of(scorer)) >> (63 - STAGE_SHIFT))
    return (stage + 4) << STAGE_SHIFT


@routine
def sort_clauses(node: CompoundScorer) -> None:
    run, clauses, count = node.scorer.run, node.clauses, node.count
    order = cast(Pair, resize(run.order, count * size_of(Pair)))
    is_sorted = True
    for i in range(count):
        order[i].key, order[i].value = sort_key(clauses[i]), i
        is_sorted &= i == 0 or order[i - 1].key <= order[i].key
    if not is_sorted:
        sort_pairs(order, count, run.sorting)
        unsorted = cast(Clause, resize(run.sorting, count * size_of(Clause)))
        copy(unsorted, clauses, count)
        for i in range(count):
            copy(clauses + i, unsorted + order[i].value, 1)


@inline
def order_clauses(node: CompoundScorer) -> None:
    """Put the clauses in the order of probing, and bound their sum."""
    if node.count > 1 and node.scorer.kind != SYNONYM:  # Its sum is off the grid, so its order must not vary.
        sort_clauses(node)
    bound, costly = 0.0, False
    for i in range(node.count - 1, -1, -1):
        clause = node.clauses[i]
        clause.rest = bound
        bound = (
            max(bound, clause.scorer.bound) if node.scorer.kind == DIS_MAX else bound + clause.scorer.bound
        )
        costly |= clause.scorer.costly
    if node.scorer.kind == SYNONYM:
        bound = score_of(node.similarity, node.weight, node.scorer.run.grid, bound * ROUNDING_ROOM)
    node.scorer.bound, node.scorer.costly = bound, costly


@inline
def drop_spent(node: CompoundScorer) -> bool:
    """Remove the clauses that have no matches left, and say whether the node still can."""
    kept = 0
    for i in range(node.count):
        if node.clauses[i].scorer.cost:
            copy(node.clauses + kept, node.clauses + i, 1)
            kept += 1
        elif node.clauses[i].role == REQUIRED:
            return False
    node.count = kept
    return kept >= node.minimum


@inline
def choose_among_optional(node: CompoundScorer) -> None:
    scorer, clauses, count = node.scorer, node.clauses, node.count
    cost, lead = 0, 0
    for i in range(count):
        cost += clauses[i].scorer.cost
        if merit_of(clauses[i].scorer) > merit_of(clauses[lead].scorer):
            lead = i
    # Each pass would probe all the clauses after its lead. A window reads a score for each document.
    probes = count * (cost + CALL_COST * count)
    is_wide = scorer.kind == BOOLEAN and count > FEW_CLAUSES and probes >= scorer.segment.text.documents
    node.lead, node.leads_whole, scorer.cost = lead, is_wide or scorer.kind == SYNONYM, cost
    scorer.price = 1 + 2 * cost // count if node.leads_whole else clauses[lead].scorer.price


@inline
def choose_among_required(node: CompoundScorer) -> None:
    scorer, clauses = node.scorer, node.clauses
    ranks = scorer.run.goal == RANK
    scorer.cost = scorer.price = 1 << 62
    for i in range(node.count):
        child, role = clauses[i].scorer, clauses[i].role
        if role == REQUIRED and child.cost < scorer.cost:
            node.rarest, scorer.cost = i, child.cost
        price = child.price * OPTIONAL_ADVANTAGE if role == OPTIONAL else child.price
        if role != EXCLUDED and price < scorer.price:
            node.lead, scorer.price = i, price
    # Without a threshold nothing cuts the passes short; and each pass goes through all the clauses.
    if not ranks or node.count > MANY_CLAUSES:
        node.lead = node.rarest


@routine
def summarise(node: CompoundScorer) -> None:
    """Bring the node up to date with its clauses."""
    if not drop_spent(node):
        node.scorer.cost = 0
        return
    order_clauses(node)
    if node.minimum:
        choose_among_optional(node)
    else:
        choose_among_required(node)
