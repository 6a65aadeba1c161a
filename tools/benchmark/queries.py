"""The query sets: read from files or drawn from the corpus, with others of the same kind to warm up on."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import orjson

from tools.benchmark.datasets import TO_CYRILLIC, Corpus, read_lines, reduce

SAMPLED_PASSAGES = 2000
COMMON_WORDS = 20


def read_queries(path: Path) -> list[str]:
    """Read JSON Lines (`query` or `text`), `id<TAB>text` or plain lines."""
    texts = []
    for line in read_lines(path):
        record = orjson.loads(line) if line.startswith(b"{") else {"text": line.decode().split("\t")[-1]}
        # The search benchmark game repeats each query in three syntaxes, of which "union" is the plain one.
        if "union" in record.get("tags", ["union"]):
            texts.append(reduce(record.get("query") or record["text"]))
    if not any(texts):
        raise ValueError(f"{path} holds no query with an ASCII word.")
    return list(dict.fromkeys(filter(None, texts)))


def longest_word(text: str) -> str:
    return max(text.split(), key=len)


def misspell(word: str) -> str:
    return word[: len(word) // 2] + "e" + word[len(word) // 2 + 1 :]


# Sets made by rewriting each keyword query.
REWRITES: dict[str, Callable[[str], str]] = {
    "prefixes": lambda text: longest_word(text)[:4],
    "typos": lambda text: misspell(longest_word(text)),
    "cyrillic": lambda text: text.translate(TO_CYRILLIC),
    "identical": lambda text: f"same words {longest_word(text)}",
}
# The least and most words in a query drawn from the corpus.
LENGTHS = {"keywords": (2, 3), "questions": (4, 10), "long": (30, 300), "small": (6, 20)}


@dataclass
class Queries:
    corpus: Corpus
    small: Corpus
    given: dict[str, list[str]]
    limit: int
    seed: int

    def timed(self, name: str) -> list[str]:
        if name in REWRITES:
            return list(map(REWRITES[name], self.timed("keywords")))
        if name == "common":
            return self.common[: COMMON_WORDS // 2]
        rng = random.Random(self.seed)
        if texts := self.given.get(name):
            return rng.sample(texts, min(len(texts), self.limit))
        return self.draw(name, rng)

    def warming(self, name: str) -> list[str]:
        """Queries that run the same code as the timed ones, and are none of them."""
        if name in REWRITES:
            texts = list(map(REWRITES[name], self.warming("keywords")))
        elif name == "common":
            texts = self.common
        else:
            rng = random.Random(f"warm {self.seed}")
            texts = self.draw(name, rng)
            # Real queries also hold words that are never found together, or never found at all.
            texts += [f"{text.rpartition(' ')[0]} {rng.choice(self.words)}".strip() for text in texts]
            texts += map(misspell, texts[: self.limit // 2])
            rng.shuffle(texts)
        timed = set(self.timed(name))
        return [text for text in texts if text not in timed] or ["warm up"]

    def draw(self, name: str, rng: random.Random) -> list[str]:
        """Runs of neighbouring words; keyword queries leave out the very common ones."""
        words = self.small_words if name == "small" else self.words
        if name == "keywords":
            common = set(self.common)
            words = [word for word in words if word not in common] or words
        starts = rng.choices(range(len(words)), k=self.limit)
        return [" ".join(words[start : start + rng.randint(*LENGTHS[name])]) for start in starts]

    @cached_property
    def words(self) -> list[str]:
        return sample_words(self.corpus)

    @cached_property
    def small_words(self) -> list[str]:
        return sample_words(self.small)

    @cached_property
    def common(self) -> list[str]:
        return [word for word, _ in Counter(self.words).most_common(COMMON_WORDS)]


def sample_words(corpus: Corpus) -> list[str]:
    """The words of passages spread evenly through the corpus."""
    path, words = corpus.file("plain"), []
    size = path.stat().st_size
    with path.open("rb") as lines:
        for offset in range(0, size, max(1, size // SAMPLED_PASSAGES)):
            if offset >= lines.tell():
                lines.seek(offset)
                if offset:
                    lines.readline()
                if line := lines.readline():
                    words += orjson.loads(line)["text"].split()
    return words
