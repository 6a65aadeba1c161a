"""Lists the matches of any scorer in order, a batch at a time, for reading several side by side."""

from tinysearch.codec.postings import BLOCK, NO_DOC
from tinysearch.native import cast, f64, fill, inline, routine, size_of
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.batch import NO_SCORES, NO_THRESHOLD, Batch, begin_batch
from tinysearch.search.kernels.clauses import CompoundScorer
from tinysearch.search.kernels.compound import probe, rewind
from tinysearch.search.kernels.leaves import finish, list_next
from tinysearch.search.kernels.phrase_scorer import PhraseScorer
from tinysearch.search.kernels.scorer import PHRASE, Scorer, Stream, is_compound


@inline
def give_stream(scorer: Scorer) -> None:
    if scorer.shared and scorer.shared.stream:
        scorer.stream = scorer.shared.stream
        return
    scorer.stream = cast(Stream, allocate(scorer.run.arena, size_of(Stream)))[0]
    if scorer.shared:
        scorer.shared.stream = scorer.stream


@routine
def clear_streams(scorer: Scorer) -> None:
    if not scorer.stream:
        give_stream(scorer)
    scorer.stream.at = scorer.stream.batch.count = scorer.stream.start = 0
    if is_compound(scorer):
        node = cast(CompoundScorer, scorer)[0]
        for i in range(node.count):
            clear_streams(node.clauses[i].scorer)
    elif scorer.kind == PHRASE:
        clear_streams(cast(PhraseScorer, scorer)[0].words[0].scorer.scorer)


@inline
def open_stream(scorer: Scorer) -> None:
    rewind(scorer)
    clear_streams(scorer)


@routine
def next_candidate(scorer: Scorer, start: int) -> int:
    """The first document from `start` on that may match, or NO_DOC. It disturbs no probe."""
    if scorer.kind == PHRASE:
        return next_candidate(cast(PhraseScorer, scorer)[0].words[0].scorer.scorer, start)
    if is_compound(scorer):
        node = cast(CompoundScorer, scorer)[0]
        if not node.minimum:
            return next_candidate(node.clauses[node.rarest].scorer, start)
        first = NO_DOC
        for i in range(node.count):
            first = min(first, next_candidate(node.clauses[i].scorer, start))
        return first
    stream, batch = scorer.stream, scorer.stream.batch
    while stream.at == batch.count or batch.docs[batch.count - 1] < start:
        stream.at = 0
        if not list_next(scorer, batch, NO_THRESHOLD):
            batch.count = 0
            return NO_DOC
    while batch.docs[stream.at] < start:
        stream.at += 1
    return batch.docs[stream.at]


@inline
def list_candidates(scorer: Scorer, batch: Batch) -> bool:
    stream, count = scorer.stream, 0
    while count < BLOCK and stream.start < NO_DOC:
        doc = batch.docs[count] = next_candidate(scorer, stream.start)
        stream.start = doc + 1
        count += doc != NO_DOC
    begin_batch(batch, count)
    return count > 0


@routine
def next_batch(scorer: Scorer) -> bool:
    """Fill the scorer's stream with its next matches and their scores, if there are any."""
    stream, batch, base = scorer.stream, scorer.stream.batch, cast(f64, NO_SCORES)
    stream.at = batch.count = 0
    while not batch.count:
        if is_compound(scorer):
            if not list_candidates(scorer, batch):
                return False
            probe(scorer, batch, base, NO_THRESHOLD, batch)
        else:
            if not list_next(scorer, batch, NO_THRESHOLD):
                return False
            finish(scorer, batch, base, NO_THRESHOLD)
    if not scorer.scored:
        fill(batch.values, 0, batch.count)
    return True
