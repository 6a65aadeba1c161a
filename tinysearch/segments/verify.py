"""Checks that a commit's files are sound, and that their structures agree with one another."""

import re
import reprlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.analysis import get_analyzer
from tinysearch.codec.records import unpack
from tinysearch.schema import Column, Schema, Text
from tinysearch.segments.commit_point import CommitPoint
from tinysearch.segments.segment import Segment
from tinysearch.segments.write.inference import present
from tinysearch.values import column_values

WORD = re.compile("[A-Za-z0-9]")  # Text without these may have had no token under an earlier version's rules.


def verify_commit(commit: CommitPoint) -> Iterator[Segment]:
    """Yield each segment once it has passed; raise CorruptIndexError at the first that does not."""
    for place, segment in enumerate(commit.segments):
        container = segment.mapped.container
        container.verify_all()
        segment.text.check()
        segment.columns.check()
        deleted = np.flatnonzero(~segment.live_flags())
        if Segment(segment.mapped).without(deleted).totals != segment.totals:
            raise container.damaged("its token counts do not match its deletes")
        _verify_ids(segment, commit.segments[:place])
        _verify_documents(segment, commit.schema)
        yield segment


def _verify_ids(segment: Segment, older: list[Segment]) -> None:
    damaged = segment.mapped.container.damaged
    for docs in segment.live_documents():
        ids = segment.ids.read_joined(docs)
        if not np.array_equal(segment.ids.find_joined(ids), docs):
            raise damaged("its id table does not lead to its ids")
        for other in older:
            if len(other.live_among(other.ids.find_joined(ids))):
                raise damaged(f"it shares a live id with {other.name}")


def _verify_documents(segment: Segment, schema: Schema) -> None:
    """Whatever is stored must have been indexed. Only documents that lack a field are unpacked."""
    damaged, stored = segment.mapped.container.damaged, segment.mapped.stored
    if {stored.firsts[-1], segment.text.documents, segment.columns.documents} != {segment.size}:
        raise damaged("its documents and its ids differ in number")
    fields = {
        name: field for name, field in schema.items() if isinstance(field, Text | Column) and field.stored
    }
    end = 0
    for records in stored.batches():
        start, end = end, end + len(records.sizes)
        lacking = {name: ~_is_indexed(segment, name, start, end) for name in fields}
        suspects = np.logical_or.reduce([np.zeros(end - start, bool), *lacking.values()])
        bounds = records.bounds.tolist() if suspects.any() else []
        for doc in np.flatnonzero(suspects).tolist():
            for name, value in unpack(records.data[bounds[doc] : bounds[doc + 1]]).items():
                if name in fields and lacking[name][doc] and _has_terms(fields[name], value):
                    [id] = segment.ids.read([start + doc])
                    raise damaged(f"field {name!r} of document {reprlib.repr(id)} is stored but not indexed")


def _is_indexed(segment: Segment, name: str, start: int, end: int) -> NDArray[np.bool_]:
    """Whether each of these documents has a token or a value in the field."""
    for field in segment.text.fields:
        if field.name == name:
            return segment.text.lengths(field)[start:end].astype(np.bool_)
    counts, _ = segment.columns.get(name).rows(start, end)
    return counts.astype(np.bool_)


def _has_terms(field: Text | Column, value: Any) -> bool:
    if isinstance(field, Column):
        return bool(column_values(field, value))
    texts = map(str, present(value))
    return any(WORD.search(text) and get_analyzer(field.analyzer).terms(text) for text in texts)
