"""How far float32 arithmetic moves a linear model's score, which depends on the size of the numbers.

In the worst case every rounding errs fully and in the same direction. That bound is hundreds of times the
errors that occur, and wider than the tolerance of a proof. So independent errors are added in quadrature, as
in probabilistic rounding error analysis, each at its greatest size within the features' spans.
"""

from __future__ import annotations

from collections.abc import Mapping
from math import hypot, sqrt
from typing import NamedTuple

import numpy as np


class ValueRange(NamedTuple):
    low: float
    typical: float
    high: float


class Line(NamedTuple):
    """The number `slope * value + offset`, for a value of the feature."""

    feature: str
    slope: float
    offset: float

    def sizes(self, spans: Mapping[str, ValueRange]) -> tuple[float, float]:
        """Its size at the typical value, and at most."""
        low, typical, high = (abs(self.slope * value + self.offset) for value in spans[self.feature])
        return typical, max(low, high)


class RoundingError(NamedTuple):
    single_errors: tuple[Line, ...]  # the most that each cast, step of a scaler or product can err by
    # For a model that also adds in float32:
    terms: tuple[Line, ...] = ()
    constant: float = 0.0  # the size of the intercept and of the terms that have no slope
    additions: int = 0
    scale: float = 1.0
    covered: Mapping[str, ValueRange] | None = None  # the values that a bound form's `noise` allows for

    def within(self, spans: Mapping[str, ValueRange]) -> float:
        errors = [line.sizes(spans)[1] for line in self.single_errors]
        sizes = [line.sizes(spans) for line in self.terms]
        partial_sum = (
            self.constant + sum(typical for typical, _ in sizes) + hypot(*(most for _, most in sizes))
        )
        adding = sqrt(self.additions) * roundoff(np.dtype(np.float32)) * partial_sum
        return self.scale * (min(sum(errors), 2 * hypot(*errors)) + adding)


def roundoff(dtype: np.dtype) -> float:
    """The greatest relative error of one rounding."""
    return float(np.finfo(dtype).eps) / 2
