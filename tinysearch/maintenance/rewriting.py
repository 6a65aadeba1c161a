"""Gives an index, single or sharded, wholly new contents in one commit.

They are drafted as ordinary indexes in a staging folder, so that any number of steps can go into them.
"""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from tinysearch.errors import DocumentError
from tinysearch.schema import Field, Schema, Stored, Text
from tinysearch.segments.commits import Commits
from tinysearch.segments.manifest import Manifest, read_manifest
from tinysearch.segments.segment import Segment
from tinysearch.sharding.root import Shard
from tinysearch.sharding.updates import Revision, Update, updating
from tinysearch.store.directory import Directory, new_name
from tinysearch.writer import IndexWriter

Batch = list[dict[str, Any]]
Feed = Callable[[], Iterable[Batch]]  # Gives one draft's documents, as often as it is called.


@dataclass
class Rewrite:
    directory: Directory  # Locked.
    is_new: bool
    staging: Directory
    publish: Callable[[Sequence[Directory]], None]  # Takes the one draft, or that of each shard.

    def draft(self, number: int, manifest: Manifest) -> Directory:
        """An index with this manifest's settings, and no documents."""
        draft = self.staging.child(f"{number}-{new_name('shard')}")
        with contextlib.closing(Commits(draft, 0)) as commits:
            commits.publish(replace(manifest, postponed_bytes=0), [])
        return draft

    def build(self, manifest: Manifest, feeds: Sequence[Feed], known: Schema) -> list[Directory]:
        """A draft of each feed. Fields that the manifest lacks are inferred, across them all.

        A field's first value may mislead, now that other documents come first. It then starts again as it is
        in `known`, or as text, or else is only stored.
        """
        fallbacks: dict[str, Iterator[Field | None]] = {}
        schema = manifest.schema
        while True:
            drafts, misfits = self._attempt(replace(manifest, schema=schema), feeds, manifest.schema)
            if not misfits:
                return drafts
            for draft in drafts:
                self.staging.remove_child(_name_of(draft))
            for name, error in misfits.items():
                options = known.get(name), Text(manifest.analyzer, inferred=True), Stored(inferred=True)
                if not (field := next(fallbacks.setdefault(name, filter(None, options)), None)):
                    raise error
                schema = {**schema, name: field}

    def _attempt(
        self, manifest: Manifest, feeds: Sequence[Feed], declared: Schema
    ) -> tuple[list[Directory], dict[str, DocumentError]]:
        """It goes on past misfits, so that one more attempt can deal with all of them."""
        drafts: list[Directory] = []
        misfits: dict[str, DocumentError] = {}
        for number, feed in enumerate(feeds):
            drafts.append(self.draft(number, manifest))
            with IndexWriter(drafts[-1]) as writer:
                for _, error in (refusal for batch in feed() for refusal in add_fitting(writer, batch)):
                    if error.field is None or error.field in declared:
                        raise error
                    misfits.setdefault(error.field, error)
            manifest = replace(manifest, schema=dict(writer.schema))
        return drafts, misfits


def add_fitting(writer: IndexWriter, batch: Batch) -> Iterator[tuple[str, DocumentError]]:
    """Add the documents, and yield the id of each that is refused."""
    try:
        writer.add_many(batch)
    except DocumentError:
        for document in batch:
            try:
                writer.add(document)
            except DocumentError as error:
                yield document["id"], error


@contextlib.contextmanager
def rewriting(directory: Directory, is_sharded: bool, lock_timeout: float) -> Iterator[Rewrite]:
    """Lock an index, or a new folder for one. Whatever is not published in the block is dropped."""
    if is_sharded:
        with updating(directory, lock_timeout) as update:
            is_new = not update.base.shards
            yield Rewrite(
                update.directory, is_new, update.staging.directory, partial(_publish_shards, update)
            )
        return
    with contextlib.closing(Commits(directory, lock_timeout)) as commits:
        staging = commits.directory.child(new_name("staging"))
        staging.make()
        yield Rewrite(
            commits.directory, not commits.last.generation, staging, partial(_publish, commits, staging)
        )


def _publish(commits: Commits, staging: Directory, drafts: Sequence[Directory]) -> None:
    [draft], directory = drafts, commits.directory
    manifest = _manifest_of(draft)
    commits.verify()
    for name in sorted(manifest.files):
        directory.rename(f"{_name_of(staging)}/{_name_of(draft)}/{name}", name)
    commits.publish(manifest, [Segment.open(directory, entry) for entry in manifest.entries])


def _publish_shards(update: Update, drafts: Sequence[Directory]) -> None:
    lasts = [Manifest.from_bytes(shard.manifest, update.directory) for shard in update.base.shards]
    revisions = []
    for draft, last in zip(drafts, lasts or [Manifest() for _ in drafts], strict=True):
        manifest = _manifest_of(draft).succeeding(last, draft)
        revisions.append(Revision(Shard(_name_of(draft), manifest.to_bytes())))
    update.publish(revisions)


def _manifest_of(draft: Directory) -> Manifest:
    return Manifest.from_bytes(read_manifest(draft), draft)


def _name_of(child: Directory) -> str:
    return os.path.basename(child.path)
