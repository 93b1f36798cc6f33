"""A model's output as a rising function of its one score: a calibration, or a regressor's link."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from c3g.models.bisection import LARGEST, last_alike

Elementwise: TypeAlias = Callable[[np.ndarray], np.ndarray]
ROUNDING = 5e-7  # of a probability that may be computed in float32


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


def _within(function: Elementwise, error: float, values: np.ndarray, side: int) -> np.ndarray:
    return function(values) + side * error


def _mean(curves: Sequence[Curve], values: np.ndarray, side: int) -> np.ndarray:
    return np.mean([curve(values, side) for curve in curves], axis=0)


def sigmoid(scores: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-scores))


LOGISTIC = Curve().then(sigmoid, ROUNDING)
