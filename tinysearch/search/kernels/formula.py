"""The scoring formula, and the structs that carry its parameters to kernels.

    t     = sum over fields of  weight * tf / (base + slope * length)
score = boost * idf * gain * (linear * t + t / (t + half_way))

BM25 has base = 1 - b, slope = b / mean length, gain = k1 + 1, linear = 0 and half_way = k1.
TF-IDF has base = gain = linear = 1, slope = 0 and an endless half_way.
"""

import math

from tinysearch.codec.ids import Ids
from tinysearch.codec.norms import Norms
from tinysearch.codec.postings import TextIndex
from tinysearch.native import Ptr, Ref, Struct, i64, inline

TINY = 1e-300  # In place of a zero base or half_way: it changes no other sum, and makes 0 / 0 come out as 0.
COUNT_SLOTS = 1 << 15


class SegmentView(Struct):
    text: Ref[TextIndex]
    ids: Ref[Ids]
    live: Ptr[i64]  # Null where nothing is deleted.
    base: int  # Its first document's number in the corpus; a multiple of 128.


class Corpus(Struct):
    segments: Ptr[SegmentView]
    count: int
    span: int  # The end of the last segment; a multiple of 128.
    longest_term: int


class FieldScorer(Struct):
    weight: float  # Zero where the field is not searched.
    base: float
    slope: float
    impact_scale: float  # Times a stored impact, bounds this field's share of t.
    norms: Norms


class SegmentScorer(Struct):
    fields: Ptr[FieldScorer]  # By the segment's field numbers.
    counts: Ptr[i64]  # Remembers document frequencies that took counting: (term ordinal + 1) << 32 | count.


class Scorer(Struct):
    """Fields that are scored as one."""

    segments: Ptr[SegmentScorer]
    documents: int
    gain: float
    linear: float
    half_way: float
    logarithmic: bool
    ceiling: float  # The most that saturation can give.


def idf(documents: int, holders: int) -> float:
    return math.log1p((documents - holders + 0.5) / (holders + 0.5))


idf_of = inline(idf)


@inline
def normalised(field: FieldScorer, frequency: int, length: int) -> float:
    return field.weight * frequency / (field.base + field.slope * length)


@inline
def damped(t: float) -> float:
    return 1 + math.log(t) if t > 1 else t


@inline
def saturated(scorer: Scorer, t: float) -> float:
    """Written so that, rounding and all, it never falls as t rises. Bounds rely on that."""
    return scorer.linear * t + (1 - scorer.half_way / (t + scorer.half_way))


@inline
def on_grid(score: float, grid: float) -> float:
    """Round to a multiple of the last bit of `grid`, which exceeds any sum of the query's scores.

    Sums of such multiples are exact, so they do not depend on the order that terms are visited in.
    """
    return (score + grid) - grid
