"""A flat query as the bytes that Python hands to the kernel, and how the kernel reads it.

    program = (request, clause ..., END) ... END
    clause  = Clause, and for TERM or PREFIX each term with a NUL after it, then one more NUL

Addresses in a program must stay alive while it runs.
"""

import struct
from collections.abc import Callable

from tinysearch.codec.bitmaps import RANK_BITS, rank_count
from tinysearch.codec.ordering import string_size
from tinysearch.codec.postings import set_count
from tinysearch.native import (
    Ptr,
    Struct,
    cast,
    extend,
    f64,
    fill,
    i64,
    inline,
    routine,
    size_of,
    u8,
    u32,
)
from tinysearch.search.kernels.conditions import Condition
from tinysearch.search.kernels.formula import Scorer
from tinysearch.search.kernels.run import SCORE, Matches, Request, Run
from tinysearch.search.kernels.sources import CONDITION, MUST, ROUNDING_ROOM, SET, TERM, Source

END_BYTES = 8
END = bytes(END_BYTES)


class Clause(Struct):
    kind: int
    occur: int
    target: int  # The address of a Scorer, of Matches, or of a Condition for each segment.
    boost: float
    constant: float  # Added to the score of each member of a set.
    frequencies: Ptr[i64]  # If not null, the terms' document frequencies, in place of the corpus's own.


def _packer(record: type[Struct]) -> Callable[..., bytes]:
    return struct.Struct("".join("d" if kind is float else "q" for kind in record.layout.values())).pack


pack_request = _packer(Request)
pack_clause = _packer(Clause)


def pack_terms(terms: list[str]) -> bytes:
    """There must be at least one."""
    return ("\0".join(terms) + "\0\0").encode()


@inline
def is_scored(run: Run, clause: Clause) -> bool:
    return clause.occur <= MUST and run.goal <= SCORE


@routine
def add_sources(run: Run, clause: Clause) -> Ptr[Source]:
    """One more empty source for each segment."""
    count = run.request.corpus.count
    sources = cast(Source, extend(run.sources, count * size_of(Source)))
    fill(sources, 0, count)
    scored = is_scored(run, clause)
    for i in range(count):
        sources[i].kind, sources[i].occur, sources[i].scored = clause.kind, clause.occur, scored
        sources[i].place = run.clauses
    run.clauses += 1
    return sources


@inline
def add_term(run: Run, clause: Clause, term: Ptr[u8], size: int, number: int) -> None:
    sources = add_sources(run, clause)
    for i in range(run.request.corpus.count):
        source = sources[i]
        source.scorer, source.weight = cast(Scorer, clause.target)[0], clause.boost
        source.term, source.size = term, size
        source.holders = clause.frequencies[number] if clause.frequencies else -1


@inline
def add_set(run: Run, clause: Clause) -> None:
    corpus, matches = run.request.corpus, cast(Matches, clause.target)[0]
    sources = add_sources(run, clause)
    ceiling = clause.boost * matches.ceiling + clause.constant if is_scored(run, clause) else 0.0
    run.ceiling += ceiling
    for i in range(corpus.count):
        source, segment, postings = sources[i], corpus.segments[i], sources[i].postings
        source.weight, source.constant, source.bound = clause.boost, clause.constant, ceiling
        if matches.scores.size:
            source.scores, source.bound = cast(f64, matches.scores.data), ceiling * ROUNDING_ROOM
        postings.bitmap = cast(i64, matches.bitmap.data) + (segment.base >> 6)
        postings.ranks = cast(u32, matches.ranks.data) + (segment.base >> RANK_BITS)
        set_count(postings, postings.ranks[rank_count(segment.text.documents)] - postings.ranks[0])


@inline
def add_prefix(run: Run, clause: Clause, terms: Ptr[u8]) -> None:
    sources, score = add_sources(run, clause), clause.constant if is_scored(run, clause) else 0.0
    run.prefixes += 1
    run.ceiling += score
    for i in range(run.request.corpus.count):
        sources[i].scorer, sources[i].term = cast(Scorer, clause.target)[0], terms
        sources[i].constant = sources[i].bound = score


@inline
def add_condition(run: Run, clause: Clause) -> None:
    sources, conditions = add_sources(run, clause), cast(Condition, clause.target)
    for i in range(run.request.corpus.count):
        sources[i].condition = conditions[i]
        set_count(sources[i].postings, conditions[i].cost)


@routine
def read_query(run: Run, program: Ptr[u8]) -> Ptr[u8]:
    """Add the sources of the query at `program`, and return where the next query starts."""
    run.request = cast(Request, program)[0]
    run.clauses = run.prefixes = run.sources.size = run.count = 0
    run.ceiling = 0.0
    program += size_of(Request)
    while cast(Clause, program)[0].kind:
        clause = cast(Clause, program)[0]
        program += size_of(Clause)
        if clause.kind == SET:
            add_set(run, clause)
        elif clause.kind == CONDITION:
            add_condition(run, clause)
        else:
            number = 0
            while program[0]:
                size = string_size(program)
                if clause.kind == TERM:
                    add_term(run, clause, program, size, number)
                elif number == 0:
                    add_prefix(run, clause, program)
                program += size + 1
                number += 1
            program += 1
    return program + END_BYTES
