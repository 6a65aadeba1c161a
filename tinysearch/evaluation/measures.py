"""Runs judged queries, and has ir-measures score the rankings."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from tinysearch import utf8
from tinysearch.errors import InputError, QueryError, missing_extra
from tinysearch.evaluation.files import FilePath, Qrels, Queries, run_lines
from tinysearch.ids import spell
from tinysearch.outputs import replacing
from tinysearch.search.hits import Hits
from tinysearch.search.queries.base import check_count
from tinysearch.searcher import Searcher
from tinysearch.sources.options import as_path

try:
    import ir_measures
except ImportError as error:
    raise missing_extra("Evaluation", "eval", "ir-measures") from error

MEASURES = ("nDCG@10", "MAP", "MRR", "Recall@100")
DEPTH = 1000
HIGHEST_GRADE = 9999  # trec_eval keeps a counter for each grade up to the highest.
BATCH = 512  # Queries whose rankings are in memory at once.

Run = dict[str, dict[str, float]]  # By query id, then by document id, best first.


@dataclass(frozen=True)
class Evaluation:
    """Each measure's value for each judged query. `notes` tell of judgements that could not be used."""

    per_query: dict[str, dict[str, float]]
    notes: list[str]

    @property
    def means(self) -> dict[str, float]:
        return {name: fmean(values.values()) for name, values in self.per_query.items()}


class Judge:
    """Measures any number of rankings of one searcher's documents, on the queries that have judgements."""

    def __init__(
        self,
        searcher: Searcher,
        queries: Queries,
        qrels: Qrels,
        measures: Sequence[str],
        ignore_identical_ids: bool,
    ) -> None:
        if not isinstance(searcher, Searcher):
            raise QueryError(f"Give a Searcher to measure, such as Searcher(path); got {searcher!r}.")
        self.searcher, self._ignore_identical_ids = searcher, ignore_identical_ids
        self.measures = {name: _parse_measure(name) for name in measures or [""]}
        self._queries = _by_id(queries, "queries")
        grades = {query: _grades(query, graded) for query, graded in _by_id(qrels, "judgements").items()}
        self.ids = [id for id in self._queries if grades.get(id)]
        self.notes = self._compare_ids(grades)
        batches = (self.ids[start : start + BATCH] for start in range(0, len(self.ids), BATCH))
        self._evaluators = [
            (ids, ir_measures.evaluator(self.measures.values(), {id: grades[id] for id in ids}))
            for ids in batches
        ]

    def measure(self, k: int, **options: Any) -> Iterator[tuple[Run, dict[str, dict[str, float]]]]:
        """For each batch of queries: its run, and each measure's values. A query with no hit scores 0."""
        k = check_count("k", k, least=1)
        for ids, evaluator in self._evaluators:
            texts = [self._queries[id] for id in ids]
            rankings = self.searcher.search_many(texts, k + bool(self._ignore_identical_ids), **options)
            run = {
                id: ranked
                for id, hits in zip(ids, rankings, strict=True)
                if (ranked := self._ranked(id, hits, k))
            }
            values = {measure: dict.fromkeys(ids, 0.0) for measure in self.measures.values()}
            for metric in evaluator.iter_calc(run):
                values[metric.measure][metric.query_id] = float(metric.value)
            yield run, {name: values[measure] for name, measure in self.measures.items()}

    def _ranked(self, query: str, hits: Hits, k: int) -> dict[str, float]:
        scores = _untied(hits)
        if self._ignore_identical_ids:
            scores.pop(query, None)
        if len(scores) > k:
            scores.popitem()
        return scores

    def _compare_ids(self, qrels: Qrels) -> list[str]:
        """Ids that do not line up would pass for a bad ranking."""
        if not self.ids:
            raise InputError(
                f"No query has a judgement: the queries have ids like {next(iter(self._queries), None)!r}, "
                f"and the judgements like {next(iter(qrels), None)!r}. Use the same ids in both."
            )
        relevant = dict.fromkeys(id for query in self.ids for id, grade in qrels[query].items() if grade > 0)
        if not relevant:
            raise InputError("No judgement has a grade above 0. Give relevant documents 1 or more.")
        absent = [id for id in relevant if id not in self.searcher]
        if len(absent) == len(relevant):
            raise InputError(
                f"No relevant document is in the index: the judgements have ids like {absent[0]!r}, and the "
                f"index like {next(self.searcher.ids(), None)!r}. Index with the id field that was judged."
            )
        gaps = {
            "Judged queries that are not among the queries, and are left out": [
                id for id in qrels if id not in self._queries
            ],
            "Relevant documents that are not in the index, and count as missed": absent,
        }
        return [f"{what}: {len(ids):,}, such as {ids[0]!r}." for what, ids in gaps.items() if ids]


def evaluate(
    searcher: Searcher,
    queries: Queries,
    qrels: Qrels,
    measures: Sequence[str] = MEASURES,
    *,
    k: int = DEPTH,
    run: FilePath | None = None,
    ignore_identical_ids: bool = False,
    **options: Any,
) -> Evaluation:
    """Measure each judged query's best `k` hits. `options` are `search_many`'s; `run` gets a TREC run.

    `ignore_identical_ids` drops a hit whose id is its query's, for collections whose queries are documents.
    """
    measures = [measures] if isinstance(measures, str) else measures
    judge = Judge(searcher, queries, qrels, measures, ignore_identical_ids)
    per_query: dict[str, dict[str, float]] = {name: {} for name in judge.measures}
    with contextlib.nullcontext() if run is None else replacing(as_path(run)) as file:
        for rankings, values in judge.measure(k, **options):
            for name in per_query:
                per_query[name] |= values[name]
            if file:
                file.writelines(run_lines(*ranking).encode() for ranking in rankings.items())
    return Evaluation(per_query, judge.notes)


def _by_id(given: Any, what: str) -> dict[str, Any]:
    try:
        found = {spell(id): value for id, value in given.items()}
    except (AttributeError, ValueError):
        raise InputError(f"Give the {what} as a dict whose keys are ids: strings or integers.") from None
    for id in found:
        if "\0" in id or not utf8.is_well_formed(id):  # trec_eval reads C strings.
            raise InputError(f"The id {id!r} in the {what} is not plain text. Change it.")
    return found


def _grades(query: str, graded: Mapping[str, Any]) -> dict[str, int]:
    grades = _by_id(graded, f"judgements of query {query!r}")
    for id, grade in grades.items():
        try:
            number = float(grade)
        except (TypeError, ValueError, OverflowError):
            number = np.nan
        if not (abs(number) <= HIGHEST_GRADE and number.is_integer()):
            raise InputError(
                f"The grade of {id!r} for query {query!r} is not a whole number of up to four digits. Fix it."
            )
        grades[id] = int(number)
    # Below 0 is "not judged". With no other grade trec_eval may never return, and nothing is relevant anyway.
    return grades if max(grades.values(), default=0) >= 0 else dict.fromkeys(grades, 0)


def _parse_measure(name: str) -> Any:
    try:
        measure = ir_measures.parse_measure(name)
        measure.validate_params()
        if measure.params.get("cutoff", 1) > 0:  # At 0, trec_eval aborts the process.
            measure.calc_aggregate({"1": {"1": 1}}, {"1": {"1": 1.0}})  # Some parse, and cannot be computed.
            return measure
    except Exception:  # Each of the programs behind ir-measures refuses in its own way.
        pass
    raise QueryError(
        f"Cannot measure {name!r}. Use one of ir-measures' names, such as {', '.join(MEASURES)}."
    )


def _untied(hits: Hits) -> dict[str, float]:
    """Scores that fall strictly, in single precision. trec_eval reads no more, and reorders ties by id."""
    places = np.arange(len(hits), dtype=np.int32)
    # Positive floats order as their bits do, so one less is the next float down.
    bits = np.maximum(hits.scores.astype(np.float32).view(np.int32), len(hits))
    falling = np.minimum.accumulate(bits + places) - places
    return dict(zip(hits.ids, falling.view(np.float32).tolist(), strict=True))
