"""A pass led by one leaf, a block at a time.

Leading with each optional term in turn, highest bound first, finds the best documents early, and stops once
the terms left cannot lift a document to the threshold. This is MaxScore (Turtle and Flood, 1995), a list at
a time, with the block bounds of Ding and Suel (2011).
"""

from tinysearch.codec.postings import BLOCK
from tinysearch.native import cast, copy, fill, inline, routine
from tinysearch.search.kernels.batch import Batch, add_values, begin_batch, drop_hopeless, start_scores
from tinysearch.search.kernels.clauses import REQUIRED, CompoundScorer
from tinysearch.search.kernels.collector import is_beaten
from tinysearch.search.kernels.compound import apply_clauses, rewind
from tinysearch.search.kernels.leaves import finish, list_next
from tinysearch.search.kernels.passes import Pass, collect
from tinysearch.search.kernels.run import RANK
from tinysearch.search.kernels.scorer import Scorer
from tinysearch.search.kernels.streams import next_batch, open_stream


@inline
def clauses_before(lead: Scorer, others: CompoundScorer, needed: float) -> int:
    """How many clauses should thin the candidates out before the lead scores them."""
    if lead.costly:
        return others.count
    if lead.scored and needed > others.scorer.bound:  # Its own scores rule some out, and sooner.
        return 0
    count = 0
    while count < others.count and others.clauses[count].role == REQUIRED:
        count += 1
    return count


@inline
def try_block(lead: Scorer, others: CompoundScorer, needed: float) -> int:
    """Score the listed candidates, and keep those that match and reach `needed`; return how many remain."""
    candidates, scores, listed = others.frame.candidates, others.frame.scores, others.frame.candidates.count
    early = clauses_before(lead, others, needed)
    least = needed - (others.clauses[early - 1].rest if early else others.scorer.bound)
    if early or lead.costly or not lead.scored:
        fill(scores, 0, BLOCK)
    if early and not apply_clauses(others, 0, early, needed - lead.block_bound):
        return 0
    finish(lead, candidates, scores, least)
    if lead.scored and not early and candidates.count == listed and not lead.costly:
        start_scores(candidates, scores, least)
    elif lead.scored:
        if not early:
            fill(scores, 0, BLOCK)
        add_values(candidates, scores)
        drop_hopeless(candidates, scores, least)
    return apply_clauses(others, early, others.count, needed) if candidates.count else 0


@routine
def follow(plan: Pass) -> None:
    lead, others, run = plan.lead, plan.others, plan.lead.run
    candidates, collector = others.frame.candidates, run.collector
    rewind(lead)
    while list_next(lead, candidates, collector.threshold - others.scorer.bound):
        first = lead.segment.base + candidates.docs[0]
        if run.goal == RANK and is_beaten(collector, lead.bound + others.scorer.bound, first):
            return  # These documents, and all after them, could at best tie with k earlier ones.
        if try_block(lead, others, collector.threshold):
            collect(plan)


@routine
def follow_stream(plan: Pass) -> None:
    """The same for a lead that has clauses but can only be scored whole. It skips none of its documents."""
    lead, others, frame = plan.lead, plan.others, plan.others.frame
    open_stream(lead)
    while next_batch(lead):
        needed = lead.run.collector.threshold
        copy(cast(Batch, frame.candidates), cast(Batch, lead.stream.batch), 1)
        begin_batch(frame.candidates, frame.candidates.count)
        if start_scores(frame.candidates, frame.scores, needed - others.scorer.bound) and apply_clauses(
            others, 0, others.count, needed
        ):
            collect(plan)
