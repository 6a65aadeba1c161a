"""An index remembers its analyzers' settings, and a later writer may change those that act on queries."""

import json
import pickle

import pytest

from tinysearch import Analyzer, IndexWriter, MemoryDirectory, SchemaError, Searcher, Text, reindex
from tinysearch.schema import schema_from_dict, schema_to_dict

TELEVISION = Analyzer(synonyms=[["tv", "television"]], stop_words=["cheap"])


@pytest.fixture
def index():
    directory = MemoryDirectory()
    with IndexWriter(directory, {"title": Text()}) as writer:
        writer.add_many([{"id": "declared", "title": "tv"}, {"id": "inferred", "text": "tv"}])
    return directory


def test_a_name_stands_for_its_defaults():
    assert Text(Analyzer("german", split=True)) == Text("german") and Text(Analyzer()).analyzer == "english"
    assert (Analyzer().split, Analyzer("plain").split) == (True, False)
    assert repr(Analyzer("french", split=False)) == "Analyzer('french', split=False)"


def test_settings_survive_json_and_pickling():
    schema = {"text": Text(TELEVISION), "code": Text(Analyzer("plain", split=True))}
    assert (
        schema_from_dict(json.loads(json.dumps(schema_to_dict(schema))))
        == schema
        == pickle.loads(pickle.dumps(schema))
    )


def test_a_later_writer_changes_a_declared_fields_synonyms(index):
    searcher = Searcher(index)
    IndexWriter(index, {"title": Text(TELEVISION)}).close()
    assert searcher.refresh() and searcher.search("television").ids == ["declared"]
    IndexWriter(index).close()
    assert Searcher(index).schema["title"] == Text(TELEVISION)
    IndexWriter(index, {"title": Text()}).close()
    assert Searcher(index).search("television").ids == []


def test_a_later_writers_analyzer_serves_the_inferred_fields(index):
    IndexWriter(index, analyzer=TELEVISION).close()
    with IndexWriter(index) as writer:
        writer.add({"id": "later", "notes": "tv"})
    assert sorted(Searcher(index).search("television").ids) == ["inferred", "later"]


def test_a_name_alone_changes_no_list(index):
    IndexWriter(index, analyzer=TELEVISION).close()
    with IndexWriter(index, analyzer="english") as writer:
        writer.add({"id": "later", "notes": "tv"})
    for name in ("french", "english"):
        IndexWriter(index, analyzer=name).close()
    assert sorted(Searcher(index).search("television").ids) == ["inferred", "later"]


def test_an_analyzer_with_no_lists_takes_them_away(index):
    for analyzer in (TELEVISION, Analyzer()):
        IndexWriter(index, analyzer=analyzer).close()
    assert Searcher(index).schema["text"] == Text()


@pytest.mark.parametrize("analyzer", [None, "english", "french", Analyzer(), Analyzer(split=False)], ids=repr)
def test_reindexing_keeps_a_fields_own_lists(index, analyzer):
    IndexWriter(index, {"title": Text(TELEVISION)}, analyzer=Analyzer(synonyms=[["tv", "box"]])).close()
    title = reindex(index, analyzer=analyzer).after.fields["title"].analyzer
    assert (title.stop_words, title.synonyms) == (TELEVISION.stop_words, TELEVISION.synonyms)
    assert Searcher(index).search("box").ids == ([] if isinstance(analyzer, Analyzer) else ["inferred"])


def test_splitting_cannot_change_once_indexed(index):
    with pytest.raises(SchemaError, match=r"cannot become.*reindex"):
        IndexWriter(index, {"title": Text(Analyzer(split=False))})
    IndexWriter(index, analyzer=Analyzer(split=False)).close()
    assert Searcher(index).schema["text"] == Text()


def test_fields_share_one_copy_of_a_long_list():
    analyzer = Analyzer(synonyms=[[f"a{n}", f"b{n}"] for n in range(1000)])
    with IndexWriter(directory := MemoryDirectory(), analyzer=analyzer) as writer:
        writer.add({"id": "1", **{f"field{n}": "text" for n in range(50)}})
    assert len(directory.read("manifest")) < 20_000


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": 3}, "name is a string"),
        ({"split": "no"}, "True or False"),
        ({"name": "pretokenized", "split": True}, "as they are"),
        ({"stop_words": "the"}, "a list"),
        ({"stop_words": [3]}, "among them"),
        ({"synonyms": ["tv", "television"]}, "list of lists"),
        ({"synonyms": {"tv": "television"}}, "list of lists"),
        ({"synonyms": [["tv", "x" * 201]]}, "200 characters"),
        ({"synonyms": [["tv, television"]]}, "two strings"),
        ({"synonyms": [["a", "b"], ["tv"]]}, "two strings"),
        ({"language": "english"}, "no setting"),
    ],
)
def test_wrong_settings_are_refused(settings, message):
    with pytest.raises(SchemaError, match=message):
        schema_from_dict({"text": {"type": "text", "analyzer": settings}})
