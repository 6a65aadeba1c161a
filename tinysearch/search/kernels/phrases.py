"""A pass for a phrase: intersect its terms, prune by their frequencies, and only then read positions.

Take each word's position less its place in the phrase. A match picks one such value for each word (a
repeated word's in ascending order, and distinct), with the greatest at most `slop` above the least.
The phrase's frequency is the number of different least values.
"""

from tinysearch.codec.bitpacking import LANES
from tinysearch.codec.norms import length_of
from tinysearch.codec.positions import read_delta
from tinysearch.codec.postings import (
    BLOCK,
    BLOCK_BITS,
    TextIndex,
    block_positions,
    block_size,
    next_start,
    read_frequencies,
    read_frequency,
)
from tinysearch.native import (
    Buffer,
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
from tinysearch.search.kernels.formula import normalised
from tinysearch.search.kernels.run import Plan, Run, collect, drop_hopeless, exclude, require
from tinysearch.search.kernels.sources import (
    MUST,
    Source,
    bound_of,
    keep_weightier,
    list_block,
    score,
    score_of,
)

FIELD_SHIFT = 40  # A place is field << FIELD_SHIFT, plus ORIGIN, plus a position.
ORIGIN = 1 << 36  # Keeps a place within its field when the word's place in the phrase is taken off.
NO_PLACE = 1 << 62


@routine
def enter_positions(source: Source, index: TextIndex, block: int) -> None:
    """Work out where each posting's positions start in the block."""
    postings, cursor = source.postings, source.cursor
    frequencies, counts = stack(u32, BLOCK), cursor.starts + 1
    size = block_size(postings, block)
    fill(cursor.starts, 0, BLOCK + LANES)
    start = postings.offsets[block]
    for slot in range(postings.field_count):
        read_frequencies(postings, block, start, frequencies)
        start = next_start(postings, block, start)
        total = 0
        for i in range(0, size * index.has_positions[postings.fields[slot]], LANES):
            sums = running_sum(load_vector(frequencies + i))
            store_vector(counts + i, load_vector(counts + i) + sums + total)
            total += sums[LANES - 1]
    cursor.positions_block = block
    cursor.frames.frame = block_positions(postings, index, block)
    cursor.frames.start, cursor.frames.count = 0, cursor.starts[size]


@routine
def read_places(source: Source, index: TextIndex, rank: int, out: Buffer) -> None:
    """Append the word's places in one document's searched fields, then NO_PLACE. Point its cursor at them."""
    postings, cursor = source.postings, source.cursor
    block = rank >> BLOCK_BITS
    if cursor.positions_block != block:
        enter_positions(source, index, block)
    cursor.at = out.size >> 3
    starts = cursor.starts + (rank & (BLOCK - 1))
    start, frame = starts[0], 0
    for slot in range(postings.field_count):
        number, count = postings.fields[slot], starts[1] - start
        if slot + 1 < postings.field_count:  # The last field has all that are left.
            frame = next_start(postings, block, frame) if slot else postings.offsets[block]
            count = read_frequency(postings, rank, frame) * index.has_positions[number]
        if source.fields[number].weight > 0:
            places = cast(i64, extend(out, 8 * count))
            place = (number << FIELD_SHIFT) + ORIGIN
            for i in range(count):
                place += read_delta(cursor.frames, start + i)
                places[i] = place
        start += count
    cast(i64, extend(out, 8))[0] = NO_PLACE


@inline
def place_from(run: Run, plan: Plan, word: Source, slot: int, start: int) -> int:
    """The word's first place from `start` on. Positions are read this late as most candidates fail."""
    cursor = word.cursor
    if cursor.at < 0:
        read_places(word, plan.segment.text, cursor.ranks[slot], run.scratch)
    places = cast(i64, run.scratch.data)
    while places[cursor.at] < start:
        cursor.at += 1
    return places[cursor.at]


@inline
def next_match(run: Run, plan: Plan, slot: int, least: int) -> int:
    """The least value of the first match whose values are all `least` or more; NO_PLACE if there is none."""
    words, slop = plan.required, run.request.slop
    i, low, high, taken = 0, NO_PLACE, 0, 0
    while i < plan.excluded - words:
        word = words[i]
        i += 1
        if word.occur != MUST:
            continue
        if taken and words[i - 2].occur == MUST and word.ordinal == words[i - 2].ordinal:
            # A repeat shares the places of the word before it, and takes a later one.
            word.cursor.at = max(word.cursor.at, words[i - 2].cursor.at + 1)
        taken = place_from(run, plan, word, slot, least + word.place)
        if taken == NO_PLACE:
            return NO_PLACE
        low, high = min(low, taken - word.place), max(high, taken - word.place)
        if high - low > slop:
            least = high - slop
            i, low, high, taken = 0, NO_PLACE, 0, 0
    return low


@routine
def phrase_frequency(run: Run, plan: Plan, first: Source, doc: int, slot: int) -> float:
    """The phrase's t in one candidate."""
    run.scratch.size = 0
    for i in range(plan.excluded - plan.required):
        plan.required[i].cursor.at = -1
    t, matches, previous = 0.0, 0, 0
    while True:
        place = next_match(run, plan, slot, previous + 1)
        if matches and place >> FIELD_SHIFT != previous >> FIELD_SHIFT:
            field = first.fields[previous >> FIELD_SHIFT]
            t += normalised(field, matches, length_of(field.norms, doc))
            matches = 0
        if place == NO_PLACE:
            return t
        matches, previous = matches + 1, place


@routine
def screen(run: Run, word: Source, block: int) -> int:
    """Drop the candidates where the word is too rare for the phrase to win, and note the others' ranks."""
    candidates = run.candidates
    if word.occur == MUST:
        if run.collector.needed > 0 and run.request.slop == 0:
            score(word, candidates, block, candidates.values)
            keep_weightier(candidates, run.collector.needed)
        for i in range(candidates.count):
            word.cursor.ranks[candidates.slots[i]] = candidates.ranks[i]
    return candidates.count


@inline
def intersect(run: Run, plan: Plan, block: int) -> bool:
    remaining = screen(run, plan.required[0], list_block(plan.required[0], block, run.candidates))
    for i in range(1, plan.excluded - plan.required):
        if not remaining or not require(run, plan.required[i]):
            return False
        remaining = screen(run, plan.required[i], -1)
    return remaining > 0


@routine
def follow_phrase(run: Run, plan: Plan) -> None:
    """Collect the documents that have the phrase. A word's repeats are neighbours in `plan.required`."""
    lead, first = plan.required[0], plan.required
    while first[0].occur != MUST:
        first += 1
    has_bounds = lead.occur == MUST and run.request.slop == 0
    for block in range(lead.postings.blocks):
        impacts = lead.postings.block_bounds + block * lead.postings.field_count
        if (has_bounds and bound_of(lead, impacts) < run.collector.needed) or not intersect(run, plan, block):
            continue
        fill(run.scores, 0, BLOCK)
        exclude(run, plan)
        for i in range(run.candidates.count):
            slot = run.candidates.slots[i]
            t = phrase_frequency(run, plan, first[0], run.candidates.docs[i], slot)
            run.scores[slot] = score_of(first[0], t) if t > 0 else -1.0
        drop_hopeless(run, 0.0)
        collect(run, plan, 0)
