"""Walks the term dictionary for the terms that a prefix or a misspelt word stands for."""

from tinysearch.codec.ordering import shared_prefix, sort_key
from tinysearch.codec.packing import bitmap_words
from tinysearch.codec.terms import BLOCK_TERMS, Dictionary, TermCursor, seek, spell, spell_next, start_at
from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    append,
    append_bytes,
    cast,
    copy,
    i64,
    inline,
    kernel,
    local,
    routine,
    u8,
    u32,
)
from tinysearch.search.program import open_term
from tinysearch.search.run import Matches
from tinysearch.search.scoring import Corpus, Scorer
from tinysearch.search.sources import Batch, Source
from tinysearch.search.sweeping import mark

BAND = 8  # Cells in a row of edit distances: five around the diagonal, and a wall on each side.
CENTRE = 3
FAR = 9


@kernel
def mark_prefixed(
    corpus: Corpus, scorer: Scorer, prefix: Ptr[u8], size: int, whole: bool, term: Ptr[u8], matches: Matches
) -> None:
    """Add the documents of each term that starts with the prefix, or, if `whole`, that is the prefix."""
    cursor, source, batch = local(TermCursor), local(Source), local(Batch)
    for number in range(corpus.count):
        segment = corpus.segments[number]
        bitmap = cast(i64, matches.bitmap.data) + (segment.base >> 6)
        copy(term, prefix, size)
        seek(cursor, segment.text.dictionary, prefix, size)
        found = spell(cursor, term)
        while found >= size and shared_prefix(term, prefix, size) == size and (found == size or not whole):
            open_term(source, segment, scorer.segments[number].fields, cursor)
            if source.postings.count:
                mark(source, batch, bitmap, bitmap_words(segment.text.documents))
            found = spell_next(cursor, term)


class Walk(Struct):
    """A search for the terms within a few edits of a word. A letter is its UTF-8 bytes, as a big-endian integer."""

    word: Ptr[u32]
    length: int
    edits: int
    term: Ptr[u8]
    target: Ptr[u8]
    # For the current term, by how many of its letters have been read:
    letters: Ptr[u32]
    offsets: Ptr[u32]
    rows: Ptr[u8]  # Row d, cell c: the edits from its first d letters to the word's first d + c - CENTRE.
    exact: Buffer
    one_edit: Buffer
    two_edits: Buffer


@inline
def read_letter(walk: Walk, depth: int, size: int) -> None:
    at = walk.offsets[depth]
    letter = walk.term[at] << 24
    end = at + 1
    while end < size and walk.term[end] & 0xC0 == 0x80:
        letter |= walk.term[end] << 24 - 8 * (end - at)
        end += 1
    walk.letters[depth], walk.offsets[depth + 1] = letter, end


@inline
def fill_row(walk: Walk, depth: int) -> int:
    """Work out row `depth` from those before it, and return its least cell."""
    row, letter = walk.rows + depth * BAND, walk.letters[depth - 1]
    least = row[0] = row[2 * CENTRE] = FAR
    for cell in range(1, 2 * CENTRE):
        taken = depth + cell - CENTRE
        edits = depth if taken == 0 else FAR
        if 0 < taken <= walk.length:
            edits = min(row[cell - BAND] + (letter != walk.word[taken - 1]), row[cell + 1 - BAND] + 1)
            edits = min(edits, row[cell - 1] + 1)
            if (
                depth > 1
                and taken > 1
                and letter == walk.word[taken - 2]
                and walk.letters[depth - 2] == walk.word[taken - 1]
            ):
                edits = min(edits, row[cell - 2 * BAND] + 1)
        row[cell] = min(edits, FAR)
        least = min(least, edits)
    return least


@inline
def next_viable(walk: Walk, depth: int) -> int:
    """The term's letter at `depth` cost too much. Spell the next string that may not; return its size."""
    size = walk.offsets[depth]
    copy(walk.target, walk.term, size)
    letter = 1 << 32
    for i in range(
        max(0, depth - CENTRE), min(walk.length, depth + CENTRE)
    ):  # Only the word's own letters can help.
        if walk.word[i] > walk.letters[depth]:
            letter = min(letter, walk.word[i])
    if letter >> 32:
        walk.target[size] = 0xFF  # After every string with this start.
        return size + 1
    while letter:
        walk.target[size] = letter >> 24
        letter = letter << 8 & 0xFFFFFFFF
        size += 1
    return size


@inline
def skip_ahead(walk: Walk, cursor: TermCursor, depth: int) -> int:
    """Move past the terms that share a hopeless start. Return the size of the one reached."""
    dictionary, size = cursor.dictionary, next_viable(walk, depth)
    following = cursor.ordinal // BLOCK_TERMS + 1
    if following * BLOCK_TERMS < dictionary.count and dictionary.keys[following] <= sort_key(
        walk.target, size
    ):
        seek(cursor, dictionary, walk.target, size)
        copy(walk.term, walk.target, size)
        size = spell(cursor, walk.term)
        cursor.prefix = min(cursor.prefix, walk.offsets[depth])
        return size
    size = spell_next(cursor, walk.term)
    while size and cursor.prefix >= walk.offsets[depth + 1]:
        size = spell_next(cursor, walk.term)
    return size


@routine
def walk_dictionary(walk: Walk, dictionary: Dictionary) -> None:
    cursor = local(TermCursor)
    start_at(cursor, dictionary, 0)
    size, depth = spell_next(cursor, walk.term), 0
    while size:
        while walk.offsets[depth] > cursor.prefix:  # The rows of a shared start still hold.
            depth -= 1
        viable = True
        while viable and walk.offsets[depth] < size:
            read_letter(walk, depth, size)
            viable = fill_row(walk, depth + 1) <= walk.edits
            depth += viable
        if not viable:
            size = skip_ahead(walk, cursor, depth)
            continue
        edits = (
            walk.rows[depth * BAND + CENTRE + walk.length - depth] if walk.length - depth < CENTRE else FAR
        )
        if edits <= walk.edits:
            out = cast(Buffer, walk.exact)[edits]
            append_bytes(out, walk.term, size)
            append(out, 0)
        size = spell_next(cursor, walk.term)


@kernel
def find_near(walk: Walk, corpus: Corpus) -> None:
    """List each segment's terms near the word, by distance, each with a NUL after it."""
    for cell in range(BAND):
        walk.rows[cell] = cell - CENTRE if 0 <= cell - CENTRE <= min(walk.length, CENTRE - 1) else FAR
    for number in range(corpus.count):
        walk_dictionary(walk, corpus.segments[number].text.dictionary)
