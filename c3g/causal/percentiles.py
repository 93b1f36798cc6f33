"""The share of a column's values that lie below a number, as a piecewise linear curve."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

PIECES = 100  # of about equal shares, so the curve is never much more than 1% off


class Knots(NamedTuple):
    values: np.ndarray  # rising
    shares: np.ndarray  # rising


def knots_of(numbers: np.ndarray) -> Knots:
    """A value counts as half passed at the value itself, so that going down costs what going up does."""
    values, counts = np.unique(numbers, return_counts=True)
    passed = np.cumsum(counts) / len(numbers)
    shares = passed - counts / len(numbers) / 2
    if len(values) <= PIECES + 1:
        return Knots(values, shares)
    quantiles = passed.searchsorted(np.linspace(0, 1, PIECES + 1))
    common = np.flatnonzero(counts > len(numbers) / PIECES)  # the curve is steep on both sides of these
    kept = np.unique(np.clip(np.concatenate([quantiles, common - 1, common + 1]), 0, len(values) - 1))
    return Knots(values[kept], shares[kept])
