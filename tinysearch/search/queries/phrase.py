"""Phrase: words side by side."""

import math
from dataclasses import dataclass, replace
from itertools import chain, product

from tinysearch import limits
from tinysearch.analysis import Pipeline, Word
from tinysearch.analysis.synonyms import spellings_of
from tinysearch.analysis.words import terms_of
from tinysearch.errors import QueryError
from tinysearch.search.compiler import Program
from tinysearch.search.explanation import Explanation
from tinysearch.search.fields import CombinedFields
from tinysearch.search.queries.base import TextQuery, check_count
from tinysearch.search.queries.combination import NOTHING, DisMaxWeight, across_groups
from tinysearch.search.queries.filter import FilterWeight
from tinysearch.search.queries.terms import FormulaWeight, TermsWeight
from tinysearch.search.templates import Form
from tinysearch.search.weight import Explainer, Needs, QueryContext, Weight

MOST_READINGS = 10


@dataclass(frozen=True)
class Phrase(TextQuery):
    """Words side by side and in order, or within `slop` moves of that."""

    slop: int = 0

    def __post_init__(self) -> None:
        TextQuery.__post_init__(self)
        check_count("slop", self.slop, most=limits.SLOP)

    def form(self) -> tuple[Form, str] | None:
        return (EXACT_PHRASE, str(self.text)) if not self.slop and self.is_plain() else None

    def on_column(self, context: QueryContext, name: str) -> Weight:
        return FilterWeight(name, self.text)

    def on_text(self, context: QueryContext) -> Weight:
        groups = context.groups_of(self.fields, positions=True)
        if not groups and (searched := context.groups_of(self.fields)):
            names = ", ".join(repr(name) for group in searched for name in group.names)
            raise QueryError(
                f"A phrase needs positions, and {names} has none. Index the field with Text(positions=True)."
            )
        return across_groups(context, list(map(self._in_group, groups)))

    def _in_group(self, group: CombinedFields) -> Weight:
        if type(self.text) is str and len(plain := group.analyzer.plain_terms(self.text)) > 1:
            return PhraseWeight(group, plain, self.slop)
        choices = [
            PhraseWeight(group, list(terms), self.slop) if len(terms) > 1 else TermsWeight(group, list(terms))
            for terms in _readings(group.analyzer.words(self.tokens))
        ]
        return choices[0] if len(choices) == 1 else DisMaxWeight(choices) if choices else NOTHING


def _readings(words: list[Word]) -> list[tuple[str, ...]]:
    """The runs of terms that spell the words. With many compounds, all are read in the same way."""
    alike = spellings_of(words)
    choices = [word.readings for word in words]
    if len(alike) < 2 or sum(math.log2(len(own)) for own in choices) > math.log2(MOST_READINGS):
        return alike
    mixed = (terms_of(tuple(chain.from_iterable(chosen))) for chosen in product(*choices))
    return list(dict.fromkeys([*mixed, *alike]))


@dataclass(slots=True)
class PhraseWeight(FormulaWeight):
    """A phrase of two or more terms. A `lifted` one outscores any document that only has its terms."""

    slop: int = 0
    lifted: bool = False

    def compile(self, program: Program, occur: int, boost: float) -> None:
        program.phrase(self.group, self.terms, occur, boost, self.slop, self.lifted)

    def add_highlights(self, needs: Needs) -> None:
        needs[self.group].phrases.append((self.terms, self.slop))

    def explain(self, explainer: Explainer) -> Explanation:
        wanted = f"the phrase {' '.join(self.terms)!r}" + (f" with slop {self.slop}" if self.slop else "")
        phrase = replace(self, lifted=False).explain_formula(explainer, wanted)
        if not self.lifted or not phrase.matches:
            return phrase
        score = explainer.score(self) or 0.0
        lift = Explanation(score - phrase.value, "the most that the phrase could score")
        return Explanation(score, "neighbouring characters", [phrase, lift], "sum")

    def explain_idf(self, explainer: Explainer) -> Explanation:
        words = [TermsWeight(self.group, [term]).explain_idf(explainer) for term in self.terms]
        return Explanation(sum(word.value for word in words), "idf", words, "sum")


def _several_terms(analyzer: Pipeline, text: str) -> list[list[str]]:
    terms = analyzer.plain_terms(text)
    return [terms] if len(terms) > 1 else []


EXACT_PHRASE = Form(_several_terms, PhraseWeight, positions=True)
