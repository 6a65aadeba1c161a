"""CSV and TSV rows as documents."""

import itertools
from bisect import bisect_left
from collections.abc import Iterator, Sequence

from tinysearch.sources.batch import Batch, Note, Unreadable
from tinysearch.sources.cells import Converter, converter_for, put_column
from tinysearch.sources.delimited import Rows, split_rows
from tinysearch.sources.header import check_header, field_names, find_delimiter, find_header
from tinysearch.sources.options import Options, id_key
from tinysearch.sources.readings import decimal_mark
from tinysearch.sources.stream import CHUNK_BYTES, SAMPLE_SIZE, Stream


def read_table(stream: Stream, options: Options, note: Note, expected: str | None) -> Iterator[Batch]:
    """`expected` is the delimiter that the file's name suggests, if it says that this is a table at all."""
    stream.fill(SAMPLE_SIZE)
    delimiter = options.delimiter or find_delimiter(stream.pending, expected or ",")
    table = None
    for rows in _split(stream, delimiter):
        if table is None and any(map(any, rows.cells)):
            table = Table(rows, delimiter, options, note)
            if len(table.names) < 2 and not (expected or options.delimiter or options.columns):
                raise Unreadable("the format is not JSON or a table. Pass --format, such as --format text.")
        if table is not None:
            yield table.convert(rows)


def _split(stream: Stream, delimiter: str) -> Iterator[Rows]:
    while stream.pending or not stream.ended:
        rows = split_rows(stream.pending, delimiter, stream.line, stream.ended)
        if len(rows.cells) < (2 if stream.line == 1 else 1) and not stream.ended:
            stream.grow()
            continue
        stream.consume(rows.size, rows.next_line - stream.line)
        yield rows
        stream.fill(min(len(stream.pending) + 1, CHUNK_BYTES))


class Table:
    """The columns of one file, as its first rows show them."""

    def __init__(self, sample: Rows, delimiter: str, options: Options, note: Note) -> None:
        self.options, self.note = options, note
        self.header: list[str] | None = None
        self.first_line = 1
        self.short_rows = 0
        headings: list[str] = []
        if options.header or not options.columns:
            place = find_header(sample, options)
            headings, line = sample.cells[place], sample.lines[place]
            if place in sample.faults:
                raise Unreadable(sample.faults[place], line)
            check_header(headings, sample.cells[place + 1 : place + 100], line, options)
            if any(map(any, sample.cells[:place])):
                note(f"the header is on line {line}; what stands above it is not indexed.")
            self.header, self.first_line = headings, line + 1
        self.names = field_names(list(options.columns or headings), options)
        self.id_key = id_key(self.names, options)
        if options.id_field and not self.id_key:
            raise Unreadable(
                f'there is no column "{options.id_field}". The columns: {", ".join(self.names)}.'
            )
        self.mark = decimal_mark(itertools.chain.from_iterable(sample.cells[:1000]), delimiter)
        self.converters: dict[str, Converter | None] = {self.id_key: None} if self.id_key else {}

    def convert(self, rows: Rows) -> Batch:
        top = bisect_left(rows.lines, self.first_line)
        if top and not rows.faults:
            rows = Rows(rows.cells[top:], rows.lines[top:])
        if not self._is_regular(rows):
            rows = self._regularized(rows)
        batch = Batch([{} for _ in rows.cells], rows.lines, rows.faults)
        for name, cells in zip(self.names, zip(*rows.cells, strict=True), strict=False):
            self._fill_column(batch, name, cells)
        return batch

    def _is_regular(self, rows: Rows) -> bool:
        return (
            not rows.faults
            and set(map(len, rows.cells)) == {len(self.names)}
            and all(map(any, rows.cells))
            and self.header not in rows.cells
        )

    def _regularized(self, rows: Rows) -> Rows:
        """Drop titles, blank rows and repeats of the header, and give each row the table's width."""
        kept, width = Rows([], []), len(self.names)
        for place, (row, line) in enumerate(zip(rows.cells, rows.lines, strict=True)):
            if line < self.first_line or row == self.header or not any(map(str.strip, row)):
                continue
            fault = rows.faults.get(place)
            if not fault and any(row[width:]):
                fault = (
                    f"the row has {len(row)} cells for {width} columns. Quote cells that hold the delimiter."
                )
            elif not fault and len(row) < width and (not self.header or any(self.header[len(row) :])):
                self.short_rows += 1
                if self.short_rows == 1:
                    self.note(
                        f"line {line} has {len(row)} of {width} cells. Those left out are read as empty."
                    )
            if fault:
                kept.faults[len(kept.cells)], row = fault, []
            kept.cells.append(row[:width] + [""] * (width - len(row)))
            kept.lines.append(line)
        return kept

    def _fill_column(self, batch: Batch, name: str, cells: Sequence[str]) -> None:
        if self.options.missing:
            cells = ["" if cell in self.options.missing else cell for cell in cells]
        if name not in self.converters and any(cells):
            self.converters[name] = converter_for(name, cells, self.options, self.mark, self.note)
        if converter := self.converters.get(name):
            converter.fill(batch, cells)
        else:
            put_column(batch, name, cells, "")
        if name == self.id_key and not all(cells) and not self.options.row_ids:
            for place in (place for place, cell in enumerate(cells) if not cell):
                batch.faults.setdefault(place, f'the cell under "{name}" is empty. Give the row an id.')
