"""The rows of pandas data frames and Arrow tables as documents. Neither library is imported here."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from tinysearch.errors import DocumentError

ROWS = 4096  # Turned into Python objects at a time.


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
        columns = [column.astype(object).where(column.notna(), None).tolist() for _, column in part.items()]
        yield from _rows(list(frame.columns), columns)


def _arrow_rows(batches: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for batch in batches:
        for start in range(0, len(batch), ROWS):
            yield from _rows(
                batch.schema.names, [column.to_pylist() for column in batch.slice(start, ROWS).columns]
            )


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
