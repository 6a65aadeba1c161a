"""The scoring formula, and the structs that carry its parameters to kernels.

    t     = sum over fields of  weight * tf / (base + slope * length)
score = boost * idf * gain * (linear * t + t / (t + half_way))

BM25 has base = 1 - b, slope = b / mean length, gain = k1 + 1, linear = 0 and half_way = k1.
TF-IDF has base = gain = linear = 1, slope = 0 and an endless half_way.
"""

import math

from tinysearch.codec.norms import Norms
from tinysearch.native import Ptr, Struct, f64, i64, inline

TINY = 1e-300  # In place of a zero base or half_way: it changes no other sum, and makes 0 / 0 come out as 0.
COUNT_SLOTS = 1 << 16
ROUNDING_ROOM = 1 + 1e-9  # Keeps a bound above what it bounds, however each is rounded.


class FieldScorer(Struct):
    """A searched field of one segment."""

    number: int  # The segment's own.
    weight: float
    base: float
    slope: float
    impact_scale: float  # Times a stored impact, bounds this field's share of t.
    norms: Norms


class SegmentFields(Struct):
    fields: Ptr[FieldScorer]  # By ascending number.
    count: int
    counted: Ptr[i64]  # Remembers document frequencies that took counting: see `count_live`.


class SimilarityScorer(Struct):
    """Fields that are scored as one."""

    segments: Ptr[SegmentFields]
    documents: int
    gain: float
    linear: float
    half_way: float
    logarithmic: bool
    ceiling: float  # The most that saturation can give.
    has_joins: bool  # Whether the fields may have joined words, which phrases must allow for.


def idf(documents: int, frequency: int) -> float:
    return math.log1p((documents - frequency + 0.5) / (frequency + 0.5))


idf_of = inline(idf)


@inline
def normalised(field: FieldScorer, frequency: int, length: int) -> float:
    return field.weight * frequency / (field.base + field.slope * length)


@inline
def damped(t: float) -> float:
    return 1 + math.log(t) if t > 1 else t


@inline
def saturated(similarity: SimilarityScorer, t: float) -> float:
    """Written so that, rounding and all, it never falls as t rises. Bounds rely on that."""
    return similarity.linear * t + (1 - similarity.half_way / (t + similarity.half_way))


@inline
def on_grid(score: float, grid: float) -> float:
    """Round to a multiple of the last bit of `grid`, which exceeds any sum of the query's scores.

    Sums of such multiples are exact, so they do not depend on the order that terms are visited in.
    """
    return (score + grid) - grid


@inline
def score_of(similarity: SimilarityScorer, weight: float, grid: float, t: float) -> float:
    """The score for one t, however large. `weight` is boost * idf * gain."""
    saturation = saturated(similarity, damped(t) if similarity.logarithmic else t)
    return on_grid(weight * min(saturation, similarity.ceiling), grid)


@inline
def in_fours(count: int) -> int:
    """Round up to whole vectors of floats. Junk in spare lanes costs less than a loop for the rest."""
    return (count + 3) & ~3


@inline
def score_all(similarity: SimilarityScorer, weight: float, grid: float, values: Ptr[f64], count: int) -> None:
    """Turn each t into a score."""
    if similarity.logarithmic:
        for i in range(count):
            values[i] = damped(values[i])
    for i in range(in_fours(count)):
        values[i] = on_grid(weight * saturated(similarity, values[i]), grid)
