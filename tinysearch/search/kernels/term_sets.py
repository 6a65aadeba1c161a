"""Opens a set of terms, of which a document's best counts: a prefix's, a wildcard's or a fuzzy word's.

The few commonest stay term scorers, whose blocks can be skipped. The others, however many, are merged into
one set of documents.
"""

from tinysearch.codec.ordering import string_size
from tinysearch.codec.postings import BLOCK
from tinysearch.codec.terms import TermCursor, TermInfo, next_term, read_term_info, seek, starts_with
from tinysearch.native import Buffer, Ptr, cast, copy, extend, inline, local, routine, size_of, u8
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.clauses import OPTIONAL, Clause, CompoundScorer, Frame, add_clause, summarise
from tinysearch.search.kernels.doc_set_scorer import DocSetScorer
from tinysearch.search.kernels.formula import on_grid
from tinysearch.search.kernels.postings import PostingsCursor, SegmentTerm, open_term
from tinysearch.search.kernels.program import Weight, after_strings
from tinysearch.search.kernels.run import SegmentView
from tinysearch.search.kernels.scorer import BOOLEAN, DIS_MAX, TERM, Scorer, Stream, new_scorer, set_cost
from tinysearch.search.kernels.term_scorer import TermScorer, choose_fields, set_weight

MOST_UNMERGED = 6


@inline
def append_term(cursor: TermCursor, out: Buffer) -> None:
    copy(cast(TermInfo, extend(out, size_of(TermInfo))), cast(TermInfo, read_term_info(cursor)), 1)


@inline
def list_terms(segment: SegmentView, prefixes: Ptr[u8], out: Buffer) -> None:
    """List the infos of the terms that start with a prefix, and of the terms after the prefixes."""
    dictionary, cursor, terms = segment.text.dictionary, local(TermCursor), after_strings(prefixes)
    out.size = 0
    while prefixes[0]:
        size = string_size(prefixes)
        found = seek(cursor, dictionary, prefixes, size) or cursor.ordinal < dictionary.count
        while found and starts_with(cursor, prefixes, size):
            append_term(cursor, out)
            found = next_term(cursor)
        prefixes += size + 1
    while terms[0]:
        size = string_size(terms)
        if seek(cursor, dictionary, terms, size):
            append_term(cursor, out)
        terms += size + 1


@inline
def take_commonest(merged: DocSetScorer) -> Scorer:
    """Take the commonest term out of the set, as a scorer of its own."""
    run, segment, terms, commonest = merged.scorer.run, merged.scorer.segment, merged.terms, 0
    for i in range(merged.term_count):
        if terms[i].documents > terms[commonest].documents:
            commonest = i
    scorer = cast(TermScorer, new_scorer(run, segment, TERM, size_of(TermScorer), merged.scorer.scored))[0]
    term = cast(SegmentTerm, allocate(run.arena, size_of(SegmentTerm)))[0]
    scorer.cursor = cast(PostingsCursor, allocate(run.arena, size_of(PostingsCursor)))[0]
    scorer.scorer.stream = cast(Stream, allocate(run.arena, size_of(Stream)))[0]
    copy(cast(TermInfo, term.info), terms + commonest, 1)
    merged.term_count -= 1
    copy(terms + commonest, terms + merged.term_count, 1)
    merged.scorer.cost -= term.info.documents
    open_term(run, segment, term)
    choose_fields(scorer, term, merged.similarity)
    if scorer.scorer.scored:
        set_weight(scorer, merged.weight)
    return scorer.scorer


@inline
def split_off_common(merged: DocSetScorer) -> Scorer:
    run, scored = merged.scorer.run, merged.scorer.scored
    kind = DIS_MAX if scored else BOOLEAN
    node = cast(
        CompoundScorer, new_scorer(run, merged.scorer.segment, kind, size_of(CompoundScorer), scored)
    )[0]
    node.clauses = cast(Clause, allocate(run.arena, (MOST_UNMERGED + 1) * size_of(Clause)))
    node.frame, node.minimum = cast(Frame, allocate(run.arena, size_of(Frame)))[0], 1
    node.scorer.stream = cast(Stream, allocate(run.arena, size_of(Stream)))[0]
    is_few = merged.term_count <= MOST_UNMERGED
    while node.count < MOST_UNMERGED and merged.term_count and (is_few or merged.scorer.cost > 4 * BLOCK):
        add_clause(node, take_commonest(merged), OPTIONAL)
    set_cost(merged.scorer, merged.scorer.cost)
    add_clause(node, merged.scorer, OPTIONAL)
    summarise(node)
    return node.scorer


@routine
def open_term_set(merged: DocSetScorer, weight: Weight) -> Scorer:
    """The weight's scorer, given an empty one for its merged terms."""
    scorer, run, similarity = merged.scorer, merged.scorer.run, weight.instruction.similarity
    list_terms(scorer.segment, weight.text, run.term_infos)
    merged.term_count = run.term_infos.size // size_of(TermInfo)
    merged.terms = cast(TermInfo, allocate(run.arena, run.term_infos.size))
    copy(merged.terms, cast(TermInfo, run.term_infos.data), merged.term_count)
    merged.similarity, merged.weight = similarity, weight.value
    merged.constant = not weight.instruction.frequencies
    cost = 0
    for i in range(merged.term_count):
        cost += merged.terms[i].documents
    set_cost(scorer, cost)
    if not cost or (scorer.scored and merged.constant):
        return scorer
    if scorer.scored:
        scorer.bound = on_grid(weight.value * similarity.ceiling, run.grid)
    return split_off_common(merged)
