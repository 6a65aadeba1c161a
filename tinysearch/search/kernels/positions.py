"""Counts a phrase's matches in one field of one document, from its words' positions.

Take each word's positions less its place in the phrase. A match picks one such value for each word (a
repeated word's in ascending order, and distinct), with the greatest at most `slop` above the least.
The phrase's frequency is the number of different least values.

A joined word, such as the `wifi` of Wi-Fi, stands at the last of its parts' positions. Where it is a word of
the phrase, those positions are first closed up into one, and whatever else stands at them is left out.
"""

from typing import Annotated

from tinysearch.codec.bitpacking import LANES
from tinysearch.codec.ordering import Pair, sort_pairs
from tinysearch.codec.positions import FrameCursor, read_delta, read_reach
from tinysearch.codec.postings import (
    BLOCK,
    BLOCK_BITS,
    block_positions,
    block_size,
    read_frequencies,
    read_frequency,
)
from tinysearch.native import (
    Buffer,
    Ptr,
    Ref,
    Struct,
    cast,
    extend,
    fill,
    i64,
    inline,
    load_vector,
    routine,
    running_sum,
    size_of,
    stack,
    store_vector,
    u8,
    u32,
)
from tinysearch.search.kernels.postings import frame_start
from tinysearch.search.kernels.run import Run
from tinysearch.search.kernels.term_scorer import TermScorer

NO_POSITION = 1 << 62
EARLY_WORDS = 8  # A document that passes on this many nearly always has the phrase.


class PositionsCursor(Struct):
    """A word's working memory."""

    ranks: Annotated[Ptr[u32], BLOCK]  # Of the documents of the phrase's batch, by slot.
    block: int
    starts: Annotated[Ptr[u32], BLOCK + LANES]  # Of each posting's positions, among those of the block.
    frames: FrameCursor


class Word(Struct):
    scorer: Ref[TermScorer]
    cursor: Ref[PositionsCursor]
    place: int  # In the phrase.
    repeats: bool  # The word before it in the phrase's list is the same term, at an earlier place.
    first: int  # Where its positions start in the run's buffer.
    at: int


@routine
def enter_block(word: Word, block: int) -> None:
    term, index, cursor = word.scorer.term, word.scorer.scorer.segment.text, word.cursor
    frequencies, ends = stack(u32, BLOCK), cursor.starts + 1
    size = block_size(term.postings, block)
    fill(cursor.starts, 0, BLOCK + LANES)
    for slot in range(term.postings.field_count):
        if index.has_positions[term.postings.fields[slot]]:
            read_frequencies(term.postings, block, frame_start(term, block, slot), frequencies)
            total = 0
            for i in range(0, size, LANES):
                sums = running_sum(load_vector(frequencies + i))
                store_vector(ends + i, load_vector(ends + i) + sums + total)
                total += sums[LANES - 1]
    cursor.block = block
    cursor.frames.frame = block_positions(term.postings, index, block)
    cursor.frames.start, cursor.frames.count = 0, cursor.starts[size]


@routine
def cover(reaches: Buffer, positions: Buffer) -> Ptr[u8]:
    """A reach for each of the positions. It stays empty until one is not 0."""
    missing = (positions.size >> 3) - reaches.size
    fill(extend(reaches, missing), 0, missing)
    return reaches.data


@routine
def load_positions(word: Word, rank: int, field: int, out: Buffer, reaches: Buffer) -> int:
    """Append the word's positions in a field of one posting, then NO_POSITION. Return how many it has."""
    term, cursor, block = word.scorer.term, word.cursor, rank >> BLOCK_BITS
    postings, has_positions = term.postings, word.scorer.scorer.segment.text.has_positions
    if cursor.block != block:
        enter_block(word, block)
    start = cursor.starts[rank & (BLOCK - 1)]
    count = 0
    if postings.field_count == 1:
        count = cursor.starts[(rank & (BLOCK - 1)) + 1] - start if postings.fields[0] == field else 0
    else:
        for slot in range(postings.field_count):
            number = postings.fields[slot]
            if number == field:
                count = read_frequency(postings, rank, frame_start(term, block, slot))
            elif number < field and has_positions[number]:
                start += read_frequency(postings, rank, frame_start(term, block, slot))
    word.first = out.size >> 3
    positions, position = cast(i64, extend(out, 8 * (count + 1))), 0
    for i in range(count):
        position += read_delta(cursor.frames, start + i)
        positions[i] = position
        if read_reach(cursor.frames, start + i):
            cover(reaches, out)[word.first + i] = read_reach(cursor.frames, start + i)
    positions[count] = NO_POSITION
    return count


@routine
def count_matches(words: Ptr[Word], count: int, positions: Ptr[i64], slop: int, enough: int) -> int:
    """How often the first `count` words match, counting no further than `enough`."""
    for i in range(count):
        words[i].at = words[i].first
    matches, least = 0, -NO_POSITION
    while matches < enough:
        # Move each word to its first value from `least` on.
        low, high = NO_POSITION, -NO_POSITION
        for i in range(count):
            word = words[i]
            at = max(word.at, words[i - 1].at + 1) if word.repeats else word.at
            while positions[at] - word.place < least:
                at += 1
            if positions[at] == NO_POSITION:
                return matches
            word.at = at
            low, high = min(low, positions[at] - word.place), max(high, positions[at] - word.place)
        if high - low <= slop:
            matches += 1
            least = low + 1
        else:
            least = high - slop
    return matches


@inline
def list_joins(run: Run, reaches: Ptr[u8]) -> int:
    """Put in `run.joins` the first and last position of each joined word that no other holds; count them."""
    positions = cast(i64, run.positions.data)
    run.joins.size = 0
    for i in range(run.positions.size >> 3):
        if reaches[i]:
            join = cast(Pair, extend(run.joins, size_of(Pair)))[0]
            join.key, join.value = positions[i] - reaches[i], positions[i]
    joins, count, kept = cast(Pair, run.joins.data), run.joins.size // size_of(Pair), 0
    sort_pairs(joins, count, run.join_scratch)
    for i in range(count):
        if kept and joins[i].key <= joins[kept - 1].value:
            joins[kept - 1].value = max(joins[kept - 1].value, joins[i].value)
        else:
            joins[kept].key, joins[kept].value = joins[i].key, joins[i].value
            kept += 1
    return kept


@routine
def close_up(run: Run) -> None:
    """Give each joined word one position, in the lists of all the words."""
    positions, reaches = cast(i64, run.positions.data), cover(run.reaches, run.positions)
    count = list_joins(run, reaches)
    joins = cast(Pair, run.joins.data)
    kept = passed = closed = 0
    for i in range(run.positions.size >> 3):
        position = positions[i]
        if position == NO_POSITION:  # One word's list ends.
            positions[kept] = NO_POSITION
            kept, passed, closed = i + 1, 0, 0
            continue
        while passed < count and joins[passed].value < position:
            closed += joins[passed].value - joins[passed].key
            passed += 1
        join = joins[passed]
        if passed == count or position < join.key or reaches[i] == join.value - join.key:
            positions[kept] = position - reaches[i] - closed
            kept += 1


@routine
def are_apart(first: Word, second: Word, positions: Ptr[i64]) -> bool:
    """Whether the two words are nowhere as near as they are in the phrase."""
    one, other = positions + first.first, positions + second.first
    while one[0] != NO_POSITION and other[0] != NO_POSITION:
        lead = (one[0] - first.place) - (other[0] - second.place)
        if lead == 0:
            return False
        one += lead < 0
        other += lead > 0
    return True


@inline
def fails_early(words: Ptr[Word], loaded: int, slop: int, has_joins: bool) -> bool:
    """Most documents fail on the rarest words, and the others' positions are never read."""
    run = words[0].scorer.scorer.run
    positions = cast(i64, run.positions.data)
    if not has_joins:
        return loaded == 2 and not count_matches(words, 2, positions, slop, 1)
    # A word that is yet to be read may close up the room between any two that are not side by side.
    latest = words[loaded - 1]
    if slop or run.reaches.size:
        return False
    for i in range(loaded - 1):
        if abs(words[i].place - latest.place) == 1 and are_apart(words[i], latest, positions):
            return True
    return False


@inline
def phrase_frequency(
    words: Ptr[Word], count: int, slot: int, field: int, slop: int, enough: int, has_joins: bool
) -> int:
    """The matches in a field of the batch's document at `slot`, up to `enough`."""
    run = words[0].scorer.scorer.run
    run.positions.size = run.reaches.size = 0
    for i in range(count):
        if 2 <= i <= EARLY_WORDS and fails_early(words, i, slop, has_joins):
            return 0
        if words[i].repeats:
            words[i].first = words[i - 1].first
        elif not load_positions(words[i], words[i].cursor.ranks[slot], field, run.positions, run.reaches):
            return 0
    if run.reaches.size:
        close_up(run)
    return count_matches(words, count, cast(i64, run.positions.data), slop, enough)
