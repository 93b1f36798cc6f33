"""Bisection over the floats themselves, which ends at two neighbours."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

LARGEST = float(np.finfo(np.float32).max)  # most libraries take nothing greater
_MAGNITUDE = np.int64(2**63 - 1)


def ends(cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last value of each piece that the sorted cuts make."""
    return np.append(-LARGEST, np.nextafter(cuts, np.inf)), np.append(cuts, LARGEST)


def last_alike(holds: Callable[[np.ndarray], np.ndarray], first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """For each interval, the largest value at which `holds` is still as at its start."""
    start = holds(first)
    low, high = _flip(first.view(np.int64)), _flip(last.view(np.int64))
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        same = holds(_flip(middle).view(float)) == start
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    return _flip(low).view(float) + 0.0  # no negative zero


def _flip(bits: np.ndarray) -> np.ndarray:
    """Turns a float's bits into an integer that sorts like the float, and back."""
    return bits ^ ((bits >> 63) & _MAGNITUDE)
