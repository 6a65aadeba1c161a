"""The search kernel's entry point: run each query of a program, and write what it found.

    RANK         the record's size, its number of hits, their scores, their documents; each id and a NUL
    COUNT        the number of matches
    FREQUENCIES  each term's document frequency
    MATCH        nothing: it fills the caller's clear bitmap of the corpus

Numbers take eight bytes. `search/compiler.py` reads them.
"""

from tinysearch.codec.ids import append_id, prefetch_block_of, prefetch_id
from tinysearch.codec.ordering import Pair
from tinysearch.native import (
    Buffer,
    Ptr,
    cast,
    extend,
    f64,
    i64,
    inline,
    kernel,
    routine,
    size_of,
    stack,
    u8,
    u32,
)
from tinysearch.native.arena import allocate, reset
from tinysearch.search.kernels.batch import NO_THRESHOLD
from tinysearch.search.kernels.clauses import Frame
from tinysearch.search.kernels.collector import rank, score_in
from tinysearch.search.kernels.deadline import Deadline
from tinysearch.search.kernels.evaluator import Root, count_segment, mark_segment, new_pass, rank_segments
from tinysearch.search.kernels.lookup import document_frequency, look_up, weigh
from tinysearch.search.kernels.opening import open_scorer
from tinysearch.search.kernels.program import OP_TERMS, read_query, weight_count, weights_of
from tinysearch.search.kernels.run import COUNT, FREQUENCIES, MATCH, RANK, Corpus, Run

GRID_HEADROOM = 64  # A coarser grid also makes scores that differ only by rounding come out equal.
READ_AHEAD = 64  # Ids fetched together.


@inline
def segment_of(corpus: Corpus, doc: int) -> int:
    number, span = 0, corpus.count
    while span > 1:
        half = span >> 1
        number += half * (corpus.segments[number + half].base <= doc)
        span -= half
    return number


@inline
def write_ids(corpus: Corpus, hits: Ptr[Pair], count: int, out: Buffer) -> None:
    """An id takes two trips to memory. All take each trip together."""
    numbers, docs = stack(i64, READ_AHEAD), stack(u32, READ_AHEAD)
    for i in range(count):
        numbers[i] = segment_of(corpus, hits[i].value)
        docs[i] = hits[i].value - corpus.segments[numbers[i]].base
        prefetch_block_of(corpus.segments[numbers[i]].ids, docs[i])
    for i in range(count):
        prefetch_id(corpus.segments[numbers[i]].ids, docs[i])
    for i in range(count):
        append_id(corpus.segments[numbers[i]].ids, docs[i], out)


@routine
def write_hits(run: Run) -> None:
    count, start = rank(run.collector), run.output.size
    hits, numbers = cast(Pair, run.collector.ranked.data), cast(i64, extend(run.output, 16 + 16 * count))
    numbers[1] = count
    for i in range(count):
        cast(f64, numbers)[2 + i], numbers[2 + count + i] = score_in(hits[i].key), hits[i].value
    for first in range(0, count, READ_AHEAD):
        write_ids(run.corpus, hits + first, min(READ_AHEAD, count - first), run.output)
    cast(i64, run.output.data + start)[0] = run.output.size - start


@inline
def write_number(run: Run, number: int) -> None:
    cast(i64, extend(run.output, 8))[0] = number


@inline
def write_frequencies(run: Run) -> None:
    for place in range(weight_count(run)):
        if weights_of(run)[place].opcode == OP_TERMS:
            write_number(run, document_frequency(run, weights_of(run)[place]))


@inline
def evaluate(run: Run, k: int, matches: Ptr[i64]) -> None:
    corpus = run.corpus
    run.grid, run.collector.threshold = weigh(run, 0) * GRID_HEADROOM, NO_THRESHOLD
    run.frames = allocate(run.arena, (run.depth + 1) * size_of(Frame))
    roots, plan = (
        cast(Root, allocate(run.arena, corpus.count * size_of(Root))),
        new_pass(run, weight_count(run)),
    )
    for number in range(corpus.count):
        roots[number].scorer = open_scorer(run, corpus.segments[number], 0)
    if run.goal == RANK:
        rank_segments(plan, roots, k)
        write_hits(run)
    elif run.goal == COUNT:
        count = 0
        for number in range(corpus.count):
            count += count_segment(plan, roots[number].scorer)
        write_number(run, count)
    elif run.goal == MATCH:
        for number in range(corpus.count):
            mark_segment(plan, roots[number].scorer, matches + (corpus.segments[number].base >> 6))


@kernel
def execute(run: Run, program: Ptr[u8], goal: int, k: int, matches: Ptr[i64], deadline: Deadline) -> int:
    """Return the size of the output."""
    run.output.size, run.goal, run.deadline = 0, goal, deadline
    while cast(i64, program)[0]:
        reset(run.arena)
        program = read_query(run, program)
        look_up(run)
        if goal == FREQUENCIES:
            write_frequencies(run)
        else:
            evaluate(run, k, matches)
    return run.output.size
