"""What each nonlinear operation computes: on arrays of values, and on arrays of intervals."""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce
from itertools import product
from typing import Any

import numpy as np

from c3g.language.formulas import Function, Operation, Operator

LARGEST = 1e150  # results stop growing here, so that a product of two is still a float
_UFUNCS: dict[Function, Any] = {
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "log": np.log,
    "exp": np.exp,
    "sqrt": np.sqrt,
}


def outside_domain(operation: Operation) -> tuple[int, Operator] | None:
    """It is undefined where the argument at this place compares so with 0. None if it never is."""
    match operation.function:
        case "/":
            return 1, "="
        case "log":
            return 0, "<="
        case "sqrt":
            return 0, "<"
        case "**":
            exponent = operation.arguments[1]
            if not exponent.is_constant:
                return 0, "<="
            if float(exponent.constant).is_integer():
                return (0, "=") if exponent.constant < 0 else None
            return 0, "<=" if exponent.constant < 0 else "<"
    return None


def computed(operation: Operation, values: Sequence[np.ndarray]) -> np.ndarray:
    """The result for these values of its arguments. NaN where one is NaN, or where it is undefined."""
    ufunc = _UFUNCS[operation.function]
    with np.errstate(all="ignore"):
        result = reduce(ufunc, values) if len(values) > 1 else ufunc(values[0])
    return np.where(_may_be_undefined(operation, values, values), np.nan, np.clip(result, -LARGEST, LARGEST))


def bounds(
    operation: Operation, lows: Sequence[np.ndarray], highs: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest result for arguments in these intervals. NaN where any may be undefined."""
    if operation.function in ("min", "max"):
        return computed(operation, lows), computed(operation, highs)
    choices = [[low, high] for low, high in zip(lows, highs, strict=True)]
    if operation.function in ("abs", "**"):  # these turn at 0; otherwise the extremes lie at corners
        choices[0].append(np.clip(0.0, lows[0], highs[0]))
    results = [computed(operation, corner) for corner in product(*choices)]
    doubt = np.where(_may_be_undefined(operation, lows, highs), np.nan, 0.0)
    return np.min(results, axis=0) + doubt, np.max(results, axis=0) + doubt


def _may_be_undefined(
    operation: Operation, lows: Sequence[np.ndarray], highs: Sequence[np.ndarray]
) -> np.ndarray:
    undefined = reduce(np.logical_or, map(np.isnan, lows))
    if outside := outside_domain(operation):
        place, op = outside
        low, high = lows[place], highs[place]
        undefined |= low < 0 if op == "<" else low <= 0 if op == "<=" else (low <= 0) & (high >= 0)
    return undefined
