"""Finds by bisection the narrowest margin whose cheapest answer is safe enough.

Rows climb side by side, so that each model is asked about all their answers at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import NamedTuple, TypeVar

import numpy as np

from c3g.models.forms import DecisionList, Scores
from c3g.queries.plans.overshoot import withstands_overshoot
from c3g.queries.plans.refits import survival
from c3g.queries.plans.rungs import DEVIATIONS, carried_further, rungs
from c3g.queries.plans.stability import stability
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.portfolio import solve
from c3g.solve.query import UNKNOWN, Query, Solution, as_matrix

Rung = TypeVar("Rung")
ROWS_AT_ONCE = 128
SHARE_FOR_A_RUNG = 1 / 4  # of what is left of a row's budget
# For one rung. A margin that is all but out of reach is slow to settle, and not worth it.
WORK_FOR_TREES, WORK_FOR_A_NODE, WORK_FOR_A_MILP, WORK_FOR_A_BLACK_BOX = 0.025, 3e-7, 0.2, 1.0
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
        stricter = rungs(query, self.refits)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            climbs = [
                _Climb(query, stricter, row, self._needed) for row in rows[start : start + ROWS_AT_ONCE]
            ]
            climbing = climbs
            while climbing := [climb for climb in climbing if climb.advance()]:
                for climb, trial in zip(climbing, self._judged(query, climbing), strict=True):
                    climb.trials.append(trial)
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
    """One row's search, which pauses whenever it has an answer to be judged. Its clock pauses too."""

    def __init__(self, query: Query, stricter: list[Query], row: np.ndarray, needed: float) -> None:
        self.query, self.stricter, self.row, self.needed = query, stricter, row, needed - 1e-9
        self.latest = UNKNOWN
        self.trials: list[Trial] = []  # the caller adds the verdict on each answer
        self._budget, self._seconds = query.budget(), query.time_limit
        self._most_work = _work_for_a_rung(query)
        self._answers = self._search()

    def advance(self) -> bool:
        """Searches until there is a new answer to judge, `latest`. Returns whether there is one."""
        self._budget = Budget(self._seconds, self._budget.work)
        answer = next(self._answers, None)
        self.latest, self._seconds = answer or self.latest, self._budget.seconds
        return answer is not None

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

    def _search(self) -> Iterator[Solution]:
        query, row = self.query, self.row
        self.latest = solve(query, row, self._budget.share(1 / 2, self._most_work))
        if self.latest.status == "unknown" and self._most_work < inf and _is_exact(query):
            # Whether there is any plan at all is worth the wait.
            self.latest = solve(query, row, self._budget.share(3 / 4))
        if not self.latest.found:
            return
        yield self.latest
        yield from self._bisect(
            self.stricter,
            lambda rung: solve(rung, row, self._budget.share(SHARE_FOR_A_RUNG, self._most_work)),
        )
        # Where the score is flat beyond a threshold, no margin moves an answer away from it.
        yield from self._bisect(DEVIATIONS, partial(carried_further, query, row, self.best().actions))

    def _bisect(self, steps: Sequence[Rung], attempt: Callable[[Rung], Solution]) -> Iterator[Solution]:
        """Seeks the first of the steps that gives a safe answer, unless there is one already."""
        if any(map(self._is_safe, self.trials)):
            return
        low, high = 0, len(steps) - 1
        while low <= high and not self._budget.exhausted:
            middle = (low + high) // 2
            answer = attempt(steps[middle])
            if answer.found and self._trial_of(answer) is None:
                yield answer
            trial = self._trial_of(answer)
            if trial is None or self._is_safe(trial):
                high = middle - 1
            else:
                low = middle + 1

    def _trial_of(self, answer: Solution) -> Trial | None:
        same = (trial for trial in self.trials if trial.solution.actions == answer.actions)
        return next(same, None) if answer.found else None

    def _is_safe(self, trial: Trial) -> bool:
        return trial.safety >= self.needed and trial.withstands_overshoot


def _work_for_a_rung(query: Query) -> float:
    models = [model for model, _ in query.requirements]
    if not _is_exact(query):
        return WORK_FOR_A_BLACK_BOX
    if all(isinstance(model.form, DecisionList) for model in models):
        return inf  # rules are soon settled
    if any(isinstance(model.form, Scores) and not model.is_ensemble for model in models):
        return WORK_FOR_A_MILP
    nodes = sum(len(model.forest.arrays.nodes) for model in models if model.is_ensemble)
    return WORK_FOR_TREES + WORK_FOR_A_NODE * nodes


def _is_exact(query: Query) -> bool:
    return all(model.is_exact_for(target) for model, target in query.requirements)
