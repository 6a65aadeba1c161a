"""Filters: a field's wanted values, checked and put as its column holds them."""

import itertools
import math
import reprlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tinysearch import utf8
from tinysearch.codec.ids import join_ids
from tinysearch.errors import QueryError
from tinysearch.schema import (
    OVERFLOW,
    Column,
    Field,
    Float,
    Integer,
    Keyword,
    Schema,
    Text,
    has_keywords,
    stored_parent,
)
from tinysearch.values import INTEGER_LIMIT, value_span

if TYPE_CHECKING:
    from tinysearch.segments.segment import Segment

KEYWORD = Keyword()
SHOWN_FIELDS = 50
AFTER_ALL_STRINGS = b"\xfe"


@dataclass(frozen=True, init=False)
class Range:
    """The values above `gt` (or from `ge`) and below `lt` (or up to `le`), in a filter."""

    gt: Any = None
    ge: Any = None
    lt: Any = None
    le: Any = None

    def __init__(
        self,
        *unnamed: Any,
        gt: Any = None,
        ge: Any = None,
        lt: Any = None,
        le: Any = None,
        **unknown: Any,
    ) -> None:
        if unnamed or unknown:
            given = ", ".join([*map(repr, unnamed), *unknown])
            raise QueryError(
                f"Range takes the bounds gt, ge, lt and le by name, as in Range(ge=1); got {given}."
            )
        vars(self).update(gt=gt, ge=ge, lt=lt, le=le)

    @property
    def is_unset(self) -> bool:
        """Whether it has no bound, as when a cutoff came out None. `ANY_VALUE` means to have none."""
        return self is not ANY_VALUE and all(bound is None for bound in vars(self).values())


ANY_VALUE = Range()  # What `year:*` parses to.


def documents_with_ids(wanted: Any, segments: Sequence["Segment"]) -> list[list[int]]:
    """The documents of each segment that have one of the ids, ascending."""
    joined, found = join_ids(spans("id", KEYWORD, wanted)[0]), []
    for segment in segments:
        docs = np.sort(segment.ids.find_joined(joined))
        found.append(docs[np.diff(docs, prepend=-1) > 0].tolist())
    return found


def column_field(schema: Schema, name: Any, action: str, segments: Sequence["Segment"] = ()) -> Column:
    """The field called `name`, if it is one to filter, sort or facet by, with all the segments' values."""
    field = schema.get(name) if isinstance(name, str) else None
    if field and (isinstance(field, Column) or has_keywords(field)):
        if not (cause := _unindexed(schema, name, field, segments)):
            return field if isinstance(field, Column) else KEYWORD
    elif name == "id":
        cause = "ids are not a column. Copy the id into a Keyword field"
    elif field is None:
        names = ", ".join(map(repr, itertools.islice(["id", *schema], SHOWN_FIELDS)))
        cause = f"the index has no such field. Its fields are {names}" + ", ..." * (
            len(schema) >= SHOWN_FIELDS
        )
    elif isinstance(field, Text) and field.stored:
        cause = (
            f"it is a text field. Open a writer with schema={{{name!r}: Text(keyword=True)}}, "
            f"or run `tinysearch reindex INDEX --keyword {name}`"
        )
    else:
        kind = "a text field" if isinstance(field, Text) else "only stored"
        cause = (
            f"it is {kind}. Index it as a keyword, with schema={{{name!r}: Keyword()}} "
            f"or `tinysearch index --keyword {name}`, in a new index"
        )
    raise QueryError(f"Cannot {action} {name!r}: {cause}.")


def _unindexed(schema: Schema, name: str, field: Field, segments: Sequence["Segment"]) -> str | None:
    """Why the field's column may lack values that live documents have at its path."""
    parent = stored_parent(schema, name)
    if parent is not None and (field.inferred or schema[parent].inferred):
        return f"what documents have under {parent!r} is only stored. Index them again, to have its fields"
    for segment in segments if OVERFLOW in schema else ():
        docs = segment.live_among(segment.columns.get(OVERFLOW).documents_with(name))
        if len(docs):
            [id] = segment.ids.read(docs[:1])
            return (
                f"document {reprlib.repr(id)} has a value there that the field did not take. "
                "Mend that document, or declare the field's type and index the documents again"
            )
    return None


def listed_values(wanted: Any) -> Collection[Any]:
    """The values and ranges that a filter was given, one or many."""
    if isinstance(wanted, str | int | Range | bytes | Mapping) or not isinstance(wanted, Collection):
        return (wanted,)
    return wanted.ravel() if isinstance(wanted, np.ndarray) else wanted


def spans(name: str, field: Column, wanted: Any) -> tuple[list[Any], list[Any]]:
    """The single values that pass, and the least and greatest of each range in turn, as `Spans` has them."""
    values = listed_values(wanted)
    kinds = set(map(type, values))
    if kinds == {str} and isinstance(field, Keyword):
        return list(values), []
    if (
        kinds == {int}
        and isinstance(field, Integer)
        and -INTEGER_LIMIT <= min(values) <= max(values) < INTEGER_LIMIT
    ):
        return list(values), []
    points: list[Any] = []
    ranges: list[Any] = []
    try:
        for value in values:
            if not isinstance(value, Range) and isinstance(field, Keyword):
                points.append(value_span(field, value)[0])
            elif name == "id":
                raise ValueError(f"takes an id or a list of them, got {reprlib.repr(value)}")
            elif isinstance(value, Range):
                ranges += _range(field, value.gt, value.ge, value.lt, value.le)
            else:
                ranges += _numbers_between(field, *value_span(field, value))
    except ValueError as error:
        advice = "Give such a value" if name == "id" else "Give such a value, a list of them or a Range"
        raise QueryError(f"Cannot filter on {name!r}: it {error}. {advice}.") from None
    return points, ranges


def _range(field: Column, gt: Any, ge: Any, lt: Any, le: Any) -> tuple[Any, ...]:
    gt, le = [None if bound is None else value_span(field, bound)[1] for bound in (gt, le)]
    ge, lt = [None if bound is None else value_span(field, bound)[0] for bound in (ge, lt)]
    if not isinstance(field, Keyword):
        return _numbers_between(
            field, -math.inf if ge is None else ge, math.inf if le is None else le, gt, lt
        )
    # The string that follows another is that one with a NUL after it.
    least = max(ge or "", "" if gt is None else gt + "\0")
    ends = [utf8.encode(end) for end in (lt, None if le is None else le + "\0") if end is not None]
    return utf8.encode(least), min(ends, default=AFTER_ALL_STRINGS)


def _numbers_between(field: Column, ge: Any, le: Any, gt: Any = None, lt: Any = None) -> tuple[Any, ...]:
    """The least and greatest numbers that the column could hold within exact bounds; or nothing."""
    if isinstance(field, Float):
        least, greatest = _float_from(ge, math.inf), _float_from(le, -math.inf)
        if gt is not None and least <= gt:
            least = math.nextafter(_float_from(gt, -math.inf), math.inf)
        if lt is not None and greatest >= lt:
            greatest = math.nextafter(_float_from(lt, math.inf), -math.inf)
        return () if gt == math.inf or lt == -math.inf else (least, greatest)
    least, greatest = (
        max(math.ceil(_clamped(ge)), -INTEGER_LIMIT),
        min(math.floor(_clamped(le)), INTEGER_LIMIT - 1),
    )
    if gt is not None:
        least = max(least, math.floor(_clamped(gt)) + 1)
    if lt is not None:
        greatest = min(greatest, math.ceil(_clamped(lt)) - 1)
    return (least, greatest) if least <= greatest else ()


def _clamped(number: Any) -> Any:
    """The number, or one just past the integers' range on the same side, which can be rounded."""
    return max(-INTEGER_LIMIT - 1, min(number, INTEGER_LIMIT))


def _float_from(number: Any, towards: float) -> float:
    """The number as a float, or else the nearest one on that side of it."""
    near = float(number)
    return math.nextafter(near, towards) if (near < number if towards > 0 else near > number) else near
