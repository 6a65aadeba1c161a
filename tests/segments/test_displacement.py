"""A writer changes only the index that it locked, whatever is put at its path or done to its lock."""

import contextlib
import itertools
import os
import pickle
import shutil
import sys

import pytest
from faults import Disk, MeddlingDisk
from indexes import assert_sound, build, build_shards, document, documents, files_in, restore

import tinysearch
from tinysearch import IndexWriter, LockedIndexError, MergePolicy, Searcher, StorageError, TinysearchError
from tinysearch.sharding import delete
from tinysearch.store import disk

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows will not move a folder in use")


def ids_at(path):
    with Searcher(path) as searcher:
        return set(searcher.ids())


class Renamed:
    """An index at `path`, whose place another takes at `swap`. They then lie at `ours` and `theirs`."""

    def __init__(self, folder, ours, theirs):
        restore(None, folder).mkdir()
        self.path, self.ours, self.theirs = folder / "index", folder / "ours", folder / "theirs"
        restore(theirs, self.theirs)
        self.install(ours)

    def install(self, ours):
        restore(ours, self.path)

    def swap(self):
        if self.path.exists():
            self.path.rename(self.ours)
        self.theirs = self.theirs.rename(self.path)


class Flipped(Renamed):
    def install(self, ours):
        restore(ours, self.ours).mkdir(exist_ok=True)
        self.path.symlink_to(self.ours)

    def swap(self):
        self.path.unlink()
        self.path.symlink_to(self.theirs)


class Overwritten(Renamed):
    def swap(self):
        for file in self.path.iterdir():
            file.unlink()
        self.theirs = shutil.copytree(self.theirs, self.path, dirs_exist_ok=True)


def commit(path, original):
    with IndexWriter(path, threads=1, merge_policy=MergePolicy(3)) as writer:
        writer.add(document("new"))
        writer.delete(1)
    return ids_at(original) - {"1"} | {"new"}


def compact(path, original):
    tinysearch.compact(path)
    return ids_at(original)


def merge(path, original):
    tinysearch.merge(original, path)
    return ids_at(original)


def update_shards(path, original):
    delete(path, [1, 4])
    return ids_at(original) - {"1", "4"}


@pytest.mark.parametrize(
    ("job", "make", "scene"),
    [
        *itertools.product([commit, compact, merge], [build], [Renamed, Flipped]),
        (update_shards, build_shards, Renamed),
        (compact, build_shards, Flipped),
    ],
)
def test_an_index_swapped_in_at_any_step_is_untouched(job, make, scene, tmp_path, use, monkeypatch):
    original, other = (make(tmp_path / name, range(6), range(4, 10)) for name in ("original", "other"))
    pin, disks = disk.DiskDirectory.pin, []

    def pin_and_begin(directory):
        """Up to here, the other index is simply the one that the caller named."""
        pinned = pin(directory)
        if len(disks) == step:
            disks.append(use(MeddlingDisk(step, places.swap)))
        return pinned

    monkeypatch.setattr(disk.DiskDirectory, "pin", pin_and_begin)
    acknowledged = 0
    for step in range(10_000):
        places, expected = scene(tmp_path / "scene", None if job is merge else original, other), None
        with contextlib.suppress(TinysearchError):
            expected = job(places.path, original)
        use(Disk())
        if not disks[step].meddled:
            break
        assert files_in(places.theirs) == files_in(other)
        if expected:
            acknowledged += 1
            assert ids_at(places.ours) == expected
        if expected or job is not merge:
            tinysearch.check(places.ours)
    assert 0 < acknowledged < step


@pytest.mark.parametrize("scene", [Renamed, Flipped, Overwritten])
@pytest.mark.parametrize("is_idle", [True, False], ids=["idle", "busy"])
def test_a_backup_restored_under_an_open_writer_is_untouched(is_idle, scene, original, tmp_path):
    backup = restore(original, tmp_path / "backup")
    tinysearch.compact(build(original, ["later"]))
    places = scene(tmp_path / "scene", original, backup)
    writer = IndexWriter(places.path)
    places.swap()
    if not is_idle:
        writer.add(document("new"))
        with pytest.raises(StorageError, match="while a writer had it open"):
            writer.close()
        writer.rollback()
    writer.close()
    assert files_in(places.theirs) == files_in(backup)
    assert_sound(build(places.path, ["next"]))


def test_a_link_is_followed_once_where_folders_cannot_be_opened(original, tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "FOLDERS_OPEN", False)
    other = build(tmp_path / "other", range(3))
    places = Flipped(tmp_path / "scene", original, other)
    with pytest.raises(StorageError, match="moved"), IndexWriter(places.path, memory_mb=0.001) as writer:
        writer.compact()
        places.swap()
        writer.add_many(map(document, range(5)))
    assert files_in(places.theirs) == files_in(other) and documents(places.ours) == documents(original)


def test_a_writer_commits_once_its_folder_is_put_back(original, tmp_path):
    with IndexWriter(original) as writer:
        writer.add(document("new"))
        original.rename(tmp_path / "away")
        with pytest.raises(StorageError, match="Put the folder back"):
            writer.commit()
        (tmp_path / "away").rename(original)
    assert "new" in ids_at(original)


def test_deleting_the_lock_file_lets_no_second_writer_in(original):
    with IndexWriter(original) as writer:
        writer.add(document("first"))
        (original / "write.lock").unlink()
        with pytest.raises(LockedIndexError):
            IndexWriter(original, lock_timeout=0)
    assert "first" in ids_at(original)


@pytest.mark.parametrize("second_does", ["commit", "stay open", "clear orphans"])
def test_where_folders_cannot_be_locked_a_writer_that_lost_its_lock_cannot_commit(
    second_does, original, monkeypatch
):
    monkeypatch.setattr(disk.DiskLock, "_lock_folder", lambda _: True)
    first = IndexWriter(original, merge_policy=None)
    first.add(document("first"))
    first.delete_by_query("nothing")  # Writes its segment.
    (original / "write.lock").unlink()
    second = IndexWriter(original, lock_timeout=0, merge_policy=None)
    if second_does != "clear orphans":
        second.add(document("second"))
    if second_does != "stay open":
        second.close()
    with pytest.raises(StorageError), first:
        pass
    second.close()
    assert ids_at(original) - set(map(str, range(10))) == ({"second"} if second.counts.added else set())
    assert_sound(original)


def test_a_link_to_a_shard_is_no_way_to_change_it(tmp_path):
    (tmp_path / "link").symlink_to(min(build_shards(tmp_path / "index", range(6)).glob("*.shard")))
    with pytest.raises(tinysearch.IndexNotFoundError, match="one shard"):
        IndexWriter(tmp_path / "link")


@pytest.mark.parametrize("make", [build, build_shards])
def test_a_searcher_never_mixes_two_indexes_and_follows_its_path_when_refreshed(make, tmp_path):
    places = Flipped(tmp_path / "scene", make(tmp_path / "a", range(6)), make(tmp_path / "b", range(3)))
    searcher = Searcher(places.path)
    pickled = pickle.dumps(searcher)
    places.swap()
    with pytest.raises(tinysearch.IndexNotFoundError):
        pickle.loads(pickled)
    assert len(searcher) == 6 and searcher.refresh() and len(searcher) == 3


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="counts descriptors in /dev/fd")
def test_a_closed_writer_holds_no_descriptor(original):
    before = set(os.listdir("/dev/fd"))
    with IndexWriter(original) as writer:
        writer.add(document("new"))
    assert set(os.listdir("/dev/fd")) <= before
