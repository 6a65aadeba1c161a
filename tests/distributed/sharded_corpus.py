"""Documents whose shards differ sharply, and the ways to compare and disturb a sharded index."""

import json
import os
import random
from pathlib import Path

from tinysearch import IndexWriter, Keyword, Searcher
from tinysearch.sharding.routing import shard_of

SHARDS = 3
SCHEMA = {"tag": Keyword()}


def skewed_documents(count, seed=0):
    """Each shard has its own favourite words and its own lengths. Some ids come twice."""
    generator = random.Random(seed)
    documents = []
    for _ in range(count):
        id = str(generator.randrange(3 * count))
        shard = shard_of(id, SHARDS)
        words = [f"word{int(generator.expovariate(0.1)) + 25 * shard}" for _ in range(3 * 5**shard)]
        document = {"id": id, "text": " ".join(["tea"] * generator.randrange(3) + words)}
        document["tag"] = [f"tag{shard}", f"tag{generator.randrange(5)}"]
        if shard:
            document["price"] = generator.randrange(20) / 2 if shard == 1 else generator.randrange(10)
        documents.append(document)
    return documents


def write_files(folder, *parts):
    folder.mkdir(exist_ok=True)
    paths = [folder / f"part{number}.jsonl" for number in range(len(parts))]
    for path, documents in zip(paths, parts, strict=True):
        path.write_text("".join(json.dumps(document) + "\n" for document in documents))
    return paths


def single_index(path, documents, deleted=()):
    """One index of the same documents, added shard by shard, so that even its ties fall alike."""
    with IndexWriter(path, SCHEMA) as writer:
        writer.add_many(sorted(documents, key=lambda document: shard_of(document["id"], SHARDS)))
        for id in deleted:
            writer.delete(id)
    return Searcher(path)


def contents(path):
    with Searcher(path) as searcher:
        return list(searcher.documents())


def files_in(path):
    return sorted(str(file) for file in Path(path).rglob("*"))


def die_once_after(owner, method, marker):
    """Run on the workers: the first process to get through this method ends on the spot."""
    original = getattr(owner, method)

    def dying(*arguments, **keywords):
        result = original(*arguments, **keywords)
        try:
            Path(marker).touch(exist_ok=False)
        except FileExistsError:
            return result
        os._exit(1)

    setattr(owner, method, dying)
