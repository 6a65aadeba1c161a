"""The commands that find damage, and save what it has spared."""

from pathlib import Path

import click

import tinysearch
from tinysearch.cli.maintaining import as_dict, outline
from tinysearch.cli.options import PATH, examples, index_argument, json_option, writer_options
from tinysearch.cli.output import counted, emit, emit_json, printable, progress_bar, tell
from tinysearch.errors import CorruptIndexError, Damage

SHOWN_IDS = 10


@click.command(
    short_help="Verify an index's checksums and structure.", epilog=examples("tinysearch check notes.idx")
)
@index_argument
@json_option
def check(index: Path, as_json: bool) -> None:
    """Verify every checksum and structure of INDEX. On damage, list it all and exit with status 1."""
    try:
        with progress_bar("Checking") as show:
            found = tinysearch.check(index, progress=show)
    except CorruptIndexError as error:
        if not error.damage or (len(error.damage) == 1 and not as_json):
            raise
        if as_json:
            emit_json({"ok": False, "damage": _as_dicts(error.damage)})
        for damage in [] if as_json else error.damage:
            tell(printable(damage.problem))
        raise CorruptIndexError(
            f"{index} has {counted(len(error.damage), 'damaged file')}.", advice=error.advice
        ) from None
    if as_json:
        emit_json({"ok": True, "damage": [], **as_dict(found)})
    else:
        emit(f"{printable(index)} is OK: {outline(found)}.")


@click.command(
    short_help="Save what is sound in a damaged index.",
    epilog=examples("tinysearch salvage damaged.idx new.idx --json > report.json"),
)
@click.argument("source", type=PATH)
@click.argument("destination", type=PATH)
@click.option("--force", is_flag=True, help="Go on although deleted documents may come back.")
@writer_options
@json_option
def salvage(source: Path, destination: Path, force: bool, lock_timeout: float, as_json: bool) -> None:
    """Write all that is sound in SOURCE as a new index, and report what was lost. SOURCE is only read."""
    try:
        with progress_bar("Salvaging") as show:
            report = tinysearch.salvage(
                source, destination, force=force, lock_timeout=lock_timeout, progress=show
            )
    except CorruptIndexError as error:
        if force or not error.damage:
            raise
        advice = "Pass --force to go on, and documents that were deleted or replaced may come back."
        raise CorruptIndexError(error.problem, advice=advice) from None
    if as_json:
        emit_json(vars(report) | {"damage": _as_dicts(report.damage)})
        return
    for line in (*(damage.problem for damage in report.damage), *report.unknown):
        emit(printable(line))
    emit(
        f"Kept {counted(report.documents, 'document')} in {printable(destination)}, and lost {report.lost:,}."
    )
    lists = {
        "Lost": report.lost_ids,
        "Kept, maybe without the fields that were not stored": report.incomplete_ids,
        "Kept, but maybe deleted or replaced": report.doubtful_ids,
    }
    for title, ids in lists.items():
        more = f" and {len(ids) - SHOWN_IDS:,} more, which --json lists" if len(ids) > SHOWN_IDS else ""
        if ids:
            emit(printable(f"{title}: {', '.join(ids[:SHOWN_IDS])}{more}."))
    if unnamed := report.lost - len(report.lost_ids):
        emit(f"The ids of {counted(unnamed, 'lost document')} could not be read.")


def _as_dicts(damage: list[Damage]) -> list[dict[str, str]]:
    return [each._asdict() for each in damage]
