"""`hits.total` counts the matches of the search that gave the hits."""

import pickle

from small_indexes import searcher_of

from tinysearch import RM3, IndexWriter, Proximity

DOCUMENTS = [{"text": text, "n": n} for n, text in enumerate(["red tea", "tea pot", "tea", "pot", "jam"])]


def test_it_follows_the_filter_and_not_the_page(tmp_path):
    searcher = searcher_of(tmp_path, DOCUMENTS[:2], DOCUMENTS[2:])
    for options in ({"k": 0}, {"offset": 9}, {"sort": "n"}, {"sort": "_score"}, {"rescore": Proximity()}):
        assert searcher.search("tea", **options).total == 3
        hits = searcher.search("tea", filter={"n": [0, 1, 3]}, **options)
        assert pickle.loads(pickle.dumps(hits)).total == hits[:1].total == hits.total == 2
    assert [hits.total for hits in searcher.search_many(["pot", "absent"], 1)] == [2, 0]


def test_it_counts_what_feedback_finds(tmp_path):
    searcher = searcher_of(tmp_path, DOCUMENTS)
    assert searcher.search("red", 1, feedback=RM3()).total == len(searcher.search("red", feedback=RM3()))


def test_nothing_that_happens_later_changes_it(tmp_path):
    searcher, wanted = searcher_of(tmp_path, DOCUMENTS), [0, 1]
    hits = searcher.search("tea", 1, filter={"n": wanted})
    wanted.clear()
    with IndexWriter(tmp_path) as writer:
        writer.delete("0")
    searcher.refresh()
    searcher.close()
    assert hits.total == 2


def test_no_query_lists_what_passes_the_filter(tmp_path):
    searcher = searcher_of(tmp_path, DOCUMENTS)
    hits = searcher.search(None, 2, filter={"n": [1, 3, 4]}, sort="-n")
    assert (hits.ids, hits.total, searcher.search(None).ids) == (["4", "3"], 3, list("01234"))
