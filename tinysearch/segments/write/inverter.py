"""Turns text into a segment's inverted index.

Adding only scans and numbers tokens. Writing sorts the terms, groups the occurrences by term with one
counting sort, and feeds them to the postings encoder.
"""

import io
from typing import Any

import numpy as np

from tinysearch.analysis import get_analyzer
from tinysearch.analysis.tokenizer import SPAN_ROOM, WINDOW, Scanner, lower_ascii, scan
from tinysearch.codec.inverted import TextField, norms_section, should_drain, write_postings
from tinysearch.codec.norms import Norms, length_of, norm_width, point_norms
from tinysearch.codec.ordering import Pair
from tinysearch.codec.positions import VALUE_GAP
from tinysearch.codec.postings import (
    PostingsWriter,
    add_frequency,
    begin_term,
    end_posting,
    end_term,
    is_dense,
)
from tinysearch.codec.records import is_at_list, read_length, skip_string
from tinysearch.codec.varints import Reader
from tinysearch.native import (
    Buffer,
    Ptr,
    Ref,
    Struct,
    cast,
    extend,
    i64,
    inline,
    kernel,
    local,
    pointer,
    prefetch,
    size_of,
    stack,
    u8,
    u32,
)
from tinysearch.native.padding import WORD_PADDING
from tinysearch.schema import Field, Schema, Text
from tinysearch.segments.write.vocabulary import TermOrder, Vocabulary, number_tokens, sort_terms
from tinysearch.store.container import ContainerWriter

# An occurrence is one integer, doc | field | position, so that a term's occurrences sort as they are encoded.
POSITION_BITS = 31
FIELD_BITS = 10
MAX_DOCUMENTS = 1 << 22


class FieldState(Struct):
    vocabulary: Ref[Vocabulary]
    verbatim: bool
    number: int  # In the segment.
    ranks: Ptr[u32]  # The term of each spelling.


class Run(Struct):
    """One string of one document."""

    doc: u32
    field: u32
    start: u32  # Its first token.
    size: u32


RUN = np.dtype([(name, np.uint32) for name in Run.layout])


class Scanned(Struct):
    tokens: Buffer  # The spelling number of each.
    runs: Buffer


@inline
def scan_string(scanned: Scanned, field: FieldState, text: Ptr[u8], size: int) -> None:
    scanner, spans = local(Scanner), stack(u32, SPAN_ROOM)
    scanner.text, scanner.size, scanner.verbatim = text, size, field.verbatim
    if not field.verbatim:
        lower_ascii(text, size)
    while scanner.at < size:
        found = scan(scanner, spans)
        number_tokens(field.vocabulary, text, spans, found, cast(u32, extend(scanned.tokens, 4 * found)))


@kernel
def scan_texts(
    scanned: Scanned, reader: Reader, first: int, end: int, numbers: Ptr[u32], fields: Ptr[FieldState]
) -> None:
    """Scan the packed texts of documents `first` to `end`. `numbers` gives the field of each entry."""
    for doc in range(first, end):
        for _ in range(read_length(reader)):
            skip_string(reader)  # The field's name.
            for _ in range(read_length(reader) if is_at_list(reader) else 1):
                run = cast(Run, extend(scanned.runs, size_of(Run)))[0]
                run.doc, run.field, run.start = doc, numbers[0], scanned.tokens.size >> 2
                size = skip_string(reader)
                scan_string(scanned, fields[run.field], reader.at + -size, size)
                run.size = (scanned.tokens.size >> 2) - run.start
            numbers += 1


class Inversion(Struct):
    runs: Ptr[Run]  # By document, then by the segment's field number.
    run_count: int
    fields: Ptr[FieldState]
    norms: Ptr[Norms]
    tokens: Ptr[u32]
    terms: Ptr[Pair]  # The start and size of each in `spellings`.
    term_count: int
    spellings: Ptr[u8]
    ends: Ptr[u32]  # Where each term's occurrences end. Starts as zeros.
    occurrences: Ptr[i64]
    next_term: int


@inline
def count_terms(inversion: Inversion) -> None:
    """Turn each token from a spelling into a term, and set `ends` to where each term's occurrences start."""
    for i in range(inversion.run_count):
        run = inversion.runs[i]
        tokens, ranks = inversion.tokens + run.start, inversion.fields[run.field].ranks
        for j in range(run.size):
            term = tokens[j] = ranks[tokens[j]]
            inversion.ends[term] += 1
    total = 0
    for term in range(inversion.term_count):
        inversion.ends[term], total = total, total + inversion.ends[term]


@inline
def group_occurrences(inversion: Inversion) -> None:
    ends, occurrences = inversion.ends, inversion.occurrences
    previous, position = -1, 0
    for i in range(inversion.run_count):
        run = inversion.runs[i]
        place = (run.doc << FIELD_BITS | inversion.fields[run.field].number) << POSITION_BITS
        position = position + VALUE_GAP if place == previous else 0
        tokens = inversion.tokens + run.start
        for j in range(run.size):
            at = ends[tokens[j]]
            occurrences[at] = place | position + j
            ends[tokens[j]] = at + 1
            prefetch(occurrences + (at + 8))
        previous, position = place, position + run.size


@inline
def field_of(occurrence: int) -> int:
    return occurrence >> POSITION_BITS & ((1 << FIELD_BITS) - 1)


@inline
def doc_of(occurrence: int) -> int:
    return occurrence >> (POSITION_BITS + FIELD_BITS)


@inline
def encode_term(writer: PostingsWriter, norms: Ptr[Norms], occurrences: Ptr[i64], count: int) -> None:
    documents = 1
    for i in range(1, count):
        documents += doc_of(occurrences[i]) != doc_of(occurrences[i - 1])
    for i in range(count if writer.field_count > 1 else 1):
        writer.fields[field_of(occurrences[i])].used = True
    begin_term(writer, is_dense(documents, writer.documents))
    start = 0
    while start < count:
        first = occurrences[start]
        end = start + 1
        while end < count and (occurrences[end] ^ first) >> POSITION_BITS == 0:
            end += 1
        field = writer.fields[field_of(first)]
        add_frequency(writer, field, end - start, length_of(norms[field_of(first)], doc_of(first)))
        if field.positions:
            deltas = cast(u32, extend(writer.deltas, 4 * (end - start)))
            deltas[0] = first & ((1 << POSITION_BITS) - 1)
            for i in range(start + 1, end):
                deltas[i - start] = occurrences[i] - occurrences[i - 1]
        if end == count or doc_of(occurrences[end]) != doc_of(first):
            end_posting(writer, doc_of(first))
        start = end


@kernel
def encode_terms(inversion: Inversion, writer: PostingsWriter) -> bool:
    """Encode some more terms, and say whether any remain."""
    if inversion.next_term == 0:
        count_terms(inversion)
        group_occurrences(inversion)
    while inversion.next_term < inversion.term_count and not should_drain(writer):
        number = inversion.next_term
        start, term = inversion.ends[number - 1] if number else 0, inversion.terms[number]
        encode_term(writer, inversion.norms, inversion.occurrences + start, inversion.ends[number] - start)
        end_term(writer, inversion.spellings + term.key, term.value)
        inversion.next_term += 1
    return inversion.next_term < inversion.term_count


class Inverter:
    """The text of one segment in the making, of up to MAX_DOCUMENTS. Use it from one thread at a time."""

    def __init__(self) -> None:
        self._fields: dict[str, Text] = {}
        self._numbers: dict[str, int] = {}
        self._vocabularies: dict[str, Vocabulary] = {}
        self._scanned = Scanned()
        self._documents = 0

    def add(self, texts: io.BytesIO, places: list[int], docs: range, schema: Schema) -> None:
        """Add consecutive documents. This overwrites `texts`.

        It holds a packed map for each, from field names to strings or lists of them. `places` gives each
        entry's field by its place in the schema.
        """
        entries, names = np.array(places, np.uint32), list(schema)
        numbers = np.zeros(len(schema), np.uint32)
        for place in np.flatnonzero(np.bincount(entries)).tolist():
            numbers[place] = self._number_of(names[place], schema[names[place]])
        texts.write(bytes(WINDOW))
        reader, fields = Reader(pointer(texts.getbuffer())), pointer(self._field_states())
        scan_texts(self._scanned, reader, docs.start, docs.stop, pointer(numbers[entries]), fields)
        self._documents = docs.stop

    def _number_of(self, name: str, field: Field) -> int:
        assert isinstance(field, Text)
        if name not in self._numbers:
            self._vocabularies.setdefault(field.analyzer, Vocabulary())
            self._fields[name] = field
            self._numbers[name] = len(self._numbers)
        return self._numbers[name]

    @property
    def bytes_used(self) -> int:
        """The memory held now, plus what `write` will need."""
        spellings = sum(
            2 * vocabulary.slots.size + 3 * vocabulary.spellings.size + 48 * vocabulary.count
            for vocabulary in list(self._vocabularies.values())
        )
        norms = 2 * len(self._fields) * self._documents
        return 3 * (self._scanned.tokens.size + self._scanned.runs.size) + spellings + norms

    def write(self, out: ContainerWriter, documents: int) -> None:
        """Write the text sections. This uses the tokens up."""
        assert documents <= MAX_DOCUMENTS and len(self._fields) <= 1 << FIELD_BITS
        names, states = sorted(self._fields), self._field_states()
        for number, name in enumerate(names):
            states[self._numbers[name]].number = number
        runs, tokens = self._scanned.runs.view(RUN), self._scanned.tokens
        numbers = np.array([state.number for state in states], np.uint16)[runs["field"]]

        fields, norms = [], Norms.array(len(names))
        by_field = np.argsort(numbers, kind="stable")
        ends = np.cumsum(np.bincount(numbers, minlength=len(names)))
        for number, (name, chosen) in enumerate(zip(names, np.split(by_field, ends), strict=False)):
            lengths = np.bincount(runs["doc"][chosen], runs["size"][chosen], documents + WORD_PADDING)
            width = norm_width(int(lengths.max()))
            totals = int(np.count_nonzero(lengths)), int(lengths.sum())
            fields.append(TextField(name, self._fields[name].positions, width, *totals))
            lengths = lengths.astype(f"<u{width}")
            out.add(norms_section(name), lengths[:documents])
            point_norms(norms[number], lengths)

        if len(names) > 1:
            runs = runs[np.argsort(runs["doc"] << FIELD_BITS | numbers, kind="stable")]
        inversion = Inversion(pointer(runs), len(runs), pointer(states), pointer(norms), tokens.data)
        self._order_terms(inversion, states)
        inversion.ends = pointer(np.zeros(inversion.term_count, np.uint32))
        inversion.occurrences = pointer(np.empty(tokens.size // 4, np.int64))
        write_postings(out, documents, fields, lambda writer: encode_terms(inversion, writer), io.BytesIO)

    def _field_states(self) -> Any:
        fields = list(self._fields.values())
        states = FieldState.array(len(fields))
        for state, field in zip(states, fields, strict=True):
            state.vocabulary = pointer(self._vocabularies[field.analyzer])
            state.verbatim = get_analyzer(field.analyzer).verbatim
        return states

    def _order_terms(self, inversion: Inversion, states: Any) -> None:
        """Analyse each spelling, sort the terms, and tell each field the terms of its spellings."""
        terms, firsts, count = [], {}, 0
        for name, vocabulary in self._vocabularies.items():
            vocabulary.slots.release()
            if vocabulary.count:
                terms.append(get_analyzer(name).normalize(vocabulary.spellings.view().tobytes()))
            firsts[name] = count
            count += vocabulary.count
        ranks = np.empty(count, np.uint32)
        inversion.spellings = spellings = pointer(b"".join([*terms, bytes(WORD_PADDING)]))
        inversion.terms = pairs = pointer(np.empty(2 * count, np.int64))
        starts = pointer(np.empty(count + 1, np.int64))
        inversion.term_count = sort_terms(TermOrder(spellings, count, starts, pairs, pointer(ranks)))
        for state, field in zip(states, self._fields.values(), strict=True):
            state.ranks = pointer(ranks[firsts[field.analyzer] :])
