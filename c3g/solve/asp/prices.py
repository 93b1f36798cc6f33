"""Costs as clingo's whole-number weights, at the levels that `asp/questions.lp` lists."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from c3g.causal.feature import Cost, Feature
from c3g.causal.model import CausalModel

COST, WEIGHTED_DISTANCE, DISTANCE = 3, 2, 1
FINEST_SCALE = 1e7  # units for a cost of 1
# Weights are 32-bit and merge when atoms are equivalent, so each is capped well below that. An optimum under
# the cap is the true one. Any other is solved again at a coarser scale.
CAP = 40_000_000
COARSER = 10
PREMIUM = 2  # units for each action: more than rounding can cost it, so that ties go to fewer changes


class Level(NamedTuple):
    priority: int
    cost: Cost
    weighted: bool
    scale: float

    def units(self, feature: Feature, origin: float, values: Any) -> np.ndarray:
        """The price of going from `origin` to each value; NaN stays NaN."""
        scale = self.scale * (feature.weight if self.weighted else 1.0)
        units = np.minimum(np.rint(feature.distance(origin, values, self.cost) * scale), CAP)
        return np.where(np.isnan(values), np.nan, units)


def levels(causal: CausalModel, scale: float) -> list[Level]:
    """Cost, then the distances that can break its ties."""
    found = [Level(COST, causal.cost, True, scale)]
    weighted = any(feature.weight != 1 for feature in causal.features)
    if causal.cost == "l0" and weighted:
        found.append(Level(WEIGHTED_DISTANCE, "l1", True, scale / COARSER))
    if weighted or causal.rules.charges or causal.cost in ("l0", "l2"):
        found.append(Level(DISTANCE, "l1", False, scale / COARSER))
    return found


def per_edge(units: np.ndarray, start: int) -> np.ndarray:
    """Splits each cell's price over the edges on the way to it from cell `start`. Entry P is for edge P."""
    shares = np.zeros(len(units))
    for way, edges in ((units[start + 1 :], shares[start + 1 :]), (units[:start][::-1], shares[start:0:-1])):
        # A cell without a value costs what the next one beyond it does.
        filled = np.fmin.accumulate(way[::-1])[::-1]
        edges[:] = filled
        edges[1:] -= filled[:-1]
    shares[np.isnan(shares)] = 0
    return shares.astype(int)
