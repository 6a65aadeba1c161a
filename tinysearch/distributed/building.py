"""Builds or updates all shards at once: route the input by id, index each shard's share, then publish."""

import dataclasses
import itertools
import os
import pathlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import dask
from distributed import Client

from tinysearch import limits, sources
from tinysearch.analysis import get_analyzer
from tinysearch.analyzer import Analyzer
from tinysearch.distributed.cluster import client_or_default, gather, run_each
from tinysearch.distributed.routing import Router, Spool
from tinysearch.distributed.spools import Block
from tinysearch.errors import DocumentError, InputError, SchemaError
from tinysearch.maintenance import stats
from tinysearch.parameters import check_setting
from tinysearch.schema import Field, Schema, amend_schema
from tinysearch.segments.manifest import Manifest
from tinysearch.sharding.operations import delete_ids
from tinysearch.sharding.root import MOST_SHARDS
from tinysearch.sharding.routing import ids_by_shard
from tinysearch.sharding.updates import Revision, Staging, Update, updating
from tinysearch.similarity import Similarity
from tinysearch.sources.files import file_fields
from tinysearch.store.directory import Location, Path
from tinysearch.store.locations import directory_at
from tinysearch.writer import IndexWriter

TASK_BYTES = 8 << 20  # Small files are read together, up to this much.
FILE_BYTES = 4096  # What opening a file costs, as bytes read.


@dataclass(frozen=True)
class BuildReport:
    """What a build did, and the `documents` that the index then holds."""

    added: int
    replaced: int
    deleted: int
    skipped: int
    binary: int  # Files of a folder that were passed over.
    documents: int
    shards: int
    schema: dict[str, Field]
    notes: list[str]  # The readers' choices, and the first few bad records of each file.
    rows: dict[str, int]  # For each file whose ids are row numbers: how they start, and how many there are.


class Share(NamedTuple):
    """One shard's part of a build."""

    number: int
    deletions: list[str]
    blocks: list[Block]


def build(
    path: Location,
    inputs: Path | Iterable[Path] | Any,
    *,
    shards: int | None = None,
    client: Client | None = None,
    schema: Schema | None = None,
    options: sources.Options | None = None,
    delete: Iterable[str | int] = (),
    analyzer: str | Analyzer | None = None,
    similarity: Similarity | None = None,
    memory_mb: float = 256,
    lock_timeout: float = 5.0,
) -> BuildReport:
    """Create or update a sharded index from files, folders, a Dask bag of dicts or a Dask data frame.

    The ids in `delete` go first. The last version of an id wins, by file and then by row. Nothing is visible
    until every shard has succeeded. `options` say how to read files; the rest is as for `IndexWriter`.
    """
    options = options or sources.Options()
    declared = amend_schema(options.schema, {} if schema is None else schema)
    notes: list[str] = []
    files = None if hasattr(inputs, "to_delayed") else _find_files(inputs, options, notes)
    if analyzer is not None:
        get_analyzer(analyzer)
    with updating(directory_at(path).shared(), lock_timeout) as update:
        count, directory = _count_shards(update, shards), update.directory
        base = (
            Manifest.from_bytes(update.base.shards[0].manifest, directory)
            if update.base.shards
            else Manifest()
        )
        fields, deletions = amend_schema(update.base.schema(directory), declared), ids_by_shard(delete, count)
        held = dataclasses.replace(options, schema=fields)
        fields = fields | file_fields(files or (), held, analyzer or base.analyzer)
        options = dataclasses.replace(options, schema=dict(fields))
        router = Router(update.staging.directory, count, options, analyzer or base.analyzer)
        with client_or_default(client, count) as client:
            spools = (
                _route_collection(client, router, inputs) if files is None else _route(client, router, files)
            )
            for name, field in (item for spool in spools for item in spool.inferred.items()):
                if len(fields) < limits.FIELDS:
                    fields.setdefault(name, field)
            settings = {
                "schema": fields,
                "analyzer": analyzer,
                "similarity": similarity,
                "memory_mb": memory_mb,
            }
            shares = (
                Share(
                    number, deletions[number], [block for spool in spools for block in spool.blocks[number]]
                )
                for number in range(count)
            )
            results = run_each(
                client, "index", partial(_index_share, update.staging, options, settings), shares
            )
        revisions, refusals = zip(*results, strict=True)
        update.publish(revisions)
        built = stats(directory)
    readers = [*spools, *refusals]
    return BuildReport(
        added=sum(revision.counts.added for revision in revisions),
        replaced=sum(revision.counts.replaced for revision in revisions),
        deleted=sum(revision.counts.deleted for revision in revisions),
        skipped=sum(reader.skipped for reader in readers),
        binary=sum(spool.binary for spool in spools),
        documents=built.documents,
        shards=count,
        schema=built.fields,
        notes=[*notes, *(note for reader in readers for note in reader.notes)],
        rows={prefix: rows for spool in spools for prefix, rows in spool.rows.items()},
    )


def _count_shards(update: Update, asked: int | None) -> int:
    held = len(update.base.shards)
    if asked is None:
        if not held:
            raise SchemaError(f"{update.directory.path} is a new index. Say how many shards it is to have.")
        return held
    check_setting("shards", asked, 1, MOST_SHARDS, whole=True)
    if held not in (0, asked):
        raise SchemaError(
            f"{update.directory.path} has {held} shards and cannot change to {asked}. "
            "Leave the number out, or export the documents and build a new index."
        )
    return asked


def _find_files(inputs: Any, options: sources.Options, notes: list[str]) -> list[pathlib.Path]:
    paths = list(inputs) if isinstance(inputs, Iterable) and not isinstance(inputs, str) else [inputs]
    if hasattr(inputs, "keys") or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise InputError(
            "A build reads files or a Dask collection. For documents in memory, use dask.bag.from_sequence."
        )
    files = sources.pieces(paths, options, notes.append)
    for file in files:
        if file == sources.STDIN or file.is_fifo() or file.is_char_device():
            raise InputError(
                f"{file}: workers cannot read a pipe or standard input. Save it to a file first."
            )
    return [file.absolute() for file in files]


def _route(client: Client, router: Router, files: list[pathlib.Path]) -> list[Spool]:
    groups: list[list[pathlib.Path]] = []
    room = 0
    for file in files:
        size = FILE_BYTES + (file.stat().st_size if os.path.isfile(file) else 0)
        if size > room:
            groups.append([])
            room = TASK_BYTES
        groups[-1].append(file)
        room -= size
    return run_each(client, "route", router.route_files, groups)


def _route_collection(client: Client, router: Router, collection: Any) -> list[Spool]:
    route = dask.delayed(router.route_partition, name="tinysearch-route", pure=False)
    tasks = list(itertools.starmap(route, enumerate(collection.to_delayed())))
    return gather(client, client.compute(tasks))


class Refusals(NamedTuple):
    skipped: int
    notes: list[str]


def _index_share(
    staging: Staging, options: sources.Options, settings: dict[str, Any], share: Share
) -> tuple[Revision, Refusals]:
    refusing: dict[str, sources.Source] = {}

    def change(writer: IndexWriter) -> None:
        delete_ids(writer, share.deletions)
        for name, lines, documents in (
            run for block in share.blocks for run in block.read(staging.directory)
        ):
            for line, document in zip(lines, documents, strict=True):
                try:
                    writer.add(document)
                except DocumentError as error:
                    refusing.setdefault(name, sources.read(name, options)).refuse(line, str(error))

    revision = staging.revise(share.number, change, threads=1, **settings)  # Dask keeps the cores busy.
    notes = [note for source in refusing.values() for note in source.notes]
    return revision, Refusals(sum(source.skipped for source in refusing.values()), notes)
