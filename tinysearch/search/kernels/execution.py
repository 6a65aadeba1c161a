"""The search kernel's entry point: run a program, and read back what it found."""

import ctypes

from tinysearch.codec.bitmaps import RANK_BITS, build_ranks, set_bit
from tinysearch.codec.ids import append_id, prefetch_block_of, prefetch_id
from tinysearch.codec.ordering import Pair, sort_pairs
from tinysearch.native import (
    Buffer,
    Ptr,
    cast,
    extend,
    f64,
    fill,
    i64,
    inline,
    kernel,
    pointer,
    resize,
    routine,
    stack,
    u8,
    u32,
)
from tinysearch.native.memory import MEMORY
from tinysearch.search.kernels.collector import Hit, begin_collecting, rank
from tinysearch.search.kernels.formula import Corpus
from tinysearch.search.kernels.lookup import look_up
from tinysearch.search.kernels.prefixes import expand_prefixes
from tinysearch.search.kernels.program import read_query
from tinysearch.search.kernels.run import COUNT, FREQUENCIES, RANK, Matches, Run
from tinysearch.search.kernels.strategy import evaluate, plan_segments

KEPT_BYTES = 8 << 20  # A run that has grown past this is not kept for the next query.
GROWTH = 1000  # Roughly, a run's working memory for each byte of its program.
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
def write_ids(corpus: Corpus, hits: Ptr[Hit], count: int, out: Buffer) -> None:
    """An id takes two trips to memory. All take each trip together."""
    numbers, docs = stack(i64, READ_AHEAD), stack(u32, READ_AHEAD)
    for i in range(count):
        numbers[i] = segment_of(corpus, hits[i].doc)
        docs[i] = hits[i].doc - corpus.segments[numbers[i]].base
        prefetch_block_of(corpus.segments[numbers[i]].ids, docs[i])
    for i in range(count):
        prefetch_id(corpus.segments[numbers[i]].ids, docs[i])
    for i in range(count):
        append_id(corpus.segments[numbers[i]].ids, docs[i], out)


@routine
def write_hits(run: Run) -> None:
    """Append: the record's size, the number of hits, their scores, their documents, and their ids."""
    count, start, corpus = rank(run.collector), run.output.size, run.request.corpus
    hits, numbers = cast(Hit, run.collector.ranked.data), cast(i64, extend(run.output, 16 + 16 * count))
    numbers[1] = count
    for i in range(count):
        cast(f64, numbers)[2 + i], numbers[2 + count + i] = hits[i].score, hits[i].doc
    for first in range(0, count, READ_AHEAD):
        write_ids(corpus, hits + first, min(READ_AHEAD, count - first), run.output)
    cast(i64, run.output.data + start)[0] = run.output.size - start


@kernel
def clear_matches(matches: Matches, span: int) -> None:
    fill(resize(matches.bitmap, span >> 3), 0, span >> 3)


@kernel
def rank_matches(matches: Matches) -> None:
    count = matches.bitmap.size * 8 >> RANK_BITS
    ranks = cast(u32, resize(matches.ranks, 4 * (count + 1)))
    ranks[count] = build_ranks(cast(i64, matches.bitmap.data), count, ranks)


@routine
def keep_as_matches(run: Run) -> None:
    """Make the best hits a set with scores."""
    count, matches = rank(run.collector), run.matches
    pairs = cast(Pair, run.collector.ranked.data)
    for i in range(count):
        pairs[i].key, pairs[i].value = pairs[i].value, pairs[i].key
    sort_pairs(pairs, count, run.scratch)
    for i in range(count):
        set_bit(cast(i64, matches.bitmap.data), pairs[i].key)
        cast(i64, extend(matches.scores, 8))[0] = pairs[i].value


@kernel
def execute(run: Run, program: Ptr[u8], goal: int, k: int) -> int:
    """Run each query of the program, and return the size of their output."""
    run.output.size, run.goal = 0, goal
    run.candidates, run.found = run.batches[0], run.batches[1]
    while cast(i64, program)[0]:
        program = read_query(run, program)
        if run.request.corpus.count:
            look_up(run)
            if run.prefixes:
                expand_prefixes(run, k)
        if goal == FREQUENCIES:
            continue
        highest = plan_segments(run)
        run.collector.needed = -1.0
        if goal == RANK:
            begin_collecting(run.collector, k, run.request.corpus.span, highest)
        if run.matches:
            clear_matches(run.matches, run.request.corpus.span)
            run.matches.ceiling = run.ceiling
        evaluate(run)
        if goal == RANK and run.matches:
            keep_as_matches(run)
        elif goal == RANK:
            write_hits(run)
        elif goal == COUNT:
            cast(i64, extend(run.output, 8))[0] = run.count
    return run.output.size


_idle: list[tuple[Run, int, Buffer]] = []  # Each with its address and its output, which are slow to ask for.


def run_program(program: bytes, goal: int, k: int = 0, matches: Matches | None = None) -> bytes:
    """The program's output. Given `matches`, it fills those instead. Any thread may call this."""
    try:
        run, address, output = _idle.pop()
    except IndexError:
        run = Run()
        address, output = ctypes.addressof(run), run.output
    if matches is not None:
        run.matches = ctypes.addressof(matches)  # type: ignore[assignment]
    size = execute(address, program, goal, k)  # type: ignore[arg-type]
    if matches is not None:
        run.matches = pointer(None)
    result: bytes = MEMORY.from_address(output.data or address)[:size]
    # A run that failed is not put back, since it may have left its scratch memory dirty.
    if size + GROWTH * len(program) < KEPT_BYTES:
        _idle.append((run, address, output))
    return result
