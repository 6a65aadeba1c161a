"""The flags that declare fields and analyzers, which `index` and `reindex` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinysearch.cli.options import NAME, FilledPath, together

if TYPE_CHECKING:
    from tinysearch.analyzer import Analyzer
    from tinysearch.cli.fields import Definition

FIELD_FLAGS = {
    "keyword": "A field of exact strings, to filter, sort and facet by.",
    "integer": "A field of integers.",
    "float": "A field of numbers.",
    "boolean": "A field of true and false.",
    "date": "A field of dates and times.",
    "stored": "A field to keep, and not to search.",
}
EXISTING = FilledPath(exists=True, dir_okay=False, path_type=Path)

declaring_options = together(
    click.option("--text", multiple=True, metavar="NAME[^WEIGHT]", help="A field of words to search."),
    *(
        click.option(f"--{kind}", multiple=True, metavar="NAME", help=help)
        for kind, help in FIELD_FLAGS.items()
    ),
    click.option(
        "--analyzer", type=NAME, metavar="NAME", help="For text: plain, or a language.  [default: english]"
    ),
    click.option("--split/--no-split", default=None, help="Index compound words by their parts too."),
    click.option("--stop-words", type=EXISTING, help="A list of them, in place of the language's."),
    click.option("--synonyms", type=EXISTING, help="A group on each line: tv, television"),
    click.option(
        "--schema",
        "schema_file",
        type=EXISTING,
        help="Declare fields from a JSON file, such as export writes.",
    ),
)


def given_definition(flags: dict[str, Any], held: "Definition") -> "Definition":
    """What the schema file and the analyzer's flags declare. It takes those flags out."""
    from tinysearch.cli.fields import Definition

    given = Definition.read(path) if (path := flags.pop("schema_file")) else Definition()
    given.analyzer = _analyzer(flags, given.analyzer or held.analyzer) or given.analyzer
    return given


def field_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """The names given for each kind of field. It takes those flags out."""
    return {kind: flags.pop(kind) for kind in ("text", *FIELD_FLAGS)}


def _analyzer(flags: dict[str, Any], base: "str | Analyzer | None") -> "str | Analyzer | None":
    """`base` with the settings that were given, or None if none was. Another language starts afresh."""
    from dataclasses import replace

    from tinysearch.analyzer import Analyzer, as_analyzer, settle_analyzer
    from tinysearch.errors import SchemaError
    from tinysearch.sources.word_lists import read_stop_words, read_synonyms

    name, split, analyzer = flags.pop("analyzer"), flags.pop("split"), as_analyzer(base or Analyzer())
    files = {setting: path for setting in ("stop_words", "synonyms") if (path := flags.pop(setting))}
    if name and name != analyzer.name:
        analyzer = Analyzer(name)
    if split is not None:
        analyzer = replace(analyzer, split=split)
    for setting, path in files.items():
        words: Any = (read_synonyms if setting == "synonyms" else read_stop_words)(path)
        try:
            analyzer = replace(analyzer, **{setting: words})
        except SchemaError as error:
            raise SchemaError(f"{path}: {error}") from None
    return settle_analyzer(analyzer) if name or files or split is not None else None
