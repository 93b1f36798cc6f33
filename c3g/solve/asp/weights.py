"""The value that an action chooses in each cell, and its price there as clingo's whole-number weights."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.solve.asp.cells import cell_of
from c3g.solve.objective import Level, usual_value
from c3g.solve.query import Query
from c3g.solve.row_prices import OwnPrices

COST = 3  # its priority. The levels that break ties follow it down to 0
FINEST_SCALE = 1e7  # units for a cost of 1
TIE_SCALE = 1e6  # units for a distance of 1, at the levels that have no weights
# Weights are 32-bit and merge when atoms are equivalent, so each is capped well below that. An optimum under
# the cap is the true one. Any other is solved again at a coarser scale.
CAP = 40_000_000
COARSER = 10
PREMIUM = 2  # units for each action. It stands for the level that counts them, and outweighs their rounding


def cell_ends(feature: Feature, edges: np.ndarray, old: float) -> np.ndarray:
    """(2, cells): the least and greatest value that an action may choose in each; NaN where there is none."""
    ends = np.full((2, len(edges) + 1), np.nan)
    if feature.categories is not None:
        codes = np.array(feature.choices, dtype=float)
        cells = np.searchsorted(edges, codes)
        np.fmin.at(ends[0], cells, codes)
        np.fmax.at(ends[1], cells, codes)
        return ends
    low, high = feature.reach(old)
    first = grid.step_above(np.maximum(edges, grid.just_below(low)), feature.step)
    last = grid.round_down(np.minimum(np.append(edges[1:], np.inf), high), feature.step)
    ends[:, 1:] = np.where(first <= last, [first, last], np.nan)
    return ends


def best_values(
    query: Query,
    position: int,
    edges: np.ndarray,
    ends: np.ndarray,
    origin: float,
    old: float,
    own: OwnPrices,
) -> np.ndarray:
    """For each cell, the value that the objective prefers for an action that starts at `origin`."""
    feature, least, greatest = query.features[position], ends[0], ends[1]
    if position == query.subject:
        return greatest if query.aim == "highest" else least
    if feature.unordered or feature.blank(old):
        return np.clip(usual_value(feature), least, greatest)
    upward = np.arange(len(least)) > cell_of(edges, origin)
    longer_is_better = np.where(upward, *own.weights) > 0
    longer_is_better &= query.aim == "costliest" and query.causal.cost != "l0"
    return np.where(upward == longer_is_better, greatest, least)


def units(level: Level, prices: np.ndarray, scale: float) -> np.ndarray:
    """Prices rounded down. The levels without weights keep their precision when the cost loses its."""
    factor = scale if level.weighted else min(TIE_SCALE, scale * 1e4)
    return np.minimum(np.maximum(np.floor(prices * factor + 1e-6), -CAP), CAP).astype(int)


def by_edge(prices: Mapping[int, int], start: int) -> Iterator[tuple[int, int]]:
    """Splits the price of each cell over the edges on the way to it. Edge P lies just below cell P."""
    above = [cell for cell in prices if cell > start]
    below = [cell for cell in reversed(list(prices)) if cell < start]
    for cells, offset in (above, 1), (below, 0):
        previous, paid = start, 0
        for cell in cells:
            yield previous + offset, prices[cell] - paid
            previous, paid = cell, prices[cell]
