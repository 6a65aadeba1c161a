"""Ways in which search engines fail their users, each with the right result."""

import itertools
import random
import tracemalloc
import unicodedata

import numpy as np
import pytest
from oracle import Oracle, matched
from small_indexes import ranking, searcher_of

from tinysearch import (
    BM25,
    Fuzzy,
    IndexWriter,
    Keyword,
    Match,
    MatchAll,
    Phrase,
    Prefix,
    QueryError,
    Searcher,
    Text,
    compact,
    parse,
)

TAGGED = {"tag": Keyword()}


def test_a_word_in_half_or_all_of_the_documents_scores_above_zero(tmp_path):
    half = searcher_of(tmp_path / "half", ["tea", "jam"]).search("tea")
    every = searcher_of(tmp_path / "every", ["tea bun", "tea tea"]).search("tea")
    assert (half.ids, every.ids) == (["0"], ["1", "0"])
    assert min(*half.scores, *every.scores) > 0


def test_replacing_and_deleting_leave_no_trace_in_scores(tmp_path):
    searcher_of(tmp_path / "used", ["tea and jam", "tea tea bun", "jam jam jam jam tea"])
    with IndexWriter(tmp_path / "used", merge_policy=None) as writer:
        writer.add({"id": "0", "text": "tea and jam"})
        writer.delete("2")
    fresh = searcher_of(
        tmp_path / "fresh", [{"id": "1", "text": "tea tea bun"}, {"id": "0", "text": "tea and jam"}]
    )
    expected = ranking(fresh.search("tea jam"))
    assert ranking(Searcher(tmp_path / "used").search("tea jam")) == expected
    compact(tmp_path / "used")
    assert ranking(Searcher(tmp_path / "used").search("tea jam")) == expected


def test_commits_and_filters_change_no_score(tmp_path):
    documents = [{"text": "tea " * (1 + n % 3) + "jam " * n, "tag": "ab"[n % 2]} for n in range(12)]
    one = searcher_of(tmp_path / "one", documents, schema=TAGGED)
    four = searcher_of(tmp_path / "four", *(documents[n : n + 3] for n in range(0, 12, 3)), schema=TAGGED)
    expected = ranking(one.search("tea jam", 12))
    assert ranking(four.search("tea jam", 12)) == expected
    for searcher in (one, four):
        even = ranking(searcher.search("tea jam", 12, filter={"tag": "a"}))
        assert even == [(id, score) for id, score in expected if int(id) % 2 == 0]


def test_pruning_is_exact_over_segments_of_very_different_lengths(tmp_path):
    generator, words = random.Random(0), ["tea", "jam", "bun", *(f"w{n}" for n in range(40))]
    texts = [" ".join(generator.choices(words, k=length)) for length in [3] * 3000 + [300] * 600]
    searcher = searcher_of(tmp_path / "index", texts[:3000], texts[3000:])
    oracle = Oracle({"text": Text()}, [{"id": str(n), "text": text} for n, text in enumerate(texts)])
    for k1, b, query in itertools.product([0, 0.5, 1.2, 10], [0, 0.3, 0.75, 1], ["tea", "tea jam bun"]):
        scores = oracle.scores(query, BM25(k1, b))
        best = sorted(np.flatnonzero(matched(scores)), key=lambda doc: -round(scores[doc], 10))[:10]
        hits = searcher.search(query, similarity=BM25(k1, b))
        assert hits.ids == [str(doc) for doc in best], (k1, b, query)
        assert hits.scores == pytest.approx(scores[best], 1e-9)


def test_pages_of_ties_hold_each_document_once_in_the_order_of_adding(tmp_path):
    split = searcher_of(tmp_path / "index", ["tea"] * 9, ["tea"] * 9, ["tea"] * 7)
    compact(tmp_path / "index")
    for searcher in (split, Searcher(tmp_path / "index")):
        ids = [id for offset in (0, 10, 20, 30) for id in searcher.search("tea", offset=offset).ids]
        assert ids == [str(n) for n in range(25)]


def test_k_may_be_zero_or_far_more_than_there_are(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["tea", "jam", "tea"])
    assert (searcher.search("tea", 50).ids, searcher.search("tea", 0).ids) == (["0", "2"], [])
    tracemalloc.start()
    try:
        assert searcher.search("tea", 10**12).ids == ["0", "2"]
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("texts", [[], ["", "  ", "?!"]])
def test_an_index_without_words_finds_nothing(tmp_path, texts):
    searcher = searcher_of(tmp_path / "index", texts)
    for query in ("tea", "", "?!", "绿茶", Phrase("green tea"), Prefix("t"), Fuzzy("t")):
        assert (searcher.search(query).ids, searcher.count(query)) == ([], 0)
    assert len(searcher.search(MatchAll())) == len(texts)


def test_blank_documents_can_be_fetched_and_deleted(tmp_path):
    assert searcher_of(tmp_path / "index", ["", "  ", "?!"]).get("1") == {"id": "1", "text": "  "}
    with IndexWriter(tmp_path / "index") as writer:
        writer.delete("1")
    assert list(Searcher(tmp_path / "index").ids()) == ["0", "2"]


def test_hits_are_never_padded(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["tea", "jam"])
    assert [searcher.search(query).ids for query in ("zzz", "", "tea zzz")] == [[], [], ["0"]]


def test_a_filter_applies_before_the_best_are_chosen(tmp_path):
    documents = [{"text": "tea tea", "tag": "old"}] * 30 + [{"text": "tea and much else", "tag": "new"}] * 5
    searcher = searcher_of(tmp_path / "index", documents, schema=TAGGED)
    assert searcher.search("tea", 3, filter={"tag": "new"}).ids == ["30", "31", "32"]


def test_a_filter_that_nothing_passes_differs_from_a_misspelt_one(tmp_path):
    searcher = searcher_of(tmp_path / "index", [{"text": "tea", "tag": "old"}], schema=TAGGED)
    assert (
        searcher.search("tea", filter={"tag": "new"}).ids
        == searcher.search("tea", filter={"tag": []}).ids
        == []
    )
    with pytest.raises(QueryError, match=r"'tga'.*'tag'"):
        searcher.search("tea", filter={"tga": "old"})


TEXTS = [
    "red kettle",
    "blue kettle",
    "invoice INV-204",
    "ring the bell",
    "to be or not to be",
    "我喜欢喝绿茶",
    "安装numpy之后",
    "किताब",
    "café",
    unicodedata.normalize("NFD", "café"),
    "room 404",
    "plan C",
    "running",
]


@pytest.fixture(scope="module")
def texts(tmp_path_factory):
    return searcher_of(tmp_path_factory.mktemp("texts") / "index", TEXTS)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("error: kettle", TEXTS[:2]),
        ("kettle (red", TEXTS[:2]),
        ("what's a kettle?", TEXTS[:2]),
        ("kettle - red", TEXTS[:2]),
        ("kettle -red", TEXTS[:2]),
        ("kettle\0\ud800", TEXTS[:2]),
        ("kett*", []),
        ("INV-204", ["invoice INV-204"]),
        (parse("kettle AND NOT red"), ["blue kettle"]),
        (Match("the bell", "and"), ["ring the bell"]),
        (Phrase("ring the bell"), ["ring the bell"]),
        (Phrase("ring a bell"), []),
        ("to be or not to be", ["to be or not to be"]),
        (Phrase("to be or not to be"), ["to be or not to be"]),
        ("绿茶", ["我喜欢喝绿茶"]),
        ("茶", ["我喜欢喝绿茶"]),
        ("numpy", ["安装numpy之后"]),
        ("किताब", ["किताब"]),
        ("कातिब", []),
        (TEXTS[8], TEXTS[8:10]),
        (TEXTS[9], TEXTS[8:10]),
        ("404", ["room 404"]),
        ("C", ["plan C"]),
        (Prefix("runnin"), ["running"]),
    ],
    ids=ascii,
)
def test_a_query_finds_what_it_means(texts, query, expected):
    assert [hit.doc["text"] for hit in texts.search(query)] == expected


def test_not_alone_finds_the_rest(tmp_path):
    assert searcher_of(tmp_path / "index", TEXTS[:2]).search(parse("NOT red")).ids == ["1"]


def test_a_single_letter_counts(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["vitamin C", "vitamin D", "vitamin A"])
    assert [searcher.search(query).ids[0] for query in ("vitamin d", "vitamin A")] == ["1", "2"]


def test_neighbouring_characters_rank_before_scattered_ones(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["茶茶茶绿绿绿", "我" * 200 + "绿茶"])
    assert searcher.search("绿茶").ids == ["1", "0"]


@pytest.mark.parametrize("mode", ["bm25f", "most_fields", "best_fields"])
@pytest.mark.parametrize("fields", [16, 20])
def test_a_pasted_page_of_chinese_is_a_query_however_many_fields_there_are(tmp_path, mode, fields):
    page, schema = "".join(map(chr, range(0x4E00, 0x4E00 + 300))), {f"f{n}": Text() for n in range(fields)}
    documents = [{"id": "start", "f0": page[:9]}, {"id": "end", "f7": page[-9:]}]
    hits = searcher_of(tmp_path / "index", documents, schema=schema).search(page, similarity=BM25(mode=mode))
    assert hits.ids == ["start", "end"]
    if mode == "bm25f":
        assert hits.scores == pytest.approx(Oracle(schema, documents).scores(page))


def test_a_phrase_is_found_on_both_sides_of_every_boundary(tmp_path):
    planted = [0, 126, 127, 128, 129, 255, 256, 299, 300, 301, 427, 428, 599]
    texts = ["kettle " * (n % 200) + ("red kettle" if n in planted else "kettle red") for n in range(600)]
    split = searcher_of(tmp_path / "index", texts[:300], texts[300:])
    compact(tmp_path / "index")
    for searcher in (split, Searcher(tmp_path / "index")):
        assert sorted(map(int, searcher.search(Phrase("red kettle"), 600).ids)) == planted


@pytest.mark.parametrize("query", ["lantern", Fuzzy("lantrn"), Prefix("lant"), Phrase("lantern")])
def test_highlights_slice_the_original_string(tmp_path, query):
    text = "Größe İ 🙂 lantern"
    [hit] = searcher_of(tmp_path / "index", [text]).search(query)
    assert [text[start:end] for start, end in hit.snippet().highlights] == ["lantern"]


def test_markup_in_a_document_stays_text(tmp_path):
    hits = searcher_of(tmp_path / "index", [{"id": "<i>", "text": "<b>kettle</b> & [red]co"}]).search(
        "kettle"
    )
    assert hits[0].snippet().html() == "&lt;b&gt;<mark>kettle</mark>&lt;/b&gt; &amp; [red]co"
    assert "<b>" not in hits._repr_html_() and "<i>" not in hits._repr_html_()


def test_a_filter_rarer_than_one_word_of_a_phrase_and_commoner_than_the_other_loses_no_hit(tmp_path):
    texts = ["a zoo", "a zoo", "a", "a", "a", "a"]  # "a" is the segment's first term, and a filter has none.
    with IndexWriter(tmp_path, {"text": Text(analyzer="plain")}) as writer:
        writer.add_many({"id": id, "text": text, "year": id} for id, text in enumerate(texts))
    assert Searcher(tmp_path).search(Phrase("a zoo"), filter={"year": [0, 1, 2]}).ids == ["0", "1"]


@pytest.mark.parametrize("holders", [127, 128, 129])
def test_a_word_that_just_fills_a_block_is_not_found_after_its_last_document(tmp_path, holders):
    texts = ["zebra"] + ["common block"] * holders + ["common rare"] * 50 + ["zebra"] * 3000
    searcher = searcher_of(tmp_path / "index", texts)
    # This leaves the documents that follow the block in the memory that the next query works in.
    assert searcher.count(Match("zebra common", minimum_should_match=2)) == 0
    assert searcher.count(Match("rare block", "and")) == 0
    assert not searcher.search(Match("rare block", "and"))


def test_a_phrase_holds_a_repeated_words_positions_once(tmp_path):
    searcher = searcher_of(tmp_path / "index", ["0 " * 20_000, "0 " * 299])
    assert searcher.count(Phrase("0 0")) == 2
    tracemalloc.start()
    found = searcher.search(Phrase("0 " * 300)).ids
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == ["0"]
    assert peak < 8 << 20
