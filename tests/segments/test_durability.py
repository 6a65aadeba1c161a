"""Whichever operation fails, and wherever the power goes, the index stays at a whole commit."""

import errno
import itertools
from functools import partial

import pytest
from faults import Disk, FailingDisk, UnpluggedDisk
from indexes import SCHEMA, build, build_shards, document, documents, orphans, restore

import tinysearch
from tinysearch import IndexWriter, MergePolicy, StorageError, TinysearchError


def change(writer):
    writer.add_many(document(id, 9) for id in (1, 20, 21))
    writer.delete(6)


def commit(path, **options):
    with IndexWriter(path, SCHEMA, **{"merge_policy": None, "threads": 1, **options}) as writer:
        change(writer)


def merge_in_background(path):
    commit(path, merge_policy=MergePolicy(segments_per_tier=3), threads=2)


def merge_inline(path):
    commit(path, merge_policy=MergePolicy(segments_per_tier=3))


def flush_often(path):
    commit(path, memory_mb=0.001, threads=2)


JOBS = [commit, merge_inline, merge_in_background, flush_often, tinysearch.compact]
FAULTS = pytest.mark.parametrize("code", [errno.EIO, errno.ENOSPC], ids=["io error", "disk full"])


def outcome(job, original, path):
    job(restore(original, path))
    return documents(path)


def sweep_failures(job, original, path, code, use):
    before, after = original and documents(original), outcome(job, original, path)
    for n in itertools.count():
        restore(original, path)
        disk = use(FailingDisk(n, code))
        try:
            job(path)
            allowed = [after]
        except StorageError as error:
            assert error.errno == code and str(path.parent) in str(error)
            allowed = [before, after]
        if not disk.failed:
            break
        use(Disk())
        found = documents(path)
        assert found in allowed
        if found is not None:
            tinysearch.check(path)
        job(path)
        assert documents(path) == after and not orphans(path)
    return n


@FAULTS
@pytest.mark.parametrize("job", JOBS)
def test_any_failed_operation_leaves_a_whole_commit_and_a_retry_works(job, code, original, tmp_path, use):
    assert sweep_failures(job, original, tmp_path / "index", code, use) >= 7


@FAULTS
def test_any_failed_operation_of_a_first_commit_can_be_retried(code, tmp_path, use):
    assert sweep_failures(commit, None, tmp_path / "new" / "index", code, use) >= 10


@FAULTS
@pytest.mark.parametrize("give_up", [False, True], ids=["commit again", "roll back"])
def test_a_writer_survives_any_failed_operation_of_a_commit(give_up, code, original, tmp_path, use):
    path = tmp_path / "index"
    before, after = documents(original), outcome(commit, original, path)
    for n in itertools.count():
        with IndexWriter(restore(original, path), merge_policy=None) as writer:
            change(writer)
            disk = use(FailingDisk(n, code))
            try:
                writer.commit()
                expected = after
            except StorageError:
                expected = before if give_up else after
            disk.mend()
            if give_up:
                writer.rollback()
        assert documents(path) == expected and not orphans(path)
        if not disk.failed:
            break
    assert n >= 10


def test_a_full_disk_leaves_no_partial_file(original, tmp_path, use):
    for job, n in itertools.product([commit, tinysearch.compact], range(1, 6)):
        path = restore(original, tmp_path / "index")
        use(FailingDisk(n, errno.ENOSPC))
        with pytest.raises(StorageError, match="No space left"):
            job(path)
        use(Disk())
        assert documents(path) == documents(original) and not orphans(path)


def test_any_failed_operation_of_a_reindex_leaves_the_documents(original, tmp_path, use):
    assert sweep_failures(tinysearch.reindex, original, tmp_path / "index", errno.ENOSPC, use) >= 10


def sync_job(make, is_first, tmp_path):
    """A sync, and the copy that it starts from."""
    source = make(tmp_path / "source", range(6), range(4, 10))
    copy = None if is_first else restore(source, tmp_path / "copy")
    return partial(tinysearch.sync, make(source, [1, 6, 20, 21])), copy


@FAULTS
@pytest.mark.parametrize("is_first", [True, False], ids=["first", "later"])
@pytest.mark.parametrize("make", [build, build_shards])
def test_any_failed_operation_of_a_sync_can_be_retried(make, is_first, code, tmp_path, use):
    assert sweep_failures(*sync_job(make, is_first, tmp_path), tmp_path / "index", code, use) >= 10


def sweep_power_cuts(job, original, path, use, skip=None):
    """The number of states that a power cut could leave, each of which is checked."""
    states = {"before": original and documents(original), "after": outcome(job, original, path)}
    disk = use(UnpluggedDisk(restore(original, path), skip))
    disk.expect("before", "after")
    job(path)
    disk.expect("after")
    use(Disk())
    for files, allowed in disk.images:
        restore(None, path).mkdir()
        for name, data in files:
            (path / name).write_bytes(data)
        found = documents(path)
        assert found in [states[name] for name in allowed]
        if found is not None:
            tinysearch.check(path)
        job(path)
        assert documents(path) == states["after"] and not orphans(path)
    return len(disk.images)


@pytest.mark.parametrize("job", [commit, merge_inline, tinysearch.compact])
def test_a_power_cut_anywhere_leaves_the_last_commit_or_the_one_in_flight(job, original, tmp_path, use):
    assert sweep_power_cuts(job, original, tmp_path / "index", use) >= 20


def test_a_power_cut_anywhere_in_a_first_commit_leaves_it_whole_or_absent(tmp_path, use):
    assert sweep_power_cuts(commit, None, tmp_path / "index", use) >= 20


@pytest.mark.parametrize("is_first", [True, False], ids=["first", "later"])
def test_a_power_cut_anywhere_in_a_sync_leaves_the_old_copy_or_the_new(is_first, tmp_path, use):
    assert sweep_power_cuts(*sync_job(build, is_first, tmp_path), tmp_path / "index", use) >= 20


@pytest.mark.parametrize(
    "skip", [".segment", ".deletes", ".pending", "before rename", "after rename", "parent"]
)
def test_the_power_cut_sweep_notices_each_missing_sync(skip, original, tmp_path, use):
    with pytest.raises((AssertionError, TinysearchError)):
        sweep_power_cuts(commit, None if skip == "parent" else original, tmp_path / "index", use, skip)
