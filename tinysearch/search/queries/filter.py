"""Filter: the documents that hold a value."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from tinysearch.search.compiler import Program
from tinysearch.search.conditions import column_field, documents_with_ids, listed_values, spans
from tinysearch.search.explanation import Explanation
from tinysearch.search.queries.base import Query
from tinysearch.search.weight import Explainer, QueryContext, Weight

_CHANGEABLE = (list, set, np.ndarray)


@dataclass(frozen=True)
class Filter(Query):
    """Documents whose `field` (a column, or "id") holds the value, one of a list, or one in a `Range`.

    They score `boost`, and without one add nothing to a score.
    """

    field: str
    value: Any
    boost: float | None = dataclasses.field(default=None, kw_only=True)  # type: ignore[assignment]

    def __post_init__(self) -> None:
        if self.boost is not None:
            Query.__post_init__(self)
        if isinstance(self.value, _CHANGEABLE):  # `Hits.total` reads it later.
            object.__setattr__(self, "value", self.value.copy())

    def weight(self, context: QueryContext) -> Weight:
        return FilterWeight(self.field, self.value, self.boost or 0.0)


@dataclass(slots=True)
class FilterWeight(Weight):
    field: str
    value: Any
    boost: float = 0.0

    def compile(self, program: Program, occur: int, boost: float) -> None:
        reader, score = program.reader, boost * self.boost if program.scores(occur) else 0.0
        if self.field == "id":
            program.documents(documents_with_ids(self.value, reader.segments), occur, score)
        else:
            field = column_field(reader.schema, self.field, "filter on", reader.segments)
            program.condition(self.field, field, *spans(self.field, field, self.value), occur, score)

    def is_void(self) -> bool:
        return not len(listed_values(self.value))

    def explain(self, explainer: Explainer) -> Explanation:
        return explainer.constant(self, f"{self.value!r} in {self.field!r}")
