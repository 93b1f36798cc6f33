"""The truth of formulas on columns of values."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import lru_cache, reduce
from typing import Any, Literal

import numpy as np
import pandas as pd

from c3g.language.formulas import (
    AllOf,
    AnyOf,
    AtLeast,
    Changed,
    Compare,
    Formula,
    Helper,
    Missing,
    Not,
    Operation,
    Relation,
    Sum,
    Term,
)
from c3g.language.operations import computed

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
# Sums are equal when they differ by less than this share of their terms' size: 0.1 + 0.2 is 0.3.
NOISE = 1e-13


def decimal_sum(first: Any, second: Any) -> Any:
    """Adds two numbers as the decimals that they are written as: 1000000.3 - 1000000.2 is exactly 0.1."""
    total = first + second
    if not np.count_nonzero(total - np.rint(total)):  # whole numbers, which is the common case
        return total + 0.0
    error = 2 * np.spacing(np.abs(first) + np.abs(second))
    scale = 10 ** np.maximum(np.floor(-np.log10(np.maximum(2 * error, 1e-22))), 0)
    rounded = np.rint(total * scale) / scale
    return np.where(np.abs(rounded - total) <= error, rounded, total) + 0.0


def denoised(value: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """The value, or 0 where only rounding noise parts it from 0."""
    return np.where(np.abs(value) <= noise, 0.0, value)


@lru_cache(maxsize=4096)
def readings(expression: Sum) -> tuple[tuple[float, str, Literal["now", "was", "change"]], ...]:
    """The linear terms, with each `c * f - c * was(f)` joined into `c * change(f)`.

    The change is taken first, so that its rounding noise does not grow with the size of the value.
    """
    found: list[tuple[float, str, Literal["now", "was", "change"]]] = []
    for coefficient, feature, was in expression.terms:
        if Term(-coefficient, feature, not was) not in expression.terms:
            found.append((coefficient, feature, "was" if was else "now"))
        elif not was:
            found.append((coefficient, feature, "change"))
    return tuple(found)


def passes(value: Any, test: Compare) -> bool:
    """Whether one value, of any type, passes a comparison."""
    if pd.isna(value) or isinstance(value, str) != isinstance(test.value, str):
        return False
    if test.op != "=" and isinstance(value, str):
        return False
    return bool(OPERATORS[test.op](value, test.value))


def _is_missing(column: np.ndarray) -> np.ndarray:
    return np.isnan(column) if column.dtype.kind == "f" else pd.isna(column)


class Truth:
    """Evaluates formulas on `size` rows, each shared part once.

    A column is a float array with NaN for missing, or an object array of any values.
    Without `before`, the rows are untouched.
    """

    def __init__(
        self, size: int, after: Mapping[str, np.ndarray], before: Mapping[str, np.ndarray] | None = None
    ) -> None:
        self.size = size
        self.after = after
        self.before = after if before is None else before
        self._known: dict[Formula, np.ndarray] = {}
        self._distinct: dict[tuple[str, bool], tuple[np.ndarray, np.ndarray]] = {}

    def __call__(self, formula: Formula) -> np.ndarray:
        """One bool for each row. The array is shared: do not write to it."""
        truth = self._known.get(formula)
        if truth is None:
            truth = self._known[formula] = self._evaluate(formula)
        return truth

    def somewhere(self, formula: Formula) -> bool:
        return bool(np.count_nonzero(self(formula)))

    def column(self, feature: str, was: bool = False) -> np.ndarray:
        return (self.before if was else self.after)[feature]

    def total(self, expression: Sum) -> tuple[np.ndarray, np.ndarray]:
        """The expression's value, and the rounding noise that it may carry."""
        value = np.zeros(self.size) + expression.constant
        magnitude = np.abs(value)
        for coefficient, feature, reading in readings(expression):
            amount = np.asarray(self.column(feature, was=reading == "was"), dtype=float)
            if reading == "change":
                amount = decimal_sum(amount, -np.asarray(self.column(feature, was=True), dtype=float))
            term = coefficient * amount
            value = value + term
            magnitude = magnitude + np.abs(term)
        noise = magnitude * NOISE
        for coefficient, operation in expression.nonlinear:
            result, error = self._result(operation)
            value, noise = value + coefficient * result, noise + abs(coefficient) * error
        return value, noise

    def _result(self, operation: Operation) -> tuple[np.ndarray, np.ndarray]:
        """Its noise is its own, and as much as the noise of each argument can move it."""
        totals = [self.total(argument) for argument in operation.arguments]
        values = [denoised(*total) for total in totals]
        result = computed(operation, values)
        error = np.abs(result) * NOISE
        for place, (value, noise) in enumerate(totals):
            if not operation.arguments[place].is_constant:
                nudged = np.where(values[place], value + noise, 0.0)
                error += np.abs(computed(operation, [*values[:place], nudged, *values[place + 1 :]]) - result)
        return result, error

    def _evaluate(self, formula: Formula) -> np.ndarray:
        match formula:
            case Compare():
                return self._compare(formula)
            case Not():
                return ~self(formula.part)
            case AllOf():
                return self._all_of(formula.parts)
            case AnyOf() | Helper():
                truths = [self(part) for part in formula.parts]
                return reduce(operator.or_, truths) if truths else np.zeros(self.size, bool)
            case Changed():
                after = self.after[formula.feature]
                return (after != self.before[formula.feature]) & ~_is_missing(after)
            case Missing():
                return _is_missing(self.column(formula.feature, formula.was))
            case Relation():
                return OPERATORS[formula.op](denoised(*self.total(formula.sum)), 0.0)
            case AtLeast():
                weighed = (w * self(part) for w, part in zip(formula.weights, formula.parts, strict=True))
                return sum(weighed, np.zeros(self.size, int)) >= formula.bound

    def _all_of(self, parts: tuple[Formula, ...]) -> np.ndarray:
        truth = self(parts[0]) if parts else np.ones(self.size, bool)
        for part in parts[1:]:
            if not np.count_nonzero(truth):
                break
            truth = truth & self(part)
        return truth

    def _compare(self, test: Compare) -> np.ndarray:
        column = self.column(test.feature, test.was)
        if column.dtype != object:
            if isinstance(test.value, str):
                return np.zeros(self.size, bool)
            return OPERATORS[test.op](column, test.value)
        key = test.feature, test.was
        if key not in self._distinct:
            self._distinct[key] = pd.factorize(column)
        codes, values = self._distinct[key]
        return np.array([*(passes(value, test) for value in values), False])[codes]
