"""The kinds of field. A schema is a mapping from field names to these."""

from collections.abc import Mapping
from dataclasses import dataclass

from tinysearch.errors import SchemaError
from tinysearch.parameters import check_parameter


@dataclass(frozen=True)
class Field:
    """What all fields share."""


@dataclass(frozen=True)
class Text(Field):
    """Words to search and rank by: a string or a list of strings. `k1` and `b` default to the similarity's."""

    analyzer: str = "english"
    weight: float = 1.0
    k1: float | None = None
    b: float | None = None
    positions: bool = True
    stored: bool = True

    def __post_init__(self) -> None:
        for name in ("weight", "k1", "b"):
            if name == "weight" or getattr(self, name) is not None:
                object.__setattr__(self, name, check_parameter(name, getattr(self, name), SchemaError))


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
