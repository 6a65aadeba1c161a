"""Merges the columns of several segments, a block at a time.

Beside the blocks, it holds a few bytes for each distinct value of one column.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from tinysearch.codec.columns import (
    DOC_BITS,
    DOC_MASK,
    Array,
    Column,
    Columns,
    Content,
    blocks,
    write_columns,
)
from tinysearch.codec.doc_map import DROPPED, DocMap
from tinysearch.schema import Float, Schema, Text, has_keywords
from tinysearch.store.container import ContainerWriter

MOST_READ = 8 << 20  # Compressed bytes of records.


class ColumnInput:
    """One segment's share of a merged column."""

    def __init__(self, column: Column, doc_map: DocMap, tick: Callable[[], None]) -> None:
        self.column, self.doc_map, self.tick = column, doc_map, tick
        # Each ordinal's new one. Until `values` are merged, just 1 where a live document has it.
        self.ordinals = np.zeros(len(column.values) + 1, np.uint32)
        for pairs in column.pairs():
            tick()
            self.ordinals[pairs[doc_map.renumber(pairs & DOC_MASK) != DROPPED] >> DOC_BITS] = 1

    def values(self) -> Iterator[tuple[Array, Array]]:
        """The values that live documents hold, with their old ordinals."""
        for start, end in blocks(len(self.ordinals)):
            self.tick()
            ordinals = np.flatnonzero(self.ordinals[start:end]) + start
            yield self.column.take(ordinals), ordinals

    def pairs(self) -> Iterator[tuple[Array]]:
        """Each new ordinal with each of its documents' new numbers, ascending."""
        for pairs in self.column.pairs():
            self.tick()
            docs = self.doc_map.renumber(pairs & DOC_MASK)
            renumbered = self.ordinals[pairs >> DOC_BITS].astype(np.int64) << DOC_BITS | docs
            yield (renumbered[docs != DROPPED],)

    def rows(self) -> Iterator[tuple[Array, Array]]:
        for start, end in blocks(self.doc_map.size):
            self.tick()
            counts, ordinals = self.column.rows(start, end)
            live = self.doc_map.kept(start, end)
            yield counts[live], self.ordinals[ordinals[live.repeat(counts)]]


def merge_columns(
    inputs: Sequence[tuple[Columns, DocMap]], schema: Schema, out: ContainerWriter, tick: Callable[[], None]
) -> None:
    """Write the columns of the inputs' live documents, in order. `tick` may raise to cancel."""

    def contents() -> Iterator[tuple[str, Content]]:
        for name in dict.fromkeys(name for columns, _ in inputs for name in columns.layouts):
            field = schema.get(name)
            if isinstance(field, Text) and not _is_worth_keeping(name, field, [each for each, _ in inputs]):
                continue
            shares = [ColumnInput(columns.get(name, field), doc_map, tick) for columns, doc_map in inputs]
            if any(share.ordinals.any() for share in shares):
                values = _merge_values(shares, floats=isinstance(field, Float))
                rows = (row for share in shares for row in share.rows())
                several = any(share.column.several for share in shares)
                yield name, Content(values, _merge_pairs(shares), rows, several)

    write_columns(out, inputs[-1][1].end if inputs else 0, contents())


def _is_worth_keeping(name: str, field: Text, inputs: list[Columns]) -> bool:
    """A text field's column is, if most documents have it and the others' is soon made."""
    lacking = [columns for columns in inputs if columns.bytes_to_read(name)]
    having = sum(columns.documents for columns in inputs if name in columns.layouts)
    return (
        has_keywords(field)
        and sum(columns.documents for columns in lacking) <= having
        and sum(columns.bytes_to_read(name) for columns in lacking) <= MOST_READ
    )


def _merge_values(shares: list[ColumnInput], floats: bool) -> Iterator[Array]:
    """The distinct values. On the way, each share learns its new ordinals."""
    written = 0
    for pieces in _in_step(share.values() for share in shares):
        values = np.concatenate([piece[0] for piece in pieces.values()], dtype=np.float64 if floats else None)
        order = values.argsort(kind="stable")  # Timsort, which only has to merge the runs.
        values = values[order]
        is_new = np.append(True, values[1:] != values[:-1])
        merged = np.empty(len(values), np.int64)
        merged[order] = written + is_new.cumsum()
        for number, (_, ordinals) in pieces.items():
            shares[number].ordinals[ordinals], merged = np.split(merged, [len(ordinals)])
        written += int(is_new.sum())
        yield values[is_new]


def _merge_pairs(shares: list[ColumnInput]) -> Iterator[Array]:
    for pieces in _in_step(share.pairs() for share in shares):
        yield np.sort(np.concatenate([piece[0] for piece in pieces.values()]))


def _in_step(streams: Iterable[Iterator[tuple[Array, ...]]]) -> Iterator[dict[int, tuple[Array, ...]]]:
    """Cut ascending streams at common points, so that all of one step sorts before all of the next.

    A block is its keys and any arrays that run beside them. A step maps stream numbers to their pieces.
    """
    filled = [(block for block in stream if len(block[0])) for stream in streams]
    heads = {number: block for number, stream in enumerate(filled) if (block := next(stream, None))}
    while heads:
        limit = np.concatenate([block[0][-1:] for block in heads.values()]).min(keepdims=True)
        pieces = {}
        for number, block in list(heads.items()):
            (cut,) = block[0].searchsorted(limit, "right")
            pieces[number] = tuple(array[:cut] for array in block)
            if cut < len(block[0]):
                heads[number] = tuple(array[cut:] for array in block)
            elif later := next(filled[number], None):
                heads[number] = later
            else:
                del heads[number]
        yield pieces
