"""For a rule model, only a condition of the rules that refuse can be a reason."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from c3g.language.formulas import Compare, Missing, Relation, reads, walk
from c3g.models.forms import DecisionList
from c3g.models.targets import Target
from c3g.queries.principal_reasons.players import players
from c3g.render.rule_reasons import rule_reasons
from c3g.results.reasons import Reason
from c3g.solve.bound_model import BoundModel
from c3g.solve.memo import memoized


def standing(model: BoundModel, states: np.ndarray) -> np.ndarray:
    """All that the rules see of each state: the truth of their tests, and the numbers in their sums."""
    assert isinstance(model.form, DecisionList)
    formulas, truth = list(walk(d.body for d in model.form.decisions)), model.causal.truth(states)
    tests = [truth(each) for each in formulas if isinstance(each, Compare | Missing)]
    summed = reads(each for each in formulas if isinstance(each, Relation))
    bits = np.packbits(np.array([np.zeros(len(states), bool), *tests]), axis=0)
    return np.column_stack([*bits, *(truth.column(name) for name, _ in summed)])


def shares_of_refusal(model: BoundModel, target: Target, states: np.ndarray) -> np.ndarray:
    """(states, players). A refusal is shared evenly among its rules, and so on down to the tests."""
    features, player_of = players(model)
    shares = np.zeros((len(states), len(features)))
    for own, state in zip(shares, states, strict=True):
        for name, _, share in _conditions(_refusal(model, target, state), 1.0):
            own[player_of[model.causal.index[name]]] += share
    return shares


def conditions(model: BoundModel, target: Target, state: np.ndarray) -> dict[str, str]:
    """For each feature in the rules that refuse, how its value stands to the first of their tests."""
    found = list(_conditions(_refusal(model, target, state), 1.0))
    return {name: text for name, text, _ in reversed(found)}


def _refusal(model: BoundModel, target: Target, state: np.ndarray) -> Sequence[Reason]:
    return rule_reasons(model.causal, _as_yes_or_no(model, target), state).parts


@memoized
def _as_yes_or_no(model: BoundModel, target: Target) -> DecisionList:
    """So that it is no reason that the rule for some other unwanted label fails."""
    form = model.form
    assert isinstance(form, DecisionList)
    is_wanted = dict(zip(form.labels, target.accepts(form.labels).tolist(), strict=True))
    decisions = tuple(replace(each, label=is_wanted[each.label]) for each in form.decisions)
    return DecisionList(decisions, is_wanted[form.otherwise])


def _conditions(reasons: Sequence[Reason], share: float) -> Iterator[tuple[str, str, float]]:
    for reason in reasons:
        if reason.feature is not None:
            yield reason.feature, reason.text, share / len(reasons)
        yield from _conditions(reason.parts, share / len(reasons))
