"""An explanation adds up to the hit's score, from true statistics."""

import json
import math
import random

import pytest
from oracle import Oracle
from random_search import KINDS, SCHEMA, Searches, random_documents, write_with_history

from tinysearch import (
    BM25,
    Bool,
    Fuzzy,
    IndexWriter,
    Match,
    Phrase,
    Prefix,
    QueryError,
    Searcher,
    Text,
    limits,
    parse,
)

OPERATIONS = {"sum": sum, "product": math.prod, "max": max}
# What a reader would work out from each printed formula, given its details in order.
FORMULAS = {
    "ln(1 + (N - n + 0.5) / (n + 0.5))": lambda all, n: math.log(1 + (all - n + 0.5) / (n + 0.5)),
    "t * (k1 + 1) / (t + k1)": lambda k1, t: t * (k1 + 1) / (t + k1),
    "t / (t + k1)": lambda k1, t: t / (t + k1),
    "t": lambda t: t,
    "1 + ln(t), or t below 1": lambda t: 1 + math.log(t) if t > 1 else t,
    "weight * tf": lambda weight, tf: weight * tf,
    "weight * tf / (1 - b + b * length / mean length)": (
        lambda weight, tf, b, length, mean: weight * tf / (1 - b + b * length / mean)
    ),
}


def assert_adds_up(tree):
    values = [detail["value"] for detail in tree.get("details", [])]
    if not tree["matches"]:
        assert tree["value"] == 0
    elif "operation" in tree:
        assert tree["value"] == pytest.approx(OPERATIONS[tree["operation"]](values), 1e-6, 1e-6)
    elif values:
        assert tree["value"] == pytest.approx(FORMULAS[tree["description"].split(" = ")[1]](*values), 1e-6)
    for detail in tree.get("details", []):
        assert_adds_up(detail)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path, generator = tmp_path_factory.mktemp("random") / "index", random.Random(1)
    documents = write_with_history(path, generator, random_documents(generator, 400), [300, 400])
    return Searcher(path), documents


@pytest.fixture(scope="module")
def kettles(tmp_path_factory):
    path = tmp_path_factory.mktemp("kettles") / "index"
    with IndexWriter(path, {"title": Text(weight=2)}) as writer:
        writer.add({"id": "a", "title": "Kettles", "text": "a red kettle and a blue kettle", "year": 2021})
        writer.add({"id": "b", "title": "Red tea", "text": "green tea", "year": 2020})
        writer.add({"id": 3, "text": "jam and tea"})
        writer.add({"id": "gone", "text": "kettle"})
        writer.commit()
        writer.delete("gone")
    return Searcher(path)


@pytest.mark.parametrize("kind", KINDS)
def test_every_part_adds_up_and_the_whole_is_the_score(corpus, kind):
    searcher, documents = corpus
    draw = Searches(kind, documents)
    for _ in range({"long": 3, "nested": 3, "tree": 3, "wide": 1}.get(kind, 8)):
        query, options = getattr(draw, kind)(), {"similarity": draw.similarity(), "fields": draw.fields()}
        scores = {hit.id: hit.score for hit in searcher.search(query, 1000, **options)}
        for id in [*list(scores)[:1], draw.pick(*documents)["id"]]:
            explanation = searcher.explain(query, id, **options)
            assert (explanation.value, explanation.matches) == (scores.get(id, 0), id in scores), query
            assert_adds_up(json.loads(json.dumps(explanation.to_dict(), allow_nan=False)))


def test_each_fields_own_bm25_ignores_weights_operators_and_other_fields(corpus):
    searcher, documents = corpus
    oracle, similarity = Oracle(SCHEMA, documents), BM25(k1=0.9, b=0.4)
    expected = {name: oracle.scores("running kettle", similarity, {name: 1}) for name in oracle.fields}
    for doc, document in list(enumerate(documents))[::10]:
        query = Match("running kettle", "and", boost=3)
        own = {name: 0 if math.isnan(scores[doc]) else scores[doc] for name, scores in expected.items()}
        assert searcher.explain(query, document["id"], similarity=similarity).fields == pytest.approx(own)


def test_it_prints_as_a_tree_of_live_statistics(kettles):
    assert str(kettles.explain("kettle", "a")).splitlines() == [
        "1.6547  'kettl' in 'text', 'title', the product of",
        "    0.980829  idf = ln(1 + (N - n + 0.5) / (n + 0.5))",
        "        3  N, documents",
        "        1  n, documents with 'kettl'",
        "    1.68705  saturation = t * (k1 + 1) / (t + k1)",
        "        1.2  k1",
        "        3.94667  t, the sum of",
        "            1.28  'text' = weight * tf / (1 - b + b * length / mean length)",
        "                1  weight",
        "                2  tf",
        "                0.75  b",
        "                7  length",
        "                4  mean length",
        "            2.66667  'title' = weight * tf / (1 - b + b * length / mean length)",
        "                2  weight",
        "                1  tf",
        "                0.75  b",
        "                1  length",
        "                1.5  mean length",
    ]


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("jam", "the document lacks 'jam' in 'text', 'title'"),
        ("?!", "nothing to search for"),
        (Match("red jam", "and"), "these are required\n    0  no match: the document lacks 'jam'"),
        (Match("red jam tea", minimum_should_match=2), "it takes 2 of these, and the document has 1"),
        (parse("kettle -blue"), "these are excluded, and the document has them"),
        (Bool(must="kettle", filter={"year": 2020}), "lacks 2020 in 'year'"),
        (Phrase("kettle red"), "lacks the phrase 'kettl red'"),
        (Prefix("gre"), "lacks a word that starts with 'gre'"),
        (Fuzzy("grean", 1), "lacks a word within 1 edit of 'grean'"),
    ],
)
def test_a_document_that_does_not_match_is_told_why(kettles, query, reason):
    explanation = kettles.explain(query, "a")
    assert (explanation.value, explanation.matches) == (0, False)
    assert reason in str(explanation)


def test_the_deepest_query_is_explained(kettles):
    query = Match("red kettle")
    for _ in range(limits.QUERY_NESTING):
        query = Bool(must=query, boost=1.1)
    assert_adds_up(kettles.explain(query, "a").to_dict())


def test_an_integer_id_is_its_decimal_string(kettles):
    assert kettles.explain("jam", 3).value == kettles.search("jam").scores[0]


@pytest.mark.parametrize("id", ["nobody", "gone"])
def test_an_unknown_id_is_an_error(kettles, id):
    with pytest.raises(QueryError, match=f"'{id}': no document has that id"):
        kettles.explain("kettle", id)
