"""Sorting by fields agrees with Python's stable sort."""

import random

import pytest
from catalogue import COLUMNS, SHARES, build_catalogue, index_of, values_of

from tinysearch import MatchAll, QueryError, Text


@pytest.fixture(scope="module", params=[False, True], ids=["segments", "compacted"])
def catalogue(request, tmp_path_factory):
    return build_catalogue(tmp_path_factory.mktemp("catalogue") / "index", request.param)


def sorted_ids(documents, sort):
    for key in reversed(sort):
        name, descending = key.lstrip("-"), key.startswith("-")
        pick = max if descending else min
        holders = [document for document in documents if values_of(document, name)]
        holders.sort(key=lambda document: pick(values_of(document, name)), reverse=descending)
        documents = holders + [document for document in documents if not values_of(document, name)]
    return [document["id"] for document in documents]


@pytest.mark.parametrize("first", [sign + name for name in COLUMNS for sign in ("", "-")])
def test_hits_come_in_the_order_of_the_keys(catalogue, first):
    searcher, documents = catalogue
    generator = random.Random(first)
    for word in SHARES:
        matches = [document for document in documents if word in document["text"]]
        for more in range(3):
            sort = [first, *(generator.choice(["", "-"]) + name for name in generator.sample(COLUMNS, more))]
            expected = sorted_ids(matches, sort)
            for k in (0, 1, 10, 300, 10**12):
                assert searcher.search(word, k, sort=sort).ids == expected[:k], (word, sort, k)


def test_pages_of_ties_hold_each_document_once(catalogue):
    searcher, documents = catalogue
    pages = [searcher.search(MatchAll(), 1000, offset=offset, sort="-new") for offset in range(0, 6000, 1000)]
    assert [id for page in pages for id in page.ids] == sorted_ids(documents, ["-new"])


def test_sorted_hits_keep_their_scores_and_filters(catalogue):
    searcher, documents = catalogue
    ranking = searcher.search("middling rare", len(documents), filter={"tag": "tea"})
    scores = dict(zip(ranking.ids, ranking.scores, strict=True))
    hits = searcher.search("middling rare", 30, filter={"tag": "tea"}, sort="-seen")
    assert (
        hits.ids
        == sorted_ids([document for document in documents if document["id"] in scores], ["-seen"])[:30]
    )
    assert list(hits.scores) == [scores[id] for id in hits.ids]


def test_matches_that_all_sort_late_are_found(tmp_path):
    searcher = index_of(tmp_path, [{"n": n, "text": "tea" if n >= 2500 else "jam"} for n in range(3000)])
    assert searcher.search("tea", 3, sort="n").ids == ["2500", "2501", "2502"]


def test_a_widened_field_sorts_as_floats(tmp_path):
    searcher = index_of(tmp_path, [{"n": 2**53}, {"n": 10**18}, {"n": 3}], [{"n": 3.5}, {}, {"n": 2.5}])
    assert searcher.search("tea", sort="n").ids == ["5", "2", "3", "0", "1", "4"]


@pytest.mark.parametrize(
    ("sort", "message"),
    [("-yaer", "'yaer'.*'year'"), ("text", "keyword=True"), ("id", "Keyword"), (3, "field name"), ([3], "3")],
)
def test_a_bad_sort_says_what_is_wrong(tmp_path, sort, message):
    with pytest.raises(QueryError, match=message):
        index_of(tmp_path, [{"year": 2021}], schema={"text": Text()}).search("absent", sort=sort)
