"""IndexWriter: adds, replaces and deletes documents, and commits them."""

import copy
import os
import threading
import warnings
import weakref
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tinysearch.codec.records import storable
from tinysearch.dataframes import documents_of
from tinysearch.errors import ClosedError, LockedIndexError, QueryError, SchemaError
from tinysearch.ids import check_id
from tinysearch.parameters import check_setting
from tinysearch.schema import Schema
from tinysearch.segments.commit_point import CommitPoint
from tinysearch.segments.commits import Commits, check_searchable
from tinysearch.segments.manifest import Manifest
from tinysearch.segments.merge.manager import Progress
from tinysearch.segments.merge.policy import MergePolicy
from tinysearch.segments.workers import this_thread
from tinysearch.segments.write.guard import Guard, Stopped
from tinysearch.segments.write.intake import Batch
from tinysearch.segments.write.settings import Settings, check_metadata, check_progress
from tinysearch.segments.write.transaction import Counts, Transaction
from tinysearch.similarity import Similarity
from tinysearch.store.directory import Location
from tinysearch.store.locations import directory_at

if TYPE_CHECKING:
    from tinysearch.search.queries.base import Query

T = TypeVar("T")

DEFAULT_POLICY = MergePolicy()

_open_writers: "weakref.WeakSet[IndexWriter]" = weakref.WeakSet()


class IndexWriter:
    """Creates or opens the index at `path`, and holds its lock until closed. Threads may share it.

    `schema` declares fields; others are inferred, text ones with `analyzer`. `similarity` becomes the
    index's default. `merge_policy=None` turns merging off, and `threads=1` does all work in the caller's
    thread. Signal handlers, progress callbacks and the iterable of `add_many` may call the writer.
    """

    def __init__(
        self,
        path: Location,
        schema: Schema | None = None,
        *,
        memory_mb: float = 256,
        analyzer: str | None = None,
        similarity: Similarity | None = None,
        merge_policy: MergePolicy | None = DEFAULT_POLICY,
        lock_timeout: float = 5.0,
        threads: int = 2,
    ) -> None:
        self._settings = Settings.checked(schema, memory_mb, analyzer, similarity, merge_policy, threads)
        check_setting("lock_timeout", lock_timeout, 0)
        directory = directory_at(path)
        self.path = directory.path
        self._guard = Guard(self.path)
        self._filling: Batch | None = None  # While an add or a delete is buffered, which bypasses the guard.
        self._committed_counts = Counts()
        self._closed = self._finished = False
        self._commits = Commits(directory, lock_timeout)
        try:
            self._begin()
        except BaseException:
            self._commits.release()
            raise
        _open_writers.add(self)

    @property
    def schema(self) -> Schema:
        """The fields so far, declared and inferred."""
        return MappingProxyType(self._pending.schema)

    @property
    def metadata(self) -> dict[str, Any]:
        """What the last commit carries."""
        return copy.deepcopy(self._commits.last.metadata)

    @property
    def counts(self) -> Counts:
        """Since opening. Before a commit, a replacement may still count as added, and a delete not at all."""
        self._guard.check_thread()
        with self._guard.mutex:
            return self._pending.counts

    def add(self, document: Mapping[str, Any]) -> None:
        """Add a document, in place of any with the same id."""
        self._add_each((document,))

    def add_many(self, documents: Iterable[Mapping[str, Any]] | Any) -> None:
        """Add each document of an iterable, or each row of a pandas data frame or an Arrow table."""
        self._add_each(documents_of(documents))

    def delete(self, id: str | int) -> None:
        """Delete the document with this id, if there is one."""
        id, guard = check_id(id), self._guard
        guard.check_thread()
        with guard.mutex:
            if guard.busy or self._filling:
                self._run(guard.check_usable)
            try:
                batch = self._filling = self._pending.builder.batch
                guard.check_usable()
                is_full = self._pending.delete(id)
                was_interrupted = self._filling is not batch
            finally:
                self._filling = None
            if was_interrupted:  # It may have gone to a segment that a handler has committed since.
                self.delete(id)
            elif is_full:
                self._change(self._make_room)

    def delete_by_query(self, query: "str | Query | None" = None, *, filter: Any = None) -> int:
        """Delete every document that matches, committed or not. Return how many there were."""
        from tinysearch.search.matching import matching_documents
        from tinysearch.search.queries.base import MatchAll

        if query is None and not filter:
            raise QueryError(
                "delete_by_query needs a query or a filter. To delete everything, pass MatchAll()."
            )

        def delete_matches() -> int:
            with self._guard:
                self._flush_and_merge()
            commit = CommitPoint(self._commits.directory, self._manifest(), self._pending.manager.segments)
            matches = matching_documents(commit, MatchAll() if query is None else query, filter)
            with self._guard:
                self._tidy()
                return self._pending.delete_matches(matches)

        return self._run(delete_matches)

    def commit(self, metadata: Mapping[str, Any] | None = None) -> None:
        """Make all changes durable and visible at once. `metadata` stays until a later commit gives other.

        After a StorageError the changes are still pending: commit again, or roll back.
        """
        checked = None if metadata is None else check_metadata(metadata)

        def commit() -> None:
            with self._guard:
                self._commit(checked)
            self._report_failed_merge()

        self._run(commit)

    def compact(self, segments: int = 1, *, progress: Progress | None = None) -> None:
        """Commit, merge down to at most `segments` segments with no deleted documents, and commit that."""
        check_setting("segments", segments, 1, whole=True)
        check_progress(progress)
        self._change(partial(self._compact, segments, progress))

    def rollback(self) -> None:
        """Drop every change since the last commit. The writer stays open."""
        self._run(self._rollback)

    def close(self) -> None:
        """Commit, wait for merges, and release the lock. If the commit fails, the writer stays open."""
        try:
            self._run(self._close)
        except ClosedError:
            if not self._finished:  # Or a signal handler has closed it meanwhile, which is as good.
                raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self.close()
        finally:
            self._run(self._abandon)

    def __del__(self) -> None:
        # Committing here could publish half a batch, as after an exception.
        if hasattr(self, "_pending") and not self._closed and self._pending.counts != self._committed_counts:
            advice = "Call commit() or close(), or use a with block."
            warnings.warn(f"The changes to {self.path} were never committed. {advice}", stacklevel=2)

    def __reduce__(self) -> tuple[Any, ...]:
        raise ClosedError(
            "A writer cannot go to another process. Send that process's documents here instead."
        )

    def _add_each(self, documents: Iterable[Mapping[str, Any]]) -> None:
        """Holding signals would cost more than a document. So a handler may find one half added: `_run` then
        sets the batch aside, and the document is added again here.
        """
        guard = self._guard
        if this_thread.is_worker:
            guard.check_thread()
        # The mutex is free between documents, since a feed may block. `with` would take twice as long.
        acquire, release = guard.mutex.acquire, guard.mutex.release
        for document in documents:
            try:
                acquire()
                if guard.busy or self._filling is not None:
                    self._run(guard.check_usable)
                try:
                    batch = self._filling = self._pending.builder.batch
                    if guard.refusal:
                        raise ClosedError(guard.refusal)
                    is_full = self._pending.intake.add(document, batch) >= self._batch_bytes
                    was_interrupted = self._filling is not batch
                finally:
                    self._filling = None
                if was_interrupted and batch.ids:
                    self.add(storable(document))  # In plain values, whose reading cannot call the writer.
                elif is_full:
                    self._change(self._make_room)
            finally:
                release()

    def _run(self, call: Callable[[], T]) -> T:
        """Every call but the buffering of an add or a delete goes through here."""

        def alone() -> T:
            interrupted, self._filling = self._filling, None
            if interrupted and not self._guard.refusal:
                with self._guard:
                    self._pending.set_batch_aside()
            return call()

        return self._guard.run(alone)

    def _change(self, change: Callable[[], None]) -> None:
        def guarded() -> None:
            with self._guard:
                change()

        self._run(guarded)

    def _begin(self) -> None:
        last, counts = self._commits.last, self._committed_counts
        self._pending = Transaction(last, self._settings, counts, self._guard.pause)
        self._batch_bytes = self._pending.batch_bytes

    def _make_room(self) -> None:
        if self._pending.make_room():
            self._pending.manager.advance_merges(self._pending.schema)
            self._tidy()

    def _flush(self) -> None:
        if not self._pending.is_flushed:
            self._commits.verify()  # Nothing is to be written beside a backup that has been copied in.
            self._pending.flush()

    def _flush_and_merge(self) -> None:
        self._flush()
        self._pending.manager.advance_merges(self._pending.schema)
        self._flush()  # What was added in a pause.

    def _commit(self, metadata: dict[str, Any] | None) -> None:
        self._flush_and_merge()
        self._publish(metadata)
        self._tidy()

    def _compact(self, segments: int, progress: Progress | None) -> None:
        if self._pending.manager.is_paused:
            raise Stopped(LockedIndexError(f"The writer of {self.path} is merging. Compact when it is done."))
        self._publish(None)
        try:
            self._pending.manager.compact(self._pending.schema, segments, progress)
            self._publish(None)
        finally:
            self._tidy()

    def _publish(self, metadata: dict[str, Any] | None) -> None:
        self._flush()
        manifest = self._manifest() if metadata is None else replace(self._manifest(), metadata=metadata)
        try:
            check_searchable(manifest)
        except SchemaError as error:
            raise Stopped(error) from None
        self._pending.manager.save_deletes()
        self._commits.publish(manifest, self._pending.manager.segments)
        self._committed_counts = self._pending.counts

    def _manifest(self) -> Manifest:
        """The next commit's, but for its segments."""
        return self._settings.applied_to(self._commits.last.manifest, self._pending.schema)

    def _tidy(self) -> None:
        if not self._closed:
            self._commits.clear_orphans(self._pending.files)

    def _report_failed_merge(self) -> None:
        failure, self._pending.manager.failure = self._pending.manager.failure, None
        if failure:
            failure.add_note("This happened in a merge. The commit itself succeeded.")
            raise failure

    def _rollback(self) -> None:
        guard = self._guard
        if self._closed:
            raise ClosedError(guard.refusal)
        # Half-dropped changes must never be committed.
        guard.refusal = f"The writer of {self.path} was interrupted in a rollback. Call rollback() again."
        guard.rollbacks += 1
        self._pending.close()
        self._begin()
        guard.refusal = None
        self._tidy()

    def _close(self) -> None:
        if self._closed:
            return
        if not self._guard.refusal:
            with self._guard:
                self._commit(None)
        try:
            with self._guard:
                self._pending.manager.advance_merges(self._pending.schema, wait=True)
                self._publish(None)
            self._finished = True
            self._report_failed_merge()
        finally:
            self._abandon()

    def _abandon(self) -> None:
        """Drop what is not committed, and release the lock."""
        if self._closed:
            return
        self._closed, self._guard.refusal = True, f"The writer of {self.path} is closed. Open a new one."
        try:
            self._pending.close()
        finally:
            self._commits.release()


def _disown_writers() -> None:
    """A forked child has the writers' memory, but neither their threads nor the right to their files."""
    for writer in _open_writers:
        writer._closed, guard = True, writer._guard
        guard.mutex, guard.busy = threading.RLock(), False
        guard.refusal = f"The writer of {writer.path} belongs to the parent process. Write from there."


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_writers)
