"""The weight of words that stand for one another."""

from dataclasses import dataclass

from tinysearch.analysis.synonyms import Synonyms
from tinysearch.search.compiler import SHOULD, Program, frequencies_in_corpus
from tinysearch.search.explanation import Explanation
from tinysearch.search.queries.phrase import PhraseWeight
from tinysearch.search.queries.terms import TermsWeight, TextWeight
from tinysearch.search.reader import IndexReader
from tinysearch.search.weight import Explainer, Needs, Weight


@dataclass(slots=True)
class SynonymWeight(TextWeight):
    """Terms and phrases that score as one word, under the idf of the commonest.

    A phrase is taken to be as common as its rarest term, which the statistics of shards can tell.
    """

    synonyms: Synonyms
    lists: tuple[int, ...]

    @property
    def members(self) -> list[tuple[str, ...]]:
        return self.synonyms.members(self.lists)

    def compile(self, program: Program, occur: int, boost: float) -> None:
        program.begin_dis_max(occur)
        for member in self._weights(program.reader):
            member.compile(program, SHOULD, boost)
        program.end()

    def add_highlights(self, needs: Needs) -> None:
        for terms in self.members:
            (PhraseWeight if len(terms) > 1 else TermsWeight)(self.group, list(terms)).add_highlights(needs)

    def add_statistics(self, needs: Needs) -> None:
        needs[self.group].terms += self._terms()

    def explain(self, explainer: Explainer) -> Explanation:
        wanted = " or ".join(repr(" ".join(terms)) for terms in self.members)
        score = explainer.score(self)
        if score is None:
            return Explanation.miss(f"the document lacks {self.in_fields(wanted)}")
        parts = [member.explain(explainer) for member in self._weights(explainer.reader)]
        return Explanation(score, wanted, [part for part in parts if part.matches], "max")

    def _terms(self) -> list[str]:
        return [term for terms in self.members for term in terms]

    def _weights(self, reader: IndexReader) -> list[Weight]:
        counts = frequencies_in_corpus(reader, self.group, self._terms())
        commonest = max(min(map(counts.__getitem__, terms)) for terms in self.members)
        positioned = reader.with_positions(self.group)
        weights: list[Weight] = []
        for terms in self.members:
            if len(terms) == 1:
                weights.append(TermsWeight(self.group, list(terms), frequency=commonest))
            elif positioned:
                weights.append(PhraseWeight(positioned, list(terms), frequency=commonest))
        return weights if commonest else []
