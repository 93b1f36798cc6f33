"""For one feature of one row: the value that an action would choose in each cell."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.solve.asp.cells import cell_of
from c3g.solve.query import Aim


class Menu(NamedTuple):
    """The least and greatest value that an action may choose in each cell; NaN where there is none."""

    feature: Feature
    edges: np.ndarray  # cell P is (edges[P - 1], edges[P]]; cell 0 holds the missing value
    least: np.ndarray
    greatest: np.ndarray

    def values(self, origin: float, aim: Aim) -> np.ndarray:
        """The best value in each cell, for an action that starts at `origin`."""
        if self.feature.unordered or aim == "lowest":
            return self.least
        if aim == "highest":
            return self.greatest
        if self.feature.blank(origin):
            return np.clip(
                grid.round_down(self.feature.typical, self.feature.step), self.least, self.greatest
            )
        upward = np.arange(len(self.least)) > cell_of(self.edges, origin)
        return np.where(upward == (aim == "cheapest"), self.least, self.greatest)


def menu(feature: Feature, edges: np.ndarray, old: float) -> Menu:
    least, greatest = np.full((2, len(edges) + 1), np.nan)
    if not feature.actionable or (feature.blank(old) and not feature.fillable):
        return Menu(feature, edges, least, greatest)
    if feature.categories is not None:
        codes = np.array(feature.choices, dtype=float)
        cells = np.searchsorted(edges, codes)
        np.fmin.at(least, cells, codes)
        np.fmax.at(greatest, cells, codes)
        return Menu(feature, edges, least, greatest)
    low, high = feature.reach(old)
    first = grid.step_above(np.maximum(edges, grid.just_below(low)), feature.step)
    last = grid.round_down(np.minimum(np.append(edges[1:], np.inf), high), feature.step)
    offered = first <= last
    least[1:][offered], greatest[1:][offered] = first[offered], last[offered]
    return Menu(feature, edges, least, greatest)
