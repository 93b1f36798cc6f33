"""Restates conditions on a float32 or float16 column, so that they hold for a state as they do in pandas.

pandas rounds the constant to the column's type, and an answer is rounded to that type as well.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from c3g.causal import grid
from c3g.causal.dtypes import as_decimals
from c3g.causal.feature import Feature
from c3g.language.formulas import AllOf, AnyOf, AtLeast, Compare, Formula, Helper, Not, parts_of, walk
from c3g.language.ground import ChargeRule, Constraint, Decision, Effect, Shift, WeightRule

Conditional = TypeVar("Conditional", Effect, Shift, Constraint, ChargeRule, WeightRule, Decision)


def with_tests_replaced(
    rules: Sequence[Conditional], new: Callable[[Formula], Formula]
) -> tuple[Conditional, ...]:
    """The rules with `new` of each test in their bodies. What does not change stays the same object."""
    formulas = _replaced((rule.body for rule in rules), new)
    return tuple(r if formulas[r.body] == r.body else replace(r, body=formulas[r.body]) for r in rules)


def _replaced(bodies: Iterable[Formula], new: Callable[[Formula], Formula]) -> dict[Formula, Formula]:
    formulas: dict[Formula, Formula] = {}
    for formula in walk(bodies):
        parts = tuple(formulas[part] for part in parts_of(formula))
        if not parts:
            formulas[formula] = new(formula)
        elif parts == parts_of(formula):
            formulas[formula] = formula
        elif isinstance(formula, AllOf | AnyOf | AtLeast | Helper):
            formulas[formula] = replace(formula, parts=parts)
        else:
            formulas[formula] = Not(*parts)
    return formulas


def as_in_pandas(test: Formula, features: Mapping[str, Feature], dtypes: Mapping[str, np.dtype]) -> Formula:
    """`dtypes` are those of the short float columns."""
    if not isinstance(test, Compare) or test.feature not in dtypes or isinstance(test.value, str | bool):
        return test
    feature, dtype = features[test.feature], dtypes[test.feature]
    if not abs(test.value) < float(np.finfo(dtype).max):
        return test
    stored = dtype.type(test.value)
    if feature.categories is not None:  # a category is the stored number itself
        return _with_value(test, float(stored)) if float(stored) in feature.codes else test

    # Where the step is finer than the type, the next multiple rounds to the same number.
    low = high = shown = float(as_decimals(np.array([stored]))[0])
    if dtype.type(grid.step_below(shown, feature.step)) == stored:
        low = _last_rounding_to(stored, -np.inf)
    if dtype.type(grid.step_above(shown, feature.step)) == stored:
        high = _last_rounding_to(stored, np.inf)
    if test.op == "=" and low < high:
        return AllOf((replace(test, op=">=", value=low), replace(test, op="<=", value=high)))
    return _with_value(test, high if test.op in (">", "<=") else low)


def _with_value(test: Compare, value: float) -> Compare:
    return test if value == test.value else replace(test, value=value)


def _last_rounding_to(stored: np.floating, direction: float) -> float:
    middle = (float(stored) + float(np.nextafter(stored, stored.dtype.type(direction)))) / 2
    return middle if stored.dtype.type(middle) == stored else float(np.nextafter(middle, -direction))
