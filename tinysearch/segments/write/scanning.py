"""Scans the text of documents as they are added: all that is kept of a token is its word's number."""

from tinysearch.analysis.stream import TokenStream, batch_of, has_more, next_batch, start_text
from tinysearch.analysis.token_list import PART
from tinysearch.analysis.tokenizer import lower_ascii
from tinysearch.native import Buffer, Ptr, Ref, Struct, cast, extend, inline, kernel, size_of, u8, u32
from tinysearch.segments.write.batch import SCANNED, SIZE_BITS, SIZE_MASK, Value
from tinysearch.segments.write.vocabulary import Vocabulary, number_tokens


class FieldScanner(Struct):
    vocabulary: Ref[Vocabulary]
    verbatim: bool
    splits: bool
    pairs: bool


class Run(Struct):
    """One string of one document."""

    doc: u32
    field: u32
    start: u32  # Its first token.
    size: u32
    length: u32  # The positions that its tokens take.


class Scanned(Struct):
    words: Buffer  # For each token, its spelling's number in its field's vocabulary, as a u32.
    spans: Buffer  # And its span, as a byte.
    runs: Buffer
    stream: TokenStream


@inline
def scan_string(scanned: Scanned, field: FieldScanner, text: Ptr[u8], size: int) -> int:
    """Return the positions that the text takes."""
    stream, scanner, length = scanned.stream, scanned.stream.scanner, 0
    scanner.verbatim, stream.splits, stream.pairs = field.verbatim, field.splits, field.pairs
    start_text(stream, text, size)
    while has_more(stream):
        start = scanner.at
        count = next_batch(stream)
        if not field.verbatim:  # Only now, since splitting goes by case.
            lower_ascii(text + start, min(scanner.at, size) - start)
        tokens, spans = batch_of(stream), extend(scanned.spans, count)
        for i in range(count):
            spans[i] = tokens[i].span
            length += tokens[i].span == PART
        number_tokens(field.vocabulary, text, tokens, count, cast(u32, extend(scanned.words, 4 * count)))
    return length


@kernel
def scan_texts(
    scanned: Scanned,
    values: Ptr[Value],
    count: int,
    strings: Ptr[u8],
    numbers: Ptr[u32],
    fields: Ptr[FieldScanner],
) -> None:
    """Scan the texts among a batch's values. `numbers` gives each field's, by its place in the schema."""
    for i in range(count):
        value = values[i]
        if value.use & SCANNED:
            run = cast(Run, extend(scanned.runs, size_of(Run)))[0]
            run.doc, run.field, run.start = value.doc, numbers[value.place], scanned.spans.size
            text = strings + (value.bits >> SIZE_BITS)
            run.length = scan_string(scanned, fields[run.field], text, value.bits & SIZE_MASK)
            run.size = scanned.spans.size - run.start
