"""Finds a query's terms in every segment, and weighs each by its document frequency over them all.

Each step of a look-up waits for memory, so all the terms take each step together.
"""

from tinysearch.codec.ordering import shared_prefix
from tinysearch.codec.postings import prefetch_postings
from tinysearch.codec.terms import TermCursor, TermInfo, find_block, prefetch_block, read_term_info, seek_from
from tinysearch.native import (
    Ptr,
    Ref,
    Struct,
    cast,
    copy,
    i64,
    inline,
    leading_zeros,
    local,
    routine,
    size_of,
    stack,
    u8,
)
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.batch import Batch
from tinysearch.search.kernels.deadline import check_time
from tinysearch.search.kernels.formula import idf_of
from tinysearch.search.kernels.postings import SegmentTerm, open_term
from tinysearch.search.kernels.program import (
    OP_BOOLEAN,
    OP_DIS_MAX,
    OP_PHRASE,
    OP_SYNONYM,
    OP_TERM_SET,
    OP_TERMS,
    Weight,
    weight_count,
    weights_of,
)
from tinysearch.search.kernels.run import Run, allocate_zeros
from tinysearch.search.kernels.term_scorer import TermScorer, choose_fields, count_live
from tinysearch.store.hashing import hash_bytes


class Term(Struct):
    """One of the query's distinct terms."""

    latest: Ref[Weight]  # The last weight so far that has it.
    segments: Ptr[SegmentTerm]


@inline
def is_same_term(left: Weight, right: Weight) -> bool:
    return left.size == right.size and shared_prefix(left.text, right.text, left.size) == left.size


@inline
def add_scorers(run: Run, weight: Weight, term: Term) -> None:
    corpus = run.corpus
    weight.scorers = cast(TermScorer, allocate_zeros(run, corpus.count * size_of(TermScorer)))
    for number in range(corpus.count):
        scorer = weight.scorers[number]
        scorer.scorer.run, scorer.scorer.segment = run, corpus.segments[number]
        scorer.scorer.scored, scorer.term = weight.scored, term.segments[number]


@inline
def list_distinct(run: Run, terms: Ptr[Term]) -> int:
    """List the distinct terms, and return how many there are. A TERMS instruction's repeats become one."""
    weights, count = weights_of(run), 0
    size = 2 << (64 - leading_zeros(weight_count(run)))
    table = cast(i64, allocate_zeros(run, 8 * size))  # Open addressing, of places in `terms` plus one.
    for place in range(weight_count(run)):
        weight = weights[place]
        if weight.opcode != OP_TERMS:
            continue
        slot = hash_bytes(weight.text, weight.size) & (size - 1)
        while table[slot] and not is_same_term(terms[table[slot] - 1].latest, weight):
            slot = (slot + 1) & (size - 1)
        if not table[slot]:
            terms[count].segments = cast(
                SegmentTerm, allocate(run.arena, run.corpus.count * size_of(SegmentTerm))
            )
            count = table[slot] = count + 1
        else:
            earlier = terms[table[slot] - 1].latest
            is_together = not cast(u8, earlier.instruction) - cast(u8, weight.instruction)
            if is_together and weight.instruction.opcode == OP_TERMS:
                earlier.times += 1
                weight.opcode = 0
                continue
        terms[table[slot] - 1].latest = weight
        add_scorers(run, weight, terms[table[slot] - 1])
    return count


@inline
def locate(run: Run, terms: Ptr[Term], count: int) -> None:
    """Give each term its info and ordinal in each segment. Where it is absent, it has no documents."""
    corpus, cursor = run.corpus, local(TermCursor)
    blocks = cast(i64, allocate(run.arena, 8 * count * corpus.count))
    for number in range(corpus.count):
        check_time(run.deadline)
        dictionary = corpus.segments[number].text.dictionary
        for i in range(count):
            block = find_block(cursor, dictionary, terms[i].latest.text, terms[i].latest.size)
            prefetch_block(dictionary, block)
            blocks[number * count + i] = block
    for number in range(corpus.count):
        check_time(run.deadline)
        text = corpus.segments[number].text
        for i in range(count):
            term, weight = terms[i].segments[number], terms[i].latest
            term.info.documents = 0
            if seek_from(cursor, text.dictionary, blocks[number * count + i], weight.text, weight.size):
                copy(cast(TermInfo, term.info), cast(TermInfo, read_term_info(cursor)), 1)
                term.ordinal = cursor.ordinal
                prefetch_postings(text, term.info)


@routine
def look_up(run: Run) -> None:
    """Give the weight of each term a scorer for each segment."""
    corpus, weights = run.corpus, weights_of(run)
    terms = cast(Term, allocate(run.arena, weight_count(run) * size_of(Term)))
    count = list_distinct(run, terms)
    locate(run, terms, count)
    for i in range(count):
        for number in range(corpus.count):
            if terms[i].segments[number].info.documents:
                open_term(run, corpus.segments[number], terms[i].segments[number])
    for place in range(weight_count(run)):
        weight = weights[place]
        if weight.opcode == OP_TERMS:
            for number in range(corpus.count):
                scorer = weight.scorers[number]
                if scorer.term.info.documents:
                    choose_fields(
                        scorer, scorer.term, weight.instruction.similarity, weight.instruction.as_written != 0
                    )


@routine
def document_frequency(run: Run, weight: Weight) -> int:
    if weight.instruction.frequencies:
        return weight.instruction.frequencies[weight.place]
    frequency, batch = 0, stack(Batch, 1)[0]
    for number in range(run.corpus.count):
        frequency += count_live(weight.scorers[number], batch)
    return frequency


@inline
def value_of(weight: Weight, frequency: int) -> float:
    """A term that only deleted documents have must leave no trace, even in the last bit of a score."""
    instruction = weight.instruction
    if not frequency:
        return 0.0
    return (
        instruction.boost * instruction.similarity.gain * idf_of(instruction.similarity.documents, frequency)
    )


@routine
def weigh(run: Run, place: int) -> float:
    """Set the values of a weight and its descendants. Return the most that any document could get."""
    weights = weights_of(run)
    weight, instruction = weights[place], weights[place].instruction
    if not weight.scored or not weight.opcode:
        return 0.0
    if weight.opcode == OP_TERMS:
        weight.value = weight.times * value_of(weight, document_frequency(run, weight))
        return weight.value * instruction.similarity.ceiling
    if weight.opcode == OP_TERM_SET or weight.opcode == OP_SYNONYM:
        for child in range(place + 1, weight.end):
            weights[child].value, weights[child].is_raw = 1.0, True
        weight.value = value_of(weight, instruction.frequencies[0])
        return weight.value * instruction.similarity.ceiling
    if weight.opcode != OP_BOOLEAN and weight.opcode != OP_DIS_MAX and weight.opcode != OP_PHRASE:
        return instruction.boost
    ceiling, child = 0.0, place + 1
    while child < weight.end:
        own = weigh(run, child)
        ceiling = max(ceiling, own) if weight.opcode == OP_DIS_MAX else ceiling + own
        weight.value += weights[child].value
        child = weights[child].end
    return 2 * ceiling if instruction.lifted else ceiling
