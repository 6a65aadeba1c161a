"""The range of each scoring parameter, wherever it is given."""

import numbers
from typing import Any

from tinysearch import limits


def check_parameter(name: str, value: Any, error: type[Exception]) -> float:
    """Return `value` as a float if it suits the parameter (b, k1, a weight or a boost), or raise `error`."""
    largest = {"b": 1, "k1": limits.K1}.get(name, limits.BOOST)
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value < 0 or not value <= largest:
        raise error(f"{name} must be a number from 0 to {largest:g}, got {value!r}.")
    return float(value)
