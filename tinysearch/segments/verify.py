"""Checks that a commit's files are sound, and that their structures agree with one another."""

from collections.abc import Iterator

import numpy as np

from tinysearch.segments.commit_point import CommitPoint
from tinysearch.segments.segment import Segment


def verify_commit(commit: CommitPoint) -> Iterator[Segment]:
    """Yield each segment once it has passed; raise CorruptIndexError at the first that does not."""
    for place, segment in enumerate(commit.segments):
        container = segment.mapped.container
        container.verify_all()
        segment.text.check()
        segment.columns.check()
        if sum(len(batch.sizes) for batch in segment.mapped.stored.batches()) != segment.size:
            raise container.damaged("its stored documents and its ids differ in number")
        deleted = np.flatnonzero(~segment.live_flags())
        if Segment(segment.mapped).without(deleted).totals != segment.totals:
            raise container.damaged("its token counts do not match its deletes")
        for docs in segment.live_documents():
            ids = segment.ids.read_joined(docs)
            if not np.array_equal(segment.ids.find_joined(ids), docs):
                raise container.damaged("its id table does not lead to its ids")
            for older in commit.segments[:place]:
                if len(older.live_among(older.ids.find_joined(ids))):
                    raise container.damaged(f"it shares a live id with {older.name}")
        yield segment
