"""Filter: the documents that hold a value."""

from dataclasses import dataclass
from typing import Any

from tinysearch.search.compiler import Program
from tinysearch.search.conditions import column_field, documents_with_ids, listed_values, spans
from tinysearch.search.explanation import Explanation
from tinysearch.search.queries.base import Query
from tinysearch.search.weight import Explainer, QueryContext, Weight


@dataclass(frozen=True)
class Filter(Query):
    """Documents whose `field` (a column, or "id") holds the value, one of a list, or one in a `Range`.

    It adds nothing to a score.
    """

    field: str
    value: Any

    def weight(self, context: QueryContext) -> Weight:
        return FilterWeight(self.field, self.value)


@dataclass(slots=True)
class FilterWeight(Weight):
    field: str
    value: Any

    def compile(self, program: Program, occur: int, boost: float) -> None:
        reader = program.reader
        if self.field == "id":
            program.documents(documents_with_ids(self.value, reader.segments), occur)
        else:
            field = column_field(reader.schema, self.field, "filter on", reader.segments)
            program.condition(self.field, field, *spans(self.field, field, self.value), occur, 0.0)

    def is_void(self) -> bool:
        return not len(listed_values(self.value))

    def explain(self, explainer: Explainer) -> Explanation:
        return explainer.constant(self, f"{self.value!r} in {self.field!r}")
