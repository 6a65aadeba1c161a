"""The rows that start cold: a new process, an empty kernel cache, an index out of the page cache."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from time import perf_counter

from tools.benchmark.bench import Bench
from tools.benchmark.datasets import Layout
from tools.benchmark.engines import OURS, Search
from tools.benchmark.process import PROJECT, EngineError
from tools.benchmark.report import Row

COLD_QUERIES = 10
CLI = [sys.executable, "-m", "tinysearch"]
FIRST_RESULT = "import sys, tinysearch; print(tinysearch.Searcher(sys.argv[1]).search(sys.argv[2]).ids)"


def elapsed(*arguments: str | Path, cache: Path | None = None) -> float:
    environment = os.environ | ({"TINYSEARCH_CACHE_DIR": str(cache)} if cache else {})
    start = perf_counter()
    result = subprocess.run(
        arguments, env=environment, cwd=PROJECT, capture_output=True, text=True, check=False
    )
    if result.returncode:
        last_line = result.stderr.strip().rpartition("\n")[2]
        raise EngineError(f"failed with exit status {result.returncode}: {last_line}")
    return perf_counter() - start


def startup(bench: Bench) -> Iterator[Row]:
    query = bench.queries.timed("keywords")[0]

    def repeated(*arguments: str | Path) -> float:
        return min(elapsed(*arguments) for _ in range(bench.passes + 1))  # The first may compile.

    def first_use() -> float:
        with bench.scratch() as index, bench.scratch() as cache:
            indexing = elapsed(*CLI, "index", index, bench.small.file("raw"), cache=cache)
            return indexing + elapsed(*CLI, "search", index, query, cache=cache)

    def warm() -> float:
        with bench.scratch() as cache:
            return elapsed(*CLI, "warm", cache=cache)

    def first_result() -> float:
        return repeated(sys.executable, "-c", FIRST_RESULT, bench.index(OURS, "plain"), query)

    for name, limit, measure in [
        ("new process to first result", 0.6, first_result),
        ("tinysearch search", 0.6, lambda: repeated(*CLI, "search", bench.index(OURS, "catalogue"), query)),
        ("tinysearch --help", 0.15, lambda: repeated(*CLI, "--help")),
        ("first use: index, then search, no kernel cache", 20, first_use),
        ("tinysearch warm, no kernel cache", 60, warm),
    ]:
        if bench.wants(name) and bench.engines():
            with bench.attempt(name, OURS):
                yield Row(name, "s", 1, {OURS: measure(), "limit": limit}, baseline="limit")


def stat_each(tree: Path) -> float:
    start = perf_counter()
    for parent, _, names in os.walk(tree):
        for name in names:
            os.lstat(f"{parent}/{name}")
    return perf_counter() - start


def folder(bench: Bench) -> Iterator[Row]:
    """Index the tree of --folder again. Debian's linux-source ignores all of itself, hence --no-ignore."""
    name = "index a folder again, unchanged"
    if bench.folder and bench.wants(name) and bench.engines():
        with bench.attempt(name, OURS), bench.scratch() as index:
            command = [*CLI, "index", index, bench.folder, "--no-ignore"]
            elapsed(*command)
            passes = [(elapsed(*command), stat_each(bench.folder)) for _ in range(bench.passes + 1)]
            ours, stats = map(min, zip(*passes, strict=True))
            yield Row(
                f"{name}, against three stats of each file",
                "s",
                1,
                {OURS: ours, "limit": 3 * stats},
                baseline="limit",
            )


def evict(index: Path) -> None:
    """Drop the index's files from the page cache. Pages that some process has mapped stay."""
    for path in filter(Path.is_file, index.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def cold_query(bench: Bench, index: Path, query: str) -> tuple[float, int]:
    """The seconds, and the bytes from disk, that it takes to open an evicted index and run one query."""

    def search(path: Path) -> float:
        job = Search(str(path), Layout(), "or", None, k=10, batch=False, threads=1, sample=[])
        replies = [process.ask("open", slot=0, job=job), process.ask("run", slot=0, queries=[query])]
        return sum(float(reply["seconds"]) for reply in replies)

    with bench.start(OURS) as process:
        search(bench.index(OURS, "plain", bench.small))  # Loads the kernels.
        evict(index)
        before = process.counter("io", "read_bytes")
        return search(index), process.counter("io", "read_bytes") - before


def cold(bench: Bench) -> Iterator[Row]:
    for queries in ("keywords", "questions"):
        name = f"{queries}, out of the page cache"
        if bench.wants(name) and bench.engines():
            with bench.attempt(name, OURS):
                index = bench.index(OURS, "plain")
                costs = [cold_query(bench, index, q) for q in bench.queries.timed(queries)[:COLD_QUERIES]]
                seconds, read = (sum(column) / len(costs) for column in zip(*costs, strict=True))
                yield Row(f"{name}, open and search", "ms", best={OURS: seconds * 1e3})
                yield Row(f"{name}, read a query", "MB", best={OURS: read / 1e6})
