"""Packs a table's rows as records, a column at a time, with no dict for any row."""

from datetime import UTC
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.codec import records
from tinysearch.codec.records import is_nothing, quick_packer, read_header, set_map_header, skip_value
from tinysearch.codec.varints import Reader
from tinysearch.native import (
    Buffer,
    Ptr,
    Struct,
    append,
    append_bytes,
    byte_swap,
    cast,
    extend,
    kernel,
    local,
    pointer,
    u8,
    u32,
)
from tinysearch.values import check_times

LIST_OF_ANY_LENGTH = 0xDD
SHORT_EXTENSION = 0xC7


class Times:
    """A column of numpy's dates or times. Making Python's objects of them would take most of the time."""

    def __init__(self, times: NDArray[Any], is_utc: bool = False) -> None:
        check_times(times)
        self.are_days, self.is_utc = np.datetime_data(times.dtype)[0] == "D", is_utc
        self.times = times if self.are_days else times.astype("datetime64[us]")

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return [self[each] for each in range(len(self))[place]]
        time = self.times[place].item()
        return time.replace(tzinfo=UTC) if time and self.is_utc else time

    def spelt(self) -> list[Any]:
        is_missing = np.isnat(self.times)
        are_whole = self.are_days or not (self.times[~is_missing].view(np.int64) % 1_000_000).any()
        unit: Any = "D" if self.are_days else "s" if are_whole else "us"
        texts: list[Any] = np.datetime_as_string(self.times, unit, "UTC" if self.is_utc else "naive").tolist()
        for place in np.flatnonzero(is_missing).tolist():
            texts[place] = None
        return texts


class PackedColumn(Struct):
    name: Ptr[u8]
    name_size: int
    values: Reader
    kind: int  # The extension that its strings are the data of, or 0.


@kernel
def interleave(columns: Ptr[PackedColumn], count: int, rows: int, out: Buffer) -> None:
    """Write a list of a map for each row, of the values that are not None or NaN."""
    header = extend(out, 5)
    header[0] = LIST_OF_ANY_LENGTH
    cast(u32, header + 1)[0] = byte_swap(rows) >> 32
    peeked = local(Reader)
    for i in range(count):
        read_header(columns[i].values)
    for _ in range(rows):
        start, entries = out.size, 0
        append(out, 0)
        for i in range(count):
            column = columns[i]
            peeked.at = value = column.values.at
            kind, number = read_header(peeked)
            skip_value(column.values)
            if is_nothing(kind, number):
                continue
            entries += 1
            append_bytes(out, column.name, column.name_size)
            if column.kind:
                header, value = extend(out, 3), peeked.at
                header[0], header[1], header[2] = SHORT_EXTENSION, number, column.kind - records.EXTENSION
            append_bytes(out, value, column.values.at - value)
        set_map_header(out, start, entries)


class Table:
    """Named columns of one length. A None or a NaN leaves the field out of its row."""

    def __init__(self, columns: dict[Any, list[Any] | Times]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def __getitem__(self, place: int) -> dict[Any, Any]:
        return Table({name: [column[place]] for name, column in self.columns.items()}).rows()[0]

    def head(self, count: int) -> "Table":
        return Table({name: column[:count] for name, column in self.columns.items()})

    def rows(self) -> list[dict[Any, Any]]:
        rows: list[dict[Any, Any]] = [{} for _ in range(len(self))]
        for name, column in self.columns.items():
            for row, value in zip(rows, column[:], strict=True):
                if value is not None and (type(value) is not float or value == value):
                    row[name] = value
        return rows

    def packed(self) -> NDArray[np.uint8]:
        """Its rows as `quick_packer` would pack them. It raises as that does."""
        pack, packed, out = quick_packer(), PackedColumn.array(len(self.columns)), Buffer()
        for own, (name, column) in zip(packed, self.columns.items(), strict=True):
            if isinstance(column, Times):
                own.kind, column = records.DATE if column.are_days else records.DATETIME, column.spelt()
            key = pack(name)
            own.name, own.name_size, own.values.at = pointer(key), len(key), pointer(pack(column))
        interleave(pointer(packed), len(packed), len(self), out)
        return out.view()
