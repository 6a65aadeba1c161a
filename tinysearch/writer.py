"""IndexWriter: adds, replaces and deletes documents, and commits them."""

import copy
import os
import warnings
import weakref
from collections.abc import Iterable, Mapping
from functools import partial
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tinysearch.analyzer import Analyzer
from tinysearch.dataframes import documents_of, is_table, tables_of
from tinysearch.errors import ClosedError
from tinysearch.ids import check_id
from tinysearch.parameters import check_setting
from tinysearch.schema import Schema
from tinysearch.segments.merge.policy import MergePolicy
from tinysearch.segments.progress import Progress, check_progress
from tinysearch.segments.write.committer import Committer
from tinysearch.segments.write.feeder import Feeder
from tinysearch.segments.write.guard import Guard
from tinysearch.segments.write.settings import Settings, check_metadata
from tinysearch.segments.write.transaction import Counts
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
        analyzer: str | Analyzer | None = None,
        similarity: Similarity | None = None,
        merge_policy: MergePolicy | None = DEFAULT_POLICY,
        lock_timeout: float = 5.0,
        threads: int = 2,
    ) -> None:
        settings = Settings.checked(schema, memory_mb, analyzer, similarity, merge_policy, threads)
        directory = directory_at(path)
        self.path = directory.path
        self._guard = Guard(self.path)
        self._closed = self._finished = False
        self._committer = Committer(directory, lock_timeout, settings, self._guard.pause)
        self._feeder = Feeder(self._guard, self._committer)
        _open_writers.add(self)

    @property
    def schema(self) -> Schema:
        """The fields so far, declared and inferred."""
        return MappingProxyType(self._committer.pending.schema)

    @property
    def metadata(self) -> dict[str, Any]:
        """What the last commit carries."""
        return copy.deepcopy(self._committer.last.metadata)

    @property
    def counts(self) -> Counts:
        """Since opening. Before a commit, a replacement may still count as added, and a delete not at all."""
        self._guard.check_thread()
        with self._guard.mutex:
            return self._committer.pending.counts

    def add(self, document: Mapping[str, Any]) -> None:
        """Add a document, in place of any with the same id."""
        self._feeder.add_each((document,))

    def add_many(self, documents: Iterable[Mapping[str, Any]] | Any) -> None:
        """Add each document of an iterable, or each row of a pandas data frame or of any Arrow stream."""
        if is_table(documents):
            self._feeder.add_tables(tables_of(documents))
        elif type(documents) is list or type(documents) is tuple:
            self._feeder.add_list(documents)
        else:
            self._feeder.add_each(documents_of(documents))

    def update(self, id: str | int, changes: Mapping[str, Any]) -> None:
        """Give some fields of a document, committed or not, new values. It is then as if added anew."""
        self._feeder.update(check_id(id), changes)

    def delete(self, id: str | int) -> None:
        """Delete the document with this id, if there is one."""
        self._feeder.delete(check_id(id))

    def delete_by_query(self, query: "str | Query | None" = None, *, filter: Any = None) -> int:
        """Delete every document that matches, committed or not. Return how many there were."""
        from tinysearch.search.matching import matching_documents

        match = partial(matching_documents, query=query, filter=filter)
        return self._guard.change(partial(self._committer.delete_matches, match))

    def commit(self, metadata: Mapping[str, Any] | None = None) -> None:
        """Make all changes durable and visible at once. `metadata` stays until a later commit gives other.

        After a StorageError the changes are still pending: commit again, or roll back.
        """
        checked = None if metadata is None else check_metadata(metadata)

        def commit() -> None:
            with self._guard:
                self._committer.commit(checked)
            self._committer.report_failed_merge()

        self._guard.run(commit)

    def compact(self, segments: int = 1, *, progress: Progress | None = None) -> None:
        """Commit, merge down to at most `segments` segments with no deleted documents, and commit that."""
        check_setting("segments", segments, 1, whole=True)
        check_progress(progress)
        self._guard.change(partial(self._committer.compact, segments, progress))

    def rollback(self) -> None:
        """Drop every change since the last commit. The writer stays open."""
        self._guard.run(self._rollback)

    def close(self) -> None:
        """Commit, wait for merges, and release the lock. If the commit fails, the writer stays open."""
        try:
            self._guard.run(self._close)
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
            self._guard.run(self._abandon)

    def __del__(self) -> None:
        # Committing here could publish half a batch, as after an exception.
        committer = getattr(self, "_committer", None)
        if committer and not self._closed and committer.pending.counts != committer.committed:
            advice = "Call commit() or close(), or use a with block."
            warnings.warn(f"The changes to {self.path} were never committed. {advice}", stacklevel=2)

    def __reduce__(self) -> tuple[Any, ...]:
        raise ClosedError(
            "A writer cannot go to another process. Send that process's documents here instead."
        )

    def _rollback(self) -> None:
        guard = self._guard
        if self._closed:
            raise ClosedError(guard.refusal)
        # Half-dropped changes must never be committed.
        guard.refusal = f"The writer of {self.path} was interrupted in a rollback. Call rollback() again."
        guard.rollbacks += 1
        self._committer.rollback()
        guard.refusal = None

    def _close(self) -> None:
        if self._closed:
            return
        if not self._guard.refusal:
            with self._guard:
                self._committer.commit()
        try:
            with self._guard:
                self._committer.finish_merges()
            self._finished = True
            self._committer.report_failed_merge()
        finally:
            self._abandon()

    def _abandon(self) -> None:
        """Drop what is not committed, and release the lock."""
        if self._closed:
            return
        self._closed, self._guard.refusal = True, f"The writer of {self.path} is closed. Open a new one."
        self._committer.release()


def _disown_writers() -> None:
    """A forked child has the writers' memory, but neither their threads nor the right to their files."""
    for writer in _open_writers:
        writer._closed, writer._guard = True, Guard(writer.path)
        writer._guard.refusal = (
            f"The writer of {writer.path} belongs to the parent process. Write from there."
        )
        writer._feeder = Feeder(writer._guard, writer._committer)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_writers)
