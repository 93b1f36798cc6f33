"""Reads scikit-learn's wrappers that change only a classifier's probabilities, or its cut-off.

With two classes, each is a rising function of the inner model's score, so its trees or slopes still stand.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from c3g.models.conversion.parsed import ParsedEstimator
from c3g.models.curves import LOGISTIC, ROUNDING, SUREST, Curve, Elementwise, sigmoid
from c3g.models.forms import Scores
from c3g.models.libraries import inherits
from c3g.models.pipelines.structure import members
from c3g.models.pipelines.transforms import Opaque

NEAR = 1e-9  # a cut-off that is this close to a score is taken to be at it
_GUARD = 1e-12  # temperature scaling adds this to a probability before it takes the logarithm
_LEAST_BETA = 0.6  # from here up, that guard moves no probability by more than rounding does
_SATURATED = 20.0  # beyond this, the sigmoids of different scores may round to the same number


def with_wrappers(form: Scores, wrappers: Sequence[Any], decision_scale: float | None) -> Scores:
    """The outermost wrapper's form. The inner `decision_function` is the score times `decision_scale`."""
    if not wrappers:
        return form
    if form.mean is not None:
        return _of_mean(form, wrappers)
    if len(form.intercept) == 1:
        return _of_two_classes(form, wrappers, decision_scale)
    (calibrated, *others) = wrappers
    if others or len(getattr(calibrated, "calibrated_classifiers_", ())) != 1:
        raise Opaque(f"c3g cannot read this {type(wrappers[-1]).__name__} of more than two classes")
    return _of_many_classes(form, calibrated.calibrated_classifiers_[0], decision_scale)


def probability_curve(model: Scores | ParsedEstimator) -> Curve | None:
    """The second class's probability, from a model's one score."""
    by_link = {"identity": Curve().then(partial(np.add, 0.5)), "logistic": LOGISTIC}
    return model.curve or by_link.get(model.link or "")


def response_curve(
    wrapper: Any, probability: Curve | None, decision_scale: float | None
) -> tuple[Curve, bool]:
    """What the wrapper reads of the model inside, by that one's score; and whether it is a probability."""
    if _takes_probability(wrapper):
        if probability is not None:
            return probability, True
    elif decision_scale is not None:
        return Curve().then(partial(np.multiply, decision_scale)), False
    method = "predict_proba" if _takes_probability(wrapper) else "decision_function"
    raise Opaque(f"its {type(wrapper).__name__} rests on a `{method}` that c3g cannot read")


def _takes_probability(wrapper: Any) -> bool:
    methods = (
        ["decision_function", "predict_proba"] if _calibrates(wrapper) else wrapper._get_response_method()
    )
    method = next(name for name in np.atleast_1d(methods) if hasattr(members(wrapper)[0], name))
    return bool(method == "predict_proba")


def _calibrates(wrapper: Any) -> bool:
    return inherits(wrapper, "sklearn", "CalibratedClassifierCV")


def calibration_curve(fold: Any, of_probability: bool) -> Curve:
    """The second class's probability, from the inner model's probability or its `decision_function`."""
    (calibrator,), curve = fold.calibrators, Curve()
    if fold.method == "isotonic":
        return Curve((_Isotonic(calibrator),))
    if fold.method == "sigmoid":
        slope, offset = -float(calibrator.a_), -float(calibrator.b_)
    else:
        slope, offset = float(calibrator.beta_) * (1 if of_probability else 2), 0.0
        curve = curve.then(_log_odds) if of_probability else curve
    if not slope > 0:
        raise Opaque("its calibration reverses or ignores the scores of the model inside")
    return curve.then(partial(np.multiply, slope)).then(partial(np.add, offset)).then(sigmoid, ROUNDING)


class _Isotonic:
    """The fitted function itself, so that it is known on which side of a target a level stretch lies."""

    def __init__(self, calibrator: Any) -> None:
        self._calibrator, self._knots = calibrator, calibrator.X_thresholds_
        knots, values = self._knots, calibrator.y_thresholds_
        # Rounding can carry a ramp a little past the value at which the next one starts.
        self._peaks = np.append(0, np.maximum.accumulate(self._at(knots)))
        self._troughs = np.append(np.minimum.accumulate(self._at(np.nextafter(knots, np.inf))[::-1])[::-1], 1)
        level = np.flatnonzero(np.diff(values) == 0)
        inside = np.linspace(knots[level], knots[level + 1], 50)[1:-1]
        self._error = ROUNDING if len(level) and (self._at(inside) != values[level]).any() else 0.0

    def _at(self, responses: np.ndarray) -> np.ndarray:
        clipped = responses.clip(self._knots[0], self._knots[-1])
        return self._calibrator.predict(clipped.ravel()).astype(float).reshape(responses.shape)

    def __call__(self, responses: np.ndarray, side: int) -> np.ndarray:
        values = self._at(responses)
        piece = np.searchsorted(self._knots, responses.astype(self._knots.dtype))
        if side > 0:
            return np.maximum(values, self._peaks[piece]) + self._error
        return np.minimum(values, self._troughs[piece]) - self._error if side else values


def _log_odds(chances: np.ndarray) -> np.ndarray:
    chances = chances.clip(0, 1)
    return np.log(chances + _GUARD) - np.log(1 - chances + _GUARD)


def _of_two_classes(form: Scores, wrappers: Sequence[Any], decision_scale: float | None) -> Scores:
    probability = probability_curve(form)
    for wrapper in wrappers:
        response, of_probability = response_curve(wrapper, probability, decision_scale)
        if _calibrates(wrapper):
            curves = [calibration_curve(fold, of_probability) for fold in wrapper.calibrated_classifiers_]
            response = probability = response.then_mean(curves)
            gives_second: Elementwise = _is_likelier
        else:
            gives_second = _threshold_test(wrapper, of_probability)

    possibly, surely = response.thresholds(1, gives_second)
    if not np.isfinite(surely - possibly):
        raise Opaque(f"its {type(wrappers[-1]).__name__} gives nearly every row the same label")
    if probability is not None:
        form = replace(form, link=form.link or "logistic", curve=probability)
    return _cut_at(form, (possibly + surely) / 2, (surely - possibly) / 2, response, gives_second)


def _of_mean(form: Scores, wrappers: Sequence[Any]) -> Scores:
    """A threshold leaves the probabilities as they are, so only the outermost one counts."""
    assert form.mean is not None
    if any(map(_calibrates, wrappers)):
        raise Opaque("its CalibratedClassifierCV calibrates a mean of several models' probabilities")
    threshold, _ = Curve().thresholds(1, _threshold_test(wrappers[-1], of_probability=True))
    if not SUREST < threshold < 1 - SUREST:
        raise Opaque(f"its {type(wrappers[-1]).__name__} gives nearly every row the same label")
    return replace(form, mean=replace(form.mean, threshold=threshold))


def _is_likelier(second: np.ndarray) -> np.ndarray:
    return second > 1 - second


def _threshold_test(wrapper: Any, of_probability: bool) -> Elementwise:
    """Whether a response for the second class gives that class."""
    if inherits(wrapper, "sklearn", "TunedThresholdClassifierCV"):
        threshold, positive = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold, positive = wrapper.threshold, wrapper.pos_label
    if isinstance(threshold, str):
        threshold = 0.5 if of_probability else 0.0
    if positive is None or positive == wrapper.classes_[1]:
        return lambda response: response >= threshold
    # A forest divides the first class's own votes, which leaves no trace of a subtraction.
    return lambda response: (np.round(1 - response, 15) if of_probability else -response) < threshold


def _cut_at(form: Scores, cut: float, doubt: float, response: Curve, gives_second: Elementwise) -> Scores:
    """The form with its score moved so that the classes part at 0."""
    halves = round(2 / form.vote) if form.vote else 0
    tied_share = round((cut + 0.5) * halves) / halves if halves else np.nan
    if abs(tied_share - 0.5 - cut) + doubt < NEAR:
        # A forest counts votes without rounding, so it is known who wins a tie.
        (wins,) = gives_second(Curve(response.stages[1:])(np.array([tied_share])))
        cut, form = tied_share - 0.5, replace(form, ties_to_second=bool(wins))
    else:
        # Off any round number, so that the model is asked about a tie.
        cut, form = cut - NEAR, replace(form, vote=0.0, noise=form.noise + doubt + 2 * NEAR)
    curve = form.curve and Curve(Curve().then(partial(np.add, cut)).stages + form.curve.stages)
    return replace(form, intercept=form.intercept - cut, curve=curve)


def _of_many_classes(form: Scores, fold: Any, decision_scale: float | None) -> Scores:
    classes, takes_decisions = len(form.intercept), hasattr(fold.estimator, "decision_function")
    scale = decision_scale if takes_decisions else 1.0
    if fold.method == "temperature" and scale is not None and (takes_decisions or form.link):
        beta = float(fold.calibrators[0].beta_)
        if form.link == "identity":  # the labels stay as they are
            return replace(form, link=None, vote=0.0)
        is_exact = takes_decisions or beta >= _LEAST_BETA
        return replace(form.times(np.eye(classes) * beta * scale), link="softmax" if is_exact else None)
    is_linear_in_scores = scale is not None and (takes_decisions or form.link == "identity")
    if fold.method == "sigmoid" and is_linear_in_scores and form.is_ensemble:
        # The likeliest class is that with the greatest number inside its sigmoid.
        slopes, offsets = -np.array([(each.a_, each.b_) for each in fold.calibrators], float).T
        form = form.times(np.diag(slopes * scale))
        form = replace(form, intercept=form.intercept + offsets, link=None, vote=0.0)
        highest = form.intercept + sum(tree.value[tree.split < 0].max(axis=0) for tree in form.trees)
        if np.sort(highest)[-2] < _SATURATED:
            return form
    raise Opaque(f"its {fold.method} calibration of {classes} classes can change their order")
