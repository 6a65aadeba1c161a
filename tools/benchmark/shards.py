"""The sharded rows: build and search two shards on a local Dask cluster of one worker, and of two."""

import importlib.util
import timeit
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path

from tools.benchmark.bench import Bench, folder_bytes
from tools.benchmark.datasets import DATASETS, read_lines
from tools.benchmark.engines import OURS
from tools.benchmark.report import Row

SHARDS = 2
UNITS = {"build": "s", "search a batch of questions": "ms", "overhead of a batch": "ms"}


def deal(source: Path, folder: Path) -> list[Path]:
    """Split the file into one for each shard, so that workers can read side by side."""
    folder.mkdir()
    paths = [folder / f"{part}.jsonl" for part in range(SHARDS)]
    with ExitStack() as stack:
        parts = [stack.enter_context(path.open("wb")) for path in paths]
        for part, line in zip(cycle(parts), read_lines(source)):
            part.write(line)
    return paths


def measure(bench: Bench, files: list[Path], workers: int) -> list[float]:
    """One figure for each of UNITS."""
    from tinysearch import Searcher
    from tinysearch.distributed import ClusterSearcher, build, connect
    from tools.benchmark.engines.tinysearch import schema

    def milliseconds(searcher: Searcher, queries: list[str]) -> float:
        def batch() -> object:
            return [(hits.ids, hits.scores) for hits in searcher.search_many(queries, 10)]

        return 1e3 * min(timeit.repeat(batch, number=1, repeat=bench.passes + 1))

    questions = bench.queries.timed("questions")
    with connect(workers=workers) as client, bench.scratch() as small, bench.scratch() as path:
        run = partial(build, shards=SHARDS, client=client, schema=schema(DATASETS["raw"].layout))
        run(small, bench.small.file("raw"))  # Loads the kernels.
        seconds = timeit.timeit(lambda: run(path, files), number=1)
        with ClusterSearcher(path, client) as remote, Searcher(path) as local:
            batches = [milliseconds(remote, queries) for queries in (questions, ["wordfoundnowhere"])]
            if workers == 1:
                size, alone = folder_bytes(path) / 1e6, milliseconds(local, questions)
                bench.notes.append(
                    f"shards: {len(local):,} documents take {size:,.0f} MB. With no cluster, "
                    f"one thread searches the {len(questions)} questions in {alone:.0f} ms"
                )
    return [seconds, *batches]


def shards(bench: Bench) -> Iterator[Row]:
    names = [f"two shards on two workers, {measure}" for measure in UNITS]
    if not any(map(bench.wants, names)) or not bench.engines():
        return
    if importlib.util.find_spec("distributed") is None:
        bench.notes.append("shards: Dask is not installed")
        return
    with bench.scratch() as folder:
        files = deal(bench.corpus.file("raw"), folder)
        one, two = measure(bench, files, 1), measure(bench, files, 2)
    for name, unit, alone, paired in zip(names, UNITS.values(), one, two, strict=True):
        yield Row(name, unit, best={OURS: paired, "one worker": alone}, baseline="one worker")
