"""A fixed set of segments as one corpus, with the scorers that kernels rank it by."""

import bisect
import ctypes
import itertools
import weakref
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tinysearch.analysis import Analyzer, get_analyzer
from tinysearch.codec.impacts import impact_scale
from tinysearch.codec.norms import point_norms
from tinysearch.errors import QueryError
from tinysearch.lazy import lazy
from tinysearch.native import pointer
from tinysearch.parameters import check_parameter
from tinysearch.schema import Text
from tinysearch.search.kernels.formula import (
    COUNT_SLOTS,
    TINY,
    Corpus,
    FieldScorer,
    Scorer,
    SegmentScorer,
    SegmentView,
)
from tinysearch.search.queries.base import Fields
from tinysearch.search.statistics import Statistics
from tinysearch.segments.commit_point import CommitPoint, joint_schema
from tinysearch.segments.segment import Segment
from tinysearch.similarity import BM25, Similarity, TfIdf

KEPT_RANKINGS = 64
MOST_TOKENS = 1 << 28  # In one document, by the limit on its size.

# For each segment and set of searched fields. They outlive a refresh that leaves the segment as it was.
_counts: weakref.WeakKeyDictionary[Segment, dict[tuple[str, ...], NDArray[np.int64]]] = (
    weakref.WeakKeyDictionary()
)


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
    """Fields that share an analyzer and a k1, and are scored as one."""

    def __init__(
        self,
        reader: "IndexReader",
        similarity: Similarity,
        analyzer: Analyzer,
        k1: float,
        fields: list[SearchedField],
    ) -> None:
        self.similarity, self.analyzer, self.k1, self.fields = similarity, analyzer, k1, fields
        self.boost = 1.0
        if similarity.mode != "bm25f":  # The weight of a field scored alone multiplies its score, not its tf.
            self.boost, self.fields = fields[0].weight, [fields[0]._replace(weight=1.0)]
        self.names = tuple(field.name for field in fields)
        scorers = SegmentScorer.array(len(reader.segments))
        for segment, scorer in zip(reader.segments, scorers, strict=True):
            self._fill(scorer, segment)
        self.scorer = Scorer(pointer(scorers), reader.statistics.documents)
        self.address = ctypes.addressof(self.scorer)
        self._shape_curve(reader.statistics)

    def _fill(self, scorer: SegmentScorer, segment: Segment) -> None:
        searched = {field.name: field for field in self.fields}
        scorers = FieldScorer.array(len(segment.text.fields))
        for stored, field_scorer in zip(segment.text.fields, scorers, strict=True):
            if field := searched.get(stored.name):
                base, slope = max(1 - field.b, TINY), field.b / field.mean_length
                field_scorer.weight, field_scorer.base, field_scorer.slope = field.weight, base, slope
                field_scorer.impact_scale = field.weight * impact_scale(base, slope, stored.slope)
                point_norms(field_scorer.norms, segment.text.lengths(stored))
        scorer.fields = pointer(scorers)
        if segment.live is not None or any(stored.name not in searched for stored in segment.text.fields):
            tables = _counts.setdefault(segment, {})
            if len(tables) > KEPT_RANKINGS:
                tables.clear()
            scorer.counts = pointer(tables.setdefault(self.names, np.zeros(COUNT_SLOTS, np.int64)))

    def _shape_curve(self, statistics: Statistics) -> None:
        scorer, similarity = self.scorer, self.similarity
        if isinstance(similarity, BM25):
            scorer.gain = self.boost * (1 if similarity.lucene_scale else self.k1 + 1)
            scorer.half_way, scorer.ceiling = max(self.k1, TINY), 1
            return
        tokens = (min(statistics.totals.get(name, (0, 0))[1], MOST_TOKENS) for name in self.names)
        most = 1 + sum(field.weight * count for field, count in zip(self.fields, tokens, strict=True))
        scorer.gain, scorer.linear, scorer.half_way = self.boost, 1, 1 / TINY
        scorer.logarithmic = similarity.tf == "log"
        scorer.ceiling = 1 + np.log(most) if scorer.logarithmic else most


class IndexReader:
    """Immutable, and safe to share between threads. `statistics` stand in for its own if it is a shard."""

    def __init__(self, snapshots: Sequence[CommitPoint], statistics: Statistics | None = None) -> None:
        self.snapshots = snapshots
        self.schema = joint_schema(snapshots)
        self.similarity = snapshots[0].similarity
        self.segments = [segment for snapshot in snapshots for segment in snapshot.segments]
        self.size = sum(segment.live_count for segment in self.segments)
        self.is_shard = statistics is not None
        self.statistics = statistics or Statistics.of_segments(self.segments)
        # Each segment starts on a rank boundary, so that one bitmap serves the whole corpus.
        self.bases = [0, *itertools.accumulate(-(-segment.size // 128) * 128 for segment in self.segments)]
        self._groups: dict[Any, list[CombinedFields]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return IndexReader, (self.snapshots, self.statistics if self.is_shard else None)

    @lazy
    def corpus(self) -> Corpus:
        views = SegmentView.array(len(self.segments))
        for segment, base, reader in zip(self.segments, self.bases, views, strict=False):
            reader.text, reader.ids = pointer(segment.text.native), pointer(segment.ids.native)
            reader.live, reader.base = pointer(segment.live), base
        longest = max((segment.text.longest_term for segment in self.segments), default=0)
        return Corpus(pointer(views), len(views), self.bases[-1], longest)

    @lazy
    def address(self) -> int:
        return ctypes.addressof(self.corpus)

    def locate(self, number: int) -> tuple[Segment, int]:
        """The segment that holds a document of the corpus, and its number there."""
        place = bisect.bisect_right(self.bases, number) - 1
        return self.segments[place], number - self.bases[place]

    def split(self, numbers: Sequence[int]) -> list[list[int]]:
        """Ascending documents of the corpus, as each segment's own numbers."""
        ends = [bisect.bisect_left(numbers, base) for base in self.bases]
        return [
            [number - base for number in numbers[start:end]]
            for base, start, end in zip(self.bases, ends, ends[1:], strict=False)
        ]

    def find(self, id: str) -> int:
        """The live document with this id, or -1."""
        for segment, base in zip(self.segments, self.bases, strict=False):
            if (doc := segment.find(id)) >= 0:
                return base + doc
        return -1

    def text_field(self, name: str) -> Text:
        field = self.schema.get(name) if isinstance(name, str) else None
        if isinstance(field, Text):
            return field
        if field is not None:
            raise QueryError(
                f"Cannot search {name!r}: it is a {type(field).__name__} field. Filter on it instead."
            )
        names = (
            ", ".join(repr(name) for name, field in self.schema.items() if isinstance(field, Text)) or "none"
        )
        raise QueryError(f"Cannot search {name!r}: the index has no such field. Its text fields are {names}.")

    def groups(
        self, similarity: Similarity | None, fields: Fields | None, positions: bool = False
    ) -> list[CombinedFields]:
        """The groups that search these fields; with `positions`, only the fields that have them."""
        key = fields_key(fields)
        if not isinstance(similarity, BM25 | TfIdf | None):
            raise QueryError(f"similarity takes BM25(...) or TfIdf(...), got {similarity!r}.")
        try:
            return self._groups[similarity, key, positions]
        except KeyError:
            pass
        except TypeError:
            raise QueryError(
                f"fields takes a list of names, or a dict of names and weights; got {fields!r}."
            ) from None
        if len(self._groups) > KEPT_RANKINGS:
            self._groups = {}
        groups = self._make_groups(similarity or self.similarity, self._weights(fields), positions)
        self._groups[similarity, key, positions] = groups
        return groups

    def _weights(self, fields: Fields | None) -> dict[str, float]:
        if fields is None:
            fields = [name for name, field in self.schema.items() if isinstance(field, Text)]
        weights = {
            name: self.text_field(name).weight for name in ([fields] if isinstance(fields, str) else fields)
        }
        if isinstance(fields, Mapping):
            weights = {
                name: check_parameter(f"The weight of {name!r}", fields[name], QueryError) for name in weights
            }
        return weights

    def _make_groups(
        self, similarity: Similarity, weights: dict[str, float], positions: bool
    ) -> list[CombinedFields]:
        for name in getattr(similarity, "per_field", ()):
            self.text_field(name)
        grouped: dict[tuple[str, float, str], list[SearchedField]] = {}
        for name in sorted(weights):
            field = self.text_field(name)
            if weights[name] and (field.positions or not positions):
                k1, b = _parameters(similarity, name, field)
                key = (field.analyzer, k1, "" if similarity.mode == "bm25f" else name)
                searched = SearchedField(name, weights[name], b, self.statistics.mean_length(name) or 1)
                grouped.setdefault(key, []).append(searched)
        return [
            CombinedFields(self, similarity, get_analyzer(analyzer), k1, fields)
            for (analyzer, k1, _), fields in grouped.items()
        ]


def _parameters(similarity: Similarity, name: str, field: Text) -> tuple[float, float]:
    """A field's k1 and b."""
    if isinstance(similarity, TfIdf):
        return 0, 0
    settings = {"k1": similarity.k1, "b": similarity.b}
    settings |= {key: value for key, value in (("k1", field.k1), ("b", field.b)) if value is not None}
    settings |= similarity.per_field.get(name, {})
    return settings["k1"], settings["b"]
