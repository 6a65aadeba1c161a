"""Prefixes, wildcards and fuzzy words work on words as written, and rank as one word."""

import random

import pytest
from small_indexes import searcher_of

from tinysearch import Analyzer, Bool, Fuzzy, IndexWriter, MemoryDirectory, Prefix, Searcher, Wildcard, parse


def found(texts, query, analyzer=None):
    searcher = searcher_of(MemoryDirectory(), texts, analyzer=analyzer)
    hits = searcher.search(query, len(texts))
    assert searcher.count(query) == len(hits)
    return [hit.doc["text"] for hit in hits]


@pytest.mark.parametrize(
    ("texts", "query", "expected"),
    [
        (["installation"], Fuzzy("installaton"), ["installation"]),
        (["wireless"], Fuzzy("wireles"), ["wireless"]),
        (["sun", "run", "running", "cunning"], Fuzzy("running", 1), ["running", "cunning"]),
        (["cat bed"], Fuzzy("red"), []),
        (["cat bed"], parse("red~"), []),
        (["cat bed"], parse("red~1"), ["cat bed"]),
        (["kettle", "mettle", "settee"], Fuzzy("kettle"), ["kettle", "mettle"]),
        (["lanterns", "pantern"], Fuzzy("lanterns"), ["lanterns", "pantern"]),
        (["getUserName", "user"], Fuzzy("getusernme"), ["getUserName"]),
        (["os.path.join", "join"], Fuzzy("path.jion"), ["os.path.join"]),
        (
            ["teak bench and table", "team list", "tea"],
            parse("tea*"),
            ["tea", "team list", "teak bench and table"],
        ),
        (["int"], parse("inte*"), []),
        (["running", "runs", "run"], Prefix("runn"), ["running"]),
        (["happy", "happiness"], Prefix("happi"), ["happiness"]),
        (["iPhone case", "iPhone"], Prefix("case for iph"), ["iPhone case"]),
        (["iPhone case"], Prefix("the iph"), ["iPhone case"]),
        (["config.yaml", "yaml", "config"], Prefix("config.ya"), ["config.yaml"]),
        (["CVE-2021-44228", "room 440"], Prefix("CVE-2021-44"), ["CVE-2021-44228"]),
        (["2024-01-31", "agent 007"], Prefix("2024-0"), ["2024-01-31"]),
        (["2024-01-31", "31 days"], Fuzzy("2024-01-31"), ["2024-01-31"]),
        (["user", "a.name.too.long.to.be.joined.user"], Prefix("some.name.too.long.to.be.joined.us"), []),
        (["O'Neill", "one"], Prefix("O\u2019Ne"), ["O'Neill"]),
        (["John's", "Johnson"], Prefix("john's"), ["John's"]),
        (["1,000,000", "100"], Prefix("1,0"), ["1,000,000"]),
        (["Wi-Fi", "wifi"], Prefix("wif"), ["wifi", "Wi-Fi"]),
        (["running", "run", "ring"], Wildcard("r*nning"), ["running"]),
        (["config.yaml", "notes.txt"], Wildcard("*.y?ml"), ["config.yaml"]),
    ],
    ids=repr,
)
def test_what_is_found(texts, query, expected):
    assert found(texts, query) == expected


@pytest.mark.parametrize(
    "query", [Prefix("securi"), Prefix("SÉCURITÉ"), Wildcard("s?cu*te"), Fuzzy("secruite", 1)]
)
def test_accents_count_for_nothing(query):
    assert found(["la sécurité", "le secteur"], query, "french") == ["la sécurité"]


def test_no_single_typo_is_missed():
    generator = random.Random(0)
    words = ["installation", "wireless", "happiness", "generously", "studying", "abilities", "national"]
    searcher = searcher_of(MemoryDirectory(), words)
    for number, word in enumerate(words):
        for at in range(len(word)):
            start, letter, rest, other = word[:at], word[at], word[at + 1 :], generator.choice("aeinst")
            for typo in (rest, other + rest, other + letter + rest, rest[:1] + letter + rest[1:]):
                assert str(number) in searcher.search(Fuzzy(start + typo, 1)).ids, start + typo


def test_a_prefix_has_all_its_words_and_the_idf_of_the_commonest_live_one():
    words, directory = (
        [f"w{a}{b}{c}" for a in "bcdfg" for b in "bcdfghk" for c in "bcdfghk"],
        MemoryDirectory(),
    )
    searcher_of(directory, words + ["wonder"] * 2, ["wonder"] * 2 + ["wasp"] * 3, ["wolf"] * 9 + ["wonder"])
    with IndexWriter(directory, merge_policy=None) as writer:
        writer.delete_by_query("wolf")
    searcher = Searcher(directory)
    hits = searcher.search(Prefix("w"), 1000)
    assert len(hits) == searcher.count(Bool(filter=Prefix("w"))) == len(searcher)
    assert hits.scores == pytest.approx(searcher.search("wonder").scores[0] / 2)


def test_only_the_words_that_matched_are_highlighted():
    searcher = searcher_of(MemoryDirectory(), ["She runs while running a café"])
    for query, expected in ((Prefix("runn"), "running"), (Fuzzy("rans"), "runs"), (Wildcard("c?fe"), "café")):
        snippet = searcher.search(query)[0].snippet()
        assert [snippet.text[start:end] for start, end in snippet.highlights] == [expected]


def test_synonyms_add_their_frequencies_as_one_word_would():
    texts = ["tv tv here", "tv television here", "television television here", "tv set here", "radio"]
    searcher = searcher_of(MemoryDirectory(), texts, analyzer=Analyzer(synonyms=[["tv", "television"]]))
    twice, mixed, other, once = searcher.search("television").scores
    assert twice == mixed == other > once


@pytest.mark.parametrize("analyzer", ["english", "german", "spanish", "greek", "russian"])
@pytest.mark.parametrize(
    ("word", "pattern"),
    [("café", "*fé"), ("Größe", "grö*e"), ("Ελλάδα", "*λάδα"), ("ёлка", "ёл?а"), ("O'Neill", "o'nei?l")],
)
def test_a_pattern_may_have_the_accents_of_any_language(analyzer, word, pattern):
    assert found([word, "other"], Wildcard(pattern), analyzer) == [word]
