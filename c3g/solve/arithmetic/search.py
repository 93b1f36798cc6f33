"""The search for rules and models that do arithmetic across features."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

from c3g.solve.arithmetic.descent import Descent
from c3g.solve.arithmetic.logic import Logic
from c3g.solve.facts import Shape
from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question


class ArithmeticSearch:
    def __init__(self, problem: Problem, shape: Shape) -> None:
        self.problem, self.logic = problem, Logic(problem, shape)

    def __call__(self, rows: np.ndarray, question: Question) -> Iterator[Found]:
        for row in rows:
            deadline = time.monotonic() + question.time_limit
            yield Descent(self.problem, self.logic, row, question, deadline).run()
