"""Probes any scorer. A compound one does so by probing its clauses."""

from tinysearch.native import Ptr, cast, f64, inline, routine
from tinysearch.search.kernels.batch import NO_THRESHOLD, REJECTED, Batch, add_values, drop_hopeless, keep_if
from tinysearch.search.kernels.clauses import EXCLUDED, OPTIONAL, REQUIRED, CompoundScorer, Frame
from tinysearch.search.kernels.deadline import check_time
from tinysearch.search.kernels.formula import score_of
from tinysearch.search.kernels.leaves import probe_leaf, rewind_leaf
from tinysearch.search.kernels.scorer import BOOLEAN, DIS_MAX, SYNONYM, Scorer, is_compound


@routine
def rewind(scorer: Scorer) -> None:
    """Go back to before the first document."""
    if is_compound(scorer):
        node = cast(CompoundScorer, scorer)[0]
        for i in range(node.count):
            rewind(node.clauses[i].scorer)
    else:
        rewind_leaf(scorer)


@inline
def probe(scorer: Scorer, wanted: Batch, base: Ptr[f64], needed: float, found: Batch) -> None:
    """As `scorer.py` describes it."""
    if scorer.kind == BOOLEAN:
        probe_boolean(cast(CompoundScorer, scorer)[0], wanted, base, needed, found)
    elif scorer.kind == DIS_MAX:
        probe_dis_max(cast(CompoundScorer, scorer)[0], wanted, base, needed, found)
    elif scorer.kind == SYNONYM:
        probe_synonym(cast(CompoundScorer, scorer)[0], wanted, base, found)
    else:
        probe_leaf(scorer, wanted, base, needed, found)


@inline
def drop_unmatched(frame: Frame, least: int) -> None:
    candidates, kept = frame.candidates, 0
    for i in range(candidates.count):
        kept = keep_if(candidates, i, candidates, kept, frame.matched[candidates.slots[i]] >= least)
    candidates.count = kept


@routine
def apply_clauses(node: CompoundScorer, first: int, end: int, needed: float) -> int:
    """Add some clauses to the frame's scores, dropping candidates as they fall short. Count the others."""
    frame = node.frame
    candidates, scores = frame.candidates, frame.scores
    for i in range(first, end):
        check_time(node.scorer.run.deadline)
        clause = node.clauses[i]
        child, least = clause.scorer, needed - clause.rest
        found = candidates if clause.role == REQUIRED else frame.found
        probe(child, candidates, scores, least if child.scored else NO_THRESHOLD, found)
        if child.scored:
            add_values(found, scores)
        if clause.role == OPTIONAL and node.minimum:
            for j in range(found.count):
                frame.matched[found.slots[j]] += 1
            if node.minimum > node.count - 1 - i:
                drop_unmatched(frame, node.minimum - (node.count - 1 - i))
        elif clause.role == EXCLUDED and found.count:
            for j in range(found.count):
                scores[found.slots[j]] = REJECTED
            drop_hopeless(candidates, scores, 0.0)
        if child.scored and least > 0:
            drop_hopeless(candidates, scores, least)
        if not candidates.count:
            break
    return candidates.count


@routine
def probe_boolean(node: CompoundScorer, wanted: Batch, base: Ptr[f64], needed: float, found: Batch) -> None:
    frame, candidates, least = node.frame, node.frame.candidates, needed - node.scorer.bound
    count = 0
    for i in range(wanted.count):
        slot = wanted.slots[i]
        frame.scores[slot], frame.matched[slot] = base[slot], 0
        count = keep_if(wanted, i, candidates, count, base[slot] >= least)
    candidates.count = count
    found.count = apply_clauses(node, 0, node.count, needed) if count else 0
    for i in range(found.count):
        found.values[i] = frame.scores[candidates.slots[i]] - base[candidates.slots[i]]  # Exact, on the grid.
        keep_if(candidates, i, found, i, True)


@inline
def probe_each(node: CompoundScorer, wanted: Batch, base: Ptr[f64], needed: float, found: Batch) -> None:
    """Give the documents that any clause has their highest value, or for a synonym the sum."""
    joint, matches, adds_up = node.frame.scores, node.frame.found, node.scorer.kind == SYNONYM
    for i in range(wanted.count):
        joint[wanted.slots[i]] = REJECTED
    for place in range(node.count):
        probe(node.clauses[place].scorer, wanted, base, needed, matches)
        for i in range(matches.count):
            slot, value = matches.slots[i], matches.values[i]
            joint[slot] = max(joint[slot], 0.0) + value if adds_up else max(joint[slot], value)
    count = 0
    for i in range(wanted.count):
        found.values[count] = joint[wanted.slots[i]]
        count = keep_if(wanted, i, found, count, joint[wanted.slots[i]] >= 0)
    found.count = count


@routine
def probe_dis_max(node: CompoundScorer, wanted: Batch, base: Ptr[f64], needed: float, found: Batch) -> None:
    probe_each(node, wanted, base, needed, found)


@routine
def probe_synonym(node: CompoundScorer, wanted: Batch, base: Ptr[f64], found: Batch) -> None:
    probe_each(node, wanted, base, NO_THRESHOLD, found)
    for i in range(found.count):
        found.values[i] = score_of(node.similarity, node.weight, node.scorer.run.grid, found.values[i])
