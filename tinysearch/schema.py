"""The kinds of field. A schema is a mapping from field names to these."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from tinysearch import limits, utf8
from tinysearch.analyzer import (
    NO_LANGUAGE,
    RULES,
    Analyzer,
    amend_analyzer,
    analyzer_to_json,
    as_analyzer,
    following,
    settle_analyzer,
)
from tinysearch.errors import SchemaError
from tinysearch.parameters import check_parameter

OVERFLOW = (
    "*.*"  # The field of the nested values that no other takes: their text, and as keywords their paths.
)
MOST_FIELDS = limits.FIELDS + limits.NESTED_FIELDS + 1


@dataclass(frozen=True)
class Field:
    """What all fields share. An `inferred` one was not declared, and bends to the values that follow.

    A `nested` one was inferred inside an object. What does not fit it overflows, and is not refused.
    """

    inferred: bool = dataclasses.field(default=False, kw_only=True, compare=False, repr=False)
    nested: bool = dataclasses.field(default=False, kw_only=True, compare=False, repr=False)

    def __post_init__(self) -> None:
        for setting in dataclasses.fields(self):
            value = getattr(self, setting.name)
            if setting.type in (bool, str) and type(value) is not setting.type:
                raise SchemaError(
                    f"{setting.name} must be a {type(setting.default).__name__}, got {value!r}."
                )


@dataclass(frozen=True)
class Text(Field):
    """Words to search and rank by: a string or a list of them. `k1` and `b` default to the similarity's.

    With `keyword`, its strings are also filtered, sorted and counted whole, as an inferred field's are.
    `rules` is the version of the analyzer's rules that the field was indexed under. The index sets it.
    """

    analyzer: str | Analyzer = "english"
    weight: float = 1.0
    k1: float | None = None
    b: float | None = None
    positions: bool = True
    stored: bool = True
    keyword: bool = False
    rules: int = dataclasses.field(default=RULES, kw_only=True, compare=False, repr=False)
    must_split: ClassVar[bool] = False  # As its analyzer's, which settling may reduce to a name.

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(
            self, "must_split", isinstance(self.analyzer, Analyzer) and self.analyzer.must_split
        )
        object.__setattr__(self, "analyzer", settle_analyzer(self.analyzer))
        if self.rules not in range(1, RULES + 1):
            raise SchemaError(f"rules must be from 1 to {RULES}, got {self.rules!r}.")
        if as_analyzer(self.analyzer).name in NO_LANGUAGE:  # Their rules have never changed.
            object.__setattr__(self, "rules", RULES)
        for name in ("weight", "k1", "b"):
            if name == "weight" or getattr(self, name) is not None:
                object.__setattr__(self, name, check_parameter(name, getattr(self, name), SchemaError))

    def accepts(self, analyzer: str | Analyzer) -> bool:
        """Whether the field would have the same terms under this analyzer. Version 1 never splits."""
        own, other = as_analyzer(self.analyzer), as_analyzer(analyzer)
        return own.name == other.name and (own.split == other.split or self.rules == 1)


@dataclass(frozen=True)
class Column(Field):
    """Exact values, one or a list of them, to filter, sort and facet by."""

    stored: bool = True


class Keyword(Column):
    """Strings, matched whole and case by case."""


class Integer(Column):
    """Signed 64-bit integers."""


class Float(Column):
    """Numbers with a fractional part."""


class Boolean(Column):
    """True or false."""


class Date(Column):
    """Dates and times, to the microsecond."""


@dataclass(frozen=True)
class Stored(Field):
    """Kept with the document, and not searchable."""


Schema = Mapping[str, Field]

KINDS: dict[str, type[Field]] = {
    kind.__name__.lower(): kind for kind in (Text, Keyword, Integer, Float, Boolean, Date, Stored)
}


def is_stored(field: Field) -> bool:
    return not isinstance(field, Text | Column) or field.stored


def has_keywords(field: Field | None) -> bool:
    """Whether it is a text field to filter, sort and facet by."""
    return isinstance(field, Text) and (field.keyword or (field.inferred and field.stored))


def stored_parent(schema: Schema, name: str) -> str | None:
    """The `Stored` field that a dotted name lies under, if there is one."""
    while "." in name:
        name = name.rpartition(".")[0]
        if isinstance(schema.get(name), Stored):
            return name
    return None


def schema_to_dict(schema: Schema) -> dict[str, dict[str, Any]]:
    """The schema as JSON holds it: `{"tag": {"type": "keyword", "stored": true, ...}}`."""
    return {name: _field_to_dict(field) for name, field in schema.items()}


def _field_to_dict(field: Field) -> dict[str, Any]:
    settings = {"type": type(field).__name__.lower(), **vars(field)}
    if isinstance(field, Text):
        settings["analyzer"] = analyzer_to_json(field.analyzer)
        del settings["rules"], settings["must_split"]
    for flag in ("keyword", "nested"):
        if not settings.get(flag):
            settings.pop(flag, None)
    return settings


def schema_from_dict(fields: Any) -> dict[str, Field]:
    """The inverse of `schema_to_dict`. Settings that are left out take their defaults."""
    if not isinstance(fields, Mapping):
        raise SchemaError('A schema maps field names to settings, as in {"title": {"type": "text"}}.')
    return {name: _field_from_dict(name, settings) for name, settings in fields.items()}


def _field_from_dict(name: str, settings: Any) -> Field:
    kind = KINDS.get(str(settings.get("type")).lower()) if isinstance(settings, Mapping) else None
    if kind is None:
        raise SchemaError(f'Field "{name}" needs a "type", one of {", ".join(KINDS)}; got {settings!r}.')
    options = {key: value for key, value in settings.items() if key != "type"}
    known = [setting.name for setting in dataclasses.fields(kind)]
    for key in options.keys() - known:
        raise SchemaError(f'Field "{name}" has the unknown setting "{key}". Use {", ".join(known)}.')
    return kind(**options)


def amend_schema(schema: Schema, declared: Schema) -> dict[str, Field]:
    """An index's schema after a writer declares these fields. Only what needs no re-indexing may change.

    A text field keeps the rules that it has, and a new one takes today's.
    """
    if not isinstance(declared, Mapping):
        raise SchemaError(
            f"A schema maps field names to fields, as in {{'title': Text()}}; got {declared!r}."
        )
    amended = dict(schema)
    for name, field in declared.items():
        if not isinstance(name, str) or name == "id":
            raise SchemaError(f'A field cannot be named {name!r}: names are strings, and "id" is built in.')
        if not utf8.is_well_formed(name):
            raise SchemaError(f"The field name {name!r} holds a lone surrogate. Rename the field.")
        if type(field) not in KINDS.values():
            raise SchemaError(f'Field "{name}" must be a field such as Text() or Keyword(), got {field!r}.')
        if name == OVERFLOW and not (isinstance(field, Text) and field.nested and field.keyword):
            raise SchemaError(f'The field "{name}" is built in. Choose another name.')
        if (
            name not in schema
            and not (field.inferred or field.nested)
            and (parent := stored_parent(schema, name))
        ):
            raise SchemaError(
                f'Field "{name}" lies under "{parent}", which the index holds as Stored(), so its values '
                "so far are not indexed. Leave it out of the schema, or declare it to `reindex`."
            )
        held = schema.get(name, field)
        if isinstance(held, Text) and isinstance(field, Text):
            if name in schema and held.rules == 1 and field.must_split:
                raise SchemaError(
                    f'Field "{name}" was indexed under the rules of 0.1, which split no words. '
                    "Leave split out, or `reindex` it first."
                )
            analyzer = field.analyzer if held.accepts(field.analyzer) else held.analyzer
            held = dataclasses.replace(held, analyzer=analyzer, weight=field.weight, k1=field.k1, b=field.b)
            if held.stored:  # Older segments' keywords are read from their records.
                held = dataclasses.replace(held, keyword=field.keyword)
        if held != field and not _widens(held, field) and not _widens(field, held):
            raise SchemaError(
                f'Field "{name}" is {held!r} in the index and cannot become {field!r}. '
                "Leave it out of the schema, or declare it to `reindex`."
            )
        if not _yields(field, schema.get(name)):
            rules = getattr(schema.get(name), "rules", RULES)
            if isinstance(field, Text) and field.rules != rules:
                field = dataclasses.replace(field, rules=rules)
            amended[name] = field
    if sum(not field.nested for field in amended.values()) > limits.FIELDS or len(amended) > MOST_FIELDS:
        raise SchemaError(f"An index has at most {limits.FIELDS} fields. Nest the rest in a Stored field.")
    return amended


def with_analyzer(schema: Schema, old: str | Analyzer, new: str | Analyzer) -> dict[str, Field]:
    """The schema once its inferred fields in that language have the new default's stop words and synonyms."""
    amended = dict(schema)
    for name, field in schema.items() if new != old else ():
        if isinstance(field, Text) and field.inferred:
            own, next = as_analyzer(field.analyzer), following(field.analyzer, old, new)
            if own.name == next.name:
                analyzer = amend_analyzer(own, stop_words=next.stop_words, synonyms=next.synonyms)
                amended[name] = dataclasses.replace(field, analyzer=analyzer)
    return amended


def check_same_rules(schemas: Mapping[str, Schema]) -> None:
    """Raise unless the terms of these indexes, given by path, can be merged."""
    found: dict[str, dict[int, str]] = {}
    for path, schema in schemas.items():
        for name, field in schema.items():
            if isinstance(field, Text):
                found.setdefault(name, {}).setdefault(field.rules, path)
    for name, paths in found.items():
        if len(paths) > 1:
            older, newer = paths[min(paths)], paths[max(paths)]
            raise SchemaError(
                f'Field "{name}" was indexed under older rules in {older} than in {newer}, so their terms '
                f"differ. Run `tinysearch reindex` on {older} first, or search the two together."
            )


def unite_schemas(schemas: Mapping[str, Schema]) -> dict[str, Field]:
    """The fields of several indexes, given by path."""
    united: dict[str, Field] = {}
    for path, schema in schemas.items():
        for name, field in schema.items():
            held = united.setdefault(name, field)
            if _yields(held, field) or _adds_keywords(held, field):
                united[name] = field
            elif held != field and not _widens(field, held) and not _adds_keywords(field, held):
                first = next(other for other, fields in schemas.items() if name in fields)
                raise SchemaError(
                    f'Field "{name}" is {held!r} in {first} but {field!r} in {path}. '
                    "Index both with the same schema."
                )
    return united


def _yields(field: Field, other: Field | None) -> bool:
    """Whether `other` stands where the two meet. What one side has settled must not bend again."""
    return _widens(field, other) or (field.inferred and field == other)


def _adds_keywords(field: Field, other: Field) -> bool:
    is_plain = isinstance(field, Text) and field.stored and not field.keyword
    return is_plain and other == dataclasses.replace(field, keyword=True)  # type: ignore[call-arg]


def _widens(narrow: Field, wide: Field | None) -> bool:
    """An inferred Integer gives way to a Float: its first values merely happened to be whole."""
    return isinstance(narrow, Integer) and narrow.inferred and wide == Float(narrow.stored)
