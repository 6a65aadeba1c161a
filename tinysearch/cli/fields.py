"""Fields as the command line declares and describes them."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from tinysearch.analyzer import RULES, Analyzer, analyzer_to_json, as_analyzer, settle_analyzer
from tinysearch.cli.options import spelt, split_weight
from tinysearch.errors import SchemaError
from tinysearch.schema import KINDS, Field, Schema, Text, is_stored, schema_from_dict, schema_to_dict
from tinysearch.similarity import Similarity, similarity_from_dict, similarity_to_dict


@dataclasses.dataclass
class Definition:
    """All that an index is besides its documents: what `export` writes and `index --schema` reads."""

    fields: dict[str, Field] = dataclasses.field(default_factory=dict)
    analyzer: str | Analyzer | None = None
    similarity: Similarity | None = None

    @classmethod
    def of_index(cls, index: Path) -> "Definition":
        from tinysearch.segments.commit_point import joint_schema
        from tinysearch.sharding.root import open_commits

        commits = open_commits(index)
        return cls(joint_schema(commits), commits[0].manifest.analyzer, commits[0].similarity)

    @classmethod
    def read(cls, path: Path) -> "Definition":
        """From a file that holds the fields alone, or under "fields" beside the other two."""
        try:
            given = json.loads(path.read_bytes())
            nested = given.get("fields") if isinstance(given, dict) else None
            if not isinstance(nested, dict) or isinstance(nested.get("type"), str):
                return cls(schema_from_dict(given))
            if unknown := given.keys() - {"fields", "analyzer", "similarity"}:
                raise SchemaError(f'"{min(unknown)}" is not one of fields, analyzer and similarity.')
            similarity = similarity_from_dict(given["similarity"]) if "similarity" in given else None
            analyzer = settle_analyzer(given["analyzer"]) if given.get("analyzer") else None
            return cls(schema_from_dict(nested), analyzer, similarity)
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
            raise SchemaError(f"{path} is not a schema as `tinysearch export` writes it: {error}") from None

    def to_json(self) -> str:
        similarity = similarity_to_dict(self.similarity) if self.similarity else None
        parts = {
            "fields": schema_to_dict(self.fields),
            "analyzer": self.analyzer and analyzer_to_json(self.analyzer),
            "similarity": similarity,
        }
        return json.dumps(parts, indent=2) + "\n"


def flagged_fields(
    flags: Mapping[str, Sequence[str]], held: Schema, analyzer: str | Analyzer
) -> dict[str, Field]:
    """The fields that --text, --keyword and the like name. Those in `held` keep their other settings."""
    fields: dict[str, Field] = {}
    for kind, values in flags.items():
        for given in (part.strip() for value in values for part in value.split(",")):
            name, weight = split_weight(given) if kind == "text" else (given, None)
            if not name:
                raise click.UsageError(f"--{kind} has an empty name. Name a field.")
            name = spelt(name, held)
            if (kind, name.lower()) == ("keyword", "id"):
                continue  # It is one already.
            field = held.get(name)
            if field is None or type(field) is not KINDS[kind]:
                field = Text(analyzer) if kind == "text" else KINDS[kind]()
            changes: dict[str, Any] = {} if weight is None else {"weight": weight}
            field = dataclasses.replace(field, inferred=False, **changes)
            if fields.setdefault(name, field) != field:
                raise click.UsageError(f'The field "{name}" is declared in two ways. Keep one.')
    return fields


def describe(field: Field) -> str:
    """The field's kind, and the settings that are not the defaults."""
    words = [type(field).__name__.lower()]
    if isinstance(field, Text):
        analyzer = as_analyzer(field.analyzer)
        words += [analyzer.name] * (analyzer.name != Text.analyzer)
        words += ["split" if analyzer.split else "not split"] * ("split" in analyzer.changes)
        words += ["own stop words"] * (analyzer.stop_words is not None) + ["synonyms"] * bool(
            analyzer.synonyms
        )
        words += ["rules of 0.1"] * (field.rules < RULES)
        settings = {"weight": None if field.weight == 1 else field.weight, "k1": field.k1, "b": field.b}
        words += [f"{name} {value:g}" for name, value in settings.items() if value is not None]
        words += ["no positions"] * (not field.positions)
    return ", ".join(words + ["not stored"] * (not is_stored(field)))
