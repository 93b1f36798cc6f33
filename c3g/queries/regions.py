"""An answer's region: a box around its actions, in which every point is valid and admissible.

Breakpoints cut each side of the box into cells, and one value is tried for each cell. A linked number has no
cells, so its side is widened as far as interval arithmetic can vouch for it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from math import prod

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Feature
from c3g.causal.intervals import IntervalIntervention
from c3g.queries.model_bounds import surely_reaches
from c3g.results.regions import Choices, Interval, Region
from c3g.solve.budget import Budget
from c3g.solve.query import Query

MOST_CELLS = 4096  # combinations in one box
FEW_CELLS = 256  # so few are tried without pruning; and no more may stand beside a side that is widened
FEW_VALUES = 32  # a linked number with fewer values has a cell for each
NEAR = 3  # cells on each side of an action, where most failures are
PROBES = 32  # ends that one round of widening tries
MOST_ROUNDS = 200  # of widening, for one box


def regions(query: Query, before: np.ndarray, actions: np.ndarray) -> list[Region]:
    """One for each row. The rows' trials are judged together, which is far quicker than a row at a time."""
    # A point of the box need not be a change, and may cost any amount.
    query = replace(query, aim="cheapest", subject=None, max_cost=np.inf)
    boxes = [_Box(query, row, taken) for row, taken in zip(before, actions, strict=True)]

    if sum(box.size for box in boxes) > FEW_CELLS:
        _prune(query, boxes, NEAR)
    _prune(query, [box for box in boxes if box.size > FEW_CELLS and len(box.wide_sides) > 1], MOST_CELLS)
    for box in boxes:
        box.limit_size()
    wide = [box for box in boxes if box.size > 1]
    for box, works in zip(wide, _judged(query, ((box.row, box.corners()[0]) for box in wide)), strict=True):
        box.keep_what_works(works)
    for box in boxes:
        box.widen()
    return [{side.feature.name: side.values() for side in box.sides} for box in boxes]


def works_throughout(query: Query, row: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """For (boxes, features) corners: whether all the actions between them are surely valid and admissible."""
    done = IntervalIntervention(query.causal, row, low, high, query.features, query.lifted)
    works = done.admissible
    for model, target in query.requirements:
        works = works & surely_reaches(model, target, done.truth)
    return works


def _prune(query: Query, boxes: list[_Box], radius: int) -> None:
    """Drops the cells that fail with the other actions as they are, looking only this far from the action."""
    sides = [(box, side, side.near(radius)) for box in boxes for side in box.wide_sides]
    trials = ((box.row, box.varied(side, cells)) for box, side, cells in sides)
    for (_, side, cells), verdicts in zip(sides, _judged(query, trials), strict=True):
        works = np.ones(len(side), bool)
        works[cells] = verdicts
        side.keep(works)


def _judged(query: Query, trials: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[np.ndarray]:
    """For each row and matrix of actions on it, which of them are answers."""
    pending = iter(trials)
    while True:
        rows, matrices, size = [], [], 0
        for row, matrix in pending:
            rows.append(row)
            matrices.append(matrix)
            size += len(matrix)
            if size >= MOST_CELLS:
                break
        if not rows:
            return
        sizes = [len(matrix) for matrix in matrices]
        done = query.apply(np.repeat(rows, sizes, axis=0), np.concatenate(matrices))
        yield from np.split(query.accepts(done), np.cumsum(sizes)[:-1])


@dataclass
class _Side:
    """One action's values: the least and the greatest of each cell that is still in question."""

    position: int
    feature: Feature
    least: np.ndarray
    greatest: np.ndarray
    chosen: int  # the cell of the action itself
    limits: tuple[float, float] = (np.nan, np.nan)  # of what an action may set
    open_ends: tuple[bool, bool] = (True, True)  # whether "or less" and "or more" can be said at the limits
    linked: bool = False  # then it has a single cell, which is widened

    @classmethod
    def of(cls, query: Query, row: np.ndarray, position: int, value: float) -> _Side:
        feature, breakpoints = query.features[position], query.breakpoints
        if feature.categories is not None:
            codes = np.array(feature.choices, dtype=float)
            return cls(position, feature, codes, codes, feature.choices.index(value))
        step, (low, high) = feature.step, feature.reach(row[position])
        low, high = grid.round_up(low, step), grid.round_down(high, step)
        # Nothing is known of a breakpoint beyond the data, though a person might well go there.
        fixed, bounded = breakpoints.fixed_starts(feature), bool(feature.declared("range"))
        open_ends = bounded or not (fixed <= low).any(), bounded or not (fixed > high).any()
        if breakpoints.reaches_a_curve(position):  # which may turn anywhere
            open_ends = bounded, bounded
        if feature.name not in breakpoints.linked:
            starts = breakpoints.starts(feature, row)
        elif (high - low) / step < FEW_VALUES:
            starts = np.unique(grid.multiple(np.rint(low / step) + np.arange(FEW_VALUES), step))
        else:
            least, greatest = np.full((2, 1), value)
            return cls(position, feature, least, greatest, 0, (low, high), open_ends, linked=True)
        least = np.append(low, starts[(starts > low) & (starts <= high)])
        greatest = np.append(grid.step_below(least[1:], step), high)
        return cls(
            position, feature, least, greatest, int(greatest.searchsorted(value)), (low, high), open_ends
        )

    def __len__(self) -> int:
        return len(self.least)

    def near(self, radius: int) -> slice:
        return slice(max(0, self.chosen - radius), self.chosen + radius + 1)

    def keep(self, works: np.ndarray) -> np.ndarray:
        """Narrows to the categories that work, or to the unbroken run around the action."""
        kept = works.copy()
        kept[self.chosen] = True
        if self.feature.categories is None:
            breaks = np.cumsum(~kept)
            kept &= breaks == breaks[self.chosen]
        self.least, self.greatest = self.least[kept], self.greatest[kept]
        self.chosen = int(np.count_nonzero(kept[: self.chosen]))
        return kept

    def values(self) -> Interval | Choices:
        feature, low, high = self.feature, self.least[0], self.greatest[-1]
        if feature.categories is not None:
            return Choices(tuple(map(feature.decode, self.least)))
        down, up = self.open_ends
        ends = down and bool(low <= self.limits[0]), up and bool(high >= self.limits[1])
        return Interval(feature.decode(low), feature.decode(high), feature.decode(feature.step), *ends)


class _Box:
    def __init__(self, query: Query, row: np.ndarray, actions: np.ndarray) -> None:
        self.query, self.row, self.actions = query, row, actions
        acted = np.flatnonzero(~np.isnan(actions)).tolist()
        self.sides = [_Side.of(query, row, position, actions[position]) for position in acted]

    @property
    def size(self) -> int:
        return prod(map(len, self.sides))

    @property
    def wide_sides(self) -> list[_Side]:
        return [side for side in self.sides if len(side) > 1]

    def varied(self, side: _Side, cells: slice) -> np.ndarray:
        """The actions, with one of them set to each of these cells in turn."""
        actions = np.tile(self.actions, (len(side.least[cells]), 1))
        actions[:, side.position] = side.least[cells]
        return actions

    def corners(self) -> tuple[np.ndarray, np.ndarray]:
        """The actions for each combination of cells, at the low and at the high end of the linked sides."""
        size = run = self.size
        low, high = np.tile(self.actions, (2, size, 1))
        for side in self.sides:
            run //= len(side)
            cells = np.arange(size) // run % len(side)
            low[:, side.position] = side.least[cells]
            high[:, side.position] = (side.greatest if side.linked else side.least)[cells]
        return low, high

    def limit_size(self) -> None:
        """Trims the longest side by a quarter, until the combinations are few enough to try."""
        most = FEW_CELLS if any(side.linked for side in self.sides) else MOST_CELLS
        while self.size > most:
            longest = max(self.sides, key=len)
            cells = np.arange(len(longest))
            nearest = np.argsort(np.abs(cells - longest.chosen), kind="stable")
            longest.keep(np.isin(cells, nearest[: len(longest) * 3 // 4]))

    def keep_what_works(self, works: np.ndarray) -> None:
        """Each side in turn keeps the cells that work with all that the earlier sides have kept."""
        sides = self.wide_sides
        works = works.reshape([len(side) for side in sides])
        for number, side in enumerate(sides):
            later_actions = tuple(later.chosen for later in sides[number + 1 :])
            kept = side.keep(np.moveaxis(works, 0, -1)[later_actions])
            works = np.asarray(works[kept].all(axis=0))

    def widen(self) -> None:
        budget = Budget(self.query.time_limit, MOST_ROUNDS)
        for side in self.sides:
            if side.linked:
                self._widen(side, budget, upward=True)
                self._widen(side, budget, upward=False)

    def _widen(self, side: _Side, budget: Budget, upward: bool) -> None:
        """A search for the furthest end that works, with many probes in each round."""
        step, end = side.feature.step, side.greatest if upward else side.least
        beyond = grid.step_above if upward else grid.step_below
        furthest = side.limits[upward]  # that may still work
        while (end[0] < furthest if upward else end[0] > furthest) and not budget.exhausted:
            budget.spend(1)
            nearest = beyond(end[0], step)
            probes = grid.multiple(np.rint(np.linspace(nearest, furthest, PROBES) / step), step)
            probes = np.unique(np.clip(probes, min(nearest, furthest), max(nearest, furthest)))
            probes = probes if upward else probes[::-1]

            corners = self.corners()
            low, high = (np.tile(each, (len(probes), 1)) for each in corners)
            (high if upward else low)[:, side.position] = np.repeat(probes, len(corners[0]))
            works = works_throughout(self.query, self.row, low, high).reshape(len(probes), -1).all(axis=1)
            passed = len(probes) if works.all() else int(works.argmin())
            if passed:
                end[0] = probes[passed - 1]
            if passed < len(probes):
                furthest = (grid.step_below if upward else grid.step_above)(probes[passed], step)
