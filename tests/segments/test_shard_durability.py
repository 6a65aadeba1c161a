"""Wherever the power goes, a sharded index stays at a whole commit."""

import itertools
from functools import partial

import pytest
from indexes import build_shards, documents, orphans

import tinysearch
from tinysearch import MemoryDirectory


class Unplugged(MemoryDirectory):
    """Collects what a power cut could leave: each folder's names as last synced, or as they are."""

    def __init__(self):
        super().__init__()
        self.synced, self.images, self.is_watched = {}, [], []

    def cut(self):
        if not self.is_watched:
            return
        shards = sorted(name for name in self._root | self.synced[()] if name.endswith(".shard"))
        for keeps_root, *keeps in itertools.product([False, True], repeat=1 + len(shards)):
            root = self._root if keeps_root else self.synced[()]
            image = {name: data for name, data in root.items() if not name.endswith(".staging")}
            for name, is_kept in zip(shards, keeps, strict=True):
                if name in image:
                    image[name] = dict(image[name] if is_kept else self.synced.get((name,), {}))
            if image not in self.images:
                self.images.append(image)

    def sync(self):
        self.cut()
        self.synced[self._route[-1:]] = dict(
            self._folder(self._route)
        )  # A draft keeps its name when it moves.
        self.cut()

    def __getstate__(self):
        return vars(self)


def copy_of(image):
    directory = MemoryDirectory()
    directory._root.update(
        {name: dict(data) if isinstance(data, dict) else data for name, data in image.items()}
    )
    return directory


@pytest.mark.parametrize("job", ["first sync", "sync", "update", "reindex"])
def test_a_power_cut_anywhere_leaves_the_old_shards_or_the_new(job):
    index, source = Unplugged(), build_shards(MemoryDirectory(), range(8))
    index.sync()
    if job != "first sync":
        tinysearch.sync(source, index)
    change = partial(tinysearch.sync, build_shards(source, [], range(5, 12)))
    change = {"update": lambda path: build_shards(path, range(5, 12)), "reindex": tinysearch.reindex}.get(
        job, change
    )
    before = documents(index)
    index.is_watched.append(True)
    change(index)
    after = documents(index)
    assert len(index.images) > 4
    for copy in map(copy_of, index.images):
        assert documents(copy) in (before, after) and (documents(copy) is None or tinysearch.check(copy))
        change(copy)
        assert documents(copy) == after and not orphans(copy)
    index.images.clear()
    index.cut()
    assert all(documents(copy_of(image)) == after for image in index.images)
