"""A build's first step: read a share of the input, and spool its documents to a file, grouped by shard."""

import itertools
import reprlib
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tinysearch import limits, sources
from tinysearch.codec.records import SCALARS, packer, storable, unpack
from tinysearch.errors import DocumentError
from tinysearch.frames import documents_of
from tinysearch.schema import Field
from tinysearch.segments.directory import Directory, new_name
from tinysearch.segments.inference import infer_field
from tinysearch.segments.intake import check_id
from tinysearch.segments.manifest import damaged
from tinysearch.sharding import shard_of

HELD_BYTES = 16 << 20  # Documents wait in memory up to this, so that a shard's lie together in the file.
PARTITION_BATCH = 1000

Document = dict[str, Any]


class Block(NamedTuple):
    """Some of one shard's documents, in a spool file."""

    path: str
    start: int
    size: int
    checksum: int

    def read(self) -> Iterator[tuple[str, list[int], list[Document]]]:
        """Runs of documents, each with the name of their source and their lines in it."""
        with open(self.path, "rb") as file:
            file.seek(self.start)
            data = file.read(self.size)
        if zlib.crc32(data) != self.checksum:
            raise damaged(self.path, "damaged: its checksum does not match")
        return map(unpack, unpack(data))


@dataclass
class Spool:
    """What a router leaves: where each shard's documents lie, in order, and what it learnt on the way."""

    blocks: list[list[Block]]
    inferred: dict[str, Field] = field(default_factory=dict)  # From the first value of each new field.
    skipped: int = 0
    notes: list[str] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Router:
    folder: str
    shards: int
    options: sources.Options
    analyzer: str

    def route_files(self, paths: list[Path]) -> Spool:
        files = (sources.read(path, self.options) for path in paths)
        return self._route((source, source.batches()) for source in files)

    def route_partition(self, number: int, partition: Any) -> Spool:
        """Route the dicts of a bag's partition, or the rows of a data frame's."""
        source = sources.read(f"partition {number}", self.options)  # Only to refuse documents through.
        return self._route([(source, _batches(partition, source))])

    def _route(self, inputs: Iterable[tuple[sources.Source, Iterator[sources.Batch]]]) -> Spool:
        spool, directory, name = (
            Spool([[] for _ in range(self.shards)]),
            Directory(self.folder),
            new_name("spool"),
        )
        known = {"id", *self.options.schema}
        with directory.create(name) as write:
            out = _SpoolWriter(directory.path_of(name), write, spool.blocks)
            for source, batches in inputs:
                for batch in batches:
                    runs: dict[int, tuple[list[int], list[Document]]] = {}
                    for line, document in zip(batch.lines, batch.documents, strict=True):
                        try:
                            document = _portable(document)
                            if not known.issuperset(document):
                                self._infer(document, known, spool.inferred)
                        except DocumentError as error:
                            source.refuse(line, str(error))
                            continue
                        lines, documents = runs.setdefault(shard_of(document["id"], self.shards), ([], []))
                        lines.append(line)
                        documents.append(document)
                    for shard, run in runs.items():
                        out.add(shard, (source.name, *run))
                spool.skipped += source.skipped
                spool.notes += source.notes
                if source.numbers_rows:
                    spool.rows[source.row_prefix] = source.records
            out.flush()
        return spool

    def _infer(self, document: Document, known: set[str], inferred: dict[str, Field]) -> None:
        """Note new fields, for all shards to agree on. Their writers refuse any that are left out here."""
        for name, value in document.items():
            if name in known or len(known) > limits.FIELDS or name.encode(errors="ignore").decode() != name:
                continue
            if found := infer_field(value, self.analyzer):
                known.add(name)
                inferred[name] = found


class _SpoolWriter:
    def __init__(self, path: str, write: Callable[[Any], None], blocks: list[list[Block]]) -> None:
        self._path, self._write, self._blocks = path, write, blocks
        self._pack = packer()
        self._held: dict[int, list[bytes]] = {}
        self._held_bytes = self._written = 0

    def add(self, shard: int, run: Any) -> None:
        packed = self._pack(run)
        self._held.setdefault(shard, []).append(packed)
        self._held_bytes += len(packed)
        if self._held_bytes >= HELD_BYTES:
            self.flush()

    def flush(self) -> None:
        for shard, runs in self._held.items():
            data = self._pack(runs)
            self._write(data)
            self._blocks[shard].append(Block(self._path, self._written, len(data), zlib.crc32(data)))
            self._written += len(data)
        self._held, self._held_bytes = {}, 0


def _portable(document: Document) -> Document:
    """The document with its id as a string, and in types that survive the spool."""
    document["id"] = id = check_id(document.get("id"))
    if SCALARS.issuperset(map(type, document.values())):
        return document
    for name, value in document.items():
        try:
            document[name] = storable(value)
        except ValueError as error:
            raise DocumentError(f'Document {id!r}: field "{name}" {error}. Fix the document.') from None
    return document


def _batches(partition: Any, source: sources.Source) -> Iterator[sources.Batch]:
    rows = iter(documents_of(partition))
    while taken := list(itertools.islice(rows, PARTITION_BATCH)):
        documents = []
        for row in taken:
            if isinstance(row, Mapping) and all(isinstance(name, str) for name in row):
                documents.append({**row})  # A copy: Dask may hand the same partition to other tasks.
            else:
                source.refuse(
                    None, f'A document is a dict of named fields with an "id", got {reprlib.repr(row)}.'
                )
        yield sources.Batch(documents, [0] * len(documents))
