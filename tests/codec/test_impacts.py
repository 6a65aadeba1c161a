"""A stored impact bounds a posting's frequency under any b and mean length, and is tight under its own."""

import itertools

import numpy as np

from tinysearch.codec.impacts import (
    STORED_B,
    decode_impact,
    encode_impact,
    impact_of,
    impact_scale,
    impact_slope,
)
from tinysearch.native import Ptr, f64, i64, kernel, pointer

SIZES = sorted({*range(1, 40), *np.geomspace(40, 2**28, 60).astype(int)})
TF, LENGTH = np.array(list(itertools.combinations_with_replacement(SIZES, 2))).T.copy()


@kernel
def store_impacts(frequencies: Ptr[i64], lengths: Ptr[i64], count: int, slope: float, out: Ptr[f64]) -> None:
    for i in range(count):
        out[i] = decode_impact(encode_impact(impact_of(frequencies[i], lengths[i], slope)))


def stored(slope):
    impacts = np.zeros(len(TF))
    store_impacts(pointer(TF), pointer(LENGTH), len(TF), slope, pointer(impacts))
    return impacts


def test_the_bound_holds_for_any_b_and_any_mean():
    for own_mean, mean, b in itertools.product([1, 44, 10**6], [1, 44, 3000], [0, 0.01, 0.4, 0.75, 0.99, 1]):
        slope = impact_slope(1, own_mean)
        bounds = impact_scale(1 - b, b / mean, slope) * stored(slope)
        assert np.all(TF / (1 - b + b * LENGTH / mean) <= bounds * (1 + 1e-12)), (own_mean, mean, b)


def test_the_bound_is_within_a_step_for_ordinary_postings():
    exact, ordinary = TF / (1 - STORED_B + STORED_B * LENGTH / 44), LENGTH < 1000
    assert np.all(stored(impact_slope(1, 44))[ordinary] < 1.036 * exact[ordinary])
