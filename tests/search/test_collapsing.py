"""`collapse` keeps the first hit for each value of a field."""

import pickle

import pytest
from catalogue import COLUMNS, build_catalogue, index_of, values_of
from small_indexes import ranking

from tinysearch import RM3, Proximity, QueryError


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    return build_catalogue(tmp_path_factory.mktemp("catalogue") / "index", False)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sort": ["-year", "-_score"], "filter": {"new": True}},
        {"feedback": RM3(), "rescore": Proximity()},
    ],
    ids=["plain", "sorted", "aided"],
)
def test_pages_hold_the_first_hit_of_each_group(catalogue, options):
    searcher, documents = catalogue
    by_id = {document["id"]: document for document in documents}
    whole = searcher.search("middling rare", 10**9, facets="tag", **options)
    for name in COLUMNS:
        firsts = {}
        for id, score in ranking(whole):
            firsts.setdefault(min(values_of(by_id[id], name), default=(id,)), (id, score))
        for k, offset in ((0, 0), (3, 0), (20, 7), (10**9, 0)):
            hits = searcher.search("middling rare", k, offset=offset, collapse=name, facets="tag", **options)
            assert ranking(hits) == list(firsts.values())[offset : offset + k]
        assert (hits.total, hits.facets) == (len(firsts), whole.facets)


def test_a_large_group_does_not_hide_the_others(tmp_path):
    searcher = index_of(tmp_path, [{"file": 1}] * 500, [{"file": 2}, {}, {}, {"file": 1}])
    [hits] = searcher.search_many(["tea"], 3, collapse="file")
    assert (hits.ids, pickle.loads(pickle.dumps(hits)).total) == (["0", "500", "501"], 4)
    assert searcher.search("absent", collapse="file").total == 0


@pytest.mark.parametrize("name", ["nope", "-file", "_score", ["file"]])
def test_it_takes_one_column(tmp_path, name):
    with pytest.raises(QueryError, match="Cannot collapse"):
        index_of(tmp_path, [{"file": 1}]).search("absent", collapse=name)
