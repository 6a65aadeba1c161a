"""The weights of terms, which queries on text are built from, and the explanation of the scoring formula."""

from abc import abstractmethod
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from tinysearch.search.compiler import Program, document_frequencies
from tinysearch.search.explanation import Explanation
from tinysearch.search.fields import CombinedFields, SearchedField
from tinysearch.search.kernels.formula import FieldScorer, idf, normalised
from tinysearch.search.weight import Explainer, Needs, Weight
from tinysearch.similarity import TfIdf


@dataclass(slots=True)
class TextWeight(Weight):
    """A weight that scores by the similarity, in one group of fields."""

    group: CombinedFields

    def in_fields(self, wanted: str) -> str:
        return f"{wanted} in {', '.join(map(repr, self.group.names))}"


@dataclass(slots=True)
class FormulaWeight(TextWeight):
    """Terms that score by the formula itself, as idf times saturation."""

    terms: list[str]

    def add_highlights(self, needs: Needs) -> None:
        needs[self.group].terms += self.terms

    def add_statistics(self, needs: Needs) -> None:
        needs[self.group].terms += self.terms

    @abstractmethod
    def explain_idf(self, explainer: Explainer) -> Explanation: ...

    def explain_formula(self, explainer: Explainer, wanted: str) -> Explanation:
        """The explanation of a weight that is one clause, with no boost of its own."""
        group, score, wanted = self.group, explainer.score(self), self.in_fields(wanted)
        if score is None:
            return Explanation.miss(f"the document lacks {wanted}")
        rarity = self.explain_idf(explainer)
        shares = [share for field in group.fields if (share := self._explain_field(explainer, field))]
        formula, inputs = group.similarity.explain_curve(group.k1)
        t = Explanation(sum(share.value for share in shares), "t", shares, "sum")
        factors = [rarity, Explanation(score / group.boost / rarity.value, formula, [*_listed(inputs), t])]
        if group.boost != 1:
            factors.insert(0, Explanation(group.boost, "boost of the field"))
        return Explanation(score, wanted, factors, "product")

    def _explain_field(self, explainer: Explainer, field: SearchedField) -> Explanation | None:
        """One field's share of t, if it has the words."""
        counting = explainer.reader.regroup(self.group, TfIdf("raw"), {field.name: 1})
        raw = replace(self, group=counting)
        score = explainer.score(raw)
        if score is None:
            return None
        tf = round(score / raw.explain_idf(explainer).value)
        segment, doc = explainer.reader.locate(explainer.number)
        [length] = segment.text.norms(field.name).of(np.array([doc])).tolist()
        scorer = FieldScorer(weight=field.weight, base=1 - field.b, slope=field.b / field.mean_length)
        share = normalised.function(scorer, tf, length)  # type: ignore[attr-defined]
        formula, inputs = self.group.similarity.explain_field(
            field.weight, tf, field.b, length, field.mean_length
        )
        return Explanation(share, f"{field.name!r} = {formula}", _listed(inputs))


def _listed(inputs: dict[str, float]) -> list[Explanation]:
    return [Explanation(value, name) for name, value in inputs.items()]


@dataclass(slots=True)
class TermsWeight(FormulaWeight):
    """At least one term. Each distinct one is a clause of its own, in the Boolean that holds this weight."""

    boost: float = 1.0

    def compile(self, program: Program, occur: int, boost: float) -> None:
        program.terms(self.group, self.terms, occur, boost * self.boost)

    def clauses(self) -> list[Weight]:
        return [
            replace(self, terms=[term], boost=self.boost * times)
            for term, times in Counter(self.terms).items()
        ]

    def explain(self, explainer: Explainer) -> Explanation:
        plain = replace(self, boost=1.0).explain_formula(explainer, repr(self.terms[0]))
        if self.boost == 1 or not plain.matches:
            return plain
        boost = Explanation(self.boost, "weight in the query" if self.boost % 1 else "times in the query")
        return replace(plain, value=explainer.score(self) or 0.0, details=[boost, *plain.details])

    def explain_idf(self, explainer: Explainer) -> Explanation:
        [term], size = self.terms, explainer.reader.size
        return explain_idf(size, document_frequencies(explainer.reader, self.group, [term])[term], repr(term))


def explain_idf(
    size: int, frequency: int, having: str = "the commonest of the words that count as one"
) -> Explanation:
    counts = [Explanation(size, "N, documents"), Explanation(frequency, f"n, documents with {having}")]
    return Explanation(idf(size, frequency), "idf = ln(1 + (N - n + 0.5) / (n + 0.5))", counts)
