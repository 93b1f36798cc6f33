"""From the rows of one call to checked answers. A single row is a batch of one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from c3g.causal.rows import Rows
from c3g.errors import C3GError
from c3g.models.targets import OWN_LABEL, Labels, other_than
from c3g.solve import verify
from c3g.solve.bound_model import CHUNK
from c3g.solve.duplicates import Distinct, distinct_rows
from c3g.solve.jobs import Solver, solve_all
from c3g.solve.portfolio import solve_rows
from c3g.solve.query import Query, Solution, as_matrix


@dataclass(frozen=True, eq=False)
class Answers:
    """One line for each row."""

    query: Query  # as it was asked
    rows: Rows  # as the user gave them
    queries: np.ndarray  # each row's Query
    before: np.ndarray  # (rows, features)
    actions: np.ndarray  # NaN where there is no action
    after: np.ndarray  # as `before` for a row without an answer
    status: np.ndarray
    cost: np.ndarray  # NaN without an answer
    lower_bound: np.ndarray
    outcome: np.ndarray  # labels; probabilities or predictions where the target speaks of those
    new_outcome: np.ndarray  # None without an answer
    other_outcomes: np.ndarray  # (rows, further requirements): what those models say of the answers


class Batch:
    """Rows and what is asked of them.

    A `query` whose target is `OWN_LABEL` takes each row's target from `labels`, or else from its outcome.
    """

    def __init__(
        self, query: Query, rows: Rows, before: np.ndarray, labels: np.ndarray | None = None
    ) -> None:
        self.query, self.model, self.rows, self.before = query, query.model, rows, before
        self._terms = None if query.target is OWN_LABEL else query.target  # in which outcomes are given

        # A single row's outcome is confirmed along with its answer, which saves a call of the model.
        single = not isinstance(rows, pd.DataFrame) and self.model.is_exact_for(self._terms)
        self._expected = self.model.outcomes(before, self._terms) if single else self.outcome
        self.groups = list(self._by_target(labels))  # rows that share a query, and that query

    @property
    def first_query(self) -> Query:
        """The first row's, with its own target."""
        return self.groups[0][1]

    @cached_property
    def outcome(self) -> np.ndarray:
        """What the user's own model says of each row as it stands."""
        (outcome,) = verify.predict(self.model, self._terms, self.rows, self.before, [self.before])
        return outcome

    def solve(
        self, solver: Solver = solve_rows, n_jobs: int = 1, distinct: Distinct = distinct_rows
    ) -> Answers:
        """Searches each distinct row once, and checks every answer."""
        answers = self._blank()
        for members, query in self.groups:
            answers.queries[members] = query
            members = members[~self.is_done(members, query)]
            if len(members):
                first, copy_of = distinct(query, self.before, members)
                solutions = solve_all(solver, query, self.before[members[first]], n_jobs)
                self._enter(answers, members, query, solutions, copy_of)
        return self._confirmed([answers])[0]

    def check(self, solved: Sequence[tuple[Query, Solution]]) -> list[Answers]:
        """For a single row: the answers to several queries that were solved elsewhere."""
        each, only = [self._blank() for _ in solved], np.zeros(1, int)
        for answers, (query, solution) in zip(each, solved, strict=True):
            answers.queries[0] = query
            if not self.is_done(only, query)[0]:
                self._enter(answers, only, query, [solution], only)
        return self._confirmed(each)

    def is_done(self, members: np.ndarray, query: Query) -> np.ndarray:
        """Which of these rows need no counterfactual, because they meet every requirement already."""
        done = query.target.accepts(self._expected[members]) & (query.aim == "cheapest")
        for model, target in query.requirements[1:]:
            done[done] = model.reaches(self.before[members[done]], target)
        return done

    def _by_target(self, labels: np.ndarray | None) -> Iterator[tuple[np.ndarray, Query]]:
        if self._terms is not None:
            yield np.arange(len(self.before)), self.query
            return
        others = labels is None and self.query.aim == "cheapest"
        labels = self._expected if labels is None else labels
        kinds, distinct = ([0], labels) if len(labels) == 1 else pd.factorize(labels)
        for kind, label in enumerate(np.asarray(distinct).tolist()):
            if self.model.classes is None and isinstance(label, float) and not label.is_integer():
                raise C3GError(
                    f"The model gives numbers such as {label}, so give `target=c3g.Between(lo, hi)`."
                )
            target = other_than(label, self.model.classes) if others else Labels((label,))
            yield np.flatnonzero(np.equal(kinds, kind)), self.query.with_target(target)

    def _blank(self) -> Answers:
        size = len(self.before)
        return Answers(
            query=self.query,
            rows=self.rows,
            queries=np.empty(size, object),
            before=self.before,
            actions=np.full(self.before.shape, np.nan),
            after=self.before.copy(order="F"),
            status=np.array(["already"], object).repeat(size),  # one string, where np.full would copy it
            cost=np.zeros(size),
            lower_bound=np.zeros(size),
            outcome=self._expected,
            new_outcome=np.empty(size, object),
            other_outcomes=np.empty((size, len(self.query.requirements) - 1), object),
        )

    def _enter(
        self,
        answers: Answers,
        members: np.ndarray,
        query: Query,
        solutions: list[Solution],
        copy_of: np.ndarray,
    ) -> None:
        """Applies each row's actions afresh, and keeps them if the query allows them."""
        bounds = [np.inf if each.status == "infeasible" else each.lower_bound for each in solutions]
        answers.status[members] = np.array([each.status for each in solutions], object)[copy_of]
        answers.lower_bound[members] = np.array(bounds)[copy_of]
        answers.cost[members] = np.nan

        actions = as_matrix([each.actions for each in solutions], self.before.shape[1])
        found = np.array([each.found for each in solutions])[copy_of]
        members, copy_of = members[found], copy_of[found]
        for start in range(0, len(members), CHUNK):
            rows, taken = members[start : start + CHUNK], actions[copy_of[start : start + CHUNK]]
            done = query.apply(self.before[rows], taken)
            answers.actions[rows] = np.where(done.direct, taken, np.nan)
            answers.after[rows], answers.cost[rows] = done.after, done.cost
            _withdraw(answers, rows[~query.allows(done)])

    def _confirmed(self, each: list[Answers]) -> list[Answers]:
        """Gives the user's own models the last word on every state."""
        states = [answers.after for answers in each]
        if "outcome" in vars(self):
            outcomes = verify.predict(self.model, self._terms, self.rows, self.before, states)
        else:
            self.outcome, *outcomes = verify.predict(
                self.model, self._terms, self.rows, self.before, [self.before, *states]
            )
        for answers, new_outcome in zip(each, outcomes, strict=True):
            answers.new_outcome[:] = new_outcome
            for members, query in self.groups:
                _withdraw(answers, members[~query.target.accepts(new_outcome[members])])
        for place, (model, target) in enumerate(self.query.requirements[1:]):
            others = verify.predict(model, target, self.rows, self.before, states)
            for answers, other in zip(each, others, strict=True):
                answers.other_outcomes[:, place] = other
                _withdraw(answers, np.flatnonzero(~target.accepts(other)))

        for answers in each:
            answers.new_outcome[np.isnan(answers.cost)] = None
            answers.other_outcomes[np.isnan(answers.cost)] = None
            proved = answers.status == "optimal"
            answers.lower_bound[:] = np.where(
                proved, answers.cost, np.fmin(answers.lower_bound, answers.cost)
            )
        return [replace(answers, outcome=self.outcome) for answers in each]


def _withdraw(answers: Answers, rows: np.ndarray) -> None:
    """Those of `rows` that have an answer lose it, and with it what was claimed about its cost."""
    rows = rows[~np.isnan(answers.cost[rows])]
    if len(rows):
        answers.status[rows], answers.cost[rows], answers.lower_bound[rows] = "unknown", np.nan, 0.0
        answers.actions[rows], answers.after[rows] = np.nan, answers.before[rows]
