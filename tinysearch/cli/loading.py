"""Carries documents from files into an index, and counts what becomes of them."""

import contextlib
import gc
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

import tinysearch
from tinysearch.cli.fields import Definition
from tinysearch.cli.folders import Survey, survey
from tinysearch.cli.options import refuse_idle
from tinysearch.cli.output import counted, progress_bar, tell_notes
from tinysearch.cli.resuming import Checkpoint, commit_finished, digest_of, what_is_kept
from tinysearch.errors import DocumentError, IndexNotFoundError
from tinysearch.nesting import flattened
from tinysearch.schema import Date, Field, Float, Integer, Schema, Text
from tinysearch.sharding.root import shard_count
from tinysearch.sources import STDIN, Batch, Options, Source, read
from tinysearch.sources.files import file_fields, reconcile
from tinysearch.sources.options import DOCUMENTS
from tinysearch.writer import IndexWriter

if TYPE_CHECKING:
    from tinysearch import Searcher

SHOWN_NOTES = 20
PROBED_ROWS = range(1, 101)  # Past a file's end. Several, as a row may have been skipped or deleted.
OBJECTS_BETWEEN_COLLECTIONS = 100_000


@dataclass
class Job:
    index: Path
    paths: Sequence[Path]
    definition: Definition  # What this run declares.
    analyzer: str  # For new text fields.
    flagged: list[str]  # The fields that were named by a flag, where a typo is likely.
    options: Options
    prune: bool
    force: bool
    commit_every: int | None
    resume: bool
    memory_mb: int
    threads: int
    lock_timeout: float
    shards: int | None
    scheduler: str | None


@dataclass
class Summary:
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    binary: int = 0
    skipped: int = 0  # Bad records.
    deleted: int = 0
    documents: int = 0  # In the index afterwards.
    inferred: dict[str, Field] = field(default_factory=dict)


def load(job: Job) -> Summary:
    has_folder = any(path != STDIN and (path.is_dir() or not path.exists()) for path in job.paths)
    if not has_folder:
        refuse_idle(["include", "exclude", "no_ignore"], "without a folder")
    if job.prune and not (has_folder and job.options.format in (None, *DOCUMENTS)):
        raise click.UsageError("--prune is for folders of text files, and none was given.")
    found = survey(job.index, job.paths, job.options, job.prune, job.force)
    formats = set(map(job.options.format_of, found.files)) | ({"text"} if found.unchanged else set())
    if formats:
        refuse_idle(set.intersection(*map(job.options.idle_for, formats)), "on files of this format")
    if job.shards or shard_count(job.index):
        summary, schema = _load_shards(job, found)
    elif job.scheduler:
        raise click.UsageError("--scheduler is for a sharded index. Pass --shards too.")
    else:
        summary, schema = _load_single(job, found)
    summary.unchanged += len(found.unchanged)
    summary.inferred = {name: field for name, field in schema.items() if name not in job.options.schema}
    summary.documents = tinysearch.stats(job.index).documents
    return summary


def _load_single(job: Job, found: Survey) -> tuple[Summary, Schema]:
    given = job.definition
    writer = IndexWriter(
        job.index,
        file_fields(found.files, job.options, job.analyzer) | given.fields,
        analyzer=given.analyzer,
        similarity=given.similarity,
        memory_mb=job.memory_mb,
        threads=job.threads,
        lock_timeout=job.lock_timeout,
    )
    with writer, _rare_collections(), progress_bar("Indexing") as show:
        loader = Loader(job, found, writer, show)
        has_read_all = False
        try:
            loader.load_all()
            has_read_all = True
            commit_finished(writer)
        except (Exception, KeyboardInterrupt) as error:
            if job.commit_every:
                error.add_note(
                    what_is_kept(
                        writer, loader.at.inputs, has_read_all and loader.at.documents >= job.commit_every
                    )
                )
            raise
    summary = replace(loader.summary, **vars(writer.counts))
    return replace(summary, replaced=summary.replaced - loader.restamped), writer.schema


@contextlib.contextmanager
def _rare_collections() -> Iterator[None]:
    """A batch's rows hold no cycles and are soon freed, yet by default the collector walks each of them."""
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _load_shards(job: Job, found: Survey) -> tuple[Summary, Schema]:
    if job.commit_every or job.resume:
        flag = "--commit-every" if job.commit_every else "--resume"
        raise click.UsageError(f"A sharded index commits once, when every shard is built. Drop {flag}.")
    refuse_idle(["threads"], "on a sharded index, whose work goes to Dask")
    from tinysearch import distributed, sharding

    given = job.definition
    workers = min(job.shards or shard_count(job.index), os.cpu_count() or 1)
    cluster = distributed.connect(job.scheduler, workers=workers) if found.files else contextlib.nullcontext()
    with cluster as client, progress_bar("Building shards") as show:
        report = distributed.build(
            job.index,
            found.files,
            shards=job.shards,
            client=client,
            schema=given.fields,
            options=job.options,
            analyzer=given.analyzer,
            similarity=given.similarity,
            memory_mb=job.memory_mb,
            lock_timeout=job.lock_timeout,
            delete=found.gone,
            progress=show,
        )
    tell_notes(*report.notes[:SHOWN_NOTES])
    summary = Summary(
        report.added, report.replaced, report.unchanged, report.binary, report.skipped, report.deleted
    )
    with tinysearch.Searcher(job.index) as searcher:
        if dropped := list(_dropped_rows(_shrunk(report.rows, searcher), searcher)):
            summary.deleted += sharding.delete(job.index, dropped, lock_timeout=job.lock_timeout)
    return summary, report.schema


def _shrunk(rows: Mapping[str, int], searcher: "Searcher") -> dict[str, int]:
    """The files, with their numbers of rows, of which the index holds more."""
    return {
        prefix: count
        for prefix, count in rows.items()
        if any(f"{prefix}{count + step}" in searcher for step in PROBED_ROWS)
    }


def _dropped_rows(shrunk: Mapping[str, int], searcher: "Searcher") -> Iterator[str]:
    """When a file loses a row the rest move up, and its old last row would stay as a duplicate."""
    for id in searcher.ids() if shrunk else ():  # That takes long in a large index.
        prefix, colon, row = id.rpartition(":")
        if prefix + colon in shrunk and row.isdecimal() and int(row) > shrunk[prefix + colon]:
            yield id


def _with_flag(error: DocumentError) -> str:
    """The writer's message, with the flag that does what it advises."""
    match error.expected:
        case None:
            return str(error)
        case Date():
            return f"{error.problem} Fix the row, or pass --date-format or --text {error.field}."
        case Text():
            return f"{error.problem} Fix the row or pass --stored {error.field}."
        case _:
            return f"{error.problem} Fix the row or pass --text {error.field}."


def _size(path: Path) -> int:
    return os.path.getsize(path) if path != STDIN and os.path.isfile(path) else 0


class Loader:
    """Feeds one writer. It holds the lock, so `before` is the index as this run found it."""

    def __init__(self, job: Job, found: Survey, writer: IndexWriter, show: Callable[..., None]) -> None:
        self.job, self.writer, self.show, self.total = job, writer, show, sum(map(_size, found.files))
        self.summary, self.gone, self.options = Summary(), found.gone, job.options
        self.before: Searcher | None = None
        with contextlib.suppress(IndexNotFoundError):
            self.before = tinysearch.Searcher(job.index) if found.files else None
        self.unseen = set(job.flagged)
        self.files = found.files
        record_files = [path for path in self.files if self._holds_records(path)]
        is_resumable = job.commit_every or job.resume
        self.at = Checkpoint.starting(
            writer, digest_of(job.paths, record_files) if is_resumable else "", job.resume
        )
        self.bytes_done = self.notes_told = self.restamped = 0

    def load_all(self) -> None:
        done = self.at.files
        for path in self.files:
            if done and self._holds_records(path):
                done, self.total = done - 1, self.total - _size(path)
            else:
                self.load(path)
        self.finish()

    def load(self, path: Path) -> None:
        at, holds_records = self.at, self._holds_records(path)
        schema = at.schema_to_read_by(self.writer.schema) if holds_records else self.writer.schema
        if self.options.schema != schema:
            self.options = replace(self.options, schema=dict(schema))
        source, passed = read(path, self.options), 0
        for batch in source.batches():
            self.unseen = {
                name for name in self.unseen if not any(name in flattened(doc) for doc in batch.documents)
            }
            if holds_records:
                self._feed(source, batch, at.records - passed)
                passed += len(batch.documents)
            else:
                self._feed_file(source, batch)
            self._tell_notes(source)
            self.show(self.bytes_done + source.bytes_read, self.total, counted(at.documents, "document"))
        self._tell_notes(source)
        self.bytes_done += source.bytes_read
        self.summary.skipped += source.skipped
        self.summary.binary += source.is_binary
        if holds_records:
            at.files, at.records = at.files + 1, 0
            at.rows |= {} if self.before is None else _shrunk(source.rows, self.before)

    def finish(self) -> None:
        for id in self.gone:
            self.writer.delete(id)
        if self.before is not None:
            with self.before:
                for id in _dropped_rows(self.at.rows, self.before):
                    self.writer.delete(id)
        if self.notes_told > SHOWN_NOTES:
            tell_notes(f"and {self.notes_told - SHOWN_NOTES:,} more like these.")
        for name in sorted(self.unseen) if self.at.documents and not self.job.resume else ():
            tell_notes(f'no document has the field "{name}". Check its spelling.')
        kinds = set(map(type, self.writer.schema.values()))
        if self.at.documents and self.job.options.date_format and Date not in kinds:
            tell_notes("no field holds dates, so --date-format had no effect. Name one with --date.")
        if self.at.documents and self.job.options.decimal and not kinds & {Integer, Float}:
            tell_notes("no field holds numbers, so --decimal had no effect. Name one with --float.")

    def _holds_records(self, path: Path) -> bool:
        return self.options.format_of(path) not in DOCUMENTS

    def _feed_file(self, source: Source, batch: Batch) -> None:
        [document] = batch.documents
        held = (self.before and self.before.get(document["id"])) or {}
        is_same = reconcile(document, held)
        self.summary.unchanged += is_same
        if held != document:
            self.restamped += is_same
            self._feed(source, batch)

    def _feed(self, source: Source, batch: Batch, start: int = 0) -> None:
        """Add the batch in runs that end where a commit is due, or at a document that the writer refuses."""
        every, at = self.job.commit_every, self.at
        while start < len(batch.documents):
            run = batch.documents[start : start + every - at.documents % every if every else None]
            try:
                self.writer.add_many(run)
                taken = added = len(run)
            except DocumentError as error:
                added = error.place or 0
                source.refuse(batch.lines[start + added], _with_flag(error))
                taken = added + 1
            start, at.documents = start + taken, at.documents + added
            at.records += 0 if source.format in DOCUMENTS else taken
            if every and added and at.documents % every == 0:
                at.commit(self.writer)

    def _tell_notes(self, source: Source) -> None:
        for note in source.notes:
            self.notes_told += 1
            if self.notes_told <= SHOWN_NOTES:
                tell_notes(note)
        source.notes.clear()
