"""Finds by bisection the narrowest margin whose cheapest answer is safe enough.

Rows climb side by side, so that each model is asked about all their answers at once.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

import numpy as np

from c3g.models.forms import DecisionList
from c3g.queries.plans.overshoot import withstands_overshoot
from c3g.queries.plans.refits import survival
from c3g.queries.plans.rungs import Rungs
from c3g.queries.plans.stability import stability
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.portfolio import solve
from c3g.solve.query import Query, Solution, as_matrix

ROWS_AT_ONCE = 128
SHARE_FOR_A_RUNG = 1 / 4  # of what is left of a row's budget
# A margin that is all but out of reach is slow to settle, and not worth it. A black box is slower anyway.
WORK_FOR_A_RUNG, WORK_FOR_A_BLACK_BOX = 0.1, 1.0
AS_SAFE = 0.02  # short of the goal, a cheaper answer is preferred to one that is only this much safer


class Trial(NamedTuple):
    solution: Solution
    cost: float
    safety: float
    withstands_overshoot: bool


@dataclass(frozen=True, eq=False)
class Ladder:
    """A `Solver`. Safety is survival where there are `refits`, and else stability."""

    asked: Query  # without drafted rules
    refits: tuple[BoundModel, ...]
    goal: float

    def __call__(self, query: Query, rows: np.ndarray) -> Iterator[Solution]:
        rungs = Rungs(query, self.refits)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            climbs = [_Climb(rungs, row, self._needed) for row in rows[start : start + ROWS_AT_ONCE]]
            climbing = climbs
            while climbing := [climb for climb in climbing if climb.advance()]:
                for climb, trial in zip(climbing, self._judged(query, climbing), strict=True):
                    climb.record(trial)
            yield from (climb.best() for climb in climbs)

    @property
    def _needed(self) -> float:
        """An answer is chosen because these refits accept it, so they flatter it by about one vote."""
        return min(1.0, self.goal * (1 + 1 / len(self.refits))) if self.refits else self.goal

    def _judged(self, query: Query, climbs: list[_Climb]) -> Iterator[Trial]:
        solutions = [climb.latest for climb in climbs]
        before = np.array([climb.row for climb in climbs])
        actions = as_matrix([solution.actions for solution in solutions], before.shape[1])
        done = query.apply(before, actions)
        if self.refits:
            safety = survival(self.refits, done.after, query.target)
        else:
            safety = stability(self.asked.model, done.after, query.target)
        withstands = withstands_overshoot(self.asked.with_target(query.target), before, actions)
        return map(Trial, solutions, done.cost.tolist(), safety.tolist(), withstands.tolist())


class _Climb:
    """One row's bisection. Its clock runs only while it searches."""

    def __init__(self, rungs: Rungs, row: np.ndarray, needed: float) -> None:
        self.rungs, self.row, self.needed = rungs, row, needed - 1e-9
        self.trials: list[Trial] = []
        self.low, self.high, self.rung = 0, rungs.top, 0  # the rungs still in question, and the one in hand
        query = rungs.query
        self.seconds, self.work = query.time_limit, query.work_limit
        self.most_work = _work_for_a_rung(query)

    def advance(self) -> bool:
        """Searches until there is a new answer to judge, `latest`. Returns whether there is one."""
        budget = Budget(self.seconds, self.work)
        is_new = self._climb(budget) if self.trials else self._start(budget)
        self.seconds, self.work = budget.seconds, budget.work
        return is_new

    def record(self, trial: Trial) -> None:
        self.trials.append(trial)
        if self._is_safe(trial):
            self.high = self.rung - 1
        else:
            self.low = self.rung + 1

    def best(self) -> Solution:
        """The cheapest safe answer; else the safest, preferring those that no overshoot undoes."""
        if not self.trials:
            return self.latest
        among = [trial for trial in self.trials if self._is_safe(trial)]
        if not among:
            among = [trial for trial in self.trials if trial.withstands_overshoot] or self.trials
            safest = max(trial.safety for trial in among)
            among = [trial for trial in among if trial.safety >= min(safest - AS_SAFE, self.needed)]
        return min(among, key=lambda trial: trial.cost).solution

    def _start(self, budget: Budget) -> bool:
        query = self.rungs.query
        self.latest = solve(query, self.row, budget.share(1 / 2, self.most_work))
        if self.latest.status == "unknown" and self.most_work == WORK_FOR_A_RUNG:
            # Whether there is any plan at all is worth the wait.
            self.latest = solve(query, self.row, budget.share(3 / 4, inf))
        return self.latest.found

    def _climb(self, budget: Budget) -> bool:
        while self.low <= self.high and not budget.exhausted:
            self.rung = (self.low + self.high) // 2
            share = budget.share(SHARE_FOR_A_RUNG, self.most_work)
            self.latest = self.rungs.solve(self.rung, self.row, share, self.trials[0].solution)
            known = [trial for trial in self.trials if trial.solution.actions == self.latest.actions]
            if not self.latest.found:
                self.high = self.rung - 1
            elif known:
                self.record(known[0])
            else:
                return True
        return False

    def _is_safe(self, trial: Trial) -> bool:
        return trial.safety >= self.needed and trial.withstands_overshoot


def _work_for_a_rung(query: Query) -> float:
    if not all(model.is_exact_for(target) for model, target in query.requirements):
        return WORK_FOR_A_BLACK_BOX
    # Rules are soon settled, and clingo is far quicker when it need not count its work.
    return (
        inf
        if all(isinstance(model.form, DecisionList) for model, _ in query.requirements)
        else WORK_FOR_A_RUNG
    )
