"""Counts a phrase's matches in one field of one document, from its words' positions.

Take each word's positions less its place in the phrase. A match picks one such value for each word (a
repeated word's in ascending order, and distinct), with the greatest at most `slop` above the least.
The phrase's frequency is the number of different least values.
"""

from typing import Annotated

from tinysearch.codec.bitpacking import LANES
from tinysearch.codec.positions import FrameCursor, read_delta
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
    stack,
    store_vector,
    u32,
)
from tinysearch.search.kernels.postings import frame_start
from tinysearch.search.kernels.term_scorer import TermScorer

NO_POSITION = 1 << 62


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
def load_positions(word: Word, rank: int, field: int, out: Buffer) -> int:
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
def phrase_frequency(words: Ptr[Word], count: int, slot: int, field: int, slop: int, enough: int) -> int:
    """The matches in a field of the batch's document at `slot`, up to `enough`."""
    buffer = words[0].scorer.scorer.run.positions
    buffer.size = 0
    for i in range(count):
        # Most documents fail on the two rarest words, and the others' positions are never read.
        if i == 2 and not count_matches(words, 2, cast(i64, buffer.data), slop, 1):
            return 0
        if words[i].repeats:
            words[i].first = words[i - 1].first
        elif not load_positions(words[i], words[i].cursor.ranks[slot], field, buffer):
            return 0
    return count_matches(words, count, cast(i64, buffer.data), slop, enough)
