"""Searches for better k1, b and field weights, and cross-validates the gain."""

import dataclasses
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tinysearch.errors import InputError
from tinysearch.evaluation.files import FilePath, Qrels, Queries
from tinysearch.evaluation.measures import DEPTH, Judge
from tinysearch.schema import Text
from tinysearch.search.queries.base import check_count
from tinysearch.searcher import Searcher
from tinysearch.sharding.operations import configure_shards
from tinysearch.sharding.root import shard_count
from tinysearch.similarity import BM25
from tinysearch.writer import IndexWriter

K1 = (0.3, 0.6, 0.9, 1.2, 1.6, 2.0, 3.0, 4.0)
B = (0.0, 0.15, 0.3, 0.45, 0.6, 0.75, 0.9, 1.0)
WEIGHTS = (0.25, 0.5, 1.0, 2.0, 3.0, 5.0, 8.0)  # Times that of the field with the most text, which stays.
ROUNDS = 2
NOISE = 1e-12  # A gain below this is rounding.

Chosen = NDArray[np.bool_]  # Which of the queries.


@dataclass(frozen=True)
class Setting:
    """A ranking, as the `similarity` and `fields` of a search."""

    similarity: BM25
    fields: dict[str, float]

    def __hash__(self) -> int:
        return hash((self.similarity, *self.fields.values()))

    def with_curve(self, k1: float, b: float) -> "Setting":
        return Setting(dataclasses.replace(self.similarity, k1=k1, b=b), self.fields)

    def with_weight(self, name: str, weight: float) -> "Setting":
        return Setting(self.similarity, self.fields | {name: weight})


@dataclass(frozen=True)
class Tuning:
    """`best` is tuned on all the queries. `held_out` scores each by a setting that was tuned without it."""

    measure: str
    queries: int
    folds: int
    start: Setting
    best: Setting
    before: float
    fitted: float  # The score of `best` on the queries that chose it, which flatters it.
    held_out: float
    margin: float  # Twice the standard error of the gain.
    grid: dict[tuple[float, float], float]  # By k1 and b, at the best weights.
    notes: list[str]

    @property
    def gain(self) -> float:
        return self.held_out - self.before


class Climber:
    """Improves a setting for some of the queries. Each setting is searched once, for all of them."""

    def __init__(self, judge: Judge, progress: Callable[[], object]) -> None:
        self._judge, self._progress = judge, progress
        (measure,) = judge.measures.values()
        # A measure of judged hits only applies its cutoff after it has dropped the others.
        self._depth = DEPTH if measure.params.get("judged_only") else measure.params.get("cutoff", DEPTH)
        self._known: dict[Setting, NDArray[np.float64]] = {}
        searcher = judge.searcher
        similarity = searcher.similarity
        weights = {
            name: field.weight
            for name, field in searcher.schema.items()
            if isinstance(field, Text) and field.weight and searcher.field_statistics(name).tokens
        }
        if not weights:
            raise InputError("The index has no text to rank by. Index at least one text field.")
        self.start = Setting(
            similarity if isinstance(similarity, BM25) else BM25(mode=similarity.mode), weights
        )
        # To scale all weights is to scale k1, so one of them can stay.
        self._anchor = max(weights, key=lambda name: searcher.field_statistics(name).tokens)

    def measure(self, **options: Any) -> NDArray[np.float64]:
        batches = (
            values
            for _, measured in self._judge.measure(self._depth, **options)
            for values in measured.values()
        )
        return np.array([value for values in batches for value in values.values()])

    def scores(self, setting: Setting) -> NDArray[np.float64]:
        if setting not in self._known:
            self._known[setting] = self.measure(similarity=setting.similarity, fields=setting.fields)
            self._progress()
        return self._known[setting]

    def curves(self, setting: Setting) -> list[Setting]:
        """The setting at each k1 and b, those nearest the start first: they win a tie."""
        own = self.start.similarity
        pairs = [(k1, b) for k1 in sorted({*K1, own.k1}) for b in sorted({*B, own.b})]
        pairs.sort(key=lambda pair: abs(pair[0] - own.k1) + abs(pair[1] - own.b))
        return [setting.with_curve(k1, b) for k1, b in pairs]

    def climb(self, queries: Chosen) -> Setting:
        """Choose each field's weight in turn, then k1 and b together, and go round again."""
        best, unit = self.start, self.start.fields[self._anchor]
        for _ in range(ROUNDS):
            for name in best.fields:
                if name != self._anchor:
                    best = self._best(best, [best.with_weight(name, unit * w) for w in WEIGHTS], queries)
            best = self._best(best, self.curves(best), queries)
        return best

    def _best(self, best: Setting, rivals: Iterable[Setting], queries: Chosen) -> Setting:
        for rival in rivals:
            if (self.scores(rival) - self.scores(best))[queries].mean() > NOISE:
                best = rival
        return best


def tune(
    searcher: Searcher,
    queries: Queries,
    qrels: Qrels,
    measure: str = "nDCG@10",
    *,
    folds: int = 5,
    ignore_identical_ids: bool = False,
    progress: Callable[[], object] = lambda: None,
) -> Tuning:
    """Find the best setting by `measure`, starting from the index's. `progress` hears of each one tried."""
    judge = Judge(searcher, queries, qrels, [measure], ignore_identical_ids)
    count = len(judge.ids)
    if count < 2:
        raise InputError("Tuning needs two judged queries, one to tune on and one to check by. Judge more.")
    folds = min(check_count("folds", folds, least=2), count)
    climber = Climber(judge, progress)
    shuffled = random.Random(0).sample(sorted(judge.ids), count)
    place = {id: place for place, id in enumerate(shuffled)}
    fold_of = np.array([place[id] % folds for id in judge.ids])
    before, held_out = climber.measure(), np.zeros(count)
    for held in (fold_of == fold for fold in range(folds)):
        held_out[held] = climber.scores(climber.climb(~held))[held]
    best = climber.climb(np.ones(count, bool))
    return Tuning(
        measure=measure,
        queries=count,
        folds=folds,
        start=climber.start,
        best=best,
        before=float(before.mean()),
        fitted=float(climber.scores(best).mean()),
        held_out=float(held_out.mean()),
        margin=float(2 * (held_out - before).std(ddof=1) / count**0.5),
        grid={
            (s.similarity.k1, s.similarity.b): float(climber.scores(s).mean()) for s in climber.curves(best)
        },
        notes=judge.notes,
    )


def save_setting(path: FilePath, setting: Setting, *, lock_timeout: float = 5.0) -> None:
    """Make the setting the default of the index at `path`. Nothing is indexed again."""
    with Searcher(path) as searcher:
        schema = {
            name: dataclasses.replace(searcher.reader.text_field(name), weight=weight)
            for name, weight in setting.fields.items()
        }
    settings: dict[str, Any] = {"schema": schema, "similarity": setting.similarity, "merge_policy": None}
    if shard_count(path):
        configure_shards(path, lock_timeout, **settings)
    else:
        IndexWriter(path, lock_timeout=lock_timeout, **settings).close()
