"""Where shifts and effects can leave a feature: `causal/effects.py`, over intervals."""

from __future__ import annotations

from math import inf, isnan, nan

import numpy as np

from c3g.language.evaluate import NOISE
from c3g.solve.trees.kernel.compilation import as_index, compiled, compiled_once
from c3g.solve.trees.kernel.decimals import (
    decimal_sum,
    multiple,
    round_half_away,
    step_above,
    step_below,
    tidy,
)
from c3g.solve.trees.kernel.domains import is_blank
from c3g.solve.trees.kernel.formulas import applies, evaluate, extreme, set_value, tidy_extreme
from c3g.solve.trees.kernel.records import FALSE, NONE, TRUE, Problem, Record, RuleTables, Workspace


@compiled
def note_exceptions(problem: Problem, space: Workspace) -> None:
    """Judges each shift and effect on the untouched row, since nothing may come free without a cause."""
    rules = problem.rules
    for feature in range(len(space.row)):
        set_value(space.intervals[feature], space.row[feature])
    evaluate(rules, space, as_index(0), len(rules.formulas))
    for mechanism in rules.mechanisms:
        old = space.row[mechanism.feature]
        for number in range(mechanism.first_shift, mechanism.end_shift):
            shift = rules.shifts[number]
            space.shift_dropped[number] = abs(_untouched(rules, space, shift.body, shift.amount, 0.0)) > 0

        shared = nan  # the right side of the first piece of an equation that holds
        for effect in rules.effects[mechanism.first_effect : mechanism.end_effect]:
            if effect.shares_gap and isnan(shared):
                shared = _untouched(rules, space, effect.body, effect.bound, old)
        blank = is_blank(problem.actions.variables[mechanism.feature], old)
        for number in range(mechanism.first_effect, mechanism.end_effect):
            effect = rules.effects[number]
            bound = _untouched(rules, space, effect.body, effect.bound, old)
            if isnan(bound) and effect.shares_gap:
                bound = shared
            too_low, too_high = effect.is_floor and old < bound, effect.is_ceiling and old > bound
            broken = not blank and (too_low or too_high or (effect.strict and old == bound))
            space.baselines[number] = bound if broken else nan


@compiled_once
def settle(problem: Problem, space: Workspace, mechanism: Record) -> tuple[float, float, float, float]:
    """Bounds on the settled value, and on the actions that the effects which surely apply allow.

    The first pair crosses where effects conflict.
    """
    rules, variable = problem.rules, problem.actions.variables[mechanism.feature]
    old = space.row[mechanism.feature]
    start_low, start_high = _shifted(rules, space, mechanism, variable)
    reached_low, reached_high = start_low, start_high  # by effects that may push
    forced_low, forced_high = -inf, inf  # by those that must
    allowed_low, allowed_high, is_pinned = -inf, inf, False

    for number in range(mechanism.first_effect, mechanism.end_effect):
        effect, baseline = rules.effects[number], space.baselines[number]
        dropped = variable.choices != NONE and not isnan(baseline)
        bound = rules.expressions[effect.bound]
        active = FALSE if dropped else applies(rules, space, effect.body, bound)
        if active == FALSE:
            continue
        is_pinned |= active == TRUE and effect.is_floor and effect.is_ceiling
        least = _keeping_gap(tidy_extreme(rules, space, bound, -1.0, start_low), baseline, old)
        most = _keeping_gap(tidy_extreme(rules, space, bound, 1.0, start_high), baseline, old)
        strict = effect.strict and isnan(baseline)

        if effect.is_floor:
            if start_low < most or (strict and start_low == most):
                reached_high = max(reached_high, step_above(most, variable) if strict else most)
            if active == TRUE:
                floor = np.nextafter(least, inf) if strict else least
                allowed_low = max(allowed_low, floor)
                if start_high < floor:
                    forced_low = max(forced_low, step_above(least, variable) if strict else least)
        if effect.is_ceiling:
            if start_high > least or (strict and start_high == least):
                reached_low = min(reached_low, step_below(least, variable) if strict else least)
            if active == TRUE:
                ceiling = np.nextafter(most, -inf) if strict else most
                allowed_high = min(allowed_high, ceiling)
                if start_low > ceiling:
                    forced_high = min(forced_high, step_below(most, variable) if strict else most)

    if is_blank(variable, old):  # effects do not move a missing value, but bind one that is filled in
        return old, old, allowed_low, allowed_high
    low, high = max(reached_low, forced_low, allowed_low), min(reached_high, forced_high, allowed_high)
    return (low, high, inf, -inf) if is_pinned else (low, high, allowed_low, allowed_high)


@compiled
def first_stop(value: float, old: float, variable: Record) -> float:
    """The least value from this one on to which shifts can take `old`."""
    count = np.rint((value - old) / variable.step)
    stop = decimal_sum(old, multiple(count, variable)) if count else old
    if stop < value:
        stop = decimal_sum(old, multiple(count + 1, variable)) if count + 1 else old
    return stop if stop >= value and abs(count) < 1e12 else value


@compiled
def _shifted(rules: RuleTables, space: Workspace, mechanism: Record, variable: Record) -> tuple[float, float]:
    """Bounds on the old value plus the shifts that apply."""
    old = space.row[mechanism.feature]
    low = high = low_size = high_size = 0.0
    for number in range(mechanism.first_shift, mechanism.end_shift):
        shift = rules.shifts[number]
        amount = rules.expressions[shift.amount]
        active = FALSE if space.shift_dropped[number] else applies(rules, space, shift.body, amount)
        if active == FALSE:
            continue
        least, least_size = extreme(rules, space, amount, -1.0)
        most, most_size = extreme(rules, space, amount, 1.0)
        if least < 0 or (least > 0 and active == TRUE):
            low, low_size = low + least, low_size + least_size
        if most > 0 or (most < 0 and active == TRUE):
            high, high_size = high + most, high_size + most_size
    tangent, exact = space.tangents[variable.mechanism], low
    low, high = round_half_away(low, low_size, variable), round_half_away(high, high_size, variable)
    tangent.remainder, tangent.size = exact - low, low_size + abs(old)
    return old if low == 0 else decimal_sum(old, low), old if high == 0 else decimal_sum(old, high)


@compiled
def _keeping_gap(bound: float, baseline: float, old: float) -> float:
    if isnan(baseline):
        return bound
    drift = tidy(bound - baseline, (abs(bound) + abs(baseline)) * NOISE)
    return old if drift == 0 else decimal_sum(old, drift)


@compiled
def _untouched(rules: RuleTables, space: Workspace, body: int, expression: int, near: float) -> float:
    """The expression's value if the body holds and nothing is missing; else NaN."""
    if applies(rules, space, body, rules.expressions[expression]) != TRUE:
        return nan
    return tidy_extreme(rules, space, rules.expressions[expression], 1.0, near)
