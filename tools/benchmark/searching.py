"""Time a search row: open each engine afresh, warm it on other queries, then let the engines take turns."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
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
JIT_SECONDS = 2.5  # For a new JVM.
QUICK_ROW_SECONDS = 1.0  # A quick row takes extra passes, up to MOST_PASSES, until it has run this long.
MOST_PASSES = 30
HOPELESS = 2.5  # A peer this many times slower than another sits out the later passes.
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

    def warm(self, queries: list[str], seconds: float) -> None:
        self.run(queries[:2])  # This one may compile kernels.
        count, deadline = 4, perf_counter() + seconds
        while perf_counter() < deadline:
            self.run(queries[:count])
            count = min(2 * count, len(queries))

    def seconds(self) -> float:
        return min(float(reply["seconds"]) for reply in self.passes)


class Arena(ExitStack):
    """Keeps each engine's process from row to row, and ends them all on exit."""

    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self.bench = bench
        self.processes: dict[str, Process] = {}
        self.jvm_kind: object = None

    def process(self, engine: str, case: Case) -> tuple[Process, float]:
        """A live process for the engine, and how long to warm it."""
        # A JVM that has seen other kinds of query is slower: its call sites are no longer monomorphic.
        kind = (case.kind, case.dataset in ("titled", "wide"))
        new_jvm = engine == "lucene" and kind != self.jvm_kind
        if new_jvm:
            self.jvm_kind = kind
        old = self.processes.get(engine)
        if old is None or new_jvm or old.child.poll() is not None:
            if old:
                old.close()
            self.processes[engine] = self.enter_context(self.bench.start(engine))
        return self.processes[engine], JIT_SECONDS if new_jvm else WARM_SECONDS

    def search(self, engine: str, case: Case, batch: bool, timed: list[str]) -> Search:
        if case.dataset == "small":
            index, layout = self.bench.index(engine, "plain", self.bench.small), Layout()
        elif case.dataset in DATASETS:
            index, layout = self.bench.index(engine, case.dataset), DATASETS[case.dataset].layout
        else:
            kept = {"fragmented": self.bench.fragmented, "compacted": self.bench.compacted}
            index, layout = kept[case.dataset](engine), Layout()
        return Search(str(index), layout, case.kind, case.argument, case.k, batch, case.threads, timed[::5])

    def entrants(self, case: Case, timed: list[str]) -> list[Entrant]:
        entrants: list[Entrant] = []
        warming = self.bench.queries.warming(case.queries)
        for engine in self.bench.engines(case.peers):
            with self.bench.attempt(case.name, engine):
                process, seconds = self.process(engine, case)
                for slot, (label, variant, batch) in enumerate(variants(engine, case)):
                    process.ask("open", slot=slot, job=self.search(engine, variant, batch, timed))
                    entrant = Entrant(label, process, slot)
                    entrant.warm(warming, seconds)
                    entrants.append(entrant)
        return entrants


def variants(engine: str, case: Case) -> Iterator[tuple[str, Case, bool]]:
    """The ways in which an engine runs a row: a label, the case, and whether in a batch."""
    batch = case.calls == "batch" or (case.calls == "best" and engine in BATCH_PEERS)
    yield engine, case, batch
    if batch and case.tail:  # A batch does not tell how long each query took.
        yield engine, case, False
    if engine == OURS and case.baseline:
        yield case.baseline, replace(case, **case.changes), batch


def race(bench: Bench, case: Case, entrants: list[Entrant], timed: list[str]) -> None:
    deadline = perf_counter() + QUICK_ROW_SECONDS
    for done in range(1, max(MOST_PASSES, bench.passes) + 1):
        for entrant in entrants:
            with bench.attempt(case.name, entrant.label):
                entrant.passes.append(entrant.run(timed))
        entrants = [entrant for entrant in entrants if len(entrant.passes) == done]
        fastest = min((entrant.seconds() for entrant in entrants if entrant.label in PEERS), default=0)
        entrants = [e for e in entrants if e.label not in PEERS or e.seconds() <= HOPELESS * fastest]
        if bench.passes == 1 or (done >= bench.passes and perf_counter() > deadline):
            return
        entrants = entrants[1:] + entrants[:1]


def agreement(ours: list[list[Any]], theirs: list[list[Any]]) -> float:
    """The share of all the hits that two engines have in common, query by query."""
    pairs = [(set(map(str, a)), set(map(str, b))) for a, b in zip(ours, theirs, strict=True)]
    hits = sum(max(len(a), len(b)) for a, b in pairs)
    return sum(len(a & b) for a, b in pairs) / hits if hits else 1.0


def summarise(case: Case, entrants: list[Entrant], count: int) -> Iterator[Row]:
    mean = Row(case.name, "µs", case.target, baseline=case.baseline)
    tail = Row(f"{case.name}, p99", "µs", 2)
    for entrant in entrants:
        record(mean, entrant.label, [reply["seconds"] / count for reply in entrant.passes])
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
