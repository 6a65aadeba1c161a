"""The steps that take a writer's changes to a commit, in their order."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tinysearch.errors import LockedIndexError, SchemaError, StorageError
from tinysearch.segments.commit_point import CommitPoint
from tinysearch.segments.commits import Commits, check_searchable
from tinysearch.segments.manifest import Manifest
from tinysearch.segments.merge.manager import Pause
from tinysearch.segments.progress import Progress
from tinysearch.segments.room import is_out_of_room
from tinysearch.segments.segment import Bitmap
from tinysearch.segments.write.guard import Stopped
from tinysearch.segments.write.settings import Settings
from tinysearch.segments.write.transaction import Counts, Transaction
from tinysearch.segments.write.updating import Held
from tinysearch.store.directory import Directory


class Committer:
    """Holds the lock, and the `pending` changes. It takes one call at a time, but for those in a `pause`."""

    def __init__(self, directory: Directory, lock_timeout: float, settings: Settings, pause: Pause) -> None:
        self.committed = Counts()
        self._settings, self._pause = settings, pause
        self._is_released = False
        self._commits = Commits(directory, lock_timeout)
        try:
            self.last.check_analyzers()
            self._begin()
        except BaseException:
            self._commits.close()
            raise

    @property
    def last(self) -> CommitPoint:
        return self._commits.last

    def make_room(self) -> None:
        if self.pending.make_room():
            self.pending.manager.advance_merges(self.pending.schema)
            self._tidy()

    def delete_matches(self, match: Callable[[CommitPoint], list[Bitmap]]) -> int:
        """Delete what `match` finds in each segment of the commit that is in the making. Return how many."""
        self._flush_and_merge()  # Each call may write a segment, and each of those slows the next call.
        self._tidy()
        try:
            matches = match(CommitPoint(self.last.directory, self._manifest(), self.pending.manager.segments))
        except BaseException as error:
            raise Stopped(error) from None
        return self.pending.delete_matches(matches)

    def find(self, id: str) -> Held | None:
        """What is held of the document that has this id now."""
        if not self.pending.is_within_reach:
            self._flush_and_merge()
            self._tidy()
        return self.pending.find(id)

    def commit(self, metadata: dict[str, Any] | None = None) -> None:
        self._flush_and_merge()
        self._publish(metadata)
        self._tidy()

    def compact(self, segments: int, progress: Progress | None) -> None:
        if self.pending.manager.is_paused:
            raise Stopped(LockedIndexError(f"The writer of {self.last.path} is merging. Compact afterwards."))
        self._publish()
        try:
            self.pending.manager.compact(self.pending.schema, segments, progress)
            self._publish()
        finally:
            self._tidy()

    def finish_merges(self) -> None:
        self.pending.manager.advance_merges(self.pending.schema, wait=True)
        is_committed = self.pending.counts == self.committed and self.pending.is_flushed
        try:
            self._publish()
        except StorageError as error:
            if not (is_committed and is_out_of_room(error)):  # Else only merges are lost, to be done again.
                raise

    def report_failed_merge(self) -> None:
        failure, self.pending.manager.failure = self.pending.manager.failure, None
        if failure:
            failure.add_note("This happened in a merge. The commit itself succeeded.")
            raise failure

    def rollback(self) -> None:
        self.pending.close()
        self._begin()
        self._tidy()

    def release(self) -> None:
        """Drop what is not committed, and give up the lock."""
        self._is_released = True
        try:
            self.pending.close()
        finally:
            self._commits.close()

    def _begin(self) -> None:
        self.pending = Transaction(self.last, self._settings, self.committed, self._pause)

    def _flush(self) -> None:
        if not self.pending.is_flushed:
            self._commits.verify()  # Nothing is to be written beside a backup that has been copied in.
            self.pending.flush()

    def _flush_and_merge(self) -> None:
        self._flush()
        self.pending.manager.advance_merges(self.pending.schema)
        self._flush()  # What was added in a pause.

    def _publish(self, metadata: dict[str, Any] | None = None) -> None:
        self._flush()
        manifest = self._manifest() if metadata is None else replace(self._manifest(), metadata=metadata)
        try:
            check_searchable(manifest)
        except SchemaError as error:
            raise Stopped(error) from None
        self.pending.manager.save_deletes()
        self._commits.publish(manifest, self.pending.manager.segments)
        self.committed = self.pending.counts

    def _manifest(self) -> Manifest:
        """The next commit's, but for its segments."""
        manifest = self._settings.applied_to(self.last.manifest, self.pending.schema)
        needed = self.pending.manager.waiting.needed
        return manifest if needed == manifest.postponed_bytes else replace(manifest, postponed_bytes=needed)

    def _tidy(self) -> None:
        if not self._is_released:
            self._commits.clear_orphans(self.pending.files)
