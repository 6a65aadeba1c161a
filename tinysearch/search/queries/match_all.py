"""MatchAll: every document."""

from dataclasses import dataclass

from tinysearch.search.compiler import Program
from tinysearch.search.explanation import Explanation
from tinysearch.search.queries.base import Query
from tinysearch.search.weight import Explainer, QueryContext, Weight


@dataclass(frozen=True)
class MatchAll(Query):
    """Every document. Each scores `boost`."""

    def weight(self, context: QueryContext) -> Weight:
        return MatchAllWeight(self.boost)


@dataclass(slots=True)
class MatchAllWeight(Weight):
    boost: float

    def compile(self, program: Program, occur: int, boost: float) -> None:
        program.everything(occur, boost * self.boost)

    def explain(self, explainer: Explainer) -> Explanation:
        return explainer.constant(self, "any document")
