"""compact, merge, check, stats and export."""

import json
import os
import random
from functools import partial

import pytest

from tinysearch import (
    CorruptIndexError,
    DocumentError,
    Float,
    IndexWriter,
    Keyword,
    SchemaError,
    Searcher,
    StorageError,
    Text,
    check,
    compact,
    merge,
    stats,
)
from tinysearch.maintenance import export
from tinysearch.schema import schema_from_dict, schema_to_dict
from tinysearch.segments.merge.manager import SegmentManager


def build(path, *commits, schema=None):
    with IndexWriter(path, schema, merge_policy=None) as writer:
        for documents in commits:
            writer.add_many(documents)
            writer.commit()
    return path


def notes(ids, text="tea"):
    return [{"id": str(id), "text": f"{text} number {id}"} for id in ids]


def ranking(path):
    hits = Searcher(path).search("tea jam 3", k=100)
    return hits.ids, hits.scores.tolist()


@pytest.fixture
def index(tmp_path):
    return build(tmp_path / "index", notes(range(20)), notes(range(15, 30), "jam"), notes([30]), notes([31]))


def test_stats_account_for_every_document_and_byte(index):
    found = stats(index)
    assert (found.documents, found.deleted, found.generation) == (32, 5, 4)
    assert [(s.documents, s.deleted) for s in found.segments] == [(15, 5), (15, 0), (1, 0), (1, 0)]
    assert found.bytes == sum(found.parts.values()) == sum(map(os.path.getsize, index.iterdir()))
    assert found.fields == {"text": Text()} and found.tokens == {"text": 96}
    assert check(index) == found


@pytest.mark.parametrize("segments", [1, 3, 9])
def test_compaction_drops_deletes_and_changes_no_result(segments, index):
    expected, names, steps = ranking(index), set(os.listdir(index)), []
    planned = compact(index, segments, dry_run=True)
    assert set(os.listdir(index)) == names
    done = compact(index, segments, progress=lambda *step: steps.append(step))
    assert planned.before == done.before and done.after == check(index)
    for after in (planned.after, done.after):
        assert (len(after.segments), after.documents, after.deleted) == (min(segments, 4), 32, 0)
    assert ranking(index) == expected
    assert steps == sorted(steps) and steps[-1][0] == steps[-1][1] > 0


def test_a_progress_that_is_no_function_is_refused_before_any_work(index, tmp_path):
    for tool in (check, compact, partial(merge, destination=tmp_path / "merged")):
        with pytest.raises(SchemaError, match="progress"):
            tool(index, progress=True)


def test_an_interrupted_compaction_leaves_the_index_as_it_was(index):
    def interrupt(*_):
        raise KeyboardInterrupt

    names = set(os.listdir(index))
    with pytest.raises(KeyboardInterrupt):
        compact(index, progress=interrupt)
    assert set(os.listdir(index)) == names and len(compact(index).after.segments) == 1


def test_compaction_leaves_no_deleted_text_on_disk(tmp_path):
    draw = random.Random(0)
    secret = "Zq8xV" + draw.randbytes(20).hex().upper()
    texts = [(secret if id % 2 else "") + " " + draw.randbytes(100).hex() for id in range(3000)]
    path = build(
        tmp_path, [{"id": id, "text": text, "secret": bool(id % 2)} for id, text in enumerate(texts)]
    )

    def on_disk():
        return any(secret[:20].encode().lower() in file.read_bytes().lower() for file in path.iterdir())

    assert on_disk()
    with IndexWriter(path, merge_policy=None) as writer:
        writer.delete_by_query(filter={"secret": True})
        writer.compact()
    assert not on_disk()


def test_a_merge_of_indexes_equals_adding_them_in_order(index, tmp_path):
    later = [*notes([3, 16, 30, 31, 40], "jam jam"), {"id": "41", "price": 1.5}]
    other = build(tmp_path / "other", later)
    build(index, [{"id": "42", "price": 1}])
    change = merge([index, other], tmp_path / "merged")
    build(index, later)
    assert list(Searcher(tmp_path / "merged").documents()) == list(Searcher(index).documents())
    assert ranking(tmp_path / "merged") == ranking(index)
    assert change.after == check(tmp_path / "merged") and change.after.fields["price"] == Float()


def test_a_merge_of_one_index_is_a_backup_of_its_last_commit(index, tmp_path):
    with IndexWriter(index, merge_policy=None) as writer:
        writer.commit({"line": 7})
        writer.add_many(notes([99]))
        merge(index, tmp_path / "backup")
        assert ranking(tmp_path / "backup") == ranking(index)
    assert stats(tmp_path / "backup").metadata == {"line": 7}


def test_a_merge_refuses_other_schemas_and_a_destination_in_use(index, tmp_path):
    other = build(tmp_path / "other", notes([1]), schema={"text": Keyword()})
    with pytest.raises(SchemaError, match=r'"text".*index.*other'):
        merge([index, other], tmp_path / "merged")
    assert not (tmp_path / "merged").exists()
    before = stats(other)
    with pytest.raises(StorageError, match="already holds an index"):
        merge([index], other)
    assert stats(other) == before


def test_an_empty_index_can_be_compacted_merged_and_checked(tmp_path):
    path = build(tmp_path / "empty")
    assert compact(path).after.segments == merge([path], tmp_path / "copy").after.segments == []
    assert check(tmp_path / "copy").documents == 0


def test_check_finds_an_id_that_is_live_twice(tmp_path, monkeypatch):
    monkeypatch.setattr(SegmentManager, "delete_ids", lambda *_: 0)
    with pytest.raises(CorruptIndexError, match="shares a live id"):
        check(build(tmp_path, notes([1, 2]), notes([2])))


def test_an_export_builds_the_same_index_again(index, tmp_path):
    build(index, [{"id": "x", "text": 1984, "tag": "a"}], schema={"tag": Keyword()})
    exported = export(index)
    schema = schema_from_dict(json.loads(json.dumps(schema_to_dict(exported.schema))))
    copy = build(tmp_path / "copy", exported.documents, schema=schema)
    assert list(Searcher(copy).documents()) == list(Searcher(index).documents())
    assert ranking(copy) == ranking(index) and exported.count == 33


def test_an_export_that_would_lose_a_field_must_be_forced(tmp_path):
    path = build(tmp_path, notes([1]), schema={"text": Text(stored=False)})
    with pytest.raises(DocumentError, match="does not store 'text'"):
        export(path)
    assert list(export(path, force=True).documents) == [{"id": "1"}]
