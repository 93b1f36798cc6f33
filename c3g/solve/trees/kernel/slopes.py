"""How fast each cause can move a feature within a box: derivatives over intervals, by the chain rule."""

from __future__ import annotations

from c3g.solve.trees.kernel.compilation import as_index, compiled
from c3g.solve.trees.kernel.formulas import applies
from c3g.solve.trees.kernel.operations import clipped
from c3g.solve.trees.kernel.records import (
    NONE,
    TRUE,
    UNDECIDED,
    Problem,
    Record,
    RuleTables,
    Workspace,
    record,
)

# How a mechanism's value can differ from the one at the point, beyond what its slopes allow.
TANGENT = record(
    is_known=bool,  # the same rules apply throughout the box
    rounding=float,
    remainder=float,  # what the point's own value lost by rounding
    size=float,  # of the terms
)
# At most how fast the effect moves with the cause, and against it. `low` and `high` add up one derivative.
SLOPE = record(along=float, against=float, low=float, high=float)


@compiled
def take_slopes(problem: Problem, space: Workspace, number: int) -> None:
    """Fills in the mechanism's tangent, and the slopes of its links."""
    rules, tangent = problem.rules, space.tangents[number]
    mechanism = rules.mechanisms[number]
    slopes = space.slopes[mechanism.first_link : mechanism.end_link]
    step = problem.actions.variables[mechanism.feature].step
    tangent.is_known, tangent.rounding = True, 0.0
    for slope in slopes:
        slope.along = slope.against = slope.low = slope.high = 0.0

    for place in range(mechanism.first_shift, mechanism.end_shift):
        shift = rules.shifts[place]
        if not space.shift_dropped[place] and _add_rule(rules, space, tangent, shift.body, shift.amount):
            tangent.rounding = step / 2
    # The feature ends where the sum of its shifts takes it, or else at the bound of one effect.
    for place in range(mechanism.first_effect, mechanism.end_effect + 1):
        for slope in slopes:
            slope.along, slope.against = max(slope.along, slope.high), max(slope.against, -slope.low)
            slope.low = slope.high = 0.0
        if place < mechanism.end_effect:
            effect = rules.effects[place]
            if _add_rule(rules, space, tangent, effect.body, effect.bound) and effect.strict:
                tangent.rounding = 1.5 * step


@compiled
def _add_rule(rules: RuleTables, space: Workspace, tangent: Record, body: int, number: int) -> bool:
    """Adds its right side's derivatives to the slopes. Returns whether it applies and reads a new value."""
    expression = rules.expressions[number]
    truth = applies(rules, space, as_index(body), expression)
    tangent.is_known &= truth != UNDECIDED
    if truth != TRUE:
        return False
    for place in range(expression.first_factor, expression.end_factor):
        factor = rules.factors[place]
        low = high = factor.coefficient
        if factor.outer != NONE:
            outer, result = (
                space.derivatives[factor.outer],
                space.results[rules.factors[factor.outer].operation],
            )
            low, high = _product(low, high, outer[0], outer[1])
            if factor.is_second:
                low, high = _product(low, high, result.second_low, result.second_high)
            else:
                low, high = _product(low, high, result.first_low, result.first_high)
        space.derivatives[place, 0], space.derivatives[place, 1] = low, high
        if factor.link != NONE:
            space.slopes[factor.link].low += low
            space.slopes[factor.link].high += high
    return expression.first_factor < expression.end_factor


@compiled
def _product(low: float, high: float, other_low: float, other_high: float) -> tuple[float, float]:
    corners = low * other_low, low * other_high, high * other_low, high * other_high
    return clipped(min(corners)), clipped(max(corners))
