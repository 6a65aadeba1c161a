"""The scorer of a phrase. It works in two phases: intersect the words, and only then read positions.

Between the two, the words' frequencies bound the phrase's, which rules most documents out.
"""

from tinysearch.codec.norms import length_of, verify_lengths
from tinysearch.codec.postings import BLOCK
from tinysearch.native import Ptr, Struct, f64, inline, routine, stack
from tinysearch.search.kernels.batch import Batch, keep_if, keep_values_from
from tinysearch.search.kernels.deadline import check_time
from tinysearch.search.kernels.formula import ROUNDING_ROOM, normalised
from tinysearch.search.kernels.positions import NO_POSITION, Word, phrase_frequency
from tinysearch.search.kernels.postings import find
from tinysearch.search.kernels.scorer import Scorer
from tinysearch.search.kernels.term_scorer import (
    SCATTERED,
    list_term,
    rank_listed,
    rewind_term,
    score_term,
    term_score,
    weigh,
)


class PhraseScorer(Struct):
    """Each word's scorer has the weight of the whole phrase."""

    scorer: Scorer
    words: Ptr[Word]  # Rarest first.
    count: int
    slop: int
    has_joins: bool  # Whether its fields may have joined words.
    lift: float  # Added to the score of each match.


@inline
def rewind_phrase(phrase: PhraseScorer) -> None:
    for i in range(phrase.count):
        rewind_term(phrase.words[i].scorer)
        phrase.words[i].cursor.block = -1


@inline
def note_ranks(word: Word, batch: Batch) -> None:
    for i in range(batch.count):
        word.cursor.ranks[batch.slots[i]] = batch.ranks[i]


@routine
def intersect(phrase: PhraseScorer, batch: Batch) -> int:
    """Of documents that have the first word, and its ranks, keep those with all the others; count them."""
    note_ranks(phrase.words[0], batch)
    for i in range(1, phrase.count):
        word = phrase.words[i]
        if not word.repeats:
            if not find(word.scorer.term, word.scorer.cursor, batch, batch):
                return 0
            note_ranks(word, batch)
    return batch.count


@inline
def recall_ranks(word: Word, batch: Batch) -> None:
    for i in range(batch.count):
        batch.ranks[i] = word.cursor.ranks[batch.slots[i]]


@inline
def screen_exact(phrase: PhraseScorer, batch: Batch, base: Ptr[f64], needed: float) -> None:
    """An exact phrase is no more frequent than any of its words."""
    for place in range(phrase.count):
        word = phrase.words[place]
        if batch.count and not word.repeats:
            recall_ranks(word, batch)
            score_term(word.scorer, batch, SCATTERED)
            kept = 0
            for i in range(batch.count):
                kept = keep_if(batch, i, batch, kept, base[batch.slots[i]] + batch.values[i] >= needed)
            batch.count = kept


@inline
def screen_sloppy(phrase: PhraseScorer, batch: Batch, base: Ptr[f64], needed: float) -> None:
    """Each match starts at a value of some word, and none after the lowest of the words' last values.

    So in a field that has a match, there are at most the sum of the n words' frequencies, less n - 1.
    """
    first, sums = phrase.words[0].scorer, stack(f64, BLOCK)
    for place in range(phrase.count):
        if not phrase.words[place].repeats:
            recall_ranks(phrase.words[place], batch)
            weigh(phrase.words[place].scorer, batch, SCATTERED)
        for i in range(batch.count):
            sums[i] = batch.values[i] + (sums[i] if place else 0.0)
    kept = 0
    for i in range(batch.count):
        one = sums[i]
        for place in range(first.field_count):
            field = first.fields[place].scorer
            one = min(one, normalised(field, 1, length_of(field.norms, batch.docs[i])))
        t = max(0.0, sums[i] * ROUNDING_ROOM - (phrase.count - 1) * one)
        kept = keep_if(batch, i, batch, kept, base[batch.slots[i]] + term_score(first, t) >= needed)
    batch.count = kept


@routine
def finish_phrase(phrase: PhraseScorer, batch: Batch, base: Ptr[f64], needed: float) -> None:
    """The second phase: keep the documents where the words stand together, and score them."""
    if phrase.scorer.scored and needed > phrase.lift:
        if phrase.slop:
            screen_sloppy(phrase, batch, base, needed - phrase.lift)
        else:
            screen_exact(phrase, batch, base, needed - phrase.lift)
    first, enough = phrase.words[0].scorer, NO_POSITION if phrase.scorer.scored else 1
    for place in range(first.field_count):
        verify_lengths(first.fields[place].scorer.norms, batch.docs, batch.count)
    kept = 0
    for i in range(batch.count):
        check_time(phrase.scorer.run.deadline)
        t = 0.0
        for place in range(first.field_count):
            field = first.fields[place].scorer
            tf = phrase_frequency(
                phrase.words,
                phrase.count,
                batch.slots[i],
                field.number,
                phrase.slop,
                enough,
                phrase.has_joins,
            )
            if tf:
                t += normalised(field, tf, length_of(field.norms, batch.docs[i]))
        if t > 0:
            batch.values[kept] = term_score(first, t) + phrase.lift
            kept = keep_if(batch, i, batch, kept, True)
    batch.count = kept


@routine
def probe_phrase(phrase: PhraseScorer, wanted: Batch, base: Ptr[f64], needed: float, found: Batch) -> None:
    first = phrase.words[0].scorer
    if find(first.term, first.cursor, wanted, found) and intersect(phrase, found):
        finish_phrase(phrase, found, base, needed)


@routine
def list_phrase(phrase: PhraseScorer, batch: Batch, needed: float) -> bool:
    """The first phase: list the next documents that have all the words, if there are any."""
    first = phrase.words[0].scorer
    needed = 0.0 if phrase.slop else needed - phrase.lift
    while list_term(first, batch, needed):
        rank_listed(first, batch)
        if needed > 0:
            score_term(first, batch, first.block)
            keep_values_from(batch, needed)
        if batch.count and intersect(phrase, batch):
            bound = phrase.scorer.bound
            phrase.scorer.block_bound = (
                bound if phrase.slop else min(bound, first.scorer.block_bound + phrase.lift)
            )
            return True
    return False
