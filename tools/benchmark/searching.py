"""Time a search row: open each engine afresh, warm it on other queries, then let the engines take turns."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from tools.benchmark.bench import Bench
from tools.benchmark.cases import Case
from tools.benchmark.datasets import DATASETS, Layout
from tools.benchmark.engines import BATCH_PEERS, OURS, PEERS, Search
from tools.benchmark.process import Process
from tools.benchmark.report import Row

WARM_SECONDS = 0.1
JIT_SPELL_SECONDS = 0.3
MOST_SPELLS = 25
# A quick row takes extra passes until no JIT compiler has been busy for this long, or its time is up.
SETTLED_SECONDS = 0.3
MOST_SECONDS = 2.5
BUSY_SECONDS = 0.015
HOPELESS = 2.0  # A peer with no JIT, this many times slower than another, sits out the later passes.
LEAST_AGREEMENT = 0.6  # Engines differ in their idf, in how they round lengths, and in the order of ties.


@dataclass
class Entrant:
    """One engine with one index open, and its replies so far."""

    label: str
    process: Process
    slot: int
    passes: list[dict[str, Any]] = field(default_factory=list)

    def run(self, queries: list[str]) -> dict[str, Any]:
        return self.process.ask("run", slot=self.slot, queries=queries)

    def warm(self, queries: list[str]) -> None:
        """Run other queries in spells, until one passes in which a JIT compiler has little left to do."""
        size, reply = 2, self.run(queries[:2])  # This one may compile kernels.
        spell = JIT_SPELL_SECONDS if "compiling" in reply else WARM_SECONDS
        for _ in range(MOST_SPELLS):
            before, deadline = reply.get("compiling", 0), perf_counter() + spell
            while perf_counter() < deadline:
                size = min(2 * size, len(queries))
                reply = self.run(queries[:size])
            if reply.get("compiling", 0) - before < spell / 3:
                return

    def seconds(self) -> float:
        return min(float(reply["seconds"]) for reply in self.passes)

    def hopeless(self, fastest_peer: float) -> bool:
        can_improve = self.label not in PEERS or "compiling" in self.passes[0]
        return not can_improve and self.seconds() > HOPELESS * fastest_peer


class Arena(ExitStack):
    """Keeps each engine's process from row to row, and ends them all on exit."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench
        self.processes: dict[str, Process] = {}

    def process(self, engine: str) -> Process:
        if engine not in self.processes or self.processes[engine].child.poll() is not None:
            self.processes[engine] = self.enter_context(self.bench.start(engine))
        return self.processes[engine]

    def search(self, engine: str, case: Case, batch: bool, timed: list[str]) -> Search:
        if case.dataset == "small":
            index, layout = self.bench.index(engine, "plain", self.bench.small), Layout()
        elif case.dataset in DATASETS:
            index, layout = self.bench.index(engine, case.dataset), DATASETS[case.dataset].layout
        else:
            kept = {"fragmented": self.bench.fragmented, "compacted": self.bench.compacted}
            index, layout = kept[case.dataset](engine), Layout()
        preload(index)
        return Search(str(index), layout, case.kind, case.argument, case.k, batch, case.threads, timed[::5])

    def entrants(self, case: Case, timed: list[str]) -> list[Entrant]:
        entrants: list[Entrant] = []
        warming = self.bench.queries.warming(case.queries)
        for engine in self.bench.engines(case.peers):
            with self.bench.attempt(case.name, engine):
                process = self.process(engine)
                for slot, (label, variant, batch) in enumerate(variants(engine, case)):
                    process.ask("open", slot=slot, job=self.search(engine, variant, batch, timed))
                    entrant = Entrant(label, process, slot)
                    entrant.warm(warming)
                    entrants.append(entrant)
        return entrants


def preload(index: Path) -> None:
    """Bring a kept index into the page cache, so that no engine's first pass waits for the disk."""
    for path in filter(Path.is_file, index.rglob("*")):
        with path.open("rb") as file:
            while file.read(1 << 20):
                pass


def variants(engine: str, case: Case) -> Iterator[tuple[str, Case, bool]]:
    """The ways in which an engine runs a row: a label, the case, and whether in a batch."""
    batch = case.calls == "batch" or (case.calls == "best" and engine in BATCH_PEERS)
    yield engine, case, batch
    if batch and case.tail:  # A batch does not tell how long each query took.
        yield engine, case, False
    if engine == OURS and case.baseline:
        yield case.baseline, replace(case, **case.changes), batch


def race(bench: Bench, case: Case, entrants: list[Entrant], timed: list[str]) -> None:
    start = last_busy = perf_counter()
    compiling = 0.0
    for done in count(1):
        for entrant in entrants:
            with bench.attempt(case.name, entrant.label):
                entrant.passes.append(entrant.run(timed))
        entrants = [entrant for entrant in entrants if len(entrant.passes) == done]
        before, compiling = compiling, sum(entrant.passes[-1].get("compiling", 0) for entrant in entrants)
        if compiling > before + BUSY_SECONDS:
            last_busy = perf_counter()
        settled = perf_counter() > min(last_busy + SETTLED_SECONDS, start + MOST_SECONDS)
        if not entrants or (done >= bench.passes and settled):
            return
        fastest = min((entrant.seconds() for entrant in entrants if entrant.label in PEERS), default=0)
        entrants = [entrant for entrant in entrants if not entrant.hopeless(fastest)]
        entrants = entrants[1:] + entrants[:1]


def agreement(ours: list[list[Any]], theirs: list[list[Any]]) -> float:
    """The share of all the hits that two engines have in common, query by query."""
    pairs = [(set(map(str, a)), set(map(str, b))) for a, b in zip(ours, theirs, strict=True)]
    hits = sum(max(len(a), len(b)) for a, b in pairs)
    return sum(len(a & b) for a, b in pairs) / hits if hits else 1.0


def summarise(case: Case, entrants: list[Entrant], queries: int) -> Iterator[Row]:
    mean = Row(case.name, "µs", case.target, baseline=case.baseline)
    tail = Row(f"{case.name}, p99", "µs", 2)
    for entrant in entrants:
        record(mean, entrant.label, [reply["seconds"] / queries for reply in entrant.passes])
        record(tail, entrant.label, [np.percentile(r["each"], 99) for r in entrant.passes if r["each"]])
    alike = [entrant for entrant in entrants if entrant.label not in case.unlike]
    for other in alike[1:]:
        mean.agreement[other.label] = agreement(alike[0].passes[0]["answers"], other.passes[0]["answers"])
    yield from [mean, tail] if case.tail else [mean]


def record(row: Row, label: str, seconds: list[float]) -> None:
    """Enter an engine's passes; one that ran in two ways keeps the better."""
    if seconds:
        row.first[label] = min(1e6 * float(seconds[0]), row.first.get(label, np.inf))
        row.best[label] = min(1e6 * float(min(seconds)), row.best.get(label, np.inf))


def search_rows(bench: Bench, cases: list[Case]) -> Iterator[Row]:
    with Arena(bench) as arena:
        for case in (case for case in cases if bench.wants(case.name)):
            timed = bench.queries.timed(case.queries)[: case.limit]
            entrants = arena.entrants(case, timed)
            race(bench, case, entrants, timed)
            for row in summarise(case, [entrant for entrant in entrants if entrant.passes], len(timed)):
                bench.failures += [
                    f"{row.name}: {label} agrees on only {share:.0%} of the hits"
                    for label, share in row.agreement.items()
                    if share < LEAST_AGREEMENT
                ]
                yield row
