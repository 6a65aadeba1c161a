"""The scorer of a set of documents that is at hand: given, or merged from the postings of many words."""

from tinysearch.codec.bitmaps import (
    BATCH_WORDS,
    bitmap_words,
    build_ranks,
    count_common,
    get_bit,
    list_batch,
    list_members,
    rank_count,
    rank_of,
    set_bit,
)
from tinysearch.codec.bitpacking import LANES
from tinysearch.codec.postings import BLOCK, NO_DOC
from tinysearch.codec.terms import TermInfo
from tinysearch.native import (
    Ptr,
    Ref,
    Struct,
    cast,
    copy,
    extend,
    f64,
    fill,
    i64,
    inline,
    load_vector,
    local,
    popcount,
    resize,
    routine,
    size_of,
    stack,
    u32,
)
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.batch import NO_THRESHOLD, Batch, begin_batch, keep_if
from tinysearch.search.kernels.collector import Hit
from tinysearch.search.kernels.expansion import Member
from tinysearch.search.kernels.formula import SimilarityScorer
from tinysearch.search.kernels.postings import SegmentTerm, open_term
from tinysearch.search.kernels.scorer import Scorer
from tinysearch.search.kernels.term_scorer import (
    TermScorer,
    choose_fields,
    finish_term,
    list_term,
    set_weight,
)

DENSE_SHARE = 64  # A set without scores is a bitmap if it has more than one document in this many.
LIST_ENDING = LANES + 1  # The NO_DOCs that follow a list.


class DocSet(Struct):
    count: int
    docs: Ptr[u32]  # Ascending, then LIST_ENDING times NO_DOC. Null if there is a bitmap.
    bitmap: Ptr[i64]
    scores: Ptr[f64]  # Null where all score the same.


class DocSetScorer(Struct):
    scorer: Scorer
    members: DocSet
    probed: int  # The place in the list that probes have reached.
    listed: int  # The members that have been listed,
    batch_start: int  # those before the last batch,
    last: int  # and the last of them.
    # The words whose postings are yet to be merged, which waits for the set's first use:
    words: Ptr[Member]
    word_count: int
    similarity: Ref[SimilarityScorer]
    weight: float


@inline
def rewind_set(scorer: DocSetScorer) -> None:
    scorer.probed = scorer.listed = 0
    scorer.last = -1


@routine
def clear_marks(scorer: Scorer) -> Ptr[i64]:
    """An empty bitmap for the segment, with room for its ranks after it. `keep_marked` makes it a set."""
    ranks = rank_count(scorer.segment.text.documents)
    marks = resize(scorer.run.marks, 20 * ranks)
    fill(marks, 0, 16 * ranks)
    return cast(i64, marks)


@routine
def keep_marked(scorer: Scorer, marks: Ptr[i64], members: DocSet, as_list: bool) -> None:
    """Keep the marked documents in whichever form is the smaller, or `as_list`."""
    documents, arena = scorer.segment.text.documents, scorer.run.arena
    words = bitmap_words(documents)
    members.count = count_common(marks, marks, words)
    if members.count * DENSE_SHARE > documents and not as_list:
        members.bitmap = cast(i64, allocate(arena, 8 * words))
        copy(members.bitmap, marks, words)
        return
    members.docs = cast(u32, allocate(arena, 4 * (members.count + LIST_ENDING)))
    count = 0
    for start in range(0, words, BATCH_WORDS):
        count += list_batch(marks, start, words, members.docs + count)
    for i in range(LIST_ENDING):
        members.docs[count + i] = NO_DOC


@routine
def mark_term(scorer: TermScorer, batch: Batch, marks: Ptr[i64]) -> None:
    """Set the bit of each document that has the term. The scorer must be rewound."""
    postings = scorer.term.postings
    if postings.bitmap and not scorer.partial:
        for i in range(bitmap_words(scorer.scorer.segment.text.documents)):
            marks[i] |= postings.bitmap[i]
        return
    while list_term(scorer, batch, NO_THRESHOLD):
        finish_term(scorer, batch)
        for i in range(batch.count):
            set_bit(marks, batch.docs[i])


@inline
def gather_scored(scorer: TermScorer, batch: Batch, marks: Ptr[i64], needed: float) -> None:
    """Mark the documents where the term scores at least `needed`, and add them to the run's postings."""
    while list_term(scorer, batch, needed):
        finish_term(scorer, batch)
        for i in range(batch.count):
            if batch.values[i] >= needed:
                set_bit(marks, batch.docs[i])
                posting = cast(Hit, extend(scorer.scorer.run.postings, size_of(Hit)))[0]
                posting.doc, posting.score = batch.docs[i], batch.values[i]


@inline
def keep_best_scores(scorer: DocSetScorer, marks: Ptr[i64]) -> None:
    run, count = scorer.scorer.run, rank_count(scorer.scorer.segment.text.documents)
    ranks, postings = cast(u32, marks + 2 * count), cast(Hit, run.postings.data)
    build_ranks(marks, count, ranks)
    scores = scorer.members.scores = cast(f64, allocate(run.arena, 8 * scorer.members.count))
    fill(scores, 0, scorer.members.count)
    for i in range(run.postings.size // size_of(Hit)):
        rank = rank_of(marks, ranks, postings[i].doc)
        scores[rank] = max(scores[rank], postings[i].score)


@routine
def open_member(merged: DocSetScorer, member: Member, scorer: TermScorer, term: SegmentTerm) -> None:
    """Make `scorer` that of one of the set's words."""
    copy(cast(TermInfo, term.info), cast(TermInfo, member.info), 1)
    open_term(merged.scorer.run, merged.scorer.segment, term)
    choose_fields(scorer, term, merged.similarity, True)
    if scorer.scorer.scored and scorer.scorer.cost:
        set_weight(scorer, merged.weight / (1 + member.distance), merged.scorer.run.grid)


@routine
def merge_words(merged: DocSetScorer, needed: float) -> None:
    """Make the set of the words' documents. It may leave out those that score below `needed`."""
    run, scored, marks = merged.scorer.run, merged.scorer.scored, clear_marks(merged.scorer)
    term, word, batch = local(SegmentTerm), local(TermScorer), stack(Batch, 1)[0]
    word.scorer.run, word.scorer.segment, word.scorer.scored = run, merged.scorer.segment, scored
    run.postings.size = 0
    for i in range(merged.word_count):
        open_member(merged, merged.words[i], word, term)
        word.block, word.hopeless = -1, 0
        if word.scorer.cost and not scored:
            mark_term(word, batch, marks)
        elif word.scorer.cost and word.scorer.bound >= needed:
            gather_scored(word, batch, marks, needed)
    merged.word_count = 0
    if run.postings.size or not scored:
        keep_marked(merged.scorer, marks, merged.members, scored)
    if run.postings.size:
        keep_best_scores(merged, marks)


@inline
def score_members(scorer: DocSetScorer, batch: Batch) -> None:
    """The batch has ranks, unless the set is a bitmap."""
    if scorer.scorer.scored:
        scores = scorer.members.scores
        for i in range(batch.count):
            batch.values[i] = scores[batch.ranks[i]] if scores else scorer.scorer.bound


@routine
def probe_set(scorer: DocSetScorer, wanted: Batch, found: Batch) -> None:
    if scorer.word_count:
        merge_words(scorer, NO_THRESHOLD)
    members, at, count = scorer.members, scorer.probed, 0
    if members.bitmap:
        for i in range(wanted.count):
            count = keep_if(wanted, i, found, count, get_bit(members.bitmap, wanted.docs[i]))
    elif members.count:
        for i in range(wanted.count):
            doc = wanted.docs[i]
            while members.docs[at + LANES] < doc:
                at += LANES
            at += popcount(load_vector(members.docs + at) < doc)
            found.ranks[count] = at
            count = keep_if(wanted, i, found, count, members.docs[at] == doc)
    scorer.probed, found.count = at, count
    score_members(scorer, found)


@routine
def list_set(scorer: DocSetScorer, batch: Batch, needed: float) -> bool:
    if scorer.word_count:
        merge_words(scorer, needed)
    members = scorer.members
    count = min(BLOCK, members.count - scorer.listed)
    if count == 0:
        return False
    if members.bitmap:
        list_members(members.bitmap, scorer.last + 1, count, batch.docs)
    else:
        copy(batch.docs, members.docs + scorer.listed, count)
    scorer.batch_start, scorer.last = scorer.listed, batch.docs[count - 1]
    scorer.listed += count
    begin_batch(batch, count)
    return True


@inline
def finish_set(scorer: DocSetScorer, batch: Batch) -> None:
    if scorer.members.scores:
        for i in range(batch.count):
            batch.ranks[i] = scorer.batch_start + batch.slots[i]
    score_members(scorer, batch)
