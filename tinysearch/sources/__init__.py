"""Documents from people's files: JSON, JSON Lines, CSV, TSV, Parquet, and folders of text.

    for path in pieces(["notes/", "products.csv.gz"]):
        writer.add_many(read(path, Options(id_field="sku")))

What a piece yields depends only on its path and the options, so workers can read pieces apart.
"""

from tinysearch.sources.batch import Batch
from tinysearch.sources.folders import pieces
from tinysearch.sources.options import STDIN, Options
from tinysearch.sources.source import Source, read

__all__ = ["STDIN", "Batch", "Options", "Source", "pieces", "read"]
