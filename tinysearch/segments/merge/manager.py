"""The segments that a writer will commit next, and the merges that are under way among them."""

import threading
from collections.abc import Callable
from concurrent import futures
from dataclasses import dataclass, field
from functools import partial

from tinysearch.schema import Schema
from tinysearch.segments.commit_point import CommitPoint
from tinysearch.segments.merge.merger import Tick, carry_deletes, merge_segments
from tinysearch.segments.merge.policy import MergePolicy, Size, plan_compaction
from tinysearch.segments.merge.waiting import Waiting
from tinysearch.segments.progress import Progress
from tinysearch.segments.room import is_out_of_room, require_room, room_to_merge
from tinysearch.segments.segment import Segment
from tinysearch.segments.workers import Workers, this_thread
from tinysearch.store.directory import new_name

MERGE_THREADS = 2  # So that a long merge does not keep small segments waiting.
PAUSE_SECONDS = 0.05  # Between pauses, while waiting for a merge.

Pause = Callable[[Callable[[], object] | None], None]  # Lets the program use the writer, and the callback.


@dataclass(eq=False)
class Merge:
    inputs: list[Segment]
    name: str = field(default_factory=partial(new_name, "segment"))
    result: futures.Future[Segment] | None = None  # None while the writer's own thread is at it.


def size_of(segment: Segment) -> Size:
    return Size(segment.mapped.file.size, 1 - segment.live_count / segment.size)


def without_ids(segments: list[Segment], joined: bytes) -> list[Segment]:
    """The segments less the documents with these ids, from `join_ids`."""
    return [segment.without(segment.ids.find_joined(joined)) for segment in segments]


class SegmentManager:
    """Only the writer's thread changes it: a merge's thread writes a file, and the writer collects that.

    Whenever that thread merges or waits, it calls `pause` often. Segments may come and go in a pause,
    just as they do beside a merge in the background, but no merge starts or is collected.
    """

    def __init__(
        self,
        last: CommitPoint,
        policy: MergePolicy | None,
        threaded: bool,
        pause: Pause,
    ) -> None:
        self.segments = list(last.segments)
        self.failure: BaseException | None = None  # Of a merge. No other starts until this is cleared.
        self.is_paused = False
        self._directory = last.directory
        self._policy = policy
        self._on_pause = pause
        self.waiting = Waiting(last.directory, last.manifest.postponed_bytes)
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
        self.waiting.spare_room_for(segment)

    def replace(self, segments: list[Segment]) -> int:
        """Take these in place of the segments there are; return how many documents fewer they have."""
        before = self.live_count
        self.segments = [segment for segment in segments if segment.live_count]
        return before - self.live_count

    def delete_ids(self, joined: bytes) -> int:
        """Delete the documents with these ids, from `join_ids`; return how many there were."""
        return self.replace(without_ids(self.segments, joined)) if joined else 0

    def save_deletes(self) -> None:
        for place, segment in enumerate(self.segments):
            self.segments[place] = segment.saved(self._directory)

    def advance_merges(self, schema: Schema, wait: bool = False) -> None:
        """Collect the merges that are done and start those that are due; with `wait`, until none is left.

        It also waits when every thread is busy and more is due, or segments could pile up without bound.
        """
        while not self.is_paused:
            self._collect()
            run = self._due()
            if run and len(self._merges) < MERGE_THREADS:
                self._start(self.segments[run.start : run.stop], schema, self._workers, self._tick)
            elif self._merges and (run or wait):
                futures.wait(self._results, PAUSE_SECONDS, futures.FIRST_COMPLETED)
                self._pause()
            else:
                return

    def compact(self, schema: Schema, segments: int, progress: Progress | None) -> None:
        """Merge down to that many segments, with no deletes, in the calling thread."""
        self._cancel_merges()
        sizes = [size_of(segment) for segment in self.segments]
        runs = [self.segments[run.start : run.stop] for run in plan_compaction(sizes, segments)]
        require_room(self._directory, room_to_merge(runs), "Compacting")
        total = int(sum(size_of(segment).live_bytes for run in runs for segment in run))
        done = 0

        def tick(written: int) -> None:
            self._pause(partial(progress, min(done + written, total), total) if progress else None)

        for run in runs:
            merge = self._start(run, schema, Workers(), tick)
            self._merges.remove(merge)
            assert merge.result
            merged = merge.result.result()
            self._install(run, merged)
            done += merged.mapped.file.size
        self.waiting.needed = 0
        tick(total)

    def close(self) -> None:
        self._cancel_merges()
        self._workers.stop()
        self.segments = []

    @property
    def _merging(self) -> set[str]:
        return {segment.name for merge in self._merges for segment in merge.inputs}

    @property
    def _results(self) -> list[futures.Future[Segment]]:
        return [merge.result for merge in self._merges if merge.result]

    def _due(self) -> range | None:
        """The next merge that the policy asks for, and that there is room for."""
        if self._policy is None or self.failure:
            return None
        busy, postponed = self._merging, 0
        sizes = [None if segment.name in busy else size_of(segment) for segment in self.segments]
        while run := self._policy.next_merge(sizes):
            runs = [self.segments[run.start : run.stop], *(merge.inputs for merge in self._merges)]
            if not (needed := self.waiting.unmet(sum(room_to_merge([inputs]) for inputs in runs))):
                return run
            postponed = postponed or needed
            sizes[run.start : run.stop] = [None] * len(run)
        if not self._merges:  # Until then, the room that they will take or free is not known.
            self.waiting.note(postponed)
        return None

    def _start(self, inputs: list[Segment], schema: Schema, workers: Workers, tick: Tick) -> Merge:
        merge = Merge(inputs)
        try:
            self._merges.append(merge)  # First, so that its file is known to be in use during a pause.
            merge.result = workers.submit(
                partial(merge_segments, self._directory, merge.name, inputs, schema, tick)
            )
        except BaseException:
            self._merges = [other for other in self._merges if other is not merge]
            raise
        return merge

    def _tick(self, _written: int) -> None:
        self.waiting.give_way()
        if not this_thread.is_worker:
            self._pause()
        elif self._cancelled.is_set():
            raise futures.CancelledError

    def _pause(self, callback: Callable[[], object] | None = None) -> None:
        try:
            self.is_paused = True
            self._on_pause(callback)
        finally:
            self.is_paused = False

    def _cancel_merges(self) -> None:
        self._cancelled.set()
        futures.wait(self._results)
        self._merges = []
        self._cancelled.clear()

    def _collect(self) -> None:
        for merge in list(self._merges):
            if merge.result and merge.result.done():
                self._merges.remove(merge)
                error = merge.result.exception()
                if is_out_of_room(error):
                    self.waiting.note_failure(room_to_merge([merge.inputs]))
                elif error:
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
