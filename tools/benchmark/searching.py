"""Time a search row: open each engine afresh, warm it on other queries, then let the engines take turns."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import count, cycle, islice, product
from pathlib import Path
from statistics import fmean
from time import perf_counter
from typing import Any

import numpy as np

from tools.benchmark.bench import Bench
from tools.benchmark.cases import TAIL_TARGET, Case
from tools.benchmark.datasets import DATASETS
from tools.benchmark.engines import BATCH_PEERS, OURS, PEERS, Search
from tools.benchmark.process import Process
from tools.benchmark.report import Row
from tools.benchmark.shapes import shape_of

WARM_SECONDS = 0.1
JIT_SPELL_SECONDS = 0.3
MOST_SPELLS = 25
# A quick row takes extra passes until no JIT compiler has been busy for this long, or its time is up.
SETTLED_SECONDS = 0.3
MOST_SECONDS = 2.5
BUSY_SECONDS = 0.015
HOPELESS = 2.0  # A peer with no JIT, this many times slower than another, sits out the later passes.
COUNTED = 20  # The queries whose numbers of matches are compared, where engines rank differently.


@dataclass
class Entrant:
    """One engine with one index open, and its replies so far."""

    label: str
    process: Process
    slot: int
    passes: list[dict[str, Any]] = field(default_factory=list)
    counts: list[int] = field(default_factory=list)

    def run(self, queries: list[str]) -> dict[str, Any]:
        return self.process.ask("run", slot=self.slot, queries=queries)

    def warm(self, queries: list[str]) -> None:
        """Run other queries in spells, until one passes in which a JIT compiler has little left to do."""
        size, reply = 2, self.run(queries[:2])  # This one may compile kernels.
        supply = cycle(queries)
        spell = JIT_SPELL_SECONDS if "compiling" in reply else WARM_SECONDS
        for _ in range(MOST_SPELLS):
            before, deadline = reply.get("compiling", 0), perf_counter() + spell
            while perf_counter() < deadline:
                if reply["seconds"] < spell / 8:
                    size = min(2 * size, len(queries))
                reply = self.run(list(islice(supply, size)))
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
        index, layout = kept_index(self.bench, engine, case), DATASETS[case.dataset].layout
        preload(index)
        return Search(str(index), layout, case.kind, case.argument, case.k, batch, case.threads, timed[::5])

    def entrants(self, case: Case, timed: list[str]) -> list[Entrant]:
        entrants: list[Entrant] = []
        warming = self.bench.queries.warming(case.queries, case.limit) or timed
        for engine in self.bench.engines(case.peers):
            with self.bench.attempt(case.name, engine):
                process = self.process(engine)
                for slot, (label, variant, batch) in enumerate(variants(engine, case)):
                    process.ask("open", slot=slot, job=self.search(engine, variant, batch, timed))
                    entrant = Entrant(label, process, slot)
                    entrant.warm(warming)
                    entrants.append(entrant)
        return entrants

    def count_matches(self, case: Case, entrants: list[Entrant], timed: list[str]) -> None:
        counting = replace(case, kind=f"count {case.kind}")
        for entrant in entrants:
            with self.bench.attempt(case.name, entrant.label):
                job = self.search(entrant.label, counting, False, timed)
                entrant.process.ask("open", slot=entrant.slot, job=job)
                entrant.counts = [int(matches) for (matches,) in entrant.run(timed[:COUNTED])["answers"]]


def kept_index(bench: Bench, engine: str, case: Case) -> Path:
    if case.state == "whole":
        return bench.index(engine, case.dataset, bench.corpora[case.corpus])
    return {"fragmented": bench.fragmented, "compacted": bench.compacted}[case.state](engine, case.dataset)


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


def count_agreement(ours: list[int], theirs: list[int]) -> float:
    """The smaller number of matches over the larger, as a mean for a query."""
    return fmean(min(a, b) / max(a, b) if a != b else 1 for a, b in zip(ours, theirs, strict=True))


def summarise(case: Case, entrants: list[Entrant], timed: list[str]) -> Iterator[Row]:
    mean = Row(case.name, "µs", case.target, baseline=case.baseline)
    tail = Row(f"{case.name}, p99", "µs", TAIL_TARGET)
    for entrant in entrants:
        record(mean, entrant.label, [reply["seconds"] / len(timed) for reply in entrant.passes])
        record(tail, entrant.label, [np.percentile(r["each"], 99) for r in entrant.passes if r["each"]])
    for first, other in product(entrants[:1], entrants[1:]):
        if other.label not in case.unlike and first.label not in case.unlike:
            mean.agreement[other.label] = agreement(first.passes[0]["answers"], other.passes[0]["answers"])
        elif first.counts and other.counts:
            mean.agreement[other.label] = count_agreement(first.counts, other.counts)
    yield from [mean, tail] if case.tail else [mean]
    if case.worst:
        yield from sorted(shape_rows(case, entrants, timed), key=lambda row: row.ratio(row.best) or 0)[
            : case.worst
        ]


def shape_rows(case: Case, entrants: list[Entrant], timed: list[str]) -> Iterator[Row]:
    shapes = np.array(list(map(shape_of, timed)))
    for shape in np.unique(shapes):
        row = Row(f"{case.name}, among the worst: {shape}", "µs")
        for entrant in entrants:
            record(row, entrant.label, [np.mean(r["each"], where=shapes == shape) for r in entrant.passes])
        yield row


def record(row: Row, label: str, seconds: list[float]) -> None:
    """Enter an engine's passes; one that ran in two ways keeps the better."""
    if seconds:
        row.first[label] = min(1e6 * float(seconds[0]), row.first.get(label, np.inf))
        row.best[label] = min(1e6 * float(min(seconds)), row.best.get(label, np.inf))


def search_rows(bench: Bench, cases: list[Case]) -> Iterator[Row]:
    with Arena(bench) as arena:
        for case in (case for case in cases if bench.wants(case.name)):
            if case.corpus not in bench.corpora:
                bench.notes.append(f"{case.name}: left out (it needs --{case.corpus})")
                continue
            timed = bench.queries.timed(case.queries, case.limit)
            entrants = arena.entrants(case, timed)
            race(bench, case, entrants, timed)
            entrants = [entrant for entrant in entrants if entrant.passes]
            if case.unlike:
                arena.count_matches(case, entrants, timed)
            for row in summarise(case, entrants, timed):
                bench.failures += [
                    f"{row.name}: {label} agrees on only {share:.0%} of the hits"
                    for label, share in row.agreement.items()
                    if share < case.least_agreement
                ]
                yield row
