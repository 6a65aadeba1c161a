"""A pass led by one source: its documents are the candidates, and the other sources are probed for them.

Leading with each optional source in turn, highest bound first, finds the best documents early, and stops
once the sources left cannot lift a document to the threshold. This is MaxScore (Turtle and Flood, 1995),
a list at a time.
"""

from tinysearch.native import Ptr, inline, routine
from tinysearch.search.run import RANK, Plan, Run, collect, drop_hopeless, exclude, require, reset_scores
from tinysearch.search.sources import (
    SHOULD,
    TERM,
    Batch,
    Source,
    bound_of,
    find,
    first_rank,
    list_block,
    score,
)


@inline
def rest_from(plan: Plan, optional: Ptr[Source]) -> float:
    return optional[0].rest if plan.end - optional else 0.0


@routine
def add_scores(run: Run, source: Source, batch: Batch, block: int) -> None:
    score(source, batch, block)
    if run.request.best:
        for i in range(batch.count):
            run.scores[batch.slots[i]] = max(run.scores[batch.slots[i]], batch.values[i])
    else:
        for i in range(batch.count):
            run.scores[batch.slots[i]] += batch.values[i]


@routine
def apply_required(run: Run, plan: Plan, lead: Source, unscored: float) -> int:
    """Keep and score the candidates that all required sources have; return how many remain.

    `unscored` bounds all that is not yet in the candidates' scores.
    """
    for i in range(plan.excluded - plan.required):
        source = plan.required[i]
        if source.place == lead.place:
            continue
        if not require(run, source):
            return 0
        if source.scored:
            add_scores(run, source, run.candidates, -1)
            unscored -= source.bound
            if run.collector.needed > unscored:
                drop_hopeless(run, run.collector.needed - unscored)
    return run.candidates.count


@routine
def apply_optional(run: Run, plan: Plan, optional: Ptr[Source], minimum: int) -> None:
    """Add the optional sources' scores, dropping candidates as they fall short, and collect the rest."""
    exclude(run, plan)
    needed = run.collector.needed
    for i in range(plan.end - optional):
        source = optional[i]
        if needed > source.rest and not drop_hopeless(run, needed - source.rest):
            return
        find(source, run.candidates, run.found)
        for j in range(run.found.count if minimum else 0):
            run.matched[run.found.slots[j]] += 1
        if source.scored and run.found.count:
            add_scores(run, source, run.found, -1)
    if needed <= 0 or drop_hopeless(run, needed):
        collect(run, plan, minimum)


@inline
def try_block(run: Run, plan: Plan, lead: Source, block: int, bound: float, others: float) -> bool:
    """Make candidates of the block's documents that all required sources have. Say whether there are any."""
    reset_scores(run)
    whole = list_block(lead, block, run.candidates)
    needed, has_required = run.collector.needed - others, plan.excluded - plan.required > 0
    if needed > 0 or not has_required:
        if lead.scored:
            add_scores(run, lead, run.candidates, whole)
        return not has_required or (
            drop_hopeless(run, needed) > 0 and apply_required(run, plan, lead, others) > 0
        )
    # The lead's scores can rule nothing out, so work them out only for the documents that survive.
    if not apply_required(run, plan, lead, bound + others):
        return False
    if lead.scored:
        candidates = run.candidates
        for i in range(candidates.count):
            candidates.ranks[i] = first_rank(lead, block) + candidates.slots[i]
        add_scores(run, lead, candidates, -1)
    return True


@routine
def follow(run: Run, plan: Plan, lead: Source, optional: Ptr[Source]) -> None:
    """Collect the lead's documents, scored with the required sources and those from `optional` on."""
    postings, leads_optional = lead.postings, lead.occur == SHOULD
    others = plan.required_bound + rest_from(plan, optional) - (0.0 if leads_optional else lead.bound)
    minimum = max(0, run.request.minimum - leads_optional)
    has_bounds = lead.kind == TERM and lead.scored
    all_tie = run.goal == RANK and others == 0 and not has_bounds and not lead.scores
    enough = run.count + run.collector.k
    hopeless = -1  # The threshold never falls, so an impact that has once been too low stays so.
    for block in range(postings.blocks):
        bound = lead.bound
        if has_bounds:
            impacts = postings.block_bounds + block * postings.field_count
            if impacts[0] <= hopeless:
                continue
            bound = bound_of(lead, impacts)
            if bound + others < run.collector.needed:
                hopeless = impacts[0] if postings.field_count == 1 else -1
                continue
        if try_block(run, plan, lead, block, bound, others):
            apply_optional(run, plan, optional, minimum)
        if all_tie and run.count >= enough:
            return
