"""Searching on a cluster gives a single index's results."""

import pickle
import shutil

import pytest
from distributed import Event
from sharded_corpus import SCHEMA, SHARDS, die_once_after, single_index, skewed_documents, write_files

from tinysearch import (
    BM25,
    RM3,
    Bool,
    ClosedError,
    CorruptIndexError,
    Filter,
    Fuzzy,
    Match,
    MatchAll,
    Phrase,
    Prefix,
    QueryError,
    QueryTimeoutError,
    Range,
    Searcher,
    parse,
)
from tinysearch.distributed import ClusterSearcher, build

DOCUMENTS = skewed_documents(900)
DELETED = [document["id"] for document in DOCUMENTS[::9]]
QUERIES = [
    *("tea", "word3 word30 word60", "tea word26", "absent", ""),
    Match("tea word55", operator="and"),
    Phrase("tea word50"),
    Prefix("word2"),
    Fuzzy("word33"),
    Bool(must="tea", should="word27", must_not={"tag": "tag4"}),
    MatchAll(),
    Match("teas word5", "and", typos=True, prefix=True),
    Bool(must="tea", should=Filter("tag", "tag1", boost=2)),
    parse('word3* -word30~1 tea" price:<4 price:x', lenient=True),
]


def build_sharded(client, folder):
    build(folder / "sharded", write_files(folder, DOCUMENTS), shards=SHARDS, client=client, schema=SCHEMA)
    build(folder / "sharded", [], delete=DELETED, client=client)
    return folder / "sharded"


@pytest.fixture(scope="module")
def path(cluster, tmp_path_factory):
    return build_sharded(cluster, tmp_path_factory.mktemp("cluster"))


@pytest.fixture(scope="module")
def single(tmp_path_factory):
    return single_index(tmp_path_factory.mktemp("single"), DOCUMENTS, DELETED)


def described(results):
    return repr([(hits.ids, hits.scores.tolist(), hits.facets, hits.total) for hits in results])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 10**12, "similarity": BM25(k1=0.5, b=1)},
        {"k": 7, "offset": 30, "fields": {"text": 2}},
        {"filter": {"price": Range(lt=4)}, "facets": ["tag", "price"]},
        {"filter": Fuzzy("word33"), "k": 0, "facets": "tag"},
        {"sort": ["-tag", "price"], "k": 200, "offset": 5},
        {"collapse": "price", "offset": 2},
        {"sort": ["price", "-_score"], "facets": {"tag": 2, "price": [Range(ge=3), Range(lt=5)]}},
    ],
    ids=lambda options: "-".join(options),
)
def test_results_equal_a_single_indexs(client, path, single, options):
    expected = described(single.search_many(QUERIES, **options))
    with ClusterSearcher(path, client) as searcher:
        assert described(searcher.search_many(QUERIES, **options)) == expected
    assert described(Searcher(path).search_many(QUERIES, **options)) == expected


def test_counts_documents_and_snippets(client, path, single):
    with ClusterSearcher(path, client) as searcher:
        assert len(searcher) == searcher.count() == len(single)
        assert searcher.count(Fuzzy("word33"), filter={"tag": "tag1"}) == single.count(
            Fuzzy("word33"), filter={"tag": "tag1"}
        )
        for hit, expected in zip(searcher.search("tea word30"), single.search("tea word30"), strict=True):
            assert (hit.doc, hit.snippet()) == (expected.doc, expected.snippet())
        assert searcher.search("word30", feedback=RM3()) == single.search("word30", feedback=RM3())
        assert searcher.search(None, filter={"tag": "tag1"}) == single.search(None, filter={"tag": "tag1"})
        assert searcher.complete("word60 word5") == single.complete("word60 word5") != []
        assert searcher.correct("tae word30") == "tea word30"
        assert searcher.search_many([]) == []
        with pytest.raises(QueryError, match="no such field"):
            searcher.search("tea", filter={"yaer": 1})
    with pytest.raises(ClosedError):
        searcher.search("tea")


@pytest.mark.parametrize("step", ["statistics", "search_many"])
def test_a_worker_that_dies_in_a_search_changes_nothing(client, path, single, tmp_path, step):
    with ClusterSearcher(path, client) as searcher:
        client.run(die_once_after, Searcher, step, tmp_path / "died")
        assert described(searcher.search_many(QUERIES)) == described(single.search_many(QUERIES))
    assert (tmp_path / "died").exists()


def test_a_searcher_stays_at_its_commit_until_refreshed(client, single, tmp_path):
    path = build_sharded(client, tmp_path)
    with ClusterSearcher(path, client) as searcher:
        assert not searcher.refresh()
        unpickled = pickle.loads(pickle.dumps(searcher))
        build(path, write_files(tmp_path, [{"id": n, "text": "jam"} for n in range(1, 500)]), client=client)
        assert described(searcher.search_many(QUERIES)) == described(single.search_many(QUERIES))
        assert searcher.refresh() and unpickled.refresh()
        assert searcher.count("jam") == unpickled.count("jam") == 499


def test_a_shard_that_cannot_be_read_is_an_error(client, tmp_path):
    path = build_sharded(client, tmp_path)
    victim = next(path.glob("1-*/*.segment"))
    with victim.open("r+b") as file:
        file.write(bytes(victim.stat().st_size // 2))
    with pytest.raises(CorruptIndexError, match=victim.name), ClusterSearcher(path, client) as searcher:
        searcher.search_many(QUERIES)
    shutil.rmtree(victim.parent)
    with pytest.raises(CorruptIndexError, match="missing"):
        ClusterSearcher(path, client)


def test_a_timeout_covers_the_wait_for_busy_workers(cluster, path, single):
    with ClusterSearcher(path, cluster) as searcher:
        assert searcher.search("tea", timeout=60).ids == single.search("tea").ids
        release = Event(client=cluster)
        busy = [
            cluster.submit(Event.wait, release, pure=False, priority=9)
            for _ in range(sum(cluster.nthreads().values()))
        ]
        try:
            for call in (searcher.search, searcher.count):
                with pytest.raises(QueryTimeoutError):
                    call("tea", timeout=0.05)
        finally:
            release.set()
            cluster.gather(busy)
