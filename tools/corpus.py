"""Build the benchmark's corpus, or resample one to several times its size.

    python -m tools.corpus build FOLDER
    python -m tools.corpus resample FOLDER/corpus.jsonl larger.jsonl --times 10

`build` writes about 835,000 English passages (250 MB of JSON Lines) to FOLDER/corpus.jsonl, from the
dictionaries and manuals of Debian 12. Run `apt-get update` first; it takes about two minutes.
"""

import gzip
import html
import random
import re
import subprocess
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import click
import orjson

MIN_WORDS = 20
NEIGHBOURS = 1000
HTML_MANUALS = [
    "postgresql-doc-15",
    "openjdk-17-doc",
    "git-doc",
    "rust-doc",
    "sagemath-doc",
    "python-pandas-doc",
    "python-scipy-doc",
    "python-django-doc",
    "r-doc-html",
]
PATTERNS = {
    **dict.fromkeys(["dict-gcide", "dict-wn", "dict-foldoc", "dict-jargon"], "**/*.dz"),
    "linux-doc-6.1": "**/Documentation/**/*.gz",
    "python3.11-doc": "**/*.rst.txt",
    "perl-doc": "**/*.pod",
    **dict.fromkeys(HTML_MANUALS, "**/*.html"),
}


def unpack(package: str, folder: Path) -> Path:
    target = folder / package
    if not target.exists():
        subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
        subprocess.run(["dpkg-deb", "-x", next(folder.glob(f"{package}_*.deb")), target], check=True)
    return target


def paragraphs(path: Path) -> list[str]:
    data = path.read_bytes()
    text = (gzip.decompress(data) if path.suffix in (".gz", ".dz") else data).decode(errors="replace")
    if path.suffix == ".html":
        text = re.sub(r"</(p|div|li|dd|pre)>", "\n\n", re.sub(r"\s+", " ", text))
        text = html.unescape(re.sub(r"<[^>]*>", "", text))
    elif path.name.startswith("wn."):  # WordNet has no blank lines: split at entries and senses.
        text = re.sub(r"\n(?=\S)|\n(?= +(\w+ )?\d+: )", "\n\n", text)
    return re.split(r"\n\s*\n", text)


def passages(folder: Path) -> Iterator[str]:
    """Join each file's paragraphs, repeats left out, into passages of at least MIN_WORDS words."""
    seen: set[int] = set()
    for package, pattern in PATTERNS.items():
        root = unpack(package, folder)
        for path in sorted(root.glob(pattern)):
            if not path.is_file() or {"src", "_modules"} & set(path.relative_to(root).parts):
                continue
            passage: list[str] = []
            for paragraph in paragraphs(path):
                words = paragraph.split()
                if (key := hash(tuple(words))) not in seen:
                    seen.add(key)
                    passage += words
                if len(passage) >= MIN_WORDS:
                    yield " ".join(passage)
                    passage = []


def spliced(texts: Iterator[str], rng: random.Random) -> Iterator[str]:
    """Cut each text at the space after its middle, and shuffle the second halves among neighbours."""
    while block := list(islice(texts, NEIGHBOURS)):
        cuts = [(text, f"{text} ".index(" ", len(text) // 2)) for text in block]
        tails = [text[cut:] for text, cut in cuts]
        rng.shuffle(tails)
        yield from (text[:cut] + tail for (text, cut), tail in zip(cuts, tails, strict=True))


def read_texts(path: Path) -> Iterator[str]:
    with path.open("rb") as lines:
        yield from (orjson.loads(line)["text"] for line in lines)


def write_texts(path: Path, texts: Iterable[str]) -> None:
    with path.open("wb") as out:
        out.writelines(orjson.dumps({"id": str(n), "text": text}) + b"\n" for n, text in enumerate(texts))


@click.group()
def main() -> None:
    """Make corpora for the benchmark."""


@main.command()
@click.argument("folder", type=click.Path(file_okay=False, resolve_path=True, path_type=Path))
def build(folder: Path) -> None:
    """Write FOLDER/corpus.jsonl from Debian's dictionaries and manuals."""
    folder.mkdir(parents=True, exist_ok=True)
    write_texts(folder / "corpus.jsonl", passages(folder))


@main.command()
@click.argument("source", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("destination", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--times", default=10, show_default=True, type=click.IntRange(min=1))
def resample(source: Path, destination: Path, times: int) -> None:
    """Write a corpus several times the size of SOURCE.

    In each copy, a passage keeps its first half and takes the second half of a random passage in its block
    of 1,000. Every word becomes exactly that many times as frequent, and topics and most phrases survive,
    without the tied scores of plain repetition. The vocabulary does not grow, as a real corpus's would.
    """
    if destination.exists():
        raise click.ClickException(f"{destination} exists. Remove it or name another file.")
    rng = random.Random(0)
    write_texts(destination, (text for _ in range(times) for text in spliced(read_texts(source), rng)))


if __name__ == "__main__":
    main()
