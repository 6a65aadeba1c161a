"""Nested fields and inferred keywords give the oracle's answers on one index, on several and on shards."""

import random

import dask.bag
import numpy as np
import pytest
from oracle import Oracle, matched

from tinysearch import IndexWriter, MemoryDirectory, Phrase, QueryError, Range, Searcher
from tinysearch.distributed import ClusterSearcher, build

WORDS = ["red", "tea", "kettle", "jam", "bell", "rope"]


def documents():
    """Each as it is given, and by its fields."""
    draw = random.Random(0)
    for id in map(str, range(300)):
        steps = [" ".join(draw.choices(WORDS, k=draw.choice([2, 30]))) for _ in range(draw.randrange(3))]
        name, age = draw.choice(["Red Amy", "Zed", "red"]), draw.randrange(5)
        given = {"id": id, "by": {"name": name, "age": age}, "steps": [{"text": text} for text in steps]}
        fields = {"id": id, "by.name": name, "by.age": age, "steps.text": steps}
        if id in ("0", "200"):
            given["by"]["rank"] = 1 if id == "0" else "red rope"
            fields |= {"*.*": "red rope"} if id == "200" else {}
        yield given, fields


def several(given, *_):
    directories = [MemoryDirectory(), MemoryDirectory()]
    for directory, part in zip(directories, (given[:250], given[250:]), strict=True):
        with IndexWriter(directory) as writer:
            writer.add_many(part)
    return Searcher(directories)


def shards(given, path, client):
    build(path, dask.bag.from_sequence(given, npartitions=2), shards=3, client=client)
    return ClusterSearcher(path, client)


@pytest.mark.parametrize("way", [lambda given, *_: Searcher.of(given), several, shards])
def test_answers_are_the_oracles(way, tmp_path, client):
    given, fields = map(list, zip(*documents(), strict=True))
    searcher = way(given, tmp_path / "index", client)
    oracle = Oracle(searcher.schema, fields)
    filters = [
        None,
        {"by.name": "red"},
        {"by.age": Range(ge=3)},
        {"steps.text": fields[2]["steps.text"] + ["x"]},
    ]
    for query, filter in zip(["red rope", Phrase("red tea"), "amy jam", {}], filters, strict=True):
        expected = oracle.scores(query, filter=filter)
        hits = searcher.search(query, 999, filter=filter, facets=["by.name"])
        assert sorted(map(int, hits.ids)) == np.flatnonzero(matched(expected)).tolist() != []
        np.testing.assert_allclose(hits.scores, expected[list(map(int, hits.ids))], rtol=1e-5)
        assert hits.facets["by.name"] == oracle.facets(expected, "by.name")
    with pytest.raises(QueryError, match="'200'"):
        searcher.count(filter={"by.rank": 1})
