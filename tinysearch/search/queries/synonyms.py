"""The weight of words that stand for one another."""

from dataclasses import dataclass

from tinysearch.analysis.synonyms import Synonyms
from tinysearch.search.compiler import SHOULD, Program, frequencies_in_corpus
from tinysearch.search.explanation import Explanation
from tinysearch.search.fields import CombinedFields
from tinysearch.search.queries.combination import NOTHING, BooleanWeight, BoostWeight, best_of
from tinysearch.search.queries.phrase import PhraseWeight
from tinysearch.search.queries.terms import FormulaWeight, TermsWeight, TextWeight, explain_idf
from tinysearch.search.reader import IndexReader
from tinysearch.search.weight import Explainer, Needs, Weight


@dataclass(slots=True)
class SynonymWeight(TextWeight):
    """Terms and phrases that score as one word: their frequencies add, under the idf of the commonest.

    A phrase is taken to be as common as its rarest term, which the statistics of shards can tell.
    """

    synonyms: Synonyms
    lists: tuple[int, ...]

    @property
    def members(self) -> list[tuple[str, ...]]:
        return self.synonyms.members(self.lists)

    def compile(self, program: Program, occur: int, boost: float) -> None:
        self._in(program.reader).compile(program, occur, boost)

    def add_highlights(self, needs: Needs) -> None:
        for terms in self.members:
            (PhraseWeight if len(terms) > 1 else TermsWeight)(self.group, list(terms)).add_highlights(needs)

    def add_statistics(self, needs: Needs) -> None:
        needs[self.group].terms += self._terms()

    def explain(self, explainer: Explainer) -> Explanation:
        return self._in(explainer.reader).explain(explainer)

    def _terms(self) -> list[str]:
        return [term for terms in self.members for term in terms]

    def _in(self, reader: IndexReader) -> Weight:
        counts = frequencies_in_corpus(reader, self.group, self._terms())
        found = {terms: count for terms in self.members if (count := min(map(counts.__getitem__, terms)))}
        frequency = max(found.values(), default=0)
        one_word = OneWordWeight(self.group, list(map(" ".join, self.members)), list(found), frequency)
        phrases = [terms for terms in found if len(terms) > 1]
        if phrases and (rest := reader.with_positions(self.group, False)):
            return best_of([one_word, *(_anywhere(rest, terms, frequency) for terms in phrases)])
        return one_word


def _anywhere(group: CombinedFields, terms: tuple[str, ...], frequency: int) -> Weight:
    """A phrase in fields without positions: all its terms, and the mean of their scores."""
    words = [OneWordWeight(group, [term], [(term,)], frequency) for term in terms]
    return BoostWeight(BooleanWeight(must=words), 1 / len(words))


@dataclass(slots=True)
class OneWordWeight(FormulaWeight):
    """`terms` names all the synonyms, and `members` has those that some document may hold."""

    members: list[tuple[str, ...]]
    frequency: int

    def compile(self, program: Program, occur: int, boost: float) -> None:
        if not self.members:
            NOTHING.compile(program, occur, boost)
            return
        if len(self.members) == len(self.members[0]) == 1:
            program.terms(self.group, list(self.members[0]), occur, boost, self.frequency)
            return
        positioned = program.reader.with_positions(self.group)
        program.begin_synonym(self.group, occur, boost, self.frequency)
        for terms in self.members:
            if len(terms) == 1:
                program.terms(self.group.unsaturated, list(terms), SHOULD, 1.0, self.frequency)
            elif positioned:
                program.phrase(positioned.unsaturated, list(terms), SHOULD, 1.0, 0, False, self.frequency)
        program.end()

    def explain(self, explainer: Explainer) -> Explanation:
        return self.explain_formula(explainer, " or ".join(map(repr, self.terms)))

    def explain_idf(self, explainer: Explainer) -> Explanation:
        return explain_idf(explainer.reader.size, self.frequency)
