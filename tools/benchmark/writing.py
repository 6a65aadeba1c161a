"""The rows that write: indexing, size, compaction and updates. Each pass is in a new process."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tools.benchmark.bench import Bench, folder_bytes
from tools.benchmark.cases import ODD_SHAPES
from tools.benchmark.engines import FULL_TEXT_PEERS, OURS
from tools.benchmark.process import Process, sampling
from tools.benchmark.report import Row

MEMORY_LIMIT_MB = 256 + 300  # The writer's default budget, and the allowance on top of it.
FEED_COMMIT = 10


@contextmanager
def warmed(bench: Bench, engine: str, cores: int | None = None) -> Iterator[Process]:
    """A new process that has loaded its code by writing, and merging, a small index."""
    with bench.start(engine, cores) as process:
        with bench.scratch() as path:
            job = bench.job(
                path, "raw", bench.small, commit_every=bench.small.size // 2 + 1, one_segment=True
            )
            process.ask("write", job=job)
        yield process


def index_rows(
    bench: Bench,
    name: str,
    dataset: str,
    cores: int,
    target: float,
    *,
    corpus: str = "large",
    peers: Sequence[str] = FULL_TEXT_PEERS,
    form: str | None = None,
) -> Iterator[Row]:
    """With a `form`, tinysearch takes the documents from memory that is not counted. Peers read the file."""
    if not bench.wants(name):
        return
    if corpus not in bench.corpora:
        bench.notes.append(f"{name}: left out (it needs --{corpus})")
        return
    time = Row(name, "s", target if peers else None)
    memory = Row(f"{name}, peak anonymous memory", "MB", 1, {"limit": MEMORY_LIMIT_MB}, baseline="limit")
    for engine in bench.engines(peers) * bench.passes:
        with bench.attempt(name, engine), bench.scratch() as path, warmed(bench, engine, cores) as process:
            is_held = bool(form) and engine == OURS
            job = bench.job(path, dataset, bench.corpora[corpus], threads=cores, held=is_held)
            before = process.anonymous_mb()
            if is_held:
                process.ask("hold", documents=job.documents, form=form)
            held = process.anonymous_mb() - before
            with sampling(process.anonymous_mb) as megabytes:
                seconds = process.ask("write", job=job)["seconds"]
            time.first.setdefault(engine, seconds)
            time.best[engine] = min(seconds, time.best.get(engine, seconds))
            memory.best[engine] = max(memory.best.get(engine, 0), max(megabytes) - held)
    yield from (time, memory)


def documents(bench: Bench) -> Iterator[Row]:
    """Documents as people have them, under the default analyzer."""
    yield from index_rows(bench, "index with metadata, from JSON Lines", "products", 2, 2)
    for form in ("dicts", "Arrow", "pandas"):
        yield from index_rows(bench, f"index with metadata, from {form}", "products", 2, 2, form=form)
    yield from index_rows(bench, "index millions of six-word documents", "short", 2, 1.5)
    yield from index_rows(bench, "index Cyrillic, stored", "cyrillic-stored", 2, 1.5)
    # tantivy has no analyzer for Chinese.
    yield from index_rows(bench, "index Chinese", "chinese", 2, 1.5, corpus="chinese", peers=["lucene"])
    yield from index_rows(bench, "index source code", "raw", 2, 1.5, corpus="code")
    yield from index_rows(bench, "index nested JSON", "nested", 2, 1.5)
    yield from index_rows(bench, "index 1,000 sparse fields", "sparse", 2, 1, peers=())


def indexing(bench: Bench) -> Iterator[Row]:
    yield from index_rows(bench, "index with stemming and stored text, one core", "raw", 1, 3)
    yield from index_rows(bench, "index with stemming and stored text, two cores", "raw", 2, 3)
    yield from size_row(
        bench, Row("size with positions, nothing stored", "MB", 1, baseline="lucene"), "plain"
    )
    yield from size_row(bench, Row("size of the default index", "MB"), "english")


def size_row(bench: Bench, row: Row, dataset: str) -> Iterator[Row]:
    if bench.wants(row.name):
        for engine in bench.engines(FULL_TEXT_PEERS):
            with bench.attempt(row.name, engine):
                row.best[engine] = folder_bytes(bench.index(engine, dataset)) / 1e6
        yield row


def odd_indexing(bench: Bench) -> Iterator[Row]:
    for dataset, shape in ODD_SHAPES.items():
        yield from index_rows(bench, f"index {shape}", dataset, 2, 1)


def compaction(bench: Bench) -> Iterator[Row]:
    row = Row("compact 10 segments with 10% deleted", "s", 2)
    if not bench.wants(row.name):
        return
    memory = Row("compact, peak anonymous memory", "MB", 1, {"limit": MEMORY_LIMIT_MB}, baseline="limit")
    for engine in bench.engines(["lucene"]):  # tantivy's binding cannot force a merge.
        with (
            bench.attempt(row.name, engine),
            bench.scratch(bench.fragmented(engine)) as path,
            warmed(bench, engine) as process,
        ):
            with sampling(process.anonymous_mb) as megabytes:
                row.best[engine] = process.ask("compact", index=str(path))["seconds"]
            memory.best[engine] = max(megabytes)
    yield from (row, memory)


def update(bench: Bench, row: Row, dataset: str, commit_every: int) -> Iterator[Row]:
    """Write into a copy of the large index, replacing any id that is there."""
    if not bench.wants(row.name):
        return
    for engine in bench.engines(FULL_TEXT_PEERS):
        with (
            bench.attempt(row.name, engine),
            bench.scratch(bench.index(engine, "plain")) as path,
            warmed(bench, engine) as process,
        ):
            job = bench.job(path, dataset, threads=1, commit_every=commit_every, replace=True)
            row.best[engine] = process.ask("write", job=job)["seconds"]
    yield row


def small_commits(bench: Bench) -> Iterator[Row]:
    """Feed a new index ten documents a commit, and watch for anything that grows without bound."""
    name = f"{min(bench.corpus.size, 100_000) // FEED_COMMIT:,} small commits"
    if not bench.wants(name) or not bench.engines():
        return
    with bench.attempt(name, OURS), bench.scratch() as path, warmed(bench, OURS) as process:
        job = bench.job(path, "feed", threads=2, commit_every=FEED_COMMIT)
        before = process.counter("io", "wchar")
        with sampling(process.descriptors) as descriptors, sampling(lambda: segments(path), 0.25) as counts:
            seconds = process.ask("write", job=job)["seconds"]
        written, size = process.counter("io", "wchar") - before, folder_bytes(path)
        counts.append(segments(path))
        process.ask("compact", index=str(path))
        for measure, unit, value in [
            ("time", "s", seconds),
            ("bytes written over final size", "x", written / size),
            ("final size over compacted size", "x", size / folder_bytes(path)),
            ("most segments seen", "", max(counts)),
            ("most descriptors seen", "", max(descriptors)),
        ]:
            yield Row(f"{name}, {measure}", unit, best={OURS: value})


def segments(index: Path) -> int:
    import tinysearch

    try:
        return len(tinysearch.stats(index).segments)
    except tinysearch.TinysearchError:  # Before the first commit.
        return 0


def updates(bench: Bench) -> Iterator[Row]:
    yield from compaction(bench)
    yield from update(bench, Row("1,000 one-document commits", "s", 1, baseline="tantivy"), "additions", 1)
    yield from update(bench, Row("replace a tenth", "s", 1), "replacements", 0)
    yield from small_commits(bench)
