"""The document sets that engines index, each derived deterministically from the corpus."""

import gzip
import random
import string
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from itertools import islice, repeat
from pathlib import Path
from typing import Any, Literal

import orjson

Document = dict[str, Any]

VERSION = 2  # Raise it when a dataset changes, or how a peer indexes one, so that nothing kept is used.
LONGEST_WORD = 40  # Past this, the engines' tokenizers differ: they drop, cut or keep the word.
READ_BUFFER = 1 << 20
TITLE_WORDS = 5
TITLE_WEIGHT = 2.0
NUMBERS = 1_000_000
TENANTS = 100
LABELS = 5000
WIDE_FIELDS = tuple(f"field{n}" for n in range(200))
SPARSE_FIELDS = 1000
PRODUCT_TYPES = {
    "brand": "keyword",
    "category": "keyword",
    "year": "integer",
    "price": "float",
    "stock": "boolean",
    "added": "date",
}
KEPT = (string.ascii_letters + string.digits).encode()
TO_WORDS = bytes(byte if byte in KEPT else ord(" ") for byte in range(256)).lower()
TO_CYRILLIC = str.maketrans(string.ascii_lowercase, "абцдефгхижклмнопщрстувшчыз")


def reduce(text: str) -> str:
    """Lower-case ASCII words between single spaces, which every engine splits into the same tokens."""
    words = text.encode().translate(TO_WORDS).decode().split()
    return " ".join([word for word in words if len(word) <= LONGEST_WORD])


def read_lines(path: Path) -> Iterator[bytes]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as lines:
        yield from (line for line in lines if not line.isspace())


def read_documents(path: str | Path) -> Iterator[Document]:
    with open(path, "rb", buffering=READ_BUFFER) as lines:
        yield from map(orjson.loads, lines)


def read_lists(path: str | Path) -> Iterator[list[Document]]:
    with open(path, "rb", buffering=READ_BUFFER) as lines:
        while block := lines.readlines(READ_BUFFER):
            yield orjson.loads(b"[%b]" % b",".join(block))


class Corpus:
    """A JSON Lines file of `text` and optional `title`, and the folder that keeps all that is made of it."""

    def __init__(self, source: Path, work: Path) -> None:
        self.source = source
        # Another corpus, or another version of this one, gets another folder.
        stamp = zlib.crc32(f"{source.resolve()} {source.stat().st_mtime_ns} {VERSION}".encode())
        self.folder = work.resolve() / f"{source.name.partition('.')[0]}-{stamp:08x}"
        self.folder.mkdir(parents=True, exist_ok=True)

    def file(self, dataset: str) -> Path:
        """The dataset as JSON Lines, written on first use. Ids count from 0 unless it gives its own."""
        path = self.folder / f"{dataset}.jsonl"
        if not path.exists():
            partial = path.with_suffix(".partial")
            with partial.open("wb") as out:
                for n, document in enumerate(DATASETS[dataset].documents(self)):
                    out.write(orjson.dumps({"id": str(n), **document}) + b"\n")
            partial.rename(path)
        return path

    def texts(self, count: int | None = None) -> Iterator[str]:
        return (document["text"] for document in islice(read_documents(self.file("plain")), count))

    @cached_property
    def size(self) -> int:
        with self.file("plain").open("rb") as lines:
            return sum(1 for _ in lines)


def raw(corpus: Corpus) -> Iterator[Document]:
    for record in map(orjson.loads, read_lines(corpus.source)):
        yield {"text": f"{record.get('title') or ''} {record['text']}".strip()}


def plain(corpus: Corpus) -> Iterator[Document]:
    return ({"text": reduce(document["text"])} for document in raw(corpus))


def titled(corpus: Corpus) -> Iterator[Document]:
    for words in map(str.split, corpus.texts()):
        yield {"title": " ".join(words[:TITLE_WORDS]), "text": " ".join(words[TITLE_WORDS:])}


def catalogue(corpus: Corpus) -> Iterator[Document]:
    """Each text with columns. A band has 0.1%, 10% or 89.9% of the documents; other values spread evenly."""
    rng = random.Random(0)
    for n, text in enumerate(corpus.texts()):
        number = zlib.crc32(str(n).encode()) % NUMBERS
        yield {
            "text": text,
            "number": number,
            "tag": f"tag{number // 1000 % 20}",
            "band": "rare" if number % 1000 == 0 else "some" if number % 1000 <= 100 else "most",
            "tenant": f"tenant{rng.randrange(TENANTS)}",
            "label": f"label{rng.randrange(LABELS)}",
        }


def replacements(corpus: Corpus) -> Iterator[Document]:
    """Another text for every tenth id."""
    return ({"id": str(10 * n), "text": text} for n, text in enumerate(corpus.texts(corpus.size // 10)))


def additions(corpus: Corpus) -> Iterator[Document]:
    return ({"id": str(corpus.size + n), "text": text} for n, text in enumerate(corpus.texts(1000)))


def feed(corpus: Corpus) -> Iterator[Document]:
    return ({"text": text} for text in corpus.texts(100_000))


def distinct(corpus: Corpus) -> Iterator[Document]:
    """A quarter of the texts, each with ten words found nowhere else."""
    for n, text in enumerate(corpus.texts(corpus.size // 4)):
        serials = (f"x{zlib.crc32(str(10 * n + i).encode()):08x}" for i in range(10))
        yield {"text": " ".join([text, *serials])}


def huge(corpus: Corpus) -> Iterator[Document]:
    texts = corpus.texts()
    return ({"text": " ".join(islice(texts, corpus.size // 64))} for _ in range(8))


def identical(corpus: Corpus) -> Iterator[Document]:
    return repeat({"text": "the same six words each time"}, corpus.size * 5 // 2)


def wide(corpus: Corpus) -> Iterator[Document]:
    """An eighth of the texts, each dealt into four of 200 fields."""
    for n, words in enumerate(map(str.split, corpus.texts(corpus.size // 8))):
        yield {WIDE_FIELDS[(n + 50 * part) % 200]: " ".join(words[part::4]) for part in range(4)}


def cyrillic(corpus: Corpus) -> Iterator[Document]:
    return ({"text": text.translate(TO_CYRILLIC)} for text in corpus.texts(corpus.size // 8))


def products(corpus: Corpus) -> Iterator[Document]:
    """A quarter of the texts, each with a title and six fields of metadata."""
    rng, start = random.Random(0), datetime(2020, 1, 1, tzinfo=UTC)
    for document in islice(raw(corpus), corpus.size // 4):
        yield {
            "title": " ".join(document["text"].split()[:TITLE_WORDS]),
            "text": document["text"],
            "brand": f"brand{rng.randrange(LABELS)}",
            "category": f"category{rng.randrange(20)}",
            "year": rng.randrange(1950, 2025),
            "price": rng.randrange(100_000) / 100,
            "stock": rng.random() < 0.8,
            "added": start + timedelta(seconds=rng.randrange(100_000_000)),
        }


def nested(corpus: Corpus) -> Iterator[Document]:
    """A quarter of the texts, each cut into a list of three objects, beside an object of metadata."""
    rng = random.Random(0)
    for document in islice(raw(corpus), corpus.size // 4):
        words = document["text"].split()
        step = len(words) // 3 + 1
        yield {
            "author": {"name": f"Author {rng.randrange(LABELS)}", "age": rng.randrange(18, 90)},
            "post": {"steps": [{"text": " ".join(words[n * step :][:step])} for n in range(3)]},
        }


def short(corpus: Corpus) -> Iterator[Document]:
    pieces = (
        words[n : n + 6] for words in map(str.split, corpus.texts()) for n in range(0, len(words) - 5, 6)
    )
    return ({"text": " ".join(piece)} for piece in islice(pieces, corpus.size * 5 // 2))


def sparse(corpus: Corpus) -> Iterator[Document]:
    return ({f"number{n % SPARSE_FIELDS}": n % 997} for n in range(corpus.size * 6 // 5))


@dataclass(frozen=True)
class Layout:
    """How a dataset is indexed. Text always has positions, and an id can always be looked up."""

    fields: Sequence[str] = ("text",)
    # "stemming" keeps every word. A language stands for what each engine offers for it by default.
    analysis: Literal["whitespace", "stemming", "english", "chinese"] = "whitespace"
    stored: bool = False
    columns: bool = False  # The catalogue's number, tag and band, and its tenant and label, never stored.
    types: Mapping[str, str] = field(default_factory=dict)  # Other fields to filter by, with their kinds.
    nested: bool = False  # The objects `author`, to search and filter by, and `post`, to search.


@dataclass(frozen=True)
class Dataset:
    documents: Callable[[Corpus], Iterator[Document]]
    layout: Layout = Layout()


DATASETS = {
    "raw": Dataset(raw, Layout(analysis="stemming", stored=True)),
    "english": Dataset(raw, Layout(analysis="english", stored=True)),
    "chinese": Dataset(raw, Layout(analysis="chinese")),
    "plain": Dataset(plain),
    "titled": Dataset(titled, Layout(fields=("title", "text"))),
    "catalogue": Dataset(catalogue, Layout(stored=True, columns=True)),
    "replacements": Dataset(replacements),
    "additions": Dataset(additions),
    "feed": Dataset(feed),
    "distinct": Dataset(distinct),
    "huge": Dataset(huge),
    "identical": Dataset(identical),
    "wide": Dataset(wide, Layout(fields=WIDE_FIELDS)),
    "cyrillic": Dataset(cyrillic),
    "cyrillic-stored": Dataset(cyrillic, Layout(analysis="stemming", stored=True)),
    "products": Dataset(products, Layout(("title", "text"), "stemming", stored=True, types=PRODUCT_TYPES)),
    "nested": Dataset(nested, Layout((), "stemming", stored=True, nested=True)),
    "short": Dataset(short, Layout(analysis="stemming", stored=True)),
    "sparse": Dataset(sparse, Layout((), "stemming", stored=True)),
}
