"""Seeded corpora and searches, skewed so as to reach every path of the engine."""

import itertools
import random
from dataclasses import replace

from tinysearch import (
    BM25,
    Analyzer,
    Bool,
    Boolean,
    Filter,
    Float,
    Fuzzy,
    IndexWriter,
    Integer,
    Keyword,
    Match,
    MatchAll,
    Phrase,
    Prefix,
    Range,
    Searcher,
    Text,
    TfIdf,
    Wildcard,
)

ENGLISH = Analyzer(synonyms=[["kettle", "red pot", "b-k"], ["pot", "kettle", "茶叶"]])
SCHEMA = {
    "body": Text(ENGLISH),
    "title": Text(ENGLISH, weight=2, b=0.4),
    "labels": Text(ENGLISH, positions=False, weight=0.5),
    "notes": Text(analyzer="plain"),
    "lead": Text("french", k1=0.5),
    "tag": Keyword(),
    "percent": Integer(),
    "price": Float(),
    "new": Boolean(),
}
TEXT_FIELDS = [name for name, field in SCHEMA.items() if isinstance(field, Text)]
REAL_WORDS = ["the", "running", "of", "kettles", "run", "kettle", "runs", "IT", "a", "café"]
REAL_WORDS += ["绿茶", "茶", "喝绿", "茶叶", "straße", "喝绿茶", "绿茶叶茶"]
COMPOUNDS = [
    "Wi-Fi",
    "red",
    "pot",
    "wifi",
    "fi",
    "wi",
    "wiFi_kettles",
    "of-the",
    "C++",
    "c",
    "bk",
    "sécurité",
]
COMPOUNDS += ["securite", "red.pot", "wi.fi-RedPot/runs_of.the.Kettle", "le", "b2-4k"]


def make_vocabulary():
    """Real words among short ones from a few letters, so that each has many prefixes and neighbours."""
    generator = random.Random(0)
    spellings = ("".join(generator.choices("bkmoжλ", k=generator.randint(1, 6))) for _ in range(2000))
    words = list(dict.fromkeys(spellings))
    for i, word in enumerate(REAL_WORDS):
        words.insert(i * i // 2, word)
    for i, word in enumerate(COMPOUNDS):
        words.insert(2 + 2 * i, word)
    return words


VOCABULARY = make_vocabulary()
ZIPF = list(itertools.accumulate(1 / rank**1.2 for rank in range(1, len(VOCABULARY) + 1)))


def random_documents(generator, count):
    """Runs of documents that differ in length, fields and a favourite word. Some are copies, which tie."""

    def text(length):
        words = generator.choices(VOCABULARY, cum_weights=ZIPF, k=length)
        if generator.random() < 0.3:
            words += [favourite] * generator.choices([1, 2, 9, 300], [600, 300, 100, 1])[0]
        return " ".join(words)

    documents = []
    while len(documents) < count:
        favourite, longest = generator.choice(VOCABULARY[:200]), generator.choice([2, 4, 8, 8, 30])
        shares = {name: generator.choice([0, 0.05, 0.6]) for name in TEXT_FIELDS} | {"body": 0.97}
        for _ in range(generator.randint(1, count // 10 + 1)):
            if documents and generator.random() < 0.05:
                documents.append(dict(generator.choice(documents)))
                continue
            document = {
                "tag": generator.choices(["common", "middling", "rare", ["rare", "common"]], [900, 97, 2, 1])[
                    0
                ],
                "percent": generator.randrange(100),
                "price": generator.choice([None, generator.randrange(4000) / 4]),
                "new": generator.random() < 0.5,
            }
            for name in (name for name in TEXT_FIELDS if generator.random() < shares[name]):
                if name == "body":
                    document[name] = text(
                        generator.randint(0, longest if generator.random() < 0.998 else 400)
                    )
                elif name == "title":
                    document[name] = text(generator.randint(1, 4))
                else:
                    document[name] = [text(generator.randint(0, 3)) for _ in range(generator.randint(1, 3))]
            documents.append(document)
    return [{**document, "id": f"d{number}"} for number, document in enumerate(documents[:count])]


def write_index(path, *commits):
    with IndexWriter(path, SCHEMA, merge_policy=None) as writer:
        for documents in commits:
            writer.add_many(documents)
            writer.commit()
    return Searcher(path)


def write_with_history(path, generator, documents, ends):
    """Index a segment up to each end, then delete and replace documents. Return the live ones, in order."""
    write_index(path, *(documents[start:end] for start, end in itertools.pairwise([0, *ends])))
    live = {document["id"]: document for document in documents}
    size, start = len(documents), generator.randrange(len(documents))
    scattered = generator.sample(documents[: ends[0]], ends[0] // 10)
    with IndexWriter(path, merge_policy=None) as writer:
        for document in scattered + documents[start : start + size // 30]:
            writer.delete(document["id"])
            live.pop(document["id"], None)
        for document in random_documents(generator, size // 50 + 1):
            document["id"] = generator.choice(documents[: ends[0]])["id"]
            writer.add(document)
            live.pop(document["id"], None)
            live[document["id"]] = document
    return list(live.values())


class Searches:
    """Draws queries and options. Phrases come from the documents, so that most of them occur."""

    def __init__(self, seed, documents):
        self.random, self.documents = random.Random(seed), documents

    def pick(self, *choices):
        return self.random.choice(choices)

    def word(self):
        if self.random.random() < 0.03:
            return "absent"
        return self.random.choice(VOCABULARY[: self.pick(5, 20, 60, 200, len(VOCABULARY))])

    def words(self, *counts):
        return " ".join(self.word() for _ in range(self.pick(*counts)))

    def boost(self):
        return self.pick(1, 1, 1, 1, 1, 0, 0.3, 7)

    def fields(self):
        names = self.random.sample(TEXT_FIELDS, self.pick(1, 2, 3))
        if names == ["labels"]:  # A phrase needs a field with positions.
            names.append("body")
        weights = {"lead": 0, **{name: self.pick(0.1, 1, 3) for name in names}}
        return self.pick(None, "body", ["body", "title", "labels"], names, weights)

    def settings(self):
        return {"boost": self.boost(), "fields": self.pick(None, None, None, self.fields())}

    def plain(self):
        return self.words(1, 2, 2, 3, 3, 4, 6, 9)

    def long(self):
        pasted = " ".join(COMPOUNDS * 8) if self.random.random() < 0.1 else ""
        return f"{self.words(14, 20, 30, 60)} {pasted}"

    def conjunction(self):
        return Match(self.words(1, 2, 2, 3, 4), "and", **self.settings())

    def minimum(self):
        return Match(
            self.words(2, 4, 7, 25), minimum_should_match=self.pick(1, 2, 2, 3, 5), **self.settings()
        )

    def phrase(self):
        words = self.random.choice(self.documents).get("body", "").split()
        start = self.random.randrange(len(words) + 1)
        words = words[max(0, start - self.pick(2, 2, 3, 5)) : start]
        if len(words) < 2 or self.random.random() < 0.2:
            words = self.words(1, 2, 3).split()
        return Phrase(" ".join(words), self.pick(0, 0, 0, 1, 2, 4), **self.settings())

    def prefix(self):
        text = self.word()[: self.pick(1, 2, 3, 6)]
        return Prefix(
            self.pick(text, text, text, "runnin", f"{self.word()} {text}", f"{self.word()}-{text}"),
            **self.settings(),
        )

    def fuzzy(self):
        letters = list(self.word())
        at = self.random.randrange(len(letters))
        letters[at : at + 2] = self.pick(letters[at : at + 2], letters[at : at + 2][::-1], "x", "λoé")
        text = "".join(letters) + self.pick("", "", "", " kettel")
        return Fuzzy(text, self.pick(0, 1, 2, 2, None), **self.settings())

    def typed(self):
        words = [self.pick(self.word, lambda: self.fuzzy().text)() for _ in range(self.pick(0, 1, 1, 2))]
        text = " ".join([*words, self.word()[: self.pick(1, 3, 5, 30)]]) + self.pick("", "", "", " ")
        typos, prefix = self.pick((True, True), (True, True), (True, False), (False, True))
        counting = self.pick(("or", 1), ("or", 2), ("and", 1), ("and", 1))
        return Match(text, *counting, typos=typos, prefix=prefix, **self.settings())

    def wildcard(self):
        letters = list(self.word())
        for _ in range(self.pick(1, 1, 2)):
            at = self.random.randrange(len(letters))
            letters[at : at + self.pick(0, 1, 1, 3)] = self.pick("*", "*", "?")
        letters += self.pick("", "", "", f"-{self.word()[:2]}*", f"-*-{self.word()}")
        return Wildcard("".join(letters), **self.settings())

    def condition(self):
        condition = self.pick(
            Filter("tag", self.pick("common", "middling", "rare", "nobody", ["rare", "middling"], [])),
            Filter("percent", Range(lt=self.pick(1, 10, 50, 90, 100))),
            Filter("price", self.pick(Range(), Range(gt=500, le=501), Range(ge=100))),
            Filter("new", True),
            Filter("id", [document["id"] for document in self.random.choices(self.documents, k=5)]),
        )
        return replace(condition, boost=self.pick(None, None, 0.5, 4))

    def everything(self):
        return MatchAll(boost=self.boost())

    def nested(self, depth=2):
        def clauses(*counts):
            kinds = [self.plain] * 6 + [self.conjunction, self.minimum, self.phrase, self.phrase, self.prefix]
            kinds += [self.fuzzy, self.wildcard, self.condition, self.condition, self.everything]
            kinds += [lambda: self.nested(depth - 1)] * (4 if depth else 0)
            return [self.pick(*kinds)() for _ in range(self.pick(*counts))]

        return Bool(
            must=clauses(0, 0, 1, 1, 2),
            should=clauses(0, 1, 2, 3),
            must_not=clauses(0, 0, 0, 1),
            filter=clauses(0, 0, 0, 1),
            minimum_should_match=self.pick(0, 0, 0, 0, 1, 2),
            boost=self.boost(),
        )

    def tree(self, depth=3):
        """Deep and thin, of common words, so that much of it matches and the passes have a choice."""
        if not depth or (depth < 3 and self.random.random() < 0.3):
            return self.pick(*[self.word] * 6, self.phrase, self.phrase, self.fuzzy, self.condition)()
        parts = {"must": [], "should": [], "must_not": [], "filter": []}
        occurs = self.pick(["should"], ["must"], ["must", "should"], ["should"] * 4 + list(parts))
        for _ in range(self.pick(2, 2, 3)):
            parts[self.pick(*occurs)].append(self.tree(depth - 1))
        return Bool(**parts, minimum_should_match=self.pick(0, 0, 0, 0, 0, 1, 2), boost=self.boost())

    def wide(self):
        """So many clauses of every kind that they are read side by side."""
        kinds = [self.word, self.conjunction, self.phrase, self.fuzzy, self.prefix, self.condition]
        kinds += [lambda: self.tree(1), lambda: self.tree(1)]
        should = [self.pick(*kinds)() for _ in range(self.pick(18, 24))]
        wide = Bool(should=should, minimum_should_match=self.pick(1, 1, 3))
        return self.pick(wide, wide, Bool(must=[wide, self.plain()]), Bool(should=[self.word(), wide]))

    def similarity(self):
        mode = self.pick("bm25f", "bm25f", "bm25f", "most_fields", "best_fields")
        k1, b = self.pick(0, 0.01, 0.9, 1.2, 2, 50), self.pick(0, 0.05, 0.4, 0.75, 0.99, 1)
        per_field = self.pick(
            {}, {}, {"title": {"b": 1}, "lead": {"k1": k1}}, {"body": {"k1": 0.3, "b": 0.2}}
        )
        bm25 = BM25(k1, b, mode, self.pick(False, False, True), per_field)
        return self.pick(None, bm25, bm25, bm25, bm25, TfIdf(self.pick("raw", "log"), mode))

    def filter(self):
        first, second = self.condition(), self.condition()
        both = {first.field: first.value, second.field: second.value}
        return self.pick(first, first, first, both, Bool(must_not=first), self.plain(), self.phrase())

    def options(self):
        filter = self.filter() if self.random.random() < 0.3 else None
        return {"similarity": self.similarity(), "fields": self.fields(), "filter": filter}


KINDS = ["plain", "long", "conjunction", "minimum", "phrase", "prefix", "fuzzy", "condition", "nested"]
KINDS += ["tree", "wide", "wildcard", "typed"]
