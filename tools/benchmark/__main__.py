"""The benchmark's command line."""

import random
import re
import shutil
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import click
import orjson

from tools.benchmark import cases, report, searching, shards, startup, writing
from tools.benchmark.bench import Bench
from tools.benchmark.datasets import Corpus, read_lines
from tools.benchmark.engines import OURS, PEERS
from tools.benchmark.process import EngineError, command
from tools.benchmark.queries import Queries, read_queries
from tools.benchmark.report import Row

SMALL_DOCUMENTS = 5000
FILE = click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path)
FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)
SUITES: dict[str, Callable[[Bench], Iterator[Row]]] = {
    **{name: partial(searching.search_rows, cases=rows) for name, rows in cases.SUITES.items()},
    "odd-indexing": writing.odd_indexing,
    "indexing": writing.indexing,
    "documents": writing.documents,
    "updates": writing.updates,
    "startup": startup.startup,
    "folder": startup.folder,
    "cold": startup.cold,
    "shards": shards.shards,
}


def names(known: list[str]) -> Callable[[click.Context, click.Parameter, str | None], list[str]]:
    """An option's callback that reads a comma-separated choice; the default is all of them."""
    choice = click.Choice(known)
    return lambda context, option, text: (
        [choice(name, option, context) for name in text.split(",")] if text else known
    )


def opening(corpus: Corpus) -> Path:
    """A small corpus made of the large one's first documents."""
    path = corpus.folder / "opening.jsonl"
    if not path.exists():
        path.write_bytes(b"".join(islice(read_lines(corpus.source), SMALL_DOCUMENTS)))
    return path


@click.command(context_settings={"show_default": True})
@click.argument("corpus", type=FILE)
@click.option(
    "--work", type=FOLDER, required=True, help="Keeps prepared documents, indexes and logs for later runs."
)
@click.option("--keywords", type=FILE, help="Keyword queries: JSON Lines, id<TAB>text, or one a line.")
@click.option("--questions", type=FILE, help="Questions, likewise.")
@click.option(
    "--small", type=FILE, help="The small corpus, such as SciFact.  [default: the first 5,000 documents]"
)
@click.option("--small-queries", type=FILE, help="Queries for the small corpus.")
@click.option("--chinese", type=FILE, help="A corpus of Chinese text.")
@click.option("--folder", type=FOLDER, help="A tree of files to index, such as Debian's linux-source.")
@click.option("--code", type=FILE, help="A corpus of source code.")
@click.option("--suite", "suites", callback=names(list(SUITES)), help=f"Some of: {', '.join(SUITES)}.")
@click.option(
    "--rows", type=re.compile, default="", help="Run only the rows whose name this pattern is found in."
)
@click.option("--engines", callback=names([OURS, *PEERS]), help=f"Some of: {', '.join([OURS, *PEERS])}.")
@click.option("--lucene-jar", type=FILE, envvar="LUCENE_JAR", help="Anserini's fat jar, which holds Lucene.")
@click.option("--rebuild", is_flag=True, help="Build tinysearch's indexes anew, as a change of format does.")
@click.option(
    "--passes", type=click.IntRange(min=1), default=3, help="Passes over each set; quick rows take more."
)
@click.option("--limit", type=click.IntRange(min=1), default=300, help="The most queries in a set.")
@click.option("--seed", type=int, help="Picks the queries.  [default: 0, and a fresh one for random trees]")
@click.option("--out", type=FOLDER, help="Where results.md, .json and .svg go.  [default: the work folder]")
def main(
    corpus: Path,
    work: Path,
    keywords: Path | None,
    questions: Path | None,
    small: Path | None,
    small_queries: Path | None,
    chinese: Path | None,
    folder: Path | None,
    code: Path | None,
    suites: list[str],
    rows: re.Pattern[str],
    engines: list[str],
    lucene_jar: Path | None,
    rebuild: bool,
    passes: int,
    limit: int,
    seed: int | None,
    out: Path | None,
) -> None:
    """Measure tinysearch beside its peers on CORPUS: JSON Lines, plain or gzipped, with a "text" field.

    Outside the languages suite all engines search the same tokens, the text being reduced to ASCII words.
    A set of queries that no file gives is drawn from the corpus. The exit status is 1 if an engine fails
    or its hits disagree with the others'; a missed target or a missing peer is only reported.

    The peers are the packages tantivy, bm25s and pyterrier-pisa. Lucene needs a JDK 25 and the Anserini jar
    from the source archive of pyserini 2.4.0.
    """
    files = {"keywords": keywords, "questions": questions, "small": small_queries}
    try:
        given = {name: read_queries(path) for name, path in files.items() if path}
    except ValueError as error:
        raise click.ClickException(str(error)) from error
    large = Corpus(corpus, work)
    corpora = {"large": large, "small": Corpus(small or opening(large), work)}
    corpora |= {name: Corpus(path, work) for name, path in {"chinese": chinese, "code": code}.items() if path}
    tree_seed = random.randrange(1_000_000) if seed is None else seed
    bench = Bench(corpora, Queries(corpora, given, limit, seed or 0, tree_seed), rows, passes, work, folder)
    if "trees" in suites and bench.wants(cases.TREES.name):
        bench.notes.append(f"--seed {tree_seed} draws the same random trees")
    for engine in engines:
        try:
            bench.commands[engine] = command(engine, lucene_jar, work)
        except EngineError as error:
            bench.notes.append(f"{engine}: {error}")
    if rebuild and OURS in bench.commands:
        for index in {path for c in corpora.values() for path in c.folder.glob(f"*.{bench.suffix(OURS)}")}:
            shutil.rmtree(index)

    results = []
    try:
        for row in (row for suite in suites for row in SUITES[suite](bench)):
            figures = ", ".join(f"{label} {report.number(value)}" for label, value in row.best.items())
            click.echo(f"{row.name} ({row.unit}): {figures}", err=True)
            results.append(row)
    finally:  # An interrupted run still reports the rows that it finished.
        publish(bench, results, out or work)
    raise SystemExit(bool(bench.failures))


def publish(bench: Bench, rows: list[Row], folder: Path) -> None:
    corpora = [
        f"{corpus.source.parent.name}/{corpus.source.name}: {corpus.size:,} documents"
        for corpus in bench.corpora.values()
    ]
    notes = [*corpora, *bench.notes, *bench.failures]
    table = report.markdown(rows, notes)
    click.echo(table, nl=False)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.md").write_text(table, encoding="utf-8")
    results = {"machine": report.machine(), "notes": notes, "rows": [row.to_dict() for row in rows]}
    (folder / "results.json").write_bytes(orjson.dumps(results, option=orjson.OPT_INDENT_2))
    report.draw_chart(rows, folder / "results.svg")


if __name__ == "__main__":
    main()
