"""The index command: its flags, and its summary. `loading.py` does the work."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinysearch.cli.declaring import declaring_options, field_flags, given_definition, with_settings
from tinysearch.cli.options import (
    NAME,
    adjusted,
    b_option,
    examples,
    index_argument,
    json_option,
    k1_option,
    refuse_idle,
    together,
    writer_options,
)
from tinysearch.cli.output import counted, emit, emit_json, printable, tell_notes

if TYPE_CHECKING:
    from tinysearch.cli.fields import Definition
    from tinysearch.cli.loading import Summary
    from tinysearch.schema import Field

FORMATS = ["jsonl", "json", "csv", "tsv", "parquet", "text", "html", "pdf", "docx"]
COUNT = click.IntRange(1)

field_options = together(
    click.option(
        "--id-field", type=NAME, metavar="NAME", help="The field that holds each id.  [default: id or _id]"
    ),
    click.option("--row-ids", is_flag=True, help="Number the records, and keep their own ids as a field."),
    click.option("--last-wins", is_flag=True, help="Let an id repeat in a table or a JSON array."),
    declaring_options,
)
reading_options = together(
    click.option(
        "--format",
        type=click.Choice(FORMATS),
        metavar="NAME",
        help=f"{', '.join(FORMATS)}.  [default: by name or content]",
    ),
    click.option("--encoding", default="utf-8", show_default=True, metavar="NAME", help="Of the input."),
    click.option("--delimiter", metavar="CHAR", help=r"Between a table's cells; \t is a tab."),
    click.option("--columns", type=NAME, metavar="NAME,...", help="Names for a table that has no header."),
    click.option("--header", is_flag=True, help="The table has one, though it looks like data."),
    click.option("--records", type=NAME, metavar="KEY", help="Where in a JSON object the records are."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--date-format", type=NAME, metavar="FORMAT", help="How dates are written, such as %d/%m/%Y."
    ),
    click.option("--missing", multiple=True, metavar="TEXT", help="A cell that means no value."),
    click.option("--skip-bad", is_flag=True, help="Count bad records and go on."),
    click.option(
        "--include", multiple=True, type=NAME, metavar="GLOB", help="Take only such files of a folder."
    ),
    click.option(
        "--exclude", multiple=True, type=NAME, metavar="GLOB", help="Leave such files of a folder out."
    ),
    click.option("--no-ignore", is_flag=True, help="Take the files that .gitignore names, too."),
)
writing_options = together(
    click.option("--prune", is_flag=True, help="Delete documents whose files have left the folders given."),
    click.option("--force", is_flag=True, help="Prune even where a folder has no files left."),
    click.option("--commit-every", type=COUNT, metavar="N", help="Commit after each N documents too."),
    click.option("--resume", is_flag=True, help="Go on from the last commit of an interrupted run."),
    click.option(
        "--memory-mb", type=COUNT, default=256, show_default=True, metavar="N", help="For buffering."
    ),
    click.option("--threads", type=COUNT, default=2, show_default=True, metavar="N", help="For indexing."),
    writer_options,
    click.option("--shards", type=COUNT, metavar="N", help="Build N shards in parallel, with Dask."),
    click.option(
        "--scheduler", type=NAME, metavar="ADDRESS", help="The Dask cluster.  [default: a local one]"
    ),
)


@click.command(
    "index",
    short_help="Add files to an index, creating it if need be.",
    epilog=examples(
        "tinysearch index papers.idx corpus.jsonl.gz --text title^2",
        "tinysearch index shop.idx products.csv --id-field sku --keyword brand",
        "tinysearch index notes.idx ~/notes --prune",
        "tinysearch index code.idx ~/project --exclude tests/",
        "my-feed | tinysearch index feed.idx - --commit-every 1000",
    ),
)
@index_argument
@click.argument("files", metavar="FILE...", nargs=-1, type=click.Path(readable=False))
@field_options
@reading_options
@k1_option
@b_option
@writing_options
@json_option
def index_files(index: Path, files: Sequence[str], as_json: bool, **flags: Any) -> None:
    """Add the documents in each FILE to INDEX, in place of any with the same ids.

    FILE is JSON Lines, JSON, CSV, TSV, Parquet, a document, a folder of documents (notes, HTML, source code,
    PDF, Word), or - for standard input; gzip and zstd are unpacked. Fields that no flag declares are
    inferred. Field flags, --include and --exclude are repeatable.
    A bad record stops the run, and nothing since the last commit is kept.
    """
    from tinysearch.cli.loading import Job, load

    # An empty name is a shell variable that was not set, and as a path it would mean the whole folder.
    is_piped = not files and _has_piped_input()
    is_setting = index.exists() and any(
        flags[name] is not None for name in ("split", "stop_words", "synonyms")
    )
    if "" in files or not (files or is_piped or is_setting):
        raise click.UsageError("Missing argument 'FILE...'.")
    if not flags["prune"]:
        refuse_idle(["force"], "without --prune")
    job = Job(index, list(map(Path, ["-"] if is_piped else files)), **_settings(index, flags))
    _print_summary(index, load(job), as_json)


def _has_piped_input() -> bool:
    stdin = sys.stdin.buffer
    return isinstance(stdin, io.BufferedReader) and not stdin.isatty() and bool(stdin.peek(1))


def _settings(index: Path, flags: dict[str, Any]) -> dict[str, Any]:
    """The flags as a `Job` takes them."""
    import dataclasses

    from tinysearch import BM25, IndexNotFoundError, Text
    from tinysearch.analyzer import default_after
    from tinysearch.cli.fields import Definition, flagged_fields
    from tinysearch.schema import amend_schema
    from tinysearch.sources import Options

    try:
        held = Definition.of_index(index)
    except IndexNotFoundError:
        held = Definition()
    given, settings = given_definition(flags, held, starts_afresh=True)
    analyzer = default_after(held.analyzer or Text.analyzer, given.analyzer)
    given.fields = _taking_up(given, settings, held)
    flagged = flagged_fields(field_flags(flags), held.fields | given.fields, analyzer)
    given.fields |= flagged
    base = given.similarity or held.similarity or BM25()
    given.similarity = adjusted(base, k1=flags.pop("k1"), b=flags.pop("b")) or given.similarity
    reading = {each.name: flags.pop(each.name) for each in dataclasses.fields(Options) if each.name in flags}
    reading["delimiter"] = "\t" if reading["delimiter"] in (r"\t", "tab") else reading["delimiter"]
    reading["columns"] = reading["columns"] and tuple(reading["columns"].split(","))
    options = Options(schema=amend_schema(held.fields, given.fields), **reading)
    return {"definition": given, "analyzer": analyzer, "flagged": list(flagged), "options": options, **flags}


def _taking_up(given: "Definition", settings: dict[str, Any], held: "Definition") -> dict[str, "Field"]:
    """The fields to declare. Those of the index take stop words and synonyms, but keep their terms."""
    from tinysearch import Text
    from tinysearch.analyzer import as_analyzer

    if given.analyzer is None:
        return given.fields
    lists = {setting: words for setting, words in settings.items() if setting != "split"}
    wanted, default = as_analyzer(given.analyzer), as_analyzer(held.analyzer or Text.analyzer)
    for name, field in held.fields.items():
        if isinstance(field, Text):
            own = as_analyzer(field.analyzer)
            splits = own.split and field.rules > 1
            is_other = wanted.name not in (own.name, default.name)
            if is_other or (own.name == wanted.name and settings.get("split", splits) != splits):
                tell_notes(
                    f'the field "{name}" keeps its analyzer. To change that, run `tinysearch reindex`.'
                )
    fields = given.fields | with_settings(held.fields | given.fields, given, lists)
    if "split" in settings:
        new = {name: field for name, field in fields.items() if name not in held.fields}
        fields |= with_settings(new, given, settings)
    return fields


def _print_summary(index: Path, summary: "Summary", as_json: bool) -> None:
    from tinysearch.cli.fields import describe

    inferred = {name: describe(field) for name, field in summary.inferred.items()}
    if as_json:
        emit_json(vars(summary) | {"inferred": inferred})
        return
    counts = [f"Added {summary.added:,}", f"replaced {summary.replaced:,}"]
    skipped = {"unchanged": summary.unchanged, "binary": summary.binary, "bad": summary.skipped}
    counts.append("skipped " + (" and ".join(f"{n:,} {why}" for why, n in skipped.items() if n) or "0"))
    counts += [f"deleted {summary.deleted:,}"] * bool(summary.deleted)
    emit(f"{', '.join(counts)}. {printable(index)} holds {counted(summary.documents, 'document')}.")
    if inferred:
        emit(
            printable("Inferred fields: " + ", ".join(f"{name} ({kind})" for name, kind in inferred.items()))
        )
