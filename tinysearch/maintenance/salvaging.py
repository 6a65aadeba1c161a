"""Writes a new index from all that is sound in a damaged one, and accounts for the rest."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np

from tinysearch.errors import CorruptIndexError, Damage, StorageError
from tinysearch.maintenance.checking import located
from tinysearch.maintenance.measuring import stats
from tinysearch.maintenance.merging import without_ids_of
from tinysearch.maintenance.rescue import Flags, Rescue, possibly_live, readable_ids
from tinysearch.maintenance.rewriting import Batch, Rewrite, add_fitting, rewriting
from tinysearch.maintenance.survey import UNREADABLE, Piece, Remains, Survey
from tinysearch.schema import Field, Keyword, Text, is_stored, unite_schemas
from tinysearch.segments.commits import Commits
from tinysearch.segments.copying import copy_file
from tinysearch.segments.manifest import Entry, Manifest
from tinysearch.segments.progress import Progress, counting
from tinysearch.segments.room import require_room
from tinysearch.segments.segment import Segment, SegmentFile
from tinysearch.segments.verify import verify_segment
from tinysearch.store.directory import Directory, Location
from tinysearch.store.locations import directory_at
from tinysearch.store.mending import mended_container
from tinysearch.writer import IndexWriter


@dataclass
class Salvaged:
    documents: int = 0  # In the new index.
    lost: int = 0  # Live documents that are not.
    lost_ids: list[str] = field(default_factory=list)  # Those of them whose ids could be read.
    incomplete_ids: list[str] = field(default_factory=list)  # Kept, but maybe without their unstored fields.
    doubtful_ids: list[str] = field(default_factory=list)  # Kept, but they may have been deleted or replaced.
    damage: list[Damage] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)  # What these numbers cannot account for.


def salvage(
    source: Location,
    destination: Location,
    *,
    force: bool = False,
    lock_timeout: float = 5.0,
    progress: Progress | None = None,
) -> Salvaged:
    """Write what is sound in `source`, which is only read, as a new index with the same shards.

    Where it cannot know which documents were deleted, it raises CorruptIndexError unless forced.
    """
    survey, target = Survey.of(directory_at(source)), directory_at(destination)
    report = Salvaged(damage=list(survey.damage), unknown=list(_unknowns(survey)))
    if report.unknown and not force:
        advice = "Force the salvage to go on, and documents that were deleted or replaced may come back."
        raise CorruptIndexError(" ".join(report.unknown), advice=advice, damage=report.damage)
    if Path(os.path.realpath(target.path)).is_relative_to(os.path.realpath(survey.directory.path)):
        raise StorageError(f"{target.path} is inside the damaged index. Salvage into a new folder.")
    total = sum(piece.entry.segment.size for remains in survey.commits for piece in remains.pieces)
    with rewriting(target, survey.is_sharded, lock_timeout) as rewrite:
        if not rewrite.is_new:
            raise StorageError(f"{target.path} already holds an index. Salvage into a new folder.")
        require_room(rewrite.directory, total, "Salvaging")
        rewrite.publish(Salvager(rewrite, survey, report, counting(progress, total)).draft())
        report.documents = stats(rewrite.directory).documents
    return report


def _unknowns(survey: Survey) -> Iterator[str]:
    for path in survey.lost_manifests:
        yield f"Without {path}, there is no knowing which files the last commit had, or which documents."
    if not any(remains.manifest for remains in survey.commits):
        yield "Nor are the order, the schema, the similarity, the metadata or unstored fields known."
    for remains in survey.commits:
        for piece in remains.pieces:
            if piece.has_lost_deletes and piece.entry.deletes:
                path = remains.directory.path_of(piece.entry.deletes.name)
                yield f"Without {path}, there is no knowing which documents of its segment were deleted."


class Salvager:
    """Copies each segment that is sound or can be mended, and indexes what it can read of the others."""

    def __init__(
        self, rewrite: Rewrite, survey: Survey, report: Salvaged, tick: Callable[[int], None]
    ) -> None:
        self._rewrite, self._survey, self._report, self._tick = rewrite, survey, report, tick
        found = {piece: self._open(remains, piece) for remains in survey.commits for piece in remains.pieces}
        self._mapped = {piece: mapped for piece, mapped in found.items() if mapped}
        self._rescues: dict[Piece, Rescue] = {}

    def draft(self) -> list[Directory]:
        survey = self._survey
        groups = [[remains] for remains in survey.commits] if survey.is_sharded else [survey.commits]
        drafts = [self._draft(number, group) for number, group in enumerate(groups)]
        for rescue in self._rescues.values():
            self._report.lost += rescue.lost
            self._report.lost_ids += rescue.lost_ids
            self._report.incomplete_ids += rescue.incomplete_ids
        return drafts

    def _draft(self, number: int, group: list[Remains]) -> Directory:
        pieces = [(each, p, self._live(each, p)) for each in group for p in each.pieces if p in self._mapped]
        known = {each.directory.path: each.manifest for each in group if each.manifest}
        if not known:
            manifest = Manifest(schema=_keywords_of(list(self._mapped.values())))
            return self._rewrite.build(manifest, [partial(self._rescue_all, pieces)], {})[0]
        schema = unite_schemas({path: manifest.schema for path, manifest in known.items()})
        path, manifest = known.popitem()
        if any(isinstance(field, Text) and not is_stored(field) for field in schema.values()):
            manifest.check_analyzers(path)  # Under another stemmer every segment is indexed again.
        draft = self._rewrite.draft(number, manifest := replace(manifest, schema=schema))
        for remains, piece, live in pieces:
            if sound := self._sound(remains, piece, live):
                _append(sound, draft)
            else:
                rescue = self._rescues[piece] = Rescue(self._mapped[piece], live, schema)
                with IndexWriter(draft, merge_policy=None) as writer:
                    for id, _ in (each for batch in rescue.batches() for each in add_fitting(writer, batch)):
                        rescue.lose(id)
            self._tick(piece.entry.segment.size)
        return draft

    def _rescue_all(self, pieces: list[tuple[Remains, Piece, Flags]]) -> Iterator[Batch]:
        for _, piece, live in pieces:
            self._rescues[piece] = Rescue(self._mapped[piece], live, {})
            yield from self._rescues[piece].batches()
            self._tick(piece.entry.segment.size)

    def _open(self, remains: Remains, piece: Piece) -> SegmentFile | None:
        """The segment's file, or if that is damaged a copy with its flipped bits put right."""
        file, staging = piece.entry.segment, self._rewrite.staging
        if piece.mapped:
            try:
                piece.mapped.container.verify_all()
                return piece.mapped
            except CorruptIndexError as error:
                self._report.damage.append(located(error, piece.mapped))
        with contextlib.suppress(FileNotFoundError, *UNREADABLE):
            if parts := mended_container(remains.directory.map(file.name), file.size, file.checksum):
                with staging.create(file.name) as write:
                    for part in parts:
                        write(part)
                return SegmentFile(staging, file)
        count = (
            int(np.bitwise_count(piece.deletes[0].view(np.uint64)).sum()) if piece.deletes else piece.count
        )
        self._report.lost += count or 0
        if count is None:
            self._report.unknown.append(
                f"Nothing says how many documents {file.name} had. They are lost too."
            )
        return None

    def _live(self, remains: Remains, piece: Piece) -> Flags:
        mapped, later = self._mapped[piece], remains.pieces[remains.pieces.index(piece) + 1 :]
        live = piece.as_segment(mapped).live_flags()
        if remains.manifest is None:
            live = live & possibly_live(mapped, [])
        elif piece.has_lost_deletes:
            live = possibly_live(mapped, [self._mapped[other] for other in later if other in self._mapped])
        if self._survey.lost_manifests or (piece.has_lost_deletes and live.sum() != piece.count):
            self._report.doubtful_ids += [id for _, ids in readable_ids(mapped.ids, live) for id in ids if id]
        return live

    def _sound(self, remains: Remains, piece: Piece, live: Flags) -> Segment | None:
        """The segment, if it can be kept as it is."""
        mapped = self._mapped[piece]
        if not (remains.manifest and remains.manifest.is_analyzed_as_here):
            return None
        try:
            segment = Segment(mapped).without(np.flatnonzero(~live))
            verify_segment(segment, remains.manifest, [])
        except CorruptIndexError as error:
            if mapped is piece.mapped:  # Else its damage is noted already.
                self._report.damage.append(located(error, mapped))
            return None
        return segment


def _append(segment: Segment, draft: Directory) -> None:
    if not segment.live_count:
        return
    with contextlib.closing(Commits(draft, 0)) as commits:
        copy_file(segment, segment.mapped.file, commits.directory, lambda size: None)
        copy = Segment.open(commits.directory, Entry(segment.mapped.file, None))
        segments = [
            *without_ids_of([segment], commits.last.segments),
            Segment(copy.mapped, segment.live, segment.totals),
        ]
        commits.publish(commits.last.manifest, [each.saved(commits.directory) for each in segments])


def _keywords_of(files: list[SegmentFile]) -> dict[str, Field]:
    """The strings that had a column and no terms. Inference would take them for text."""
    columns = {name for file in files for name, parts in file.columns.layouts.items() if "ends" in parts}
    texts = {name for file in files for name in file.text.totals}
    return {name: Keyword() for name in sorted(columns - texts)}
