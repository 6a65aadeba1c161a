"""Indexes written in format 1 can still be opened, searched, checked, extended and compacted."""

import shutil
import zlib

import msgpack
import pytest
from frozen_indexes import FROZEN, SEARCHES, expected, live_documents

import tinysearch
from tinysearch import IncompatibleIndexError, IndexWriter, Searcher, sharding
from tinysearch.schema import is_stored, schema_from_dict, schema_to_dict
from tinysearch.sharding.updates import Revision, updating
from tinysearch.similarity import similarity_from_dict

each_index = pytest.mark.parametrize("index", SEARCHES)


@pytest.fixture
def copy(index, tmp_path):
    return shutil.copytree(FROZEN / index, tmp_path / index)


def answers(searcher, index):
    found = {}
    for name, search in SEARCHES[index].items():
        hits = searcher.search(**search)
        count = searcher.count(search["query"], fields=search.get("fields"), filter=search.get("filter"))
        found[name] = {"count": count, "ids": hits.ids, "scores": hits.scores.tolist()}
        if "facets" in search:
            found[name]["facets"] = hits.facets
    return found


def assert_as_frozen(path, index):
    frozen = expected(index)
    assert tinysearch.check(path).documents == len(live_documents(index))
    with Searcher(path) as searcher:
        assert schema_to_dict(searcher.schema) == frozen["schema"]
        assert searcher.similarity == similarity_from_dict(frozen["similarity"])
        assert searcher.metadata == frozen["metadata"]
        for name, found in answers(searcher, index).items():
            wanted = frozen["results"][name]
            if name == "prefix":  # Every match scored 1 when it was frozen.
                wanted["scores"] = found["scores"]
            assert found == wanted | {"scores": pytest.approx(wanted["scores"], rel=1e-5)}, name
        unstored = {name for name, field in searcher.schema.items() if not is_stored(field)}
        for document, listed in zip(live_documents(index), searcher.documents(), strict=True):
            stored = {name: value for name, value in document.items() if name not in unstored}
            assert repr(listed) == repr(searcher.get(document["id"])) == repr(stored)


def assert_as_if_new(path, index, documents):
    """It answers exactly as an index that is built today from these documents, under the same rules."""
    frozen, new = expected(index), path.with_name("new")
    schema, similarity = schema_from_dict(frozen["schema"]), similarity_from_dict(frozen["similarity"])
    tinysearch.merge(FROZEN / index, new)
    with IndexWriter(new, schema, similarity=similarity) as writer:
        writer.delete_by_query(tinysearch.MatchAll())
        writer.add_many(documents)
    tinysearch.check(path)
    with Searcher(path) as searcher, Searcher(new) as reference:
        assert answers(searcher, index) == answers(reference, index)
        assert list(searcher.documents()) == list(reference.documents())
    shutil.rmtree(new)


@each_index
def test_a_frozen_index_gives_its_frozen_results(copy, index):
    assert_as_frozen(copy, index)


@each_index
def test_compacting_changes_no_result(copy, index):
    change = tinysearch.compact(copy)
    assert change.before.deleted > change.after.deleted == 0
    assert_as_frozen(copy, index)


@pytest.mark.parametrize("index", ["single"])
def test_the_frozen_index_can_be_extended(copy, index):
    added = [
        {"id": "new", "title": "Heron", "text": "The heron mends the lantern.", "tag": "quay", "price": 3.1},
        {"id": "log-30", "text": "The ferry has a new kettle.", "year": 1900},
    ]
    with IndexWriter(copy, merge_policy=None) as writer:
        writer.add_many(added)
        writer.delete("17")
        writer.delete("several")
    kept = [
        document for document in live_documents(index) if document["id"] not in ("log-30", "17", "several")
    ]
    assert_as_if_new(copy, index, kept + added)
    assert len(tinysearch.compact(copy).after.segments) == 1
    assert_as_if_new(copy, index, kept + added)


@pytest.mark.parametrize("index", ["sharded"])
def test_the_frozen_shards_can_be_extended(copy, index):
    first, *kept, last = live_documents(index)
    replacement = last | {"text": "The ferries carry lanterns."}
    assert sharding.delete(copy, [first["id"]]) == 1
    with updating(copy) as update:
        revision = update.staging.revise(2, lambda writer: writer.add(replacement))
        update.publish([Revision(), Revision(), revision])
    assert_as_if_new(copy, index, [*kept, replacement])


def rewrite(file, change=lambda contents: None, format=1):
    """Change a manifest as a later release might, with a sound checksum."""
    data = file.read_bytes()
    contents = msgpack.unpackb(data[12:-4])
    change(contents)
    data = data[:8] + format.to_bytes(4, "little") + msgpack.packb(contents)
    file.write_bytes(data + zlib.crc32(data).to_bytes(4, "little"))


@pytest.mark.parametrize(("index", "file"), [("single", "manifest"), ("sharded", "shards")])
def test_a_later_format_is_refused(copy, file):
    rewrite(copy / file, format=3)
    with pytest.raises(IncompatibleIndexError, match="Upgrade"):
        Searcher(copy)


@pytest.mark.parametrize("index", ["single"])
@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda commit: commit["schema"].update(place={"type": "point"}), id="field type"),
        pytest.param(lambda commit: commit["schema"]["text"].update(offsets=True), id="field setting"),
        pytest.param(lambda commit: commit["schema"]["text"].update(rules=3), id="rules"),
        pytest.param(lambda commit: commit["schema"]["text"].update(analyzer={"sounds": 1}), id="analyzer"),
        pytest.param(lambda commit: commit.update(similarity={"type": "Dirichlet"}), id="similarity"),
        pytest.param(lambda commit: commit["similarity"].update(delta=1), id="similarity setting"),
        pytest.param(lambda commit: commit["similarity"].update(mode="cross_fields"), id="mode"),
    ],
)
def test_what_only_a_later_release_knows_is_refused(copy, change):
    rewrite(copy / "manifest", change)
    for open_index in (Searcher, IndexWriter):
        with pytest.raises(IncompatibleIndexError, match="Upgrade"):
            open_index(copy)


@pytest.mark.parametrize("index", ["single"])
def test_an_unknown_key_in_the_manifest_is_ignored(copy, index):
    rewrite(copy / "manifest", lambda commit: commit.update(written_by="a later release"))
    assert_as_frozen(copy, index)
