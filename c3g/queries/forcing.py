"""Whether trees and slopes can meet a goal, when some of one state's values are let go and the rest are held.

Nothing has a price here, so most trials need no search: the best leaves that can still be reached fall short,
or the values that most of them agree on meet the goal.
"""

from __future__ import annotations

import time
from typing import NamedTuple

import numpy as np

from c3g.causal.feature import Feature
from c3g.models.forms import Scores
from c3g.solve.asp.cells import cell_of
from c3g.solve.asp.menus import menu
from c3g.solve.bound_model import BoundModel
from c3g.solve.trees.goal import Condition, Goal
from c3g.solve.trees.leaves import Leaves

MOST_BOXES = 40  # looked into for one condition, before the trial is left to the full search
MOST_ENTRIES = 20_000_000  # likewise, in the table of which value leads to which leaf
UNCUT = np.array([-np.inf])


class Values(NamedTuple):
    """The least and greatest value that a feature may take in each of its cells."""

    values: np.ndarray
    cells: np.ndarray


class Trial(NamedTuple):
    free: np.ndarray  # for each feature
    misses: np.ndarray  # for each leaf, the number of features that bar the way to it


class Forcing:
    def __init__(self, problem: BoundModel, state: np.ndarray) -> None:
        """In `problem`, an action may set any value that a feature takes once it is let go."""
        form, causal = problem.form, problem.causal
        assert isinstance(form, Scores)
        self.leaves = leaves = problem.kept(Forcing, lambda: Leaves(causal, form))
        self.intercept, self.own = form.intercept, np.nan_to_num(state)
        self.slopes = np.zeros((len(state), len(form.intercept)))
        for name, slope in form.slopes.items():
            self.slopes[causal.index[name]] = slope
        self.low, self.high = self.own.copy(), self.own.copy()
        self.refuses = np.zeros((len(state), len(leaves)), bool)  # the leaves that a feature's own value bars
        self.offered: dict[int, Values] = {}
        usual: dict[int, Values] = problem.kept(Values, dict)
        for position in problem.read:
            feature, own, edges = (
                causal.features[position],
                state[position],
                leaves.edges.get(position, UNCUT),
            )
            if position not in usual:
                usual[position] = _values(feature, edges, np.nan)
            beyond = own < feature.span[0] or own > feature.span[1]
            values, cells = _values(feature, edges, own) if beyond else usual[position]
            values, cells = np.append(self.own[position], values), np.append(cell_of(edges, own), cells)
            self.offered[position] = Values(values, cells)
            self.low[position], self.high[position] = values.min(), values.max()
            if position in leaves.first:
                self.refuses[position] = ~leaves.take(position, cells[:1], slice(None))[0]
        self.all_held = Trial(np.zeros(len(state), bool), self.refuses.sum(axis=0))

    def letting_go(self, trial: Trial, position: int) -> Trial:
        free, misses = trial.free.copy(), trial.misses.copy()
        free[position] = True
        if position in self.leaves.first:
            misses -= self.refuses[position] & self._entered(position)
        return Trial(free, misses)

    def room(self, trial: Trial, goal: Goal) -> float:
        """No less than the margin by which any state of the trial meets the goal."""
        alive = np.flatnonzero(trial.misses == 0)
        gains, starts = self.leaves.value[alive] @ goal.weights.T, _starts(self.leaves.tree[alive])
        sloped = [weights @ self._sloped(self._ends(trial, weights)) for weights in goal.weights]
        return float(goal.room((np.maximum.reduceat(gains, starts).sum(axis=0) + sloped)[:, None])[0])

    def meets(self, trial: Trial, goal: Goal, deadline: float) -> bool | None:
        """Whether some state of the trial meets the goal; None where that is not settled."""
        if self.room(trial, goal) < 0:
            return False
        settled = True
        for way in goal.ways:
            verdicts = [self._search(trial, goal, condition, deadline) for condition in way]
            if any(verdicts):
                return True
            settled &= False in verdicts
        return False if settled else None

    def _entered(self, position: int) -> np.ndarray:
        """The leaves that take some value on offer. The first, the state's own, is left out."""
        leaves, cells = self.leaves, np.unique(self.offered[position].cells[1:])
        if position not in leaves.line:
            return np.logical_or.reduce(leaves.take(position, cells, slice(None)))
        up_to = cells.searchsorted(np.arange(len(leaves.edges[position]) + 2), "right")
        line = leaves.line[position]
        return up_to[leaves.high[line]] > up_to[leaves.low[line] - 1]

    def _ends(self, trial: Trial, weights: np.ndarray) -> np.ndarray:
        """The values at which the slopes add most."""
        return np.where(trial.free, np.where(self.slopes @ weights > 0, self.high, self.low), self.own)

    def _sloped(self, values: np.ndarray) -> np.ndarray:
        return self.intercept + values @ self.slopes

    def _search(self, trial: Trial, goal: Goal, condition: Condition, deadline: float) -> bool | None:
        """True at a state that meets the whole goal, and False where none meets even this condition."""
        weights, alive = np.array(condition.weights), np.flatnonzero(trial.misses == 0)
        point = self._ends(trial, weights)
        base = weights @ self._sloped(point)
        tree, value = self.leaves.tree[alive], self.leaves.value[alive]
        gain = value @ weights
        # Any other feature may as well keep its value, as far as the trees go.
        moving = np.flatnonzero(self.refuses[:, alive].any(axis=1))
        if not len(moving):
            scores = self._sloped(point) + value.sum(axis=0)
            return True if _is_sure(goal, scores) else False if weights @ scores < condition.needed else None
        offered = {position: self.offered[position] for position in moving.tolist()}
        if len(alive) * sum(len(each.cells) for each in offered.values()) > MOST_ENTRIES:
            return None
        takes = np.vstack(
            [self.leaves.take(position, each.cells, alive) for position, each in offered.items()]
        )
        values = np.concatenate([each.values for each in offered.values()])
        owner = np.repeat(np.arange(len(moving)), [len(each.values) for each in offered.values()])
        firsts, pull = _starts(owner), (self.slopes[moving] @ weights)[owner] * values

        boxes, settled = [(np.ones(len(values), bool), np.arange(len(alive)))], True
        for _ in range(MOST_BOXES):
            if not boxes or time.monotonic() >= deadline:
                break
            allowed, leaves = boxes.pop()
            gains, starts = gain[leaves], _starts(tree[leaves])
            tops = np.maximum.reduceat(gains, starts)
            if base + tops.sum() < condition.needed:
                continue
            best = leaves[_first_greatest(gains, tree[leaves], starts)]
            votes = takes[:, best] @ (tops - np.minimum.reduceat(gains, starts)) + pull
            chosen = _first_greatest(np.where(allowed, votes, -np.inf), owner, firsts)
            reached = leaves[takes[chosen][:, leaves].all(axis=0)]
            point[moving] = values[chosen]
            scores = self._sloped(point) + value[reached].sum(axis=0)
            if _is_sure(goal, scores):
                return True
            if weights @ scores >= condition.ample:
                return None
            regret = tops - gain[reached]
            if regret.max() <= 0:
                settled = False
                continue
            # Part the values of a feature that keeps the state from the leaf that it misses most.
            missed = best[regret.argmax()]
            others = owner != takes[chosen, missed].argmin()
            for side in (~takes[:, missed], takes[:, missed]):
                entered = takes[allowed & side & ~others][:, leaves].any(axis=0)
                boxes.append((allowed & (side | others), leaves[entered]))
        return False if settled and not boxes else None


def _values(feature: Feature, edges: np.ndarray, own: float) -> Values:
    offer = menu(feature, edges, own)
    values = np.append(offer.least, offer.greatest)
    values = np.unique(values[np.isfinite(values)])
    return Values(values, np.searchsorted(edges, values))


def _is_sure(goal: Goal, scores: np.ndarray) -> bool:
    return bool(goal.room((goal.weights @ scores)[:, None], surely=True)[0] >= 0)


def _starts(groups: np.ndarray) -> np.ndarray:
    """Where each run of equal numbers begins."""
    begins = np.ones(len(groups), bool)
    np.not_equal(groups[1:], groups[:-1], out=begins[1:])
    return begins.nonzero()[0]


def _first_greatest(amounts: np.ndarray, groups: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """`groups` runs through 0, 1, 2 and so on."""
    greatest = (amounts == np.maximum.reduceat(amounts, starts)[groups]).nonzero()[0]
    return greatest[greatest.searchsorted(starts)]
