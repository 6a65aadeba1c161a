"""`sync` keeps a copy equal to its source, beside writers and readers, and overwrites nothing else."""

import threading

import pytest
from indexes import FROZEN, answers_at, build, build_shards, files_in, orphans, restore

import tinysearch
from tinysearch import CorruptIndexError, MemoryDirectory, Searcher, StorageError, sync
from tinysearch.maintenance import Synced

pytestmark = pytest.mark.usefixtures("use")
each_kind = pytest.mark.parametrize("make", [build, build_shards])


@each_kind
def test_only_new_files_are_copied(make, tmp_path):
    source, copy, steps = make(tmp_path / "source", range(2000)), tmp_path / "new" / "copy", []
    first = sync(source, copy, progress=lambda *step: steps.append(step))
    assert files_in(copy) == files_in(source) and steps[-1][0] == steps[-1][1] > 0.9 * first.bytes
    assert sync(source, copy) == Synced(0, 0)
    assert 0 < sync(make(source, range(10)), copy).bytes < first.bytes / 10
    assert files_in(copy) == files_in(source)
    tinysearch.compact(source)
    sync(source, copy)
    assert files_in(copy) == files_in(source)


@each_kind
def test_a_copy_may_be_in_memory_and_have_copies_of_its_own(make, tmp_path):
    source, between = MemoryDirectory(), MemoryDirectory()
    for ids in (range(20), range(15, 30)):
        sync(make(source, ids), between)
        sync(between, tmp_path)
        assert answers_at(tmp_path) == answers_at(source)


@pytest.mark.parametrize("make_other", [build, build_shards])
@each_kind
def test_another_index_is_refused_even_one_built_at_the_same_path(make, make_other, tmp_path):
    other = make_other(tmp_path / "source", range(9)).rename(tmp_path / "other")
    before = files_in(other)
    with pytest.raises(StorageError, match="another index"):
        sync(make(tmp_path / "source", range(9), [9]), other)
    assert files_in(other) == before


@each_kind
def test_a_folder_of_other_files_and_a_missing_source_are_refused(make, tmp_path):
    with pytest.raises(tinysearch.IndexNotFoundError, match="no index"):
        sync(tmp_path / "source", tmp_path / "copy")
    assert not files_in(tmp_path)
    with pytest.raises(tinysearch.IndexNotFoundError, match="other files"):
        sync(make(tmp_path / "source", range(9)), tmp_path)


@each_kind
def test_commits_that_only_the_destination_has_are_never_undone(make, tmp_path):
    source, copy = make(tmp_path / "source", range(9)), tmp_path / "copy"
    sync(source, copy)
    make(source, range(10, 20), range(20, 30))
    with pytest.raises(StorageError, match="has commits that"):
        sync(copy, source)
    make(copy, ["its own"])
    with pytest.raises(StorageError, match="has commits that"):
        sync(source, copy)
    assert "its own" in Searcher(copy) and len(Searcher(source)) == 29


@each_kind
def test_a_replica_that_takes_over_can_update_the_old_source(make, tmp_path):
    source, copy = make(tmp_path / "source", range(9)), tmp_path / "copy"
    sync(source, copy)
    sync(make(copy, range(5, 15)), source)
    assert files_in(source) == files_in(copy)


@each_kind
def test_damage_is_not_passed_on_and_a_copy_can_be_mended(make, tmp_path):
    source, copy = make(tmp_path / "source", range(9), [1]), tmp_path / "copy"
    sync(source, copy)
    next(copy.rglob("*.deletes")).unlink()
    next(copy.rglob("*.segment")).write_bytes(b"cut short")
    assert sync(source, copy).files >= 2 and files_in(copy) == files_in(source)
    before = files_in(copy)
    newest = max(make(source, range(100, 400)).rglob("*.segment"), key=lambda file: file.stat().st_size)
    newest.write_bytes(b"?" + newest.read_bytes()[1:])
    with pytest.raises(CorruptIndexError) as error:
        sync(source, copy)
    assert error.value.path == str(newest) and files_in(copy) == before


@pytest.mark.parametrize("name", ["single", "sharded"])
def test_an_index_of_format_1_is_copied_as_it_is_and_followed_afterwards(name, tmp_path):
    source, copy = restore(FROZEN / name, tmp_path / "source"), tmp_path / "copy"
    sync(source, copy)
    assert files_in(copy) == files_in(source) == files_in(FROZEN / name)
    tinysearch.compact(source)
    sync(source, copy)
    assert files_in(copy) == files_in(source)


@each_kind
def test_a_writer_at_the_source_and_a_reader_at_the_copy_see_no_error_in_100_syncs(make, tmp_path):
    source, copy = make(tmp_path / "source", range(8)), tmp_path / "copy"
    sync(source, copy)
    done, errors, refreshes = threading.Event(), [], []

    def until_done(step):
        try:
            while not done.wait(0.0005):
                step()
        except Exception as error:
            errors.append(error)

    def read():
        refreshes.append(searcher.refresh())
        assert (
            len(searcher.search("", k=9)) == 0 and len(list(searcher.documents())) == len(Searcher(copy)) == 8
        )

    searcher = Searcher(copy)
    steps = (read, lambda: make(source, range(8)))
    threads = [threading.Thread(target=until_done, args=[step]) for step in steps]
    for thread in threads:
        thread.start()
    try:
        syncs = 0
        while syncs < 100 and not errors:
            syncs += bool(sync(source, copy).files)
    finally:
        done.set()
        for thread in threads:
            thread.join()
    assert errors == [] and any(refreshes) and not orphans(copy)
