"""Bisection over the floats themselves, which ends at two neighbours."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

LARGEST = float(np.finfo(np.float32).max)  # most libraries take nothing greater
AT_ONCE = 2048
_MAGNITUDE = np.int64(2**63 - 1)


def ends(cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last value of each piece that the sorted cuts make."""
    return np.append(-LARGEST, np.nextafter(cuts, np.inf)), np.append(cuts, LARGEST)


def last_alike(
    holds: Callable[[np.ndarray], np.ndarray], first: np.ndarray, last: np.ndarray, at_once: int = AT_ONCE
) -> np.ndarray:
    """For each interval, the largest value at which `holds` is still as at its start.

    `holds` is given (trials, intervals) arrays of about `at_once` values, since a call may cost far more than
    a value does.
    """
    start, each = holds(first[None]), np.arange(len(first))
    bits = max(1, (at_once // len(first)).bit_length() - 1)  # that a call settles
    multiples = np.arange(2**bits + 1, dtype=np.uint64)[:, None]
    # Unsigned arithmetic wraps round, so it is right even for a width above 2**63.
    low, high = (_flip(end.view(np.int64)).view(np.uint64) for end in (first, last))
    while ((width := high - low) > 1).any():
        trials = low + np.minimum(multiples * ((width >> bits) + (width & (2**bits - 1) > 0)), width)
        trials[-1] = high
        same = holds(_flip(trials[1:-1].view(np.int64)).view(float)) == start
        alike = np.where(same.all(axis=0), len(same), same.argmin(axis=0))
        low, high = trials[alike, each], trials[alike + 1, each]
    return _flip(low.view(np.int64)).view(float) + 0.0  # no negative zero


def _flip(bits: np.ndarray) -> np.ndarray:
    """Turns a float's bits into an integer that sorts like the float, and back."""
    return bits ^ ((bits >> 63) & _MAGNITUDE)
