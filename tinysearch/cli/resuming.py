"""How far a run of `index` has come. Each commit of it but the last carries that in its metadata."""

import dataclasses
import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import click

from tinysearch.cli.output import counted, tell_notes
from tinysearch.errors import InputError
from tinysearch.schema import Field, Integer, Schema
from tinysearch.sources import STDIN
from tinysearch.writer import IndexWriter

KEY = "tinysearch.run"
PIPE = "pipe "
# The flags that have no say in which documents result.
NEUTRAL = {"index", "files", "resume", "commit_every", "memory_mb", "threads", "lock_timeout", "as_json"}


@dataclass
class Checkpoint:
    """It counts only files of records. A folder's documents are compared with the index instead."""

    inputs: str  # From `digest_of`.
    documents: int = 0  # Added so far.
    files: int = 0  # Read to their ends.
    records: int = 0  # Taken from the next one.
    known: dict[str, bool] = field(
        default_factory=dict
    )  # The fields before that one, and which were integers.
    rows: dict[str, int] = field(default_factory=dict)  # The number of rows of each file that has shrunk.

    @classmethod
    def starting(cls, writer: IndexWriter, inputs: str, resume: bool) -> "Checkpoint":
        if not resume:
            return cls(inputs)
        if inputs.startswith(PIPE):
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
    """The run's last commit, which leaves the metadata as the run found it."""
    writer.commit({name: value for name, value in writer.metadata.items() if name != KEY})


def what_is_kept(writer: IndexWriter, inputs: str, has_read_all: bool) -> str:
    """For the user whose run has just failed. Only the last commit can say: Ctrl-C may follow it at once."""
    checkpoint = writer.metadata.get(KEY)
    if has_read_all and not checkpoint:
        return "The run has committed all its documents."
    if not checkpoint or checkpoint["inputs"] != inputs:
        return "Nothing of this run was committed."
    kept = f"The run has committed its first {counted(checkpoint['documents'], 'document')}."
    return (
        kept if inputs.startswith(PIPE) else f"{kept} To go on from there with the same files, add --resume."
    )


def digest_of(paths: Sequence[Path], record_files: Sequence[Path]) -> str:
    """Of the files and the flags. With a pipe among them, no two runs have the same."""
    if any(path == STDIN or (path.exists() and not path.is_file()) for path in record_files):
        return PIPE + os.urandom(8).hex()
    flags = sorted(item for item in click.get_current_context().params.items() if item[0] not in NEUTRAL)
    stamps = [
        (status.st_size, status.st_mtime_ns) for status in map(os.stat, filter(Path.exists, record_files))
    ]
    return hashlib.sha256(ascii((flags, list(map(os.path.realpath, paths)), stamps)).encode()).hexdigest()[
        :16
    ]
