"""From the rows of one call to their plans, and how safe each is."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import inf
from numbers import Real
from typing import Any

import numpy as np

from c3g.errors import C3GError
from c3g.language.rules import Rules
from c3g.models.targets import OWN_LABEL
from c3g.queries.details import findings
from c3g.queries.plans.common_sense import common_sense, has_enough_data, under_common_sense
from c3g.queries.plans.margin_search import MarginSearch
from c3g.queries.plans.overshoot import room
from c3g.queries.plans.refits import is_hand_written, read_refits, survival, voters
from c3g.queries.plans.stability import is_measurable, stability
from c3g.results.findings import Findings
from c3g.results.safety import Planning, Standard
from c3g.solve.batch import Answers, Batch
from c3g.solve.duplicates import identical_rows
from c3g.solve.portfolio import solve_rows
from c3g.solve.query import Query


def drafted_rules(query: Query, retrained: Any) -> Rules:
    if query.target is OWN_LABEL:
        raise C3GError("What helps depends on what is wanted, so `common_sense` needs a `target`.")
    return common_sense(query.model, query.target, voters(query.model, read_refits(query.model, retrained)))


def plans(batch: Batch, goal: float, retrained: Any, drafts: bool, n_jobs: int = 1) -> Findings:
    if isinstance(goal, bool) or not (isinstance(goal, Real) and 0 <= goal <= 1):
        raise C3GError(f"`stability` must be a share from 0 to 1, not {goal!r}.")
    # Going further than a plan says is the person's own affair, whatever it costs.
    model, asked = batch.model, replace(batch.query, max_cost=inf)
    refits = read_refits(model, retrained)
    is_noisy = not is_hand_written(model)
    has_margin = bool(refits) or (is_noisy and is_measurable(model))
    if drafts:
        for place, (members, query) in enumerate(batch.groups):
            if not batch.is_done(members, query).all():
                batch.groups[place] = members, under_common_sense(query, voters(model, refits))
                # Whatever the target, the drafted rules price a move alike.
                batch.query = batch.groups[place][1].with_target(asked.target)

    solver = MarginSearch(asked, refits, goal) if has_margin else solve_rows
    answers = batch.solve(solver, n_jobs, _identical)
    stable, survived = np.full((2, len(batch.before)), np.nan)
    for members, query in batch.groups:
        planned = members[np.isin(answers.status[members], ("optimal", "feasible"))]
        survived[planned] = survival(refits, answers.after[planned], query.target)
        if is_noisy:
            stable[planned] = stability(model, answers.after[planned], query.target)
    standard = Standard(float(goal), len(refits), is_noisy, has_margin, has_enough_data(model))
    return replace(findings(answers), planning=Planning(standard, stable, survived, _Room(asked, answers)))


@dataclass(frozen=True, eq=False)
class _Room:
    asked: Query
    answers: Answers

    def __call__(self, row: int) -> dict[str, float]:
        query = self.asked.with_target(self.answers.queries[row].target)
        found = room(query, self.answers.before[row], self.answers.actions[row])
        return {query.causal.names[position]: limit for position, limit in found.items()}


def _identical(query: Query, states: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A value that does not matter to the model may matter to a neighbour, or to a refit."""
    return identical_rows(states[rows])
