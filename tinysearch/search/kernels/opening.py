"""Makes a query's tree of scorers for one segment."""

from tinysearch.codec.ordering import Pair, sort_pairs
from tinysearch.native import Ptr, cast, copy, fail, inline, resize, routine, size_of
from tinysearch.native.arena import allocate
from tinysearch.search.kernels.clauses import (
    EXCLUDED,
    OPTIONAL,
    REQUIRED,
    add_clause,
    new_compound,
    summarise,
)
from tinysearch.search.kernels.condition_scorer import ConditionScorer
from tinysearch.search.kernels.deadline import check_time
from tinysearch.search.kernels.doc_set_scorer import DocSet, DocSetScorer
from tinysearch.search.kernels.formula import on_grid
from tinysearch.search.kernels.leaves import UNKNOWN_KIND, AllScorer
from tinysearch.search.kernels.ordinals import Spans, resolve
from tinysearch.search.kernels.phrase_scorer import PhraseScorer
from tinysearch.search.kernels.positions import PositionsCursor, Word
from tinysearch.search.kernels.postings import PostingsCursor
from tinysearch.search.kernels.program import (
    MUST_NOT,
    OP_ALL,
    OP_BOOLEAN,
    OP_CONDITION,
    OP_DIS_MAX,
    OP_DOC_SET,
    OP_PHRASE,
    OP_TERM_SET,
    OP_TERMS,
    SHOULD,
    Instruction,
    Weight,
    has_clauses,
    weights_of,
)
from tinysearch.search.kernels.run import Run, SegmentView
from tinysearch.search.kernels.scorer import (
    ALL,
    BOOLEAN,
    CONDITION,
    DIS_MAX,
    DOC_SET,
    PHRASE,
    SYNONYM,
    Scorer,
    new_scorer,
    set_cost,
)
from tinysearch.search.kernels.term_scorer import TermScorer, set_weight
from tinysearch.search.kernels.term_sets import open_term_set


@inline
def grid_of(run: Run, weight: Weight) -> float:
    return 0.0 if weight.is_raw else run.grid


@inline
def ready_term(scorer: TermScorer, own: Weight, weighed: Weight) -> None:
    """The term's `own` weight has its memory. It is `weighed` by that, or by its phrase's."""
    run = scorer.scorer.run
    if not own.cursor:
        own.cursor = cast(PostingsCursor, allocate(run.arena, size_of(PostingsCursor)))[0]
    scorer.cursor, scorer.scorer.shared = own.cursor, own.shared
    if scorer.scorer.scored:
        set_weight(scorer, weighed.value, grid_of(run, weighed))


@inline
def new_leaf(run: Run, segment: SegmentView, weight: Weight, kind: int, size: int, cost: int) -> Scorer:
    """A leaf that scores its instruction's boost, unless the caller sets another bound."""
    leaf = new_scorer(run, segment, kind, size, weight.scored)
    leaf.shared = weight.shared
    leaf.bound = on_grid(weight.instruction.boost, run.grid) if weight.scored else 0.0
    set_cost(leaf, cost)
    return leaf


@inline
def list_words(
    run: Run, segment: SegmentView, weights: Ptr[Weight], phrase: PhraseScorer, whole: Weight
) -> None:
    """List the words by rarity, so that repeats are neighbours and in the order of their places."""
    order = cast(Pair, resize(run.order, phrase.count * size_of(Pair)))
    for i in range(phrase.count):
        scorer = weights[i].scorers[segment.number]
        order[i].key, order[i].value = scorer.scorer.cost << 32 | scorer.term.ordinal, i
    sort_pairs(order, phrase.count, run.sorting)
    for i in range(phrase.count):
        word, weight = phrase.words[i], weights[order[i].value]
        if not weight.positions:
            weight.positions = cast(PositionsCursor, allocate(run.arena, size_of(PositionsCursor)))[0]
        word.scorer, word.cursor, word.place = weight.scorers[segment.number], weight.positions, weight.place
        word.repeats = i > 0 and order[i].key == order[i - 1].key
        ready_term(word.scorer, weight, whole)


@routine
def open_phrase(run: Run, segment: SegmentView, place: int) -> Scorer:
    weight, words = weights_of(run)[place], weights_of(run) + (place + 1)
    count, cost = weight.end - place - 1, segment.text.documents
    for i in range(count):
        cost = min(cost, words[i].scorers[segment.number].scorer.cost)
    scorer = new_leaf(run, segment, weight, PHRASE, size_of(PhraseScorer), cost)
    if not cost:
        return scorer
    phrase = cast(PhraseScorer, scorer)[0]
    phrase.words = cast(Word, allocate(run.arena, count * size_of(Word)))
    phrase.count, phrase.slop, scorer.costly = count, weight.instruction.slop, True
    phrase.has_joins = weight.instruction.similarity.has_joins
    list_words(run, segment, words, phrase, weight)
    if weight.scored:
        scorer.bound = on_grid(weight.value * weight.instruction.similarity.ceiling, grid_of(run, weight))
        phrase.lift = scorer.bound if weight.instruction.lifted else 0.0
        if not phrase.slop:
            for i in range(count):
                scorer.bound = min(scorer.bound, phrase.words[i].scorer.scorer.bound)
        scorer.bound += phrase.lift
    return scorer


@inline
def role_of(weight: Weight) -> int:
    occur = weight.instruction.occur
    return OPTIONAL if occur == SHOULD else EXCLUDED if occur == MUST_NOT else REQUIRED


@routine
def open_compound(run: Run, segment: SegmentView, place: int) -> Scorer:
    weights = weights_of(run)
    weight, count, child = weights[place], 0, place + 1
    while child < weight.end:
        count, child = count + 1, weights[child].end
    kind = BOOLEAN  # Without scores, the others are just a choice among their clauses.
    if weight.scored and weight.opcode != OP_BOOLEAN:
        kind = DIS_MAX if weight.opcode == OP_DIS_MAX else SYNONYM
    node = new_compound(run, segment, kind, weight.scored, count, weight.depth)
    node.minimum, node.similarity, node.weight = (
        weight.instruction.minimum,
        weight.instruction.similarity,
        weight.value,
    )
    child = place + 1
    while child < weight.end:
        role = role_of(weights[child])
        if weights[child].opcode and (role != OPTIONAL or weight.scored or node.minimum):
            scorer = open_scorer(run, segment, child)
            if scorer.cost:
                add_clause(node, scorer, role)
            elif role == REQUIRED:
                return scorer
        child = weights[child].end
    if (
        node.count == 1
        and node.minimum <= 1
        and kind != SYNONYM
        and node.clauses[0].scorer.scored == weight.scored
    ):
        return node.clauses[0].scorer
    node.scorer.shared = weight.shared
    summarise(node)
    return node.scorer


@routine
def open_scorer(run: Run, segment: SegmentView, place: int) -> Scorer:
    """The scorer of the weight at `place`. Its cost is 0 if it matches nothing here."""
    weight = weights_of(run)[place]
    opcode, instruction = weight.opcode, weight.instruction
    check_time(run.deadline)
    if opcode == OP_TERMS:
        term = weight.scorers[segment.number]
        if term.scorer.cost:
            ready_term(term, weight, weight)
        return term.scorer
    if has_clauses(weight):
        return open_compound(run, segment, place)
    if opcode == OP_PHRASE:
        return open_phrase(run, segment, place)
    if opcode == OP_TERM_SET:
        merged = new_leaf(run, segment, weight, DOC_SET, size_of(DocSetScorer), 0)
        return open_term_set(cast(DocSetScorer, merged)[0], weight)
    if opcode == OP_CONDITION:
        leaf = new_leaf(run, segment, weight, CONDITION, size_of(ConditionScorer), 0)
        condition, spans = (
            cast(ConditionScorer, leaf)[0].condition,
            cast(Spans, cast(Instruction, instruction) + 1)[0],
        )
        resolve(run, spans, instruction.columns[segment.number].table, condition)
        set_cost(leaf, condition.cost)
        return leaf
    if opcode == OP_DOC_SET:
        members = instruction.sets + segment.number
        leaf = new_leaf(run, segment, weight, DOC_SET, size_of(DocSetScorer), members[0].count)
        copy(cast(DocSet, cast(DocSetScorer, leaf)[0].members), members, 1)
        return leaf
    if opcode != OP_ALL:
        fail(UNKNOWN_KIND)
    return new_leaf(run, segment, weight, ALL, size_of(AllScorer), segment.text.documents)
