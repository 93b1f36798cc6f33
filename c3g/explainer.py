"""The public face. It only connects the parts below it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

import pandas as pd

from c3g import arguments
from c3g.arguments import Also, Limits, Names, RulesArgument, Weights
from c3g.causal.feature import Cost
from c3g.causal.frames import Frame
from c3g.causal.model import CausalModel
from c3g.causal.records import Row
from c3g.causal.rows import Rows
from c3g.errors import check_count
from c3g.language.rules import Rules
from c3g.models.describe import account
from c3g.models.targets import OWN_LABEL, read_target
from c3g.queries.alternatives import alternatives
from c3g.queries.audit.everybody import audit_everybody
from c3g.queries.audit.rows import audit_rows
from c3g.queries.details import findings
from c3g.queries.evaluation import evaluate
from c3g.queries.leeway import leeway
from c3g.queries.notices import check_plans, notices, wanted_outcome
from c3g.queries.pairs.listing import pairs
from c3g.queries.plans.planning import drafted_rules, plans
from c3g.queries.principal_reasons.ranking import reasons_of_state, shortfalls
from c3g.queries.program.text import program
from c3g.queries.provenance import Recorder
from c3g.queries.semifactuals import semifactuals
from c3g.queries.verification.checking import Verifier
from c3g.queries.what_if import what_if
from c3g.queries.why import why
from c3g.render.letters import Letter, TemplateArgument
from c3g.results.audit import ModelAudit, RowAudit
from c3g.results.findings import Findings
from c3g.results.pairs import Pairs
from c3g.results.reasons import Reasons
from c3g.results.verification import Verification, Verifications
from c3g.solve.batch import Answers, Batch
from c3g.solve.binder import Binder
from c3g.solve.query import Aim, Query
from c3g.solve.verify import Misread
from c3g.views.explanation import Explanation
from c3g.views.explanations import Explanations
from c3g.views.leeway import Leeway
from c3g.views.principal_reasons import PrincipalReasons, PrincipalReasonsByRow
from c3g.views.what_if import WhatIf

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _question(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """If a model contradicts c3g's reading of it, the question is asked again of a black box."""

    @wraps(method)
    def asked(*positional: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        while True:  # each model is misread once at most
            with suppress(Misread):
                return method(*positional, **keywords)

    return asked


def _distinct(features: Names, causal: CausalModel) -> tuple[str, ...]:
    return tuple(dict.fromkeys(causal.names[p] for p in arguments.positions_of(features, causal, "features")))


class Explainer:
    """Answers questions about one model's decisions, under the user's causal and cost rules.

    `model` is a RuleModel, a fitted estimator or Pipeline, or a function of a DataFrame. `data` gives the
    features' values and the scale of their costs. `rules` is a path, a Rules, or a list of them; `immutable`,
    `ranges` and `weights` are short for declarations.
    """

    def __init__(
        self,
        model: Any,
        data: Frame | None = None,
        *,
        rules: RulesArgument | Iterable[RulesArgument] | None = None,
        cost: Cost = "l1",
        immutable: Names = (),
        ranges: Mapping[str, tuple[float, float]] | None = None,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        self._binder = Binder(
            model,
            data,
            arguments.read_rules(rules),
            arguments.read_keywords(immutable, ranges, weights),
            arguments.read_cost(cost),
        )
        self._recorder = Recorder(self._binder)

    def __repr__(self) -> str:
        """Says how the model was read."""
        return account(self._binder.model)

    @_question
    def plan(
        self,
        row: Row,
        target: Any = None,
        *,
        actionable: Names | None = None,
        max_changes: int | None = 4,
        stability: float = 0.95,
        retrained: Sequence[Any] | None = None,
        common_sense: bool = True,
        also: Also | None = None,
        weights: Weights | None = None,
        max_cost: float | None = None,
        time_limit: float | None = None,
        work_limit: float | None = None,
    ) -> Explanation:
        """Advice for a person: a few sensible actions that give the target, with a margin for safety.

        The margin is widened until the model accepts the share `stability` of the result's near neighbours;
        or, given `retrained` models, until that share of them accepts the result.
        """
        limits = Limits(actionable, max_changes, time_limit, work_limit, also, weights, max_cost)
        found = self._plans(self._binder.record(row), target, limits, stability, retrained, common_sense)
        return Explanation(found, 0)

    @_question
    def plans(
        self,
        frame: Frame,
        target: Any = None,
        *,
        actionable: Names | None = None,
        max_changes: int | None = 4,
        stability: float = 0.95,
        retrained: Sequence[Any] | None = None,
        common_sense: bool = True,
        also: Also | None = None,
        weights: Weights | None = None,
        max_cost: float | None = None,
        time_limit: float | None = None,
        work_limit: float | None = None,
        n_jobs: int = 1,
    ) -> Explanations:
        """`plan` for each row of `frame`. The limits on time and work are for each row."""
        limits = Limits(actionable, max_changes, time_limit, work_limit, also, weights, max_cost)
        rows = self._binder.frame(frame, "frame")
        return Explanations(self._plans(rows, target, limits, stability, retrained, common_sense, n_jobs))

    @_question
    def common_sense(self, target: Any, *, retrained: Sequence[Any] | None = None) -> Rules:
        """The rules that a plan for this target assumes. `str()` of them is a rule file to edit and keep."""
        return drafted_rules(arguments.read_query(self._binder.bound_model, target, Limits()), retrained)

    @_question
    def counterfactual(
        self,
        row: Row,
        target: Any = None,
        *,
        actionable: Names | None = None,
        max_changes: int | None = None,
        also: Also | None = None,
        weights: Weights | None = None,
        max_cost: float | None = None,
        time_limit: float | None = None,
        work_limit: float | None = None,
    ) -> Explanation:
        """The cheapest actions that give `row` the target: by default, any label but its own.

        `also` lists further (model, target) pairs, which the answer must meet too. `weights` replace those
        of the features that they name, for this call, and no answer costs more than `max_cost`.
        """
        limits = Limits(actionable, max_changes, time_limit, work_limit, also, weights, max_cost)
        batch = self._batch(self._binder.record(row), target, limits)
        return Explanation(self._found("counterfactual", batch.solve(), limits), 0)

    @_question
    def counterfactuals(
        self,
        frame: Frame,
        target: Any = None,
        *,
        actionable: Names | None = None,
        max_changes: int | None = None,
        also: Also | None = None,
        weights: Weights | None = None,
        max_cost: float | None = None,
        time_limit: float | None = None,
        work_limit: float | None = None,
        n_jobs: int = 1,
    ) -> Explanations:
        """`counterfactual` for each row of `frame`. The limits on time and work are for each row."""
        limits = Limits(actionable, max_changes, time_limit, work_limit, also, weights, max_cost)
        batch = self._batch(self._binder.frame(frame, "frame"), target, limits)
        return Explanations(self._found("counterfactual", batch.solve(n_jobs=n_jobs), limits))

    @_question
    def alternatives(
        self,
        row: Row,
        target: Any = None,
        *,
        k: int = 3,
        semifactual: bool = False,
        actionable: Names | None = None,
        max_changes: int | None = None,
        also: Also | None = None,
        weights: Weights | None = None,
        max_cost: float | None = None,
        time_limit: float | None = None,
        work_limit: float | None = None,
    ) -> list[Explanation]:
        """Up to `k` answers in cost order, none of which acts on all the features of an earlier one.

        The first is `counterfactual`'s, so a row without an answer gets a list of one that says why.
        If the first is not proved cheapest, a later one may cost less. With `semifactual`, they are
        "even if" answers, the first is `semifactual`'s, and `max_changes` is 1 unless it is given.
        """
        check_count(k, "k", least=1)
        if semifactual and max_changes is None:
            max_changes = 1
        limits = Limits(actionable, max_changes, time_limit, work_limit, also, weights, max_cost)
        batch = self._batch(
            self._binder.record(row), target, limits, "costliest" if semifactual else "cheapest"
        )
        return [Explanation(self._found("alternatives", each, limits), 0) for each in alternatives(batch, k)]

    @_question
    def semifactual(
        self,
        row: Row,
        target: Any = None,
        *,
        maximize: str | None = None,
        minimize: str | None = None,
        actionable: Names | None = None,
        max_changes: int | None = 1,
        weights: Weights | None = None,
        time_limit: float | None = None,
        work_limit: float | None = None,
    ) -> Explanation:
        """A change that keeps the outcome: the greatest or least value of one feature, or an "even if"."""
        limits = Limits(actionable, max_changes, time_limit, work_limit, weights=weights)
        batch = self._batch(self._binder.record(row), target, limits, *arguments.read_aim(maximize, minimize))
        return Explanation(self._found("semifactual", batch.solve(semifactuals), limits), 0)

    @_question
    def semifactuals(
        self,
        frame: Frame,
        target: Any = None,
        *,
        maximize: str | None = None,
        minimize: str | None = None,
        actionable: Names | None = None,
        max_changes: int | None = 1,
        weights: Weights | None = None,
        time_limit: float | None = None,
        work_limit: float | None = None,
        n_jobs: int = 1,
    ) -> Explanations:
        """`semifactual` for each row of `frame`."""
        limits = Limits(actionable, max_changes, time_limit, work_limit, weights=weights)
        rows = self._binder.frame(frame, "frame")
        batch = self._batch(rows, target, limits, *arguments.read_aim(maximize, minimize))
        return Explanations(self._found("semifactual", batch.solve(semifactuals, n_jobs), limits))

    @_question
    def what_if(self, row: Row, actions: Mapping[str, Any], target: Any = None) -> WhatIf:
        """The state, outcome and cost that `actions` lead to, or the rules that they break.

        With a `target`, outcomes are in its terms, and the result says whether it is met.
        """
        record = self._binder.record(row)
        model, before = self._binder.bind(record)
        wanted = None if target is None else read_target(target, model.imported)
        result = what_if(model, record, before, actions, wanted)
        return self._recorder.result(result, "what_if", Query.of(model, wanted or OWN_LABEL))

    @_question
    def evaluate(
        self,
        rows: Frame,
        states: Frame | Explanations,
        target: Any = None,
        retrained: Sequence[Any] | None = None,
    ) -> pd.DataFrame:
        """Scores the answers of any tool, a line for each of `rows`. `states` has them, by the same index.

        A row that `states` lacks, or leaves wholly missing, has no answer.
        """
        batch = self._batch(self._binder.frame(rows, "rows"), target, Limits())
        return evaluate(batch, self._binder, states, retrained)

    @_question
    def why(self, row: Row, target: Any = None) -> Reasons:
        """The reasons for the row's present outcome."""
        batch = self._keeping(row, target)
        return self._recorder.result(why(batch), "why", batch.first_query)

    @_question
    def principal_reasons(
        self, row: Row, target: Any = None, *, k: int = 4
    ) -> PrincipalReasons | PrincipalReasonsByRow:
        """Up to `k` features that hold the row's score below that of the people who were just accepted.

        Given a frame, it answers for each of its rows.
        """
        is_frame = len(getattr(row, "shape", ())) == 2
        rows = self._binder.frame(row, "row") if is_frame else self._binder.record(row)
        batch = self._reading(rows, target)
        found = shortfalls(batch, k)
        reasons = PrincipalReasonsByRow(found, rows) if is_frame else PrincipalReasons(found, 0)
        return self._recorder.result(reasons, "principal_reasons", batch.query)

    @_question
    def notice(
        self,
        row: Row,
        target: Any = None,
        *,
        template: TemplateArgument | None = None,
        fields: Mapping[str, Any] | None = None,
        k: int = 4,
        **options: Any,
    ) -> str:
        """A letter with the decision, the principal reasons and the plan. `target` is what the person wanted.

        `template` is "text", "html", or a Jinja2 template of your own, which also gets your `fields`.
        Other keywords are those of `plan`.
        """
        letter, record = Letter(template, fields), self._binder.record(row)
        reasons = shortfalls(self._reading(record, wanted_outcome(target)), k)
        return letter.write(self.plan(record, target, **options), reasons.of_row(0))

    @_question
    def notices(
        self,
        frame: Frame | Explanations,
        target: Any = None,
        *,
        template: TemplateArgument | None = None,
        fields: Mapping[str, Any] | None = None,
        k: int = 4,
        **options: Any,
    ) -> pd.Series:
        """`notice` for each refused row, under its index. `frame` may be the result of `plans` instead."""
        letter, target = Letter(template, fields), wanted_outcome(target)
        if isinstance(frame, Explanations):
            check_plans(frame, self._recorder.setting(())["model"], options)
        planned = frame if isinstance(frame, Explanations) else self.plans(frame, target, **options)
        reasons = shortfalls(self._reading(self._binder.frame(planned.rows, "frame"), target), k)
        return notices(letter, reasons, planned)

    @_question
    def leeway(self, row: Row, target: Any = None) -> Leeway:
        """How far each feature can be moved alone with the outcome staying the same."""
        batch = self._keeping(row, target)
        return self._recorder.result(leeway(batch), "leeway", batch.first_query)

    @_question
    def audit(
        self,
        features: Names,
        frame: Frame | None = None,
        target: Any = None,
        *,
        time_limit: float | None = None,
        work_limit: float | None = None,
    ) -> RowAudit | ModelAudit:
        """Whether changing only `features` can change the outcome: for each row, or for anybody at all."""
        limits = Limits(time_limit=time_limit, work_limit=work_limit)
        if frame is None:
            query = arguments.read_query(self._binder.bound_model, target, limits)
            of_anybody = audit_everybody(query, _distinct(features, query.causal))
            return self._recorder.result(of_anybody, "audit", query)
        batch = self._batch(self._binder.frame(frame, "frame"), target, limits)
        of_rows = audit_rows(batch, _distinct(features, batch.query.causal))
        return self._recorder.result(of_rows, "audit", batch.query)

    @_question
    def pairs(
        self, target: Any = None, *, fixed: Names = (), changed: Names = (), up: Names = (), down: Names = ()
    ) -> Pairs:
        """Pairs of a refused and an accepted region, fewest changed features first."""
        query = arguments.read_query(self._binder.bound_model, target, Limits())
        named = {"fixed": fixed, "changed": changed, "up": up, "down": down}
        moves = {move: arguments.positions_of(names, query.causal, move) for move, names in named.items()}
        return self._recorder.result(pairs(query, **moves), "pairs", query)

    @_question
    def program(
        self, row: Row, target: Any = None, *, actionable: Names | None = None, max_changes: int | None = None
    ) -> str:
        """The question as one text, which the plain `clingo` command solves to the same optimum."""
        batch = self._batch(self._binder.record(row), target, Limits(actionable, max_changes))
        return program(batch.first_query, batch.before[0])

    @_question
    def verify(self, record: Any, *, also: Sequence[Any] | None = None) -> Verification | Verifications:
        """Checks a stored `to_dict()`, or a list of them, against this model and these rules.

        For an answer that further models had to satisfy, `also` lists those models.
        """
        return Verifier(self._binder, self._recorder, self._batch, also).verify(record)

    def _plans(
        self,
        rows: Rows,
        target: Any,
        limits: Limits,
        goal: float,
        retrained: Any,
        drafts: bool,
        n_jobs: int = 1,
    ) -> Findings:
        batch = self._batch(rows, target, limits)
        asked, found = batch.query, plans(batch, goal, retrained, drafts, n_jobs)
        found = replace(found, principal_reasons=partial(reasons_of_state, batch.model))
        settings = {"stability": goal, "retrained": len(retrained or ()), "common_sense": bool(drafts)}
        return self._recorder.findings(found, "plan", asked, limits, **settings)

    def _found(self, question: str, answers: Answers, limits: Limits) -> Findings:
        return self._recorder.findings(findings(answers), question, answers.query, limits)

    def _reading(self, rows: Rows, target: Any) -> Batch:
        """A question that takes no action, and so needs no values to choose among."""
        return self._batch(rows, target, Limits(actionable=()))

    def _keeping(self, row: Row, target: Any) -> Batch:
        """A question whose default target is the row's own label."""
        return self._batch(self._binder.record(row), target, Limits(max_changes=1), "costliest")

    def _batch(
        self, rows: Rows, target: Any, limits: Limits, aim: Aim = "cheapest", subject: str | None = None
    ) -> Batch:
        models, targets = arguments.read_also(limits.also)
        with arguments.blaming_also():
            binder = self._binder.beside(models)
        (model, *others), before = binder.bind_all(rows)
        labels = arguments.labels_by_row(target, rows, model)
        query = arguments.read_query(model, target if labels is None else None, limits, aim, subject)
        return Batch(arguments.with_requirements(query, others, targets), rows, before, labels)
