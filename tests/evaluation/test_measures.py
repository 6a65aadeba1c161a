"""Measures agree with values worked out by hand, and with ir-measures on the run that is written."""

import math

import ir_measures
import pytest

from tinysearch import IndexWriter, InputError, QueryError, Searcher
from tinysearch.evaluation import evaluate, measures

TEXTS = {
    "a": "tea tea",
    "b": "tea bun",
    "c": "jam",
    "t1": "tie",
    "t2": "tie",
    "t3": "tie",
    "my notes": "memo",
}
QUERIES = {"1": "tea", "2": "zzz", "3": "tie", "unjudged": "jam"}
QRELS = {"1": {"a": 0, "b": 2, "c": 1}, "2": {"c": 1}, "3": {"t1": 1}}


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    path = tmp_path_factory.mktemp("index")
    with IndexWriter(path) as writer:
        writer.add_many({"id": id, "text": text} for id, text in TEXTS.items())
    return Searcher(path)


@pytest.mark.parametrize("batch", [2, 512])
def test_means_cover_judged_queries_and_count_one_without_hits_as_zero(searcher, monkeypatch, batch):
    monkeypatch.setattr(measures, "BATCH", batch)
    gain = (2 / math.log2(3)) / (2 + 1 / math.log2(3))
    result = evaluate(searcher, QUERIES, QRELS)
    assert result.per_query["MRR"] == {"1": 0.5, "2": 0, "3": 1}
    assert result.means == pytest.approx(
        {"nDCG@10": (gain + 1) / 3, "MAP": 1.25 / 3, "MRR": 1.5 / 3, "Recall@100": 1.5 / 3}
    )
    assert result.notes == []


def test_tied_hits_are_measured_in_the_order_they_are_shown(searcher):
    ranks = [evaluate(searcher, QUERIES, {"3": {id: 1}}, "MRR").means["MRR"] for id in ("t1", "t2", "t3")]
    assert ranks == [1, 1 / 2, 1 / 3]


def test_the_run_gives_ir_measures_the_same_figures(searcher, tmp_path):
    means = evaluate(searcher, QUERIES, QRELS, run=tmp_path / "run").means
    text = (tmp_path / "run").read_text()
    query, q0, id, rank, score, tag = text.splitlines()[1].split()
    assert (query, q0, id, rank, tag) == ("1", "Q0", "b", "2", "tinysearch")
    assert float(score) == pytest.approx(searcher.search("tea").scores[1])
    for name, mean in means.items():
        measure = ir_measures.parse_measure(name)
        assert measure.calc_aggregate(QRELS, ir_measures.read_trec_run(text)) == pytest.approx(mean)


def test_an_id_that_a_run_cannot_hold_leaves_the_old_run(searcher, tmp_path):
    judged = {"1": "memo"}, {"1": {"my notes": 1}}
    assert evaluate(searcher, *judged).means["MAP"] == 1
    (tmp_path / "run").write_text("old")
    with pytest.raises(InputError, match="'my notes'"):
        evaluate(searcher, *judged, run=tmp_path / "run")
    assert (tmp_path / "run").read_text() == "old"


def test_search_options_reach_the_search(searcher):
    assert evaluate(searcher, QUERIES, QRELS, "MRR", k=1).per_query["MRR"]["1"] == 0
    assert evaluate(searcher, QUERIES, QRELS, "MRR", filter={"id": "b"}).per_query["MRR"]["1"] == 1


def test_judgements_that_cannot_be_used_are_noted(searcher):
    result = evaluate(searcher, QUERIES, {1: {"a": 1, "gone": 1}, 9: {"a": 1}})
    assert result.means["Recall@100"] == 0.5
    assert [note.split(": ")[1] for note in result.notes] == ["1, such as '9'.", "1, such as 'gone'."]


@pytest.mark.parametrize(
    ("qrels", "message"),
    [
        ({"Q1": {"a": 1}}, "No query has a judgement.*'1'.*'Q1'"),
        ({"1": {"A": 1}}, "No relevant document is in the index.*'A'.*'a'"),
        ({"1": {"a": 0}}, "No judgement has a grade above 0"),
    ],
)
def test_ids_that_do_not_line_up_are_an_error_and_not_a_score_of_zero(searcher, qrels, message):
    with pytest.raises(InputError, match=message):
        evaluate(searcher, QUERIES, qrels)


@pytest.mark.parametrize("name", ["", "best", "P", "P@0", "P@x", "P@1.5", "nDCG(", "P(rel=0)@5", "AP(x=1)"])
def test_a_bad_measure_is_refused(searcher, name):
    with pytest.raises(QueryError, match="Cannot measure"):
        evaluate(searcher, QUERIES, QRELS, [name])


@pytest.mark.parametrize("grade", [-1, -2])
def test_a_negative_grade_counts_as_in_ir_measures(searcher, grade):
    qrels, names = {"1": {"a": grade, "b": 1}}, ["Bpref", "infAP", "nDCG@10"]
    expected = ir_measures.calc_aggregate(
        map(ir_measures.parse_measure, names), qrels, {"1": {"a": 2, "b": 1}}
    )
    means = evaluate(searcher, QUERIES, qrels, names).means
    assert means == {str(measure): value for measure, value in expected.items()} and means["Bpref"] == 1


def test_a_query_with_only_negative_grades_scores_zero(searcher):
    result = evaluate(searcher, QUERIES, {"1": {"a": -1}, "3": {"t1": 1}}, ["Bpref", "nDCG"])
    assert result.per_query == {"Bpref": {"1": 0, "3": 1}, "nDCG": {"1": 0, "3": 1}}


def test_dropping_the_querys_own_id_still_leaves_k_hits(searcher, tmp_path):
    queries, qrels = {"t1": "tie", "t3": "tie", "c": "jam"}, {id: {"t2": 1} for id in ("t1", "t3", "c")}
    evaluate(searcher, queries, qrels, k=1, run=tmp_path / "run", ignore_identical_ids=True)
    rows = [line.split()[:4] for line in (tmp_path / "run").read_text().splitlines()]
    assert rows == [["t1", "Q0", "t2", "1"], ["t3", "Q0", "t1", "1"]]


@pytest.mark.parametrize("graded", [{"a": 0.5}, {"a": None}, {"a": 10**9}, ["a"], {None: 1}], ids=str)
def test_judgements_that_would_be_misread_are_refused(searcher, graded):
    with pytest.raises(InputError, match="query '1'"):
        evaluate(searcher, QUERIES, {"1": graded})


def test_a_path_in_place_of_a_searcher_is_refused():
    with pytest.raises(QueryError, match="Give a Searcher"):
        evaluate("papers.idx", QUERIES, QRELS)
