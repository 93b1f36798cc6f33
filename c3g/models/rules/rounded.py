"""Keeps answers clear of thresholds that a learner rounded when it printed its rules.

The true threshold lies within half a unit of the last printed decimal. A constraint forbids the states whose
label depends on where, so the learner itself accepts every answer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby

import numpy as np
import pandas as pd

from c3g.causal import grid
from c3g.causal.columns import as_numbers, holds_numbers
from c3g.language.formulas import AllOf, AnyOf, AtLeast, Compare, Formula, Helper, Not, parts_of, walk
from c3g.language.ground import Constraint
from c3g.language.logic import all_of, any_of, negated
from c3g.models.forms import DecisionList

_DEMAND = "keep clear of rounded thresholds"


def rounding_constraints(form: DecisionList, decimals: int, data: pd.DataFrame | None) -> list[Constraint]:
    bodies = [decision.body for decision in form.decisions]
    tests = [test for test in walk(bodies) if isinstance(test, Compare) and test.op != "="]
    rounded = _rounded(tests, decimals, data)
    if not rounded:
        return []

    def moved(test: Compare, strict: bool) -> Compare:
        if test not in rounded:
            return test
        direction = 1 if (test.op in (">", ">=")) == strict else -1
        return replace(test, value=round(float(test.value) + direction * 10**-decimals / 2, decimals + 1))

    surely, possibly = with_thresholds_moved(bodies, moved)
    constraints, settled = [], list[Formula]()
    # Among neighbours with one label, it does not matter which rule holds.
    for _, neighbours in groupby(form.decisions, lambda decision: decision.label):
        run = list(neighbours)
        settled += [surely[decision.body] for decision in run]
        unsettled = negated(any_of(settled))
        for decision in run:
            if rounded.intersection(walk([decision.body])):
                source = replace(
                    decision.source, file=f"the rounding in {decision.source.file}", text=_DEMAND
                )
                constraints.append(Constraint(all_of([possibly[decision.body], unsettled]), source))
    return constraints


def with_thresholds_moved(
    formulas: list[Formula], moved: Callable[[Compare, bool], Compare]
) -> tuple[dict[Formula, Formula], dict[Formula, Formula]]:
    """For each formula, one that holds less often and one that holds more often.

    `moved(test, strict)` gives an inequality that holds less often if `strict`, and else more often.
    """
    strict: dict[Formula, Formula] = {}
    loose: dict[Formula, Formula] = {}
    for formula in walk(formulas):
        for own, other in (strict, loose), (loose, strict):
            parts = tuple(own[part] for part in parts_of(formula))
            match formula:
                case Not():
                    own[formula] = negated(other[formula.part])
                case AllOf():
                    own[formula] = all_of(parts)
                case AnyOf() | Helper():
                    own[formula] = any_of(parts)
                case AtLeast():
                    own[formula] = replace(formula, parts=parts)
                case Compare() if formula.op != "=":
                    own[formula] = moved(formula, own is strict)
                case _:
                    own[formula] = formula
    return strict, loose


def _rounded(tests: list[Compare], decimals: int, data: pd.DataFrame | None) -> set[Compare]:
    """The tests that may have been rounded. These learners take every threshold from their data."""
    digits = {test: grid.decimals(float(test.value)) for test in tests}
    most = max(digits.values(), default=0)
    if most > decimals:  # so the text is not as the learner printed it
        return set()
    if data is None:
        fractional = {test.feature for test in tests if digits[test]}
        return {test for test in tests if test.feature in fractional and most == decimals}
    rounded: set[Compare] = set()
    for name in {test.feature for test in tests}:
        column = data[name].drop_duplicates()
        values = as_numbers(column if holds_numbers(column) else pd.to_numeric(column, errors="coerce"))
        shown = np.round(values, decimals)
        finer = (shown != values) & np.isfinite(values)
        # A value that the data has, with none other so near, is the threshold itself: most often 0.
        exact = set(values[~finer].tolist()) - set(shown[finer].tolist())
        if finer.any():
            rounded.update(test for test in tests if test.feature == name and test.value not in exact)
    return rounded
