"""One file as documents: picks its format's reader, and deals with bad records."""

import hashlib
import io
import os
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import cast

from tinysearch import utf8
from tinysearch.errors import InputError
from tinysearch.sources.batch import Batch, Document, Unreadable
from tinysearch.sources.declared import Fitter
from tinysearch.sources.extraction import Binary, extract
from tinysearch.sources.files import file_details, file_id, file_title
from tinysearch.sources.identity import Identifier
from tinysearch.sources.json_records import read_json
from tinysearch.sources.options import DOCUMENTS, NOTES, STDIN, Options, as_options, as_path, suffix_of
from tinysearch.sources.parquet import MAGIC, read_parquet
from tinysearch.sources.stream import SAMPLE_SIZE, UNDECODED, Stream, unpacked
from tinysearch.sources.tables import read_table
from tinysearch.sources.wrapped import unwrapped

REPORTED_FAULTS = 5
STREAMS = ("/dev/stdin", "/dev/fd/", "/proc/")
FOREIGN = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"%PDF")  # How zip, Office and PDF files start.


class Source:
    """Iterate for the documents, or over `batches()` for their lines too."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.options = path, options
        self.name = "standard input" if path == STDIN else str(path)
        self.format = options.format_of(path)
        self.notes: list[str] = []  # Choices that the user should know of, and the first few bad records.
        self.skipped = self.bytes_read = 0
        self.is_binary = False
        self.rows: dict[str, int] = {}  # If its ids are row numbers: how they start, and how many there are.
        self._is_found = self.format in DOCUMENTS and bool(getattr(path, "within", ""))

    def __iter__(self) -> Iterator[Document]:
        for batch in self.batches():
            yield from batch.documents

    def batches(self) -> Iterator[Batch]:
        """The good records. Those before a bad one are yielded before it is refused."""
        self.skipped = 0
        try:
            with nullcontext(sys.stdin.buffer) if self.path == STDIN else self.path.open("rb") as file:
                read = self._document if self.format in DOCUMENTS else self._records
                for batch in read(cast(io.BufferedReader, file)):
                    self.bytes_read, start = file.tell() if file.seekable() else 0, 0
                    for place, cause in sorted(batch.faults.items()):
                        if place > start:
                            yield batch.part(start, place)
                        self.refuse(batch.lines[place], cause)
                        start = place + 1
                    if start < len(batch.documents):
                        yield batch.part(start, len(batch.documents)) if batch.faults else batch
        except Unreadable as error:
            self.is_binary = self._is_found and isinstance(error, Binary)
            if not self.is_binary:
                self._give_up(error.line, str(error))
        except OSError as error:
            self._give_up(None, f"cannot read it: {error.strerror or error}.")

    def refuse(self, line: int | None, cause: str) -> None:
        """Stop at a bad record, or count it. Among a folder's files, only a note is worth stopping for."""
        if not (self.options.skip_bad or (self._is_found and suffix_of(self.path.name) not in NOTES)):
            advice = " To go on without it, pass --skip-bad." if self._is_found else ""
            raise self._error(line, cause + advice) from None
        self.skipped += 1
        if self.skipped <= REPORTED_FAULTS:
            self.notes.append(f"skipped {self._error(line, cause)}")

    @cached_property
    def _row_prefix(self) -> str:
        # A pipe, or a file under /dev that stands for one, holds other rows every time.
        id = file_id(self.path)
        lasts = self.path != STDIN and self.path.is_file() and not id.startswith(STREAMS)
        name, origin = (utf8.mended(self.path.name), os.fsencode(id)) if lasts else ("stdin", os.urandom(16))
        return f"{name}@{hashlib.sha256(origin).hexdigest()[:12]}:"

    def _give_up(self, line: int | None, cause: str) -> None:
        if self.format not in DOCUMENTS and not self.path.is_dir():  # Any number of records might be lost.
            raise self._error(line, cause) from None
        self.refuse(line, cause)

    def _error(self, line: int | None, cause: str) -> InputError:
        where = f"{self.name}, {'row' if self.format == 'parquet' else 'line'} {line}" if line else self.name
        return InputError(f"{where}: {cause}", path=str(self.path), line=line or None)

    def _note(self, text: str) -> None:
        self.notes.append(f"{self.name}: {text}")

    def _document(self, file: io.BufferedReader) -> Iterator[Batch]:
        path, format = self.path, str(self.format)
        details = {} if path == STDIN else file_details(path, os.fstat(file.fileno()), self.options)
        title, text = extract(unpacked(file), format, self.options.encoding)
        if format == "pdf" and not text.strip():
            self._note("it has no text, as a scan has none. Only its title and path can be found.")
        id = f"{self._row_prefix}1" if path == STDIN else file_id(path)
        title = title if path == STDIN else file_title(path, format, title)
        yield Batch([{"id": id, **({"title": title} if title else {}), "text": text, **details}], [0])

    def _records(self, file: io.BufferedReader) -> Iterator[Batch]:
        identifier = Identifier(self.options, self._row_prefix)
        for batch, is_table in self._parse(file):
            identifier.identify(batch, must_differ=is_table)
            yield batch
        identifier.check_distinct()
        self.rows = {self._row_prefix: identifier.records} if identifier.numbers_rows else {}

    def _parse(self, file: io.BufferedReader) -> Iterator[tuple[Batch, bool]]:
        """Each batch, and whether it is of a table or an array. JSON Lines may be a log, whose ids repeat."""
        options = self.options
        if self.format is None and file.peek(4).startswith(FOREIGN):
            raise Unreadable("this is a spreadsheet, an archive or a PDF. Save it as CSV, or pass --format.")
        if self.format == "parquet" or (self.format is None and file.peek(4).startswith(MAGIC)):
            self.format = "parquet"
            return zip(map(Fitter(options, self._note).fit, read_parquet(file)), repeat(True))
        stream = Stream(unpacked(file), options.encoding)
        if "\0" in stream.pending[:4]:
            raise Unreadable(UNDECODED, 1)
        if self.format not in ("json", "jsonl") and (self.format or stream.pending.lstrip()[:1] not in "{["):
            expected = {"csv": ",", "tsv": "\t"}.get(self.format or "")
            return zip(read_table(stream, options, self._note, expected), repeat(True))
        for name in () if self.format else sorted(options.idle_for("json")):
            self._note(f"this is JSON, so --{name} has no effect. For a table, pass --format csv.")
        stream.fill(SAMPLE_SIZE if file.seekable() else 0)  # A feed is not kept waiting.
        batches, is_array = read_json(stream, by_line=self.format == "jsonl")
        is_bare = (is_array or self.format == "jsonl") and not options.records
        found = zip(batches, repeat(is_array)) if is_bare else unwrapped(batches, options, self._note)
        fitter = Fitter(options, self._note)
        return ((fitter.fit(batch), is_table) for batch, is_table in found)


def read(path: str | os.PathLike[str], options: Options | None = None) -> Source:
    """The documents in one file, or in standard input for "-"."""
    return Source(as_path(path), as_options(options))
