"""The export command."""

import contextlib
import sys
from pathlib import Path
from typing import IO, Any

import click

from tinysearch.cli.options import FILE, examples, index_argument
from tinysearch.cli.output import counted, json_line, printable, progress_bar, tell
from tinysearch.errors import DocumentError


@click.command(
    short_help="Write an index's documents and schema as JSON.",
    epilog=examples(
        "tinysearch export old.idx -o docs.jsonl.gz --schema schema.json",
        "tinysearch index new.idx docs.jsonl.gz --schema schema.json",
        "tinysearch export notes.idx | head -1",
    ),
)
@index_argument
@click.option(
    "-o", "--output", type=FILE, help="For the documents; .gz and .zst pack.  [default: standard output]"
)
@click.option("--schema", "schema_file", type=FILE, help="For the schema.  [default: OUTPUT.schema.json]")
@click.option("--force", is_flag=True, help="Export even though some fields were not stored.")
def export(index: Path, output: Path | None, schema_file: Path | None, force: bool) -> None:
    """Write the documents of INDEX as JSON Lines, and its schema, from which `index` builds it again."""
    from tinysearch import maintenance
    from tinysearch.cli.fields import Definition
    from tinysearch.outputs import is_device, replacing
    from tinysearch.sources.options import FORMATS, suffix_of
    from tinysearch.sources.tagged import tag

    output = None if output == Path("-") else output
    if output and FORMATS.get(suffix_of(output.name)) in ("csv", "tsv", "parquet"):
        raise click.UsageError(
            f"export writes JSON Lines, not what {output} promises. End the name in .jsonl."
        )
    if schema_file == Path("-"):
        raise click.UsageError("Standard output is for the documents. Name a file for --schema.")
    if output and not schema_file and not is_device(output):
        schema_file = output.with_name(f"{output.name}.schema.json")
    for path in filter(None, (output, schema_file)):
        if path.resolve().is_relative_to(index.resolve()):
            raise click.UsageError(f"{path} is inside the index. Write it elsewhere.")
    if output and schema_file and output.resolve() == schema_file.resolve() and not is_device(output):
        raise click.UsageError(f"The documents would overwrite the schema in {output}. Name two files.")
    try:
        contents = maintenance.export(index, force=force)
    except DocumentError as error:
        raise DocumentError(error.problem, advice="Pass --force to get the other fields.") from None
    with contextlib.ExitStack() as stack:  # Neither file is replaced until both are whole.
        if schema_file:
            definition = Definition.of_index(index)
            definition.fields = contents.schema
            file = stack.enter_context(replacing(schema_file))
            file.write(definition.to_json().encode())
            file.flush()
        file = sys.stdout.buffer
        if output:
            file = stack.enter_context(
                _packing(stack.enter_context(replacing(output)), output.suffix.lower())
            )
        else:
            stack.close()  # Whoever reads the pipe may stop early, or want the schema now.
        on_screen = output is None and sys.stdout.isatty()
        show = None if on_screen else stack.enter_context(progress_bar("Exporting", "documents"))
        for done, document in enumerate(contents.documents):
            file.write(json_line(tag(document)))
            if show and done % 4096 == 0:
                show(done, contents.count)
    if output:
        schema = f", and the schema to {schema_file}" if schema_file else ""
        tell(printable(f"Wrote {counted(contents.count, 'document')} to {output}{schema}."))


def _packing(file: IO[bytes], suffix: str) -> contextlib.AbstractContextManager[Any]:
    import gzip

    import zstandard

    if suffix == ".gz":
        return gzip.GzipFile("", "wb", 3, file)
    if suffix in (".zst", ".zstd"):
        return zstandard.ZstdCompressor(write_checksum=True).stream_writer(file, closefd=False)
    return contextlib.nullcontext(file)
