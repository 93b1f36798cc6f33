"""The actions that are open to one row."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from c3g.causal import grid
from c3g.causal.model import CausalModel
from c3g.language.formulas import Compare, walk
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query

RUNGS = np.array([0.02, 0.06, 0.15, 0.3, 0.5, 0.75, 1.0])  # shares of the way to either end of a number
FEW_VALUES = 20  # up to here, every value of a number is an option


class Levers:
    """Arrays have an entry for every feature. Interventions hold NaN where they do not act."""

    def __init__(self, problem: BoundModel, row: np.ndarray, question: Query) -> None:
        self.row, self.question, self.causal = row, question, problem.causal
        features = question.features
        self.low, self.high = np.full((2, len(row)), np.nan)
        self.step = np.array([f.step if f.categories is None else 1.0 for f in features])
        self.width = np.array([feature.width for feature in features])
        self.weight = np.array([feature.weight for feature in features])
        self.options: dict[int, np.ndarray] = {}  # the values worth trying first
        marks = problem.kept("marks", lambda: _marks(problem.causal))
        for position in problem.relevant_with(question.subject):
            feature = features[position]
            if feature.actionable and (feature.fillable or not feature.blank(row[position])):
                self._open(position, marks[position])
        self.positions = np.array(list(self.options), int)
        self.open = ~np.isnan(self.low)
        # Where a smaller move is a cheaper one.
        self.graded = self.open & [
            not (f.unordered or f.blank(v)) for f, v in zip(features, row, strict=True)
        ]
        self._listed = {p: v for p, v in self.options.items() if features[p].categories is not None}

    def _open(self, position: int, marks: list[float]) -> None:
        feature, old = self.question.features[position], self.row[position]
        known = not feature.blank(old)
        floor = old if known and feature.increasing else -np.inf
        ceiling = old if known and feature.decreasing else np.inf
        if feature.categories is None:
            low, high = feature.reach(old)
            low = grid.round_up(max(low, floor), feature.step)
            high = grid.round_down(min(high, ceiling), feature.step)
            if not (np.isfinite(high - low) and low <= high):
                return
            values = _numbers(old if known else feature.typical, low, high, feature.step, marks)
        else:
            values = np.array([code for code in feature.choices if floor <= code <= ceiling], float)
        # Setting a feature to its old value is an action only where an effect has moved it.
        if len(values) and (position in self.causal.affected or (values != old).any()):
            self.options[position] = values
            self.low[position], self.high[position] = values[0], values[-1]

    def nothing(self, count: int = 1) -> np.ndarray:
        return np.full((count, len(self.row)), np.nan)

    def snap(self, actions: np.ndarray) -> np.ndarray:
        """The nearest actions that are on the grid and in reach. Those on other features are dropped."""
        actions = np.clip(actions, self.low, self.high)
        for step in np.unique(self.step[self.open]).tolist():
            columns = self.open & (self.step == step)
            actions[:, columns] = grid.multiple(np.rint(actions[:, columns] / step), step)
        for position, values in self._listed.items():
            if len(values) <= values[-1] - values[0]:
                column = actions[:, position]
                nearest = values[np.searchsorted((values[1:] + values[:-1]) / 2, column)]
                actions[:, position] = np.where(np.isnan(column), np.nan, nearest)
        return actions

    def varied(self, base: np.ndarray, values: dict[int, np.ndarray]) -> np.ndarray:
        """`base` with one feature set to one of its `values`, in every way."""
        positions = np.repeat(np.array(list(values), int), [len(each) for each in values.values()])
        actions = np.tile(base, (len(positions), 1))
        actions[np.arange(len(positions)), positions] = np.concatenate([[], *values.values()])
        return actions

    def drawn(self, positions: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """A value for each of `positions`: as often one of its options as any other in reach."""
        counts = np.zeros(len(self.row), int)
        counts[self.positions] = [len(values) for values in self.options.values()]
        chosen = (np.cumsum(counts) - counts)[positions] + random.integers(counts[positions])
        anywhere = random.uniform(self.low[positions], self.high[positions])
        listed = np.concatenate(list(self.options.values()))[chosen]
        return np.where(self.graded[positions] & (random.random(len(positions)) < 0.5), anywhere, listed)

    def everything(self, most: int) -> np.ndarray | None:
        """Every intervention, if there are no more than `most`."""
        counts = np.rint((self.high - self.low) / self.step) + 1
        sizes = [len(self._listed[p]) if p in self._listed else counts[p] for p in self.options]
        if np.log1p(sizes).sum() > np.log(most):
            return None
        actions = self.nothing()
        for position, size in zip(self.options, sizes, strict=True):
            values = self._listed.get(position, self.low[position] + np.arange(size) * self.step[position])
            actions = np.repeat(actions, len(values) + 1, axis=0)
            actions[:, position] = np.resize([np.nan, *values], len(actions))
        return actions

    def prices(self, actions: np.ndarray, start: np.ndarray) -> np.ndarray:
        """What each action would cost from `start`, as a guide to proposals. Under `l0` it is `l1`."""
        share = np.where(self.graded, np.abs(actions - start) / self.width, 1.0)
        price = self.weight * (share * share if self.causal.cost == "l2" else share)
        return np.where(np.isnan(actions) | (actions == start), 0.0, price)


def around(value: np.ndarray, step: float) -> np.ndarray:
    """The multiples of `step` at a value and on either side of it, along a new last axis."""
    return grid.multiple(np.rint(value / step)[..., None] + np.array([-1, 0, 1]), step)


def _numbers(start: float, low: float, high: float, step: float, marks: list[float]) -> np.ndarray:
    if high - low <= FEW_VALUES * step:
        values = np.arange(low, high + step / 2, step)
    else:
        start = min(max(start, low), high)
        ladders = start + np.outer([low - start, high - start], RUNGS)
        values = np.concatenate([[start], ladders.ravel(), around(np.array(marks), step).ravel()])
    return np.unique(grid.multiple(np.rint(np.clip(values, low, high) / step), step))


def _marks(causal: CausalModel) -> dict[int, list[float]]:
    """For each number, the constants that the rules compare it with."""
    marks = defaultdict(list)
    for test in walk(causal.bodies):
        if isinstance(test, Compare) and not test.was and not isinstance(test.value, str):
            marks[causal.index[test.feature]].append(float(test.value))
    return marks
