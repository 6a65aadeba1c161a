"""What is required, excluded, filtered by or deleted matches whole, and not by scattered pieces."""

import pytest
from small_indexes import searcher_of

from tinysearch import (
    Analyzer,
    Bool,
    Fuzzy,
    IndexWriter,
    Match,
    MemoryDirectory,
    Prefix,
    Searcher,
    Text,
    Wildcard,
    parse,
)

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


@FIELDS
@pytest.mark.parametrize(
    ("query", "expected", "others"),
    [
        (parse("INV-20*"), ["INV-204", "see inv 2024"], ["INV-7 of 2024", "204-INV"]),
        (Prefix("fast-runn"), ["fast-running"], ["fast run, runner", "running fast"]),
        (Prefix("a-b-c"), ["a-b-cd"], ["a-b x b-cd"]),
        (Fuzzy("wire-kettel"), ["wire-kettle", "fire kettle"], ["kettle wire", "wire in a kettle"]),
        (Wildcard("*@example.com"), ["bob@example.com"], ["bob@other.com, for example"]),
        (Wildcard("b?b@ex*"), ["bob@example.com"], ["bob@other.com, for example"]),
        (Wildcard("usr/*/bin"), ["/usr/local/bin"], ["/usr/bin", "usr and then bin"]),
        (Wildcard("foo:b*"), ["foo:bar"], ["bar:foo", "foo is bad"]),
        (Wildcard("*京大学*"), ["北京大学的学生"], ["大学在北京"]),
        (Wildcard("北京大*"), ["北京大学"], ["大北京"]),
        (Wildcard("北京大?"), ["北京大学"], ["北京大"]),
        (Wildcard("北*大学"), ["北京大学", "北大学"], ["大学在北京"]),
        (Wildcard("한?어를"), ["한국어를"], ["한어를", "어를 한국"]),
        (Prefix("北京"), ["北京大学"], ["北方的南京"]),
        (Prefix("京京"), ["京京"], ["京大"]),
    ],
    ids=str,
)
def test_the_parts_of_a_prefix_pattern_or_fuzzy_word_stand_side_by_side(field, query, expected, others):
    texts = others + expected
    assert deleted(texts, query, field) == found(texts, query, field) == expected


def test_a_fuzzy_run_deletes_whole():
    assert deleted(CITIES, parse("北京~")) == ["北京大学", "大学在北京"]


def test_parts_stay_within_a_string_and_without_positions_stand_anywhere():
    texts = [{"text": ["INV", "204"]}, {"text": "INV", "title": "x 204"}, {"tags": "204 of INV"}]
    searcher = searcher_of(MemoryDirectory(), texts, schema={"text": Text(), "tags": Text(positions=False)})
    assert searcher.search(Prefix("INV-20")).ids == ["2"]
    assert "not side by side" in str(searcher.explain(Prefix("INV-20"), "0"))


@pytest.mark.parametrize(
    ("query", "text", "marked"),
    [
        (Prefix("zebraF"), "fs zebraFish for a zebra", "fs <mark>zebraFish</mark> for a zebra"),
        (Prefix("INV-20"), "INV-7, INV-204 of 2024", "INV-7, <mark>INV-204</mark> of 2024"),
        (Wildcard("한?어"), "어 한국어를 한", "어 <mark>한국어</mark>를 한"),
    ],
    ids=str,
)
def test_parts_are_highlighted_only_side_by_side(query, text, marked):
    [hit] = searcher_of(MemoryDirectory(), [text]).search(query)
    assert hit.snippet().html() == marked
