"""`reindex` gives the index that today's writer would build from the same documents, in one commit."""

import datetime as dt
import zlib

import pytest
from indexes import (
    FROZEN,
    answers_at,
    build,
    build_shards,
    documents,
    files_in,
    newest,
    orphans,
    restore,
)

import tinysearch
from tinysearch import (
    BM25,
    Analyzer,
    Boolean,
    Date,
    DocumentError,
    Float,
    IndexWriter,
    Integer,
    Keyword,
    MemoryDirectory,
    Range,
    Searcher,
    Text,
    check,
    reindex,
    stats,
)
from tinysearch.analyzer import RULES
from tinysearch.sharding.routing import shard_of
from tinysearch.sharding.updates import updating

pytestmark = pytest.mark.usefixtures("use")
each_kind = pytest.mark.parametrize("make", [build, build_shards])


def index_of(documents, schema=None, deleted=(), **settings):
    directory = MemoryDirectory()
    with IndexWriter(directory, schema, **settings) as writer:
        writer.add_many(documents)
        for id in deleted:
            writer.delete(id)
    return directory


@each_kind
def test_it_is_one_commit_that_changes_no_answer_and_disturbs_no_reader(make, tmp_path):
    path, seen = make(tmp_path, range(60), range(50, 70)), []
    expected, searcher = answers_at(path), Searcher(path)
    change = reindex(path, progress=lambda *step: seen.append((step, answers_at(path) == expected)))
    assert change.after.generation == change.before.generation + 1 and change.after.deleted == 0
    assert len(change.after.shards) == len(change.before.shards) and not orphans(path)
    assert all(is_same for _, is_same in seen) and seen[-1][0] == (change.before.bytes,) * 2
    assert list(searcher.documents()) == expected[1] and searcher.refresh()
    assert answers_at(path) == expected and check(path).documents == 70


@pytest.mark.parametrize("name", ["sharded", "single"])
def test_an_index_of_format_1_gets_todays_rules(name, tmp_path):
    path = restore(FROZEN / name, tmp_path / "index")
    before, ids = stats(path), list(Searcher(path).ids())
    tinysearch.sync(path, tmp_path / "replica")
    if unstored := [
        name for name, field in before.fields.items() if isinstance(field, Text) and not field.stored
    ]:
        with pytest.raises(DocumentError, match=f"does not store the text of '{unstored[0]}'"):
            reindex(path)
        assert files_in(path) == files_in(FROZEN / name)
        with IndexWriter(path) as writer:  # Only text that a live document has stands in the way.
            for segment in newest(path).segments:
                if unstored[0] in segment.text.totals:
                    holders = [
                        doc for doc in range(segment.size) if segment.text.totals_of([doc])[unstored[0]][0]
                    ]
                    list(map(writer.delete, segment.ids.read(holders)))
        ids = list(Searcher(path).ids())
    held, similarity = repr(documents(path)), Searcher(path).similarity
    after = reindex(path).after
    assert {field.rules for field in after.fields.values() if isinstance(field, Text)} == {RULES}
    assert (repr(documents(path)), list(Searcher(path).ids())) == (held, ids) and ids
    assert (after.metadata, Searcher(path).similarity) == (before.metadata, similarity)
    assert Searcher(path).count(tinysearch.Wildcard("*erry"))  # Its stem is "ferri".
    assert tinysearch.sync(path, tmp_path / "replica").files and check(path)


def test_unstored_columns_metadata_and_similarity_are_kept():
    kinds = {"tags": Keyword, "n": Integer, "x": Float, "ok": Boolean, "at": Date}
    schema = {name: kind(stored=False) for name, kind in kinds.items()}
    moment = dt.datetime(2021, 3, 1, 9, 30, 0, 7, dt.UTC)
    full = {"tags": ["b", "é"], "n": -(2**63), "x": 0.5, "ok": False, "at": moment}
    rows = [
        {"id": "gone", "n": 1},
        {"id": "bare", "text": "tea"},
        {"id": "full", **full},
        {"id": "one", "tags": "b"},
    ]
    index = index_of(rows, schema, ["gone"], similarity=BM25(k1=2, per_field={"text": {"b": 0}}))
    with IndexWriter(index) as writer:
        writer.commit({"day": 3})
    before = documents(index), Searcher(index).similarity
    assert reindex(index).after.metadata == {"day": 3}
    searcher = Searcher(index)
    assert (documents(index), searcher.similarity) == before
    assert searcher.count(filter=full | {"tags": "é"}) == searcher.count(filter={"n": Range(lt=5)}) == 1
    assert searcher.count(filter={"tags": "b"}) == 2
    reindex(index, {name: kind() for name, kind in kinds.items()})
    assert Searcher(index).get("full") == {"id": "full", **full}


def test_another_schema_replaces_the_fields_that_it_names():
    index = index_of(
        [{"id": 1, "brand": "Acme Ltd", "year": "2021", "title": "Tea"}], {"title": Text(weight=2)}
    )
    fields = reindex(index, {"brand": Keyword(), "year": Integer()}).after.fields
    assert fields == {"title": Text(weight=2), "brand": Keyword(), "year": Integer()}
    assert Searcher(index).count(filter={"brand": "Acme Ltd", "year": Range(gt=2020)}) == 1


@each_kind
def test_a_schema_that_the_documents_do_not_fit_changes_nothing(make, tmp_path):
    before = files_in(make(tmp_path, range(20)))
    with pytest.raises(DocumentError, match='"title" holds integers'):
        reindex(tmp_path, {"title": Integer()})
    assert files_in(tmp_path) == before


def test_another_analyzer_takes_the_place_of_the_default_one():
    schema = {"title": Text(weight=2), "code": Text("plain"), "german": Text("german")}
    index = index_of([{"id": 1, "title": "chevaux", "text": "journaux", "code": "x", "german": "y"}], schema)
    french = Analyzer("french", synonyms=[["gazette", "journal"]])
    fields = reindex(index, analyzer=french).after.fields
    assert fields == schema | {"title": Text(french, weight=2), "text": Text(french)}
    assert [Searcher(index).count(word) for word in ("cheval", "gazette")] == [1, 1]
    assert reindex(index).after.fields == fields


def test_what_was_inferred_is_inferred_anew_but_keeps_its_tuning():
    rows = [{"id": 1, "n": 0.5, "code": "x1", "old": True}, {"id": 2, "n": 2, "code": 7, "title": "Tea"}]
    index = index_of(rows, deleted=[1])
    IndexWriter(index, {"title": Text(weight=3, inferred=True)}).close()
    assert reindex(index).after.fields == {"n": Integer(), "code": Integer(), "title": Text(weight=3)}


def test_a_first_value_that_now_misleads_is_no_reason_to_refuse():
    rows = [
        {"id": 1, "title": "Dune", "any": b""},
        {"id": 2, "title": 1984, "any": 3},
        {"id": 3, "title": "Emma", "any": b""},
    ]
    index = index_of(rows, deleted=[1])
    before = documents(index), stats(index).fields
    assert reindex(index).after.fields == before[1] and documents(index) == before[0]


def test_shards_agree_on_what_is_inferred(tmp_path):
    first, second = (next(id for id in "abcdefgh" if shard_of(id, 2) == shard) for shard in range(2))
    rows = [{"id": first, "title": 1984, "n": 1}, {"id": second, "title": "Dune", "n": 0.5}]
    schema = {"title": Text(inferred=True), "n": Float(inferred=True)}
    with updating(tmp_path) as update:
        revise = update.staging.revise
        update.publish([revise(n, lambda writer, n=n: writer.add(rows[n]), schema=schema) for n in range(2)])
    assert reindex(tmp_path).after.fields == schema and documents(tmp_path) == rows


@pytest.mark.parametrize("ids", [range(30), []], ids=["full", "empty"])
def test_it_is_the_way_across_a_change_of_stemmer(tmp_path, ids):
    path = build(tmp_path, ids)
    expected, [version] = answers_at(path), newest(path).manifest.versions.values()
    data = (path / "manifest").read_bytes()[:-4].replace(version.encode(), b"?" * len(version))
    (path / "manifest").write_bytes(data + zlib.crc32(data).to_bytes(4, "little"))
    with pytest.raises(tinysearch.IncompatibleIndexError, match="tinysearch reindex"):
        Searcher(path)
    reindex(path)
    assert answers_at(path) == expected


def test_a_missing_index_is_not_created(tmp_path):
    with pytest.raises(tinysearch.IndexNotFoundError):
        reindex(tmp_path / "absent")
    assert not files_in(tmp_path)


def test_objects_that_were_only_stored_become_fields():
    rows = [{"id": 1, "author": {"name": "Zed", "age": 40}}]
    index = index_of(rows, {"author": tinysearch.Stored(inferred=True)})
    reindex(index, {"author.age": Integer(stored=False)})
    reindex(index)
    assert Searcher(index).count("zed", filter={"author.age": 40}) == 1
    assert documents(index) == [{"id": "1", "author": {"name": "Zed"}}]
