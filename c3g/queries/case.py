"""The parts of an answer that are worked out only when they are read."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from c3g.causal.effects import exceptions
from c3g.language.ground import Source
from c3g.models.pipelines.transforms import plain
from c3g.models.targets import Target
from c3g.queries.region import region
from c3g.queries.steps import steps
from c3g.queries.why import reasons
from c3g.results.blockers import Blockers
from c3g.results.changes import Change, Charge, changes_of, charges_of
from c3g.results.findings import Findings
from c3g.results.reasons import Reasons
from c3g.results.regions import Region
from c3g.results.steps import Step
from c3g.solve.batch import Answers
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query

Part = TypeVar("Part")
MOST_SHARED = 20_000
SECONDS_FOR_REASONS = 1.0  # `to_dict` and pickling wait for them


def findings(answers: Answers) -> Findings:
    query = answers.query
    details = Cases(
        query.model,
        answers.queries,
        answers.before,
        answers.actions,
        answers.after,
        answers.outcome,
        answers.new_outcome,
    )
    return Findings(
        causal=query.causal,
        rows=answers.rows,
        before=answers.before,
        actions=answers.actions,
        after=answers.after,
        status=answers.status,
        cost=answers.cost,
        lower_bound=answers.lower_bound,
        outcome=answers.outcome,
        new_outcome=answers.new_outcome,
        semifactual=query.aim != "cheapest",
        details=details,
        model_text=query.model.texts[0],
        rules_text=query.model.texts[1],
    )


@dataclass(frozen=True, eq=False)
class Cases:
    problem: BoundModel
    questions: np.ndarray  # each row's Query
    before: np.ndarray
    actions: np.ndarray
    after: np.ndarray
    outcome: np.ndarray
    new_outcome: np.ndarray  # None without an answer
    _known: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def black_box(self) -> bool:
        return self.problem.form is None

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
        return question.aim, None if question.subject is None else self.problem.causal.names[question.subject]

    def changes(self, row: int) -> list[Change]:
        return list(self._of_actions(_applied, row)[0])

    def charges(self, row: int) -> list[Charge]:
        return list(self._of_actions(_applied, row)[1])

    def exceptions(self, row: int) -> list[Source]:
        causal, before = self.problem.causal, self.before[row]
        return list(self._shared(before[self.relevant].tobytes(), lambda: exceptions(causal, before)))

    def steps(self, row: int) -> list[Step]:
        return list(self._of_actions(steps, row))

    def region(self, row: int) -> Region:
        self.problem.need_form("region")
        return dict(self._of_actions(region, row))

    def reasons(self, row: int) -> Reasons:
        if self.new_outcome[row] is None:
            return self.why(row)
        return self._reasons(self.after[row], self.new_outcome[row], self.questions[row])

    def why(self, row: int) -> Reasons:
        return self._reasons(self.before[row], self.outcome[row], self.questions[row])

    def blockers(self, row: int, record: Mapping[str, Any]) -> Blockers:
        from c3g.queries.blockers import blockers  # they hold an answer, which has its own Cases

        if self.black_box:
            return Blockers("unknown")
        return blockers(self.problem, record, self.before[row], self.questions[row])

    def _of_actions(
        self, work: Callable[[BoundModel, np.ndarray, np.ndarray, Query], Part], row: int
    ) -> Part:
        before, actions, question = self.before[row], self.actions[row], self.questions[row]
        key = work, question, before[self.relevant].tobytes(), actions.tobytes()
        return self._shared(key, lambda: work(self.problem, before, actions, question))

    def _reasons(self, state: np.ndarray, outcome: Any, question: Query) -> Reasons:
        self.problem.need_form("reasons")
        outcome = plain(outcome)
        key, seconds = (question, state[self.read].tobytes()), min(question.time_limit, SECONDS_FOR_REASONS)
        return self._shared(key, lambda: reasons(self.problem, state, outcome, question.target, seconds))

    def _shared(self, key: Hashable, make: Callable[[], Part]) -> Part:
        """Rows that differ only where it cannot matter have the same parts."""
        if key not in self._known:
            if len(self._known) >= MOST_SHARED:
                self._known.clear()
            self._known[key] = make()
        return self._known[key]


def _applied(
    problem: BoundModel, row: np.ndarray, actions: np.ndarray, question: Query
) -> tuple[list[Change], list[Charge]]:
    done = problem.apply(row, actions[None], question)
    return changes_of(done), charges_of(done)
