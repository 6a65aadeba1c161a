"""Finds a query's terms in every segment, and weighs each by its document frequency over them all.

Each step of a look-up waits for memory, so all the terms take each step together.
"""

from tinysearch.codec.bitmaps import bitmap_words, count_common, get_bit
from tinysearch.codec.postings import open_postings, prefetch_postings
from tinysearch.codec.terms import TermCursor, TermInfo, find_block, prefetch_block, read_term_info, seek_from
from tinysearch.native import Ptr, cast, copy, extend, i64, inline, local, prefetch, routine
from tinysearch.search.kernels.formula import COUNT_SLOTS, FieldScorer, SegmentView, idf_of
from tinysearch.search.kernels.run import FREQUENCIES, Run
from tinysearch.search.kernels.sources import TERM, Batch, Source, list_block


@routine
def open_term(source: Source, segment: SegmentView, fields: Ptr[FieldScorer], entry: TermInfo) -> None:
    """Make a source of the term with this entry. It is empty unless the term occurs in a searched field."""
    postings = source.postings
    open_postings(postings, segment.text, entry)
    source.kind, source.fields = TERM, fields
    searched = 0
    for slot in range(postings.field_count):
        searched += fields[postings.fields[slot]].weight > 0
    source.partial = searched < postings.field_count
    if not searched:
        postings.count = postings.blocks = 0


@routine
def count_live(source: Source, segment: SegmentView, counts: Ptr[i64], batch: Batch) -> int:
    """How many live documents have the term in a searched field."""
    postings, live = source.postings, segment.live
    if not postings.count or not (live or source.partial):
        return postings.count
    remembered = counts + (source.ordinal & (COUNT_SLOTS - 1))
    entry = remembered[0]  # Read once: another thread may replace it.
    if entry >> 32 == source.ordinal + 1:
        return entry & 0xFFFFFFFF
    count = 0
    if postings.bitmap and not source.partial:
        count = count_common(postings.bitmap, live, bitmap_words(segment.text.documents))
    else:
        for block in range(postings.blocks):
            list_block(source, block, batch)
            for i in range(batch.count):
                count += get_bit(live, batch.docs[i]) if live else 1
    remembered[0] = (source.ordinal + 1) << 32 | count
    return count


@inline
def locate_terms(run: Run) -> None:
    """Give each term's source its entry and ordinal, where its segment has the term."""
    sources, corpus, cursor = cast(Source, run.sources.data), run.request.corpus, local(TermCursor)
    for number in range(corpus.count):
        dictionary = corpus.segments[number].text.dictionary
        for clause in range(run.clauses):
            source = sources[clause * corpus.count + number]
            if source.kind == TERM:
                source.term_block = find_block(cursor, dictionary, source.term, source.size)
                prefetch_block(dictionary, source.term_block)
    for number in range(corpus.count):
        text = corpus.segments[number].text
        for clause in range(run.clauses):
            source = sources[clause * corpus.count + number]
            if source.kind == TERM and seek_from(
                cursor, text.dictionary, source.term_block, source.term, source.size
            ):
                copy(cast(TermInfo, source.entry), cast(TermInfo, read_term_info(cursor)), 1)
                source.ordinal = cursor.ordinal
                prefetch_postings(text, source.entry)
                prefetch(source.scorer.segments[number].counts + (source.ordinal & (COUNT_SLOTS - 1)))


@inline
def weigh_term(run: Run, sources: Ptr[Source]) -> None:
    """Open one term in each segment, and turn its boost into its weight."""
    corpus, first, scorer = run.request.corpus, sources[0], sources[0].scorer
    counted = first.holders < 0 and (first.scored or run.goal == FREQUENCIES)
    holders = max(0, first.holders)
    for i in range(corpus.count):
        if sources[i].entry.documents:
            open_term(sources[i], corpus.segments[i], scorer.segments[i].fields, sources[i].entry)
            if counted:
                holders += count_live(sources[i], corpus.segments[i], scorer.segments[i].counts, run.found)
    if run.goal == FREQUENCIES:
        cast(i64, extend(run.output, 8))[0] = holders
    # A term that only deleted documents have must leave no trace, even in the last bit of a score.
    weight = (
        first.weight * scorer.gain * idf_of(scorer.documents, holders) if holders and first.scored else 0.0
    )
    run.ceiling += weight * scorer.ceiling
    for i in range(corpus.count):
        sources[i].weight = weight


@routine
def look_up(run: Run) -> None:
    locate_terms(run)
    for clause in range(run.clauses):
        sources = cast(Source, run.sources.data) + clause * run.request.corpus.count
        if sources[0].kind == TERM:
            weigh_term(run, sources)
