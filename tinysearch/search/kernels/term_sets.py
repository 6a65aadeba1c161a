"""Opens a set of words, of which a document's best counts: a prefix's, a wildcard's or a fuzzy word's.

The few commonest stay term scorers, whose blocks can be skipped. The others, however many, are merged into
one set of documents.
"""

from tinysearch.codec.postings import BLOCK
from tinysearch.native import Ptr, cast, copy, i64, inline, routine, size_of
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.clauses import (
    OPTIONAL,
    CompoundScorer,
    add_clause,
    new_compound,
    summarise,
)
from tinysearch.search.kernels.doc_set_scorer import DocSetScorer, open_member
from tinysearch.search.kernels.expansion import Member
from tinysearch.search.kernels.formula import on_grid
from tinysearch.search.kernels.postings import PostingsCursor, SegmentTerm
from tinysearch.search.kernels.program import Instruction, Weight
from tinysearch.search.kernels.scorer import BOOLEAN, DIS_MAX, TERM, Scorer, new_scorer, set_cost
from tinysearch.search.kernels.term_scorer import TermScorer

MOST_UNMERGED = 48
WORTH_SKIPPING = 2 * BLOCK  # Postings. A shorter list is merged, if there are others.
STEEPER = 32  # Each unmerged word slows every probe, so the next needs this many more postings.


@inline
def list_members(merged: DocSetScorer, instruction: Instruction) -> None:
    """Copy the segment's chosen members, since they are to be reordered."""
    number, ends = merged.scorer.segment.number, cast(i64, instruction.words.ends.data)
    members, first = cast(Member, instruction.words.members.data), ends[number - 1] if number else 0
    merged.words = cast(Member, allocate(merged.scorer.run.arena, (ends[number] - first) * size_of(Member)))
    for i in range(first, ends[number]):
        if not instruction.chosen or instruction.chosen[i]:
            copy(merged.words + merged.word_count, members + i, 1)
            merged.word_count += 1


@inline
def merit_of(member: Member) -> int:
    """How much it gains by not being merged. The exact word would raise the bound of all the others."""
    return member.info.documents if member.distance else member.info.documents + WORTH_SKIPPING


@inline
def take_member(merged: DocSetScorer, member: Ptr[Member]) -> Scorer:
    """Take a word out of the set, as a scorer of its own."""
    run, segment = merged.scorer.run, merged.scorer.segment
    scorer = cast(TermScorer, new_scorer(run, segment, TERM, size_of(TermScorer), merged.scorer.scored))[0]
    scorer.cursor = cast(PostingsCursor, allocate(run.arena, size_of(PostingsCursor)))[0]
    open_member(merged, member[0], scorer, cast(SegmentTerm, allocate(run.arena, size_of(SegmentTerm)))[0])
    merged.word_count -= 1
    copy(member, merged.words + merged.word_count, 1)
    return scorer.scorer


@inline
def split_off_common(merged: DocSetScorer, node: CompoundScorer) -> None:
    is_few = merged.word_count <= 2
    while node.count < MOST_UNMERGED and merged.word_count:
        best = merged.words
        for i in range(merged.word_count):
            if merit_of(merged.words[i]) > merit_of(best[0]):
                best = merged.words + i
        if merit_of(best[0]) <= WORTH_SKIPPING + STEEPER * node.count and not is_few:
            return
        add_clause(node, take_member(merged, best), OPTIONAL)


@inline
def bound_merged(merged: DocSetScorer) -> None:
    scorer, cost, nearest = merged.scorer, 0, 1 << 30
    for i in range(merged.word_count):
        cost, nearest = cost + merged.words[i].info.documents, min(nearest, merged.words[i].distance)
    set_cost(scorer, cost)
    scorer.bound = on_grid(merged.weight / (1 + nearest) * merged.similarity.ceiling, scorer.run.grid)


@routine
def open_term_set(merged: DocSetScorer, weight: Weight) -> Scorer:
    """The weight's scorer, given an empty one for its merged words."""
    run, segment, scored = merged.scorer.run, merged.scorer.segment, weight.scored
    merged.similarity, merged.weight = weight.instruction.similarity, weight.value
    list_members(merged, weight.instruction)
    node = new_compound(run, segment, DIS_MAX if scored else BOOLEAN, scored, MOST_UNMERGED + 1, weight.depth)
    node.minimum = 1
    split_off_common(merged, node)
    bound_merged(merged)
    add_clause(node, merged.scorer, OPTIONAL)
    summarise(node)
    return node.clauses[0].scorer if node.count == 1 else node.scorer
