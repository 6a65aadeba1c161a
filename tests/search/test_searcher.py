"""What a searcher and its hits offer, and how they refuse what makes no sense."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from small_indexes import ranking, searcher_of

from tinysearch import (
    BM25,
    Bool,
    ClosedError,
    Fuzzy,
    IndexNotFoundError,
    IndexWriter,
    Keyword,
    Match,
    Phrase,
    Prefix,
    QueryError,
    Range,
    SchemaError,
    Searcher,
    Text,
    TfIdf,
    compact,
    limits,
    parse,
)
from tinysearch.search.queries.base import TextQuery

SCHEMA = {"tag": Keyword(), "labels": Text(positions=False)}
DOCUMENTS = [
    {"title": "Kettles", "text": "a red kettle", "tag": "kitchen"},
    {"title": "Tea", "text": "a blue kettle for green tea", "labels": ["hot drinks"]},
    {"text": "jam"},
]


@pytest.fixture
def path(tmp_path):
    searcher_of(tmp_path / "index", DOCUMENTS[:1], DOCUMENTS[1:], schema=SCHEMA)
    return tmp_path / "index"


@pytest.fixture(scope="module")
def searcher(tmp_path_factory):
    return searcher_of(tmp_path_factory.mktemp("searcher") / "index", DOCUMENTS, schema=SCHEMA)


def test_hits_are_a_sequence_with_ids_scores_and_documents(searcher):
    hits = searcher.search("kettle")
    assert (hits.ids, hits.scores.dtype, len(hits)) == (["0", "1"], np.float64, 2)
    assert [(hit.id, hit.score) for hit in hits] == ranking(hits)
    assert hits[-1].doc == {"id": "1", **DOCUMENTS[1]}
    assert ranking(hits[::-1]) == ranking(hits)[::-1]
    assert repr(hits).startswith("2 hits\n")
    assert not searcher.search("absent")


def test_documents_are_read_by_id_and_in_order(searcher):
    assert list(searcher.documents()) == [{"id": str(n), **document} for n, document in enumerate(DOCUMENTS)]
    assert (list(searcher.ids()), len(searcher), searcher.count()) == (["0", "1", "2"], 3, 3)
    assert searcher.get(2) == searcher.get("2") == {"id": "2", "text": "jam"}
    assert "2" in searcher
    for id in ("3", "", "2\0", "\ud800"):
        assert searcher.get(id) is None and id not in searcher


def test_statistics_are_readable(searcher):
    assert searcher.term_statistics("Kettles") == ("kettl", 2, pytest.approx(np.log(1.6)))
    assert searcher.term_statistics("kettle", "title").documents == 1
    assert searcher.field_statistics("title") == (2, 2, 1)


def test_fields_may_be_named_in_any_way(path):
    searcher = Searcher(path)
    for fields in (iter(["title"]), "title", ["title"], {"title"}, {"title": 1, "text": 0}):
        assert searcher.search("kettle", fields=fields).ids == ["0"]
    assert searcher.search(Match("kettle", fields="text"), fields="title").ids == ["0", "1"]


def test_a_column_is_searched_by_whole_values(searcher):
    for query in (parse("tag:kitchen"), parse("tag:kit*"), parse("id:0")):
        assert ranking(searcher.search(query)) == [("0", 0)]
    assert not searcher.search(parse("tag:kit"))


def test_own_tokens_are_taken_as_they_are_and_do_not_hinder_other_fields(tmp_path):
    documents = [
        {"code": ["C++", "new york"]},
        {"text": "invoice INV-204"},
        {"code": ["INV-204"]},
        {"text": "inv"},
    ]
    searcher = searcher_of(tmp_path / "index", documents, schema={"code": Text(analyzer="pretokenized")})
    assert searcher.search(Phrase(["C++", "new york"])).ids == ["0"]
    assert not searcher.search(Match(["c++", "york"], fields="code"))
    assert sorted(searcher.search(Match("INV-204", "and")).ids) == ["1", "2"]


def test_own_tokens_keep_their_case_in_a_plain_string(tmp_path):
    searcher = searcher_of(
        tmp_path / "index", ["Rose", "rose"], schema={"text": Text(analyzer="pretokenized")}
    )
    assert (searcher.search("Rose").ids, searcher.search("rose").ids) == (["0"], ["1"])


def test_the_indexs_own_similarity_is_the_default(tmp_path, searcher):
    tuned = BM25(k1=0.5, b=0.1, per_field={"title": {"b": 1}})
    reopened = searcher_of(tmp_path / "index", DOCUMENTS, schema=SCHEMA, similarity=tuned)
    assert reopened.similarity == tuned
    assert (
        reopened.search("kettle") == searcher.search("kettle", similarity=tuned) != searcher.search("kettle")
    )


def test_a_snapshot_stands_still_until_refreshed_and_hits_outlive_it(path):
    searcher = Searcher(path)
    before = searcher.search("kettle")
    assert not searcher.refresh()
    with IndexWriter(path) as writer:
        writer.delete("0")
        writer.commit({"source": 7})
    compact(path)
    assert searcher.search("kettle") == before
    assert searcher.refresh()
    assert (searcher.search("kettle").ids, searcher.metadata) == (["1"], {"source": 7})
    searcher.close()
    assert before[0].doc["text"] == "a red kettle"
    assert before[0].snippet("text").html() == "a red <mark>kettle</mark>"


def test_a_refresh_that_failed_is_not_taken_as_done(path, tmp_path):
    searcher_of(tmp_path / "other", ["tea"])
    searcher = Searcher([path, tmp_path / "other"])
    with IndexWriter(tmp_path / "other") as writer:
        writer.add({"id": "clash", "tag": 7})
    for _ in range(2):
        with pytest.raises(SchemaError, match='"tag"'):
            searcher.refresh()


def test_a_closed_searcher_says_so(path):
    with Searcher(path) as searcher:
        searcher.search("kettle")
    for use in (
        lambda: searcher.search("kettle"),
        lambda: searcher.get("0"),
        searcher.count,
        searcher.refresh,
    ):
        with pytest.raises(ClosedError):
            use()


def test_searchers_and_hits_pickle(searcher):
    hits = searcher.search("kettle", facets=["tag"])
    copied, copied_hits = pickle.loads(pickle.dumps((searcher, hits)))
    assert copied.search("kettle") == copied_hits == hits
    assert (copied_hits.facets, copied_hits[0].doc) == (hits.facets, hits[0].doc)


def test_threads_share_a_searcher(path):
    queries = ["kettle", Phrase("red kettle"), Fuzzy("ketle"), Prefix("te"), {"tag": "kitchen"}]
    cases = [(query, BM25(k1=n / 50)) for n in range(100) for query in queries]
    shared, alone = Searcher(path), Searcher(path)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda case: shared.search(case[0], similarity=case[1]), cases))
    assert found == [alone.search(query, similarity=similarity) for query, similarity in cases]


def test_indexes_that_disagree_cannot_be_searched_as_one(path, tmp_path):
    searcher_of(tmp_path / "other", ["tea"], schema={"text": Text(analyzer="plain")})
    with pytest.raises(SchemaError, match='"text"'):
        Searcher([path, tmp_path / "other"])
    with pytest.raises(IndexNotFoundError):
        Searcher([])


def nested(depth, boost=1):
    return Bool(must=nested(depth - 1, boost), boost=boost) if depth else "kettle"


REFUSALS = [
    (lambda s: s.search(3.5), "A query is a string"),
    (lambda s: s.search("tea", -1), "k must be"),
    (lambda s: s.search("tea", 2.5), "k must be"),
    (lambda s: s.search("tea", offset=-1), "offset must be"),
    (lambda s: s.search("tea", fields="titel"), "'titel'.*'title'"),
    (lambda s: s.search("tea", fields="tag"), "Filter on it"),
    (lambda s: s.search("tea", fields={"title": -1}), "weight of 'title'"),
    (lambda s: s.search("tea", fields=5), "fields"),
    (lambda s: s.search("tea", similarity="bm25"), "similarity takes"),
    (lambda s: s.search("tea", similarity=BM25(per_field={"titel": {"b": 0}})), "'titel'"),
    (lambda s: s.search("tea", filter={"labels": "Tea"}), "keyword=True"),
    (lambda s: s.search(Phrase("hot drinks", fields="labels")), "positions=True"),
    (lambda s: s.search(Fuzzy("kitchen", fields="tag")), "not a text field"),
    (lambda s: s.search(nested(limits.QUERY_NESTING + 1)), "nests"),
    (lambda s: s.search(Bool(should=[Prefix("t")] * (limits.QUERY_SETS + 1))), "more than 1,024"),
    (lambda s: s.search(nested(30, limits.BOOST)), "(?i)boost"),
    (lambda s: s.search(Match("tea", minimum_should_match=1.0)), "minimum_should_match"),
    (lambda s: s.search(Bool(should="tea", minimum_should_match=10**30)), "minimum_should_match"),
    (lambda s: s.search(Phrase("green tea", 0.0)), "slop"),
    (lambda s: s.search_many("tea"), "list of queries"),
    (lambda s: s.search_many(["tea"], threads=0), "threads"),
    (lambda s: s.search_many(["tea"], statistics=s.statistics(["jam"])), "(?i)statistics"),
    (lambda s: s.search_many([Fuzzy("tea")], statistics=s.statistics(["jam"])), "(?i)statistics"),
    (lambda s: s.term_statistics("red kettle"), "2 words"),
    (lambda s: s.field_statistics("titel"), "no such field"),
    (lambda s: s.search(TextQuery("tea")), "Cannot search for TextQuery"),
    (lambda _: Range(gte=1), "gt, ge, lt and le .* got gte"),
    (lambda _: Range(1, 5), "by name"),
    (lambda _: Match(5), "takes a string"),
    (lambda _: Match("tea", "xor"), "operator"),
    (lambda _: Match("tea", boost=float("inf")), "boost"),
    (lambda _: Phrase("green tea", limits.SLOP + 1), "slop"),
    (lambda _: Fuzzy("tea", 3), "edits"),
    (lambda _: BM25(k1=-1), "k1"),
    (lambda _: BM25(k1=float("nan")), "k1"),
    (lambda _: BM25(k1=10**400), "k1"),
    (lambda _: BM25(b=1.1), "b must be"),
    (lambda _: BM25(mode="cross_fields"), "bm25f, most_fields, best_fields"),
    (lambda _: BM25(per_field={"title": 3}), "per_field"),
    (lambda _: BM25(per_field={"title": {"weight": 3}}), "k1, b"),
    (lambda _: TfIdf("sqrt"), "raw, log"),
]


@pytest.mark.parametrize(("use", "message"), REFUSALS, ids=[message for _, message in REFUSALS])
def test_nonsense_is_refused_by_name(searcher, use, message):
    with pytest.raises(QueryError, match=message):
        use(searcher)


def test_a_list_of_tokens_points_to_match(tmp_path):
    with IndexWriter(tmp_path) as writer:
        writer.add({"id": "a", "text": "red kettle"})
    with pytest.raises(QueryError, match=r"Match\(tokens\)"):
        Searcher(tmp_path).search(["red", "kettle"])
    assert Searcher(tmp_path).search(Match(["red", "kettle"])).ids == ["a"]
