"""IndexWriter: adds, replaces and deletes documents, and commits them."""

import contextlib
import copy
import os
import threading
import warnings
import weakref
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Self

from tinysearch.analysis import get_analyzer
from tinysearch.codec.records import packer, storable, unpack
from tinysearch.dataframes import documents_of
from tinysearch.errors import ClosedError, DocumentError, QueryError, SchemaError, StorageError
from tinysearch.ids import check_id
from tinysearch.parameters import check_setting
from tinysearch.schema import Schema, amend_schema
from tinysearch.segments.commit_point import CommitPoint
from tinysearch.segments.commits import Commits
from tinysearch.segments.manifest import Manifest
from tinysearch.segments.merge.manager import Progress, SegmentManager
from tinysearch.segments.merge.policy import MB, MergePolicy
from tinysearch.segments.segment import from_bitmap
from tinysearch.segments.write.intake import Intake
from tinysearch.segments.write.transaction import Counts, Transaction
from tinysearch.similarity import Similarity
from tinysearch.store.directory import Directory, Path

if TYPE_CHECKING:
    from tinysearch.search.queries.base import Query

DEFAULT_POLICY = MergePolicy()
DELETES_AT_A_TIME = 1024  # Between looks at the memory in use.
METADATA_BYTES = 1 << 20

_open_writers: "weakref.WeakSet[IndexWriter]" = weakref.WeakSet()


class IndexWriter:
    """Creates or opens the index at `path`, and holds its lock until closed. Threads may share it.

    `schema` declares fields; others are inferred, text ones with `analyzer`. `similarity` becomes the
    index's default. `merge_policy=None` turns merging off, and `threads=1` does all work in the caller's
    thread.
    """

    def __init__(
        self,
        path: Path,
        schema: Schema | None = None,
        *,
        memory_mb: float = 256,
        analyzer: str | None = None,
        similarity: Similarity | None = None,
        merge_policy: MergePolicy | None = DEFAULT_POLICY,
        lock_timeout: float = 5.0,
        threads: int = 2,
    ) -> None:
        check_setting("memory_mb", memory_mb, 0.001, 1e9)
        check_setting("lock_timeout", lock_timeout, 0)
        check_setting("threads", threads, 1, whole=True)
        if not isinstance(similarity, Similarity | None):
            raise SchemaError(f"similarity must be a BM25 or a TfIdf, got {similarity!r}.")
        if not isinstance(merge_policy, MergePolicy | None):
            raise SchemaError(f"merge_policy must be a MergePolicy or None, got {merge_policy!r}.")
        if analyzer is not None:
            get_analyzer(analyzer)
        self._declared = amend_schema({}, {} if schema is None else schema)
        self._analyzer, self._similarity = analyzer, similarity
        self._memory, self._policy, self._threaded = int(memory_mb * MB), merge_policy, threads > 1
        self._mutex = threading.RLock()
        self._refusal: str | None = None  # Why it takes no more changes.
        self._committed_counts = Counts()
        self._directory = Directory(path)
        self.path = self._directory.path
        self._commits = Commits(self._directory, lock_timeout)
        self._closed = False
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
        with self._mutex:
            return self._pending.counts

    @property
    def manifest(self) -> bytes:
        """The last commit's manifest, as it lies on disk."""
        return self._commits.last.encoded

    def add(self, document: Mapping[str, Any]) -> None:
        """Add a document, in place of any with the same id."""
        self._add_each((document,))

    def add_many(self, documents: Iterable[Mapping[str, Any]] | Any) -> None:
        """Add each document of an iterable, or each row of a pandas data frame or an Arrow table."""
        self._add_each(documents_of(documents))

    def delete(self, id: str | int) -> None:
        """Delete the document with this id, if there is one."""
        id = check_id(id)
        with self._changing():
            builder = self._pending.builder
            builder.delete(id)
            if len(builder.updates.deletes) % DELETES_AT_A_TIME == 0 and builder.bytes_used >= self._memory:
                self._make_room()

    def delete_by_query(self, query: "str | Query | None" = None, *, filter: Any = None) -> int:
        """Delete every document that matches, committed or not. Return how many there were."""
        from tinysearch.search.matching import matching_documents
        from tinysearch.search.queries.base import MatchAll

        if query is None and not filter:
            raise QueryError(
                "delete_by_query needs a query or a filter. To delete everything, pass MatchAll()."
            )
        with self._mutex:
            with self._changing():
                self._pending.flush()
            snapshot = self._snapshot(self._commits.last.metadata)
            matches = matching_documents(snapshot, MatchAll() if query is None else query, filter)
            with self._changing():
                remaining = [
                    segment.without(from_bitmap(bitmap))
                    for segment, bitmap in zip(snapshot.segments, matches, strict=True)
                ]
                deleted = self._pending.working.replace(remaining)
                self._pending.settled = self._pending.settled.plus(deleted=deleted)
            return deleted

    def commit(self, metadata: Mapping[str, Any] | None = None) -> None:
        """Make all changes durable and visible at once. `metadata` stays until a later commit gives other.

        After a StorageError the changes are still pending: commit again, or roll back.
        """
        checked = None if metadata is None else _check_metadata(metadata)
        with self._mutex:
            with self._changing():
                self._commit(checked)
            self._report_failed_merge()

    def compact(self, segments: int = 1, *, progress: Progress | None = None) -> None:
        """Commit, merge down to at most `segments` segments with no deleted documents, and commit that."""
        check_setting("segments", segments, 1, whole=True)
        with self._changing():
            self._pending.flush()
            self._publish(None)
            try:
                self._pending.working.compact(self._pending.schema, segments, progress)
                self._publish(None)
            finally:
                self._tidy()

    def rollback(self) -> None:
        """Drop every change since the last commit. The writer stays open."""
        with self._mutex:
            if self._closed:
                raise ClosedError(self._refusal)
            # Half-dropped changes must never be committed.
            self._refusal = f"The writer of {self.path} was interrupted in a rollback. Call rollback() again."
            self._pending.close()
            self._begin()
            self._refusal = None
            self._tidy()

    def close(self) -> None:
        """Commit, wait for merges, and release the lock. If the commit fails, the writer stays open."""
        with self._mutex:
            if self._closed:
                return
            if not self._refusal:
                with self._changing():
                    self._commit(None)
            try:
                with self._changing():
                    self._pending.working.advance_merges(self._pending.schema, wait=True)
                    self._publish(None)
                self._report_failed_merge()
            finally:
                self._abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        try:
            if error is None:
                self.close()
        finally:
            self._abandon()

    def __del__(self) -> None:
        # Committing here could publish half a batch, as after an exception.
        if hasattr(self, "_pending") and not self._closed and self._pending.counts != self._committed_counts:
            advice = "Call commit() or close(), or use a with block."
            warnings.warn(f"The changes to {self.path} were never committed. {advice}", stacklevel=2)

    def __reduce__(self) -> tuple[Any, ...]:
        raise ClosedError(
            "A writer cannot go to another process. Send that process's documents here instead."
        )

    def _begin(self) -> None:
        last = self._commits.last
        intake = Intake(amend_schema(last.schema, self._declared), self._analyzer or last.manifest.analyzer)
        working = SegmentManager(self._directory, last.segments, self._policy, self._threaded)
        self._pending = Transaction(
            self._directory, working, intake, self._memory, self._threaded, self._committed_counts
        )

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        """Every step can be tried again after a StorageError. After anything else, its state is unknown."""
        with self._mutex:
            if self._refusal:
                raise ClosedError(self._refusal)
            try:
                yield
            except StorageError:
                raise
            except BaseException as error:
                self._refusal = (
                    f"The writer of {self.path} was interrupted by {type(error).__name__} in the middle of a "
                    "change. Call rollback(), then repeat the changes since the last commit."
                )
                raise

    def _add_each(self, documents: Iterable[Mapping[str, Any]]) -> None:
        # The mutex is free between documents, since a feed may block. `with` would take twice as long.
        acquire, release = self._mutex.acquire, self._mutex.release
        for document in documents:
            try:
                acquire()
                if self._refusal:
                    raise ClosedError(self._refusal)
                pending = self._pending
                if pending.intake.add(document, pending.builder.batch) >= pending.batch_bytes:
                    self._make_room()
            finally:
                release()

    def _make_room(self) -> None:
        with self._changing():
            if self._pending.make_room():
                self._pending.working.advance_merges(self._pending.schema)
                self._tidy()

    def _commit(self, metadata: dict[str, Any] | None) -> None:
        self._pending.flush()
        self._pending.working.advance_merges(self._pending.schema)
        self._publish(metadata)
        self._tidy()

    def _publish(self, metadata: dict[str, Any] | None) -> None:
        working, last = self._pending.working, self._commits.last
        for i, segment in enumerate(working.segments):
            working.segments[i] = segment.saved(self._directory)
        self._commits.publish(self._snapshot(last.metadata if metadata is None else metadata))
        self._committed_counts = self._pending.counts

    def _snapshot(self, metadata: dict[str, Any]) -> CommitPoint:
        last, segments = self._commits.last.manifest, list(self._pending.working.segments)
        entries = tuple(segment.entry for segment in segments)
        analyzer, similarity = self._analyzer or last.analyzer, self._similarity or last.similarity
        manifest = Manifest(last.generation, entries, self._pending.schema, analyzer, similarity, metadata)
        return CommitPoint(self.path, manifest, segments)

    def _tidy(self) -> None:
        with contextlib.suppress(StorageError):  # Orphans do no harm, and the next commit tries again.
            self._commits.clear_orphans(self._pending.files)

    def _report_failed_merge(self) -> None:
        failure, self._pending.working.failure = self._pending.working.failure, None
        if failure:
            failure.add_note("This happened in a merge. The commit itself succeeded.")
            raise failure

    def _abandon(self) -> None:
        """Drop what is not committed, and release the lock."""
        with self._mutex:
            if self._closed:
                return
            self._closed, self._refusal = True, f"The writer of {self.path} is closed. Open a new one."
            try:
                self._pending.close()
            finally:
                self._commits.release()


def _check_metadata(metadata: Mapping[str, Any]) -> dict[str, Any]:
    try:
        if not isinstance(metadata, Mapping):
            raise ValueError(f"is a {type(metadata).__name__}")
        packed = packer()(storable(metadata))
        if len(packed) > METADATA_BYTES:
            raise ValueError(f"takes more than {METADATA_BYTES:,} bytes")
    except ValueError as error:
        raise DocumentError(f"The commit's metadata {error}. Pass a small dict of plain values.") from None
    checked: dict[str, Any] = unpack(packed)
    return checked


def _disown_writers() -> None:
    """A forked child has the writers' memory, but neither their threads nor the right to their files."""
    for writer in _open_writers:
        writer._mutex = threading.RLock()
        writer._closed = True
        writer._refusal = f"The writer of {writer.path} belongs to the parent process. Write from there."


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown_writers)
