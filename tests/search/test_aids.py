"""Feedback and proximity give the documented scores, whatever k is and however the index was built."""

import math
import random

import pytest

from tinysearch import (
    BM25,
    RM3,
    Bool,
    Fuzzy,
    IndexWriter,
    Keyword,
    Match,
    MatchAll,
    Phrase,
    Proximity,
    QueryError,
    Searcher,
    Text,
    parse,
)

BOTH = {"feedback": RM3(3, 5), "rescore": Proximity(depth=15)}
KITCHEN = {"a": "the kettle boils water", "b": "the water boils", "c": "the spoon", "d": "blue kettle"}


@pytest.fixture
def index(tmp_path):
    def build(texts, **settings):
        with IndexWriter(tmp_path, {"text": Text(**settings), "tag": Keyword()}) as writer:
            writer.add_many({"id": id, "text": text, "tag": id} for id, text in texts.items())
        return Searcher(tmp_path)

    return build


def scores(searcher, query, **options):
    return {hit.id: hit.score for hit in searcher.search(query, 100, **options)}


def test_feedback_adds_the_words_of_the_best_hits_by_their_likelihood(index):
    searcher = index(KITCHEN)
    first = scores(searcher, "kettle")
    of_a, of_d = math.exp(first["a"]) / 3, math.exp(first["d"]) / 2
    model = {"kettle": of_a + of_d, "boils": of_a, "water": of_a, "blue": of_d}
    added = [Match(word, boost=0.25 * weight / sum(model.values())) for word, weight in model.items()]
    expected = scores(searcher, Bool(should=["kettle", *added]))
    assert scores(searcher, "kettle", feedback=RM3(query_weight=0.8)) == pytest.approx(expected)
    assert expected.keys() == {"a", "b", "d"}
    assert scores(searcher, "kettle", feedback=RM3(query_weight=1)) == pytest.approx(first)


@pytest.mark.parametrize(
    "query", [Match("kettle water", "and"), parse("kettle AND NOT blue"), Phrase("kettle boils")]
)
def test_feedback_adds_no_match_to_a_query_with_conditions(index, query):
    searcher = index(KITCHEN)
    [hit] = searcher.search(query, feedback=RM3())
    assert hit.id == "a"
    assert hit.score > searcher.search(query).scores[0]


def test_feedback_learns_nothing_from_documents_that_the_filter_hides(index):
    hits = index(KITCHEN).search("kettle", feedback=RM3(), filter={"tag": ["b", "d"]})
    assert hits.ids == ["d"]


def test_a_filter_changes_no_score_under_proximity(index):
    searcher = index({"a": "red kettle", "b": "red kettle and more", "c": "red kettle and much more"})
    options = {"query": "red kettle", "rescore": Proximity(depth=2)}
    everything = searcher.search(**options)
    assert searcher.search(**options, filter={"tag": ["b", "c"]}) == everything[1:]
    assert everything.scores[1] > searcher.search("red kettle").scores[1]


def test_facets_count_what_feedback_adds(index):
    hits = index(KITCHEN).search("kettle", 1, feedback=RM3(), facets=["tag"])
    assert hits.facets == {"tag": {"a": 1, "b": 1, "d": 1}}


@pytest.mark.parametrize("analyzer", ["english", "pretokenized"])
def test_feedback_reads_lists(index, analyzer):
    searcher = index({"a": ["kettle", None, "hot water"], "b": ["hot water"], "c": None}, analyzer=analyzer)
    assert searcher.search("kettle", feedback=RM3()).ids == ["a", "b"]


def test_proximity_adds_each_pair_as_a_phrase_and_within_a_window(index):
    pad = " pad" * 10
    searcher = index({"far": f"red{pad} kettle", "near": f"kettle red{pad}", "next": f"red kettle{pad}"})
    pairs = [Phrase("red kettle", boost=0.1 / 0.85), Phrase("red kettle", 7, boost=0.05 / 0.85)]
    hits = searcher.search("a red kettle", rescore=Proximity())
    assert hits.ids == ["next", "near", "far"]
    assert hits.scores == pytest.approx(searcher.search(Bool(should=["red kettle", *pairs])).scores)
    assert hits[0].snippet().highlights == [(0, 3), (4, 10)]
    assert searcher.search("red kettle", rescore=Proximity(depth=2)).ids == ["near", "far", "next"]
    assert searcher.search(parse("red kettle"), rescore=Proximity()).ids == hits.ids


@pytest.mark.parametrize("mode", ["bm25f", "most_fields"])
def test_proximity_weighs_a_field_as_the_search_does(index, mode):
    searcher, options = index(KITCHEN), {"similarity": BM25(mode=mode), "fields": {"text": 3}}
    query = Bool(should=["blue kettle", Phrase("blue kettle", boost=0.15 / 0.85)])
    expected = scores(searcher, query, **options)
    assert scores(searcher, "blue kettle", rescore=Proximity(), **options) == pytest.approx(expected)


def test_a_boost_scales_all_of_a_score(index):
    searcher = index(KITCHEN)
    tripled = {id: 3 * score for id, score in scores(searcher, "kettle water", **BOTH).items()}
    assert scores(searcher, Match("kettle water", boost=3), **BOTH) == pytest.approx(tripled)


def test_results_depend_on_neither_k_nor_history(tmp_path):
    generator = random.Random(5)
    words = [f"w{n}" for n in range(40)]

    def text(most):
        return " ".join(generator.choices(words, range(40, 0, -1), k=generator.randint(1, most)))

    documents = [{"id": n, "title": text(3), "text": text(12)} for n in range(300)]
    with IndexWriter(tmp_path / "whole") as writer:
        writer.add_many(documents)
    with IndexWriter(tmp_path / "pieces", merge_policy=None) as writer:
        for start in range(0, 300, 70):
            writer.add_many([{"id": "gone", "text": text(50)}, *documents[start : start + 70]])
            writer.commit()
        writer.delete("gone")
    queries = [text(4) for _ in range(20)]
    whole, pieces = Searcher(tmp_path / "whole"), Searcher(tmp_path / "pieces")
    for query, hits in zip(queries, pieces.search_many(queries, 10**12, threads=2, **BOTH), strict=True):
        assert list(hits.scores) == sorted(hits.scores, reverse=True)
        for k, offset in ((0, 0), (1, 0), (10, 10), (300, 0)):
            assert whole.search(query, k, offset=offset, **BOTH) == hits[offset : offset + k]


@pytest.mark.parametrize("query", ["", "?!", "zzz yyy", MatchAll(), Fuzzy("ketle"), parse("tag:a")])
def test_a_query_with_no_words_to_build_on_is_unchanged(index, query):
    searcher = index(KITCHEN)
    assert scores(searcher, query, **BOTH) == pytest.approx(scores(searcher, query))


def test_an_empty_index_has_no_hits(index):
    assert index({}).search("red kettle", **BOTH).ids == []


def test_only_feedback_needs_stored_text(index):
    searcher = index(KITCHEN, stored=False)
    assert scores(searcher, "blue kettle", rescore=Proximity())["d"] > scores(searcher, "blue kettle")["d"]
    with pytest.raises(QueryError, match="'text' is not stored"):
        searcher.search("kettle", feedback=RM3())


def test_only_proximity_needs_positions(index):
    searcher = index(KITCHEN, positions=False)
    assert "b" in searcher.search("kettle", feedback=RM3()).ids
    with pytest.raises(QueryError, match="'text' has none"):
        searcher.search("blue kettle", rescore=Proximity())


@pytest.mark.parametrize(
    "mistake",
    [
        lambda _: RM3(documents=0),
        lambda _: RM3(terms=2.5),
        lambda _: RM3(query_weight=0),
        lambda _: RM3(query_weight=math.nan),
        lambda _: Proximity(depth=0),
        lambda _: Proximity(weight=-1),
        lambda searcher: searcher.search("kettle", feedback=True),
        lambda searcher: searcher.search("kettle", rescore=RM3()),
        lambda searcher: searcher.search("kettle", feedback=RM3(), sort="tag"),
        lambda searcher: searcher.search_many(["a"], statistics=searcher.statistics(["a"]), **BOTH),
    ],
)
def test_bad_settings_are_refused(index, mistake):
    with pytest.raises(QueryError):
        mistake(index(KITCHEN))
