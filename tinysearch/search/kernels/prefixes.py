"""Turns a prefix clause into the set of documents that have a term starting with it."""

from tinysearch.codec.bitmaps import bitmap_words, count_common
from tinysearch.codec.ordering import string_size
from tinysearch.codec.postings import NO_DOC, set_count
from tinysearch.codec.terms import TermCursor, next_term, read_term_info, seek, starts_with
from tinysearch.native import Ptr, cast, fill, i64, inline, local, resize, routine, u32
from tinysearch.search.kernels.lookup import open_term
from tinysearch.search.kernels.run import Run
from tinysearch.search.kernels.sources import PREFIX, SET, Source
from tinysearch.search.kernels.windows import mark


@inline
def mark_prefixed(run: Run, source: Source, number: int, bitmap: Ptr[i64], enough: int) -> None:
    """The source's first term is the prefix. Any others are whole terms that also match."""
    segment, cursor, member = run.request.corpus.segments[number], local(TermCursor), local(Source)
    dictionary, term, is_prefix = segment.text.dictionary, source.term, True
    while term[0]:
        size = string_size(term)
        found = seek(cursor, dictionary, term, size) or (is_prefix and cursor.ordinal < dictionary.count)
        while found and starts_with(cursor, term, size):
            open_term(member, segment, source.scorer.segments[number].fields, read_term_info(cursor))
            if member.postings.count:
                mark(member, run.found, bitmap, bitmap_words(segment.text.documents), enough)
            found = is_prefix and next_term(cursor)
        term, is_prefix = term + (size + 1), False


@routine
def expand_prefixes(run: Run, k: int) -> None:
    """Make a set of each prefix. `k` is the number of hits wanted, or 0 for all."""
    corpus, size = run.request.corpus, run.prefixes * (run.request.corpus.span >> 3)
    bitmaps = cast(i64, resize(run.bitmaps, size))
    fill(run.bitmaps.data, 0, size)
    for clause in range(run.clauses):
        sources = cast(Source, run.sources.data) + clause * corpus.count
        if sources[0].kind != PREFIX:
            continue
        for number in range(corpus.count):
            segment, postings = corpus.segments[number], sources[number].postings
            postings.bitmap = bitmaps + (segment.base >> 6)
            # All matches of a lone prefix tie, so the winners are among each term's first k.
            enough = k if k and run.clauses == 1 and not segment.live else NO_DOC
            mark_prefixed(run, sources[number], number, postings.bitmap, enough)
            postings.ranks = cast(u32, postings.bitmap)  # With no scores to look up, any numbers will do.
            words = bitmap_words(segment.text.documents)
            set_count(postings, count_common(postings.bitmap, postings.bitmap, words))
            sources[number].kind = SET
        bitmaps += corpus.span >> 6
