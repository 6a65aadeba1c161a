"""Checks that a scoring parameter or a setting is in its range, wherever it is given."""

import numbers
from typing import Any

from tinysearch import limits
from tinysearch.errors import SchemaError


def check_parameter(name: str, value: Any, error: type[Exception]) -> float:
    """Return `value` as a float if it suits the parameter (b, k1, a weight or a boost), or raise `error`."""
    largest = {"b": 1, "k1": limits.K1}.get(name, limits.BOOST)
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or value < 0 or not value <= largest:
        raise error(f"{name} must be a number from 0 to {largest:g}, got {value!r}.")
    return float(value)


def check_setting(
    name: str, value: object, least: float, most: float = float("inf"), whole: bool = False
) -> None:
    kind = numbers.Integral if whole else numbers.Real
    if isinstance(value, bool) or not isinstance(value, kind) or not least <= float(value) <= most:
        bounds = f"from {least:g} to {most:g}" if most < float("inf") else f"of at least {least:g}"
        raise SchemaError(f"{name} must be a {'whole ' * whole}number {bounds}, got {value!r}.")
