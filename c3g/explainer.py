"""The public face. It only connects the parts below it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from c3g import arguments
from c3g.arguments import Names, RulesArgument
from c3g.causal.feature import Cost
from c3g.causal.rows import Row, Rows, as_frame, as_record
from c3g.errors import check_count
from c3g.queries.alternatives import alternatives
from c3g.queries.audit import audit_everybody, audit_rows
from c3g.queries.leeway import leeway
from c3g.queries.program import program
from c3g.queries.rowless.pairs import pairs
from c3g.queries.semifactuals import even_if
from c3g.queries.what_if import what_if
from c3g.queries.why import why
from c3g.results.audit import ModelAudit, RowAudit
from c3g.results.explanation import Explanation
from c3g.results.explanations import Explanations
from c3g.results.leeway import Leeway
from c3g.results.pairs import Pairs
from c3g.results.reasons import Reasons
from c3g.results.what_if import WhatIf
from c3g.solve.answering import Answering
from c3g.solve.search import search
from c3g.solve.setting import Setting


class Explainer:
    """Answers questions about one model's decisions, under the user's causal and cost rules.

    `model` is a RuleModel, a fitted estimator or Pipeline, or a function of a DataFrame. `data` gives the
    features' values and the scale of their costs. `rules` is a path, a Rules, or a list of them; `immutable`,
    `ranges` and `weights` are short for declarations.
    """

    def __init__(
        self,
        model: Any,
        data: pd.DataFrame | None = None,
        *,
        rules: RulesArgument | Iterable[RulesArgument] | None = None,
        cost: Cost = "l1",
        immutable: Names = (),
        ranges: Mapping[str, tuple[float, float]] | None = None,
        weights: Mapping[str, float] | None = None,
    ) -> None:
        self._setting = Setting(
            model,
            data,
            arguments.read_rules(rules),
            arguments.read_keywords(immutable, ranges, weights),
            arguments.read_cost(cost),
        )

    def counterfactual(
        self,
        row: Row,
        target: Any = None,
        *,
        actionable: Names | None = None,
        max_changes: int | None = None,
        time_limit: float = 10,
    ) -> Explanation:
        """The cheapest actions that give `row` the target: by default, any label but its own."""
        asking = self._asking(as_record(row), target, actionable, max_changes, time_limit)
        return Explanation(asking.findings(search), 0)

    def counterfactuals(
        self,
        frame: pd.DataFrame,
        target: Any = None,
        *,
        actionable: Names | None = None,
        max_changes: int | None = None,
        time_limit: float = 10,
        n_jobs: int = 1,
    ) -> Explanations:
        """`counterfactual` for each row of `frame`. `time_limit` is for each row."""
        asking = self._asking(as_frame(frame, "frame"), target, actionable, max_changes, time_limit)
        return Explanations(asking.findings(search, n_jobs))

    def alternatives(
        self,
        row: Row,
        target: Any = None,
        *,
        k: int = 3,
        actionable: Names | None = None,
        max_changes: int | None = None,
        time_limit: float = 10,
    ) -> list[Explanation]:
        """Up to `k` answers in cost order, none of which acts on all the features of an earlier one.

        The first is `counterfactual`'s, so a row without an answer gets a list of one that says why.
        If the first is not proved cheapest, a later one may cost less.
        """
        check_count(k, "k", least=1)
        asking = self._asking(as_record(row), target, actionable, max_changes, time_limit)
        question = asking.questions[0]
        if np.all(question.target.accepts(asking.outcome)):
            return [Explanation(asking.findings(search), 0)]
        routes = alternatives(asking.problem, asking.before[0], question, k)
        return [Explanation(asking.checked(found, routes[:place]), 0) for place, found in enumerate(routes)]

    def semifactual(
        self,
        row: Row,
        target: Any = None,
        *,
        maximize: str | None = None,
        minimize: str | None = None,
        actionable: Names | None = None,
        max_changes: int | None = 1,
        time_limit: float = 10,
    ) -> Explanation:
        """A change that keeps the outcome: the greatest or least value of one feature, or an "even if"."""
        aim, subject = arguments.read_aim(maximize, minimize)
        asking = self._asking(as_record(row), target, actionable, max_changes, time_limit, aim, subject)
        return Explanation(asking.findings(even_if if subject is None else search), 0)

    def semifactuals(
        self,
        frame: pd.DataFrame,
        target: Any = None,
        *,
        maximize: str | None = None,
        minimize: str | None = None,
        actionable: Names | None = None,
        max_changes: int | None = 1,
        time_limit: float = 10,
        n_jobs: int = 1,
    ) -> Explanations:
        """`semifactual` for each row of `frame`."""
        aim, subject = arguments.read_aim(maximize, minimize)
        rows = as_frame(frame, "frame")
        asking = self._asking(rows, target, actionable, max_changes, time_limit, aim, subject)
        return Explanations(asking.findings(even_if if subject is None else search, n_jobs))

    def what_if(self, row: Row, actions: Mapping[str, Any]) -> WhatIf:
        """The state, outcome and cost that `actions` lead to, or the rules that they break."""
        return what_if(self._setting, as_record(row), actions)

    def why(self, row: Row, target: Any = None) -> Reasons:
        """The reasons for the row's present outcome."""
        return why(self._keeping(row, target))

    def leeway(self, row: Row, target: Any = None) -> Leeway:
        """How far each feature can be moved alone with the outcome staying the same."""
        return leeway(self._keeping(row, target))

    def audit(
        self,
        features: Names,
        frame: pd.DataFrame | None = None,
        target: Any = None,
        *,
        time_limit: float = 10,
    ) -> RowAudit | ModelAudit:
        """Whether changing only `features` can change the outcome: for each row, or for anybody at all."""
        if frame is None:
            problem = self._setting.problem
            question = arguments.read_question(problem, target, None, None, time_limit)
            positions = arguments.positions_of(features, problem.causal, "features")
            return audit_everybody(problem, question, positions)
        asking = self._asking(as_frame(frame, "frame"), target, None, None, time_limit)
        return audit_rows(asking, arguments.positions_of(features, asking.problem.causal, "features"))

    def pairs(
        self, target: Any = None, *, fixed: Names = (), changed: Names = (), up: Names = (), down: Names = ()
    ) -> Pairs:
        """Pairs of a refused and an accepted region, fewest changed features first."""
        problem = self._setting.problem
        named = {"fixed": fixed, "changed": changed, "up": up, "down": down}
        moves = {move: arguments.positions_of(names, problem.causal, move) for move, names in named.items()}
        return pairs(problem, arguments.read_question(problem, target, None, None, np.inf), **moves)

    def program(
        self, row: Row, target: Any = None, *, actionable: Names | None = None, max_changes: int | None = None
    ) -> str:
        """The question as one text, which the plain `clingo` command solves to the same optimum."""
        asking = self._asking(as_record(row), target, actionable, max_changes, np.inf)
        return program(asking.problem, asking.before[0], asking.questions[0])

    def _keeping(self, row: Row, target: Any) -> Answering:
        """A question whose default target is the row's own label."""
        return self._asking(as_record(row), target, None, 1, np.inf, "costliest")

    def _asking(self, rows: Rows, *options: Any) -> Answering:
        problem, before = self._setting.fit(rows)
        return Answering(problem, rows, before, arguments.read_question(problem, *options))
