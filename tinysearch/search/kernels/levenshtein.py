"""Finds the words within two edits of a word, by walking the term dictionary with a Levenshtein automaton.

An edit changes, adds or drops a letter, or swaps two neighbours. The automaton runs as bits (Wu and Manber,
1992). After `depth` letters of a term, a *state* is a number of the word's letters that those can be edited
into. It is within MOST_EDITS of `depth`, so it is kept as bit `MOST_EDITS + letters - depth`. Hence a state
keeps its bit when the term and the word each give a letter, and moves down one when only the term does.

Terms that share a start share its states, and all the terms with a start that has no states are skipped.
A *letter* is its UTF-8 bytes, big-endian and padded to four with zeros, so that letters order as terms do.
"""

from tinysearch.analysis.spellings import ACCENTED
from tinysearch.codec.bitpacking import LANES
from tinysearch.codec.terms import TermCursor, next_term, seek_ahead
from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    byte_swap,
    cast,
    fill,
    inline,
    kernel,
    leading_zeros,
    load_vector,
    local,
    resize,
    size_of,
    trailing_zeros,
    u8,
    u32,
)
from tinysearch.search.kernels.deadline import Deadline, check_time
from tinysearch.search.kernels.expansion import Members, add_member, end_segment, seek_words, word_here
from tinysearch.search.kernels.run import Corpus, SegmentView

MOST_EDITS = 2
NO_LETTER = 0xFF << 24  # After every letter: UTF-8 has no such byte.


class Step(Struct):
    """The automaton after some letters of the current term, and the letter that it reads next."""

    offset: int  # Of that letter, in the term.
    states: int
    one_spare: int  # Those of the states that have an edit left,
    two_spare: int  # and two.
    letter: int
    matches: int  # The states, reached or not, whose next letter of the word is that letter.


class Walk(Struct):
    length: int  # Of the word, in letters.
    edits: int
    word: Buffer  # u32: MOST_EDITS zeros, the word's letters, and zeros to fill a vector.
    steps: Buffer  # One for each depth.
    found: Members


@inline
def read_letter(text: Ptr[u8]) -> tuple[int, int]:
    """The first letter, and its size."""
    if text[0] < 0x80:
        return text[0] << 24, 1
    size = 2 + (text[0] >= 0xE0) + (text[0] >= 0xF0)
    letter = 0
    for i in range(size):
        letter |= text[i] << 24 - 8 * i
    return letter, size


@inline
def letter_size(letter: int) -> int:
    return 4 - (trailing_zeros(letter) >> 3)


@inline
def read_word(walk: Walk, text: Ptr[u8]) -> None:
    deepest = walk.length + MOST_EDITS  # No state outlives the next letter.
    resize(walk.steps, (deepest + 2) * size_of(Step))
    word = cast(u32, resize(walk.word, (deepest + LANES) * size_of(u32)))
    fill(word, 0, deepest + LANES)
    for i in range(walk.length):
        word[MOST_EDITS + i], size = read_letter(text)
        text += size


@inline
def end_of_word(walk: Walk, depth: int) -> int:
    """The bit of the state that has used up the word: 0 if the term is too long, high if it is too short."""
    return 1 << min(MOST_EDITS + walk.length - depth + 1, LANES) >> 1


@inline
def within_word(walk: Walk, depth: int) -> int:
    """The bits of the states that have not passed the word's end."""
    return (1 << min(MOST_EDITS + walk.length - depth + 1, LANES)) - 1


@inline
def first_states(walk: Walk, edits: int) -> int:
    """Before the term's first letter, each edit can drop one of the word's."""
    return ((1 << edits + 1) - 1) << MOST_EDITS & within_word(walk, 0) if edits >= 0 else 0


@inline
def after_an_edit(before: int, after: int, swapped: int) -> int:
    """What one edit reaches, given the states that can afford it before the term's letter and after it."""
    changed, added, dropped = before, before >> 1, after << 1
    return changed | added | dropped | swapped


@inline
def advance(walk: Walk, steps: Ptr[Step], depth: int) -> bool:
    """Read the term's letter at `depth` into the next step, and say whether that has any states."""
    step, after = steps[depth], steps[depth + 1]
    step.letter, size = read_letter(walk.found.term.data + step.offset)
    step.matches = load_vector(cast(u32, walk.word.data) + depth) == step.letter
    # A swap starts a step earlier, where the word's next two letters are the term's, the other way round.
    earlier = steps[max(depth - 1, 0)]
    swaps = earlier.matches >> 1 & step.matches << 1 if depth else 0

    two_spare = step.two_spare & step.matches
    one_spare = step.one_spare & step.matches | after_an_edit(
        step.two_spare, two_spare, earlier.two_spare & swaps
    )
    states = step.states & step.matches | after_an_edit(step.one_spare, one_spare, earlier.one_spare & swaps)
    possible = within_word(walk, depth + 1)
    after.states, after.one_spare, after.two_spare = states & possible, one_spare & possible, two_spare
    after.offset = step.offset + size
    return after.states != 0


@inline
def next_letter(walk: Walk, step: Step, depth: int) -> int:
    """The least letter, after the one that the step has read, that some state may survive; or NO_LETTER."""
    if step.one_spare:  # Any will do. Raising the last byte gives no letter, but sorts before the next one.
        return step.letter + (1 << 32 - 8 * letter_size(step.letter))
    # Only a letter that a state expects. That covers the end of a swap, whose start is also an added letter.
    letter, states = NO_LETTER, step.states
    while states:
        expected = cast(u32, walk.word.data)[depth + trailing_zeros(states)]
        letter = min(letter, expected if expected > step.letter else NO_LETTER)
        states &= states - 1
    return letter


@inline
def skip_ahead(walk: Walk, steps: Ptr[Step], depth: int, cursor: TermCursor) -> int:
    """No state survived the letter at `depth`: seek the next start that may do better.

    Return the depth at which that start parts from the term, or -1 if there is none.
    """
    letter = next_letter(walk, steps[depth], depth)
    while letter == NO_LETTER:
        if depth == 0:
            return -1
        depth -= 1
        letter = next_letter(walk, steps[depth], depth)
    step = steps[depth]
    cast(u32, walk.found.term.data + step.offset)[0] = byte_swap(letter << 32)
    same_bytes = leading_zeros((letter ^ step.letter) << 32) >> 3
    seek_ahead(cursor, walk.found.term.data, step.offset + letter_size(letter), step.offset + same_bytes)
    return depth


@inline
def report(walk: Walk, steps: Ptr[Step], depth: int, cursor: TermCursor, size: int) -> None:
    """The term's word ends at `depth`. Keep it if the typed word can end there too."""
    step, end = steps[depth], end_of_word(walk, depth)
    if step.states & end:
        spare = (step.one_spare & end != 0) + (step.two_spare & end != 0)
        add_member(walk.found, cursor, size, walk.edits - spare)


@inline
def walk_range(walk: Walk, segment: SegmentView, spelt: bool) -> None:
    cursor, steps, depth = local(TermCursor), cast(Step, walk.steps.data), 0
    first = steps[0]
    first.offset, first.states = spelt, first_states(walk, walk.edits)
    first.one_spare, first.two_spare = first_states(walk, walk.edits - 1), first_states(walk, walk.edits - 2)
    size = seek_words(walk.found, cursor, segment, spelt, walk.word.data, 0)
    term, ending = walk.found.term.data, ACCENTED if spelt else 0
    while size:
        while depth > 0 and steps[depth].offset > cursor.prefix:
            depth -= 1
        while (
            steps[depth].offset < size and term[steps[depth].offset] != ending and advance(walk, steps, depth)
        ):
            depth += 1
        if steps[depth].offset < size and term[steps[depth].offset] != ending:
            depth = skip_ahead(walk, steps, depth, cursor)
        else:
            report(walk, steps, depth, cursor, size)
            next_term(cursor)
        size = word_here(walk.found, cursor, spelt, 0) if depth >= 0 else 0


@kernel
def find_near(walk: Walk, corpus: Corpus, word: Ptr[u8], deadline: Deadline) -> None:
    """Add the words within `walk.edits` of this one to `walk.found`."""
    read_word(walk, word)
    for number in range(corpus.count):
        for spelt in range(walk.found.ranges):
            check_time(deadline)
            walk_range(walk, corpus.segments[number], spelt == 1)
        end_segment(walk.found)
