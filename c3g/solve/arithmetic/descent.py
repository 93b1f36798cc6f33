"""Solves one row's integer program, and believes only what the rules and the model confirm."""

from __future__ import annotations


from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from c3g.features.intervention import Intervention
from c3g.models.forms import Scores
from c3g.solve.arithmetic import highs
from c3g.solve.arithmetic.linear import Linear
from c3g.solve.arithmetic.logic import Logic
from c3g.solve.arithmetic.objectives import Objectives, subject_scale
from c3g.solve.arithmetic.scores import Verdict
from c3g.solve.arithmetic.state import State
from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question, as_matrix

CLOSE_ENOUGH = 7e-6  # with TIED, within the 1e-5 to which "cheapest" holds
TIED = 2e-6
MOST_ROUNDS = 60
CAUTION = {1: 1.0, 4: 1e2, 10: 1e4, 25: 1.0, MOST_ROUNDS - 1: 1.0}  # by the number of refused answers


class Answer(NamedTuple):
    """Confirmed actions, and their true value for each goal."""

    actions: Mapping[int, float]
    values: tuple[float, ...]
    point: np.ndarray | None = None  # in the program that found it


class Descent:
    """One goal after another. The relaxed program bounds each; a cautious one helps where its answers fail."""

    def __init__(
        self, problem: Problem, logic: Logic, row: np.ndarray, question: Question, caution: float = 0.0
    ) -> None:
        self.problem, self.logic, self.row, self.question = problem, logic, row, question
        self.state = State(problem, logic, row, question, caution)
        self.program, form = self.state.program, problem.model.form
        self.verdict = Verdict(self.state, form) if isinstance(form, Scores) else None
        self.objectives = Objectives(self.state)
        self.best: Answer | None = None

    def run(self, deadline: float, ties: bool = True) -> Found:
        for level, goal in enumerate(self.objectives.goals):
            bound = min(self._pursue(level, deadline), self.program.horizon)
            if self.best is None and bound == np.inf:
                return Found("infeasible")
            endless = self.program.horizon < np.inf and self.question.aim != "cheapest"
            if self.best is None or endless or self.best.values[level] > bound + CLOSE_ENOUGH:
                lower = max(bound, 0.0) if self.question.aim == "cheapest" else 0.0
                return (
                    Found("feasible", self.best.actions, lower) if self.best else Found("unknown", {}, lower)
                )
            self._hold(goal, self.best.values[level])
        if ties:
            self._break_ties(deadline)
        assert self.best is not None
        return Found("optimal", self.best.actions)

    def offer(self, actions: Mapping[int, float], point: np.ndarray | None = None) -> bool:
        """Keeps the actions if they are an answer, and the best so far. Returns whether they are one."""
        answer = self._confirmed(actions, point)
        if answer is not None and (self.best is None or _better(answer.values, self.best.values)):
            self.best = answer
        return answer is not None

    def _pursue(self, level: int, deadline: float) -> float:
        """Returns a lower bound on this goal."""
        goal, bound, refused = self.objectives.goals[level], -np.inf, 0
        for _ in range(MOST_ROUNDS):
            point, reached, proved = highs.minimise(self.program, goal, deadline)
            if reached == np.inf and self.best is not None:
                return bound  # the solver has lost a known answer to rounding, so it proves nothing
            bound = max(bound, reached)
            if point is None:
                break
            valid = self.offer(self.state.actions_at(point), point)
            if not valid:
                refused += 1
                if refused in CAUTION and not self.program.caution and not self._closed(level, bound):
                    self._try_caution(CAUTION[refused], point, deadline)
            if self._closed(level, bound) or not proved or not self._learn(point, valid):
                break
        return bound

    def _closed(self, level: int, bound: float) -> bool:
        return self.best is not None and self.best.values[level] <= bound + CLOSE_ENOUGH

    def _learn(self, point: np.ndarray, valid: bool) -> bool:
        """Removes from the program a point that it misjudges. Returns whether it could."""
        if self.program.correct(point) | self.objectives.tighten(point):
            return True
        if valid or self.verdict is None or not self._applied(self.state.actions_at(point)).admissible[0]:
            return False
        self.verdict.refuse(point)
        return True

    def _try_caution(self, caution: float, point: np.ndarray, deadline: float) -> None:
        careful = Descent(self.problem, self.logic, self.row, self.question, caution)
        if careful.verdict is not None and self.verdict is not None:
            careful.verdict.stay_inside(self.verdict.leads_at(point))
        careful.run(deadline, ties=False)
        if careful.best is not None:
            self.offer(careful.best.actions)

    def _hold(self, objective: Linear, value: float) -> None:
        self.program.keep((objective - value) * 1e3, high=TIED * 1e3)

    def _break_ties(self, deadline: float) -> None:
        assert self.best is not None
        proved = self.best.values
        for tie in self.objectives.ties:
            if tie is self.objectives.count and len(self.best.actions) <= 1 and self.best.point is not None:
                self._hold(tie, 1.0)
                continue
            for _ in range(5):
                point = highs.minimise(self.program, tie, deadline).point
                if point is None:
                    return
                answer = self._confirmed(self.state.actions_at(point), point)
                if answer is not None and np.all(np.subtract(answer.values, proved) <= TIED * 1.4):
                    break
                if not self._learn(point, answer is not None):
                    return
            else:
                return
            self.best = answer
            self._hold(tie, tie.at(point))

    def _applied(self, actions: Mapping[int, float]) -> Intervention:
        return self.problem.apply(self.row, as_matrix([actions], len(self.row)), self.question)

    def _confirmed(self, actions: Mapping[int, float], point: np.ndarray | None) -> Answer | None:
        question, done = self.question, self._applied(actions)
        acted = set(np.flatnonzero(done.direct[0]).tolist())
        values = (float(done.cost[0]) * (-1 if question.aim == "costliest" else 1),)
        allowed = (
            done.admissible[0]
            and (question.max_changes is None or len(acted) <= question.max_changes)
            and (acted or question.aim == "cheapest")
            and not any(earlier and earlier <= acted for earlier in question.avoid)
        )
        if question.subject is not None:
            old, new = np.array([self.row, done.after[0]])[:, question.subject] * subject_scale(self.state)
            allowed, values = allowed and new == new and not new >= old, (float(new), *values)
        if not allowed or not self.problem.reaches(done.after, question.target)[0]:
            return None
        return Answer({position: actions[position] for position in sorted(acted)}, values, point)


def _better(values: tuple[float, ...], others: tuple[float, ...]) -> bool:
    for value, other in zip(values[:-1], others, strict=False):
        if abs(value - other) > TIED:
            return value < other
    return values[-1] < others[-1]
