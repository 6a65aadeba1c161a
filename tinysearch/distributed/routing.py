"""A build's first step: read a share of the input, and spool its documents to a file, grouped by shard."""

import reprlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from tinysearch import sources, utf8
from tinysearch.analyzer import Analyzer
from tinysearch.codec.records import SCALARS, storable
from tinysearch.dataframes import documents_of
from tinysearch.distributed.metering import Meter
from tinysearch.distributed.spools import Block, SpoolWriter
from tinysearch.errors import DocumentError
from tinysearch.ids import check_id
from tinysearch.nesting import is_nested, leaves_of
from tinysearch.schema import OVERFLOW, Field
from tinysearch.segments.write.inference import GrowingSchema
from tinysearch.sharding.routing import shard_of
from tinysearch.sources.batch import Document
from tinysearch.sources.options import DOCUMENTS
from tinysearch.store.directory import Directory, new_name

PARTITION_BATCH = 1000
ROUTING_SHARE = 0.4  # Of a build's time, roughly.


@dataclass
class Spool:
    """What a router leaves: where each shard's documents lie, in order, and what it learnt on the way."""

    blocks: list[list[Block]]
    inferred: dict[str, Field] = field(default_factory=dict)  # From the first value of each new field.
    skipped: int = 0
    binary: int = 0
    notes: list[str] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Router:
    directory: Directory
    shards: int
    options: sources.Options
    analyzer: str | Analyzer

    def route_files(self, paths: list[Path], meter: Meter) -> Spool:
        files = (sources.read(path, self.options) for path in paths)
        return self._route((source, _metered(source, meter)) for source in files)

    def route_partition(self, number: int, partition: Any) -> Spool:
        """Route the dicts of a bag's partition, or the rows of a data frame's."""
        source = sources.read(f"partition {number}", self.options)  # Only to refuse documents through.
        return self._route([(source, _batches(partition, source))])

    def _route(self, inputs: Iterable[tuple[sources.Source, Iterator[sources.Batch]]]) -> Spool:
        spool = Spool([[] for _ in range(self.shards)])
        name = new_name("spool")
        schema = GrowingSchema(self.options.schema, self.analyzer)
        with self.directory.create(name) as write:
            out = SpoolWriter(name, write, spool.blocks)
            for source, batches in inputs:
                for batch in batches:
                    if not (is_flat := _is_portable(batch.documents)):
                        batch = _make_portable(batch, source)
                    if not (is_flat and all(map({"id", *schema.fields}.issuperset, batch.documents))):
                        _infer(batch.documents, schema)
                    for shard, run in self._split(batch).items():
                        out.add(shard, (source.name, source.format in DOCUMENTS, *run))
                spool.skipped += source.skipped
                spool.notes += source.notes
                spool.binary += source.is_binary
                spool.rows |= source.rows
            out.flush()
        spool.inferred = {
            name: each for name, each in schema.fields.items() if name not in self.options.schema
        }
        return spool

    def _split(self, batch: sources.Batch) -> dict[int, tuple[list[int], list[Document]]]:
        runs: dict[int, tuple[list[int], list[Document]]] = defaultdict(lambda: ([], []))
        for line, document in zip(batch.lines, batch.documents, strict=True):
            lines, documents = runs[shard_of(document["id"], self.shards)]
            lines.append(line)
            documents.append(document)
        return runs


def _infer(documents: list[Document], schema: GrowingSchema) -> None:
    """Note new fields, for all shards to agree on. Their writers deal with any that are left out here."""
    for document in documents:
        for name, values in leaves_of(document, schema.opaque).items():
            if name not in schema.fields and name not in ("id", OVERFLOW) and utf8.is_well_formed(name):
                nested = is_nested(document, name, values)
                if found := schema.infer(name, values, nested):
                    schema.set(name, found)


def _metered(source: sources.Source, meter: Meter) -> Iterator[sources.Batch]:
    done = 0
    for batch in source.batches():
        yield batch
        meter.add((source.bytes_read - done) * ROUTING_SHARE)
        done = source.bytes_read


def _is_portable(documents: list[Document]) -> bool:
    """Whether every id is a string and every value plain, as is usual. No Python runs for each document."""
    ids = map(dict.get, documents, repeat("id"))
    values = chain.from_iterable(map(dict.values, documents))
    return {str}.issuperset(map(type, ids)) and SCALARS.issuperset(map(type, values))


def _make_portable(batch: sources.Batch, source: sources.Source) -> sources.Batch:
    """The documents with string ids, and in types that survive the spool. The rest are refused."""
    documents, lines = [], []
    for line, document in zip(batch.lines, batch.documents, strict=True):
        try:
            id = document["id"] = check_id(document.get("id"))
            for name, value in document.items():
                document[name] = storable(value)
        except DocumentError as error:
            source.refuse(line, str(error))
        except ValueError as error:
            source.refuse(line, f'Document {reprlib.repr(id)}: field "{name}" {error}. Fix the document.')
        else:
            documents.append(document)
            lines.append(line)
    return sources.Batch(documents, lines)


def _batches(partition: Any, source: sources.Source) -> Iterator[sources.Batch]:
    rows = iter(documents_of(partition))
    while taken := list(islice(rows, PARTITION_BATCH)):
        documents = []
        for row in taken:
            if isinstance(row, Mapping) and all(isinstance(name, str) for name in row):
                documents.append({**row})  # A copy: Dask may hand the same partition to other tasks.
            else:
                source.refuse(
                    None, f'A document is a dict of named fields with an "id", got {reprlib.repr(row)}.'
                )
        yield sources.Batch(documents, [0] * len(documents))
