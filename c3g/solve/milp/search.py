"""The search for rules and models that do arithmetic across features."""

from __future__ import annotations

import time
from collections.abc import Iterator
from functools import cached_property

import numpy as np

from c3g.language.ground import Source
from c3g.solve.asp.facts import Shape
from c3g.solve.bound_model import BoundModel
from c3g.solve.milp.descent import Descent
from c3g.solve.milp.judging import answering, goal_values
from c3g.solve.milp.logic import Logic
from c3g.solve.milp.scores import OutOfTime
from c3g.solve.milp.shortlist import Shortlist
from c3g.solve.query import Query, Solution, as_matrix

LARGE = 4000  # nodes
SPARE_SECONDS = 0.5
RULED = Source("read or moved by a rule")


class ArithmeticSearch:
    def __init__(self, problem: BoundModel, shape: Shape) -> None:
        self.problem, self.shape = problem, shape

    def __call__(self, rows: np.ndarray, question: Query) -> Iterator[Solution]:
        for row in rows:
            yield self._best(row, question, time.monotonic() + question.time_limit)

    @cached_property
    def logic(self) -> Logic:
        return Logic(self.problem, self.shape)

    def _best(self, row: np.ndarray, question: Query, deadline: float) -> Solution:
        listed = Shortlist(self.problem, row, question).run(deadline)
        if listed.proved or time.monotonic() >= deadline:
            return listed
        spare = [listed.actions] if listed.actions else []
        try:
            found = Descent(self.problem, self.logic, row, question, deadline).run()
        except OutOfTime:
            found = Solution("unknown")
        if found.status == "optimal" or (found.status == "infeasible" and not spare):
            return found
        bound = max(found.lower_bound, listed.lower_bound)
        answers = [found.actions, *spare] if found.status == "feasible" else spare
        done = self.problem.apply(row, as_matrix(answers, len(row)), question)
        valid = answering(self.problem, question, done)
        if not len(valid):
            return found if found.status == "infeasible" else Solution("unknown", lower_bound=bound)
        best = min(valid, key=lambda each: [values[each] for values in goal_values(question, done)])
        return Solution("feasible", answers[best], bound)
