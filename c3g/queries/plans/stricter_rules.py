"""A margin for rule models, which have no score: thresholds that are moved inward, and votes of refits."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from c3g.language.evaluate import OPERATORS
from c3g.language.formulas import AtLeast, Compare, Formula
from c3g.language.ground import Decision, Source
from c3g.language.logic import all_of
from c3g.models.forms import DecisionList, Model
from c3g.models.predictors import RulePredictor
from c3g.models.rules.model import RuleModel
from c3g.models.rules.rounded import with_thresholds_moved
from c3g.models.targets import Labels, Target
from c3g.queries.plans.stability import scales
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Requirement

NAME = "the margin"


def enough_accept(
    model: BoundModel, voters: Sequence[BoundModel], target: Target, votes: int, deviations: float
) -> Requirement:
    """That `votes` of the voters give the target, even with each number `deviations` jitters off."""
    conditions = []
    for voter in voters:
        assert isinstance(voter.form, DecisionList)
        condition = voter.form.gives(target.accepts(voter.form.labels))
        conditions.append(_clear_of_thresholds(model, condition, deviations) if deviations else condition)
    unanimous = votes == len(voters)
    body = all_of(conditions) if unanimous else AtLeast(votes, (1,) * len(voters), tuple(conditions))
    form = DecisionList((Decision(True, body, Source(NAME)),), False)
    imported = Model(RulePredictor(RuleModel(form, "", NAME)), form, None, (True, False))
    return Requirement(
        BoundModel(model.causal, replace(imported, types=model.imported.types)), Labels((True,))
    )


def _clear_of_thresholds(model: BoundModel, condition: Formula, deviations: float) -> Formula:
    def moved(test: Compare, strict: bool) -> Compare:
        is_lower_limit = test.op in (">", ">=")
        return _moved_threshold(model, test, deviations if is_lower_limit == strict else -deviations)

    return with_thresholds_moved([condition], moved)[0][condition]


def _moved_threshold(model: BoundModel, test: Compare, deviations: float) -> Compare:
    """The test with its threshold raised, or lowered. Nobody can keep clear of one on what cannot change."""
    position = model.causal.index[test.feature]
    feature, scale = model.causal.features[position], scales(model).get(position)
    can_move = not feature.immutable and (feature.actionable or position in model.causal.affected)
    if feature.categories is not None or scale is None or not can_move:
        return test
    distinct, is_lower_limit = np.unique(scale.values), test.op in (">", ">=")
    jittered = scale.moved(distinct, -deviations)
    is_above = OPERATORS[test.op](jittered, test.value) == is_lower_limit
    if np.array_equal(is_above, OPERATORS[test.op](distinct, test.value) == is_lower_limit):
        return test
    # The least value that counts as above the threshold. The two ends of the data stay on their sides.
    first = float(distinct[np.clip(np.count_nonzero(~is_above), 1, len(distinct) - 1)])
    return Compare(test.feature, ">=" if is_lower_limit else "<", first)
