"""Scores and order depend on the live documents, and not on how they came to be there."""

from small_indexes import ranking, searcher_of

from tinysearch import IndexWriter, Keyword, Searcher, compact

TAGGED = {"tag": Keyword()}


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


def test_pages_of_ties_hold_each_document_once_in_the_order_of_adding(tmp_path):
    split = searcher_of(tmp_path / "index", ["tea"] * 9, ["tea"] * 9, ["tea"] * 7)
    compact(tmp_path / "index")
    for searcher in (split, Searcher(tmp_path / "index")):
        ids = [id for offset in (0, 10, 20, 30) for id in searcher.search("tea", offset=offset).ids]
        assert ids == [str(n) for n in range(25)]
