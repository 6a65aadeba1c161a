"""A random catalogue with every kind of column, indexed with and without a history."""

import random
from datetime import UTC, datetime, timedelta

from tinysearch import Boolean, Date, Float, IndexWriter, Integer, Keyword, Searcher, Text, compact

SCHEMA = {
    "text": Text(),
    "tag": Keyword(),
    "tags": Keyword(),
    "year": Integer(),
    "price": Float(),
    "new": Boolean(),
    "seen": Date(),
    "late": Integer(),
}
COLUMNS = [name for name in SCHEMA if name != "text"]
SHARES = {"common": 0.9, "middling": 0.2, "rare": 0.005}  # Of the documents that hold each word.


def values_of(document, name):
    value = document.get(name, [])
    return value if isinstance(value, list) else [value]


def random_document(generator, number):
    words = [word for word, share in SHARES.items() if generator.random() < share]
    columns = {
        "tag": generator.choice(["tea", "Tea", "", "jam", "茶", "é"]),
        "tags": [f"t{generator.randrange(1500)}" for _ in range(generator.randrange(4))],
        "year": generator.choice([-(2**63), 2**63 - 1, *[generator.randrange(1700, 2100)] * 50]),
        "price": [generator.randrange(-20, 20) / 4 for _ in range(generator.randrange(1, 3))],
        "new": generator.random() < 0.3,
        "seen": datetime(2021, 1, 1, tzinfo=UTC) + timedelta(hours=generator.randrange(3000)),
    }
    if number > 4900:
        columns["late"] = number
    text = " ".join(words + ["filler"] * generator.randrange(5))
    return {"id": str(number), "text": text} | {k: v for k, v in columns.items() if generator.random() < 0.85}


def build_catalogue(path, compacted):
    """A searcher over skewed segments with deletes (or their compaction), and its live documents in order."""
    generator = random.Random(7)
    documents = [random_document(generator, number) for number in range(5000)]
    with IndexWriter(path, SCHEMA, merge_policy=None) as writer:
        for start, end in ((0, 4500), (4500, 4501), (4501, 4565), (4565, 5000)):
            writer.add_many(documents[start:end])
            writer.commit()
        for document in documents[::7]:
            writer.delete(document["id"])
    del documents[::7]
    if compacted:
        compact(path)
    return Searcher(path), documents


def index_of(path, *commits, schema=None):
    """A searcher over a segment for each list of documents. They are numbered, and all say "tea"."""
    with IndexWriter(path, schema, merge_policy=None) as writer:
        first = 0
        for documents in commits:
            writer.add_many(
                {"id": n, "text": "tea", **document} for n, document in enumerate(documents, first)
            )
            writer.commit()
            first += len(documents)
    return Searcher(path)
