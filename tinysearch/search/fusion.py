"""Joins the rankings of several retrievers into one.

Reciprocal rank fusion is that of Cormack, Clarke and Büttcher (2009).
"""

import itertools
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from tinysearch.errors import QueryError
from tinysearch.ids import sought_id
from tinysearch.parameters import check_parameter
from tinysearch.search.hits import Hit
from tinysearch.search.queries.base import check_count

RANK_OFFSET = 60  # It keeps one retriever's first place from outweighing what several agree on.

Ranking = Iterable[Hit | tuple[str | int, float] | str | int]


def fuse(
    rankings: Iterable[Ranking],
    k: int = 10,
    *,
    weights: Sequence[float] | None = None,
    method: Literal["rrf", "scores"] = "rrf",
) -> list[tuple[str, float]]:
    """The best `k` (id, score) pairs of several rankings, each of hits, such pairs or ids, best first.

    A ranking gives a document its weight times 1 / (60 + rank), or with "scores", times its score on a
    scale from the ranking's last (0) to its first (1).
    """
    k = check_count("k", k)
    if method not in ("rrf", "scores"):
        raise QueryError(f'method must be "rrf" or "scores", got {method!r}.')
    lists = [_entries(ranking) for ranking in _listed(rankings, "fuse takes a list of rankings")]
    factors = [1.0] * len(lists) if weights is None else _listed(weights, "weights takes a list of numbers")
    if len(factors) != len(lists):
        raise QueryError(f"There are {len(lists)} rankings and {len(factors)} weights. Give one for each.")
    shares: dict[str, list[float]] = {}
    for entries, factor in zip(lists, factors, strict=True):
        if weight := check_parameter("A ranking's weight", factor, QueryError):
            values = _reciprocal_ranks(len(entries)) if method == "rrf" else _scaled(list(entries.values()))
            for id, value in zip(entries, values, strict=True):
                shares.setdefault(id, []).append(weight * value)
    return sorted(((id, math.fsum(own)) for id, own in shares.items()), key=lambda pair: -pair[1])[:k]


def _listed(items: Any, rule: str) -> list[Any]:
    if isinstance(items, str | bytes | Mapping | set | frozenset) or not isinstance(items, Iterable):
        raise QueryError(f"{rule}; got a {type(items).__name__}.")
    return list(items)


def _entries(ranking: Ranking) -> dict[str, Any]:
    """Each id's score, or None. An id that repeats counts where it is first."""
    entries: dict[str, Any] = {}
    for entry in _listed(ranking, "Each ranking is a list of hits, (id, score) pairs or ids, best first"):
        if isinstance(entry, Hit):
            entries.setdefault(entry.id, entry.score)
        elif isinstance(entry, tuple | list) and len(entry) == 2:
            entries.setdefault(sought_id(entry[0]), entry[1])
        else:
            entries.setdefault(sought_id(entry), None)
    return entries


def _reciprocal_ranks(count: int) -> list[float]:
    return [1 / (RANK_OFFSET + rank) for rank in range(1, count + 1)]


def _scaled(scores: list[Any]) -> list[float]:
    """From 1 for the first to 0 for the last, so that distances, which ascend, serve as well."""
    if not all(isinstance(score, numbers.Real) and math.isfinite(score) for score in scores):
        raise QueryError('method="scores" needs a finite score with each id. Give those, or use "rrf".')
    scores = list(map(float, scores))
    if len({a < b for a, b in itertools.pairwise(scores) if a != b}) > 1:
        raise QueryError("A ranking's scores both rise and fall. Sort it, best first.")
    if not scores or scores[0] == scores[-1]:
        return [1.0] * len(scores)
    return [abs(score - scores[-1]) / abs(scores[0] - scores[-1]) for score in scores]
