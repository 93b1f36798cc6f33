"""A model's output as a rising function of its one score: a calibration, or a regressor's link.

An ensemble that averages its members' probabilities has a score and a curve for each of them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from c3g.models.bisection import LARGEST, last_alike

Elementwise: TypeAlias = Callable[[np.ndarray], np.ndarray]
ROUNDING = 5e-7  # of a probability that may be computed in float32
SUREST = 1e-6  # a probability that is nearer to 0 or 1 counts as this near

# Never falls. Its second argument is 0, or 1 or -1 for the most or the least that the model's own can give.
Stage: TypeAlias = Callable[[np.ndarray, int], np.ndarray]


@dataclass(frozen=True, eq=False)
class Curve:
    stages: tuple[Stage, ...] = ()

    def then(self, function: Elementwise, error: float = 0.0) -> Curve:
        """With a further function, from which the model's own differs by `error` at most."""
        return Curve((*self.stages, partial(_within, function, error)))

    def then_mean(self, curves: Sequence[Curve]) -> Curve:
        """The mean of several curves of this one's output."""
        return Curve((*self.stages, partial(_mean, curves)))

    def after_noise(self, noise: float) -> Curve:
        """For a model whose own scores are within `noise` of those that the curve is given."""
        return Curve(Curve().then(np.positive, noise).stages + self.stages)

    def mirrored(self) -> Curve:
        """Minus the output, as a function of minus the score. That rises too."""
        return Curve((partial(_mirrored, self),))

    def __call__(self, scores: np.ndarray, side: int = 0) -> np.ndarray:
        with np.errstate(over="ignore"):
            for stage in self.stages:
                scores = stage(scores, side)
        return scores

    def spread(self, scores: np.ndarray, noise: float) -> np.ndarray:
        """How far the model's own output may be from the curve, if its scores are within `noise` of these."""
        return self(scores + noise, 1) - self(scores - noise, -1)

    def thresholds(self, sign: int, holds: Elementwise) -> tuple[float, float]:
        """The least `sign * score` at which the output may pass a test, and the least at which it must.

        The test `holds` for all outputs above some value if `sign` is 1, and below some value if it is -1.
        """
        return self._least(sign, holds, sign), self._least(sign, holds, -sign)

    def _least(self, sign: int, holds: Elementwise, side: int) -> float:
        def passes(signed: np.ndarray) -> np.ndarray:
            return holds(self(sign * signed, side))

        first, last = np.array([-LARGEST]), np.array([LARGEST])
        if passes(first)[0]:
            return -np.inf
        return float(np.nextafter(last_alike(passes, first, last)[0], np.inf)) if passes(last)[0] else np.inf


@dataclass(frozen=True, eq=False)
class MeanProbability:
    """The probability of the second class, as a weighted mean over members that have a score each."""

    curves: tuple[Curve, ...]  # from a member's score to its probability, times its share of the weight
    threshold: float = 0.5  # the classes part here

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return sum_of_curves(self.curves, scores)

    def spread(self, scores: np.ndarray, noise: float) -> np.ndarray:
        """As for a `Curve`."""
        return sum_of_curves(self.curves, scores + noise, 1) - sum_of_curves(self.curves, scores - noise, -1)

    def lead(self, scores: np.ndarray) -> np.ndarray:
        """By how much the probability is above the threshold, in log-odds."""
        odds = 1 / (1 / self(scores).clip(SUREST, 1 - SUREST) - 1)
        return np.log(odds * (1 / self.threshold - 1))

    def at_lead(self, lead: float) -> float:
        """The probability that has this lead."""
        return float(sigmoid(lead - np.log(1 / self.threshold - 1)))


def sum_of_curves(curves: Sequence[Curve], scores: np.ndarray, side: int = 0) -> np.ndarray:
    """For (states, curves) scores."""
    return np.sum([curve(own, side) for curve, own in zip(curves, scores.T, strict=True)], axis=0)


def _mirrored(curve: Curve, values: np.ndarray, side: int) -> np.ndarray:
    return -curve(-values, -side)


def _within(function: Elementwise, error: float, values: np.ndarray, side: int) -> np.ndarray:
    return function(values) + side * error


def _mean(curves: Sequence[Curve], values: np.ndarray, side: int) -> np.ndarray:
    return np.mean([curve(values, side) for curve in curves], axis=0)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-scores))


LOGISTIC = Curve().then(sigmoid, ROUNDING)
