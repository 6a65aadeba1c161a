"""The merge policy's bounds, and merges that run beside a writer."""

import gc
import math
import os
import random
import threading

import pytest
from faults import Disk
from indexes import SCHEMA, answers, answers_at, build, document, documents, newest, orphans

import tinysearch
from tinysearch import IndexWriter, MergePolicy, SchemaError, Searcher
from tinysearch.segments.merge import merger as merge
from tinysearch.segments.merge.policy import MB, Size, plan_compaction
from tinysearch.store import disk


def simulate(policy, flushes):
    """The final sizes, the most segments there ever were, and the write amplification."""
    sizes, most, written = [], 0, 0
    for flush in flushes:
        sizes.append(flush)
        written += flush
        while run := policy.next_merge([Size(size, 0) for size in sizes]):
            sizes[run.start : run.stop] = [sum(sizes[run.start : run.stop])]
            written += sizes[run.start]
        most = max(most, len(sizes))
    return sizes, most, written / sum(flushes)


@pytest.mark.parametrize("shape", ["equal", "alternating", "growing", "shrinking", "random"])
def test_the_policy_bounds_segments_and_write_amplification(shape):
    draw = random.Random(0)
    flushes = {
        "equal": [MB] * 1000,
        "alternating": [10 * MB, 1000] * 500,
        "growing": [int(1000 * 1.01**i) for i in range(1000)],
        "shrinking": [int(1000 * 1.01**i) for i in reversed(range(1000))],
        "random": [int(10 ** draw.uniform(3, 7)) for _ in range(1000)],
    }[shape]
    _, most, amplification = simulate(MergePolicy(), flushes)
    tiers = math.log(sum(flushes) / (0.1 * MB), 8)
    assert most <= (16 if shape in ("alternating", "random") else 8) * tiers  # Each may strand another.
    assert amplification <= 1 + tiers


def test_small_segments_between_large_ones_do_not_make_those_merge():
    sizes = [Size(size, 0) for size in [60 * MB] * 3 + [1000] * 5 + [20 * MB]]
    assert MergePolicy().next_merge(sizes) == range(3, 8)


def test_no_merge_passes_the_size_limit():
    sizes, _, amplification = simulate(MergePolicy(max_segment_mb=20), [MB] * 500)
    assert 10 * MB < max(sizes) <= 20 * MB and len(sizes) < 50 and amplification <= 3


def test_a_merge_never_reaches_across_a_segment_that_is_being_merged():
    small, policy = Size(MB, 0), MergePolicy(3)
    assert policy.next_merge([small, small, None, small, small]) is None
    assert policy.next_merge([small, None, small, small, small]) == range(2, 5)


def test_a_segment_of_any_size_is_rewritten_once_enough_of_it_is_deleted():
    assert MergePolicy().next_merge([Size(MB, 0.2), Size(10**12, 0.21)]) == range(1, 2)


def test_compaction_joins_the_smallest_neighbours_and_leaves_clean_segments_alone():
    sizes = [Size(100, 0), Size(90, 0.1), Size(5, 0), Size(5, 0)]
    assert plan_compaction(sizes, 3) == [range(1, 2), range(2, 4)]
    assert plan_compaction(sizes, 1) == [range(4)]
    assert plan_compaction(sizes[:1], 1) == plan_compaction([], 1) == []


@pytest.mark.parametrize("setting", [{"segments_per_tier": 1}, {"floor_mb": -1}, {"max_deleted": math.nan}])
def test_a_senseless_policy_is_refused(setting):
    with pytest.raises(SchemaError, match=next(iter(setting))):
        MergePolicy(**setting)


@pytest.fixture
def paused(monkeypatch):
    """Holds merges halfway until `paused.resume` is set."""
    real = merge.merge_text

    def wait_and_merge(*arguments):
        wait_and_merge.reached.set()
        assert wait_and_merge.resume.wait(60)
        real(*arguments)

    wait_and_merge.reached, wait_and_merge.resume = threading.Event(), threading.Event()
    monkeypatch.setattr(merge, "merge_text", wait_and_merge)
    return wait_and_merge


def test_what_is_deleted_or_replaced_during_a_merge_stays_so(tmp_path, paused):
    path = build(tmp_path / "index", range(10), range(8, 12), range(12, 20))
    with IndexWriter(path, merge_policy=MergePolicy(3, max_deleted=1)) as writer:
        writer.commit()
        assert paused.reached.wait(60)
        for id in (3, 8, 9, 10, 11):  # All that is left of the middle segment.
            writer.delete(id)
        writer.add(document(15, 7))
        writer.commit()
        expected = answers_at(path)
        paused.resume.set()
    assert answers_at(path) == expected
    assert [(s.documents, s.deleted) for s in tinysearch.check(path).segments] == [(14, 6), (1, 0)]


def test_a_rollback_during_a_merge_leaves_nothing_of_it(tmp_path, paused):
    path = build(tmp_path / "index", range(10), range(10, 20))
    before = set(os.listdir(path))
    with pytest.raises(KeyError), IndexWriter(path, merge_policy=MergePolicy(3), memory_mb=0.001) as writer:
        for id in range(15, 30):
            writer.add(document(id, 5))
            if paused.reached.wait(0.05):
                break
        assert paused.reached.wait(60)
        paused.resume.set()
        raise KeyError
    assert set(os.listdir(path)) == before and len(documents(path)) == 20


def test_deleted_space_comes_back_unasked(tmp_path):
    path = build(tmp_path / "index", range(1000))
    full = tinysearch.stats(path).bytes
    with IndexWriter(path) as writer:
        for id in range(900):
            writer.delete(id)
        writer.commit()
    stats = tinysearch.stats(path)
    assert (stats.documents, stats.deleted) == (100, 0) and stats.bytes < full / 5 and not orphans(path)


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="counts descriptors in /dev/fd")
def test_segments_files_and_descriptors_stay_bounded_over_many_small_commits(tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "os", Disk())
    path = build(tmp_path / "index", [0])
    gc.collect()
    descriptors = len(os.listdir("/dev/fd"))
    with IndexWriter(path) as writer, Searcher(path) as searcher:
        for version in range(250):
            writer.add(document(version * 7 % 100, version))
            writer.commit()
            searcher.refresh()
            assert len(newest(path).segments) <= 32
            assert len(os.listdir(path)) <= 70 and len(os.listdir("/dev/fd")) <= descriptors + 100
    assert tinysearch.stats(path).bytes < 5 * tinysearch.compact(path).after.bytes


def test_refresh_shares_what_has_not_changed(tmp_path):
    path = build(tmp_path / "index", range(10), range(10, 20))
    old = newest(path)
    assert newest(path, old) is old
    new = newest(build(path, [15]), old)
    assert new.segments[0] is old.segments[0] and new.segments[1].text is old.segments[1].text
    assert (old.segments[1].live_count, new.segments[1].live_count) == (10, 9)


def test_a_searcher_outlives_the_files_that_it_opened(tmp_path):
    path = build(tmp_path / "index", range(10), range(5, 20))
    expected = answers_at(path)
    with Searcher(path) as searcher:
        tinysearch.compact(build(path, range(30)))
        assert answers(searcher) == expected


def test_a_file_that_cannot_be_removed_yet_goes_at_a_later_commit(tmp_path, monkeypatch):
    class Mapped(Disk):
        def unlink(self, path, **_):
            raise PermissionError(path)

    path = build(tmp_path / "index", range(10), range(10, 20))
    with IndexWriter(path, SCHEMA) as writer:
        with monkeypatch.context() as patch:
            patch.setattr(disk, "os", Mapped())
            writer.compact()
        assert len(orphans(path)) == 2
        writer.commit()
        assert not orphans(path)
