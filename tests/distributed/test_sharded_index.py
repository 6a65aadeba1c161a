"""A sharded index works by its one path, with no cluster."""

import contextlib
import os
import shutil
import threading
from functools import partial

import pytest
from sharded_corpus import SCHEMA, SHARDS, contents, files_in, single_index, skewed_documents

import tinysearch
from tinysearch import (
    CorruptIndexError,
    IndexWriter,
    LockedIndexError,
    MemoryDirectory,
    Range,
    Searcher,
    StorageError,
)
from tinysearch.maintenance import export
from tinysearch.sharding import delete
from tinysearch.sharding.routing import shard_of
from tinysearch.sharding.updates import updating

DOCUMENTS = skewed_documents(200)


def add(path, documents):
    with updating(path) as update:
        drafts = []
        for number in range(SHARDS):
            share = [document for document in documents if shard_of(document["id"], SHARDS) == number]
            change = partial(IndexWriter.add_many, documents=share)
            drafts.append(update.staging.revise(number, change, schema=SCHEMA, threads=1))
        update.publish(drafts)


@pytest.fixture
def path(tmp_path):
    add(tmp_path / "sharded", DOCUMENTS[:150])
    add(tmp_path / "sharded", DOCUMENTS[150:])
    return tmp_path / "sharded"


def test_the_maintenance_tools_take_the_one_path(path, tmp_path):
    single = single_index(tmp_path / "single", DOCUMENTS)
    expected = list(single.documents())
    assert tinysearch.stats(path).documents == tinysearch.check(path).documents == len(expected)
    assert list(export(path).documents) == expected
    tinysearch.merge(path, tmp_path / "merged")
    assert (
        len(tinysearch.compact(path, dry_run=True).after.segments)
        == SHARDS
        < len(tinysearch.stats(path).segments)
    )
    assert len(tinysearch.compact(path).after.segments) == SHARDS
    for result in (path, tmp_path / "merged"):
        hits, wanted = Searcher(result).search("tea word30", 50), single.search("tea word30", 50)
        assert (hits.ids, list(hits.scores)) == (wanted.ids, list(wanted.scores))


def test_deleting_reaches_the_right_shards_and_leaves_the_others(path):
    before, untouched = contents(path), files_in(next(path.glob("2-*")))
    assert delete(path, [before[0]["id"], "absent"]) == 1
    assert files_in(next(path.glob("2-*"))) == untouched
    kept = [document for document in before[1:] if document.get("price", 5) >= 5]
    assert delete(path, filter={"price": Range(lt=5)}) == len(before) - 1 - len(kept)
    assert contents(path) == kept


def test_an_update_keeps_the_paths_of_unchanged_files(path):
    segments = set(path.glob("*/*.segment"))
    add(path, DOCUMENTS[:3])
    delete(path, [document["id"] for document in DOCUMENTS[10:13]])
    assert segments < set(path.glob("*/*.segment"))
    found = tinysearch.check(path)
    assert len(list(path.glob("*/*.segment"))) == len(found.segments)
    for shard in found.shards:  # Each folder is an index too.
        assert len(Searcher(path / shard.name)) == shard.documents
    assert len(found.shards) == SHARDS and sum(shard.bytes for shard in found.shards) == found.bytes


def test_shards_work_in_memory_as_on_disk(path):
    directory, steps = MemoryDirectory(), []
    add(directory, DOCUMENTS[:150])
    add(directory, DOCUMENTS[150:])
    for place in (path, directory):
        delete(place, filter={"price": Range(lt=5)})
    change = tinysearch.compact(directory, progress=lambda *step: steps.append(step))
    assert steps[-1] == (change.before.bytes, change.before.bytes)
    assert contents(directory) == contents(path) and tinysearch.check(directory).deleted == 0
    assert len(directory.names()) == SHARDS + len(["shards"])


def test_a_shard_cannot_be_changed_on_its_own(path):
    before = files_in(path)
    for change in (IndexWriter, tinysearch.compact):
        with pytest.raises(tinysearch.IndexNotFoundError, match="one shard"):
            change(min(path.glob("*.shard")))
    assert files_in(path) == before


def test_a_plain_writer_is_refused_and_so_is_a_second_update(path):
    before = files_in(path)
    with pytest.raises(tinysearch.TinysearchError, match="sharded"):
        IndexWriter(path)
    with updating(path), pytest.raises(LockedIndexError), updating(path, lock_timeout=0):
        pass
    assert files_in(path) == before


@pytest.mark.parametrize("lost", ["shards", "1-*.shard", "1-*/*.segment"])
def test_a_missing_part_is_an_error_and_nothing_is_cleared(path, lost):
    victim = next(path.glob(lost))
    shutil.rmtree(victim) if victim.is_dir() else victim.unlink()
    before = files_in(path)
    for use in (Searcher, tinysearch.check, partial(add, documents=DOCUMENTS)):
        with pytest.raises(CorruptIndexError, match="missing"):
            use(path)
    assert files_in(path) == before


def test_a_damaged_root_manifest_is_an_error(path):
    (path / "shards").write_bytes((path / "shards").read_bytes()[:-1])
    with pytest.raises(CorruptIndexError, match="shards is damaged"):
        Searcher(path)


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_failure_at_any_step_leaves_the_old_shards_or_the_new(path, monkeypatch, call):
    real, old, allowed = getattr(os, call), contents(path), 0
    ids = [document["id"] for document in old[::10]]
    new = [document for document in old if document["id"] not in ids]

    def failing(*arguments, **options):
        if next(calls) == allowed:
            raise OSError(5, "Input/output error")
        return real(*arguments, **options)

    monkeypatch.setattr(os, call, failing)
    while contents(path) == old:
        calls = iter(range(10**6))
        with contextlib.suppress(StorageError):
            delete(path, ids)
        allowed += 1
    assert allowed > SHARDS
    assert contents(path) == new
    monkeypatch.undo()
    delete(path)
    assert len(os.listdir(path)) == SHARDS + len(["shards", "write.lock"])


def test_a_file_system_without_hard_links_gets_copies(path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    before = contents(path)
    delete(path, [before[0]["id"]])
    assert contents(path) == before[1:]


def test_readers_see_whole_updates_only(tmp_path):
    def update(version):
        add(tmp_path, [{"id": str(number), "version": version} for number in range(12)])

    update(0)
    writer = threading.Thread(target=lambda: list(map(update, range(1, 15))))
    writer.start()
    try:
        while writer.is_alive():
            versions = [document["version"] for document in contents(tmp_path)]
            assert versions == versions[:1] * 12
    finally:
        writer.join()
    assert contents(tmp_path)[0]["version"] == 14
