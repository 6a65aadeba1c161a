"""A sharded build holds what a single index would, and shows all at once or not at all."""

from datetime import date

import dask.bag
import numpy as np
import psutil
import pytest
from sharded_corpus import (
    SCHEMA,
    SHARDS,
    contents,
    die_once_after,
    files_in,
    single_index,
    skewed_documents,
    write_files,
)

from tinysearch import (
    BM25,
    CorruptIndexError,
    Float,
    IndexNotFoundError,
    IndexWriter,
    InputError,
    MemoryDirectory,
    SchemaError,
    Searcher,
    StorageError,
    Text,
)
from tinysearch.distributed import build, building, check, compact
from tinysearch.distributed.routing import Router
from tinysearch.sharding.routing import shard_of
from tinysearch.sources import Options


@pytest.fixture(autouse=True)
def a_task_for_each_file(monkeypatch):
    monkeypatch.setattr(building, "TASK_BYTES", 0)


def test_the_last_version_of_an_id_wins_by_file_and_row(client, tmp_path):
    documents = skewed_documents(900)
    files = write_files(tmp_path, documents[:700], documents[700:710], [], documents[710:])
    report = build(tmp_path / "sharded", files, shards=SHARDS, client=client, schema=SCHEMA)
    expected = list(single_index(tmp_path / "single", documents).documents())
    assert contents(tmp_path / "sharded") == expected
    assert (report.documents, report.added, report.replaced) == (
        len(expected),
        len(expected),
        900 - len(expected),
    )
    assert report.schema["price"] == Float()


def test_an_update_replaces_and_deletes_and_old_readers_go_on(client, tmp_path):
    old, new, path = skewed_documents(300), skewed_documents(300, seed=1), tmp_path / "sharded"
    build(path, write_files(tmp_path, old), shards=SHARDS, client=client, schema=SCHEMA)
    reader, before = Searcher(path), contents(path)
    gone = {document["id"] for document in old[:50]} - {document["id"] for document in new}
    assert build(path, write_files(tmp_path, new), delete=gone, client=client).deleted == len(gone)
    assert list(reader.documents()) == before
    assert reader.refresh()
    assert list(reader.documents()) == list(single_index(tmp_path / "single", old + new, gone).documents())
    assert len(list(path.glob("*.shard"))) == SHARDS


def test_bags_and_data_frames_are_read_on_the_workers(client, tmp_path):
    bag = dask.bag.range(40, npartitions=4).map(
        lambda n: {"id": n % 30, "n": np.int32(n), "day": date(2021, 3, 1), "text": "tea"}
    )
    build(tmp_path / "bag", bag, shards=2, client=client)
    assert sorted(document["n"] for document in contents(tmp_path / "bag")) == list(range(10, 40))
    frames = pytest.importorskip("dask.dataframe", reason="it needs pandas and pyarrow")
    frame = frames.from_dict({"id": ["a", "b", "a"], "text": ["tea", None, "jam"]}, npartitions=2)
    build(tmp_path / "frame", frame, shards=1, client=client)
    assert contents(tmp_path / "frame") == [{"id": "b"}, {"id": "a", "text": "jam"}]


def test_all_shards_take_a_fields_type_from_its_first_value(client, tmp_path):
    files = write_files(tmp_path, [{"id": "a", "code": "x1"}], [{"id": n, "code": n} for n in range(1, 20)])
    build(tmp_path / "index", files, shards=SHARDS, client=client, analyzer="plain", similarity=BM25(k1=2))
    build(tmp_path / "index", write_files(tmp_path, [{"id": "b", "note": "later"}]), client=client)
    searcher = Searcher(tmp_path / "index")
    assert dict(searcher.schema) == {"code": Text("plain"), "note": Text("plain")}
    assert searcher.similarity == BM25(k1=2)
    assert searcher.search("7").ids == ["7"]


@pytest.mark.parametrize("bad", [{"id": "x", "price": "soon"}, {"id": True}, ["no", "object"]])
def test_a_bad_row_is_named_and_changes_nothing(client, tmp_path, bad):
    path, good = tmp_path / "index", [{"id": n, "price": n} for n in range(1, 21)]
    files = write_files(tmp_path, good, [*good[:2], bad, {"id": "z"}])
    with pytest.raises(InputError, match=r"part1\.jsonl, line 3"):
        build(path, files, shards=SHARDS, client=client)
    assert not path.exists()

    build(path, files[0], shards=SHARDS, client=client)
    before = files_in(path)
    with pytest.raises(InputError, match=r"part1\.jsonl, line 3"):
        build(path, files, client=client)
    assert files_in(path) == before

    report = build(path, files, client=client, options=Options(skip_bad=True))
    assert (report.skipped, report.documents) == (1, 21)
    assert any("line 3" in note for note in report.notes)


@pytest.mark.parametrize(
    "step", [(Router, "route_files"), (IndexWriter, "close")], ids=["routing", "indexing"]
)
def test_a_worker_that_dies_in_a_build_loses_and_doubles_nothing(client, tmp_path, step):
    documents, path = skewed_documents(600), tmp_path / "sharded"
    files = write_files(tmp_path, documents[:200], documents[200:400], documents[400:])
    build(path, files[0], shards=SHARDS, client=client, schema=SCHEMA)
    client.run(die_once_after, *step, tmp_path / "died")
    report = build(path, files[1:], client=client)
    assert (tmp_path / "died").exists()
    assert contents(path) == list(single_index(tmp_path / "single", documents).documents())
    assert report.added + report.replaced == 400
    assert not list(path.glob("*.staging"))


def test_shards_are_compacted_and_checked_on_the_workers(client, tmp_path):
    path = tmp_path / "index"
    for seed in range(2):
        build(path, write_files(tmp_path, skewed_documents(300, seed)), shards=SHARDS, client=client)
    before = contents(path)
    change = compact(path, client=client)
    assert change.before.deleted > change.after.deleted == 0
    assert len(change.after.segments) == SHARDS
    assert contents(path) == before
    assert check(path, client=client).documents == len(before)

    victim = next(path.glob("1-*/*.segment"))
    with victim.open("r+b") as file:
        file.seek(100)
        file.write(b"damage")
    with pytest.raises(CorruptIndexError, match=victim.name):
        check(path, client=client)


def test_a_build_refuses_what_it_cannot_do(client, tmp_path):
    (file,) = write_files(tmp_path / "mine", [{"id": "a", "text": "tea"}])
    build(tmp_path / "sharded", file, shards=2, client=client)
    single_index(tmp_path / "single", [])
    before = files_in(tmp_path)
    for path, inputs, shards, error, message in [
        ("sharded", file, 3, SchemaError, "has 2 shards"),
        ("new", file, None, SchemaError, "how many shards"),
        ("new", file, 0, SchemaError, "shards"),
        ("new", "-", 2, InputError, "standard input"),
        ("new", [{"id": "a"}], 2, InputError, "from_sequence"),
        ("single", file, 2, IndexNotFoundError, "single index"),
        ("mine", file, 2, IndexNotFoundError, "other files"),
    ]:
        with pytest.raises(error, match=message):
            build(tmp_path / path, inputs, shards=shards, client=client)
    assert files_in(tmp_path) == before


def test_workers_cannot_build_in_the_clients_memory(client):
    with pytest.raises(StorageError, match="Other processes cannot reach"):
        build(MemoryDirectory(), [], shards=2, client=client)


def test_routing_is_stable_and_even():
    assert shard_of("123456789", 2**32) == 0xCBF43926  # The check value of CRC-32.
    assert np.bincount([shard_of(f"doc{number}", 8) for number in range(8000)]).min() > 900


def test_the_local_cluster_is_private_and_serves_no_pages(client):
    assert client.scheduler.address.startswith("tls://127.0.0.1:")
    workers = [psutil.Process(pid) for pid in client.run(lambda: psutil.Process().pid).values()]
    for worker in workers:
        assert [link.laddr.ip for link in worker.net_connections() if link.status == "LISTEN"] == [
            "127.0.0.1"
        ]
    listening = [link.laddr for link in psutil.Process().net_connections() if link.status == "LISTEN"]
    assert client.cluster.scheduler.http_server.port not in [address.port for address in listening]
    assert {address.ip for address in listening} == {"127.0.0.1"}
