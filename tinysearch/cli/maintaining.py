"""The offline tools: stats, check, compact and merge."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import tinysearch
from tinysearch.cli.options import PATH, examples, index_argument, json_option
from tinysearch.cli.output import (
    counted,
    emit,
    emit_json,
    file_size,
    json_line,
    printable,
    progress_bar,
    table,
)

if TYPE_CHECKING:
    from tinysearch.maintenance import Change, Stats


@click.command(short_help="Describe an index.", epilog=examples("tinysearch stats notes.idx --json"))
@index_argument
@json_option
def stats(index: Path, as_json: bool) -> None:
    """Describe INDEX: its documents, deletes, fields, segments, and bytes by part."""
    from tinysearch.cli.fields import describe

    found = tinysearch.stats(index)
    if as_json:
        emit_json(_as_dict(found))
        return
    emit(f"{printable(index)}: {_outline(found)}, commit {found.generation}")
    if found.metadata:
        emit(f"Metadata: {json_line(found.metadata).decode().strip()}")
    sections: list[Sequence[Sequence[object]]] = [
        [("Field", "Type", "Tokens")]
        + [(name, describe(field), found.tokens.get(name, "")) for name, field in found.fields.items()],
        [("Segment", "Documents", "Deleted", "Size")]
        + [(each.name, each.documents, each.deleted, file_size(each.bytes)) for each in found.segments],
        [("Part", "Size", "Share")]
        + [(name, file_size(size), f"{size / found.bytes:.0%}") for name, size in found.parts.items()],
    ]
    for rows in sections:
        if len(rows) > 1:
            emit()
            table(rows)


@click.command(
    short_help="Verify an index's checksums and structure.", epilog=examples("tinysearch check notes.idx")
)
@index_argument
@json_option
def check(index: Path, as_json: bool) -> None:
    """Verify every checksum and structure of INDEX. On damage, name the file and exit with status 1."""
    with progress_bar("Checking") as show:
        found = tinysearch.check(index, progress=show)
    if as_json:
        emit_json({"ok": True, **_as_dict(found)})
    else:
        emit(f"{printable(index)} is OK: {_outline(found)}.")


@click.command(
    short_help="Merge an index's segments, and drop deleted documents.",
    epilog=examples("tinysearch compact notes.idx", "tinysearch compact notes.idx --segments 4 --dry-run"),
)
@index_argument
@click.option(
    "--segments", type=click.IntRange(1), default=1, show_default=True, metavar="N", help="At most."
)
@click.option("--dry-run", is_flag=True, help="Only estimate the result.")
@json_option
def compact(index: Path, segments: int, dry_run: bool, as_json: bool) -> None:
    """Merge the segments of INDEX and drop its deleted documents. Searches may go on, and do not change."""
    with progress_bar("Compacting") as show:
        change = tinysearch.compact(index, segments, dry_run=dry_run, progress=show)
    _print_change(change, "Estimate" if dry_run else "After", as_json)


@click.command(
    short_help="Combine indexes into a new one, or back one up.",
    epilog=examples("tinysearch merge 2023.idx 2024.idx all.idx", "tinysearch merge live.idx backup.idx"),
)
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=PATH)
@click.argument("destination", type=PATH)
@json_option
def merge(sources: Sequence[Path], destination: Path, as_json: bool) -> None:
    """Write the documents of each SOURCE into DESTINATION, a new index. A later source wins an id.

    With one SOURCE, this is a consistent backup of an index that is in use.
    """
    with progress_bar("Merging") as show:
        change = tinysearch.merge(sources, destination, progress=show)
    _print_change(change, "After", as_json)


def _outline(found: "Stats") -> str:
    documents = f"{counted(found.documents, 'document')} and {found.deleted:,} deleted"
    return f"{documents} in {counted(len(found.segments), 'segment')}, {file_size(found.bytes)}"


def _as_dict(found: "Stats") -> dict[str, Any]:
    from tinysearch.schema import schema_to_dict

    return vars(found) | {"segments": list(map(vars, found.segments)), "fields": schema_to_dict(found.fields)}


def _print_change(change: "Change", outcome: str, as_json: bool) -> None:
    if as_json:
        emit_json({"before": _as_dict(change.before), "after": _as_dict(change.after)})
        return
    states = {"Before": change.before, outcome: change.after}
    rows = [(when, s.documents, s.deleted, len(s.segments), file_size(s.bytes)) for when, s in states.items()]
    table([("", "Documents", "Deleted", "Segments", "Size"), *rows])
