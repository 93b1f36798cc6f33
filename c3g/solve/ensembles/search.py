"""The search for tree ensembles."""

from __future__ import annotations

import time
from collections.abc import Iterator

import numpy as np

from c3g.solve.ensembles.grounded import GroundedEnsemble
from c3g.solve.facts import Shape
from c3g.solve.problem import Problem
from c3g.solve.question import Found, Question


class EnsembleSearch:
    def __init__(self, problem: Problem, shape: Shape) -> None:
        self.problem, self.shape = problem, shape

    def __call__(self, rows: np.ndarray, question: Question) -> Iterator[Found]:
        problem, shape, target = self.problem, self.shape, question.target
        for row in np.ascontiguousarray(rows):
            deadline = time.monotonic() + question.time_limit
            grounded = problem.kept((shape, target), lambda: GroundedEnsemble(problem, shape, target))
            yield grounded.best(row, question, deadline)
