"""The columns of a segment, with those of text fields that it did not write: these come from its records."""

import datetime as dt
import itertools
from collections.abc import Iterator
from decimal import Decimal

import numpy as np

from tinysearch.codec.columns import EMPTY, Column, Columns, built_column
from tinysearch.codec.records import unpack
from tinysearch.codec.stored_fields import Documents
from tinysearch.deadlines import STRIDE, time_left
from tinysearch.errors import QueryTimeoutError
from tinysearch.nesting import flattened
from tinysearch.schema import OVERFLOW, Field
from tinysearch.store.container import Container
from tinysearch.values import present


class SegmentColumns(Columns):
    """A column is whole or absent. So a filter has the same hits, whichever segments found one worth it."""

    def __init__(self, container: Container, text_fields: dict[str, int]) -> None:
        super().__init__(container)
        self._unwritten = text_fields.keys() - self.layouts.keys() - {OVERFLOW}
        self._begun: dict[str, Iterator[Column | None]] = {}

    def bytes_to_read(self, name: str) -> int:
        return 1 + self._container.sections["documents.data"][1] if name in self._unwritten else 0

    def get(self, name: str, field: Field | None = None) -> Column:
        if name not in self._unwritten:
            return super().get(name, field)
        return self._opened.get(name) or self._opened.setdefault(name, self._read(name))

    def _read(self, name: str) -> Column:
        """A search that runs out of time leaves its work to the next, or none might ever get through."""
        steps = self._begun.pop(name, None) or _reading(self._container, name, self.documents)
        while (column := next(steps)) is None:
            try:
                time_left()
            except QueryTimeoutError:
                self._begun[name] = steps
                raise
        return column


def _reading(container: Container, name: str, documents: int) -> Iterator[Column | None]:
    """None at each point where it can pause, and then the column."""
    docs, ranks = [], []
    numbers: dict[str, int] = {}
    for doc, record in enumerate(itertools.chain.from_iterable(Documents(container).batches())):
        for item in present(flattened(unpack(record)).get(name)):
            if isinstance(item, str | int | float | Decimal | dt.date):
                docs.append(doc)
                ranks.append(numbers.setdefault(str(item), len(numbers)))
        if not doc % STRIDE:
            yield None
    keywords = sorted(numbers)
    order = np.argsort([numbers[keyword] for keyword in keywords])
    yield built_column(np.array(keywords, object), order[ranks], np.array(docs), documents) if docs else EMPTY
