"""From the rows of one call to their principal reasons."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from c3g.errors import check_count
from c3g.models.forms import DecisionList, Scores
from c3g.models.targets import Target
from c3g.queries.principal_reasons import rules
from c3g.queries.principal_reasons.additive import additive_trees, points_lost
from c3g.queries.principal_reasons.cut_offs import (
    CutOff,
    accepted_people,
    check_somebody_is_accepted,
    has_readable_scores,
    just_accepted,
    missed_cut_offs,
    score,
)
from c3g.queries.principal_reasons.inquiry import ModelInquiry
from c3g.queries.principal_reasons.players import players
from c3g.queries.principal_reasons.sampling import sampled_shortfalls
from c3g.queries.principal_reasons.typical import typical_state
from c3g.results.principal_reasons import PrincipalReason, Shortfalls
from c3g.solve.batch import Batch
from c3g.solve.bound_model import BoundModel
from c3g.solve.duplicates import identical_rows

USUAL_COUNT = 4
ROUNDING = 1e-6  # of a row's weights together: the noise of a model that computes in single precision


def shortfalls(batch: Batch, k: int) -> Shortfalls:
    check_count(k, "k", least=1)
    groups = [(members, query.target) for members, query in batch.groups]
    return _shortfalls(batch.model, batch.before, batch.outcome, groups, k)


def reasons_of_state(
    model: BoundModel, state: np.ndarray, outcome: Any, target: Target
) -> list[PrincipalReason]:
    groups = [(np.zeros(1, int), target)]
    return _shortfalls(model, state[None], np.array([outcome], object), groups, USUAL_COUNT).of_row(0)


def _shortfalls(
    model: BoundModel,
    before: np.ndarray,
    outcome: np.ndarray,
    groups: list[tuple[np.ndarray, Target]],
    k: int,
) -> Shortfalls:
    """`groups` are the rows that share a target."""
    features = players(model).features
    weights = np.zeros((len(before), len(features)))
    is_accepted, targets = np.zeros(len(before), bool), np.empty(len(before), object)
    typical = {}
    for members, target in groups:
        targets[members], is_accepted[members] = target, target.accepts(outcome[members])
        refused = members[~is_accepted[members]]
        if len(refused) and features:
            weights[refused] = _weights(model, target, before[refused])
            typical[target] = typical_state(model, target)
    weights[np.abs(weights) <= ROUNDING * np.abs(weights).sum(axis=1, keepdims=True)] = 0.0
    inquiry = ModelInquiry(model)
    return Shortfalls(
        model.causal, before, outcome, targets, is_accepted, features, weights, typical, inquiry, k
    )


def _weights(model: BoundModel, target: Target, states: np.ndarray) -> np.ndarray:
    """(states, players), for refused states. Those that the model cannot tell apart are worked out once."""
    if isinstance(model.form, DecisionList):
        firsts, copy_of = identical_rows(rules.standing(model, states))
        return _of_rules(model, target, states[firsts])[copy_of]
    check_somebody_is_accepted(model, target)
    firsts, copy_of = identical_rows(states[:, model.read])
    distinct = states[firsts]
    weights = np.empty((len(distinct), len(players(model).features)))
    for rows, cut_off in missed_cut_offs(model, distinct, target):
        exact = _exact(model, cut_off, distinct[rows]) if has_readable_scores(model, target) else None
        weights[rows] = _sampled(model, cut_off, distinct[rows]) if exact is None else exact
    return weights[copy_of]


def _of_rules(model: BoundModel, target: Target, states: np.ndarray) -> np.ndarray:
    """People show which conditions hold a row back most. Without them, the rules' own structure must do."""
    shares = rules.shares_of_refusal(model, target, states)
    if not len(accepted_people(model, target)):
        return shares
    weights = np.where(shares > 0, _sampled(model, CutOff(target, (1.0,)), states), 0.0)
    return np.where((weights > 0).any(axis=1, keepdims=True), weights, shares * (weights == 0))


def _exact(model: BoundModel, cut_off: CutOff, states: np.ndarray) -> np.ndarray | None:
    assert isinstance(model.form, Scores)
    lost = points_lost(model, cut_off, states)
    if additive_trees(model) is not None:
        return lost
    from c3g.queries.principal_reasons.trees import tree_shortfalls  # only deeper trees pay for loading numba

    by_trees = tree_shortfalls(model, cut_off, states)
    return None if by_trees is None else lost + by_trees


def _sampled(model: BoundModel, cut_off: CutOff, states: np.ndarray) -> np.ndarray:
    people = just_accepted(model, cut_off)
    return sampled_shortfalls(partial(score, model, cut_off), states, people, players(model).of_feature)
