"""Walks the term dictionary for the terms within two edits of a word.

It runs the Levenshtein automaton, with swaps, as bits (Wu and Manber, 1992). After `depth` letters of a term,
bit b of lane e says that they are at most e edits from the word's first depth + b - CENTRE letters.
Terms that share a start share its states, and a start that no state survives is skipped whole.
A letter is its UTF-8 bytes as a big-endian integer, so that letters order as terms do.
"""

from tinysearch.codec.bitpacking import LANES
from tinysearch.codec.terms import Dictionary, TermCursor, next_term, seek_ahead, spell, start_at
from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    append,
    append_bytes,
    byte_swap,
    cast,
    fill,
    inline,
    kernel,
    leading_zeros,
    load_vector,
    local,
    resize,
    routine,
    size_of,
    trailing_zeros,
    u8,
    u32,
)
from tinysearch.search.kernels.formula import Corpus

CENTRE = 3
LANE = 16
EACH_LANE = 1 | 1 << LANE | 1 << 2 * LANE
START = (1 | 3 << LANE | 7 << 2 * LANE) << CENTRE
DIGIT_ZERO = ord("0")


class Step(Struct):
    """The automaton after some letters of the current term."""

    offset: int  # The bytes that they take.
    states: int
    equal: int  # The states whose next letter of the word is the term's next letter.
    letter: int


class Walk(Struct):
    word: Ptr[u32]  # CENTRE zeros, the word's letters, and twice LANES zeros.
    length: int
    edits: int
    steps: Ptr[Step]
    term: Ptr[u8]


@inline
def read_letter(text: Ptr[u8], step: Ptr[Step]) -> None:
    """Read the letter after `step[0]`, and say where `step[1]` starts."""
    at = step[0].offset
    first = text[at]
    size = 1 + (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0)
    letter = 0
    for i in range(size):
        letter |= text[at + i] << 24 - 8 * i
    step[0].letter, step[1].offset = letter, at + size


@inline
def advance(walk: Walk, depth: int) -> bool:
    """Take the term's next letter, and say whether any state survives."""
    step = walk.steps + depth
    read_letter(walk.term, step)
    before = step[0].states
    equal = step[0].equal = (load_vector(walk.word + depth) == step[0].letter) * EACH_LANE
    edited = before | before >> 1  # A letter changed, or one put in.
    if depth:
        edited |= step[-1].states & step[-1].equal >> 1 & equal << 1  # Two letters swapped.
    states = before & equal | edited << LANE
    states |= states << (LANE + 1)  # A letter left out,
    states |= states << (LANE + 1)  # or two.
    within_word = (1 << min(LANES, walk.length - depth + CENTRE)) - 1
    step[1].states = states & within_word * EACH_LANE
    return step[1].states >> LANE * walk.edits & within_word != 0


@inline
def next_viable(walk: Walk, depth: int) -> int:
    """No state survived the letter at `depth`. Return the next letter that may do better."""
    step = walk.steps[depth]
    letter = 0xFF << 24  # After every letter.
    states = step.states >> LANE * walk.edits & 0xFF
    while states:  # There is no edit to spare, so only a letter that some state expects will do.
        expected = walk.word[depth + trailing_zeros(states)]
        letter = min(letter, expected) if expected > step.letter else letter
        states &= states - 1
    return letter


@inline
def skip_ahead(walk: Walk, cursor: TermCursor, depth: int) -> None:
    """Move past the terms that share a hopeless start, by seeking it with a better last letter."""
    step, letter = walk.steps[depth], next_viable(walk, depth)
    cast(u32, walk.term + step.offset)[0] = byte_swap(letter << 32)
    size = step.offset + 4 - (trailing_zeros(letter) >> 3)
    seek_ahead(cursor, walk.term, size, step.offset + (leading_zeros(letter ^ step.letter) >> 3) - 4)


@inline
def report(walk: Walk, depth: int, size: int, found: Buffer) -> None:
    at_end = walk.steps[depth].states >> min(LANES, walk.length - depth + CENTRE) & EACH_LANE
    edits = trailing_zeros(at_end) // LANE
    if edits <= walk.edits:
        append(found, DIGIT_ZERO + edits)
        append_bytes(found, walk.term, size)
        append(found, 0)


@routine
def walk_dictionary(walk: Walk, dictionary: Dictionary, found: Buffer) -> None:
    cursor, steps = local(TermCursor), walk.steps
    start_at(cursor, dictionary, 0)
    next_term(cursor)
    depth = 0
    while cursor.ordinal < dictionary.count:
        size = spell(cursor, walk.term)
        while steps[depth].offset > cursor.prefix:
            depth -= 1
        while steps[depth].offset < size and advance(walk, depth):
            depth += 1
        if steps[depth].offset < size:
            skip_ahead(walk, cursor, depth)
        else:
            report(walk, depth, size, found)
            next_term(cursor)


class Findings(Struct):
    terms: Buffer  # For each: its edits as a digit, its bytes, a NUL.
    scratch: Buffer


@kernel
def find_near(corpus: Corpus, word: Ptr[u8], length: int, edits: int, findings: Findings) -> None:
    """List each segment's terms near a word of `length` letters."""
    walk, depths = local(Walk), length + CENTRE + 2 * LANES
    size = (size_of(Step) + 4) * depths
    room = resize(findings.scratch, size + corpus.longest_term + 4 * depths)
    fill(room, 0, size)
    walk.steps, walk.length, walk.edits = cast(Step, room), length, edits
    walk.word, walk.term = cast(u32, walk.steps + depths), room + size
    for i in range(length):
        read_letter(word, walk.steps + i)
        walk.word[CENTRE + i] = walk.steps[i].letter
    walk.steps[0].states = START
    for number in range(corpus.count):
        walk_dictionary(walk, corpus.segments[number].text.dictionary, findings.terms)
