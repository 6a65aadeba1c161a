"""A merge that does not fit waits for room, and commits go on."""

import errno
import logging
import os

import pytest
from faults import Disk
from indexes import SCHEMA, assert_sound, build, build_shards, document, files_in, orphans

import tinysearch
from tinysearch import IndexWriter, MergePolicy, StorageError
from tinysearch.store.disk import DiskDirectory

POLICY = MergePolicy(segments_per_tier=4, floor_mb=0)


class SmallDisk(Disk):
    """Has `room` beyond what the folder holds at first. Like a quota, it may not say so."""

    def __init__(self, folder, room):
        self.folder, self.refusals = folder, 0
        self.size = self.used() + room

    def used(self):
        return sum(map(size_now, self.folder.rglob("*.*")))

    def perform(self, name, *arguments, **options):
        if name == "write" and self.used() + len(arguments[1]) > self.size:
            self.refusals += 1
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return super().perform(name, *arguments, **options)


def size_now(file):
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return 0


def large(id):
    return document(id) | {"noise": os.urandom(1000)}


@pytest.fixture
def index(tmp_path, use):
    """Four segments of 100 kB, which are due to be merged."""
    with IndexWriter(tmp_path / "index", SCHEMA, merge_policy=None) as writer:
        for start in range(0, 400, 100):
            writer.add_many(map(large, range(start, start + 100)))
            writer.commit()
    return tmp_path / "index"


@pytest.fixture
def shrink(tmp_path, use, monkeypatch):
    def shrink(room, tells=True):
        disk = use(SmallDisk(tmp_path, room))
        monkeypatch.setattr(
            DiskDirectory, "free_bytes", lambda _: disk.size - disk.used() if tells else 10**9
        )
        return disk

    return shrink


def large_segments(index):
    return sum(segment.documents >= 100 for segment in tinysearch.stats(index).segments)


@pytest.mark.parametrize("threads", [1, 2])
def test_every_commit_succeeds_and_the_merge_runs_once_there_is_room(index, shrink, threads, caplog):
    disk = shrink(200_000)
    with IndexWriter(index, merge_policy=POLICY, threads=threads) as writer:
        for id in range(1000, 1020):
            writer.add(document(id))
            writer.commit()
    waiting = tinysearch.stats(index)
    assert disk.refusals == 0 and large_segments(index) == 4 and len(waiting.segments) < 14
    assert ["put off" in record.message for record in caplog.records] == [True]
    disk.size = disk.used() + waiting.postponed_bytes * 1.1
    build(index, ["last"], merge_policy=POLICY, threads=threads)
    assert large_segments(index) == 1 and tinysearch.stats(index).postponed_bytes == 0
    assert_sound(index)


def test_a_merge_that_runs_out_of_room_fails_no_commit_and_is_not_tried_at_every_write(index, shrink):
    disk = shrink(200_000, tells=False)
    build(index, *([id] for id in range(1000, 1010)), merge_policy=POLICY)
    found = tinysearch.check(index)
    assert disk.refusals == 1 and found.documents == 410 and found.postponed_bytes and not orphans(index)


def test_a_running_merge_gives_way_when_something_else_takes_the_room(index, monkeypatch):
    answers = iter([10**9, 10**9])
    monkeypatch.setattr(DiskDirectory, "free_bytes", lambda _: next(answers, 1000))
    build(index, ["new"], merge_policy=POLICY, threads=2)
    assert large_segments(index) == 4 and tinysearch.stats(index).postponed_bytes and not orphans(index)


@pytest.mark.parametrize("make", [build, build_shards])
def test_the_tools_check_for_room_before_they_write(make, tmp_path, shrink):
    path = make(tmp_path / "index", range(100), range(100, 200))
    before, disk = files_in(tmp_path), shrink(5000)
    for tool in (
        lambda: tinysearch.compact(path),
        lambda: tinysearch.compact(path, dry_run=True),
        lambda: tinysearch.merge(path, tmp_path / "merged"),
    ):
        with pytest.raises(StorageError, match=r"needs about .* kB in .*, where .* kB is free") as error:
            tool()
        assert error.value.errno == errno.ENOSPC
    assert files_in(tmp_path) == before and disk.refusals == 0


def test_flushes_merges_and_commits_are_logged(index, caplog):
    with caplog.at_level(logging.INFO, "tinysearch"):
        build(index, ["new"], merge_policy=POLICY)
    logged = [(record.name, record.message.split()[0]) for record in caplog.records]
    assert [pair for pair in logged if pair[0] != "tinysearch.compile"] == [
        ("tinysearch.flush", "Flushed"),
        ("tinysearch.merge", "Merging"),
        ("tinysearch.merge", "Merged"),
        ("tinysearch.commit", "Commit"),
    ]
