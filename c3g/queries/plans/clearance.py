"""How far inside a target a state is, on the scale of the model's scores; and targets further inside."""

from __future__ import annotations

from math import inf

import numpy as np

from c3g.models.class_scores import logit
from c3g.models.curves import SUREST
from c3g.models.forms import Scores
from c3g.models.targets import Between, Labels, Lead, Probability, Target
from c3g.solve.bound_model import BoundModel
from c3g.solve.heuristic.oracle import filled
from c3g.solve.memo import memoized

EXAMPLES = 2000  # rows of the data that show the scale of the scores


def clearance(model: BoundModel, states: np.ndarray, target: Target) -> np.ndarray:
    """Below 0 for a state that misses the target. NaN where the model gives labels and no scores."""
    if isinstance(target, Labels):
        return model.leads(states, target)
    values, (low, high) = level(model, states, target), _ends(model, target)
    return np.minimum(values - low, high - values)


def level(model: BoundModel, states: np.ndarray, target: Probability | Between) -> np.ndarray:
    """The prediction or the probability, on a scale where effects add up."""
    values = np.asarray(model.outcomes(states, target), float)
    return logit(values.clip(SUREST, 1 - SUREST)) if _in_log_odds(model, target) else values


def is_two_sided(target: Target) -> bool:
    if isinstance(target, Probability):
        return target.at_least > 0 and target.at_most < 1
    return isinstance(target, Between) and target.lo > -inf and target.hi < inf


def with_margin(model: BoundModel, target: Target, margin: float) -> Target:
    """The part of the target whose clearance is `margin` or more."""
    if isinstance(target, Labels):
        return Lead(target.labels, target.others, margin)
    low, high = _ends(model, target)
    ends = np.array([low + margin, high - margin])
    if isinstance(target, Between):
        return Between(*ends.tolist())
    ends = (1 + np.tanh(ends / 2)) / 2 if _in_log_odds(model, target) else ends.clip(0, 1)
    return Probability(target.label, *ends.tolist())


def widest_margin(model: BoundModel, target: Target) -> float:
    """Beyond this, nothing is left of the target."""
    if isinstance(target, Labels):
        return inf
    low, high = _ends(model, target)
    return (high - low) / 2


@memoized
def examples(model: BoundModel) -> np.ndarray:
    """Some of the data's rows, in a form that the model takes."""
    rows = model.sample[:EXAMPLES]
    return rows if model.form is not None else filled(rows)


@memoized
def peoples_clearance(model: BoundModel, target: Target) -> np.ndarray:
    return clearance(model, examples(model), target)


def _ends(model: BoundModel, target: Probability | Between) -> tuple[float, float]:
    if isinstance(target, Between):
        return target.lo, target.hi
    ends = np.array([target.at_least, target.at_most])
    low, high = (logit(ends) if _in_log_odds(model, target) else ends).tolist()
    return low if target.at_least > 0 else -inf, high if target.at_most < 1 else inf


def _in_log_odds(model: BoundModel, target: Target) -> bool:
    """A forest's probability is its score already."""
    is_forest = isinstance(model.form, Scores) and model.form.link == "identity"
    return isinstance(target, Probability) and not is_forest
