"""The flags that declare fields and analyzers, which `index` and `reindex` share."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tinysearch.cli.options import NAME, FilledPath, together
from tinysearch.cli.output import tell_notes

if TYPE_CHECKING:
    from tinysearch.cli.fields import Definition
    from tinysearch.schema import Field, Schema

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


def given_definition(
    flags: dict[str, Any], held: "Definition", starts_afresh: bool
) -> tuple["Definition", dict[str, Any]]:
    """What the schema file and the analyzer's flags declare, and the settings among those flags.

    It takes the flags out. With `starts_afresh`, another language has none of the default's settings.
    """
    from tinysearch.analyzer import Analyzer, amend_analyzer, as_analyzer
    from tinysearch.cli.fields import Definition

    given = Definition.read(path) if (path := flags.pop("schema_file")) else Definition()
    name, settings = flags.pop("analyzer"), _analyzer_settings(flags)
    if name or settings:
        base = as_analyzer(given.analyzer or held.analyzer or Analyzer())
        is_new = starts_afresh and name not in (None, base.name)
        given.analyzer = amend_analyzer(name if is_new else base, name, **settings)
    return given, settings


def with_settings(fields: "Schema", given: "Definition", settings: dict[str, Any]) -> dict[str, "Field"]:
    """The text fields in the language of the given analyzer, with the settings that flags gave."""
    from dataclasses import replace

    from tinysearch.analyzer import amend_analyzer, as_analyzer
    from tinysearch.schema import Text

    if not (settings and given.analyzer):
        return {}
    language = as_analyzer(given.analyzer).name
    texts = {name: field for name, field in fields.items() if isinstance(field, Text)}
    amended: dict[str, Field] = {
        name: replace(field, analyzer=amend_analyzer(field.analyzer, **settings))
        for name, field in texts.items()
        if as_analyzer(field.analyzer).name == language
    }
    if texts and not amended:
        tell_notes(
            f"no field so far is in {language}, so none takes these settings. Name theirs with --analyzer."
        )
    return amended


def field_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """The names given for each kind of field. It takes those flags out."""
    return {kind: flags.pop(kind) for kind in ("text", *FIELD_FLAGS)}


def _analyzer_settings(flags: dict[str, Any]) -> dict[str, Any]:
    from tinysearch.analyzer import Analyzer
    from tinysearch.errors import SchemaError
    from tinysearch.sources.word_lists import read_stop_words, read_synonyms

    settings: dict[str, Any] = {} if (split := flags.pop("split")) is None else {"split": split}
    for setting, read in (("stop_words", read_stop_words), ("synonyms", read_synonyms)):
        if path := flags.pop(setting):
            settings[setting] = read(path)
            try:
                Analyzer(**settings)
            except SchemaError as error:
                raise SchemaError(f"{path}: {error}") from None
    return settings
