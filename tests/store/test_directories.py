"""Every kind of directory keeps the same contract."""

import pickle

import pytest

from tinysearch import IndexWriter, LockedIndexError, MemoryDirectory, Searcher, merge
from tinysearch.store import disk


@pytest.fixture(params=["memory", "disk", "pinned disk", "disk whose folders cannot be opened"])
def directory(request, tmp_path, monkeypatch):
    if request.param == "memory":
        return MemoryDirectory()
    if request.param.endswith("opened"):
        monkeypatch.setattr(disk, "FOLDERS_OPEN", False)
    return disk.DiskDirectory(tmp_path) if request.param == "disk" else disk.DiskDirectory(tmp_path).pin()


def put(directory, name, *parts):
    with directory.create(name) as write:
        for part in parts:
            write(part)


def test_a_file_is_whole_or_absent(directory):
    put(directory, "a", b"red ", memoryview(b"kettle"))
    with pytest.raises(KeyError), directory.create("b") as write:
        write(b"half")
        raise KeyError
    assert directory.names() == ["a"] and directory.read("a") == b"red kettle" and directory.find("b") is None


def test_a_mapping_outlives_its_name(directory):
    put(directory, "a", b"old")
    put(directory, "b", b"new")
    mapped = directory.map("a")
    directory.rename("b", "a")
    assert (mapped.tobytes(), directory.read("a")) == (b"old", b"new")


def test_what_is_missing_is_named(directory):
    for read in (directory.read, directory.map, lambda name: directory.child(name).names()):
        with pytest.raises(FileNotFoundError) as error:
            read("absent")
        assert error.value.filename.startswith(directory.path_of("absent"))


def test_children_are_linked_into_moved_and_removed_whole(directory):
    put(directory, "a", b"tea")
    directory.child("draft").make()
    directory.link("a", "draft/b")
    directory.remove("a")
    directory.rename("draft", "shard")
    assert directory.child("shard").read("b") == b"tea"
    assert directory.child("shard").parent()[1] == "shard"
    directory.remove_child("shard")
    with pytest.raises(OSError):
        directory.child("shard").child("late").make()
    assert directory.names() == []


def test_one_writer_holds_it_until_closed_or_dropped(directory):
    writer = IndexWriter(directory)
    with pytest.raises(LockedIndexError):
        IndexWriter(directory, lock_timeout=0)
    writer.close()
    IndexWriter(directory, lock_timeout=0)
    IndexWriter(directory, lock_timeout=0).close()


def test_a_pickled_directory_in_memory_is_another_index():
    directory = MemoryDirectory()
    copy = pickle.loads(pickle.dumps(directory))
    for place, id in ((directory, "a"), (copy, "b")):
        with IndexWriter(place) as writer:
            writer.add({"id": id})
    assert list(Searcher([directory, copy]).ids()) == ["a", "b"]


def test_an_index_is_copied_pickled_and_searched_beside_another(directory):
    other = MemoryDirectory()
    for place, id in ((directory, "a"), (other, "b")):
        with IndexWriter(place) as writer:
            writer.add({"id": id, "text": "tea"})
    merge([directory, other], both := MemoryDirectory())
    for searcher in (Searcher([directory, other]), Searcher(both)):
        copy = pickle.loads(pickle.dumps(searcher))
        assert searcher.search("tea").ids == copy.search("tea").ids == ["a", "b"] and not copy.refresh()
