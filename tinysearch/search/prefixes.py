"""The documents that have a term starting with a prefix."""

from tinysearch.codec.ordering import string_size
from tinysearch.codec.packing import bitmap_words
from tinysearch.codec.postings import NO_DOC
from tinysearch.codec.terms import TermCursor, next_term, read_entry, seek, starts_with
from tinysearch.native import Ptr, cast, i64, kernel, local, u8
from tinysearch.search.lookup import open_term
from tinysearch.search.run import Matches
from tinysearch.search.scoring import Corpus, Scorer
from tinysearch.search.sources import Batch, Source
from tinysearch.search.sweeping import mark


@kernel
def mark_prefixed(corpus: Corpus, scorer: Scorer, terms: Ptr[u8], enough: int, matches: Matches) -> None:
    """Add the documents of each term that starts with the first of the packed `terms`, or is one of the others.

    Where a segment has no deletes, each term's first `enough` documents will do.
    """
    cursor, source, batch = local(TermCursor), local(Source), local(Batch)
    is_prefix = True
    while terms[0]:
        size = string_size(terms)
        for number in range(corpus.count):
            segment = corpus.segments[number]
            bitmap, words = (
                cast(i64, matches.bitmap.data) + (segment.base >> 6),
                bitmap_words(segment.text.documents),
            )
            dictionary = segment.text.dictionary
            found = seek(cursor, dictionary, terms, size) or (is_prefix and cursor.ordinal < dictionary.count)
            while found and starts_with(cursor, terms, size):
                open_term(source, segment, scorer.segments[number].fields, read_entry(cursor))
                if source.postings.count:
                    mark(source, batch, bitmap, words, NO_DOC if segment.live else enough)
                found = is_prefix and next_term(cursor)
        terms, is_prefix = terms + (size + 1), False
