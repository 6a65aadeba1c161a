"""Parquet rows as documents. Null and NaN are no value."""

import io
from collections.abc import Iterator
from typing import Any

from tinysearch.errors import MissingExtraError
from tinysearch.sources.batch import Batch, Unreadable

MAGIC = b"PAR1"
BATCH_ROWS = 1024
BUFFER_BYTES = 1 << 20  # Without a buffer size, Arrow reads a whole row group at once.


def read_parquet(file: io.BufferedReader) -> Iterator[Batch]:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise MissingExtraError('Parquet needs the "arrow" extra: pip install pyarrow.') from None
    if not file.seekable():
        raise Unreadable("Parquet is read from its end, which a pipe does not allow. Name the file.")
    row = 1
    try:
        parquet = pq.ParquetFile(
            file, buffer_size=BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        )
        for table in parquet.iter_batches(BATCH_ROWS, use_threads=False):
            batch = Batch([{} for _ in range(len(table))], range(row, row + len(table)))
            for name, column in zip(table.schema.names, table.columns, strict=True):
                for document, value in zip(batch.documents, _values(pa, column), strict=True):
                    if value is not None and value == value:
                        document[name] = value
            row += len(table)
            yield batch
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Unreadable(f"cannot read it as Parquet ({error}). Check that the file is whole.") from None


def _values(pa: Any, column: Any) -> list[Any]:
    """The column in the types that documents hold."""
    kind = column.type
    if pa.types.is_timestamp(kind):
        column = column.cast(pa.timestamp("us", kind.tz), safe=False)
    values: list[Any] = column.to_pylist()
    if pa.types.is_decimal(kind):
        number = float if kind.scale > 0 else int
        return [None if value is None else number(value) for value in values]
    if pa.types.is_time(kind) or pa.types.is_duration(kind) or kind == pa.uuid():
        return [None if value is None else str(value) for value in values]
    return values
