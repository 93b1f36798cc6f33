"""The parts of an answer that are worked out only when they are read."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeVar

import numpy as np

from c3g.causal.effects import exceptions
from c3g.language.ground import Source
from c3g.models.describe import black_box_note
from c3g.models.targets import Target
from c3g.queries.blockers.closest import closest
from c3g.queries.blockers.correction import correction_set
from c3g.queries.regions import regions
from c3g.queries.steps import steps
from c3g.queries.why import reasons
from c3g.results.also import OtherModel
from c3g.results.blockers import Blockers
from c3g.results.changes import Change, Charge, changes_of, charges_of
from c3g.results.findings import Findings
from c3g.results.reasons import Reasons
from c3g.results.regions import Region
from c3g.results.steps import Step
from c3g.solve.batch import Answers, Batch
from c3g.solve.budget import Budget
from c3g.solve.query import Query
from c3g.solve.verify import Misread
from c3g.views.explanation import Explanation

Part = TypeVar("Part")
BLOCK = 64  # the most rows that are worked on together
MOST_REMEMBERED = 20_000
# `to_dict` and pickling wait for these parts, so they are bounded even where the question is not.
WORK_FOR_REASONS = 0.05  # `to_dict`, pickling and the report wait for them
WORK_FOR_BLOCKERS = 10.0
WORK_FOR_CLOSEST = 1.0


def findings(answers: Answers) -> Findings:
    query = answers.query
    return Findings(
        causal=query.causal,
        features=query.features,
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
        details=LazyDetails(answers),
        model_text=query.model.texts[0],
        rules_text=query.model.texts[1],
    )


class LazyDetails:
    """The `Details` of one call's answers."""

    def __init__(self, answers: Answers) -> None:
        self._answers, self._model = answers, answers.query.model
        self.black_box = any(model.form is None for model, _ in answers.query.requirements)
        notes = (black_box_note(model.imported) for model, _ in answers.query.requirements)
        self.black_box_note = next(filter(None, notes), "")
        self.read, self.relevant = self._model.read, answers.query.relevant
        self._applied = _ReadAhead(answers, _applied)
        self._exceptions = _ReadAhead(answers, _exceptions)
        self._steps = _ReadAhead(answers, _steps)
        self._regions = _ReadAhead(answers, _regions)
        self._known_reasons: dict[Hashable, Reasons] = {}

    def target(self, row: int) -> Target:
        return self._answers.queries[row].target

    def rank(self, row: int) -> int:
        return len(self._answers.queries[row].avoid) + 1

    def aim(self, row: int) -> tuple[str, str | None]:
        query = self._answers.queries[row]
        return query.aim, None if query.subject is None else query.causal.names[query.subject]

    def also(self, row: int) -> list[OtherModel]:
        others = zip(self._answers.query.requirements[1:], self._answers.other_outcomes[row], strict=True)
        return [OtherModel(model.imported.name, target, outcome) for (model, target), outcome in others]

    def changes(self, row: int) -> list[Change]:
        return list(self._applied[row][0])

    def charges(self, row: int) -> list[Charge]:
        return list(self._applied[row][1])

    def exceptions(self, row: int) -> list[Source]:
        return list(self._exceptions[row]) if self._model.causal.affected else []

    def steps(self, row: int) -> list[Step]:
        return list(self._steps[row])

    def region(self, row: int) -> Region:
        for model, _ in self._answers.query.requirements:
            model.need_form("region")
        return dict(self._regions[row])

    def reasons(self, row: int) -> Reasons:
        if self._answers.new_outcome[row] is None:
            return self.why(row)
        return self._reasons(row, self._answers.after[row], self._answers.new_outcome[row])

    def why(self, row: int) -> Reasons:
        return self._reasons(row, self._answers.before[row], self._answers.outcome[row])

    def blockers(self, row: int, record: Mapping[str, Any]) -> Blockers[Any]:
        """For a row without an answer. Where that is not proved, it tells only how close the row can come."""
        query, before = self._answers.queries[row], self._answers.before[row]
        infeasible = self._answers.status[row] == "infeasible"
        budget = Budget(query.time_limit, min(query.work_limit, WORK_FOR_BLOCKERS))
        try:
            if any(model.form and model.trust.lost_because for model, _ in query.requirements):
                raise Misread
            share = budget.share(1 / 2, WORK_FOR_CLOSEST)
            nearest = closest(query, record, before, self._answers.outcome[row], share)
            found = _blockers(query, record, before, budget) if infeasible else Blockers()
            return replace(found, closest=nearest)
        except Misread:
            return Blockers("unknown" if infeasible else None, misread=True)

    def _reasons(self, row: int, state: np.ndarray, outcome: Any) -> Reasons:
        self._model.need_form("reasons")
        outcome = outcome.item() if isinstance(outcome, np.generic) else outcome
        query = self._answers.queries[row]
        key = query, state[self.read].tobytes()
        if key not in self._known_reasons:
            if len(self._known_reasons) >= MOST_REMEMBERED:
                self._known_reasons.clear()
            budget = Budget(query.time_limit, min(query.work_limit, WORK_FOR_REASONS))
            self._known_reasons[key] = reasons(self._model, state, outcome, query.target, budget)
        return self._known_reasons[key]


class _ReadAhead(Generic[Part]):
    """One part of every answer. While rows are read in order, the next ones are worked out with them.

    Rows that differ only where it cannot matter share their parts.
    """

    def __init__(self, answers: Answers, work: Callable[[Answers, Query, list[int]], Sequence[Part]]) -> None:
        self._answers, self._work = answers, work
        self._known: dict[Hashable, Part] = {}
        self._last_row, self._block = 0, 1

    def __getitem__(self, row: int) -> Part:
        key, in_order = self._key(row), 0 < row - self._last_row <= BLOCK
        self._last_row = row
        if key in self._known:
            return self._known[key]
        self._block = min(2 * self._block, BLOCK) if in_order else 1
        queries = self._answers.queries
        block = {}
        for each in range(row, min(row + self._block, len(queries))):
            if queries[each] is queries[row] and self._key(each) not in self._known:
                block[self._key(each)] = each
        parts = dict(zip(block, self._work(self._answers, queries[row], list(block.values())), strict=True))
        if len(self._known) >= MOST_REMEMBERED:
            self._known.clear()
        self._known.update(parts)
        return parts[key]

    def _key(self, row: int) -> Hashable:
        answers, query = self._answers, self._answers.queries[row]
        return query, answers.before[row, query.relevant].tobytes(), answers.actions[row].tobytes()


def _applied(answers: Answers, query: Query, rows: list[int]) -> list[tuple[list[Change], list[Charge]]]:
    done = query.apply(answers.before[rows], answers.actions[rows])
    return [(changes_of(done, number), charges_of(done, number)) for number in range(len(rows))]


def _exceptions(answers: Answers, query: Query, rows: list[int]) -> list[list[Source]]:
    return exceptions(query.causal, answers.before[rows])


def _steps(answers: Answers, query: Query, rows: list[int]) -> list[list[Step]]:
    return steps(query, answers.before[rows], answers.actions[rows], answers.new_outcome[rows])


def _regions(answers: Answers, query: Query, rows: list[int]) -> list[Region]:
    return regions(query, answers.before[rows], answers.actions[rows])


def _blockers(query: Query, record: Mapping[str, Any], row: np.ndarray, budget: Budget) -> Blockers[Any]:
    cause, items, solved, minimal, widths = correction_set(query, row, budget)
    if solved is None:
        return Blockers(cause, widths=widths, semifactual=query.aim != "cheapest")
    (answers,) = Batch(solved[0], record, row[None]).check([solved])
    answer = Explanation(findings(answers), 0)
    return Blockers(cause, items, answer, minimal) if answer.found else Blockers("unknown")
