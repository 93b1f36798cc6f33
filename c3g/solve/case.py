"""The parts of an answer that are worked out only when they are read."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from c3g.models.targets import Target
from c3g.solve.problem import Problem


@dataclass(frozen=True, eq=False)
class Cases:
    problem: Problem
    questions: np.ndarray  # each row's Question
    before: np.ndarray
    actions: np.ndarray

    def target(self, row: int) -> Target:
        return self.questions[row].target
