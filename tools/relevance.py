"""Print the table of docs/relevance.md: each configuration's score on judged collections.

    python -m tools.relevance FOLDER [--measure MAP]

FOLDER holds a folder for each collection, with corpus.jsonl, queries.jsonl and qrels.tsv in BEIR's layout.
Any of the files may be compressed. A name that ends in a language's code, as xquad-de does, chooses the
analyzer, and puts the collection in a table of its own.
"""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

import click

from tinysearch import RM3, IndexWriter, Proximity, Searcher, Text, sources
from tinysearch.evaluation import evaluate, read_qrels, read_queries

TITLE = {"fields": {"title": 2, "text": 1}}
CONFIGURATIONS: dict[str, dict[str, Any]] = {
    "Defaults": {},
    "Title weight 2": TITLE,
    "Proximity": {"rescore": Proximity()},
    "Feedback": {"feedback": RM3()},
    "Recommended: all three": {**TITLE, "feedback": RM3(), "rescore": Proximity()},
}
# The default analyzer serves Chinese and Thai, which have no stemmer.
ANALYZERS = {"de": "german", "es": "spanish", "tr": "turkish", "th": "english", "zh": "english"}


def language_code(folder: Path) -> str:
    return folder.name.rpartition("-")[2]


def find(folder: Path, name: str) -> Path:
    for path in sorted(folder.glob(f"{name}*")):
        return path
    raise click.ClickException(f"{folder} has no {name}.")


def measure_collection(folder: Path, measure: str, configurations: Iterable[str]) -> dict[str, float]:
    queries, qrels = read_queries(find(folder, "queries.jsonl")), read_qrels(find(folder, "qrels.tsv"))
    text = Text(ANALYZERS.get(language_code(folder), "english"))
    with tempfile.TemporaryDirectory() as index:
        with IndexWriter(index, {"title": text, "text": text}) as writer:
            for document in sources.read(find(folder, "corpus.jsonl")):
                writer.add({name: document.get(name) for name in ("id", "title", "text")})
        with Searcher(index) as searcher:
            return {
                name: evaluate(searcher, queries, qrels, [measure], **CONFIGURATIONS[name]).means[measure]
                for name in configurations
            }


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--measure", default="nDCG@10", show_default=True)
def main(folder: Path, measure: str) -> None:
    collections = sorted({path.parent for path in folder.glob("*/corpus.jsonl*")})
    if not collections:
        raise click.ClickException(f"No folder in {folder} has a corpus.jsonl.")
    others = [collection for collection in collections if language_code(collection) in ANALYZERS]
    if english := [collection for collection in collections if collection not in others]:
        print_table(english, measure, list(CONFIGURATIONS))
    if others:
        print_table(others, measure, ["Defaults"])


def print_table(collections: list[Path], measure: str, configurations: list[str]) -> None:
    columns = [measure_collection(collection, measure, configurations) for collection in collections]
    click.echo(f"| {measure} | {' | '.join(collection.name for collection in collections)} | mean |")
    click.echo("|---|" + "--:|" * (len(collections) + 1))
    for name in configurations:
        scores = [column[name] for column in columns]
        click.echo(f"| {name} | {' | '.join(f'{score:.4f}' for score in [*scores, fmean(scores)])} |")


if __name__ == "__main__":
    main()
