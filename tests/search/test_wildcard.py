"""A wildcard finds the words that fit its pattern."""

import fnmatch
import random

import pytest
from small_indexes import searcher_of

from tinysearch import Analyzer, Bool, MemoryDirectory, Text, Wildcard, parse

TEXTS = ["Wasserkocher", "Eierkocher und Toaster", "Kocher", "Kochen", "Straße", "λόγος"]


@pytest.fixture(scope="module")
def searcher():
    return searcher_of(MemoryDirectory(), TEXTS[:2], TEXTS[2:], analyzer="plain")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*kocher", TEXTS[:3]),
        ("?*KOCHER", TEXTS[:2]),
        ("koche?", TEXTS[2:4]),
        ("kocher?", []),
        ("kocher", ["Kocher"]),
        ("*aß*", [*TEXTS[:1], "Straße"]),
        ("λ?γ*", ["λόγος"]),
        ("toa*r ko*n", [TEXTS[1], "Kochen"]),
        ("***", TEXTS),
        ("", []),
        ("\0*\ud800", []),
    ],
    ids=ascii,
)
def test_patterns(searcher, pattern, expected):
    assert sorted(hit.doc["text"] for hit in searcher.search(Wildcard(pattern))) == sorted(expected)


def test_it_combines_explains_and_highlights(searcher):
    assert searcher.search(parse("+*kocher -toa?ter -kocher")).ids == ["0"]
    assert searcher.count(Bool(must_not=Wildcard("*koch*"))) == 2
    [hit] = searcher.search(Wildcard("e*kocher", boost=2))
    assert hit.snippet().html() == "<mark>Eierkocher</mark> und Toaster"
    assert searcher.explain(Wildcard("e*kocher", boost=2), hit.id).value == hit.score
    assert "lacks a word that fits 'x*'" in str(searcher.explain(Wildcard("x*"), hit.id))


def test_a_backslash_makes_a_sign_plain():
    schema = {"text": Text(analyzer="pretokenized")}
    searcher = searcher_of(MemoryDirectory(), ["a*b", "axb", "a?", "A*B"], schema=schema)
    assert [searcher.search(Wildcard(text)).ids for text in (r"a\*?", r"?\?")] == [["0"], ["2"]]


def test_random_patterns_find_what_fnmatch_does():
    generator = random.Random(0)
    words = ["".join(generator.choices("abжλ𐐨", k=generator.randint(1, 7))) for _ in range(1500)]
    searcher = searcher_of(MemoryDirectory(), words[:1000], words[1000:], analyzer="plain")
    for _ in range(300):
        pattern = "".join(generator.choices("abжλ𐐨**??", k=generator.randint(1, 6)))
        expected = {str(n) for n, word in enumerate(words) if fnmatch.fnmatchcase(word, pattern)}
        assert set(searcher.search(Wildcard(pattern), len(words)).ids) == expected, pattern


def test_many_stars_cannot_make_the_search_explode():
    searcher = searcher_of(MemoryDirectory(), ["a" * 5000, "a" * 5000 + "ba"], analyzer="plain")
    assert searcher.search(Wildcard("*a" * 1000 + "*b*")).ids == ["1"]


@pytest.mark.parametrize("analyzer", ["plain", Analyzer(split=False), "english"])
@pytest.mark.parametrize("pattern", ["INV-2?4", "*nv-20*", "b?b@ex*", "usr/l?b"])
def test_a_pattern_is_cut_where_the_text_was(analyzer, pattern):
    texts = ["INV-204 of bob@example.org in /usr/lib", "INV-7 of bob in /usr"]
    assert searcher_of(MemoryDirectory(), texts, analyzer=analyzer).search(Wildcard(pattern)).ids == ["0"]
