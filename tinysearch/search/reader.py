"""A fixed set of segments, of one index or of several, as one corpus."""

import bisect
import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tinysearch.analysis import get_analyzer
from tinysearch.analyzer import Analyzer
from tinysearch.errors import QueryError
from tinysearch.lazy import lazy
from tinysearch.native import pointer
from tinysearch.parameters import check_parameter
from tinysearch.schema import Column, Text
from tinysearch.search.fields import CombinedFields, Fields, SearchedField, fields_key
from tinysearch.search.kernels.run import Corpus, SegmentView
from tinysearch.search.statistics import Statistics
from tinysearch.segments.commit_point import CommitPoint, joint_schema
from tinysearch.segments.segment import Segment
from tinysearch.similarity import Similarity

KEPT_RANKINGS = 64


class IndexReader:
    """Immutable, and safe to share between threads. `statistics` stand in for its own if it is a shard."""

    def __init__(self, commits: Sequence[CommitPoint], statistics: Statistics | None = None) -> None:
        self.commits = commits
        self.schema = joint_schema(commits)
        self.similarity = commits[0].similarity
        self.segments = [segment for commit in commits for segment in commit.segments]
        self.size = sum(segment.live_count for segment in self.segments)
        self.is_shard = statistics is not None
        self.statistics = statistics or Statistics.of_segments(self.segments)
        # Each segment starts on a rank boundary, so that one bitmap serves the whole corpus.
        self.bases = [0, *itertools.accumulate(-(-segment.size // 128) * 128 for segment in self.segments)]
        self._columns: dict[str, Any] = {}
        self._groups: dict[Any, list[CombinedFields]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return IndexReader, (self.commits, self.statistics if self.is_shard else None)

    @lazy
    def corpus(self) -> Corpus:
        views = SegmentView.array(len(self.segments))
        for number, (segment, view) in enumerate(zip(self.segments, views, strict=True)):
            view.text, view.ids = pointer(segment.text.native), pointer(segment.ids.native)
            view.live, view.base, view.number = pointer(segment.live), self.bases[number], number
        return Corpus(pointer(views), len(views), self.bases[-1])

    @lazy
    def address(self) -> Any:
        return pointer(self.corpus)

    def columns(self, name: str, field: Column) -> Any:
        """The address of a list of each segment's column, for kernels."""
        if name not in self._columns:
            addresses = [segment.columns.get(name, field).address for segment in self.segments]
            self._columns.setdefault(name, pointer(np.array(addresses, np.int64)))
        return self._columns[name]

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
        if not isinstance(similarity, Similarity | None):
            raise QueryError(f"similarity takes BM25(...) or TfIdf(...), got {similarity!r}.")
        try:
            return self._groups[similarity, key, positions]
        except KeyError:
            pass
        except TypeError:
            raise QueryError(
                f"fields takes a list of names, or a dict of names and weights; got {fields!r}."
            ) from None
        if len(self._groups) > KEPT_RANKINGS + len(self.schema):
            self._groups = {}
        groups = self._make_groups(similarity or self.similarity, self._weights(fields), positions)
        self._groups[similarity, key, positions] = groups
        return groups

    def regroup(self, group: CombinedFields, similarity: Similarity, fields: Fields) -> CombinedFields:
        """Some of a group's fields, as a group with the same rules."""
        return next(
            own for own in self.groups(similarity, fields) if own.analyzer.chain is group.analyzer.chain
        )

    def with_positions(self, group: CombinedFields, positions: bool = True) -> CombinedFields | None:
        """The part of the group that has positions, or else that lacks them, if any."""
        kept = [field for field in group.fields if self.text_field(field.name).positions is positions]
        if len(kept) == len(group.fields):
            return group
        return self.regroup(group, group.similarity, {f.name: f.weight for f in kept}) if kept else None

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
        for name in similarity.named_fields:
            self.text_field(name)
        grouped: dict[tuple[str | Analyzer, int, float, str], list[SearchedField]] = {}
        for name in sorted(weights):
            field = self.text_field(name)
            if weights[name] and (field.positions or not positions):
                k1, b = similarity.parameters(name, field)
                searched = SearchedField(name, weights[name], b, self.statistics.mean_length(name) or 1)
                for rules in sorted(self._rules_of(name)):
                    key = (field.analyzer, rules, k1, "" if similarity.mode == "bm25f" else name)
                    grouped.setdefault(key, []).append(searched)
        return [
            CombinedFields(
                self.segments,
                self.statistics,
                similarity,
                get_analyzer(analyzer, rules),
                k1,
                fields,
                self._under(rules, fields),
            )
            for (analyzer, rules, k1, _), fields in grouped.items()
        ]

    def _rules_of(self, name: str) -> set[int]:
        fields = (commit.schema.get(name) for commit in self.commits)
        return {field.rules for field in fields if isinstance(field, Text)}

    def _under(self, rules: int, fields: list[SearchedField]) -> list[set[str]] | None:
        """For each segment, the fields that it has under these rules; None if none is under others."""
        if all(len(self._rules_of(field.name)) == 1 for field in fields):
            return None
        return [
            {field.name for field in fields if getattr(commit.schema.get(field.name), "rules", 0) == rules}
            for commit in self.commits
            for _ in commit.segments
        ]
