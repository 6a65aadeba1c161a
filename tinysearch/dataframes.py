"""The rows of pandas data frames and Arrow streams as documents. Neither library is needed for the other."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, count, islice
from typing import Any

import numpy as np

from tinysearch.codec.tables import Table, Times
from tinysearch.errors import DocumentError, missing_extra
from tinysearch.values import from_numpy

ROWS = 4096  # Turned into Python objects at a time,
BYTES = 8 << 20  # or fewer, to keep within this.
NARROW_FLOATS = {"float": np.float32, "halffloat": np.float16}

Refusals = dict[int, DocumentError]  # By the row's place.


def is_table(source: Any) -> bool:
    """A series of pandas or polars offers Arrow's interface too, but is an iterable like any other."""
    is_arrow = hasattr(source, "__arrow_c_stream__") and not hasattr(type(source), "dtype")
    return isinstance(source, Table) or _is_frame(source) or is_arrow


def documents_of(source: Any) -> Iterable[Mapping[str, Any]]:
    """What `add_many` was given, as an iterable of documents."""
    if is_table(source):
        return chain.from_iterable(map(Table.rows, tables_of(source)))
    if isinstance(source, Mapping | str | bytes) or not isinstance(source, Iterable):
        kind = type(source).__name__
        raise DocumentError(f"add_many takes an iterable of documents, got a {kind}. Use add for just one.")
    return source


def tables_of(source: Any) -> Iterator[Table]:
    """The rows, a few thousand at a time, up to one that must be refused."""
    if isinstance(source, Table):
        yield source
        return
    done = 0
    for table, refusals in _frame_tables(source) if _is_frame(source) else _arrow_tables(source):
        if refusals:
            place = min(refusals)
            yield table.head(place)
            error, row = refusals[place], done + place
            problem = f"Row {row} of the table: {error.problem}"
            raise DocumentError(problem, advice=error.advice, field=error.field, place=row)
        yield table
        done += len(table)


def numbered(source: Any) -> Iterator[Any]:
    """Strings, documents or rows, in parts for `add_many`. One that has no id gets its place."""
    if isinstance(source, Mapping | str | bytes) or not (is_table(source) or isinstance(source, Iterable)):
        raise DocumentError(f"Give a list of strings or of dicts, or a table; got a {type(source).__name__}.")
    places = count()
    if is_table(source):
        for table in tables_of(source):
            yield Table({"id": list(islice(places, len(table))), **table.columns})
        return
    items = iter(source)
    given: set[str] = set()
    made: set[str] = set()
    while part := [item if isinstance(item, Mapping) else {"text": item} for item in islice(items, ROWS)]:
        placed = list(zip(part, places, strict=False))
        own = {str(item["id"]) for item in part if "id" in item}
        new = {str(place) for item, place in placed if "id" not in item}
        given |= own
        made |= new
        if clashes := (new & given) | (own & made):
            raise DocumentError(
                f"Document {min(clashes)} has no id, and another has that number as its own.",
                advice="Give each document an id, or none.",
            )
        yield [{"id": place, **item} for item, place in placed]


def arrow_rows(batch: Any) -> tuple[list[dict[str, Any]], Refusals]:
    """The rows of a record batch, and why any of them must be refused."""
    table, refusals = _convert(batch.schema.names, batch.columns, _of_arrow)
    return table.rows(), refusals


def _is_frame(source: Any) -> bool:
    return hasattr(source, "iloc") and hasattr(source, "columns")


def _frame_tables(frame: Any) -> Iterator[tuple[Table, Refusals]]:
    if "id" not in frame.columns and "id" in frame.index.names:
        frame = frame.reset_index("id")
    step = _rows_at_a_time(len(frame), frame.memory_usage(index=False).sum())
    for start in range(0, len(frame), step):
        columns = (column for _, column in frame.iloc[start : start + step].items())
        yield _convert(list(frame.columns), columns, _of_pandas)


def _arrow_tables(source: Any) -> Iterator[tuple[Table, Refusals]]:
    try:
        import pyarrow as pa
    except ImportError as error:
        raise missing_extra(f"Adding a {type(source).__name__}", "arrow", "pyarrow") from error
    try:
        batches = pa.RecordBatchReader.from_stream(source)
    except pa.ArrowInvalid as error:
        raise DocumentError(
            f"This {type(source).__name__} is not a table of named columns ({error})."
        ) from None
    for batch in batches:
        step = _rows_at_a_time(len(batch), batch.nbytes)
        for start in range(0, len(batch), step):
            yield _convert(batch.schema.names, batch.slice(start, step).columns, _of_arrow)


def _rows_at_a_time(rows: int, size: int) -> int:
    return min(ROWS, 1 + rows * BYTES // max(int(size), 1))


def _convert(
    names: list[Any], columns: Iterable[Any], values_of: Callable[[Any], Any]
) -> tuple[Table, Refusals]:
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise DocumentError(f'The table has two columns named "{twice}". Rename or drop one.')
    converted: dict[Any, Any] = {}
    refusals: Refusals = {}
    for name, column in zip(names, columns, strict=True):
        try:
            converted[name] = values_of(column)
        except (ValueError, OverflowError):  # Such as a timestamp past the year 9999. Find which rows.
            converted[name] = [None] * len(column)
            for place in range(len(column)):
                try:
                    converted[name][place] = values_of(column.take([place]))[0]
                except (ValueError, OverflowError) as error:
                    problem = f'field "{name}" holds a value that Python cannot ({error}).'
                    advice = "Fix it, or cast the column to strings."
                    refusals.setdefault(place, DocumentError(problem, advice=advice, field=name))
    return Table(converted), refusals


def _of_pandas(column: Any) -> Any:
    kind = column.dtype
    if hasattr(kind, "pyarrow_dtype"):
        return _of_arrow(column.array.__arrow_array__())
    if kind.kind == "M" and str(zone := getattr(kind, "tz", None)) in ("None", "UTC"):
        return Times(column.to_numpy(f"datetime64[{column.dt.unit}]"), is_utc=zone is not None)
    if getattr(kind, "categories", column).dtype.kind == "f":
        return from_numpy(column.to_numpy(na_value=np.nan))
    if isinstance(kind, np.dtype) and kind.kind in "biu":
        return column.tolist()
    values = column.to_numpy(object, copy=True)
    values[column.isna().to_numpy()] = None
    return values.tolist()


def _of_arrow(column: Any) -> Any:
    import pyarrow as pa

    kind = column.type
    if pa.types.is_timestamp(kind) and kind.tz in (None, "UTC", "Etc/UTC", "+00:00"):
        return Times(column.to_numpy(zero_copy_only=False), is_utc=kind.tz is not None)
    if pa.types.is_date32(kind):
        return Times(column.to_numpy(zero_copy_only=False))
    if (
        getattr(kind, "unit", None) == "ns"
    ):  # Python has no nanoseconds, and Arrow does not drop them unasked.
        if pa.types.is_timestamp(kind):
            column = column.cast(pa.timestamp("us", kind.tz), safe=False)
        else:
            column = column.cast(pa.time64("us") if pa.types.is_time(kind) else pa.duration("us"), safe=False)
    return _widened(kind, column.to_pylist())


def _widened(kind: Any, values: list[Any]) -> list[Any]:
    """The values of an Arrow type, with each narrow float in them as the number that it prints as."""
    if "float" not in str(kind) or hasattr(kind, "key_type"):  # Arrow calls a float64 "double".
        return values
    given = [value for value in values if value is not None]
    if str(kind) in NARROW_FLOATS:
        given = from_numpy(np.array(given, NARROW_FLOATS[str(kind)]))
    elif hasattr(kind, "index_type"):
        given = _widened(kind.value_type, given)
    elif hasattr(kind, "value_field"):
        items = iter(_widened(kind.value_type, list(chain.from_iterable(given))))
        given = [list(islice(items, len(value))) for value in given]
    elif str(kind).startswith("struct"):
        parts = {part.name: iter(_widened(part.type, [value[part.name] for value in given])) for part in kind}
        given = [{name: next(part) for name, part in parts.items()} for _ in given]
    rest = iter(given)
    return given if len(given) == len(values) else [None if value is None else next(rest) for value in values]
