"""A target as conditions on a model's scores, for every search that reads them.

A model rounds as it adds, so each condition has two thresholds. A search uses the lower one, which loses
no answer. Between the two, only the model itself can tell.
"""

from __future__ import annotations

from typing import Literal, NamedTuple

import numpy as np

from c3g.models.curves import Curve, MeanProbability, sum_of_curves
from c3g.models.forms import OUTPUT_NOISE, Scores
from c3g.models.targets import Between, Labels, Lead, Probability, Target


class Clause(NamedTuple):
    """A threshold on the greatest of some weighted sums of the scores. Most clauses have a single sum.

    One probability among several classes is curved in the scores. Its clause takes the log-sum-exp of the
    sums ("softmax"), or its mirror image ("softmin"), in place of the greatest. A mean of several
    members' probabilities has a sum for each member, and adds up a rising curve of each ("curves").
    """

    weights: np.ndarray  # (sums, outputs)
    necessary: float  # below this, the model does not give the target
    sufficient: float  # from here up it does, as far as this clause goes
    combine: Literal["max", "softmax", "softmin", "curves"] = "max"
    loses_ties: tuple[bool, ...] = ()  # for labels: whether each sum's class loses at exactly 0
    curves: tuple[Curve, ...] = ()  # the noise of the scores is in these, and not in the thresholds

    def value(self, scores: np.ndarray, side: int = 0) -> np.ndarray:
        """What is compared with the thresholds, for (states, outputs) scores. `side` is as for a `Curve`."""
        sums = scores @ self.weights.T
        if self.combine == "curves":
            return sum_of_curves(self.curves, sums, side)
        if self.combine == "max":
            return sums.max(axis=1, initial=-np.inf)
        sign = 1 if self.combine == "softmax" else -1
        return sign * np.logaddexp.reduce(sign * sums, axis=1)

    def linear_relaxation(self) -> list[Clause]:
        """Clauses of the kind "max" that hold wherever this one does."""
        if self.combine == "softmax":
            return [Clause(self.weights, self.necessary - np.log(len(self.weights)), self.sufficient)]
        if self.combine == "softmin":
            return [Clause(weights[None], self.necessary, np.inf) for weights in self.weights]
        return [] if self.combine == "curves" else [self]


def clauses(form: Scores, classes: tuple[object, ...] | None, target: Target) -> list[Clause]:
    """The model gives the target when all of these hold. A `Probability` needs a form that has a link."""
    # A search adds the leaves in its own order, which brings a little noise of its own.
    noise = form.noise + 1e-12 * (1 + form.size)
    if form.mean is not None:
        assert classes is not None and not isinstance(target, Between)
        return _for_mean(form.mean, noise, classes, target)
    if isinstance(target, Between):
        found = _for_values(form, target)
    else:
        assert classes is not None
        if isinstance(target, Labels):
            found = _for_labels(form, target.accepts(classes))
            if isinstance(target, Lead):
                found = [Clause(clause.weights, target.by, target.by) for clause in found]
        else:
            found = _for_probability(form, classes.index(target.label), target)

    widened = []
    for clause in found:
        margin = noise * float(np.abs(clause.weights).sum(axis=1).max(initial=0))
        widened.append(
            clause._replace(necessary=clause.necessary - margin, sufficient=clause.sufficient + margin)
        )
    return widened


def verdicts(conditions: list[Clause], scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For (states, outputs) scores: which states may have the target, and which surely do."""
    possibly, surely = np.ones((2, len(scores)), bool)
    for clause in conditions:
        possibly &= clause.value(scores, 1) >= clause.necessary
        surely &= clause.value(scores, -1) >= clause.sufficient
    return possibly, surely


def _for_labels(form: Scores, wanted: np.ndarray) -> list[Clause]:
    """Each class that is not wanted must be beaten by one that is. A tie goes to the first class."""
    outputs = len(form.intercept)
    score_of = np.array([[0.0], [1.0]]) if outputs == 1 else np.eye(outputs)
    tie = 0.0 if form.link == "identity" else OUTPUT_NOISE
    winners = np.flatnonzero(wanted)
    loses = np.less if form.ties_to_second else np.greater
    return [
        Clause(
            score_of[winners] - score_of[loser], -tie, tie, loses_ties=tuple(loses(winners, loser).tolist())
        )
        for loser in np.flatnonzero(~wanted)
    ]


def _for_values(form: Scores, target: Between) -> list[Clause]:
    found = []
    for sign, end in ((1, target.lo), (-1, target.hi)):
        if sign * end == np.inf:
            return [Clause(np.empty((0, 1)), 0.0, 0.0)]
        if np.isfinite(end) and form.curve is not None:
            found.append(_on_curve(form.curve, sign, end))
        elif np.isfinite(end):
            ends = end + sign * abs(end) * OUTPUT_NOISE * np.array([-1, 1])
            if form.link == "exp":
                ends = np.log(np.maximum(ends, 1e-300))
            found.append(Clause(np.array([[float(sign)]]), float(sign * ends[0]), float(sign * ends[1])))
    return found


def _for_probability(form: Scores, label: int, target: Probability) -> list[Clause]:
    assert form.link is not None
    unit, found = np.eye(len(form.intercept)), []
    binary = len(unit) == 1
    own = unit[0] * (2 * label - 1) if binary else unit[label]
    for sign, end, is_open in ((1, target.at_least, 0), (-1, target.at_most, 1)):
        if end == is_open:
            continue
        if form.curve is not None:
            found.append(_on_curve(form.curve, sign, end, complement=label == 0))
            continue
        ends = end + sign * OUTPUT_NOISE * np.array([-1, 1])
        ends = ends - 0.5 * binary if form.link == "identity" else _logit(ends)
        necessary, sufficient = (sign * ends).tolist()
        if form.link == "identity" or binary:
            found.append(Clause(sign * own[None], necessary, sufficient))
        else:  # the log-odds of the label are the softmin of its leads over the other classes
            leads = own - np.delete(unit, label, axis=0)
            found.append(Clause(sign * leads, necessary, sufficient, "softmin" if sign > 0 else "softmax"))
    return found


def _for_mean(
    mean: MeanProbability, noise: float, classes: tuple[object, ...], target: Labels | Probability
) -> list[Clause]:
    """Every target is an interval of the second class's probability."""
    if isinstance(target, Probability):
        low = target.at_least if target.at_least > 0 else -np.inf
        high = target.at_most if target.at_most < 1 else np.inf
        if classes.index(target.label) == 0:
            low, high = 1 - high, 1 - low
    else:
        wants_first, wants_second = target.accepts(classes)
        if not (wants_first or wants_second):
            return [Clause(np.empty((0, len(mean.curves))), 0.0, 0.0)]
        lead = max(target.by, 0.0) if isinstance(target, Lead) else 0.0
        low = -np.inf if wants_first else mean.at_lead(lead)
        high = np.inf if wants_second else mean.at_lead(-lead)

    unit, rising = np.eye(len(mean.curves)), tuple(curve.after_noise(noise) for curve in mean.curves)
    mirrored = tuple(curve.mirrored() for curve in rising)
    return [
        Clause(weights, least - OUTPUT_NOISE, least + OUTPUT_NOISE, "curves", curves=curves)
        for weights, least, curves in ((unit, low, rising), (-unit, -high, mirrored))
        if least > -np.inf
    ]


def _on_curve(curve: Curve, sign: int, end: float, complement: bool = False) -> Clause:
    """That the output, or 1 less the output, is at least `end`; or at most `end`, if `sign` is -1."""
    direction = -sign if complement else sign
    necessary, sufficient = curve.thresholds(
        direction, lambda output: sign * (1 - output if complement else output) >= sign * end
    )
    if necessary == np.inf:
        return Clause(np.empty((0, 1)), 0.0, 0.0)
    return Clause(np.array([[float(direction)]]), necessary, sufficient)


def _logit(chances: np.ndarray) -> np.ndarray:
    chances = np.clip(chances, 0.0, 1.0)
    with np.errstate(divide="ignore"):
        return np.log(chances) - np.log1p(-chances)
