"""Facets count every live match, in an order that does not depend on history."""

from collections import Counter

import pytest
from catalogue import COLUMNS, SHARES, build_catalogue, index_of, values_of
from oracle import passes

from tinysearch import MatchAll, QueryError, Range, Text


@pytest.fixture(scope="module", params=[False, True], ids=["segments", "compacted"])
def catalogue(request, tmp_path_factory):
    return build_catalogue(tmp_path_factory.mktemp("catalogue") / "index", request.param)


def counted(documents, name):
    counts = Counter(value for document in documents for value in set(values_of(document, name)))
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


@pytest.mark.parametrize("word", [*SHARES, "absent"])
def test_counts_come_largest_first_and_then_by_value(catalogue, word):
    searcher, documents = catalogue
    facets = searcher.search(word, 1, facets=COLUMNS).facets
    matches = [document for document in documents if word in document["text"]]
    for name in COLUMNS:
        assert repr(list(facets[name].items())) == repr(counted(matches, name))


def test_facets_follow_the_filter_and_not_the_page(catalogue):
    searcher, documents = catalogue
    expected = dict(counted([document for document in documents if document.get("new")], "tag"))
    for options in ({"k": 0}, {"offset": 10_000}, {"sort": "year"}):
        assert (
            searcher.search(MatchAll(), filter={"new": True}, facets="tag", **options).facets["tag"]
            == expected
        )


def test_a_limit_keeps_the_head_and_ranges_count_each_document_once(catalogue):
    searcher, documents = catalogue
    ranges = [Range(ge=2), Range(lt=-9), Range(gt=-1, le=3), Range()]
    wanted = {"tags": 7, "tag": None, "year": 0, "price": ranges}
    facets = searcher.search("middling", filter={"new": True}, facets=wanted).facets
    matches = [document for document in documents if "middling" in document["text"] and document.get("new")]
    for name in ("tags", "tag", "year"):
        assert list(facets[name].items()) == counted(matches, name)[: wanted[name]]
    assert list(facets["price"].items()) == [
        (band, sum(any(passes(price, band) for price in values_of(own, "price")) for own in matches))
        for band in ranges
    ]


def test_a_widened_field_counts_each_number_once(tmp_path):
    searcher = index_of(tmp_path, [{"n": 3}], [{"n": 3.5}, {"n": 3.0}])
    assert repr(searcher.search("tea", facets=["n"]).facets) == "{'n': {3.0: 2, 3.5: 1}}"


@pytest.mark.parametrize(
    ("facets", "message"),
    [
        (["yaer"], "'year'"),
        (["text"], "keyword=True"),
        (3, "list"),
        ({"year": -1}, "limit"),
        ({"year": [2020]}, "Ranges"),
        ({"year": [Range(lt="x")]}, "year"),
    ],
)
def test_a_bad_facet_says_what_is_wrong(tmp_path, facets, message):
    with pytest.raises(QueryError, match=message):
        index_of(tmp_path, [{"year": 2021}], schema={"text": Text()}).search("absent", facets=facets)
