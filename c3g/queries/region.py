"""A box around the actions in which every point is valid and admissible.

An axis is cut into cells whose values behave alike, and one value speaks for each. A number that arithmetic
ties to others has no such cells, so its interval is stretched as far as bounds can vouch for it.
"""

from __future__ import annotations

from dataclasses import dataclass
from math import prod

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.queries.boxes import works_throughout
from c3g.results.regions import Choices, Interval, Region
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query

MOST_CELLS = 4096  # in the box
FEW_CELLS = 256  # so few are tried all at once; and no more may stand beside a number that is stretched
FEW_VALUES = 32  # a tied number with so few has a cell for each
PROBES = 32  # ends that are tried at once in stretching


@dataclass
class _Side:
    """One action's axis: the least and greatest value of each cell that is still in question."""

    position: int
    feature: Feature
    least: np.ndarray
    greatest: np.ndarray
    chosen: int  # the cell of the action itself
    limits: tuple[float, float] = (np.nan, np.nan)
    open_ends: tuple[bool, bool] = (True, True)  # whether "or less" and "or more" can be said at the limits
    stretches: bool = False

    def __len__(self) -> int:
        return len(self.least)

    def keep(self, works: np.ndarray) -> np.ndarray:
        """Narrows to the categories that work, or to the unbroken run around the action."""
        kept = works.copy()
        kept[self.chosen] = True
        if self.feature.categories is None:
            breaks = np.cumsum(~kept)
            kept &= breaks == breaks[self.chosen]
        self.least, self.greatest = self.least[kept], self.greatest[kept]
        self.chosen = int(kept[: self.chosen].sum())
        return kept

    def values(self) -> Interval | Choices:
        feature, low, high = self.feature, self.least[0], self.greatest[-1]
        if feature.categories is not None:
            return Choices(tuple(map(feature.decode, self.least)))
        down, up = self.open_ends
        ends = down and bool(low <= self.limits[0]), up and bool(high >= self.limits[1])
        return Interval(feature.decode(low), feature.decode(high), feature.decode(feature.step), *ends)


def region(problem: BoundModel, row: np.ndarray, actions: np.ndarray, question: Query) -> Region:
    acted = np.flatnonzero(~np.isnan(actions)).tolist()
    if not acted:
        return {}
    box = _Box(problem, row, actions, question, acted)
    box.fill()
    for side in box.sides:
        if side.stretches:
            box.stretch(side, upward=True)
            box.stretch(side, upward=False)
    return {side.feature.name: side.values() for side in box.sides}


class _Box:
    def __init__(
        self, problem: BoundModel, row: np.ndarray, actions: np.ndarray, question: Query, acted: list[int]
    ) -> None:
        self.problem, self.row, self.actions, self.question = problem, row, actions, question
        self.sides = [self._side(position) for position in acted]

    def fill(self) -> None:
        """Each side in turn takes all the cells that work with those that the earlier sides took."""
        if self._size() > FEW_CELLS:
            self._try_each_alone()
        most = FEW_CELLS if any(side.stretches for side in self.sides) else MOST_CELLS
        while self._size() > most:
            longest = max(self.sides, key=len)
            nearest = np.argsort(np.abs(np.arange(len(longest)) - longest.chosen), kind="stable")
            longest.keep(np.isin(np.arange(len(longest)), nearest[: len(longest) * 3 // 4]))
        sides = [side for side in self.sides if len(side) > 1]
        if not sides:
            return
        works = self._works(self._corners()[0]).reshape([len(side) for side in sides])
        for number, side in enumerate(sides):
            # The later sides are still at their actions.
            kept = side.keep(works.T[tuple(each.chosen for each in sides[:number:-1])])
            works = np.asarray(works[kept].all(axis=0))

    def stretch(self, side: _Side, upward: bool) -> None:
        step, ends = side.feature.step, side.greatest if upward else side.least
        sure, doubtful = np.rint(ends[0] / step), np.rint(side.limits[upward] / step)
        while sure != doubtful:
            counts = np.unique(np.rint(np.linspace(sure, doubtful, PROBES + 1)))[:: 1 if upward else -1][1:]
            corners = self._corners()
            low, high = (np.tile(each, (len(counts), 1)) for each in corners)
            tried = np.repeat(grid.multiple(counts, step), len(corners[0]))
            (high if upward else low)[:, side.position] = tried
            works = works_throughout(self.problem, self.row, low, high, self.question)
            passed = int(np.cumprod(works.reshape(len(counts), -1).all(axis=1)).sum())
            if passed < len(counts):
                doubtful = counts[passed] - (1 if upward else -1)
            sure = counts[passed - 1] if passed else sure
            ends[0] = grid.multiple(sure, step)

    def _side(self, position: int) -> _Side:
        feature, value = self.question.features[position], self.actions[position]
        if feature.categories is not None:
            codes = np.array(feature.choices, dtype=float)
            return _Side(position, feature, codes, codes, feature.choices.index(value))
        step, thresholds = feature.step, self.problem.breakpoints()
        low, high = feature.reach(self.row[position])
        low, high = grid.round_up(low, step), grid.round_down(high, step)
        # Nothing is known of a threshold beyond the data, though a person might well go there.
        beyond, bounded = thresholds.fixed_starts(feature), bool(feature.declared("range"))
        open_ends = bounded or not (beyond <= low).any(), bounded or not (beyond > high).any()
        if feature.name in thresholds.linked:
            if (high - low) / step >= FEW_VALUES:
                least, greatest = np.full((2, 1), value)
                return _Side(position, feature, least, greatest, 0, (low, high), open_ends, stretches=True)
            starts = grid.multiple(np.rint(low / step) + np.arange(FEW_VALUES), step)
        else:
            starts = thresholds.starts(feature, self.row)
        least = np.append(low, starts[(starts > low) & (starts <= high)])
        greatest = np.append(grid.step_below(least[1:], step), high)
        chosen = int(np.searchsorted(greatest, value))
        return _Side(position, feature, least, greatest, chosen, (low, high), open_ends)

    def _size(self) -> int:
        return prod(map(len, self.sides))

    def _try_each_alone(self) -> None:
        bounds = np.cumsum([0, *map(len, self.sides)])
        tried = np.tile(self.actions, (bounds[-1], 1))
        for side, first in zip(self.sides, bounds, strict=False):
            tried[first : first + len(side), side.position] = side.least
        for side, works in zip(self.sides, np.split(self._works(tried), bounds[1:-1]), strict=True):
            side.keep(works)

    def _corners(self) -> tuple[np.ndarray, np.ndarray]:
        """The actions for each combination of cells, at the low and the high end of what is stretched."""
        size = run = self._size()
        low, high = np.tile(self.actions, (2, size, 1))
        for side in self.sides:
            run //= len(side)
            cells = np.arange(size) // run % len(side)
            low[:, side.position] = side.least[cells]
            high[:, side.position] = (side.greatest if side.stretches else side.least)[cells]
        return low, high

    def _works(self, actions: np.ndarray) -> np.ndarray:
        done = self.problem.apply(self.row, actions, self.question)
        works = done.admissible.copy()
        works[works] = self.problem.reaches(done.after[works], self.question.target)
        return works
