"""Formulas in three-valued logic, and expressions in interval arithmetic, over `Workspace.intervals`.

Where every interval is a single value, these are exact, and agree with `language/evaluate.py`.
"""

from __future__ import annotations

from math import inf, isnan

from c3g.language.evaluate import NOISE
from c3g.solve.trees.kernel.compilation import compiled
from c3g.solve.trees.kernel.decimals import decimal_sum, tidy
from c3g.solve.trees.kernel.operations import Argument, operate
from c3g.solve.trees.kernel.records import (
    AT_LEAST,
    CHANGE,
    CHANGED,
    FALSE,
    MISSING,
    NONE,
    NOT,
    OPERATION,
    RELATION,
    RESULT,
    TRUE,
    UNDECIDED,
    WAS,
    Record,
    RuleTables,
    Workspace,
)


@compiled
def set_value(interval: Record, value: float) -> None:
    interval.may_be_missing = isnan(value)
    interval.low, interval.high = (inf, -inf) if isnan(value) else (value, value)


@compiled
def evaluate(rules: RuleTables, space: Workspace, first: int, end: int) -> None:
    """Fills in the truth of the formulas from `first` to `end`."""
    for number in range(first, end):
        formula = rules.formulas[number]
        if formula.kind == NOT:
            truth = TRUE - space.truth[rules.parts[formula.first].formula]
        elif formula.kind == AT_LEAST:
            surely = possibly = 0
            for part in rules.parts[formula.first : formula.end]:
                surely += part.weight * (space.truth[part.formula] == TRUE)
                possibly += part.weight * (space.truth[part.formula] != FALSE)
            truth = _truth(surely >= formula.low, possibly >= formula.low)
        elif formula.kind == RELATION:
            expression = rules.expressions[formula.expression]
            present = presence(rules, space, expression)
            low, high = signed_ends(rules, space, expression)[:2] if present != FALSE else (inf, -inf)
            truth = min(present, _within(low, high, formula))
        elif formula.kind == OPERATION:
            truth = _operate(rules, space, formula.expression)
        else:
            truth = _test(formula, space.intervals[formula.feature], space.row[formula.feature])
        space.truth[number] = truth


@compiled
def applies(rules: RuleTables, space: Workspace, body: int, expression: Record) -> int:
    """Whether a rule's body holds, and its right side has a value."""
    return FALSE if space.truth[body] == FALSE else min(space.truth[body], presence(rules, space, expression))


@compiled
def presence(rules: RuleTables, space: Workspace, expression: Record) -> int:
    """Whether all that the expression reads is there."""
    present = TRUE
    if expression.offset_from != NONE and isnan(space.row[expression.offset_from]):
        return FALSE
    for addend in rules.addends[expression.first : expression.end]:
        if addend.reading == RESULT:
            present = min(present, space.results[addend.feature].is_defined)
            continue
        interval = space.intervals[addend.feature]
        if addend.reading in (WAS, CHANGE) and isnan(space.row[addend.feature]):
            return FALSE
        if addend.reading != WAS:
            present = min(present, _truth(not interval.may_be_missing, interval.low <= interval.high))
    return present


@compiled
def extreme(rules: RuleTables, space: Workspace, expression: Record, sign: float) -> tuple[float, float]:
    """The expression's greatest value for a `sign` of 1, or its least for -1; and the size of its terms."""
    total, magnitude = expression.constant, abs(expression.constant)
    for addend in rules.addends[expression.first : expression.end]:
        if addend.reading == RESULT:
            result, is_high = space.results[addend.feature], addend.coefficient * sign > 0
            total += addend.coefficient * (result.high if is_high else result.low)
            magnitude += abs(addend.coefficient) * (result.high_size if is_high else result.low_size)
            continue
        interval, old = space.intervals[addend.feature], space.row[addend.feature]
        amount = interval.high if addend.coefficient * sign > 0 else interval.low
        if addend.reading == WAS:
            amount = old
        elif addend.reading == CHANGE:
            amount = decimal_sum(amount, -old)
        total += addend.coefficient * amount
        magnitude += abs(addend.coefficient * amount)
    return total, magnitude


@compiled
def signed_ends(rules: RuleTables, space: Workspace, expression: Record) -> Argument:
    """The least and the greatest value, with 0 for one that is only rounding noise; and their sizes."""
    low, low_size = extreme(rules, space, expression, -1.0)
    high, high_size = extreme(rules, space, expression, 1.0)
    low, high = 0.0 if abs(low) <= low_size * NOISE else low, 0.0 if abs(high) <= high_size * NOISE else high
    return (low, high, low_size, high_size) if expression.first < expression.end else (low, high, 0.0, 0.0)


@compiled
def tidy_extreme(rules: RuleTables, space: Workspace, expression: Record, sign: float, near: float) -> float:
    """`extreme` without its rounding noise; exactly `near`, where only noise parts the two."""
    origin = 0.0 if expression.offset_from == NONE else space.row[expression.offset_from]
    distance = near if origin == 0 else decimal_sum(near, -origin)
    offset = expression.constant
    if expression.first < expression.end:
        offset, magnitude = extreme(rules, space, expression, sign)
        offset = distance if abs(offset - distance) <= magnitude * NOISE else tidy(offset, magnitude * NOISE)
    if offset == distance:
        return near
    return origin + offset if origin == 0 or offset == 0 else decimal_sum(origin, offset)


@compiled
def _operate(rules: RuleTables, space: Workspace, number: int) -> int:
    operation, result = rules.operations[number], space.results[number]
    first, second = rules.expressions[operation.first], rules.expressions[operation.second]
    present = min(presence(rules, space, first), presence(rules, space, second))
    if present != FALSE:
        arguments = signed_ends(rules, space, first), signed_ends(rules, space, second)
        present = min(present, operate(operation, result, arguments[0], arguments[1]))
    result.is_defined = present
    return present


@compiled
def _test(test: Record, interval: Record, old: float) -> int:
    low, high, may_be_missing = interval.low, interval.high, interval.may_be_missing
    if test.was:
        low, high, may_be_missing = (inf, -inf, True) if isnan(old) else (old, old, False)
    if test.kind == MISSING:
        return _truth(low > high, may_be_missing)
    if test.kind == CHANGED:
        truth = _truth(not low <= old <= high, not low == old == high) if low <= high else FALSE
    else:
        truth = _within(low, high, test)
    return min(truth, UNDECIDED) if may_be_missing else truth


@compiled
def _within(low: float, high: float, test: Record) -> int:
    possibly = max(low, test.low) <= min(high, test.high)
    return _truth(possibly and test.low <= low and high <= test.high, possibly)


@compiled
def _truth(surely: bool, possibly: bool) -> int:
    return TRUE if surely else UNDECIDED if possibly else FALSE
