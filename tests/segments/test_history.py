"""Whatever led to an index, it answers as a fresh one of its live documents does."""

import re
import shutil
import tempfile
from collections import Counter
from dataclasses import asdict
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule
from indexes import SCHEMA, answers, answers_at, document, orphans

import tinysearch
from tinysearch import (
    Analyzer,
    Float,
    IndexWriter,
    Keyword,
    MatchAll,
    MemoryDirectory,
    MergePolicy,
    QueryError,
    Range,
    Searcher,
    Text,
)

ids = st.integers(0, 15).map(str)
policies = st.sampled_from(
    [None, MergePolicy(2), MergePolicy(3, max_deleted=0), MergePolicy(4, max_deleted=1)]
)
options = st.fixed_dictionaries(
    {"merge_policy": policies, "threads": st.sampled_from([1, 2]), "memory_mb": st.sampled_from([0.01, 256])}
)
UNSTORED = {"shelf": Keyword(stored=False), "by.rate": Float(stored=False)}
extras = st.fixed_dictionaries(
    {},
    optional={
        "label": st.sampled_from(["Green-Tea", "jam", "tea " * 99]),  # The last is too long for a column.
        "shelf": st.lists(st.sampled_from("xy"), max_size=2),
        "by": st.fixed_dictionaries({"age": st.sampled_from([3, 4, "old"])}, optional={"rate": st.just(0.5)}),
    },
)


def column_answers(searcher):
    """What each column gives, or that it raises."""
    for name in ("label", "shelf", "by.age", "by.rate"):
        try:
            hits = searcher.search(MatchAll(), 99, sort=name, facets=[name])
            yield hits.ids, hits.facets, searcher.count(filter={name: Range()})
        except QueryError:
            yield None


def stored(document):
    kept = {name: value for name, value in document.items() if name != "shelf"}
    return kept | ({"by": {"age": kept["by"]["age"]}} if "by" in kept else {})


class InMemory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.path = self.new_place()
        self.writer = self.searcher = None
        self.live, self.version = {}, 0

    def new_place(self):
        return MemoryDirectory()

    def move_to(self, copy):
        self.path, self.searcher = copy, None

    @initialize(options=options)
    def open(self, options, analyzer="english"):
        schema = SCHEMA | {"title": Text(analyzer, weight=2), "text": Text(analyzer)}
        self.writer = IndexWriter(self.path, schema | UNSTORED, **options)
        self.counts = Counter()
        self.commit()

    @rule(ids=st.lists(ids, min_size=1, max_size=8), extra=extras, commit=st.booleans())
    def add_or_replace(self, ids, extra, commit):
        for id in ids:
            self.version += 1
            self.counts["replaced" if self.live.pop(id, None) else "added"] += 1
            self.live[id] = document(id, self.version) | extra
            self.writer.add(self.live[id])
        if commit:
            self.commit()

    @precondition(lambda self: self.live)
    @rule(place=st.integers(0, 15), changes=extras)
    def update(self, place, changes):
        id = list(self.live)[place % len(self.live)]
        self.writer.update(id, changes)
        held = self.live.pop(id)
        if "by" in changes:  # Its rate is not stored, and so stays unless it is given.
            changes = changes | {"by": held.get("by", {}) | changes["by"]}
        self.live[id] = held | changes
        self.counts["replaced"] += 1

    @rule(id=ids)
    def delete(self, id):
        self.counts["deleted"] += self.live.pop(id, None) is not None
        self.writer.delete(id)

    @rule(word=st.sampled_from(["kettle", "rope"]), tag=st.sampled_from("abc"))
    def delete_by_query(self, word, tag):
        doomed = [id for id, d in self.live.items() if d["tag"] == tag and word in d["title"] + d["text"]]
        assert self.writer.delete_by_query(word, filter={"tag": tag}) == len(doomed)
        self.counts["deleted"] += len(doomed)
        self.live = {id: d for id, d in self.live.items() if id not in doomed}

    @rule()
    def delete_by_compound(self):
        texts = {id: (d["title"], d["text"]) for id, d in self.live.items()}
        doomed = [id for id in texts if any(re.search("tea ?[bB]ell", text) for text in texts[id])]
        assert self.writer.delete_by_query("tea-bell") == len(doomed)
        self.counts["deleted"] += len(doomed)
        self.live = {id: d for id, d in self.live.items() if id not in doomed}

    @rule(options=options, stop_words=st.sampled_from([None, [], ["red"]]))
    def change_query_settings(self, options, stop_words):
        self.writer.close()
        self.open(options, Analyzer(stop_words=stop_words, synonyms=[["red", "blue jam", "cafe"]]))

    @rule()
    def commit(self):
        self.writer.commit()
        self.verify()

    @rule()
    def rollback(self):
        self.writer.rollback()
        self.live, self.counts = dict(self.committed[0]), Counter(self.committed[1])

    @rule(segments=st.integers(1, 3))
    def compact(self, segments):
        self.writer.compact(segments)
        self.verify()
        stats = tinysearch.check(self.path)
        assert len(stats.segments) <= segments and stats.deleted == 0

    @rule(options=options, copy=st.booleans())
    def reopen(self, options, copy):
        self.writer.close()
        assert not orphans(self.path)
        if copy:
            tinysearch.merge([self.path], copy := self.new_place())
            self.move_to(copy)
        tinysearch.check(self.path)
        self.open(options)

    def verify(self):
        self.committed = dict(self.live), Counter(self.counts)
        assert Counter(asdict(self.writer.counts)) == self.counts
        self.searcher = self.searcher or Searcher(self.path)
        self.searcher.refresh()
        with IndexWriter(fresh := MemoryDirectory(), self.writer.schema) as writer:
            writer.add_many(self.live.values())
        found = answers(self.searcher)
        assert found == answers_at(fresh)
        assert found[1] == list(map(stored, self.live.values()))
        assert list(column_answers(self.searcher)) == list(column_answers(Searcher(fresh)))

    def teardown(self):
        if self.writer:
            self.writer.close()


class OnDisk(InMemory):
    def __init__(self):
        self.folder = tempfile.mkdtemp()
        super().__init__()

    def new_place(self):
        return Path(tempfile.mkdtemp(dir=self.folder))

    def move_to(self, copy):
        """The searcher stays, and must follow its path to the copy."""
        shutil.rmtree(self.path)
        copy.rename(self.path)

    def teardown(self):
        super().teardown()
        shutil.rmtree(self.folder)


TestInMemory, TestOnDisk = InMemory.TestCase, OnDisk.TestCase
TestInMemory.settings = TestOnDisk.settings = settings(
    max_examples=25, stateful_step_count=30, deadline=None, derandomize=True, database=None
)
