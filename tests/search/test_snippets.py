"""A snippet is the best passage, with offsets that slice the original string."""

import random

import pytest
from small_indexes import searcher_of

from tinysearch import MemoryDirectory, Prefix
from tinysearch.analysis import get_analyzer
from tinysearch.errors import QueryError
from tinysearch.search.highlight.marks import Marks
from tinysearch.search.highlight.snippets import PIECE, best_snippet
from tinysearch.search.weight import Wanted

FILLER = "lorem ipsum dolor sit amet " * 20


def marks(query, analyzer="english"):
    analyzer = get_analyzer(analyzer)
    terms = analyzer.terms(query)
    return Marks(analyzer, Wanted(terms), dict.fromkeys(terms, 1.0))


def snippet_of(text, query, length=200, **options):
    return best_snippet({"id": "1", "text": text}, {"text": marks(query, **options)}, length=length)


def marked(text, snippet):
    assert snippet.text == str(snippet) == text[snippet.start : snippet.end]
    return [text[start:end] for start, end in snippet.highlights]


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [
        ("Größe İ 🙂 lantern", "lantern", ["lantern"]),
        ("\ud800 RUNNING runs, rung", "run", ["RUNNING", "runs"]),
        ("Cafe\u0301s and ket\xadtles", "cafe kettle", ["Cafe\u0301s", "ket\xadtles"]),
        ("我喜欢喝绿茶和茶", "绿茶", ["绿茶", "茶"]),
        ("dying skies", "die sky", ["dying", "skies"]),
    ],
)
def test_highlights_slice_the_original(text, query, expected):
    assert marked(text, snippet_of(text, query)) == expected


def test_prefixes_highlight_whole_words():
    text = "Kettles, ketchup, kit"
    [hit] = searcher_of(MemoryDirectory(), [text]).search(Prefix("ket"))
    assert marked(text, hit.snippet()) == ["Kettles", "ketchup"]


def test_html_escapes_the_users_text():
    snippet = snippet_of(FILLER + "end. <b>kettle</b> & [red]co 'x'", "kettle")
    assert snippet.html() == "&lt;b&gt;<mark>kettle</mark>&lt;/b&gt; &amp; [red]co &#x27;x&#x27;"
    assert snippet_of("<i>", "<i>", analyzer="pretokenized").html() == "<mark>&lt;i&gt;</mark>"


def test_more_distinct_terms_beat_repeats():
    text = f"red red red red {FILLER} a red old kettle {FILLER}"
    assert marked(text, snippet_of(text, "red kettle")) == ["red", "kettle"]


def test_heavier_term_wins():
    text = f"red red {FILLER} kettle {FILLER}"
    snippet = best_snippet(
        {"t": text}, {"t": Marks(get_analyzer("plain"), Wanted(["red", "kettle"]), {"red": 1, "kettle": 5})}
    )
    assert marked(text, snippet) == ["kettle"]


def test_adjacent_matches_beat_scattered_ones():
    text = "绿色的茶" + "人" * 300 + "绿茶" + "人" * 300
    assert marked(text, snippet_of(text, "绿茶")) == ["绿茶"]


def test_passage_starts_with_its_sentence_and_ends_between_words():
    snippet = snippet_of(f"{FILLER}ends. Put the kettle on {FILLER}", "kettle", length=32)
    assert snippet.text == "Put the kettle on lorem ipsum"


def test_cuts_keep_marks_with_their_letters():
    text = "น้" * 100 + "ก" + "น้" * 100
    for length in range(10, 16):
        snippet = snippet_of(text, "ก", length)
        assert snippet.text.replace("น้", "") == "ก"


def test_word_longer_than_the_passage_is_cut():
    snippet = snippet_of("a kettle", "kettle", length=3)
    assert (snippet.text, snippet.highlights) == ("ket", [(2, 5)])


def test_list_gives_the_item_and_offsets_within_it():
    snippet = snippet_of(["red", "", None, "a red kettle", "kettle"], "red kettle")
    assert (snippet.item, snippet.text, snippet.highlights) == (3, "a red kettle", [(2, 5), (6, 12)])


def test_own_tokens_are_shown_joined_by_spaces():
    snippet = snippet_of(["in", "New York", "New"], ("New York",), analyzer="pretokenized")
    assert snippet.html() == "in <mark>New York</mark> New"


def test_field_is_the_best_one_unless_named():
    doc = {"id": "1", "title": "Red kettle", "text": "A kettle boils water", "note": "unsearched", "year": 1}
    both = dict.fromkeys(["title", "text"], marks("red kettle"))
    assert best_snippet(doc, both).field == "title"
    assert best_snippet(doc, dict.fromkeys(both, marks("kettle"))).field == "text"
    assert best_snippet(doc, both, "text").highlights == [(2, 8)]
    assert best_snippet(doc, both, "note").text == "unsearched"
    assert best_snippet(doc, both, "year").text == best_snippet(doc, both, "absent").text == ""


def test_without_a_match_it_is_the_start_of_the_longest_text():
    doc = {"id": "x" * 999, "title": "Tea", "text": FILLER}
    assert best_snippet(doc, {}, length=14).text == "lorem ipsum"
    assert best_snippet(doc, {"title": marks("zzz")}).text == "Tea"
    assert best_snippet({"id": "1"}, {}).text == ""


@pytest.mark.parametrize("length", [0, -1, 2.5, "9", True])
def test_bad_length_is_refused(length):
    with pytest.raises(QueryError, match="length"):
        snippet_of("tea", "tea", length)


def test_passage_is_found_across_the_pieces_of_a_long_text():
    for shift in range(-30, 30):
        text = "red " + "é " * (PIECE // 2) + FILLER * 40
        text = text[: PIECE + shift] + " red hot kettle " + text[PIECE + shift :]
        assert marked(text, snippet_of(text, "red kettle")) == ["red", "kettle"]


def test_passage_holds_as_many_terms_as_any_could_and_marks_them_all():
    rng = random.Random(5)
    english = get_analyzer("english")
    words = ["red", "Kettles", "boiling", "thé", "x", "lorem", "ipsum.", "dolor,", "\n"]
    wanted = set(english.terms("red kettle boil thé"))
    for _ in range(500):
        text = " ".join(rng.choices(words, [1, 1, 1, 1, 5, 5, 5, 5, 1], k=rng.randrange(80)))
        length = rng.randrange(8, 90)
        spans = [span for span in english.tokens(text) if span.forms.term in wanted]
        runs = [
            {s.forms.term for s in spans if first.start <= s.start and s.end <= first.start + length}
            for first in spans
        ]
        snippet = snippet_of(text, "red kettle boil thé", length)
        inside = [span for span in spans if snippet.start <= span.start and span.end <= snippet.end]
        assert len(snippet.text) <= length
        assert marked(text, snippet) == [text[span.start : span.end] for span in inside]
        assert len({span.forms.term for span in inside}) == max(map(len, runs), default=0)
