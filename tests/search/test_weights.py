"""Field weights of any allowed size, and any number of fields, leave the ranking whole."""

import pytest
from small_indexes import ranking, searcher_of

from tinysearch import BM25, MemoryDirectory, Phrase, TfIdf


def test_pages_are_those_of_one_ranking_however_far_apart_the_weights_are():
    documents = [{"text": "tea " * (1 + n % 7) + "jam " * (n % 5)} for n in range(40)] + [{"title": "tea"}]
    searcher = searcher_of(MemoryDirectory(), documents)
    options = {"similarity": BM25(mode="best_fields"), "fields": {"title": 1e12, "text": 1e-3}}
    pages = [
        hit
        for start in range(0, 41, 3)
        for hit in ranking(searcher.search("tea", 3, offset=start, **options))
    ]
    assert pages == ranking(searcher.search("tea", 41, **options))
    assert pages[0][0] == "40"


@pytest.mark.parametrize("similarity", [BM25(), BM25(k1=0), BM25(mode="most_fields"), TfIdf("log")])
@pytest.mark.parametrize("query", ["tea", Phrase("green tea")])
def test_the_least_weight_loses_no_match(similarity, query):
    searcher = searcher_of(
        MemoryDirectory(), ["green tea " + "jam " * 200, *["jam"] * 20, {"title": "green tea"}]
    )
    assert searcher.search(query, fields={"text": 5e-324}, similarity=similarity).ids == ["0"]
    assert searcher.count(query, fields={"text": 5e-324}) == 1


def test_a_word_in_hundreds_of_fields_is_found_in_each():
    documents = [{f"f{n % 300}": "tea " * (1 + n // 300), "text": "jam"} for n in range(900)]
    searcher = searcher_of(MemoryDirectory(), documents, ["jam"] * 30_000)
    hits = searcher.search("tea", 1000, similarity=BM25(b=0, mode="most_fields"))
    assert hits.ids == [str(n) for start in (600, 300, 0) for n in range(start, start + 300)]
