"""The scorers that have no clauses, behind one interface. A new kind of leaf has a line in each function.

A leaf lists its documents in two steps. `list_next` is the cheap one, and may give documents that do not
match. The caller drops what it can, and `finish` then keeps the matches and scores them.
"""

from tinysearch.codec.postings import BLOCK
from tinysearch.native import Failure, Ptr, Struct, cast, f64, fail, inline, routine
from tinysearch.search.kernels.batch import Batch, begin_batch, keep_if, number_from
from tinysearch.search.kernels.condition_scorer import ConditionScorer, list_condition, probe_condition
from tinysearch.search.kernels.deadline import check_time
from tinysearch.search.kernels.doc_set_scorer import DocSetScorer, finish_set, list_set, probe_set, rewind_set
from tinysearch.search.kernels.phrase_scorer import (
    PhraseScorer,
    finish_phrase,
    list_phrase,
    probe_phrase,
    rewind_phrase,
)
from tinysearch.search.kernels.scorer import ALL, CONDITION, DOC_SET, PHRASE, TERM, Scorer
from tinysearch.search.kernels.term_scorer import TermScorer, finish_term, list_term, probe_term, rewind_term

_unknown_kind = Failure(lambda: AssertionError("The search kernel met an unknown kind of query."), code=9)
UNKNOWN_KIND = _unknown_kind.code


class AllScorer(Struct):
    """Matches every document."""

    scorer: Scorer
    listed: int


@inline
def list_all(scorer: AllScorer, batch: Batch) -> bool:
    count = min(BLOCK, scorer.scorer.segment.text.documents - scorer.listed)
    number_from(scorer.listed, count, batch.docs)
    scorer.listed += count
    begin_batch(batch, count)
    return count > 0


@inline
def score_equally(leaf: Scorer, batch: Batch) -> None:
    if leaf.scored:
        for i in range(batch.count):
            batch.values[i] = leaf.bound


@inline
def rewind_leaf(leaf: Scorer) -> None:
    if leaf.kind == TERM:
        rewind_term(cast(TermScorer, leaf)[0])
    elif leaf.kind == PHRASE:
        rewind_phrase(cast(PhraseScorer, leaf)[0])
    elif leaf.kind == DOC_SET or leaf.kind == CONDITION:
        rewind_set(cast(DocSetScorer, leaf)[0])
    elif leaf.kind == ALL:
        cast(AllScorer, leaf)[0].listed = 0
    else:
        fail(UNKNOWN_KIND)


@inline
def probe_leaf(leaf: Scorer, wanted: Batch, base: Ptr[f64], needed: float, found: Batch) -> None:
    if leaf.kind == TERM:
        probe_term(cast(TermScorer, leaf)[0], wanted, found)
    elif leaf.kind == PHRASE:
        probe_phrase(cast(PhraseScorer, leaf)[0], wanted, base, needed, found)
    elif leaf.kind == DOC_SET:
        probe_set(cast(DocSetScorer, leaf)[0], wanted, found)
    elif leaf.kind == CONDITION:
        probe_condition(cast(ConditionScorer, leaf)[0], wanted, found)
        score_equally(leaf, found)
    elif leaf.kind == ALL:
        for i in range(wanted.count):
            keep_if(wanted, i, found, i, True)
        found.count = wanted.count
        score_equally(leaf, found)
    else:
        fail(UNKNOWN_KIND)


@routine
def list_next(leaf: Scorer, batch: Batch, needed: float) -> bool:
    """List some next documents, if any are left. It may pass over those that score below `needed`."""
    leaf.block_bound = leaf.bound
    if leaf.bound < needed:
        return False
    if leaf.kind == TERM:
        return list_term(cast(TermScorer, leaf)[0], batch, needed)
    if leaf.kind == PHRASE:
        return list_phrase(cast(PhraseScorer, leaf)[0], batch, needed)
    check_time(leaf.run.deadline)  # As listing a term does.
    if leaf.kind == DOC_SET:
        return list_set(cast(DocSetScorer, leaf)[0], batch, needed)
    if leaf.kind == CONDITION:
        return list_condition(cast(ConditionScorer, leaf)[0], batch)
    if leaf.kind != ALL:
        fail(UNKNOWN_KIND)
    return list_all(cast(AllScorer, leaf)[0], batch)


@routine
def finish(leaf: Scorer, batch: Batch, base: Ptr[f64], needed: float) -> None:
    """Treat what remains of the listed documents as a probe does."""
    if leaf.kind == TERM:
        finish_term(cast(TermScorer, leaf)[0], batch)
    elif leaf.kind == PHRASE:
        finish_phrase(cast(PhraseScorer, leaf)[0], batch, base, needed)
    elif leaf.kind == DOC_SET:
        finish_set(cast(DocSetScorer, leaf)[0], batch)
    elif leaf.kind == CONDITION or leaf.kind == ALL:
        score_equally(leaf, batch)
    else:
        fail(UNKNOWN_KIND)
