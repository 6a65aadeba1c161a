"""The reindex command."""

from pathlib import Path
from typing import Any

import click

import tinysearch
from tinysearch.cli.declaring import declaring_options, field_flags, given_definition, with_settings
from tinysearch.cli.maintaining import print_change
from tinysearch.cli.options import examples, index_argument, json_option, writer_options
from tinysearch.cli.output import emit, printable, progress_bar, tell_notes


@click.command(
    short_help="Build an index again from its stored fields.",
    epilog=examples(
        "tinysearch reindex old.idx",
        "tinysearch reindex notes.idx --analyzer french",
        "tinysearch reindex shop.idx --keyword brand --no-split",
    ),
)
@index_argument
@declaring_options
@writer_options
@json_option
def reindex(index: Path, lock_timeout: float, as_json: bool, **flags: Any) -> None:
    """Index the documents of INDEX again, under today's rules and any flags, in one commit.

    Declared fields stay unless a flag names them, and the others are inferred anew. Searches may go on.
    """
    from tinysearch.cli.fields import Definition, describe, flagged_fields
    from tinysearch.maintenance.reindexing import under_analyzer

    held = Definition.of_index(index)
    given, settings = given_definition(flags, held, starts_afresh=False)
    default = held.analyzer or tinysearch.Text.analyzer
    if given.similarity not in (None, held.similarity):
        tell_notes("the index keeps its similarity. To change that, pass the schema to `index`.")
    known = under_analyzer(held.fields, default, given.analyzer) | given.fields
    amended = with_settings(known, given, settings)
    given.fields |= {name: field for name, field in amended.items() if field != known[name]}
    flagged = flagged_fields(field_flags(flags), known | amended, given.analyzer or default)
    with progress_bar("Reindexing") as show:
        change = tinysearch.reindex(
            index, given.fields | flagged, analyzer=given.analyzer, lock_timeout=lock_timeout, progress=show
        )
    for name in sorted(flagged.keys() - held.fields.keys()):
        tell_notes(f'the index had no field "{name}". Check its spelling.')
    print_change(change, "After", as_json)
    if not as_json:
        fields = ", ".join(f"{name} ({describe(field)})" for name, field in change.after.fields.items())
        emit(printable(f"Fields: {fields or 'none'}"))
