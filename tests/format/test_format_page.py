"""A reader that follows docs/format.md gets the source documents back, from frozen indexes and new ones."""

import datetime as dt
import random
from collections import Counter, defaultdict

import pytest
import reader
from frozen_indexes import FROZEN, expected, live_documents, sources
from oracle import length_of, occurrences_in

import tinysearch
from tinysearch.analysis import get_analyzer
from tinysearch.analyzer import settle_analyzer
from tinysearch.schema import schema_from_dict

EPOCH = dt.datetime(1970, 1, 1, tzinfo=dt.UTC)
COLUMN_TYPES = ("keyword", "integer", "float", "boolean", "date")


@pytest.fixture(scope="module")
def single():
    return reader.read_index(FROZEN / "single")


def values_of(document, name):
    value = document.get(name, [])
    return value if isinstance(value, list) else [value]


def tokens_of(document, name, field):
    """Each occurrence, with its position in the field; and the field's length."""
    analyzer = get_analyzer(settle_analyzer(field["analyzer"]), field.get("rules", 1))
    texts, placed, length = values_of(document, name), [], 0
    if field["analyzer"] == "pretokenized" and isinstance(document.get(name), list):
        texts = [tuple(texts)]
    for number, text in enumerate(texts):
        found = list(occurrences_in(analyzer, text))
        placed += [own._replace(position=own.position + length + 1024 * number) for own in found]
        length += length_of(found)
    return placed, length


def as_in_a_column(value):
    if type(value) is dt.date:
        value = dt.datetime.combine(value, dt.time(), dt.UTC)
    return (value - EPOCH) // dt.timedelta(microseconds=1) if isinstance(value, dt.datetime) else value


def assert_text(segment, schema, documents):
    occurrences, as_written, spellings = defaultdict(dict), defaultdict(Counter), defaultdict(Counter)
    for name, field in schema.items():
        if field["type"] == "text":
            tokens, lengths = zip(*(tokens_of(document, name, field) for document in documents), strict=True)
            assert list(lengths) == (
                segment.fields[name].norms if name in segment.fields else [0] * segment.size
            )
            for doc, placed in enumerate(tokens):
                for term, position, reach, word, bare in placed:
                    occurrences[term].setdefault((doc, name), []).append((position, reach))
                    if word == term:
                        as_written[term][doc, name] += 1
                    elif word:
                        spellings[bare if bare == word else f"{bare}\1{word}"][doc, name] += 1
    assert segment.terms.keys() == occurrences.keys()
    for term, found in occurrences.items():
        wanted = {
            key: places if schema[key[1]]["positions"] else len(places) for key, places in found.items()
        }
        assert segment.terms[term].occurrences == wanted
        assert segment.terms[term].as_written == as_written[term]
    assert {word: found.occurrences for word, found in segment.spellings.items()} == spellings


def assert_holds(segment, schema, documents, live):
    assert segment.ids == [document["id"] for document in documents]
    assert segment.live == live
    assert [segment.find(segment.ids[doc]) for doc in live] == live
    assert segment.find("no such id") is None
    assert_text(segment, schema, documents)
    for name, field in schema.items():
        if field["type"] in COLUMN_TYPES or name in segment.columns:
            rows = [sorted(set(map(as_in_a_column, values_of(document, name)))) for document in documents]
            assert segment.columns.get(name, [[]] * segment.size) == rows
    stored = {name for name, field in schema.items() if field.get("stored", True)}
    for record, document in zip(segment.records, documents, strict=True):
        # As text, in which 1, 1.0 and True differ.
        assert repr(record) == repr({name: value for name, value in document.items() if name in stored})


def assert_frozen(index, commits):
    for commit in commits:
        assert all(
            getattr(commit, key) == expected(index)[key] for key in ("schema", "similarity", "metadata")
        )
    segments = [segment for commit in commits for segment in commit.segments]
    assert len(segments) == sources(index)[-1].segment + 1
    for number, segment in enumerate(segments):
        own = [source for source in sources(index) if source.segment == number]
        live = [doc for doc, source in enumerate(own) if source.live]
        assert_holds(segment, commits[0].schema, [source.document for source in own], live)


def test_the_frozen_index_decodes_to_its_sources(single):
    assert_frozen("single", [single])
    assert (single.analyzer, single.analyzers) == ("plain", {"plain": "1", "pretokenized": "1"})


def test_the_frozen_shards_decode_to_their_sources():
    shards = reader.read_shards(FROZEN / "sharded")
    assert_frozen("sharded", shards)
    for number, shard in enumerate(shards):
        assert {reader.shard_of(id, len(shards)) for id in shard.segments[0].ids} == {number}


def test_the_writer_still_writes_what_the_page_says(tmp_path):
    documents, schema = live_documents("single"), expected("single")["schema"]
    with tinysearch.IndexWriter(tmp_path, schema_from_dict(schema)) as writer:
        writer.add_many(documents)
        writer.delete(documents[0]["id"])
    commit = reader.read_index(tmp_path)
    assert_holds(*commit.segments, commit.schema, documents, list(range(1, len(documents))))


@pytest.mark.parametrize("names", [["text"], ["text", "title", "labels", "code"]])
def test_spellings_and_reaches_are_written_and_merged_as_the_page_says(tmp_path, names):
    words = [
        "run",
        "runs",
        "kettle",
        "Wi-Fi",
        "wifi",
        "fs.mkdirSync",
        "sécurité",
        "ёлка",
        "绿茶",
        "C++",
        "the",
    ]
    rng = random.Random(0)
    documents = [
        {"id": str(number), **{name: " ".join(rng.choices(words[: 2 + number // 20], k=3)) for name in names}}
        for number in range(600)
    ]
    french = tinysearch.Analyzer("french", synonyms=[["tv", "télé"]])
    schema = {
        "title": tinysearch.Text(french),
        "labels": tinysearch.Text(positions=False),
        "code": tinysearch.Text("plain"),
    }
    with tinysearch.IndexWriter(tmp_path, schema, merge_policy=None) as writer:
        for part in (documents[:2], documents[2:50], documents[50:]):
            writer.add_many(part)
            writer.commit()
    commit = reader.read_index(tmp_path)
    assert commit.schema["title"]["analyzer"] == {"name": "french", "synonyms": [["tv", "télé"]]}
    assert_holds(commit.segments[2], commit.schema, documents[50:], list(range(550)))
    with tinysearch.IndexWriter(tmp_path) as writer:
        for document in documents[::7]:
            writer.delete(document["id"])
        writer.compact()
    del documents[::7]
    [merged] = reader.read_index(tmp_path).segments
    assert_holds(merged, commit.schema, documents, list(range(len(documents))))
    assert {term.written for term in merged.terms.values()} == {"never", "sometimes", "always"}


def test_the_frozen_index_has_every_kind_of_list(single):
    merged, one_field, varied, no_text = single.segments
    assert (len(merged.fields), len(one_field.fields), len(no_text.fields)) == (4, 1, 0)
    shapes = {(False, False), (False, True), (True, True)}
    assert {(term.dense, len(term.blocks) > 1) for term in one_field.terms.values()} == shapes
    assert {(term.dense, len(term.blocks) > 1) for term in merged.terms.values()} == {*shapes, (True, False)}
    assert {len(term.slots) for term in merged.terms.values()} == {1, 2, 3}
    assert not any(merged.terms["lantern"].frequencies["title"])
    assert not merged.fields["notes"].positions and not any(merged.fields["motto"].norms)
    assert {field.width for field in varied.fields.values()} == {1, 2, 4}
    assert max(map(len, varied.terms)) > 255


def test_the_frozen_index_has_every_kind_of_column_and_block(single):
    merged, one_field, varied, no_text = single.segments
    for segment, several in ((merged, False), (varied, True)):
        columns = segment.meta["columns"]["fields"]
        assert {single.schema[name]["type"] for name in columns} == set(COLUMN_TYPES)
        assert all(("offsets" in parts) == several for parts in columns.values())
        assert columns["price"]["values"] == ("<f8" if several else "<i8")
    assert [size > 0 for size in merged.runs.values()] == [True, False]
    assert merged.block_sizes[0] == merged.block_sizes[-1] == [0, 0] and not no_text.runs
    assert [len(segment.live) < segment.size for segment in single.segments] == [True, True, False, True]
    assert one_field.ids.count("17") == 2 and one_field.find("18") is None
