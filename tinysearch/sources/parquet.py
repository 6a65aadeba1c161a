"""Parquet rows as documents: the same that `add_many` makes of an Arrow table."""

import io
from collections.abc import Iterator

from tinysearch.dataframes import arrow_rows
from tinysearch.errors import missing_extra
from tinysearch.sources.batch import Batch, Unreadable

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
            documents, refusals = arrow_rows(table)
            faults = {place: str(error) for place, error in refusals.items()}
            yield Batch(documents, range(row, row + len(table)), faults)
            row += len(table)
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise Unreadable(f"cannot read it as Parquet: {error}") from None
