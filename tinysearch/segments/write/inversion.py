"""Groups the scanned tokens by term, with one counting sort, and feeds them to the postings encoder."""

from tinysearch.analysis.spellings import SPELLING
from tinysearch.analysis.token_list import PART
from tinysearch.codec.inverted import should_drain
from tinysearch.codec.norms import Norms, length_of
from tinysearch.codec.ordering import Pair
from tinysearch.codec.positions import VALUE_GAP
from tinysearch.codec.postings import (
    PostingsWriter,
    add_frequency,
    add_inflections,
    begin_term,
    end_posting,
    end_term,
    is_dense,
    reaches_of_last,
)
from tinysearch.codec.terms import ALWAYS, NEVER, SOMETIMES
from tinysearch.native import Ptr, Struct, cast, extend, i64, inline, kernel, prefetch, u8, u32
from tinysearch.segments.write.scanning import Run
from tinysearch.segments.write.term_order import NO_TERM

# An occurrence is one integer, doc | field | position, so that a term's occurrences sort as they are encoded.
POSITION_BITS = 31
FIELD_BITS = 11
MAX_DOCUMENTS = 1 << 21

# An occurrence's *form* is a byte: its reach, and this bit if it is not written as its term.
INFLECTED = 0x80


class WordTerms(Struct):
    """The ranks of the terms that `analysis/spellings.py` gives a word."""

    term: u32
    spelling: u32
    bare_term: u32
    count: u32  # Of its tokens.


class InvertedField(Struct):
    number: int  # In the segment.
    words: Ptr[WordTerms]


class Inversion(Struct):
    runs: Ptr[Run]  # By document, then by the segment's field number.
    run_count: int
    fields: Ptr[InvertedField]
    norms: Ptr[Norms]
    words: Ptr[u32]  # This and `spans` are as scanned.
    spans: Ptr[u8]
    terms: Ptr[Pair]  # The start and size of each in `spellings`.
    term_count: int
    spellings: Ptr[u8]
    ends: Ptr[u32]  # Where each term's occurrences start, and once they are grouped, where they end.
    occurrences: Ptr[i64]
    forms: Ptr[u8]  # Starts as zeros.
    next_term: int


@kernel
def count_occurrences(inversion: Inversion, words: Ptr[WordTerms], word_count: int) -> int:
    """Set `ends`, which start as zeros, and return the total."""
    for i in range(inversion.run_count):
        run = inversion.runs[i]
        numbers, own_words = inversion.words + run.start, inversion.fields[run.field].words
        for j in range(run.size):
            own_words[numbers[j]].count += 1
    ends = inversion.ends
    for i in range(word_count):
        word = words[i]
        ends[word.term] += word.count
        if word.spelling != NO_TERM:
            ends[word.spelling] += word.count
        if word.bare_term != NO_TERM:
            ends[word.bare_term] += word.count
    total = 0
    for term in range(inversion.term_count):
        ends[term], total = total, total + ends[term]
    return total


@inline
def add_occurrence(inversion: Inversion, term: int, occurrence: int, form: int) -> None:
    at = inversion.ends[term]
    inversion.occurrences[at] = occurrence
    inversion.ends[term] = at + 1
    prefetch(inversion.occurrences + (at + 8))
    if form:
        inversion.forms[at] = form


@kernel
def group_occurrences(inversion: Inversion) -> None:
    previous, position = -1, 0
    for i in range(inversion.run_count):
        run = inversion.runs[i]
        field = inversion.fields[run.field]
        place = (run.doc << FIELD_BITS | field.number) << POSITION_BITS
        position = position + VALUE_GAP if place == previous else -1
        numbers, spans = inversion.words + run.start, inversion.spans + run.start
        for j in range(run.size):
            word, reach = field.words[numbers[j]], max(0, spans[j] - 1)
            position += spans[j] == PART
            if word.spelling == NO_TERM:
                add_occurrence(inversion, word.term, place | position, reach)
            else:
                add_occurrence(inversion, word.term, place | position, reach | INFLECTED)
                add_occurrence(inversion, word.spelling, place, 0)
            if word.bare_term != NO_TERM:
                add_occurrence(inversion, word.bare_term, place | position, reach | INFLECTED)
        previous = place


@inline
def field_of(occurrence: int) -> int:
    return occurrence >> POSITION_BITS & ((1 << FIELD_BITS) - 1)


@inline
def doc_of(occurrence: int) -> int:
    return occurrence >> (POSITION_BITS + FIELD_BITS)


@inline
def count_inflections(forms: Ptr[u8], count: int) -> int:
    inflections = 0
    for i in range(count):
        inflections += forms[i] >= INFLECTED
    return inflections


@inline
def add_positions(writer: PostingsWriter, occurrences: Ptr[i64], count: int) -> None:
    deltas = cast(u32, extend(writer.deltas, 4 * count))
    deltas[0] = occurrences[0] & ((1 << POSITION_BITS) - 1)
    for i in range(1, count):
        deltas[i] = occurrences[i] - occurrences[i - 1]


@inline
def add_reaches(writer: PostingsWriter, forms: Ptr[u8], count: int) -> None:
    for i in range(count):
        if forms[i] & ~INFLECTED:
            reaches_of_last(writer, count)[i] = forms[i] & ~INFLECTED


@inline
def begin(writer: PostingsWriter, occurrences: Ptr[i64], forms: Ptr[u8], count: int) -> None:
    documents = 1
    for i in range(1, count):
        documents += doc_of(occurrences[i]) != doc_of(occurrences[i - 1])
    for i in range(count if writer.field_count > 1 else 1):
        writer.fields[field_of(occurrences[i])].used = True
    inflections = count_inflections(forms, count)
    written = ALWAYS if inflections == 0 else NEVER if inflections == count else SOMETIMES
    begin_term(writer, is_dense(documents, writer.documents), written)


@inline
def encode_term(
    inversion: Inversion, writer: PostingsWriter, start: int, limit: int, is_spelling: bool
) -> None:
    occurrences, forms = inversion.occurrences, inversion.forms
    begin(writer, occurrences + start, forms + start, limit - start)
    while start < limit:
        first, any_form = occurrences[start], forms[start]
        end = start + 1
        while end < limit and (occurrences[end] ^ first) >> POSITION_BITS == 0:
            any_form |= forms[end]
            end += 1
        field, count = writer.fields[field_of(first)], end - start
        add_frequency(writer, field, count, length_of(inversion.norms[field_of(first)], doc_of(first)))
        if writer.info.written == SOMETIMES:
            inflections = any_form >= INFLECTED if count == 1 else count_inflections(forms + start, count)
            add_inflections(writer, field, inflections)
        if field.positions and not is_spelling:
            add_positions(writer, occurrences + start, count)
            if any_form & ~INFLECTED:
                add_reaches(writer, forms + start, count)
        if end == limit or doc_of(occurrences[end]) != doc_of(first):
            end_posting(writer, doc_of(first))
        start = end


@kernel
def encode_terms(inversion: Inversion, writer: PostingsWriter) -> bool:
    """Encode some more terms, and say whether any remain."""
    while inversion.next_term < inversion.term_count and not should_drain(writer):
        number = inversion.next_term
        start, term = (
            inversion.ends[number - 1] if number else 0,
            inversion.spellings + inversion.terms[number].key,
        )
        size, is_spelling = inversion.terms[number].value, term[0] == SPELLING
        if size > 1 or not is_spelling:
            encode_term(inversion, writer, start, inversion.ends[number], is_spelling)
            end_term(writer, term, size)
        inversion.next_term += 1
    return inversion.next_term < inversion.term_count
