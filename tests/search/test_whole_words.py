"""What is required, excluded, filtered by or deleted matches whole, and not by scattered pieces."""

import pytest
from small_indexes import searcher_of

from tinysearch import Analyzer, Bool, IndexWriter, Match, MemoryDirectory, Searcher, Text, parse

CITIES = ["北京大学", "东京 tower", "北方的南京", "大学在北京", "한국 음식", "한식과 국수"]
FIELDS = pytest.mark.parametrize("field", [Text(), Text("plain")], ids=["english", "plain"])


def found(texts, query, field=None):
    searcher = searcher_of(MemoryDirectory(), texts[:1], texts[1:], schema={"text": field or Text()})
    hits = searcher.search(query, len(texts))
    assert searcher.count(query) == len(hits)
    assert [searcher.explain(query, hit.id).value for hit in hits] == pytest.approx(hits.scores)
    return [texts[number] for number in sorted(map(int, hits.ids))]


def deleted(texts, query, field=None):
    directory = MemoryDirectory()
    searcher_of(directory, texts, schema={"text": field or Text()})
    with IndexWriter(directory) as writer:
        writer.delete_by_query(query)
    kept = Searcher(directory).search(parse("*"), len(texts)).ids
    return [text for number, text in enumerate(texts) if str(number) not in kept]


@FIELDS
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("北京", ["北京大学", "大学在北京"]),
        (Match("北京", "and"), ["北京大学", "大学在北京"]),
        ("北京大学", ["北京大学"]),
        ("北京大学 한국", ["北京大学", "한국 음식"]),
        ("京", CITIES[:4]),
    ],
    ids=str,
)
def test_a_run_of_characters_deletes_and_filters_whole(field, query, expected):
    assert deleted(CITIES, query, field) == found(CITIES, Bool(filter=query), field) == expected
    assert searcher_of(MemoryDirectory(), CITIES).search(parse("*"), filter=query).ids == [
        str(CITIES.index(text)) for text in expected
    ]


@FIELDS
@pytest.mark.parametrize(
    ("query", "expected"),
    [
        (parse("* -한국"), [*CITIES[:4], "한식과 국수"]),
        (parse("+한국"), ["한국 음식"]),
        (parse("+北京大学"), ["北京大学"]),
        (Bool(must="한국"), ["한국 음식"]),
        (Match("北京 大学", "and"), ["北京大学", "大学在北京"]),
        (Match("北京", "and"), ["北京大学", "大学在北京"]),
        (Match("北京大学", "and"), ["北京大学", "大学在北京"]),
        (Bool(must="北京的大学"), CITIES[:4]),
        ("北京", CITIES[:4]),
    ],
    ids=str,
)
def test_a_required_run_matches_whole_unless_it_may_be_a_sentence(field, query, expected):
    assert found(CITIES, query, field) == expected


def test_without_positions_a_run_is_all_its_pairs():
    assert deleted(CITIES, "北京大学", Text(positions=False)) == ["北京大学"]


def test_a_synonym_does_not_cut_a_run_that_deletes():
    field, texts = Text(Analyzer(synonyms=[["北京", "帝都"]])), ["北京大学", "帝都", "大学"]
    assert deleted(texts, "北京大学", field) == ["北京大学"]
    assert deleted(texts, "北京", field) == ["北京大学", "帝都"]
