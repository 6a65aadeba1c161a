"""Plans a pass over a segment: one scorer, the *lead*, lists candidates, and the others are probed for them.

A pass finds the documents that match by way of its lead. So all that the lead's ancestors require is
required, their other optional clauses only add to scores, and the other clauses of a dis-max are left to
their own passes. However deep the tree, that makes one flat list of clauses:

    +(a b) +(c d) -e     led by a:   +(c d) b -e

Afterwards the lead is *retired*: the tree goes on as if it matched nothing, which lowers its bound. Passes
end when the tree can match no more, or cannot reach the threshold. A later pass may meet a document again,
and the collector keeps its highest score, which is the true one.
"""

from tinysearch.codec.bitmaps import get_bit, set_bit
from tinysearch.native import Ptr, Ref, Struct, cast, copy, i64, inline, routine, size_of
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.clauses import (
    OPTIONAL,
    REQUIRED,
    Clause,
    CompoundScorer,
    add_clause,
    order_clauses,
    summarise,
)
from tinysearch.search.kernels.collector import offer, raise_threshold
from tinysearch.search.kernels.compound import rewind
from tinysearch.search.kernels.run import RANK
from tinysearch.search.kernels.scorer import BOOLEAN, Scorer, is_compound


class Pass(Struct):
    others: CompoundScorer  # All that the lead's candidates are probed for.
    lead: Ref[Scorer]
    # Unless the goal is to rank, matches are marked in the segment's bitmap; or, if it is null, counted.
    marks: Ptr[i64]
    count: int


@inline
def without_lead(node: CompoundScorer) -> Scorer:
    """The other clauses of a node that needs several, of which one fewer must now match."""
    arena = node.scorer.run.arena
    rest = cast(CompoundScorer, allocate(arena, size_of(CompoundScorer)))[0]
    copy(cast(CompoundScorer, rest), cast(CompoundScorer, node), 1)
    rest.clauses, rest.count = cast(Clause, allocate(arena, node.count * size_of(Clause))), 0
    rest.minimum -= 1
    for i in range(node.count):
        if i != node.lead:
            add_clause(rest, node.clauses[i].scorer, OPTIONAL)
    summarise(rest)
    return rest.scorer


@inline
def add_siblings(others: CompoundScorer, node: CompoundScorer) -> None:
    if node.minimum > 1:
        add_clause(others, without_lead(node), REQUIRED)
        return
    for i in range(node.count):
        clause = node.clauses[i]
        if i != node.lead and (clause.scorer.scored or clause.role != OPTIONAL):
            add_clause(others, clause.scorer, clause.role)


@routine
def plan_pass(plan: Pass, root: Scorer) -> None:
    others, lead = plan.others, root
    others.count, others.scorer.segment = 0, root.segment
    while is_compound(lead) and not cast(CompoundScorer, lead)[0].leads_whole:
        node = cast(CompoundScorer, lead)[0]
        if lead.kind == BOOLEAN:
            add_siblings(others, node)
        lead = node.clauses[node.lead].scorer
    plan.lead = lead
    order_clauses(others)
    rewind(others.scorer)


@routine
def retire_lead(scorer: Scorer) -> None:
    node = cast(CompoundScorer, scorer)[0]
    if is_compound(scorer) and not node.leads_whole:
        retire_lead(node.clauses[node.lead].scorer)
        summarise(node)
    else:
        scorer.cost = 0


@routine
def collect(plan: Pass) -> None:
    """Take the live candidates, which have passed all the clauses."""
    frame, run, segment = plan.others.frame, plan.others.scorer.run, plan.others.scorer.segment
    candidates = frame.candidates
    for i in range(candidates.count):
        doc = candidates.docs[i]
        if segment.live and not get_bit(segment.live, doc):
            continue
        if run.goal == RANK:
            offer(run.collector, frame.scores[candidates.slots[i]], segment.base + doc)
        elif plan.marks:
            set_bit(plan.marks, doc)
        else:
            plan.count += 1
    if run.goal == RANK:
        raise_threshold(run.collector)
