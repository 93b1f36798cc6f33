"""The search for rules and models that do arithmetic across features."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from c3g.solve.arithmetic.descent import Descent
from c3g.solve.arithmetic.logic import Logic
from c3g.solve.arithmetic.scores import OutOfTime
from c3g.solve.arithmetic.shortlist import Shortlist
from c3g.solve.facts import Shape
from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question


class ArithmeticSearch:
    def __init__(self, problem: Problem, shape: Shape) -> None:
        self.problem, self.shape = problem, shape

    def __call__(self, rows: np.ndarray, question: Question) -> Iterator[Found]:
        for row in rows:
            yield self._best(row, question, time.monotonic() + question.time_limit)

    @cached_property
    def logic(self) -> Logic:
        return Logic(self.problem, self.shape)

    def _best(self, row: np.ndarray, question: Question, deadline: float) -> Found:
        listed = Shortlist(self.problem, row, question).run(deadline)
        if listed.status in ("optimal", "infeasible") or time.monotonic() >= deadline:
            return listed
        try:
            descent = Descent(self.problem, self.logic, row, question, deadline)
        except OutOfTime:
            return listed
        found = descent.run()
        if found.status == "optimal":
            return found
        bound = max(found.lower_bound, listed.lower_bound)
        if listed.status == "feasible" and descent.offer(listed.actions) and descent.best is not None:
            return Found("feasible", descent.best.actions, bound)
        return found if found.status == "infeasible" else found._replace(lower_bound=bound)
