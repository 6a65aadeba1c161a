"""Synonyms stand for one another, and score as one word."""

import pytest

from tinysearch import Analyzer, Bool, IndexWriter, Match, MemoryDirectory, Phrase, Searcher, Text, parse

SYNONYMS = [["tv", "television"], ["nyc", "new york", "Big Apple"], ["wi-fi", "wlan"], ["tv", "telly"]]
TEXTS = ["tv", "televisions", "tv stand", "nyc", "new york", "york new", "big apple", "WiFi", "wlan", "telly"]


def index_of(texts, synonyms):
    directory = MemoryDirectory()
    with IndexWriter(directory, analyzer=Analyzer(synonyms=synonyms)) as writer:
        writer.add_many({"id": text, "text": text} for text in texts)
    return directory


@pytest.fixture(scope="module")
def searcher():
    return Searcher(index_of(TEXTS, SYNONYMS))


@pytest.mark.parametrize(
    ("query", "ids"),
    [
        ("Televisions", {"tv", "televisions", "tv stand"}),
        ("tv", {"tv", "televisions", "tv stand", "telly"}),
        ("nyc", {"nyc", "new york", "big apple"}),
        ("in New York?", {"nyc", "new york", "big apple"}),
        ("york", {"new york", "york new"}),
        ("wifi", {"WiFi", "wlan"}),
        ("wlan", {"WiFi", "wlan"}),
        (Match("television stand", "and"), {"tv stand"}),
        (Match("new york stand", minimum_should_match=2), set()),
        (parse("stand telly -television"), {"telly"}),
        (Bool(filter="big apple"), {"nyc", "new york", "big apple"}),
        (Phrase("television stand"), set()),
    ],
)
def test_matches(searcher, query, ids):
    assert set(searcher.search(query).ids) == ids


def test_a_rare_synonym_scores_as_the_common_one(searcher):
    hits = searcher.search("television")
    assert hits.ids[:2] == ["tv", "televisions"] and hits.scores[0] == hits.scores[1]
    assert searcher.search("nyc").scores.tolist() == searcher.search("big apple").scores.tolist()


def test_a_synonym_is_highlighted_and_explained(searcher):
    hit = searcher.search("nyc")[1]
    assert hit.snippet().html() == "<mark>new</mark> <mark>york</mark>"
    explanation = searcher.explain("nyc", hit.id)
    assert explanation.value == hit.score and "'new york'" in str(explanation)


def test_long_lists_and_long_queries_work():
    words = [
        f"x{'abcdefghij'[n % 10]}{'klmnopqrtu'[n // 10 % 10]}{'vwxzbcdfgh'[n // 100]}q" for n in range(1000)
    ]
    searcher = Searcher(index_of(words[:3], [words, *([word, f"{word} too"] for word in words[500:])]))
    assert searcher.search(" ".join(words[:500])).ids == words[:3]


def test_a_field_without_positions_needs_all_the_words_of_an_entry():
    directory = MemoryDirectory()
    with IndexWriter(directory, {"text": Text(Analyzer(synonyms=SYNONYMS), positions=False)}) as writer:
        writer.add_many({"id": text, "text": text} for text in ["nyc", "new york", "york", "big deal"])
    searcher = Searcher(directory)
    for query in ("new york", "nyc", Match("big apple", "and")):
        hits = searcher.search(query)
        assert hits.ids == ["nyc", "new york"]
        assert searcher.explain(query, "new york").value == hits[1].score
    assert searcher.search(Bool(must_not="nyc")).ids == ["york", "big deal"]
