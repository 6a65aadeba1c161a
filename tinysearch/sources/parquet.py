"""Parquet rows as documents: the same that `add_many` makes of an Arrow table."""

import io
from collections.abc import Iterator
from typing import Any, cast

from tinysearch.dataframes import documents_of
from tinysearch.errors import missing_extra
from tinysearch.sources.batch import Batch, Document, Unreadable

MAGIC = b"PAR1"
BATCH_ROWS = 1024
BUFFER_BYTES = 1 << 20  # Without a buffer size, Arrow reads a whole row group at once.


def read_parquet(file: io.BufferedReader) -> Iterator[Batch]:
    try:
        import pyarrow as pa
        import pyarrow.parquet as pq
    except ImportError:
        raise missing_extra("Reading Parquet", "arrow", "pyarrow") from None
    if not file.seekable():
        raise Unreadable("Parquet is read from its end, which a pipe does not allow. Name the file.")
    row = 1
    try:
        parquet = pq.ParquetFile(
            file, buffer_size=BUFFER_BYTES, pre_buffer=False, page_checksum_verification=True
        )
        for table in parquet.iter_batches(BATCH_ROWS, use_threads=False):
            documents = list(documents_of(_in_microseconds(pa, table)))
            yield Batch(cast(list[Document], documents), range(row, row + len(table)))
            row += len(table)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Unreadable(f"cannot read it as Parquet: {error}") from None


def _in_microseconds(pa: Any, table: Any) -> Any:
    """Python's times have no nanoseconds, and without pandas Arrow refuses to drop them."""
    for place, field in enumerate(table.schema):
        if pa.types.is_timestamp(field.type) and field.type.unit == "ns":
            column = table.column(place).cast(pa.timestamp("us", field.type.tz), safe=False)
            table = table.set_column(place, field.name, column)
    return table
