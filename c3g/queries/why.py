"""The reasons for an outcome. For trees and linear models: values that force it, whatever the others are."""

from __future__ import annotations

import time
from functools import partial
from typing import Any

import numpy as np

from c3g.language.ground import Source
from c3g.models.forms import DecisionList, Scores
from c3g.models.targets import Labels, Target, opposites
from c3g.queries.forcing import Forcing
from c3g.queries.relaxation import model_alone
from c3g.render.rule_reasons import rule_reasons
from c3g.render.sentences import subject_of, wanted
from c3g.results.reasons import Reason, Reasons
from c3g.results.wording import capital, said
from c3g.solve.batch import Batch
from c3g.solve.bound_model import BoundModel
from c3g.solve.portfolio import solve
from c3g.solve.query import Query, Requirement
from c3g.solve.trees.goal import Goal

SECONDS = 10.0
HELD = Source("held at the row's value")


def why(answering: Batch) -> Reasons:
    answering.model.need_form("why")
    question = answering.first_query
    outcome, seconds = answering.outcome.tolist()[0], min(question.time_limit, SECONDS)
    return reasons(answering.model, answering.before[0], outcome, question.target, seconds)


def reasons(problem: BoundModel, state: np.ndarray, outcome: Any, target: Target, seconds: float) -> Reasons:
    """Why the state, which has `outcome`, meets the target, or fails to."""
    causal, form = problem.causal, problem.form
    if isinstance(form, DecisionList):
        return rule_reasons(causal, form, state)
    if isinstance(target, Labels) and target.others:
        target = Labels((outcome,))
    meets = bool(target.accepts([outcome])[0])
    held, minimal = _forcing_values(problem, state, opposites(target) if meets else [target], seconds)

    features = [(causal.features[position], state[position]) for position in held]
    parts = tuple(Reason(f"{f.name} is {said(f, value)}", feature=f.name) for f, value in features)
    claim = f"{capital(subject_of(target))} is {'' if meets else 'not '}{wanted(target)}"
    extent = "for these values, with the others" if held else "with the values"
    values = {feature.name: feature.decode(value) for feature, value in features}
    return Reasons(outcome, f"{claim} {extent} anywhere in their ranges", parts, values, minimal)


def _forcing_values(
    problem: BoundModel, state: np.ndarray, others: list[Target], seconds: float
) -> tuple[list[int], bool]:
    """The positions that are held, and whether each is proved to be needed.

    Lets go of one value after another, and takes it back where the outcome could then be one of the `others`.
    """
    form, alone = problem.form, model_alone(problem)
    assert isinstance(form, Scores)
    forcing = Forcing(alone, state)
    goals = {other: alone.kept((Goal, other), partial(Goal, alone.imported, other)) for other in others}
    kept, minimal, deadline = forcing.all_held, True, time.monotonic() + seconds

    def strength(position: int) -> float:
        trial = forcing.letting_go(forcing.all_held, position)
        return max((forcing.room(trial, goal) for goal in goals.values()), default=0.0)

    # A slope on a number without any bounds can give any score. Short reasons keep the strongest values.
    order = sorted((p for p in problem.read if not _is_unbounded(problem, p, form)), key=strength)
    for done, position in enumerate(order):
        left = deadline - time.monotonic()
        if left <= 0:
            minimal = False
            break
        trial, until = forcing.letting_go(kept, position), time.monotonic() + left / min(3, len(order) - done)
        verdicts = []
        for other, goal in goals.items():
            met = forcing.meets(trial, goal, until)
            verdicts.append(_searched(alone, state, trial.free, other, until) if met is None else met)
        if not any(verdicts):
            minimal &= None not in verdicts
            kept = kept if None in verdicts else trial
    return [position for position in problem.read if not kept.free[position]], minimal


def _searched(
    problem: BoundModel, state: np.ndarray, free: np.ndarray, target: Target, until: float
) -> bool | None:
    """Whether the free features can reach the target; None where the time ran out."""
    if (seconds := until - time.monotonic()) <= 0:
        return None
    allowed = tuple(f if free[p] else f.without_actions(HELD) for p, f in enumerate(problem.causal.features))
    found = solve(Query((Requirement(problem, target),), allowed, time_limit=seconds), state)
    return True if found.actions else False if found.status == "infeasible" else None


def _is_unbounded(problem: BoundModel, position: int, form: Scores) -> bool:
    feature = problem.causal.features[position]
    return feature.name in form.slopes and feature.known_span is None
