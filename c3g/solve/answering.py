"""From rows and a question to checked findings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from c3g.causal.rows import Rows, changed_frame, changed_record, record_frame
from c3g.errors import C3GError
from c3g.models.forms import DecisionList
from c3g.models.targets import Labels, Target, ask
from c3g.queries.case import Cases
from c3g.results.findings import Findings
from c3g.solve.alike import alike
from c3g.solve.jobs import Finder, find_all
from c3g.solve.problem import CHUNK, Problem
from c3g.solve.question import Found, Question, as_matrix

OWN_LABEL = Labels(())  # stands for the default target, until each row's label is known


class Answering:
    """One call's rows on their way to Findings."""

    def __init__(self, problem: Problem, rows: Rows, before: np.ndarray, question: Question) -> None:
        self.problem, self.rows, self.before, self.question = problem, rows, before, question
        self.asked = None if question.target is OWN_LABEL else question.target
        self.outcome = self._present_outcome()
        self.questions = np.full(len(before), question, object)
        self.groups = list(self._by_target())
        for members, each in self.groups:
            self.questions[members] = each

    def findings(self, finder: Finder, n_jobs: int = 1) -> Findings:
        """Searches each distinct row once."""
        findings = self._empty(self.questions)
        for members, question in self.groups:
            if question.aim == "cheapest":
                members = members[~question.target.accepts(self.outcome[members])]
            if len(members):
                first, kinds = alike(self.problem, self.before, members, question)
                found = find_all(finder, self.problem, self.before[members[first]], question, n_jobs)
                self._enter(findings, members, found, kinds, question)
        return findings

    def checked(self, found: Found, earlier: Sequence[Found] = ()) -> Findings:
        """For a single row that was searched elsewhere, as an alternative to the `earlier` answers."""
        avoid = tuple(frozenset(each.actions) for each in earlier)
        findings = self._empty(np.full(1, replace(self.questions[0], avoid=avoid), object))
        self._enter(findings, np.zeros(1, int), [found], np.zeros(1, int), self.questions[0])
        return findings

    def _present_outcome(self) -> np.ndarray:
        """Imported rules speak for the model, except on a row that will be its own answer."""
        before = self.before
        if not isinstance(self.problem.model.form, DecisionList):
            return self._ask(slice(None), before)
        outcome = self.problem.outcomes(before, self.asked)
        if self.asked is not None and self.question.aim == "cheapest":
            already = np.flatnonzero(self.asked.accepts(outcome))
            outcome[already] = self._ask(already, before[already])
        return outcome

    def _by_target(self) -> Iterator[tuple[np.ndarray, Question]]:
        if self.asked is not None:
            yield np.arange(len(self.before)), self.question
            return
        kinds, labels = ([0], self.outcome) if len(self.before) == 1 else pd.factorize(self.outcome)
        for kind, label in enumerate(np.asarray(labels).tolist()):
            if self.problem.model.classes is None and isinstance(label, float) and not label.is_integer():
                raise C3GError(
                    f"The model gives numbers such as {label}, so give `target=c3g.Between(lo, hi)`."
                )
            target = Labels((label,), others=self.question.aim == "cheapest")
            yield np.flatnonzero(np.equal(kinds, kind)), replace(self.question, target=target)

    def _empty(self, questions: np.ndarray) -> Findings:
        size, actions = len(self.before), np.full(self.before.shape, np.nan)
        after, new_outcome = self.before.copy(order="F"), self.outcome.astype(object)
        return Findings(
            causal=self.problem.causal,
            rows=self.rows,
            before=self.before,
            actions=actions,
            after=after,
            status=np.array(["already"], object).repeat(size),  # one string, where np.full would copy it
            cost=np.zeros(size),
            lower_bound=np.zeros(size),
            outcome=self.outcome,
            new_outcome=new_outcome,
            semifactual=self.question.aim != "cheapest",
            details=Cases(self.problem, questions, self.before, actions, after, self.outcome, new_outcome),
            model_text=self.problem.texts[0],
            rules_text=self.problem.texts[1],
        )

    def _enter(
        self,
        findings: Findings,
        members: np.ndarray,
        found: list[Found],
        kinds: np.ndarray,
        question: Question,
    ) -> None:
        actions = as_matrix([each.actions for each in found], self.before.shape[1])
        findings.status[members] = np.array([each.status for each in found], object)[kinds]
        findings.cost[members], findings.new_outcome[members] = np.nan, None
        bounds = [np.inf if each.status == "infeasible" else each.lower_bound for each in found]
        findings.lower_bound[members] = np.array(bounds)[kinds]
        answered = np.array([each.status in ("optimal", "feasible") for each in found])[kinds]
        members, kinds = members[answered], kinds[answered]
        for start in range(0, len(members), CHUNK):
            part = slice(start, start + CHUNK)
            self._check(findings, members[part], actions[kinds[part]], question)

    def _check(self, findings: Findings, rows: np.ndarray, actions: np.ndarray, question: Question) -> None:
        """An answer stands only if it is admissible, and the user's own model gives it the target."""
        done = self.problem.apply(self.before[rows], actions, question)
        outcome = self._ask(rows, done.after)
        valid = done.admissible & question.target.accepts(outcome)
        findings.status[rows[~valid]] = "unknown"
        rows, cost = rows[valid], done.cost[valid]
        findings.actions[rows] = np.where(done.direct, actions, np.nan)[valid]
        findings.after[rows], findings.new_outcome[rows] = done.after[valid], outcome[valid]
        findings.cost[rows] = cost
        proved = findings.status[rows] == "optimal"
        findings.lower_bound[rows] = np.where(proved, cost, np.minimum(findings.lower_bound[rows], cost))

    def _ask(self, rows: np.ndarray | slice, after: np.ndarray) -> np.ndarray:
        return judged(self.problem, self.rows, self.before, after, self.asked, rows)


def judged(
    problem: Problem,
    rows: Rows,
    before: np.ndarray,
    after: np.ndarray,
    target: Target | None,
    chosen: np.ndarray | slice = slice(None),
) -> np.ndarray:
    """What the user's own model says of the very values that a result will hold."""
    if not len(after):
        return np.empty(0, object)
    if isinstance(rows, pd.DataFrame):
        frame = changed_frame(problem.causal, rows.iloc[chosen], before[chosen], after)
    else:
        record = changed_record(problem.causal, rows, before[0], after[0])
        frame = record_frame(record, problem.column_index)
    return np.asarray(ask(problem.model, frame, target))
