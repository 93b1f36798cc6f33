"""Finds the raw float64 values at which a transformed column crosses its thresholds."""

from __future__ import annotations

import numpy as np

from c3g.models.bisection import LARGEST, last_alike
from c3g.models.pipelines.transforms import DerivedColumn


def ends(cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first and the last value of each piece that the sorted cuts make."""
    return np.append(-LARGEST, np.nextafter(cuts, np.inf)), np.append(cuts, LARGEST)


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
        crossing[which, piece] = last_alike(
            lambda x: column.leniently(x) <= bounds, first[piece], last[piece]
        )
    return at_first, at_last, crossing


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
