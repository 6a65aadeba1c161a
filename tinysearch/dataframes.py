"""The rows of pandas data frames and Arrow tables as documents. Neither library is needed for the other."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

import numpy as np

from tinysearch.errors import DocumentError
from tinysearch.values import from_numpy

ROWS = 4096  # Turned into Python objects at a time.
NARROW_FLOATS = {"float": np.float32, "halffloat": np.float16}

Refusals = dict[int, DocumentError]  # By the row's place.


def documents_of(source: Any) -> Iterable[Mapping[str, Any]]:
    """What `add_many` was given, as an iterable of documents."""
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _frame_rows(source)
    if hasattr(source, "to_batches"):
        return _arrow_rows(source.to_batches())
    if hasattr(source, "read_next_batch"):
        return _arrow_rows(source)
    if hasattr(source, "to_pylist") and hasattr(source, "schema"):
        return _arrow_rows([source])
    if isinstance(source, Mapping | str | bytes) or not isinstance(source, Iterable):
        kind = type(source).__name__
        raise DocumentError(f"add_many takes an iterable of documents, got a {kind}. Use add for just one.")
    return source


def _frame_rows(frame: Any) -> Iterator[dict[str, Any]]:
    if "id" not in frame.columns and "id" in frame.index.names:
        frame = frame.reset_index("id")
    for start in range(0, len(frame), ROWS):
        part = frame.iloc[start : start + ROWS]
        columns = (column for _, column in part.items())
        yield from _until_refused(start, *_convert(list(frame.columns), columns, _of_pandas))


def _arrow_rows(batches: Iterable[Any]) -> Iterator[dict[str, Any]]:
    done = 0
    for batch in batches:
        for start in range(0, len(batch), ROWS):
            yield from _until_refused(done + start, *arrow_rows(batch.slice(start, ROWS)))
        done += len(batch)


def arrow_rows(batch: Any) -> tuple[list[dict[str, Any]], Refusals]:
    """The rows of a record batch, and why any of them must be refused."""
    return _convert(batch.schema.names, batch.columns, _of_arrow)


def _until_refused(start: int, rows: list[dict[str, Any]], refusals: Refusals) -> Iterator[dict[str, Any]]:
    yield from rows[: min(refusals, default=None)]
    if refusals:
        error = refusals[min(refusals)]
        problem = f"Row {start + min(refusals)} of the table: {error.problem}"
        raise DocumentError(problem, advice=error.advice, field=error.field)


def _convert(
    names: list[Any], columns: Iterable[Any], values_of: Callable[[Any], list[Any]]
) -> tuple[list[dict[str, Any]], Refusals]:
    converted: list[list[Any]] = []
    refusals: Refusals = {}
    for name, column in zip(names, columns, strict=True):
        try:
            converted.append(values_of(column))
        except (ValueError, OverflowError):  # Such as a timestamp past the year 9999. Find which rows.
            converted.append([None] * len(column))
            for place in range(len(column)):
                try:
                    [converted[-1][place]] = values_of(column.take([place]))
                except (ValueError, OverflowError) as error:
                    problem = f'field "{name}" holds a value that Python cannot ({error}).'
                    advice = "Fix it, or cast the column to strings."
                    refusals.setdefault(place, DocumentError(problem, advice=advice, field=name))
    return _rows(names, converted), refusals


def _of_pandas(column: Any) -> list[Any]:
    if hasattr(column.dtype, "pyarrow_dtype"):
        return _of_arrow(column.array.__arrow_array__())
    if getattr(column.dtype, "categories", column).dtype.kind == "f":
        values: list[Any] = from_numpy(column.to_numpy(na_value=np.nan))
    else:
        values = column.astype(object).where(column.notna(), None).tolist()
    return values


def _of_arrow(column: Any) -> list[Any]:
    kind = column.type
    if (
        getattr(kind, "unit", None) == "ns"
    ):  # Python has no nanoseconds, and Arrow does not drop them unasked.
        import pyarrow as pa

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


def _rows(names: list[Any], columns: list[list[Any]]) -> list[dict[str, Any]]:
    """A null or a NaN is no value."""
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise DocumentError(f'The table has two columns named "{twice}". Rename or drop one.')
    rows: list[dict[str, Any]] = [{} for _ in columns[0]] if columns else []
    for name, column in zip(names, columns, strict=True):
        for row, value in zip(rows, column, strict=True):
            if value is not None and (type(value) is not float or value == value):
                row[name] = value
    return rows
