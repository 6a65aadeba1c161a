"""The export command."""

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

import click

from tinysearch.cli.options import examples, index_argument
from tinysearch.cli.output import counted, json_line, printable, progress_bar, tell
from tinysearch.errors import DocumentError

FILE = click.Path(dir_okay=False, path_type=Path)


@click.command(
    short_help="Write an index's documents and schema as JSON.",
    epilog=examples(
        "tinysearch export old.idx -o docs.jsonl.gz --schema schema.json",
        "tinysearch index new.idx docs.jsonl.gz --schema schema.json",
        "tinysearch export notes.idx | head -1",
    ),
)
@index_argument
@click.option("-o", "--output", type=FILE, help="For the documents; .gz packs.  [default: standard output]")
@click.option("--schema", "schema_file", type=FILE, help="For the schema.  [default: OUTPUT.schema.json]")
@click.option("--force", is_flag=True, help="Export even though some fields were not stored.")
def export(index: Path, output: Path | None, schema_file: Path | None, force: bool) -> None:
    """Write the documents of INDEX as JSON Lines, and its schema, from which `index` builds it again."""
    from tinysearch import maintenance
    from tinysearch.cli.fields import Definition
    from tinysearch.sources.tagged import tag

    output = None if output == Path("-") else output
    if output and not schema_file and not _is_device(output):
        schema_file = output.with_name(f"{output.name}.schema.json")
    for path in filter(None, (output, schema_file)):
        if path.resolve().is_relative_to(index.resolve()):
            raise click.UsageError(f"{path} is inside the index. Write it elsewhere.")
    if output and schema_file and output.resolve() == schema_file.resolve() and not _is_device(output):
        raise click.UsageError(f"The documents would overwrite the schema in {output}. Name two files.")
    try:
        contents = maintenance.export(index, force=force)
    except DocumentError as error:
        raise DocumentError(error.problem, advice="Pass --force to get the other fields.") from None
    if schema_file:
        definition = Definition.of_index(index)
        definition.fields = contents.schema
        with _replacing(schema_file) as file:
            file.write(definition.to_json().encode())
    on_screen = output is None and sys.stdout.isatty()
    with (
        _replacing(output) if output else contextlib.nullcontext(sys.stdout.buffer) as file,
        contextlib.nullcontext(None) if on_screen else progress_bar("Exporting") as show,
    ):
        for done, document in enumerate(contents.documents):
            file.write(json_line(tag(document)))
            if show and done % 4096 == 0:
                show(done, contents.count)
    if output:
        schema = f", and the schema to {schema_file}" if schema_file else ""
        tell(printable(f"Wrote {counted(contents.count, 'document')} to {output}{schema}."))


def _is_device(path: Path) -> bool:
    return path.exists() and (not path.is_file() or path.is_symlink())


@contextlib.contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes `path`'s place only once it is whole, so a failed export spares the one before."""
    import gzip

    draft = path if _is_device(path) else path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with gzip.open(draft, "wb", 3) if path.suffix == ".gz" else draft.open("wb") as file:
            yield cast(IO[bytes], file)
        if draft != path:
            draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        if draft != path:
            draft.unlink(missing_ok=True)
