"""Carries documents from files into an index, and counts what becomes of them."""

import contextlib
import gc
import operator
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

import tinysearch
from tinysearch.cli.fields import Definition
from tinysearch.cli.options import refuse_idle
from tinysearch.cli.output import counted, progress_bar, tell_notes
from tinysearch.errors import DocumentError, IndexNotFoundError, InputError
from tinysearch.schema import Date, Field, Float, Integer, Schema, Text
from tinysearch.sharding.root import shard_count
from tinysearch.sources import STDIN, Batch, Options, Source, pieces, read
from tinysearch.sources.folders import emptied, vanished
from tinysearch.sources.options import format_of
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
    flagged: list[str]  # The fields that were named by a flag, where a typo is likely.
    options: Options
    prune: bool
    force: bool
    commit_every: int | None
    memory_mb: int
    threads: int
    lock_timeout: float
    shards: int | None
    scheduler: str | None

    @property
    def folders(self) -> list[Path]:
        return [path for path in self.paths if path != STDIN and path.is_dir()]


@dataclass
class Summary:
    added: int = 0
    replaced: int = 0
    unchanged: int = 0
    skipped: int = 0  # Bad records.
    deleted: int = 0
    documents: int = 0  # In the index afterwards.
    inferred: dict[str, Field] = field(default_factory=dict)


def load(job: Job) -> Summary:
    notes: list[str] = []
    files = pieces(job.paths, job.options, notes.append)
    if job.prune and not (job.folders and job.options.format in (None, "text")):
        raise click.UsageError("--prune is for folders of text files, and none was given.")
    if notes and not files and not job.prune:
        raise InputError(f"There are no text files to index. {notes[0]}")
    if formats := {job.options.format or format_of(path) for path in files}:
        refuse_idle(set.intersection(*map(job.options.idle_for, formats)), "on files of this format")
    tell_notes(*notes)
    if job.shards or shard_count(job.index):
        summary, schema = _load_shards(job, files)
    elif job.scheduler:
        raise click.UsageError("--scheduler is for a sharded index. Pass --shards too.")
    else:
        summary, schema = _load_single(job, files)
    summary.inferred = {name: field for name, field in schema.items() if name not in job.options.schema}
    summary.documents = tinysearch.stats(job.index).documents
    return summary


def _load_single(job: Job, files: list[Path]) -> tuple[Summary, Schema]:
    given = job.definition
    writer = IndexWriter(
        job.index,
        given.fields,
        analyzer=given.analyzer,
        similarity=given.similarity,
        memory_mb=job.memory_mb,
        threads=job.threads,
        lock_timeout=job.lock_timeout,
    )
    with writer, _rare_collections(), progress_bar("Indexing") as show:
        loader = Loader(job, files, writer, show)
        for path in files:
            loader.load(path)
        loader.finish()
    return replace(loader.summary, **vars(writer.counts)), writer.schema


@contextlib.contextmanager
def _rare_collections() -> Iterator[None]:
    """A batch's rows hold no cycles and are soon freed, yet by default the collector walks each of them."""
    thresholds = gc.get_threshold()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _load_shards(job: Job, files: list[Path]) -> tuple[Summary, Schema]:
    if job.commit_every:
        raise click.UsageError(
            "A sharded index commits once, when every shard is built. Drop --commit-every."
        )
    refuse_idle(["threads"], "on a sharded index, whose work goes to Dask")
    from tinysearch import distributed, sharding

    given = job.definition
    gone: list[str] = []
    if job.folders and shard_count(job.index):
        with tinysearch.Searcher(job.index) as searcher:
            gone += _pruned(job, files, searcher)
    workers = min(job.shards or shard_count(job.index), os.cpu_count() or 1)
    with distributed.connect(job.scheduler, workers=workers) as client, progress_bar("Building shards"):
        report = distributed.build(
            job.index,
            files,
            shards=job.shards,
            client=client,
            schema=given.fields,
            options=job.options,
            analyzer=given.analyzer,
            similarity=given.similarity,
            memory_mb=job.memory_mb,
            lock_timeout=job.lock_timeout,
            delete=gone,
        )
    tell_notes(*report.notes[:SHOWN_NOTES])
    summary = Summary(report.added, report.replaced, skipped=report.skipped, deleted=report.deleted)
    with tinysearch.Searcher(job.index) as searcher:
        if dropped := list(_dropped_rows(report.rows, searcher)):
            summary.deleted += sharding.delete(job.index, dropped)
    return summary, report.schema


def _pruned(job: Job, files: list[Path], searcher: "Searcher") -> list[str]:
    """The ids of files that have left the folders, if they are to go. If not, a note says that they stay."""
    gone: list[str] = []
    with contextlib.nullcontext() if job.prune else contextlib.suppress(OSError):
        for folder in job.folders:
            gone += vanished(folder, searcher.ids(), job.options)
    if job.prune and gone and not job.force and (place := emptied(gone, files)):
        raise InputError(
            f"{place} has no files to index any more, as if a drive were not mounted. Nothing was changed.",
            advice=f"Mount it, or pass --force to delete {counted(len(gone), 'document')}.",
            path=place,
        )
    if job.prune or not gone:
        return gone
    tell_notes(f"the index still has {counted(len(gone), 'deleted file')}, such as {gone[0]}. Pass --prune.")
    return []


def _dropped_rows(rows: Mapping[str, int], searcher: "Searcher") -> Iterator[str]:
    """When a file loses a row the rest move up, and its old last row would stay as a duplicate."""
    # Listing every id takes long in a large index, so look first for a sign that a file has shrunk.
    if any(f"{prefix}{count + step}" in searcher for prefix, count in rows.items() for step in PROBED_ROWS):
        for id in searcher.ids():
            prefix, colon, row = id.rpartition(":")
            if prefix + colon in rows and row.isdecimal() and int(row) > rows[prefix + colon]:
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

    def __init__(self, job: Job, files: list[Path], writer: IndexWriter, show: Callable[..., None]) -> None:
        self.job, self.writer, self.show, self.total = job, writer, show, sum(map(_size, files))
        self.summary = Summary()
        self.before: Searcher | None = None
        with contextlib.suppress(IndexNotFoundError):
            self.before = tinysearch.Searcher(job.index)
        self.gone = [] if self.before is None else _pruned(job, files, self.before)
        self.unseen = set(job.flagged)
        self.rows: dict[str, int] = {}  # For each file whose ids are row numbers: how many rows it has now.
        self.fed = self.bytes_done = self.notes_told = 0

    def load(self, path: Path) -> None:
        source = read(path, replace(self.job.options, schema=dict(self.writer.schema)))
        for batch in source.batches():
            self.unseen = {name for name in self.unseen if not any(name in doc for doc in batch.documents)}
            if source.format == "text" and self._is_unchanged(batch):
                self.summary.unchanged += 1
            else:
                self._feed(source, batch)
            self._tell_notes(source)
            self.show(self.bytes_done + source.bytes_read, self.total, counted(self.fed, "document"))
        self._tell_notes(source)
        self.bytes_done += source.bytes_read
        self.summary.skipped += source.skipped
        if source.numbers_rows:
            self.rows[source.row_prefix] = source.records

    def finish(self) -> None:
        if self.before is not None:
            with self.before:
                for id in (*self.gone, *_dropped_rows(self.rows, self.before)):
                    self.writer.delete(id)
        for name in sorted(self.unseen) if self.fed else ():
            tell_notes(f'no document has the field "{name}". Check its spelling.')
        kinds = set(map(type, self.writer.schema.values()))
        if self.fed and self.job.options.date_format and Date not in kinds:
            tell_notes("no field holds dates, so --date-format had no effect. Name one with --date.")
        if self.fed and self.job.options.decimal and not kinds & {Integer, Float}:
            tell_notes("no field holds numbers, so --decimal had no effect. Name one with --float.")

    def _is_unchanged(self, batch: Batch) -> bool:
        [document] = batch.documents
        return self.before is not None and self.before.get(document["id"]) == document

    def _feed(self, source: Source, batch: Batch) -> None:
        """Add the batch in runs that end where a commit is due, or at a document that the writer refuses."""
        every, start = self.job.commit_every, 0
        while start < len(batch.documents):
            run = batch.documents[start : start + every - self.fed % every if every else None]
            remaining = iter(run)
            try:
                self.writer.add_many(remaining)
            except DocumentError as error:
                added = len(run) - operator.length_hint(remaining) - 1
                source.refuse(batch.lines[start + added], _with_flag(error))
                start, self.fed = start + added + 1, self.fed + added
                continue
            start, self.fed = start + len(run), self.fed + len(run)
            if every and self.fed % every == 0:
                self.writer.commit()

    def _tell_notes(self, source: Source) -> None:
        for note in source.notes:
            self.notes_told += 1
            if self.notes_told <= SHOWN_NOTES:
                tell_notes(note)
        source.notes.clear()
