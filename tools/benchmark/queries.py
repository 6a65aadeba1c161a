"""The query sets: read from files or drawn from the corpus, with others of the same kind to warm up on."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

import orjson

from tools.benchmark import shapes
from tools.benchmark.datasets import LABELS, NUMBERS, TENANTS, TO_CYRILLIC, Corpus, read_lines, reduce

SAMPLED_PASSAGES = 2000
COMMON_WORDS = 20
QUERIES_A_TREE = 5
LEAST_LETTERS = 5
CHINESE_CLAUSE = re.compile(r"\b[一-鿿]{4,12}\b")


def read_queries(path: Path) -> list[str]:
    """Read JSON Lines (`query` or `text`), `id<TAB>text` or plain lines."""
    texts = []
    for line in read_lines(path):
        record = orjson.loads(line) if line.startswith(b"{") else {"text": line.decode().split("\t")[-1]}
        # The search benchmark game repeats each query in three syntaxes, of which "union" is the plain one.
        if "union" in record.get("tags", ["union"]):
            texts.append(record.get("query") or record["text"])
    if not any(map(reduce, texts)):
        raise ValueError(f"{path} holds no query with an ASCII word.")
    return list({reduce(text): text for text in texts if reduce(text)}.values())


def longest_word(text: str) -> str:
    return max(text.split(), key=len)


def misspell(word: str) -> str:
    return word[: len(word) // 2] + "e" + word[len(word) // 2 + 1 :]


def exclude_last(text: str) -> str:
    return " -".join(text.rsplit(" ", 1))


def some(stem: str, count: int, among: int, rng: Random) -> str:
    return " ".join(f"{stem}{n}" for n in rng.sample(range(among), min(count, among)))


# Sets made from the longest word of each keyword query, if it has enough letters.
WORD_REWRITES: dict[str, Callable[[str], str]] = {
    "prefixes": lambda word: word[:4],
    "endings": lambda word: f"*{word[-5:]}",
    "patterns": lambda word: f"{word[:2]}?{word[3]}*{word[-1]}",
    "typos": misspell,
}
# Sets made by rewriting each keyword query.
REWRITES: dict[str, Callable[[str], str]] = {
    "fuzzy keywords": lambda text: " ".join(f"{word}~1" for word in text.split()),
    "excluding keywords": exclude_last,
    "cyrillic": lambda text: text.translate(TO_CYRILLIC),
    "identical": lambda text: f"same words {longest_word(text)}",
}
# Sets in which a tab and a filter's values follow each keyword query. Each is given the number of documents.
FILTERS: dict[str, Callable[[Random, int], str]] = {
    "rare band": lambda rng, size: "rare",
    "some band": lambda rng, size: "some",
    "most band": lambda rng, size: "most",
    "one range": lambda rng, size: f"0 {NUMBERS // 10}",
    "ranges": lambda rng, size: f"{(low := rng.randrange(NUMBERS * 9 // 10))} {low + NUMBERS // 10}",
    "tenants": lambda rng, size: some("tenant", 1, TENANTS, rng),
    "labels": lambda rng, size: some("label", 200, LABELS, rng),
    "ids": lambda rng, size: some("", 10_000, size, rng),
}
# The least and most words in a query drawn from the corpus.
LENGTHS = {
    "keywords": (2, 3),
    "questions": (4, 10),
    "raw questions": (4, 10),
    "long": (30, 300),
    "small": (6, 20),
}


@dataclass
class Queries:
    corpora: dict[str, Corpus]
    given: dict[str, list[str]]
    limit: int
    seed: int
    tree_seed: int

    def timed(self, name: str, limit: int | None = None) -> list[str]:
        return self.make(name, limit, warming=False)

    def warming(self, name: str, limit: int | None = None) -> list[str]:
        """Queries that run the same code as the timed ones, and are none of them."""
        timed = set(self.timed(name, limit))
        return [text for text in self.make(name, limit, warming=True) if text not in timed]

    def make(self, name: str, limit: int | None, warming: bool) -> list[str]:
        seed = self.tree_seed if name == "trees" else self.seed
        rng = Random(f"warm {seed}" if warming else seed)
        if name in WORD_REWRITES:
            words = map(longest_word, self.make("keywords", None, warming))
            texts = [WORD_REWRITES[name](word) for word in words if len(word) >= LEAST_LETTERS]
        elif name in REWRITES:
            texts = list(map(REWRITES[name], self.make("keywords", limit, warming)))
        elif name in FILTERS:
            size = self.corpora["large"].size
            texts = [f"{text}\t{FILTERS[name](rng, size)}" for text in self.make("keywords", limit, warming)]
        elif name in shapes.SHAPES:
            texts = [shapes.fill(name, self.words, rng) for _ in range(self.limit)]
        elif name == "trees":
            trees = [shapes.random_shape(rng) for _ in range(-(-self.limit // QUERIES_A_TREE))]
            texts = [shapes.fill(tree, self.words, rng) for tree in trees for _ in range(QUERIES_A_TREE)]
        elif name == "chinese":
            texts = rng.choices(self.chinese_clauses, k=self.limit)
        elif name == "common":
            texts = self.common[COMMON_WORDS // 2 :] if warming else self.common[: COMMON_WORDS // 2]
        elif name == "raw questions":
            texts = self.plain(name, rng, warming)
        else:
            texts = list(map(reduce, self.plain(name, rng, warming)))
        return texts[:limit]

    def plain(self, name: str, rng: Random, warming: bool) -> list[str]:
        if not warming:
            given = self.given.get(name.removeprefix("raw "))
            return rng.sample(given, min(len(given), self.limit)) if given else self.draw(name, rng)
        texts = self.draw(name, rng)
        # Real queries also hold words that are never found together, or never found at all.
        texts += [f"{text.rpartition(' ')[0]} {rng.choice(self.words)}".strip() for text in texts]
        texts += map(misspell, texts[: self.limit // 2])
        rng.shuffle(texts)
        return texts

    def draw(self, name: str, rng: Random) -> list[str]:
        """Runs of neighbouring words; keyword queries leave out the very common ones."""
        words = (
            self.small_words if name == "small" else self.raw_words if name == "raw questions" else self.words
        )
        if name == "keywords":
            common = set(self.common)
            words = [word for word in words if word not in common] or words
        starts = rng.choices(range(len(words)), k=self.limit)
        return [" ".join(words[start : start + rng.randint(*LENGTHS[name])]) for start in starts]

    @cached_property
    def words(self) -> list[str]:
        return " ".join(sample(self.corpora["large"].file("plain"))).split()

    @cached_property
    def raw_words(self) -> list[str]:
        return " ".join(sample(self.corpora["large"].file("english"))).split()

    @cached_property
    def small_words(self) -> list[str]:
        return " ".join(sample(self.corpora["small"].file("plain"))).split()

    @cached_property
    def chinese_clauses(self) -> list[str]:
        """Whole runs of characters between punctuation, as a line of a poem is."""
        return CHINESE_CLAUSE.findall(" ".join(sample(self.corpora["chinese"].file("chinese"))))

    @cached_property
    def common(self) -> list[str]:
        return [word for word, _ in Counter(self.words).most_common(COMMON_WORDS)]


def sample(path: Path) -> Iterator[str]:
    """Passages spread evenly through a dataset."""
    size = path.stat().st_size
    with path.open("rb") as lines:
        for offset in range(0, size, max(1, size // SAMPLED_PASSAGES)):
            if offset >= lines.tell():
                lines.seek(offset)
                if offset:
                    lines.readline()
                if line := lines.readline():
                    yield orjson.loads(line)["text"]
