"""Finds by bisection the narrowest margin whose cheapest answer is safe enough.

Rows are searched side by side, so that each model is asked about all their answers at once.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import inf, isnan
from typing import NamedTuple

import numpy as np

from c3g.models.forms import DecisionList, Scores
from c3g.queries.plans.clearance import clearance
from c3g.queries.plans.margins import DEVIATIONS, Margins, carried_further, margins_for
from c3g.queries.plans.overshoot import withstands_overshoot
from c3g.queries.plans.refits import survival
from c3g.queries.plans.score_noise import chance_to_outlast, least_margin, score_noise
from c3g.queries.plans.stability import stability
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.portfolio import solve
from c3g.solve.query import UNKNOWN, Query, Solution, as_matrix

ROWS_AT_ONCE = 128
SHARE_FOR_A_MARGIN = 1 / 4  # of what is left of a row's budget
# For one margin. One that is all but out of reach is slow to settle, and not worth it.
WORK_FOR_TREES, WORK_FOR_A_NODE, WORK_FOR_A_MILP, WORK_FOR_A_BLACK_BOX = 0.025, 3e-7, 0.2, 1.0
ARITHMETIC_FACTOR = 10  # each step of a tree search does more where the rules carry numbers along
AS_SAFE = 0.02  # short of the goal, a cheaper answer is preferred to one that is only this much safer


class Trial(NamedTuple):
    solution: Solution
    cost: float
    clearance: float  # NaN where the model has no scores
    safety: float
    withstands_overshoot: bool


@dataclass(frozen=True, eq=False)
class MarginSearch:
    """A `Solver`. Safety is survival where there are `refits`.

    Without them it is the lesser of stability and the chance to outlast the score's noise.
    """

    asked: Query  # without drafted rules
    refits: tuple[BoundModel, ...]
    goal: float

    def __call__(self, query: Query, rows: np.ndarray) -> Iterator[Solution]:
        margins = margins_for(query, self.refits)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            block = rows[start : start + ROWS_AT_ONCE]
            noise = np.zeros(len(block))
            if margins.widths and not self.refits:
                noise = score_noise(self.asked.model, block, query.target)
            searches = [
                _RowSearch(query, margins, row, own_noise, self._needed)
                for row, own_noise in zip(block, noise.tolist(), strict=True)
            ]
            active = searches
            while active := [search for search in active if search.advance()]:
                self._judge(query, active)
            yield from (search.best() for search in searches)

    @property
    def _needed(self) -> float:
        """An answer is chosen because these refits accept it, so they flatter it by about one vote."""
        return min(1.0, self.goal * (1 + 1 / len(self.refits))) if self.refits else self.goal

    def _judge(self, query: Query, searches: list[_RowSearch]) -> None:
        """Adds a trial of its latest answer to each search."""
        model, target = self.asked.model, query.target
        before = np.array([search.row for search in searches])
        actions = as_matrix([search.latest.actions for search in searches], before.shape[1])
        done = query.apply(before, actions)
        if self.refits:
            shares = survival(self.refits, done.after, target)
        else:
            shares = stability(model, done.after, target)
        clearances = clearance(model, done.after, target)
        withstands = withstands_overshoot(self.asked.with_target(target), before, actions)
        for place, search in enumerate(searches):
            safety = min(shares[place], chance_to_outlast(search.noise, clearances[place]))
            trial = Trial(search.latest, done.cost[place], clearances[place], safety, withstands[place])
            search.trials.append(trial)


class _RowSearch:
    """It pauses whenever it has an answer to be judged, and so does its clock."""

    def __init__(self, query: Query, margins: Margins, row: np.ndarray, noise: float, needed: float) -> None:
        self.query, self.margins, self.row = query, margins, row
        self.noise, self.needed = noise, needed - 1e-9
        self.latest = UNKNOWN
        self.trials: list[Trial] = []
        self._budget, self._seconds = query.budget(), query.time_limit
        self._most_work = _work_for_a_margin(query)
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
        places = range(len(self.margins.queries))
        # No margin narrower than the noise asks for is safe, and that one often is.
        least, answer = least_margin(self.noise, self.needed), UNKNOWN
        if least > 0:
            first = min(bisect_left(self.margins.widths, least), places[-1])
            answer = self._with_margin(first)
            places = places[first + 1 :] if answer.found else places[:first]
        if not answer.found:
            answer = self.latest = self._without_margin()
        if not answer.found:
            return
        yield answer
        yield from self._bisect(places, self._with_margin, self.margins.widths)
        # Where the score is flat beyond a threshold, no margin moves an answer away from it.
        actions = self.best().actions
        yield from self._bisect(
            range(len(DEVIATIONS)),
            lambda place: carried_further(self.query, self.row, actions, DEVIATIONS[place]),
        )

    def _with_margin(self, place: int) -> Solution:
        budget = self._budget.share(SHARE_FOR_A_MARGIN, self._most_work)
        return solve(self.margins.queries[place], self.row, budget)

    def _without_margin(self) -> Solution:
        answer = solve(self.query, self.row, self._budget.share(1 / 2, self._most_work))
        if answer.status == "unknown" and self._most_work < inf and _is_exact(self.query):
            # Whether there is any plan at all is worth the wait.
            return solve(self.query, self.row, self._budget.share(3 / 4))
        return answer

    def _bisect(
        self, places: range, attempt: Callable[[int], Solution], widths: Sequence[float] = ()
    ) -> Iterator[Solution]:
        """Seeks the first of the places that gives a safe answer, unless there is one already."""
        if any(map(self._is_safe, self.trials)):
            return
        low, high = max(places.start, _cleared(widths, self.trials[-1])), places.stop - 1
        # Wide margins are the slow ones, and after a good first guess they are seldom needed.
        stride = 1 if places.start else len(places)
        while low <= high and not self._budget.exhausted:
            middle, stride = min((low + high) // 2, low + stride), 2 * stride
            answer = attempt(middle)
            if answer.found and self._trial_of(answer) is None:
                yield answer
            trial = self._trial_of(answer)
            if trial is None or self._is_safe(trial):
                high = middle - 1
            else:
                low = max(middle + 1, _cleared(widths, trial))

    def _trial_of(self, answer: Solution) -> Trial | None:
        same = (trial for trial in self.trials if trial.solution.actions == answer.actions)
        return next(same, None) if answer.found else None

    def _is_safe(self, trial: Trial) -> bool:
        return trial.safety >= self.needed and trial.withstands_overshoot


def _cleared(widths: Sequence[float], trial: Trial) -> int:
    """How many of the margins the answer clears. Each of those would only give it again."""
    return 0 if isnan(trial.clearance) else bisect_right(widths, trial.clearance)


def _work_for_a_margin(query: Query) -> float:
    models = [model for model, _ in query.requirements]
    if not _is_exact(query):
        return WORK_FOR_A_BLACK_BOX
    if all(isinstance(model.form, DecisionList) for model in models):
        return inf  # rules are soon settled
    if any(isinstance(model.form, Scores) and not model.is_ensemble for model in models):
        return WORK_FOR_A_MILP
    nodes = sum(len(model.forest.arrays.nodes) for model in models if model.is_ensemble)
    factor = ARITHMETIC_FACTOR if query.causal.shifts or query.causal.is_nonlinear else 1
    return factor * WORK_FOR_TREES + WORK_FOR_A_NODE * nodes


def _is_exact(query: Query) -> bool:
    return all(model.is_exact_for(target) for model, target in query.requirements)
