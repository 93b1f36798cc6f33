"""What is typical of the people who were accepted, in a form that gives away none of them."""

from __future__ import annotations

import numpy as np

from c3g.causal.feature import Feature
from c3g.models.targets import Target
from c3g.queries.principal_reasons.cut_offs import accepted_people
from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized

FEWEST_BEHIND = 10  # people whom a typical value must stand for
MIDDLE_SHARE = 0.05


@memoized
def typical_state(model: BoundModel, target: Target) -> np.ndarray:
    """NaN for a feature that has no typical value."""
    columns = accepted_people(model, target).T
    return np.array([_typical(*pair) for pair in zip(model.causal.features, columns, strict=True)])


def _typical(feature: Feature, column: np.ndarray) -> float:
    known = np.sort(column[~feature.blank(column)])
    if len(known) < max(FEWEST_BEHIND, len(column) / 2):
        return np.nan
    if feature.categories is None:
        return _rounded_median(known)
    codes, counts = np.unique(known, return_counts=True)
    chosen = counts.argmax() if feature.unordered else codes.searchsorted(known[len(known) // 2])
    return codes[chosen] if counts[chosen] >= FEWEST_BEHIND else np.nan


def _rounded_median(ordered: np.ndarray) -> float:
    """A median is somebody's own value, so it is rounded as far as it stays among those in the middle."""
    outside = int(len(ordered) - max(FEWEST_BEHIND, MIDDLE_SHARE * len(ordered))) // 2
    low, high = ordered[outside], ordered[-1 - outside]
    median = float(ordered[len(ordered) // 2])
    if low == high:
        return median
    decimals = -int(np.ceil(np.log10(high - low)))
    while not low <= round(median, decimals) <= high:
        decimals += 1
    return round(median, decimals)
