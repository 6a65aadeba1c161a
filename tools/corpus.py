"""Build the benchmark's corpora from packages of Debian 12, or resample one to several times its size.

    python -m tools.corpus build FOLDER [corpus|linux|chinese]...
    python -m tools.corpus resample FOLDER/corpus.jsonl larger.jsonl --times 10

Run `apt-get update` first. Each corpus takes a minute or two.
"""

import gzip
import html
import random
import re
import subprocess
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, repeat
from pathlib import Path

import click
import orjson

MIN_WORDS = 20
NEIGHBOURS = 1000
LINUX_PASSAGES = 836_000
LINUX_FILE_BYTES = 200_000  # Larger files are mostly generated tables of registers.
CHINESE_PASSAGES = 300_000
MIN_CHARACTERS = 30
HAN = re.compile("[一-鿿]")
BREAK = re.compile(r"[ ，。；]|\Z")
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
ENGLISH = {
    **dict.fromkeys(["dict-gcide", "dict-wn", "dict-foldoc", "dict-jargon"], "**/*.dz"),
    "linux-doc-6.1": "**/Documentation/**/*.gz",
    "python3.11-doc": "**/*.rst.txt",
    "perl-doc": "**/*.pod",
    **dict.fromkeys(HTML_MANUALS, "**/*.html"),
}
CHINESE_MANUALS = [
    "debian-edu-doc",
    "debian-faq",
    "debian-reference",
    "gimp-help",
    "libreoffice-help",
    "maint-guide",
]
CHINESE = {
    **{f"{manual}-zh-cn": "**/*.html" for manual in CHINESE_MANUALS},
    "manpages-zh": "**/zh_CN/**/*.gz",
    "fortunes-zh": "**/fortunes/*[0e]",  # The texts "chinese", "song100" and "tang300", not their indexes.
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
    elif path.parent.name == "fortunes":  # Drop the colours, and split between fortunes.
        text = re.sub(r"\x1b\[[\d;]*m", "", text).replace("\n%\n", "\n\n")
    elif path.parent.parent.name == "zh_CN":  # A manual page: drop the escapes, and split at requests.
        text = re.sub(r"(?m)^\.\S*", "\n", re.sub(r"\\[f*]?\(..|\\f.|\\", "", text))
    return re.split(r"\n\s*\n", text)


def files(folder: Path, patterns: dict[str, str]) -> Iterator[Path]:
    for package, pattern in patterns.items():
        root = unpack(package, folder)
        for path in sorted(root.glob(pattern)):
            if path.is_file() and not {"src", "_modules"} & set(path.relative_to(root).parts):
                yield path


def passages(texts: Iterable[Iterable[str]], enough: Callable[[list[str]], bool]) -> Iterator[str]:
    """Join each text's paragraphs, repeats left out, into passages that have enough words."""
    seen: set[int] = set()
    for text in texts:
        passage: list[str] = []
        for words in map(str.split, text):
            if (key := hash(tuple(words))) not in seen:
                seen.add(key)
                passage += words
            if enough(passage):
                yield " ".join(passage)
                passage = []


def english(folder: Path) -> Iterator[str]:
    """About 835,000 passages (250 MB) of dictionaries and manuals."""
    return passages(map(paragraphs, files(folder, ENGLISH)), lambda words: len(words) >= MIN_WORDS)


def linux(folder: Path) -> Iterator[str]:
    """As many blocks of C, from files of the kernel picked at random."""
    root = unpack("linux-source-6.1", folder)
    subprocess.run(["tar", "-xf", next(root.glob("usr/src/linux-source-*.tar.xz")), "-C", root], check=True)
    paths = [path for path in sorted(root.glob("**/*.[ch]")) if path.stat().st_size <= LINUX_FILE_BYTES]
    random.Random(0).shuffle(paths)
    return islice(passages(map(paragraphs, paths), lambda words: len(words) >= MIN_WORDS), LINUX_PASSAGES)


def chinese(folder: Path) -> Iterator[str]:
    """The Chinese paragraphs of translated manuals, poems and sayings, resampled tenfold to 300,000."""

    def translated(paragraph: str) -> bool:
        return 2 * len(HAN.findall(paragraph)) > len("".join(paragraph.split()))

    texts = (filter(translated, paragraphs(path)) for path in files(folder, CHINESE))
    real = list(passages(texts, lambda words: sum(map(len, words)) >= MIN_CHARACTERS))
    rng = random.Random(0)
    return islice(chain.from_iterable(spliced(iter(copy), rng) for copy in repeat(real)), CHINESE_PASSAGES)


CORPORA = {"corpus": english, "linux": linux, "chinese": chinese}


def spliced(texts: Iterator[str], rng: random.Random) -> Iterator[str]:
    """Cut each text at the break after its middle, and shuffle the second halves among neighbours."""
    while block := list(islice(texts, NEIGHBOURS)):
        cuts = [(text, next(BREAK.finditer(text, len(text) // 2)).start()) for text in block]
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
@click.argument("names", nargs=-1, type=click.Choice(list(CORPORA)))
def build(folder: Path, names: tuple[str, ...]) -> None:
    """Write FOLDER/NAME.jsonl for each name, or for all: English prose, C source and Chinese text."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in names or CORPORA:
        write_texts(folder / f"{name}.jsonl", CORPORA[name](folder))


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
