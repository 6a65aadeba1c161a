"""Small indexes to damage and interrupt, and what can be seen of them."""

import random
import shutil
from functools import partial
from pathlib import Path

from tinysearch import (
    IndexNotFoundError,
    IndexWriter,
    Keyword,
    MemoryDirectory,
    Phrase,
    Searcher,
    Text,
    check,
)
from tinysearch.segments.commit_point import open_newest
from tinysearch.sharding.root import open_commits
from tinysearch.sharding.routing import shard_of
from tinysearch.sharding.updates import updating
from tinysearch.store.locations import directory_at

FROZEN = Path(__file__).parents[1] / "format" / "frozen"
SCHEMA = {"title": Text(weight=2), "text": Text(), "tag": Keyword()}
WORDS = ["kettle", "lantern", "red", "blue", "tea", "jam", "bell", "rope", "the", "harbour"]
WORDS += ["teaBells", "red-tea", "café", "绿茶"]
QUERIES = [
    "kettle",
    "red tea bell",
    "the",
    Phrase("red tea"),
    "the tea-bell 绿茶",
    Phrase("teabell redtea", 2),
]


def document(id, version=0):
    draw = random.Random(f"{id} {version}")
    title, text = (" ".join(draw.choices(WORDS, k=draw.randint(1, most))) for most in (3, 12))
    return {"id": str(id), "title": title, "text": text, "tag": draw.choice("abc"), "version": version}


def build(path, *commits, **options):
    """Each commit is a list of ids to add; an id met before is replaced."""
    with IndexWriter(path, SCHEMA, **{"merge_policy": None, "threads": 1, **options}) as writer:
        for version, ids in enumerate(commits):
            writer.add_many(document(id, version) for id in ids)
            writer.commit()
    return path


def build_shards(path, *commits):
    for version, ids in enumerate(commits):
        with updating(path) as update:
            shares = ([document(id, version) for id in ids if shard_of(str(id), 2) == n] for n in range(2))
            changes = (partial(IndexWriter.add_many, documents=share) for share in shares)
            settings = {"schema": SCHEMA, "merge_policy": None, "threads": 1}
            update.publish([update.staging.revise(*pair, **settings) for pair in enumerate(changes)])
    return path


def files_in(path):
    files = (file for file in path.rglob("*") if file.name != "write.lock")
    return {file.relative_to(path): file.is_file() and file.read_bytes() for file in files}


def restore(original, path):
    shutil.rmtree(path, ignore_errors=True)
    if original:
        shutil.copytree(original, path)
    return path


def newest(path, previous=None):
    return open_newest(directory_at(path), previous)


def documents(path):
    """The live documents in order, or None if there is no commit."""
    try:
        segments = [segment for commit in open_commits(path) for segment in commit.segments]
        return [document for segment in segments for document in segment.documents()]
    except IndexNotFoundError:
        return None


def answers(searcher):
    """All that a user can learn from the index, in a form that compares exactly."""
    found = [searcher.search(query, k=1000) for query in QUERIES]
    found.append(searcher.search("kettle tea", k=3, filter={"tag": ["a", "b"]}))
    stored = list(searcher.documents())
    fetched = [searcher.get(document["id"]) for document in stored]
    return [(hits.ids, hits.scores.tolist()) for hits in found], stored, fetched, len(searcher)


def answers_at(path):
    with Searcher(path) as searcher:
        return answers(searcher)


def assert_sound(path):
    """The index passes its check, and answers as a fresh one of its documents does."""
    check(path)
    found, fresh = answers_at(path), MemoryDirectory()
    with IndexWriter(fresh, SCHEMA, threads=1) as writer:
        writer.add_many(found[1])
    assert found == answers_at(fresh)


def orphans(path):
    commits = open_commits(path)
    names = {
        name for place in (path, *(c.directory for c in commits)) for name in directory_at(place).names()
    }
    listed = {name for commit in commits for name in (*commit.manifest.files, Path(commit.path).name)}
    return names - listed - {"manifest", "shards", "write.lock"}
