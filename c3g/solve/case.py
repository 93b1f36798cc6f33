"""The parts of an answer that are worked out only when they are read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from c3g.models.targets import Target
from c3g.results.blockers import Blockers
from c3g.results.reasons import Reasons
from c3g.results.regions import Region
from c3g.results.steps import Step
from c3g.solve.problem import Problem
from c3g.solve.question import Question
from c3g.solve.region import region
from c3g.solve.steps import steps
from c3g.solve.why import reasons

SECONDS_FOR_REASONS = 1.0  # `to_dict` and pickling wait for them


@dataclass(frozen=True, eq=False)
class Cases:
    problem: Problem
    questions: np.ndarray  # each row's Question
    before: np.ndarray
    actions: np.ndarray

    @property
    def black_box(self) -> bool:
        return self.problem.model.form is None

    @property
    def read(self) -> list[int]:
        return self.problem.read

    @property
    def relevant(self) -> list[int]:
        return self.problem.relevant_with(self.questions[0].subject if len(self.questions) else None)

    def target(self, row: int) -> Target:
        return self.questions[row].target

    def rank(self, row: int) -> int:
        return len(self.questions[row].avoid) + 1

    def aim(self, row: int) -> tuple[str, str | None]:
        question = self.questions[row]
        return question.aim, None if question.subject is None else self.problem.world.names[question.subject]

    def steps(self, row: int) -> list[Step]:
        return steps(self.problem, self.before[row], self.actions[row], self.questions[row])

    def region(self, row: int) -> Region:
        self.problem.need_form("region")
        return region(self.problem, self.before[row], self.actions[row], self.questions[row])

    def reasons(self, row: int) -> Reasons:
        done = self.problem.apply(self.before[row], self.actions[row][None], self.questions[row])
        return self._reasons(done.after[0], self.questions[row])

    def why(self, row: int) -> Reasons:
        return self._reasons(self.before[row], self.questions[row])

    def blockers(self, row: int, record: Mapping[str, Any]) -> Blockers:
        from c3g.solve.blockers import blockers  # they hold an answer, which has its own Cases

        if self.black_box:
            return Blockers("unknown")
        return blockers(self.problem, record, self.before[row], self.questions[row])

    def _reasons(self, state: np.ndarray, question: Question) -> Reasons:
        self.problem.need_form("reasons")
        return reasons(self.problem, state, question.target, min(question.time_limit, SECONDS_FOR_REASONS))
