"""The fields that a search runs on, sorted into groups that are scored as one."""

import copy
from collections.abc import Collection, Container, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tinysearch.analysis import Pipeline
from tinysearch.codec.impacts import impact_scale
from tinysearch.lazy import lazy
from tinysearch.native import pointer
from tinysearch.search.kernels.formula import COUNT_SLOTS, TINY, FieldScorer, SegmentFields, SimilarityScorer
from tinysearch.search.statistics import Statistics
from tinysearch.segments.segment import Segment
from tinysearch.similarity import Similarity

Fields = Mapping[str, float] | Sequence[str] | str  # Names with their weights, or names with the schema's.

KEPT_TABLES = 64
MOST_TOKENS = 1 << 28  # In one document, by the limit on its size.
LEAST_WEIGHT = 1e-200  # A smaller one scores no less, and t must not round to 0, which means no match.


def fields_key(fields: Fields | None) -> Any:
    """The fields as a dict's key; unhashable if they are not fields at all."""
    if fields is None or isinstance(fields, str):
        return fields
    if isinstance(fields, Mapping):
        return tuple(fields.items())
    return tuple(fields) if isinstance(fields, Collection) else []


class SearchedField(NamedTuple):
    name: str
    weight: float
    b: float
    mean_length: float


class CombinedFields:
    """Fields that share an analyzer and a k1, and are scored as one. They are in the order of their names.

    Where indexes of several versions are searched together, a field is in a group for each version of the
    rules. `searched` then has the group's fields in each segment, and `everywhere` counts terms in all.
    """

    def __init__(
        self,
        segments: Sequence[Segment],
        statistics: Statistics,
        similarity: Similarity,
        analyzer: Pipeline,
        k1: float,
        fields: list[SearchedField],
        searched: Sequence[Container[str]] | None = None,
    ) -> None:
        self.everywhere = (
            CombinedFields(segments, statistics, similarity, analyzer, k1, fields) if searched else None
        )
        self.similarity, self.analyzer, self.k1, self.fields = similarity, analyzer, k1, fields
        self.boost = 1.0
        if similarity.mode != "bm25f":  # The weight of a field scored alone multiplies its score, not its tf.
            self.boost, self.fields = fields[0].weight, [fields[0]._replace(weight=1.0)]
        self.names = tuple(field.name for field in fields)
        scorers = SegmentFields.array(len(segments))
        for number, (segment, scorer) in enumerate(zip(segments, scorers, strict=True)):
            self._fill(scorer, segment, searched[number] if searched else segment.text.field_numbers)
        tokens = (min(statistics.totals.get(name, (0, 0))[1], MOST_TOKENS) for name in self.names)
        most_t = 1 + sum(field.weight * count for field, count in zip(self.fields, tokens, strict=True))
        curve = similarity.curve(k1, most_t)
        self._segments = pointer(scorers)
        self.scorer = SimilarityScorer(
            self._segments,
            statistics.documents,
            self.boost * curve.gain,
            curve.linear,
            min(max(curve.half_way, TINY), 1 / TINY),
            curve.logarithmic,
            curve.ceiling,
            analyzer.chain.splits,
        )
        self.address = pointer(self.scorer)
        self._most_t = most_t

    @lazy
    def unsaturated(self) -> "CombinedFields":
        """The same fields, scored by t itself."""
        twin = copy.copy(self)
        twin.scorer = SimilarityScorer.from_buffer_copy(self.scorer)
        twin.scorer.linear, twin.scorer.half_way, twin.scorer.logarithmic = 1, 1 / TINY, False
        twin.scorer.ceiling = self._most_t
        twin.address = pointer(twin.scorer)
        return twin

    def _fill(self, scorer: SegmentFields, segment: Segment, searched: Container[str]) -> None:
        numbers = segment.text.field_numbers
        present = [field for field in self.fields if field.name in numbers and field.name in searched]
        scorers = FieldScorer.array(len(present))
        for field, own in zip(present, scorers, strict=True):
            own.number, own.weight = numbers[field.name], max(field.weight, LEAST_WEIGHT)
            own.base, own.slope = max(1 - field.b, TINY), field.b / field.mean_length
            stored = segment.text.fields[own.number]
            own.impact_scale = own.weight * impact_scale(own.base, own.slope, stored.slope)
            segment.text.point_norms(field.name, own.norms)
        scorer.fields, scorer.count = pointer(scorers), len(present)
        if present:
            tables = segment.counted
            if len(tables) > KEPT_TABLES:
                tables.clear()
            slots = min(COUNT_SLOTS, 2 * segment.text.terms)
            scorer.counted = pointer(
                tables.setdefault(tuple(field.name for field in present), np.zeros(slots, np.int64))
            )
