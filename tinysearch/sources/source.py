"""One file as documents: picks its format's reader, gives each record an id, and deals with bad records."""

import contextlib
import hashlib
import io
import os
import sys
from collections.abc import Iterator
from itertools import repeat
from pathlib import Path
from typing import cast

from tinysearch import utf8
from tinysearch.errors import InputError
from tinysearch.sources.batch import Batch, Document, Unreadable
from tinysearch.sources.declared import convert_declared
from tinysearch.sources.folders import file_id, read_text
from tinysearch.sources.json_records import read_json
from tinysearch.sources.options import STDIN, Options, as_options, as_path, format_of, id_key
from tinysearch.sources.parquet import MAGIC, read_parquet
from tinysearch.sources.stream import Stream
from tinysearch.sources.tables import read_table

DISPLACED_ID = "original_id"  # Where a record's own "id" goes when another field is chosen as the id.
REPORTED_FAULTS = 5
FOREIGN = (
    b"PK\3\4",
    b"\xd0\xcf\x11\xe0",
    b"%PDF",
)  # How zip and Office files, old Office files and PDFs start.


class Source:
    """Iterate for the documents, or over `batches()` for their lines too."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.options = path, options
        self.name = "standard input" if path == STDIN else str(path)
        self.format = options.format or format_of(path)
        self.notes: list[str] = []  # Choices that the user should know of, and the first few bad records.
        self.skipped = 0
        self.records = 0  # Bad ones included.
        self.bytes_read = 0
        self.numbers_rows = False  # Some record had no id, and got one from its row number.
        self._id_key: str | None = None
        self._row_prefix: str | None = None

    def __iter__(self) -> Iterator[Document]:
        for batch in self.batches():
            yield from batch.documents

    def batches(self) -> Iterator[Batch]:
        """The good records. Those before a bad one are yielded before it is refused."""
        self.records = self.skipped = 0  # Or a second reading would number the same rows otherwise.
        try:
            for batch in self._records():
                self._identify(batch)
                start = 0
                for place, cause in sorted(batch.faults.items()):
                    if place > start:
                        yield batch.part(start, place)
                    self.refuse(batch.lines[place], cause)
                    start = place + 1
                if start < len(batch.documents):
                    yield batch.part(start, len(batch.documents)) if batch.faults else batch
        except Unreadable as error:
            self._give_up(error.line, str(error))
        except OSError as error:
            self._give_up(None, f"cannot read it: {error.strerror or error}.")

    def refuse(self, line: int | None, cause: str) -> None:
        """Stop at a bad record, or count it if bad records are to be skipped."""
        if not self.options.skip_bad:
            raise self._error(line, cause) from None
        self.skipped += 1
        if self.skipped <= REPORTED_FAULTS:
            self.notes.append(f"skipped {self._where(line)}: {cause}")

    @property
    def row_prefix(self) -> str:
        """What the ids of records without one start with. A row's number follows it."""
        if self._row_prefix is None:
            # A pipe, or a file under /dev that stands for one, holds other rows every time.
            lasting = (
                self.path != STDIN
                and self.path.is_file()
                and not file_id(self.path).startswith(("/dev/stdin", "/dev/fd/", "/proc/"))
            )
            origin = os.fsencode(file_id(self.path)) if lasting else os.urandom(16)
            name = utf8.mended(self.path.name) if lasting else "stdin"
            self._row_prefix = f"{name}@{hashlib.sha256(origin).hexdigest()[:12]}:"
        return self._row_prefix

    def _give_up(self, line: int | None, cause: str) -> None:
        if self.format != "text" and not self.path.is_dir():  # An unknown number of records would be lost.
            raise self._error(line, cause) from None
        self.refuse(line, cause)

    def _error(self, line: int | None, cause: str) -> InputError:
        return InputError(f"{self._where(line)}: {cause}", path=str(self.path), line=line or None)

    def _where(self, line: int | None) -> str:
        return f"{self.name}, {'row' if self.format == 'parquet' else 'line'} {line}" if line else self.name

    def _note(self, text: str) -> None:
        self.notes.append(f"{self.name}: {text}")

    def _records(self) -> Iterator[Batch]:
        with (
            contextlib.nullcontext(sys.stdin.buffer) if self.path == STDIN else self.path.open("rb") as opened
        ):
            file = cast(io.BufferedReader, opened)
            for batch in self._parse(file):
                self.bytes_read = file.tell() if file.seekable() else 0
                yield batch

    def _parse(self, file: io.BufferedReader) -> Iterator[Batch]:
        if self.format is None and file.peek(len(MAGIC)).startswith(MAGIC):
            self.format = "parquet"
        if self.format == "parquet":
            return convert_declared(read_parquet(file), self.options)
        stream = Stream(file, self.options.encoding)
        if self.format == "text":
            return iter([Batch([read_text(stream, self.path)], [0])])
        if self.format is None and stream.pending.startswith(FOREIGN):
            raise Unreadable("this is a spreadsheet, an archive or a PDF. Save it as CSV or text.")
        if self.format in ("json", "jsonl") or (not self.format and stream.pending.lstrip()[:1] in b"{["):
            for name in () if self.format else sorted(self.options.idle_for("json")):
                self._note(f"this is JSON, so --{name} has no effect. For a table, pass --format csv.")
            batches = read_json(stream, self.options, self._note, by_line=self.format == "jsonl")
            return convert_declared(batches, self.options)
        return read_table(stream, self.options, self._note, {"csv": ",", "tsv": "\t"}.get(self.format or ""))

    def _identify(self, batch: Batch) -> None:
        """Put each record's id under "id". Once a record has had an id of its own, all the rest need one."""
        first, self.records = self.records + 1, self.records + len(batch.documents)
        if self._id_key == "id" and all(map(dict.get, batch.documents, repeat("id"))):
            return
        wanted = None if self.format == "text" else self.options.id_field
        options = self.options if wanted else Options()
        names: set[str] = set()
        key = None
        for place, document in enumerate(batch.documents):
            if place in batch.faults:
                continue
            if document.keys() != names:
                names, key = set(document), id_key(document, options)
            if key is None and not (wanted or self._id_key):
                document["id"], self.numbers_rows = f"{self.row_prefix}{first + place}", True
            elif key is None or document[key] in (None, ""):
                missing = key or wanted or self._id_key
                batch.faults[place] = (
                    f'the record has no "{missing}". Give it one, or choose another --id-field.'
                )
            elif key != "id" and "id" in document and DISPLACED_ID in document:
                batch.faults[place] = f'its own "id" would overwrite "{DISPLACED_ID}". Rename one of them.'
            else:
                self._id_key = key
                if key != "id" and "id" in document:
                    document[DISPLACED_ID] = document["id"]
                keeps_field = key == "id" or (wanted and key != "_id")
                document["id"] = document[key] if keeps_field else document.pop(key)


def read(path: str | os.PathLike[str], options: Options | None = None) -> Source:
    """The documents in one file, or in standard input for "-"."""
    return Source(as_path(path), as_options(options))
