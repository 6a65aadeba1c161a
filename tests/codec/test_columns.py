"""Columns hold what was written, through flushes and merges."""

import io
import random
import tracemalloc

import numpy as np
import pytest

from tinysearch import (
    Boolean,
    CorruptIndexError,
    Float,
    IndexWriter,
    Integer,
    Keyword,
    MemoryDirectory,
    Searcher,
)
from tinysearch.codec import columns as codec
from tinysearch.codec.column_merge import merge_columns
from tinysearch.codec.columns import Columns, Content, content_of, write_columns
from tinysearch.codec.doc_map import map_documents
from tinysearch.store.container import Container, ContainerWriter

SCHEMA = {"tag": Keyword(), "tags": Keyword(), "count": Integer(), "price": Float(), "rare": Boolean()}
WORDS = ["", "a", "a\0", "ab", "B", "é", "\uffff", "茶", "🙂", "x" * 300]


def written(write):
    file = io.BytesIO()
    out = ContainerWriter(file.write)
    write(out)
    size, checksum = out.finish()
    data = np.frombuffer(file.getbuffer(), np.uint8)
    return Columns(Container("segment", data, size, checksum))


def flushed(documents, schema=SCHEMA, damage=None):
    with IndexWriter(directory := MemoryDirectory(), schema, threads=1) as writer:
        writer.add_many([{"id": id, **document} for id, document in enumerate(documents)])
    [segment] = Searcher(directory).reader.segments
    if damage is None:
        return segment.columns
    data = np.frombuffer(directory.read(segment.name), np.uint8).copy()
    data[segment.mapped.container.sections[damage][0]] ^= 1
    return Columns(Container("segment", data, *segment.mapped.file[1:]))


def mapped(sources):
    maps = map_documents((columns.documents, live) for columns, live in sources)
    return [(columns, doc_map) for (columns, _), doc_map in zip(sources, maps, strict=True)]


def merged(sources, schema=SCHEMA, tick=lambda: None):
    return written(lambda out: merge_columns(mapped(sources), schema, out, tick))


def bitmap(flags):
    return np.packbits([*flags, *[False] * (-len(flags) % 64)], bitorder="little").view(np.int64)


def read(columns, name, field=None):
    column = columns.get(name, field)
    counts, ordinals = column.rows(0, columns.documents)
    return [part.tolist() for part in np.split(column.take(ordinals), counts.cumsum()[:-1])]


def random_documents(generator, count):
    return [
        {
            "tag": generator.sample(WORDS, generator.randrange(2)),
            "tags": [f"t{generator.randrange(2000)}" for _ in range(generator.randrange(4))],
            "count": [generator.choice([-(2**63), 2**63 - 1, generator.randrange(-400, 400)])],
            "price": generator.choices([-np.inf, -0.5, 0.0, 1e-300, 2.5, np.inf], k=generator.randrange(3)),
            "rare": [1] * (generator.random() < 0.01),
        }
        for _ in range(count)
    ]


@pytest.mark.parametrize("count", [1, 64, 256, 257, 3000])
def test_each_document_keeps_its_distinct_values_in_order(count):
    documents = random_documents(random.Random(count), count)
    columns = flushed(documents)
    columns.check()
    for name in SCHEMA:
        assert read(columns, name) == [sorted(set(document[name])) for document in documents]


@pytest.mark.parametrize("distinct", [254, 255, 256, 65_535, 65_536, 65_537])
def test_widths_hold_their_largest_numbers(distinct):
    columns = merged([(flushed([{"count": -number} for number in range(distinct)]), None)])
    columns.check()
    column = columns.get("count")
    assert column.take(column.rows(0, distinct)[1]).tolist() == list(range(0, -distinct, -1))


@pytest.mark.parametrize("seed", range(6))
def test_a_merge_holds_what_a_flush_of_the_live_documents_does(seed, monkeypatch):
    monkeypatch.setattr(codec, "BLOCK", 64)
    generator = random.Random(seed)
    sources, survivors = [], []
    for count, share in zip([700, 1, 130, 64, 300], generator.sample([1, 1, 0.9, 0.1, 0], 5), strict=True):
        documents = random_documents(generator, count)
        live = [generator.random() < share for _ in documents]
        sources.append((flushed(documents), None if share == 1 else bitmap(live)))
        survivors += [document for document, kept in zip(documents, live, strict=True) if kept]
    found, expected = merged(sources), flushed(survivors)
    found.check()
    assert found.layouts.keys() == expected.layouts.keys()
    for name in SCHEMA:
        assert read(found, name) == read(expected, name)
        assert list(found.get(name).values) == list(expected.get(name).values)


def test_a_column_goes_with_its_last_document():
    columns = flushed([{"tag": ["secret"]}, {"count": [1]}])
    assert list(merged([(columns, bitmap([False, True]))]).layouts) == ["count"]


def test_a_widened_field_reads_the_same_before_and_after_a_merge():
    integers = flushed([{"n": [2**53 + 1, 2**53]}, {"n": [3]}, {"n": [2**53 + 1]}], {"n": Integer()})
    floats = flushed([{"n": [3.0, 3.5]}], {"n": Float()})
    assert read(integers, "n") == [[2**53, 2**53 + 1], [3], [2**53 + 1]]
    assert read(integers, "n", Float()) == [[2**53], [3], [2**53]]
    columns = merged([(integers, None), (floats, None)], {"n": Float()})
    columns.check()
    assert read(columns, "n") == [[2**53], [3], [2**53], [3, 3.5]]


def test_a_merge_can_be_cancelled():
    def tick():
        raise InterruptedError

    with pytest.raises(InterruptedError):
        merged([(flushed([{"count": [1]}]), None)], tick=tick)


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_merge_holds_blocks_and_not_the_column(monkeypatch):
    monkeypatch.setattr(codec, "BLOCK", 4096)
    count = 500_000
    content = content_of(np.arange(7), np.arange(count) % 7, np.arange(count), count)
    sources = [(written(lambda out: write_columns(out, count, [("count", content)])), None)] * 8
    peak = peak_bytes(lambda: merge_columns(mapped(sources), SCHEMA, ContainerWriter(len), lambda: None))
    assert peak < 8 * count * 2


def test_a_damaged_byte_is_found_on_first_use():
    columns = flushed([{"count": [number]} for number in range(5000)], damage="column.docs:count")
    with pytest.raises(CorruptIndexError, match="checksum"):
        columns.get("count")


@pytest.mark.parametrize(("values", "ordinals"), [([7, 5], [1, 2]), ([5, 7], [2, 1])])
def test_check_finds_a_column_that_contradicts_itself(values, ordinals):
    pairs = np.array([1 << codec.DOC_BITS | 0, 2 << codec.DOC_BITS | 1])
    content = Content([np.array(values)], [pairs], [(np.ones(2, int), np.array(ordinals))], several=False)
    with pytest.raises(CorruptIndexError, match="'n' contradicts"):
        written(lambda out: write_columns(out, 2, [("n", content)])).check()
