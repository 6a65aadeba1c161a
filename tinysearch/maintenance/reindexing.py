"""Builds an index again from its stored fields, in place."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from tinysearch.analysis import get_analyzer
from tinysearch.analyzer import Analyzer, amend_analyzer, as_analyzer, following, settle_analyzer
from tinysearch.codec.records import unpack
from tinysearch.errors import DocumentError
from tinysearch.maintenance.measuring import Change, measure, stats
from tinysearch.maintenance.rewriting import Batch, rewriting
from tinysearch.schema import Field, Schema, Text, amend_schema, is_stored
from tinysearch.segments.commit_point import CommitPoint, joint_schema
from tinysearch.segments.commits import check_searchable
from tinysearch.segments.manifest import Manifest
from tinysearch.segments.progress import Progress, counting
from tinysearch.segments.room import require_room, room_to_merge
from tinysearch.segments.segment import Segment
from tinysearch.segments.unstored import unstored_columns, unstored_values
from tinysearch.sharding.root import open_commits, shard_count
from tinysearch.store.directory import Location
from tinysearch.store.locations import directory_at

BATCH_DOCUMENTS = 2048  # At most; they also come from no more than a few megabytes of records.


def reindex(
    path: Location,
    schema: Schema | None = None,
    *,
    analyzer: str | Analyzer | None = None,
    lock_timeout: float = 5.0,
    progress: Progress | None = None,
) -> Change:
    """Index the documents again under today's rules, in one commit. Readers may go on meanwhile.

    The fields in `schema` replace those of their names. `analyzer` replaces the index's default, in the
    inferred text fields and in those that were declared with it. A name changes only the language.
    """
    declared, directory = amend_schema({}, {} if schema is None else schema), directory_at(path)
    if analyzer is not None:
        get_analyzer(settle_analyzer(analyzer))
    open_commits(directory)  # Locking would create a missing index.
    with rewriting(directory, bool(shard_count(directory)), lock_timeout) as rewrite:
        commits = open_commits(rewrite.directory)
        before, last = measure(commits), commits[-1].manifest
        _require_stored_text(before.fields, before.tokens, directory.path)
        require_room(rewrite.directory, room_to_merge(commit.segments for commit in commits), "Reindexing")
        if isinstance(analyzer, str):
            analyzer = amend_analyzer(last.analyzer, analyzer)
        known = amend_schema({}, under_analyzer(before.fields, last.analyzer, analyzer))
        manifest = replace(last, analyzer=settle_analyzer(analyzer or last.analyzer))
        manifest = replace(manifest, schema=_settled(known, manifest) | declared)
        check_searchable(manifest)
        tick = counting(progress, before.bytes)
        feeds = [partial(_documents, commit, joint_schema(commits), tick) for commit in commits]
        rewrite.publish(rewrite.build(manifest, feeds, known))
        tick(before.bytes)
        del commits, feeds  # Windows cannot remove files while they are mapped.
        return Change(before, stats(rewrite.directory))


def _require_stored_text(schema: Schema, tokens: dict[str, int], path: str) -> None:
    if lost := [name for name in tokens if not is_stored(schema[name])]:
        raise DocumentError(
            f"{path} does not store the text of {', '.join(map(repr, lost))}, so it cannot be indexed again.",
            advice="Build a new index from the original documents.",
            field=lost[0],
        )


def under_analyzer(schema: Schema, old: str | Analyzer, new: str | Analyzer | None) -> dict[str, Field]:
    """The fields once `new` is the default. One that was declared in a third language, or none, stays so."""
    return {
        name: replace(field, analyzer=following(field.analyzer, old, new))
        if new and isinstance(field, Text) and (field.inferred or _is_alike(field.analyzer, old, new))
        else field
        for name, field in schema.items()
    }


def _is_alike(analyzer: str | Analyzer, *others: str | Analyzer) -> bool:
    return any(as_analyzer(analyzer).name == as_analyzer(other).name for other in others)


def _settled(schema: Schema, manifest: Manifest) -> dict[str, Field]:
    """The fields that are not inferred anew: the declared, and any text that has had settings given to it."""
    return {
        name: field
        for name, field in schema.items()
        if not (field.inferred and is_stored(field))
        or (isinstance(field, Text) and field != Text(manifest.analyzer))
        or name in manifest.similarity.named_fields
    }


def _documents(commit: CommitPoint, schema: Schema, tick: Callable[[int], None]) -> Iterator[Batch]:
    for segment in commit.segments:
        segment.mapped.container.verify_all()
        start = 0
        for records in segment.mapped.stored.batches():
            rest = iter(records)
            while run := list(itertools.islice(rest, BATCH_DOCUMENTS)):
                yield _live_documents(segment, schema, start, run)
                start += len(run)
                tick(segment.mapped.file.size * len(run) // segment.size)


def _live_documents(segment: Segment, schema: Schema, start: int, records: list[bytes | memoryview]) -> Batch:
    end = start + len(records)
    places = np.flatnonzero(segment.live_flags(start, end))
    pairs = zip(segment.ids.read(places + start), places.tolist(), strict=True)
    documents = {place: {"id": id, **unpack(records[place])} for id, place in pairs}
    for name, field in unstored_columns(schema).items():
        for place, value in enumerate(unstored_values(segment, name, field, start, end)):
            if value is not None and place in documents:
                documents[place][name] = value
    return list(documents.values())
