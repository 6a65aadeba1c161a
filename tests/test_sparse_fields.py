"""A field that few documents hold costs what it holds, and answers as any other."""

import random
from collections import Counter

import pytest

import tinysearch
from tinysearch import IndexWriter, MatchAll, MemoryDirectory, Phrase, Range, Searcher, Text
from tinysearch.codec import sparse

WORDS = ["red", "tea", "kettle", "jam", "bell"]


def documents():
    draw = random.Random(0)
    for id in range(3000):
        document = {"id": str(id), "text": " ".join(draw.choices(WORDS, k=3))}
        if draw.random() < 0.02 or 1000 <= id < 1060:  # Scattered, and in a clump.
            document["note"] = " ".join(draw.choices([*WORDS, "-"], k=draw.choice([1, 4, 300])))
            document["size"] = draw.randrange(9)
            document["sizes"] = [draw.randrange(9) for _ in range(3)]
        yield document


def answers(searcher):
    queries = ["red tea", Phrase("red tea"), "jam"]
    found = [searcher.search(query, 50, fields=fields) for query in queries for fields in (None, "note")]
    for name in ("size", "sizes"):
        found += [searcher.search("jam", 50, filter={name: wanted}) for wanted in (3, [1, 5], Range(ge=1))]
        found += [
            searcher.search(query, 200, sort=f"-{name}", facets=[name]) for query in ("jam", MatchAll())
        ]
    explained = searcher.explain("jam", found[5].ids[0])
    return [(hits.ids, hits.scores.tolist(), hits.facets) for hits in found], str(explained)


@pytest.mark.parametrize("commits", [1, 30])
def test_sparse_fields_answer_as_dense_ones_do(commits, monkeypatch):
    live = [document for document in documents() if int(document["id"]) % 7]
    with IndexWriter(directory := MemoryDirectory(), threads=1, merge_policy=None) as writer:
        for added, document in enumerate(documents(), 1):
            writer.add(document)
            if added % (3000 // commits) == 0:
                writer.commit()
        for id in range(0, 3000, 7):
            writer.delete(id)
    found = [answers(Searcher(directory))]
    tinysearch.check(directory)
    tinysearch.compact(directory)
    tinysearch.check(directory)
    searcher = Searcher(directory)
    found.append(answers(searcher))
    [segment] = searcher.reader.segments
    assert segment.text.norms("note").docs is not None and "ordinals" not in segment.columns.layouts["size"]
    sizes = Counter(size for document in live for size in set(document.get("sizes", ())))
    assert searcher.search(MatchAll(), facets=["sizes"]).facets["sizes"] == sizes

    monkeypatch.setattr(sparse, "SPARSE", 1 << 30)
    with IndexWriter(dense := MemoryDirectory(), threads=1) as writer:
        writer.add_many(live)
    assert found == [answers(Searcher(dense))] * 2


def test_each_value_of_many_sparse_fields_takes_a_few_bytes():
    schema = {f"note{n}": Text() for n in range(100)}
    with IndexWriter(directory := MemoryDirectory(), schema, threads=1) as writer:
        for half in (0, 1):
            ids = range(half, 20_000, 2)
            writer.add_many({"id": id, f"size{id % 100}": id % 7, f"note{id % 100}": "tea"} for id in ids)
            writer.commit()
    for _ in range(2):
        parts = tinysearch.stats(directory).parts
        assert parts["columns"] < 4 * 20_000 and parts["norms"] < 6 * 20_000
        tinysearch.compact(directory)
