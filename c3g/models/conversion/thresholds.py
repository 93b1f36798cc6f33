"""Finds the raw float64 values at which a transformed column crosses its thresholds."""

from __future__ import annotations

import numpy as np

from c3g.models.bisection import LARGEST, ends, last_alike
from c3g.models.curves import Elementwise
from c3g.models.pipelines.monotone import Monotone
from c3g.models.pipelines.transforms import DerivedColumn


def crossings(column: DerivedColumn, pieces: np.ndarray, thresholds: np.ndarray) -> tuple[np.ndarray, ...]:
    """Three (thresholds, pieces) arrays: whether the column is at most the threshold at the piece's start,
    the same at its end, and the last raw value that is like the start."""
    first, last = ends(pieces)
    at_first = column.leniently(first) <= thresholds[:, None]
    at_last = column.leniently(last) <= thresholds[:, None]
    crossing = np.tile(last, (len(thresholds), 1))
    which, piece = np.nonzero(at_first != at_last)
    if len(which):
        bounds = thresholds[which]
        low, high, start = first[piece], last[piece], at_first[which, piece]

        def is_like_start(raw: np.ndarray) -> np.ndarray:
            return (column.leniently(raw.ravel()).reshape(raw.shape) <= bounds) == start

        found = last_alike(is_like_start, low, high)
        if any(isinstance(step, Monotone) for step in column.steps):
            found = _true_to_decimals(found, lambda raw: is_like_start(raw.clip(low, high))).clip(low, high)
        crossing[which, piece] = found
    return at_first, at_last, crossing


def _true_to_decimals(found: np.ndarray, is_below: Elementwise) -> np.ndarray:
    """A library's logarithm or the like may waver in its last digit, and so cross a threshold more than once.

    The crossing is moved so as to be right about the nearest short decimal, which an answer may hold.
    """
    for digits in (12, 6):
        decimals = np.array([float(f"{value:.{digits}g}") for value in found.tolist()])
        below = is_below(decimals)
        found = np.where(
            below, np.maximum(found, decimals), np.minimum(found, np.nextafter(decimals, -np.inf))
        )
    return found


def monotone_pieces(column: DerivedColumn, known: dict[DerivedColumn, np.ndarray]) -> np.ndarray:
    """The raw cuts between which the column is monotone. `known` shares the work between one-hot columns."""
    if not column.steps:
        return np.empty(0)
    if column not in known:
        before = DerivedColumn(column.feature, column.steps[:-1])
        cuts = monotone_pieces(before, known)
        breaks = np.array(list(column.steps[-1].breaks()), float)
        if len(breaks):
            found = crossings(before, cuts, breaks)[2] if before.steps else breaks
            cuts = np.union1d(cuts, found[np.abs(found) < LARGEST])
        known[column] = cuts
    return known[column]
