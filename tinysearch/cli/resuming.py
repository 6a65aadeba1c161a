"""How far a run of `index` has come. Each commit of it but the last carries that in its metadata."""

import dataclasses
import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click

from tinysearch.cli.output import counted, tell_notes
from tinysearch.errors import InputError
from tinysearch.schema import Field, Integer, Schema
from tinysearch.sources import STDIN
from tinysearch.writer import IndexWriter

KEY = "tinysearch.run"
# The flags that have no say in which documents result.
NEUTRAL = {"index", "files", "resume", "commit_every", "memory_mb", "threads", "lock_timeout", "as_json"}


@dataclass
class Checkpoint:
    """It counts only files of records. A folder's documents are compared with the index instead."""

    inputs: str | None  # A digest of the files and the flags. None if a pipe is among them.
    documents: int = 0  # Added so far.
    files: int = 0  # Read to their ends.
    records: int = 0  # Taken from the next one.
    known: dict[str, bool] = field(
        default_factory=dict
    )  # The fields before that one, and which were integers.
    rows: dict[str, int] = field(default_factory=dict)  # The number of rows of each file that has shrunk.

    @classmethod
    def starting(cls, writer: IndexWriter, inputs: str | None, resume: bool) -> "Checkpoint":
        if not resume:
            return cls(inputs)
        if inputs is None:
            raise click.UsageError("--resume cannot tell whether a pipe repeats itself. Index a file.")
        if KEY not in writer.metadata:
            tell_notes("no interrupted run has anything committed, so this one starts at the beginning.")
            return cls(inputs)
        checkpoint = cls(**writer.metadata[KEY])
        if checkpoint.inputs != inputs:
            raise InputError(
                "The files or the flags have changed since the run that was interrupted.",
                advice="Give the same again, or leave out --resume to start at the beginning.",
            )
        tell_notes(f"resuming after {counted(checkpoint.documents, 'document')}.")
        return checkpoint

    def schema_to_read_by(self, schema: Schema) -> dict[str, Field]:
        """The fields as they were when the current file was first opened, since they guide its reader."""
        if not self.records:
            self.known = {name: isinstance(field, Integer) for name, field in schema.items()}
        return {
            name: Integer(inferred=True) if is_integer and type(schema[name]) is not Integer else schema[name]
            for name, is_integer in self.known.items()
        }

    def commit(self, writer: IndexWriter) -> None:
        writer.commit({**writer.metadata, KEY: dataclasses.asdict(self)})


def commit_finished(writer: IndexWriter) -> None:
    if (metadata := writer.metadata).pop(KEY, None):
        writer.commit(metadata)


def what_is_kept(held: Mapping[str, Any], inputs: str | None) -> str:
    """For the user whose run has just failed. `held` is the metadata of the last commit."""
    checkpoint = held.get(KEY)
    if not checkpoint or checkpoint["inputs"] != inputs:
        return "Nothing of this run was committed."
    kept = f"The run has committed its first {counted(checkpoint['documents'], 'document')}."
    return f"{kept} To go on from there with the same files, add --resume." if inputs else kept


def digest_of(paths: Sequence[Path], record_files: Sequence[Path]) -> str | None:
    if any(path == STDIN or (path.exists() and not path.is_file()) for path in record_files):
        return None
    flags = sorted(item for item in click.get_current_context().params.items() if item[0] not in NEUTRAL)
    stamps = [
        (status.st_size, status.st_mtime_ns) for status in map(os.stat, filter(Path.exists, record_files))
    ]
    return hashlib.sha256(ascii((flags, list(map(os.path.realpath, paths)), stamps)).encode()).hexdigest()[
        :16
    ]
