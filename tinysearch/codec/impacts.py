"""One-byte score bounds that hold for any k1, b and mean length.

A posting's *impact* is tf / (0.25 + 0.75 * length / mean): its normalised frequency at b = 0.75 and the
segment's own mean length. A block stores its largest impact, rounded up to a step of 3.5%. At another b or
mean, the denominator shrinks by no more than its faster-shrinking part does, which `impact_scale` allows for.
"""

import math

import numpy as np

from tinysearch.native import cast, f64, inline, routine

STORED_B = 0.75
STEPS_PER_DOUBLING = 20
CODE_OF_ONE = 100
UNBOUNDED = 1e30  # Not infinity, which gives NaN when multiplied by zero.

IMPACTS = np.exp2((np.arange(256) - CODE_OF_ONE) / STEPS_PER_DOUBLING).astype(np.float32).astype(np.float64)
IMPACTS[[0, 255]] = 0, UNBOUNDED


@inline
def impact_of(frequency: int, length: int, slope: float) -> float:
    """`slope` is STORED_B over the segment's mean length."""
    return frequency / (1 - STORED_B + slope * length)


@routine
def encode_impact(impact: float) -> int:
    if impact == 0:
        return 0
    code = max(1, min(255, int(math.log2(impact) * STEPS_PER_DOUBLING + CODE_OF_ONE)))
    while decode_impact(code) < impact:
        code += 1
    return code


@inline
def decode_impact(code: int) -> float:
    return cast(f64, IMPACTS)[code]


def impact_slope(documents: int, tokens: int) -> float:
    """STORED_B over the mean length of a field with these totals."""
    return STORED_B * documents / tokens if tokens else STORED_B


def impact_scale(base: float, slope: float, stored_slope: float) -> float:
    """A factor such that tf / (base + slope * length) is at most factor * impact."""
    return 1 / max(min(base / (1 - STORED_B), slope / stored_slope), 1 / UNBOUNDED)
