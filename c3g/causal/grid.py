"""Multiples of a step, as the decimals that a person would write."""

from __future__ import annotations

from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np

PRECISION = 1e-15  # of a float, as a share of its size


@lru_cache(maxsize=1024)
def decimals(number: float) -> int:
    return max(0, -int(Decimal(repr(float(number))).normalize().as_tuple().exponent))


def multiple(count: Any, step: float) -> Any:
    scale = 10.0 ** decimals(step)
    return np.rint(count * step * scale) / scale + 0.0  # adding 0 turns -0.0 into 0.0


def step_above(value: Any, step: float) -> Any:
    """The least multiple of `step` that is greater than `value`."""
    count = np.rint(value / step)
    above = multiple(count + (multiple(count, step) <= value), step)
    # Among very large numbers, the next float is more than a step away.
    return np.where(np.isinf(value), value, np.maximum(above, np.nextafter(value, np.inf)))[()]


def step_below(value: Any, step: float) -> Any:
    return 0.0 - step_above(-value, step)


def just_below(value: Any) -> Any:
    return np.nextafter(value, -np.inf)


def round_up(value: Any, step: float) -> Any:
    return step_above(just_below(value), step)


def round_down(value: Any, step: float) -> Any:
    return 0.0 - round_up(-value, step)


def round_half_away(value: Any, step: float, magnitude: Any) -> Any:
    """Rounds a sum whose terms have this total `magnitude`. A half that noise has shortened is a half."""
    slack = np.minimum(magnitude * PRECISION / step + 5e-10, 0.25)
    return multiple(np.sign(value) * np.floor(np.abs(value) / step + slack + 0.5), step)


def tidy(value: Any, noise: Any) -> Any:
    """Drops the digits that are only rounding noise, so that 0.1 + 0.2 is 0.3."""
    digits = np.clip(-np.floor(np.log10(np.maximum(noise, 1e-22))), 0, 22)
    return np.rint(value * 10**digits) / 10**digits + 0.0
