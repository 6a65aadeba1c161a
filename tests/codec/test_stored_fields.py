"""Stored records: blocks, dictionaries, and copying them in a merge."""

import random
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import zstandard

from tinysearch.codec.stored_fields import EMPTY, Documents, DocumentsWriter, Records
from tinysearch.store.container import Container, ContainerWriter


def write(*pieces):
    data = bytearray()
    out = ContainerWriter(data.extend)
    writer = DocumentsWriter(out)
    for piece in pieces:
        if isinstance(piece, Documents):
            writer.copy(piece)
        else:
            writer.add(Records(b"".join(piece), np.array([len(record) for record in piece])))
    writer.finish()
    size, checksum = out.finish()
    return Documents(Container("documents", np.frombuffer(data, np.uint8), size, checksum))


def prose(count, seed=0):
    draw = random.Random(seed)
    words = [draw.randbytes(4).hex().encode() for _ in range(500)]
    return [b" ".join(draw.choices(words, k=draw.randint(1, 60))) for _ in range(count)]


def assert_holds(documents, records):
    assert [record for batch in documents.batches() for record in batch] == records
    assert [documents.record(doc) for doc in range(len(records))] == records


@pytest.mark.parametrize(
    "batches",
    [
        [prose(1)],
        [prose(10), prose(3000), prose(10, 1)],
        [[EMPTY] * 500, prose(2000), [EMPTY] * 3, [EMPTY, b"xy"], [EMPTY] * 2],
        [[b"ab", random.Random(0).randbytes(9 << 20), b"bc"]],
        [[b"same"] * 30_000],
        [[random.Random(i).randbytes(3000) for i in range(200)]],
    ],
    ids=["one", "growing", "some empty", "huge", "identical", "noise"],
)
def test_records_come_back(batches):
    assert_holds(write(*batches), [record for batch in batches for record in batch])


def test_copied_blocks_keep_their_dictionaries():
    first, second, empty, loose = prose(2000, 1), prose(2000, 2), [EMPTY] * 9, prose(20, 3)
    merged = write(loose, write(first), write(empty), empty, write(second), loose)
    assert_holds(write(merged, loose), loose + first + empty + empty + second + loose + loose)


def test_a_dictionary_shrinks_small_blocks():
    records = prose(5000)
    untrained = write(*(records[i : i + 100] for i in range(0, len(records), 100)))
    assert write(records).size < untrained.size * 0.75


def test_storing_nothing_takes_no_room():
    assert write([EMPTY] * 100_000).size == 0


def test_threads_share_a_reader():
    records = prose(3000)
    documents = write(records)

    def fetch_all(_):
        return list(map(documents.record, range(len(records))))

    with ThreadPoolExecutor(4) as pool:
        assert all(found == records for found in pool.map(fetch_all, range(8)))


def test_records_come_back_without_the_batch_calls_that_conda_forges_zstandard_lacks(monkeypatch):
    def without_batches(real):
        def create(*arguments, **options):
            full = real(*arguments, **options)
            return SimpleNamespace(**{name: getattr(full, name) for name in dir(full) if "multi" not in name})

        return create

    for name in ("ZstdCompressor", "ZstdDecompressor"):
        monkeypatch.setattr(zstandard, name, without_batches(getattr(zstandard, name)))
    assert_holds(write(prose(3000)), prose(3000))
