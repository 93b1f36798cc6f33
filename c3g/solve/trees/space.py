"""One row's choices, and the best valid answer among them so far."""

from __future__ import annotations

import time
from collections.abc import Callable

import numpy as np

from c3g.solve.trees.leaves import Leaves
from c3g.solve.trees.options import Case
from c3g.solve.trees.terms import Terms

Actions = dict[int, float]
JUDGED_AT_ONCE = 200


class OutOfTime(Exception):
    pass


class Space:
    """A choice is one option for each of the `free` groups. Its uses are counted above the least possible."""

    def __init__(
        self,
        leaves: Leaves,
        terms: Terms,
        limits: np.ndarray,
        judge: Callable[[list[Actions]], np.ndarray],
        deadline: float,
        groups: Case,
    ) -> None:
        self.leaves, self.terms, self.judge, self.deadline = leaves, terms, judge, deadline
        self.free = [options for options in groups if len(options) > 1]
        self.fixed = [options for options in groups if len(options) == 1]
        self.open = np.ones(len(leaves), bool)  # the leaves that the fixed groups allow
        for options in self.fixed:
            self.open &= options.at_best
        self.limits = limits - sum(options.floor[1:] for options in groups) if len(limits) else limits
        self.home = np.array([options.best for options in self.free], int)
        self.best: np.ndarray | None = None
        self.rank = np.inf  # to beat

    @property
    def to_beat(self) -> float:
        """The rank, less what adding it up in another order may change."""
        return self.rank * (1 - 1e-15) - 1e-15

    def check_time(self) -> None:
        if time.monotonic() >= self.deadline:
            raise OutOfTime

    def actions(self, choice: np.ndarray) -> Actions:
        picks = [*zip(self.free, choice.tolist(), strict=True), *((options, 0) for options in self.fixed)]
        return {
            position: value
            for options, pick in picks
            for position, value in zip(options.members, options.actions[pick].tolist(), strict=True)
            if value == value
        }

    def offer(self, choices: np.ndarray, ranks: np.ndarray, sums: np.ndarray) -> None:
        """Keeps the best of these choices that has the target. Near the cut-off, the model is asked."""
        goal = self.terms.goal
        order = np.flatnonzero((goal.room(sums) >= 0) & (ranks < self.rank))
        order = order[ranks[order].argsort(kind="stable")]
        sure = goal.room(sums[:, order], surely=True) >= 0
        doubtful = order[: sure.argmax()] if sure.any() else order
        if sure.any():
            self._take(choices, ranks, order[sure.argmax()])
        for start in range(0, len(doubtful), JUDGED_AT_ONCE):
            self.check_time()
            asked = doubtful[start : start + JUDGED_AT_ONCE]
            valid = self.judge([self.actions(choice) for choice in choices[asked]])
            if valid.any():
                return self._take(choices, ranks, asked[valid.argmax()])

    def _take(self, choices: np.ndarray, ranks: np.ndarray, winner: int) -> None:
        self.best, self.rank = choices[winner], float(ranks[winner])
