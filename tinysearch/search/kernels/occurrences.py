"""Lists where words stand in some chosen documents.

A spelling has no positions, so each word comes with its term, which is read in the documents that have it.
"""

from tinysearch.codec.bitmaps import get_bit
from tinysearch.codec.postings import BLOCK_BITS, read_frequency
from tinysearch.native import (
    Ptr,
    Struct,
    cast,
    extend,
    i64,
    inline,
    kernel,
    local,
    routine,
    size_of,
    stack,
    u8,
)
from tinysearch.native.arena import allocate, reset
from tinysearch.search.kernels.batch import NO_THRESHOLD, Batch, keep_if
from tinysearch.search.kernels.deadline import Deadline
from tinysearch.search.kernels.lookup import look_up
from tinysearch.search.kernels.positions import PositionsCursor, Word, cover, load_positions
from tinysearch.search.kernels.postings import PostingsCursor, find, frame_start
from tinysearch.search.kernels.program import read_query, weight_count, weights_of
from tinysearch.search.kernels.run import MATCH, Run
from tinysearch.search.kernels.term_scorer import TermScorer, finish_term, list_term, rewind_term

FIELD_BITS = 24
NO_FIELD = (1 << FIELD_BITS) - 1  # It stands for all those without positions.
FIRST_WORD = 2  # Among a query's weights, after its Boolean and its phrase.


class Occurrence(Struct):
    text: int  # The document's number in the corpus, and then FIELD_BITS of the field's in its segment.
    start: int
    end: int  # The position after it. A joined word takes several, and one in NO_FIELD takes none.


@inline
def add_occurrence(run: Run, doc: int, field: int, start: int, end: int) -> None:
    found = cast(Occurrence, extend(run.output, size_of(Occurrence)))[0]
    found.text, found.start, found.end = doc << FIELD_BITS | field, start, end


@routine
def add_posting(run: Run, word: Word, doc: int, rank: int) -> None:
    scorer = word.scorer
    for place in range(scorer.field_count):
        field, slot = scorer.fields[place].scorer.number, scorer.fields[place].slot
        if scorer.scorer.segment.text.has_positions[field]:
            run.positions.size = run.reaches.size = 0
            count = load_positions(word, rank, field, run.positions, run.reaches)
            positions, reaches = cast(i64, run.positions.data), cover(run.reaches, run.positions)
            for i in range(count):
                add_occurrence(run, doc, field, positions[i] - reaches[i], positions[i] + 1)
        elif read_frequency(scorer.term.postings, rank, frame_start(scorer.term, rank >> BLOCK_BITS, slot)):
            add_occurrence(run, doc, NO_FIELD, 0, 0)


@routine
def add_word(run: Run, written: TermScorer, word: Word, among: Ptr[i64]) -> None:
    batch, base = stack(Batch, 1)[0], written.scorer.segment.base
    rewind_term(word.scorer)
    written.block = word.cursor.block = -1
    while list_term(written, batch, NO_THRESHOLD):
        kept = 0
        for i in range(batch.count):
            kept = keep_if(batch, i, batch, kept, get_bit(among, base + batch.docs[i]))
        batch.count = kept
        if kept:
            finish_term(written, batch)
            for i in range(find(word.scorer.term, word.scorer.cursor, batch, batch)):
                add_posting(run, word, base + batch.docs[i], batch.ranks[i])


@kernel
def list_occurrences(run: Run, program: Ptr[u8], among: Ptr[i64], deadline: Deadline) -> None:
    """Each query is a phrase of words, each followed by its term. `among` is a bitmap of the corpus."""
    run.output.size, run.goal, run.deadline = 0, MATCH, deadline
    word = local(Word)
    while cast(i64, program)[0]:
        reset(run.arena)
        program = read_query(run, program)
        look_up(run)
        cursor = cast(PostingsCursor, allocate(run.arena, size_of(PostingsCursor)))[0]
        word.cursor = cast(PositionsCursor, allocate(run.arena, size_of(PositionsCursor)))[0]
        for place in range(FIRST_WORD, weight_count(run), 2):
            for number in range(run.corpus.count):
                written = weights_of(run)[place].scorers[number]
                word.scorer = weights_of(run)[place + 1].scorers[number]
                if written.scorer.cost and word.scorer.scorer.cost:
                    word.scorer.cursor = cursor
                    add_word(run, written, word, among)
