"""A build's second step: index one shard's share of the spooled documents into a draft of it."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from tinysearch import sources
from tinysearch.distributed.metering import Meter
from tinysearch.distributed.spools import Block
from tinysearch.errors import DocumentError
from tinysearch.segments.commit_point import open_commit
from tinysearch.segments.segment import Segment
from tinysearch.sharding.operations import delete_ids
from tinysearch.sharding.updates import Revision, Staging
from tinysearch.sources.batch import Document
from tinysearch.sources.files import reconcile
from tinysearch.writer import IndexWriter


class Share(NamedTuple):
    """One shard's part of a build."""

    number: int
    deletions: list[str]
    blocks: list[Block]


@dataclass
class Indexed:
    revision: Revision = field(default_factory=Revision)
    unchanged: int = 0  # Files.
    restamped: int = 0  # Those of them that the writer counts as replaced.
    skipped: int = 0
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Indexer:
    staging: Staging
    options: sources.Options
    settings: dict[str, Any]  # The writer's.
    meter: Meter = field(default_factory=Meter)
    scale: float = 1  # What a spooled byte counts for.

    def index(self, share: Share) -> Indexed:
        indexed, refusing = Indexed(), dict[str, sources.Source]()
        before, deleted = self._segments_before(share.number), set(share.deletions)

        def is_needless(document: Document) -> bool:
            held = {} if document["id"] in deleted else _get(before, document["id"])
            is_same = reconcile(document, held)
            indexed.unchanged += is_same
            indexed.restamped += is_same and held != document
            return held == document

        def change(writer: IndexWriter) -> None:
            delete_ids(writer, share.deletions)
            for block in share.blocks:
                for name, is_file, lines, documents in block.read(self.staging.directory):
                    if is_file and all(map(is_needless, documents)):
                        continue
                    for line, document in zip(lines, documents, strict=True):
                        try:
                            writer.add(document)
                        except DocumentError as error:
                            refusing.setdefault(name, sources.read(name, self.options)).refuse(
                                line, str(error)
                            )
                self.meter.add(block.size * self.scale)

        # One thread, since Dask keeps the cores busy.
        with self.meter.forwarding_log():
            indexed.revision = self.staging.revise(share.number, change, threads=1, **self.settings)
        indexed.skipped = sum(source.skipped for source in refusing.values())
        indexed.notes = tuple(note for source in refusing.values() for note in source.notes)
        return indexed

    def _segments_before(self, number: int) -> list[Segment]:
        if not self.staging.base.shards:
            return []
        folder, manifest = self.staging.base.shards[number]
        return open_commit(self.staging.root.child(folder), manifest).segments


def _get(segments: list[Segment], id: str) -> Document:
    found = ((segment, segment.find(id)) for segment in segments)
    return next((segment.document(doc, id) for segment, doc in found if doc >= 0), {})
