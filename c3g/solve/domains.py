"""The values that an action may set for one row, as far as the feature's own declarations say."""

from __future__ import annotations

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import EVERYWHERE, Feature, Interval


def may_act(feature: Feature, old: float) -> bool:
    return feature.actionable and (feature.fillable or not feature.blank(old))


def category_domain(feature: Feature, old: float) -> list[float]:
    low, high = _direction(feature, old)
    return [float(code) for code in feature.choices if low <= code <= high]


def number_domain(feature: Feature, old: float) -> Interval:
    """The least and the greatest multiple of the step. The first is the greater if there is none."""
    (low, high), (floor, ceiling) = feature.reach(old), _direction(feature, old)
    least, greatest = np.maximum(low, floor), np.minimum(high, ceiling)
    return float(grid.round_up(least, feature.step)), float(grid.round_down(greatest, feature.step))


def _direction(feature: Feature, old: float) -> Interval:
    if feature.blank(old):  # a value that is filled in has no direction
        return EVERYWHERE
    return old if feature.increasing else -np.inf, old if feature.decreasing else np.inf
