"""The columns of a segment, with those of text fields that it did not write: these come from its records."""

import datetime as dt
import itertools
from decimal import Decimal

import numpy as np

from tinysearch.codec.columns import EMPTY, Column, Columns, built_column
from tinysearch.codec.records import unpack
from tinysearch.codec.stored_fields import Documents
from tinysearch.nesting import flattened
from tinysearch.schema import OVERFLOW, Field
from tinysearch.store.container import Container
from tinysearch.values import present


class SegmentColumns(Columns):
    """A column is whole or absent. So a filter has the same hits, whichever segments found one worth it."""

    def __init__(self, container: Container, text_fields: dict[str, int]) -> None:
        super().__init__(container)
        self._unwritten = text_fields.keys() - self.layouts.keys() - {OVERFLOW}

    def bytes_to_read(self, name: str) -> int:
        return 1 + self._container.sections["documents.data"][1] if name in self._unwritten else 0

    def get(self, name: str, field: Field | None = None) -> Column:
        if name not in self._unwritten:
            return super().get(name, field)
        return self._opened.get(name) or self._opened.setdefault(name, self._read(name))

    def _read(self, name: str) -> Column:
        docs, ranks = [], []
        numbers: dict[str, int] = {}
        for doc, record in enumerate(itertools.chain.from_iterable(Documents(self._container).batches())):
            for item in present(flattened(unpack(record)).get(name)):
                if isinstance(item, str | int | float | Decimal | dt.date):
                    docs.append(doc)
                    ranks.append(numbers.setdefault(str(item), len(numbers)))
        if not docs:
            return EMPTY
        keywords = sorted(numbers)
        order = np.argsort([numbers[keyword] for keyword in keywords])
        return built_column(np.array(keywords, object), order[ranks], np.array(docs), self.documents)
