"""Checks that a segment is sound, and that its structures agree with one another."""

import re
import reprlib
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch import utf8
from tinysearch.analysis import analyzer_of
from tinysearch.codec.postings import BLOCK_ROOM, Postings, TextIndex, open_postings, read_docs
from tinysearch.codec.records import unpack
from tinysearch.codec.terms import TermCursor, read_term_info, seek
from tinysearch.errors import CorruptIndexError
from tinysearch.native import Ptr, kernel, local, pointer, stack, u8, u32
from tinysearch.native.padding import WORD_PADDING
from tinysearch.nesting import flattened
from tinysearch.schema import OVERFLOW, Column, Schema, Text, stored_parent
from tinysearch.segments.manifest import Manifest
from tinysearch.segments.segment import Segment
from tinysearch.values import present

WORD = re.compile("[A-Za-z0-9]")  # Text without these may have no token, and needs no analysis to pass.
SHORT_MAP = 0x80  # In msgpack.
SAMPLE_STEP = 1024  # One document in so many is looked up by its words, and more in a small segment.
LEAST_SAMPLES = 8
SAMPLED_TERMS = 8
SAMPLED_LETTERS = 1 << 16  # A longer text is passed over.


def verify_segment(segment: Segment, manifest: Manifest, older: list[Segment]) -> None:
    """Raise CorruptIndexError at the first fault. None of its live ids may be live in the `older` ones."""
    container = segment.mapped.container
    container.verify_all()
    segment.text.check()
    segment.columns.check()
    deleted = np.flatnonzero(~segment.live_flags())
    if Segment(segment.mapped).without(deleted).totals != segment.totals:
        raise container.damaged("its token counts do not match its deletes")
    _verify_ids(segment, older)
    _verify_documents(segment, manifest.schema)
    texts = {name: field for name, field in manifest.schema.items() if isinstance(field, Text)}
    _verify_terms(segment, texts if manifest.is_analyzed_as_here else {})


def _verify_ids(segment: Segment, older: list[Segment]) -> None:
    damaged = segment.mapped.container.damaged
    for docs in segment.live_documents():
        ids = segment.ids.read_joined(docs)
        if not np.array_equal(segment.ids.find_joined(ids), docs):
            raise damaged("its id table does not lead to its ids")
        for other in older:
            if len(other.live_among(other.ids.find_joined(ids))):
                raise damaged(f"it shares a live id with {other.name}")


def _verify_documents(segment: Segment, schema: Schema) -> None:
    """Whatever is stored must have been indexed. Only documents that lack a field are unpacked."""
    damaged, stored = segment.mapped.container.damaged, segment.mapped.stored
    if {stored.firsts[-1], segment.text.documents, segment.columns.documents} != {segment.size}:
        raise damaged("its documents and its ids differ in number")
    fields = {
        name: field
        for name, field in schema.items()
        if isinstance(field, Text | Column)
        and field.stored
        and name != OVERFLOW
        and stored_parent(schema, name) is None
    }
    end, indexed = 0, _count_indexed(segment, fields)
    for records in stored.batches():
        start, end = end, end + len(records.sizes)
        # A short map's first byte has its number of keys. With nesting, a key may stand for several fields.
        keys = np.frombuffer(records.data, np.uint8)[records.bounds[:-1]] - np.int64(SHORT_MAP)
        is_whole = (indexed[start:end] == keys) & (keys < 16) & all("." not in name for name in fields)
        is_suspect, bounds = (indexed[start:end] < len(fields)) & ~is_whole, records.bounds.tolist()
        held: defaultdict[str, dict[int, Any]] = defaultdict(dict)
        for place in np.flatnonzero(is_suspect).tolist():
            for name, value in flattened(unpack(records.data[bounds[place] : bounds[place + 1]])).items():
                held[name][start + place] = value
        for name in filter(held.__contains__, fields):
            docs = np.array(list(held[name]))
            overflowed = set(segment.columns.get(OVERFLOW).documents_with(name).tolist())
            for doc in docs[~_is_indexed(segment, name, docs)].tolist():
                if doc not in overflowed and _has_terms(fields[name], held[name][doc]):
                    raise _not_indexed(segment, doc, name)


def _count_indexed(segment: Segment, names: Iterable[str]) -> NDArray[np.uint16]:
    """In how many of these fields each document has a token or a value."""
    counts = np.zeros(segment.size, np.uint16)
    for name in names:
        if name in segment.text.field_numbers:
            for docs, _ in segment.text.norms(name).held():
                counts[docs] += 1
        else:
            counts[segment.columns.get(name).parts["docs"]] += 1  # Once, however often a document is listed.
    return counts


def _is_indexed(segment: Segment, name: str, docs: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Whether each of these documents, which ascend, has a token or a value in the field."""
    if name in segment.text.field_numbers:
        return segment.text.norms(name).of(docs).astype(np.bool_)
    counts, _ = segment.columns.get(name).rows(docs[0], docs[-1] + 1)
    return np.asarray(counts[docs - docs[0]], np.bool_)


def _has_terms(field: Text | Column, value: Any) -> bool:
    if isinstance(field, Column):
        return any(type(item) is not dict for item in present(value))
    texts = map(str, present(value))
    return any(WORD.search(text) and analyzer_of(field).terms(text) for text in texts)


def _verify_terms(segment: Segment, fields: dict[str, Text]) -> None:
    """Stored words must lead to their documents. A sample finds a segment whose terms are mixed up."""
    step = min(SAMPLE_STEP, -(-segment.size // LEAST_SAMPLES))
    for doc in range(0, segment.size, step):
        for name, text in unpack(segment.mapped.stored.record(doc)).items():
            if (
                name in fields
                and not fields[name].nested
                and type(text) is str
                and len(text) <= SAMPLED_LETTERS
            ):
                for term in map(utf8.encode, analyzer_of(fields[name]).terms(text)[:SAMPLED_TERMS]):
                    if not has_posting(
                        segment.text.native, pointer(term + bytes(WORD_PADDING)), len(term), doc
                    ):
                        raise _not_indexed(segment, doc, name)


@kernel
def has_posting(index: TextIndex, term: Ptr[u8], size: int, doc: int) -> bool:
    cursor, postings, docs = local(TermCursor), local(Postings), stack(u32, BLOCK_ROOM)
    if index.dictionary.count == 0 or not seek(cursor, index.dictionary, term, size):
        return False
    open_postings(postings, index, read_term_info(cursor))
    block = 0
    while block < postings.blocks - 1 and postings.last_docs[block] < doc:
        block += 1
    found = False
    for i in range(read_docs(postings, block, docs)):
        found |= docs[i] == doc
    return found


def _not_indexed(segment: Segment, doc: int, field: str) -> CorruptIndexError:
    [id] = segment.ids.read([doc])
    cause = f"field {field!r} of document {reprlib.repr(id)} is stored but not indexed"
    return segment.mapped.container.damaged(cause)
