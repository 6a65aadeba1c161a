"""The three settings of an analyzer, from flags and files, and the reindex command."""

import shutil
from pathlib import Path

import pytest

from tinysearch import Analyzer, IndexWriter, Searcher, Text
from tinysearch.sources.word_lists import read_stop_words, read_synonyms

GROUPS = [["tv", "television"], ["nyc", "new york, ny"], ["C#", "csharp"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        '# Ours\n\ntv, television  # the box\nnyc, "new york, ny"\nC#,csharp',
        "tv,television,,\r\nnyc,new york\\, ny,,\r\n,,,\r\nC#,csharp,,\r\n",
        'tv;television\nnyc;"new york, ny"\nC#;csharp\n',
        "tv\ttelevision\rnyc\tnew york, ny\rC#\tcsharp",
        '[["tv", "television"], ["nyc", "new york, ny"], ["C#", "csharp"]]',
        '{"tv": ["television"], "nyc": "new york, ny", "C#": ["csharp"]}',
    ],
)
def test_synonyms_are_read_however_they_were_saved(tmp_path, text, encoding):
    (tmp_path / "file").write_bytes(text.encode(encoding))
    assert read_synonyms(tmp_path / "file") == GROUPS


@pytest.mark.parametrize(
    "text", ["a\nà\nthe\n", "a, à, the", "a à\r\nthe", " | A list\na | article\nà\nthe", '["a", "à", "the"]']
)
def test_stop_words_are_read_however_they_were_saved(tmp_path, text):
    (tmp_path / "file").write_bytes(text.encode())
    assert read_stop_words(tmp_path / "file") == ["a", "à", "the"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"a, b\ntv => television", 'line 2: synonyms work both ways, so there is no "=>"'),
        (b"tv television", 'line 1: "tv television" has no synonym'),
        (b"a, b\ncaf\xe9, bar", "line 2: it cannot be read as text. Save it as UTF-8"),
        (b'[["a", "b"', "line 1: this is not valid JSON"),
        (b'["a", "b"]', "words: synonyms are a list of lists"),
    ],
)
def test_a_file_that_is_unclear_is_refused(run, shop, data, cause):
    Path("words").write_bytes(data)
    assert cause in run.error("index shop --synonyms words")


@pytest.mark.parametrize("shards", [0, 2])
def test_stop_words_and_synonyms_change_at_once_and_splitting_by_reindex(run, shards):
    Path("docs.jsonl").write_text(
        '{"id": 1, "title": "television", "text": "getUserName"}\n{"id": 2, "text": "the box"}'
    )
    Path("synonyms.txt").write_text("tv, television")
    Path("stop.txt").write_text("box")
    run(f"index shop docs.jsonl --text title^2 --no-split {'--shards 2' * bool(shards)}")
    assert (run.ids("shop tv"), run.ids("shop user"), run.ids("shop television box")) == ([], [], ["1", "2"])
    assert run("index shop --synonyms synonyms.txt").stderr == ""
    assert run("index shop --stop-words stop.txt --analyzer english").stderr == ""
    assert (run.ids("shop tv"), run.ids("shop user"), run.ids("shop television box")) == (["1"], [], ["1"])
    assert "tinysearch reindex" in run("index shop --split").stderr and run.ids("shop user") == []
    assert "title (text, own stop words, synonyms, weight 2)" in run("reindex shop --split").stdout
    assert (run.ids("shop tv"), run.ids("shop user"), run.ids("shop television box")) == (["1"], ["1"], ["1"])
    assert len(run.json("stats shop")[0]["shards"]) == shards


def test_reindex_takes_the_flags_for_fields(run, shop):
    fields = run.json("reindex shop --keyword year --text title^3 --analyzer french")[0]["after"]["fields"]
    assert (fields["year"]["type"], fields["brand"]["type"]) == ("keyword", "keyword")
    assert (fields["title"]["weight"], fields["title"]["analyzer"], fields["about"]["analyzer"]) == (
        3,
        "french",
        "french",
    )
    assert "holds integers" in run.error("reindex shop --integer title")


def test_a_flag_changes_its_own_setting_of_a_declared_field_and_no_other(run):
    def settings():
        return Searcher("city").schema["text"].analyzer

    synonyms = [["nyc", "new york"]]
    with IndexWriter("city", {"text": Text(Analyzer(synonyms=synonyms))}) as writer:
        writer.add({"id": 1, "text": "New York"})
    Path("stop.txt").write_text("city")
    Path("none.txt").write_text("")
    run("index city --stop-words stop.txt")
    for flags, name, split in [
        ("--analyzer english", "english", True),
        ("--no-split", "english", False),
        ("--analyzer french", "french", False),
        ("--split", "french", True),
    ]:
        run(f"reindex city {flags}")
        assert settings() == Analyzer(name, split=split, stop_words=["city"], synonyms=synonyms)
    run("index city --synonyms none.txt")
    assert settings() == Analyzer("french", stop_words=["city"])
    assert "no field so far is in german" in run("index city --analyzer german --stop-words stop.txt").stderr


def test_split_on_an_index_of_0_1_says_what_to_run(run):
    shutil.copytree(Path(__file__).parents[1] / "format/frozen/single", "old")
    assert "tinysearch reindex" in run("index old --split").stderr
