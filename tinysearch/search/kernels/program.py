"""The instructions that `search/compiler.py` writes, and how the kernel reads them as a tree of weights.

    program = query ... END
    query   = the address of a Corpus, a BOOLEAN clause
    clause  = Instruction, then by its opcode:
              BOOLEAN, DIS_MAX, SYNONYM   clause ..., END
              TERMS, PHRASE               strings
              CONDITION                   Spans
    strings = each string and a NUL, then one more NUL

Addresses in a program must stay alive while it runs.
"""

from tinysearch.codec.ordering import string_size
from tinysearch.native import Ptr, Ref, Struct, cast, extend, fill, i64, inline, routine, size_of, u8
from tinysearch.search.kernels.doc_set_scorer import DocSet
from tinysearch.search.kernels.expansion import Members
from tinysearch.search.kernels.formula import SimilarityScorer
from tinysearch.search.kernels.ordinals import ColumnOfSegment, Spans
from tinysearch.search.kernels.positions import PositionsCursor
from tinysearch.search.kernels.postings import PostingsCursor
from tinysearch.search.kernels.run import RANK, Corpus, Run
from tinysearch.search.kernels.scorer import SharedStream
from tinysearch.search.kernels.term_scorer import TermScorer

END_BYTES = 8
END = bytes(END_BYTES)

# Opcodes:
OP_BOOLEAN = 1  # Matches its required clauses, or else a `minimum` of its optional ones; adds their scores.
OP_DIS_MAX = 2  # Matches any clause, and scores as the best.
OP_TERMS = 3  # Each distinct term is a clause of the enclosing node, boosted by how often it is given.
OP_PHRASE = 4
OP_TERM_SET = 5  # Matches any of its words, and scores as the best.
OP_CONDITION = 6
OP_DOC_SET = 7
OP_ALL = 8
OP_SYNONYM = 9  # Matches any clause. Each scores its t, and it scores as one word with their sum.

SHOULD, MUST, FILTER, MUST_NOT = 0, 1, 2, 3  # How a clause occurs.


class Instruction(Struct):
    opcode: int
    occur: int
    boost: float  # For a clause without a similarity, the score itself.
    minimum: int
    similarity: Ref[SimilarityScorer]
    # If not null, the terms' document frequencies in place of the corpus's own. A set or a synonym has one.
    frequencies: Ptr[i64]
    slop: int
    lifted: int  # Whether a phrase also scores the most that it could.
    columns: Ptr[ColumnOfSegment]  # One for each segment,
    sets: Ptr[DocSet]  # as are these.
    words: Ref[Members]
    chosen: Ptr[u8]  # If not null, whether each of the members of `words` counts.
    as_written: int  # Whether the terms are words, whose inflections do not count.


class Weight(Struct):
    """One node of the query, for all segments. Its clauses, or a phrase's words, follow it in the list."""

    instruction: Ref[Instruction]
    opcode: int  # OP_TERMS for each single term, also of a phrase. 0 for a repeat.
    parent: int
    end: int  # The place after its last descendant.
    scored: bool
    value: float  # boost * idf * gain.
    is_raw: bool  # Its score is its t, with no weight and no rounding.
    text: Ptr[u8]
    size: int
    place: int  # Among its instruction's terms.
    times: int  # That the instruction gives the term.
    scorers: Ptr[TermScorer]  # A term's, by segment.
    depth: int
    # The segments take turns with these:
    shared: SharedStream
    cursor: Ref[PostingsCursor]
    positions: Ref[PositionsCursor]


@inline
def has_clauses(weight: Weight) -> bool:
    return weight.opcode == OP_BOOLEAN or weight.opcode == OP_DIS_MAX or weight.opcode == OP_SYNONYM


@inline
def weights_of(run: Run) -> Ptr[Weight]:
    return cast(Weight, run.weights.data)


@inline
def weight_count(run: Run) -> int:
    return run.weights.size // size_of(Weight)


@inline
def add_weight(run: Run, instruction: Instruction, opcode: int, parent: int) -> Weight:
    weight = cast(Weight, extend(run.weights, size_of(Weight)))
    fill(weight, 0, 1)
    weight[0].instruction, weight[0].opcode, weight[0].parent = instruction, opcode, parent
    weight[0].end = weight_count(run)
    weight[0].depth = weights_of(run)[parent].depth + 1 if parent >= 0 else 0
    run.depth = max(run.depth, weight[0].depth)
    counts = instruction.occur == SHOULD or instruction.occur == MUST
    weight[0].scored = counts and (weights_of(run)[parent].scored if parent >= 0 else run.goal == RANK)
    return weight[0]


@inline
def add_terms(run: Run, instruction: Instruction, strings: Ptr[u8], parent: int) -> Ptr[u8]:
    place = 0
    while strings[0]:
        weight = add_weight(run, instruction, OP_TERMS, parent)
        weight.text, weight.size, weight.place, weight.times = strings, string_size(strings), place, 1
        strings += weight.size + 1
        place += 1
    return strings + 1


@routine
def read_query(run: Run, program: Ptr[u8]) -> Ptr[u8]:
    """List the weights of the query at `program`, and return where the next query starts."""
    run.corpus = cast(Corpus, cast(i64, program)[0])[0]
    run.weights.size, run.depth, run.collector.may_rise = 0, 0, False
    program += 8
    parent = -1
    while True:
        instruction, place = cast(Instruction, program)[0], weight_count(run)
        opcode = instruction.opcode
        if not opcode:
            program += END_BYTES
            weights_of(run)[parent].end = place
            parent = weights_of(run)[parent].parent
            if parent < 0:
                return program
            continue
        program += size_of(Instruction)
        if opcode == OP_TERMS:
            program = add_terms(run, instruction, program, parent)
            continue
        weight = add_weight(run, instruction, opcode, parent)
        if has_clauses(weight):
            run.collector.may_rise |= opcode == OP_DIS_MAX
            parent = place
        elif opcode == OP_PHRASE:
            program = add_terms(run, instruction, program, place)
            weights_of(run)[place].end = weight_count(run)
        elif opcode == OP_CONDITION:
            program += size_of(Spans)
        elif opcode == OP_TERM_SET:
            run.collector.may_rise |= weight.scored
