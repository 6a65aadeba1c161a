"""The segments that a writer will commit next, and the merges that are under way among them."""

import threading
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass

from tinysearch.schema import Schema
from tinysearch.segments.merge.merger import carry_deletes, merge_segments
from tinysearch.segments.merge.policy import MergePolicy, Size, plan_compaction
from tinysearch.segments.segment import Segment
from tinysearch.segments.workers import Workers
from tinysearch.store.directory import Directory, new_name

MERGE_THREADS = 2  # So that a long merge does not keep small segments waiting.

Progress = Callable[[int, int], None]  # Called now and then with the bytes done, and an estimate of all.


@dataclass
class Merge:
    inputs: list[Segment]
    name: str
    result: futures.Future[Segment]


def size_of(segment: Segment) -> Size:
    return Size(segment.source.file.size, 1 - segment.live_count / segment.size)


class SegmentManager:
    """Only the writer's thread changes it: a merge's thread writes a file, and the writer collects that."""

    def __init__(
        self, directory: Directory, segments: list[Segment], policy: MergePolicy | None, threaded: bool
    ) -> None:
        self.segments = list(segments)
        self.failure: BaseException | None = None  # Of a merge. No other starts until this is cleared.
        self._directory = directory
        self._policy = policy
        self._merges: list[Merge] = []
        self._workers = Workers(MERGE_THREADS if threaded else 0, "merge")
        self._cancelled = threading.Event()

    @property
    def files(self) -> set[str]:
        """The files that it needs or is writing."""
        names = {file.name for segment in self.segments for file in segment.entry if file}
        return names | {merge.name for merge in self._merges} | self._merging

    @property
    def live_count(self) -> int:
        return sum(segment.live_count for segment in self.segments)

    def append(self, segment: Segment) -> None:
        self.replace([*self.segments, segment])

    def replace(self, segments: list[Segment]) -> int:
        """Take these in place of the segments there are; return how many documents fewer they have."""
        before = self.live_count
        self.segments = [segment for segment in segments if segment.live_count]
        return before - self.live_count

    def delete_ids(self, joined: bytes) -> int:
        """Delete the documents with these ids, from `join_ids`; return how many there were."""
        if not joined:
            return 0
        return self.replace([segment.without(segment.ids.find_joined(joined)) for segment in self.segments])

    def advance_merges(self, schema: Schema, wait: bool = False) -> None:
        """Collect the merges that are done and start those that are due; with `wait`, until none is left.

        It also waits when every thread is busy and more is due, or segments could pile up without bound.
        """
        while True:
            self._collect()
            run = self._due()
            if run and len(self._merges) < MERGE_THREADS:
                self._start(self.segments[run.start : run.stop], schema)
            elif self._merges and (run or wait):
                futures.wait([merge.result for merge in self._merges], return_when=futures.FIRST_COMPLETED)
            else:
                return

    def compact(self, schema: Schema, segments: int, progress: Progress | None) -> None:
        """Merge down to that many segments, with no deletes, in the calling thread."""
        self.cancel_merges()
        sizes = [size_of(segment) for segment in self.segments]
        runs = [self.segments[run.start : run.stop] for run in plan_compaction(sizes, segments)]
        total = int(sum(size_of(segment).live_bytes for run in runs for segment in run))
        done = 0

        def tick(written: int) -> None:
            if progress:
                progress(min(done + written, total), total)

        for run in runs:
            merged = merge_segments(self._directory, new_name("segment"), run, schema, tick)
            self._install(run, merged)
            done += merged.source.file.size
        tick(total)

    def cancel_merges(self) -> None:
        self._cancelled.set()
        futures.wait([merge.result for merge in self._merges])
        self._merges = []
        self._cancelled.clear()

    def close(self) -> None:
        self.cancel_merges()
        self._workers.stop()
        self.segments = []

    @property
    def _merging(self) -> set[str]:
        return {segment.name for merge in self._merges for segment in merge.inputs}

    def _due(self) -> range | None:
        if self._policy is None or self.failure:
            return None
        busy = self._merging
        return self._policy.next_merge([None if s.name in busy else size_of(s) for s in self.segments])

    def _start(self, inputs: list[Segment], schema: Schema) -> None:
        name = new_name("segment")
        result = self._workers.submit(
            lambda: merge_segments(self._directory, name, inputs, schema, self._stop_if_cancelled)
        )
        self._merges.append(Merge(inputs, name, result))

    def _stop_if_cancelled(self, _written: int) -> None:
        if self._cancelled.is_set():
            raise futures.CancelledError

    def _collect(self) -> None:
        for merge in [merge for merge in self._merges if merge.result.done()]:
            self._merges.remove(merge)
            if error := merge.result.exception():
                self.failure = error
            else:
                self._install(merge.inputs, merge.result.result())

    def _install(self, inputs: list[Segment], merged: Segment) -> None:
        names = {segment.name for segment in inputs}
        places = [i for i, segment in enumerate(self.segments) if segment.name in names]
        if places:
            now = {segment.name: segment for segment in self.segments}
            merged = carry_deletes(merged, inputs, [now.get(segment.name) for segment in inputs])
            self.segments[places[0] : places[-1] + 1] = [merged]
