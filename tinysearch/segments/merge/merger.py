"""Writes the live documents of several segments as one, streaming from their mapped files."""

import logging
import time
from collections.abc import Callable, Sequence

import numpy as np

from tinysearch import limits
from tinysearch.codec.column_merge import merge_columns
from tinysearch.codec.doc_map import DocMap, map_documents
from tinysearch.codec.ids import write_ids
from tinysearch.codec.stored_fields import BATCH_BYTES, DocumentsWriter, Records
from tinysearch.errors import SchemaError
from tinysearch.schema import Schema
from tinysearch.segments.manifest import File
from tinysearch.segments.merge.postings import merge_text
from tinysearch.segments.segment import Segment, SegmentFile
from tinysearch.sizes import file_size
from tinysearch.store.container import ContainerWriter
from tinysearch.store.directory import Directory

Tick = Callable[[int], None]  # Called every few milliseconds with the bytes written so far. It may raise.

log = logging.getLogger("tinysearch.merge")


def merge_segments(
    directory: Directory, name: str, inputs: Sequence[Segment], schema: Schema, tick: Tick
) -> Segment:
    count = sum(segment.live_count for segment in inputs)
    if count > limits.SEGMENT_DOCUMENTS:
        raise SchemaError(
            f"A segment holds at most {limits.SEGMENT_DOCUMENTS:,} documents. Ask for more segments."
        )
    started = time.monotonic()
    log.info("Merging %d segments, with %d documents", len(inputs), count)
    for segment in inputs:
        # Afresh: bytes that rotted since they were last read would get a new checksum, and pass as sound.
        segment.mapped.container.verify_all()
        tick(0)
    written = 0
    with directory.create(name) as write:

        def write_and_count(part: memoryview) -> None:
            nonlocal written
            write(part)
            written += len(part)
            tick(written)

        out = ContainerWriter(write_and_count)
        _merge_documents(inputs, out)
        ids = (segment.ids.read_joined(docs) for segment in inputs for docs in segment.live_documents())
        write_ids(out, ids, count)
        pairs = list(zip(inputs, _doc_maps(inputs), strict=True))
        columns = [(segment.columns, doc_map) for segment, doc_map in pairs]
        merge_columns(columns, schema, out, lambda: tick(written))
        texts = [(segment.text, doc_map) for segment, doc_map in pairs]
        merge_text(texts, out, directory.scratch, lambda: tick(written))
        file = File(name, *out.finish())
    seconds = time.monotonic() - started
    log.info("Merged %d segments into %s, %s, in %.1f s", len(inputs), name, file_size(file.size), seconds)
    return Segment(SegmentFile(directory, file))


def _merge_documents(inputs: Sequence[Segment], out: ContainerWriter) -> None:
    """Blocks are copied only where nothing is deleted: a dictionary holds pieces of its segment's text."""
    writer = DocumentsWriter(out)
    small: list[Records] = []  # Joined, so that they can share blocks and train a dictionary.
    for segment in inputs:
        if segment.live is None and segment.mapped.stored.worth_copying:
            writer.add(Records.join(small))
            writer.copy(segment.mapped.stored)
            small.clear()
            continue
        for records in segment.live_records():
            small.append(records)
            if sum(len(batch.data) for batch in small) >= BATCH_BYTES // 2:
                writer.add(Records.join(small))
                small.clear()
    writer.add(Records.join(small))
    writer.finish()


def carry_deletes(merged: Segment, before: Sequence[Segment], after: Sequence[Segment | None]) -> Segment:
    """Delete from `merged` what its inputs lost while it was written. `None` is an input that lost all."""
    gone = [np.empty(0, np.int64)]
    for was, now, doc_map in zip(before, after, _doc_maps(before), strict=True):
        if now is None:
            gone.append(np.arange(doc_map.first, doc_map.end))
        elif now.live_count < was.live_count:
            gone.append(doc_map.renumber(np.flatnonzero(was.live_flags() & ~now.live_flags())))
    return merged.without(np.concatenate(gone))


def _doc_maps(inputs: Sequence[Segment]) -> list[DocMap]:
    return map_documents((segment.size, segment.live) for segment in inputs)
