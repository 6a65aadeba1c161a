"""A pass led by one source: its documents are the candidates, and the other sources are probed for them.

Leading with each optional source in turn, highest bound first, finds the best documents early, and stops
once the sources left cannot lift a document to the threshold. This is MaxScore (Turtle and Flood, 1995),
a list at a time.
"""

from tinysearch.codec.postings import BLOCK
from tinysearch.native import Ptr, fill, inline, load_vector, routine, trailing_zeros, u8
from tinysearch.search.kernels.collector import is_beaten
from tinysearch.search.kernels.run import (
    RANK,
    Plan,
    Run,
    collect,
    drop_hopeless,
    drop_hopeless_of_all,
    exclude,
    require,
)
from tinysearch.search.kernels.sources import (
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

IMPACTS_A_VECTOR = 32


@inline
def rest_from(plan: Plan, optional: Ptr[Source]) -> float:
    """The most that the optional sources from this one on give together."""
    return optional[0].rest if plan.end - optional else 0.0


@routine
def add_scores(run: Run, source: Source, batch: Batch) -> None:
    score(source, batch, -1, batch.values)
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
            add_scores(run, source, run.candidates)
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
        if i and needed > source.rest and not drop_hopeless(run, needed - source.rest):
            return
        find(source, run.candidates, run.found)
        for j in range(run.found.count if minimum else 0):
            run.matched[run.found.slots[j]] += 1
        if source.scored and run.found.count:
            add_scores(run, source, run.found)
    if needed <= 0 or drop_hopeless(run, needed):
        collect(run, plan, minimum)


@inline
def try_block(
    run: Run, plan: Plan, lead: Source, block: int, whole: int, bound: float, others: float
) -> bool:
    """Score a block's candidates, and keep those that all required sources have. Say whether any remain.

    `whole` is what `list_block` returned. `bound` bounds the lead's scores, and `others` all the rest.
    """
    needed, has_required = run.collector.needed - others, plan.excluded - plan.required > 0
    if lead.scored and (needed > 0 or not has_required):
        if whole >= 0:
            score(lead, run.candidates, whole, run.scores)
            remaining = drop_hopeless_of_all(run, needed) if needed > 0 else 1
        else:
            fill(run.scores, 0, BLOCK)
            add_scores(run, lead, run.candidates)
            remaining = drop_hopeless(run, needed)
        return remaining > 0 and apply_required(run, plan, lead, others) > 0
    fill(run.scores, 0, BLOCK)
    # The lead's scores can rule nothing out, so work them out only for the documents that survive.
    if not apply_required(run, plan, lead, bound + others):
        return False
    if lead.scored:
        candidates = run.candidates
        for i in range(candidates.count):
            candidates.ranks[i] = first_rank(lead, block) + candidates.slots[i]
        add_scores(run, lead, candidates)
    return True


@inline
def is_too_late(run: Run, plan: Plan, bound: float) -> bool:
    """Whether the candidates, and all documents after them, could at best tie with k earlier ones."""
    return run.goal == RANK and is_beaten(run.collector, bound, plan.segment.base + run.candidates.docs[0])


@inline
def next_above(impacts: Ptr[u8], block: int, blocks: int, hopeless: int) -> int:
    """The first block from this one whose impact is above `hopeless`; `blocks` or more if there is none."""
    while block < blocks:
        passed = trailing_zeros(~(load_vector(impacts + block) - 1 < hopeless))
        block += passed
        if passed < IMPACTS_A_VECTOR:
            break
    return block


@routine
def follow(run: Run, plan: Plan, lead: Source, optional: Ptr[Source]) -> None:
    """Collect the lead's documents, scored with the required sources and those from `optional` on."""
    postings, leads_optional = lead.postings, lead.occur == SHOULD
    others = plan.required_bound + rest_from(plan, optional) - (0.0 if leads_optional else lead.bound)
    minimum = max(0, run.request.minimum - leads_optional)
    has_bounds = lead.kind == TERM and lead.scored
    hopeless = 0  # The threshold never falls, so an impact that has once been too low stays so.
    block = 0
    while block < postings.blocks:
        impacts = postings.block_bounds + block * postings.field_count
        bound = bound_of(lead, impacts) if has_bounds else lead.bound
        if bound + others >= run.collector.needed:
            fill(run.matched, 0, BLOCK if minimum else 0)
            whole = list_block(lead, block, run.candidates)
            if run.candidates.count and is_too_late(run, plan, lead.bound + others):
                return
            if try_block(run, plan, lead, block, whole, bound, others):
                apply_optional(run, plan, optional, minimum)
        elif has_bounds and postings.field_count == 1:
            hopeless = impacts[0]
        block += 1
        if hopeless:
            block = next_above(postings.block_bounds, block, postings.blocks, hopeless)
