"""Fuzzy: the words that are spelt nearly so."""

from dataclasses import dataclass

from tinysearch.search.compiler import SHOULD, Program, document_frequencies
from tinysearch.search.explanation import Explanation
from tinysearch.search.kernels.levenshtein import terms_within
from tinysearch.search.queries.base import TextQuery, check_count
from tinysearch.search.queries.combination import BooleanWeight, across_groups
from tinysearch.search.queries.terms import TermsWeight, TextWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.statistics import uncovered
from tinysearch.search.weight import Explainer, Needs, QueryContext, Weight

MOST_TERMS = 50


@dataclass(frozen=True)
class Fuzzy(TextQuery):
    """Words within `edits` insertions, deletions, substitutions or swaps of each word in `text`."""

    edits: int = 2

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("edits", self.edits, most=2)

    def on_text(self, context: QueryContext) -> Weight:
        weights: list[Weight] = []
        for group in context.groups_of(self.fields):
            terms = group.analyzer.query_terms(self.tokens)
            words = [FuzzyWeight(group, context.reader, term, self.edits) for term in terms]
            weights.append(BooleanWeight(should=words, minimum=1))
        return across_groups(context, weights)


@dataclass(slots=True)
class FuzzyWeight(TextWeight):
    """The terms within some edits of one."""

    reader: IndexReader
    term: str
    edits: int

    def compile(self, program: Program, occur: int, boost: float) -> None:
        program.begin_dis_max(occur)
        for tier in self._nearest():
            program.term_set(self.group, [], tier.terms, SHOULD, boost * tier.boost, tier.frequency)
        program.end()

    def add_highlights(self, needs: Needs) -> None:
        for tier in self._nearest():
            tier.add_highlights(needs)

    def add_statistics(self, needs: Needs) -> None:
        found = {term: edits for edits, terms in enumerate(self._own_terms()) for term in terms}
        needs.expansions[self.group.names, self.term, self.edits] = found
        needs[self.group].terms += found

    def explain(self, explainer: Explainer) -> Explanation:
        wanted = f"a word within {self.edits} edit{'s' * (self.edits != 1)} of {self.term!r}"
        score = explainer.score(self)
        if score is None:
            return Explanation.miss(f"the document lacks {self.in_fields(wanted)}")
        parts = [term.explain(explainer) for tier in self._nearest() for term in tier.clauses()]
        return Explanation(score, wanted, [part for part in parts if part.matches], "max")

    def _own_terms(self) -> list[list[str]]:
        return terms_within([segment.text for segment in self.reader.segments], self.term, self.edits)

    def _tiers(self) -> list[dict[str, int]]:
        """For each number of edits, the terms that far from the word, with their document frequencies."""
        names, statistics = self.group.names, self.reader.statistics
        if not self.reader.is_shard:
            return [document_frequencies(self.reader, self.group, terms) for terms in self._own_terms()]
        found = statistics.expansions.get((names, self.term, self.edits))
        if found is None:
            raise uncovered(self.term)
        return [
            {term: statistics.frequencies[names, term] for term in found if found[term] == edits}
            for edits in range(self.edits + 1)
        ]

    def _nearest(self) -> list[TermsWeight]:
        """The nearest terms, then the commonest. All take the commonest's idf, so no rare typo wins."""
        tiers, room, frequency = [], MOST_TERMS, 0
        for counts in self._tiers():
            live = sorted(filter(counts.__getitem__, counts))
            tiers.append(sorted(live, key=counts.__getitem__, reverse=True)[:room])
            frequency = max([frequency, *counts.values()])
            room -= len(tiers[-1])
            if not room:
                break
        return [
            TermsWeight(self.group, terms, 1 / (1 + edits), frequency)
            for edits, terms in enumerate(tiers)
            if terms
        ]
