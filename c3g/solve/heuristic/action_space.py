"""The actions that are open to one row."""

from __future__ import annotations

import numpy as np

from c3g.causal import grid
from c3g.causal.breakpoints import steps_around
from c3g.solve.domains import category_domain, may_act, number_domain
from c3g.solve.query import Query

SHARES = np.array([0.02, 0.06, 0.15, 0.3, 0.5, 0.75, 1.0])  # of the way to either end of a number
FEW_VALUES = 20  # up to here, every value of a number is an option


class ActionSpace:
    """Arrays have an entry for every feature. Interventions hold NaN where they do not act."""

    def __init__(self, query: Query, row: np.ndarray) -> None:
        self.query, self.row, self.causal = query, row, query.causal
        features = query.features
        self.step = np.array([f.step if f.categories is None else 1.0 for f in features])
        self.width = np.array([feature.width for feature in features])
        self.upward, self.downward = query.weights(row[None])[0].T
        self.weight = np.minimum(self.upward, self.downward)
        self.low, self.high = np.full((2, len(row)), np.nan)
        self.options: dict[int, np.ndarray] = {}  # the values worth trying first
        for position in query.relevant:
            values = self._options(position)
            # Setting a feature to its old value is an action only where an effect has moved it.
            if len(values) and (position in self.causal.affected or (values != row[position]).any()):
                self.options[position] = values
                self.low[position], self.high[position] = values[0], values[-1]
        self.positions = np.array(list(self.options), int)
        self.open = ~np.isnan(self.low)
        flat_priced = [f.unordered or f.blank(old) for f, old in zip(features, row, strict=True)]
        self.graded = self.open & ~np.array(flat_priced, bool)  # where a smaller move is a cheaper one
        self._categories = {p: v for p, v in self.options.items() if features[p].categories is not None}

    def _options(self, position: int) -> np.ndarray:
        feature, old = self.query.features[position], self.row[position]
        if not may_act(feature, old):
            return np.empty(0)
        if feature.categories is not None:
            return np.array(category_domain(feature, old))
        step, (low, high) = feature.step, number_domain(feature, old)
        if not (np.isfinite(high - low) and low <= high):
            return np.empty(0)
        if high - low <= FEW_VALUES * step:
            values = np.arange(low, high + step / 2, step)
        else:
            start = min(max(feature.typical if feature.blank(old) else old, low), high)
            outward = start + np.outer([low - start, high - start], SHARES).ravel()
            breakpoints = steps_around(self.query.breakpoints.constants(feature.name), step)
            values = np.concatenate([[start], outward, breakpoints])
        return np.unique(grid.multiple(np.rint(np.clip(values, low, high) / step), step))

    def nothing(self, count: int = 1) -> np.ndarray:
        return np.full((count, len(self.row)), np.nan)

    def snap(self, actions: np.ndarray) -> np.ndarray:
        """The nearest actions that are on the grid and in reach. Those on other features are dropped."""
        actions = np.clip(actions, self.low, self.high)
        for step in np.unique(self.step[self.open]).tolist():
            columns = self.open & (self.step == step)
            actions[:, columns] = grid.multiple(np.rint(actions[:, columns] / step), step)
        for position, values in self._categories.items():
            if len(values) <= values[-1] - values[0]:
                column = actions[:, position]
                nearest = values[np.searchsorted((values[1:] + values[:-1]) / 2, column)]
                actions[:, position] = np.where(np.isnan(column), np.nan, nearest)
        return actions

    def within_limits(self, actions: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """Drops actions at random from proposals that have too many, or that repeat an earlier answer."""
        query = self.query
        if query.max_changes is None and not query.avoid:
            return actions
        acting = ~np.isnan(actions) & (actions != self.row)
        lots = np.where(acting, random.random(actions.shape), np.inf)
        for earlier in map(sorted, filter(None, query.avoid)):
            rows = np.flatnonzero(np.isfinite(lots[:, earlier]).all(axis=1))
            lots[rows, np.array(earlier)[lots[rows][:, earlier].argmax(axis=1)]] = np.inf
        if query.max_changes is not None:
            lots[lots.argsort(axis=1).argsort(axis=1) >= query.max_changes] = np.inf
        return np.where(acting & np.isinf(lots), np.nan, actions)

    def nearest(self, states: np.ndarray, count: int) -> np.ndarray:
        """Actions that copy what they can of the nearest states. The rest counts as distance."""
        copies = self.snap(states)
        reached = np.where(self.open, copies, self.row)
        unordered = np.array([feature.unordered for feature in self.causal.features])
        missed = np.where(unordered, reached != states, np.abs(reached - states) / self.width)
        distance = self.prices(copies, self.row).sum(axis=1) + np.nansum(
            missed[:, self.query.model.read], axis=1
        )
        copies = copies[np.argsort(distance, kind="stable")[:count]]
        return np.where(copies == self.row, np.nan, copies)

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
        sizes = [len(self._categories[p]) if p in self._categories else counts[p] for p in self.options]
        if np.log1p(sizes).sum() > np.log(most):
            return None
        actions = self.nothing()
        for position, size in zip(self.options, sizes, strict=True):
            values = self._categories.get(
                position, self.low[position] + np.arange(size) * self.step[position]
            )
            actions = np.repeat(actions, len(values) + 1, axis=0)
            actions[:, position] = np.resize([np.nan, *values], len(actions))
        return actions

    def prices(self, actions: np.ndarray, start: np.ndarray) -> np.ndarray:
        """What each action would cost from `start`, as a guide to proposals. Under `l0` it is `l1`."""
        share = np.where(self.graded, np.abs(actions - start) / self.width, 1.0)
        if self.causal.cost == "percentile":
            for p in np.flatnonzero(self.graded).tolist():
                share[..., p] = self.query.features[p].distance(start[..., p], actions[..., p], "percentile")
        weight = np.where(actions < start, self.downward, self.upward)
        price = weight * (share * share if self.causal.cost == "l2" else share)
        return np.where(np.isnan(actions) | (actions == start), 0.0, price)
