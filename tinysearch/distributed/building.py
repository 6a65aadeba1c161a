"""Builds or updates all shards at once: route the input by id, index each shard's share, then publish."""

import dataclasses
import itertools
import os
import pathlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import dask
from distributed import Client

from tinysearch import sources
from tinysearch.analysis import get_analyzer
from tinysearch.analyzer import Analyzer, default_after
from tinysearch.distributed.cluster import client_or_default, gather, run_each
from tinysearch.distributed.indexing import Indexed, Indexer, Share
from tinysearch.distributed.metering import metering
from tinysearch.distributed.routing import ROUTING_SHARE, Router, Spool
from tinysearch.errors import InputError, SchemaError
from tinysearch.maintenance import stats
from tinysearch.parameters import check_setting
from tinysearch.schema import Field, Schema, amend_schema
from tinysearch.segments.manifest import Manifest
from tinysearch.segments.progress import Progress, check_progress
from tinysearch.segments.write.inference import GrowingSchema
from tinysearch.sharding.root import MOST_SHARDS
from tinysearch.sharding.routing import ids_by_shard
from tinysearch.sharding.updates import Update, updating
from tinysearch.similarity import Similarity
from tinysearch.sources.files import file_fields
from tinysearch.store.directory import Location, Path
from tinysearch.store.locations import directory_at

TASK_BYTES = 8 << 20  # Small files are read together, up to this much.
FILE_BYTES = 4096  # What opening a file costs, as bytes read.


@dataclass(frozen=True)
class BuildReport:
    """What a build did, and the `documents` that the index then holds."""

    added: int
    replaced: int
    deleted: int
    unchanged: int  # Files whose text the index held already.
    skipped: int
    binary: int  # Files of a folder that were passed over.
    documents: int
    shards: int
    schema: dict[str, Field]
    notes: list[str]  # The readers' choices, and the first few bad records of each file.
    rows: dict[str, int]  # For each file whose ids are row numbers: how they start, and how many there are.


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
    progress: Progress | None = None,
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
        fields = fields | file_fields(files or (), held, default_after(base.analyzer, analyzer))
        options = dataclasses.replace(options, schema=dict(fields))
        router = Router(update.staging.directory, count, options, default_after(base.analyzer, analyzer))
        settings = {"schema": fields, "analyzer": analyzer, "similarity": similarity, "memory_mb": memory_mb}
        indexer = Indexer(update.staging, options, settings)
        shares = [Share(number, deletions[number], []) for number in range(count)]
        if files == [] and client is None:  # Not worth starting a cluster for.
            spools, results = list[Spool](), list(map(indexer.index, shares))
        else:
            with client_or_default(client, count) as client:
                inputs = inputs if files is None else files
                spools, results = _route_and_index(client, inputs, router, indexer, shares, progress)
        update.publish([result.revision for result in results])
        built = stats(directory)
    counts = [result.revision.counts for result in results]
    readers: list[Spool | Indexed] = [*spools, *results]
    return BuildReport(
        added=sum(each.added for each in counts),
        replaced=sum(each.replaced for each in counts) - sum(result.restamped for result in results),
        deleted=sum(each.deleted for each in counts),
        unchanged=sum(result.unchanged for result in results),
        skipped=sum(reader.skipped for reader in readers),
        binary=sum(spool.binary for spool in spools),
        documents=built.documents,
        shards=count,
        schema=built.fields,
        notes=[*notes, *(note for reader in readers for note in reader.notes)],
        rows={prefix: rows for spool in spools for prefix, rows in spool.rows.items()},
    )


def _route_and_index(
    client: Client,
    inputs: Any,
    router: Router,
    indexer: Indexer,
    shares: list[Share],
    progress: Progress | None,
) -> tuple[list[Spool], list[Indexed]]:
    """Progress counts the bytes of the files, or for a collection those that were spooled."""
    with metering(client, progress) as (meter, report):
        if isinstance(inputs, list):
            total = sum(map(_size, inputs))
            route = partial(router.route_files, meter=meter)
            spools = run_each(client, "route", route, _grouped(inputs), partial(report, total))
        else:
            total, spools = 0, _route_collection(client, router, inputs)
        agreed = GrowingSchema(indexer.settings["schema"], router.analyzer)
        for name, field in (item for spool in spools for item in spool.inferred.items()):
            if name not in agreed.fields and agreed.has_room(name, field.nested):
                agreed.set(name, field)
        for share in shares:
            share.blocks.extend(block for spool in spools for block in spool.blocks[share.number])
        spooled = sum(block.size for share in shares for block in share.blocks)
        scale = total * (1 - ROUTING_SHARE) / spooled if total and spooled else 1
        settings, total = indexer.settings | {"schema": agreed.fields}, total or spooled
        index = dataclasses.replace(indexer, settings=settings, meter=meter, scale=scale).index
        results = run_each(client, "index", index, shares, partial(report, total))
    check_progress(progress)(total, total)
    return spools, results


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


def _size(file: pathlib.Path) -> int:
    return file.stat().st_size if os.path.isfile(file) else 0


def _grouped(files: list[pathlib.Path]) -> list[list[pathlib.Path]]:
    groups: list[list[pathlib.Path]] = []
    room = 0
    for file in files:
        size = FILE_BYTES + _size(file)
        if size > room:
            groups.append([])
            room = TASK_BYTES
        groups[-1].append(file)
        room -= size
    return groups


def _route_collection(client: Client, router: Router, collection: Any) -> list[Spool]:
    route = dask.delayed(router.route_partition, name="tinysearch-route", pure=False)
    tasks = list(itertools.starmap(route, enumerate(collection.to_delayed())))
    return gather(client, client.compute(tasks))
