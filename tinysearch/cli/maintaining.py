"""The commands that describe, compact, combine and copy indexes."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tinysearch
from tinysearch.cli.options import PATH, examples, index_argument, json_option, writer_options
from tinysearch.cli.output import (
    counted,
    emit,
    emit_json,
    json_line,
    printable,
    progress_bar,
    table,
)
from tinysearch.sizes import file_size

if TYPE_CHECKING:
    from tinysearch.maintenance import Change, Stats
    from tinysearch.maintenance.measuring import SegmentStats


@click.command(short_help="Describe an index.", epilog=examples("tinysearch stats notes.idx --json"))
@index_argument
@json_option
def stats(index: Path, as_json: bool) -> None:
    """Describe INDEX: its documents, deletes, fields, segments, and bytes by part."""
    from tinysearch.cli.fields import describe

    found = tinysearch.stats(index)
    if as_json:
        emit_json(as_dict(found))
        return
    emit(f"{printable(index)}: {outline(found)}, commit {found.generation}")
    if found.metadata:
        emit(f"Metadata: {json_line(found.metadata).decode().strip()}")
    if found.postponed_bytes:
        emit(f"A merge is put off until there is room: it needs about {file_size(found.postponed_bytes)}.")
    sections: list[Sequence[Sequence[object]]] = [
        [("Field", "Type", "Tokens")]
        + [(name, describe(field), found.tokens.get(name, "")) for name, field in found.fields.items()],
        _size_table("Shard", found.shards),
        _size_table("Segment", found.segments),
        [("Part", "Size", "Share")]
        + [(name, file_size(size), f"{size / found.bytes:.0%}") for name, size in found.parts.items()],
    ]
    for rows in sections:
        if len(rows) > 1:
            emit()
            table(rows)


@click.command(
    short_help="Merge an index's segments, and drop deleted documents.",
    epilog=examples("tinysearch compact notes.idx", "tinysearch compact notes.idx --segments 4 --dry-run"),
)
@index_argument
@click.option(
    "--segments", type=click.IntRange(1), default=1, show_default=True, metavar="N", help="At most."
)
@click.option("--dry-run", is_flag=True, help="Only estimate the result.")
@writer_options
@json_option
def compact(index: Path, segments: int, dry_run: bool, lock_timeout: float, as_json: bool) -> None:
    """Merge the segments of INDEX and drop its deleted documents. Searches may go on, and do not change."""
    with progress_bar("Compacting") as show:
        change = tinysearch.compact(
            index, segments, dry_run=dry_run, lock_timeout=lock_timeout, progress=show
        )
    print_change(change, "Estimate" if dry_run else "After", as_json)


@click.command(
    short_help="Combine indexes into a new one.",
    epilog=examples("tinysearch merge 2023.idx 2024.idx all.idx"),
)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=PATH)
@click.argument("destination", type=PATH)
@writer_options
@json_option
def merge(sources: Sequence[Path], destination: Path, lock_timeout: float, as_json: bool) -> None:
    """Write the documents of each SOURCE into DESTINATION, a new index. A later source wins an id."""
    with progress_bar("Merging") as show:
        change = tinysearch.merge(sources, destination, lock_timeout=lock_timeout, progress=show)
    print_change(change, "After", as_json)


@click.command(
    short_help="Bring a backup or a replica up to date.",
    epilog=examples("tinysearch sync live.idx /mnt/backup/live.idx"),
)
@click.argument("source", type=PATH)
@click.argument("destination", type=PATH)
@writer_options
@json_option
def sync(source: Path, destination: Path, lock_timeout: float, as_json: bool) -> None:
    """Make DESTINATION, a new folder or an earlier copy, the same as the newest commit of SOURCE.

    Only new files are copied. SOURCE may be written to meanwhile, and DESTINATION searched.
    """
    with progress_bar("Copying") as show:
        synced = tinysearch.sync(source, destination, lock_timeout=lock_timeout, progress=show)
    if as_json:
        emit_json(vars(synced))
        return
    copied = f"Copied {counted(synced.files, 'file')}, {file_size(synced.bytes)}. " if synced.files else ""
    emit(f"{copied}{printable(destination)} is up to date.")


def _size_table(kind: str, parts: list["SegmentStats"]) -> list[Sequence[object]]:
    rows = [(each.name, each.documents, each.deleted, file_size(each.bytes)) for each in parts]
    return [(kind, "Documents", "Deleted", "Size"), *rows]


def outline(found: "Stats") -> str:
    documents = f"{counted(found.documents, 'document')} and {found.deleted:,} deleted"
    shards = f" of {counted(len(found.shards), 'shard')}" if found.shards else ""
    return f"{documents} in {counted(len(found.segments), 'segment')}{shards}, {file_size(found.bytes)}"


def as_dict(found: "Stats") -> dict[str, Any]:
    from tinysearch.schema import schema_to_dict

    parts = {"segments": list(map(vars, found.segments)), "shards": list(map(vars, found.shards))}
    return vars(found) | parts | {"fields": schema_to_dict(found.fields)}


def print_change(change: "Change", outcome: str, as_json: bool) -> None:
    if as_json:
        emit_json({"before": as_dict(change.before), "after": as_dict(change.after)})
        return
    states = {"Before": change.before, outcome: change.after}
    rows = [(when, s.documents, s.deleted, len(s.segments), file_size(s.bytes)) for when, s in states.items()]
    table([("", "Documents", "Deleted", "Segments", "Size"), *rows])
