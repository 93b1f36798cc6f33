"""Runs the kernel in short turns, so that the budget and Ctrl-C are heeded at once."""

from __future__ import annotations

from collections.abc import Callable
from math import inf, isnan, nan

import numpy as np

from c3g.solve.budget import Budget
from c3g.solve.query import Actions
from c3g.solve.trees.forest import FlatForest
from c3g.solve.trees.kernel import branch_and_bound
from c3g.solve.trees.kernel.branch_and_bound import FINISHED, IN_DOUBT, OUT_OF_ROOM
from c3g.solve.trees.kernel.records import NONE, Goal, Problem, RuleTables
from c3g.solve.trees.kernel.workspace import new_workspace

UNIT = 1e8  # of the kernel's work, in about a second
TURN = 0.002  # of a unit, between looks at the clock
MOST_BYTES = 1_000_000_000  # of a workspace's lists


class Runner:
    """One search at a time, which can be paused. Its workspace serves one row after another."""

    def __init__(
        self, forest: FlatForest, goal: Goal, rules: RuleTables, has_target: Callable[[np.ndarray], bool]
    ) -> None:
        """`has_target` asks the models themselves about one state."""
        self.space, self._has_target = (
            new_workspace(forest.arrays, forest.largest_tree, goal, rules),
            has_target,
        )
        self.state = self.space.state[0]
        self.is_stuck = False

    def start(
        self,
        problem: Problem,
        row: np.ndarray,
        cutoff: float = nan,
        most: float = inf,
        deepens: bool = True,
        first_only: bool = False,
        required: np.ndarray | float = nan,
    ) -> None:
        """Without a `cutoff`, it starts from a low one. Ranks from `most` on are never of interest."""
        self.problem, self.is_stuck = problem, False
        self.space.row[:], self.space.required[:] = row, required
        branch_and_bound.reset(self.space.state, float(cutoff), float(most), deepens, first_only)

    def run(self, budget: Budget, work: float = inf) -> bool:
        """Goes on for this much work, or until the budget is spent. True once the search is complete."""
        while work > 0 and not (budget.exhausted or self.is_stuck):
            turn = min(TURN, work, budget.work)
            outcome, done = branch_and_bound.run(self.problem, self.space, int(turn * UNIT) + 1)
            budget.spend(done / UNIT)
            work -= done / UNIT
            if outcome == FINISHED:
                return True
            if outcome == IN_DOUBT:
                self._ask_the_models()
            elif outcome == OUT_OF_ROOM:
                self._grow()
        return False

    @property
    def rank(self) -> float:
        """The incumbent's; infinite without one."""
        return float(self.state["incumbent"]["rank"])

    @property
    def lower_bound(self) -> float:
        return min(float(self.state["lower_bound"]), self.rank)

    @property
    def root_margin(self) -> float:
        """At most by how much the scores can pass the target, in the latest pass."""
        return float(self.state["root_margin"])

    @property
    def work_done(self) -> float:
        return float(self.state["work"]) / UNIT

    @property
    def actions(self) -> Actions | None:
        if self.rank == inf:
            return None
        return {place: value for place, value in enumerate(self.space.incumbent.tolist()) if not isnan(value)}

    def adopt(self, other: Runner) -> None:
        """Takes the other's incumbent, if that is better."""
        if other.rank < self.rank:
            self.state["incumbent"], self.space.incumbent[:] = other.state["incumbent"], other.space.incumbent

    def _ask_the_models(self) -> None:
        count = self.state["verdicts"]
        if count == len(self.space.verdicts):
            self.space = self.space._replace(verdicts=_doubled(self.space.verdicts))
        self.space.verdicts[count] = self.state["doubted"], self._has_target(self.space.doubted.copy())
        self.state["verdicts"] += 1

    def _grow(self) -> None:
        """Doubles the lists that may be full. The step that found no room is then taken again."""
        if self.state["depth"] == NONE:
            full = ["leaves", "leaf_conditions", "items", "live"]
        else:
            full = ["boxes", "domains"] if self.state["depth"] + 1 == len(self.space.boxes) else ["live"]
        self.is_stuck = 2 * sum(getattr(self.space, name).nbytes for name in full) > MOST_BYTES
        if not self.is_stuck:
            self.space = self.space._replace(**{name: _doubled(getattr(self.space, name)) for name in full})


def _doubled(array: np.ndarray) -> np.ndarray:
    return np.concatenate([array, np.zeros_like(array)])
