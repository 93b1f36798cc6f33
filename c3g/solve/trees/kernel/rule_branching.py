"""How a box is split when a rule keeps its point from being its best. See `branching.py`."""

from __future__ import annotations

from math import inf, isnan, nan

import numpy as np

from c3g.solve.trees.kernel.compilation import compiled
from c3g.solve.trees.kernel.decimals import round_down, round_up, step_above, step_below
from c3g.solve.trees.kernel.domains import final_values, is_settled
from c3g.solve.trees.kernel.formulas import signed_ends
from c3g.solve.trees.kernel.records import (
    ACT_OR_STAY,
    AT_OR_ABOVE,
    AT_OR_BELOW,
    CHANGED,
    COMPARE,
    ENDS_ABOVE,
    ENDS_BELOW,
    MISSING,
    NONE,
    RELATION,
    RESULT,
    STAY_OR_ACT,
    TRUE,
    UNDECIDED,
    WAS,
    Problem,
    Record,
    Workspace,
)
from c3g.solve.trees.kernel.relaxation import reach


@compiled
def split_for_rules(
    problem: Problem, space: Workspace, box: Record, domains: np.ndarray, slack: float
) -> bool:
    """Decides a test on a feature that bears on the culprit; failing that, halves such a feature."""
    support = problem.rules.support[box.culprit]
    return (
        _split_at_test(problem, space, box, domains, support)
        or _halve_by_rebate(problem, space, box, domains, support, slack)
        or _halve_widest(problem, box, domains, support)
    )


@compiled
def _split_at_test(
    problem: Problem, space: Workspace, box: Record, domains: np.ndarray, support: np.ndarray
) -> bool:
    rules, variables = problem.rules, problem.actions.variables
    for number in range(len(rules.formulas)):
        test = rules.formulas[number]
        if space.box_truth[number] != UNDECIDED:
            continue
        if test.kind in (COMPARE, MISSING, CHANGED) and support[test.feature]:
            domain = domains[test.feature]
            if (test.kind != COMPARE or domain.flat) and domain.may_stay and domain.low <= domain.high:
                box.branch, box.feature = ACT_OR_STAY, test.feature
                return True
            if test.kind == CHANGED:
                low = high = space.row[test.feature]
            else:
                low, high = test.low, test.high
            is_carried = not (is_settled(domain) or domain.flat) and variables[test.feature].choices == NONE
            if is_carried and _split_final_values(box, test.feature, domain, low, high):
                return True
            if _split_at_ends(box, test.feature, domain, variables[test.feature], low, high):
                return True
        elif test.kind == RELATION and _split_relation(problem, space, box, domains, number, support):
            return True
    return False


@compiled
def _split_final_values(box: Record, feature: int, domain: Record, low: float, high: float) -> bool:
    """Parts the values from `low` to `high` from the others, on whichever side that divides them."""
    least, most = final_values(domain)
    for cut in (low, np.nextafter(high, inf)):  # the first value above each end
        if least < cut <= most:
            box.feature, box.branch = feature, ENDS_ABOVE if cut > domain.point else ENDS_BELOW
            box.value = cut if cut > domain.point else np.nextafter(cut, -inf)
            return True
    return False


@compiled
def _split_relation(
    problem: Problem, space: Workspace, box: Record, domains: np.ndarray, number: int, support: np.ndarray
) -> bool:
    """Splits where the relation would turn if one of its features moved alone."""
    test = problem.rules.formulas[number]
    expression = problem.rules.expressions[test.expression]
    total = signed_ends(problem.rules, space, expression)[0]
    for addend in problem.rules.addends[expression.first : expression.end]:
        if addend.reading in (WAS, RESULT) or not support[addend.feature]:
            continue
        domain, variable = domains[addend.feature], problem.actions.variables[addend.feature]
        if isnan(domain.point):
            continue
        root = domain.point - total / addend.coefficient
        # The values on the point's side of the root, or the root alone if the point is on it.
        low = -inf if root > domain.point else np.nextafter(root, inf) if root < domain.point else root
        high = inf if root < domain.point else np.nextafter(root, -inf) if root > domain.point else root
        is_near = abs(root - domain.point) <= variable.step  # a split there would only creep along
        holds = space.truth[number] == TRUE
        if (holds or not is_near) and _split_at_ends(box, addend.feature, domain, variable, low, high):
            return True
    return False


@compiled
def _split_at_ends(
    box: Record, feature: int, domain: Record, variable: Record, low: float, high: float
) -> bool:
    """Parts the actions from `low` to `high` from the others, on whichever side that divides the domain."""
    if domain.low > domain.high:
        return False
    for cut in (round_up(low, variable), step_above(high, variable)):  # the first value above each end
        some_below, some_above = domain.low < cut, cut <= domain.high
        if cut > domain.point and some_above and (some_below or domain.may_stay):
            box.branch, box.feature, box.value = AT_OR_ABOVE, feature, cut
            return True
        if cut <= domain.point and some_below and (some_above or domain.may_stay):
            box.branch, box.feature, box.value = AT_OR_BELOW, feature, step_below(cut, variable)
            return True
    return False


@compiled
def _halve_by_rebate(
    problem: Problem, space: Workspace, box: Record, domains: np.ndarray, support: np.ndarray, slack: float
) -> bool:
    """Halves the move that can earn the greatest rebate, which is what the bound is least sure of."""
    most = 0.0
    for direction in problem.rules.directions:
        feature = direction // 2
        domain, variable = domains[feature], problem.actions.variables[feature]
        length = reach(space, domain, direction, slack)
        rebate = space.duals[direction].rebate * length
        if support[feature] and rebate > most and length >= variable.step:
            most, box.feature = rebate, feature
            box.branch = ENDS_BELOW if direction & 1 else ENDS_ABOVE
            box.value = domain.point + (-length if direction & 1 else length) / 2
    return most > 0 and box.value != domains[box.feature].point


@compiled
def _halve_widest(problem: Problem, box: Record, domains: np.ndarray, support: np.ndarray) -> bool:
    variables = problem.actions.variables
    box.feature, widest = NONE, 0.0
    for feature in range(len(domains)):
        width = _width(domains[feature], variables[feature]) if support[feature] else 0.0
        if width > widest:
            box.feature, widest = feature, width
    if box.feature != NONE:
        _halve(box, domains[box.feature], variables[box.feature])
    return box.feature != NONE


@compiled
def _width(domain: Record, variable: Record) -> float:
    """How much the feature's own action leaves open, in the feature's widths; 0 if nothing."""
    if domain.low > domain.high:
        return 0.0
    return (domain.high - domain.low + variable.step * domain.may_stay) / variable.width


@compiled
def _halve(box: Record, domain: Record, variable: Record) -> None:
    middle = nan if domain.low == domain.high else domain.low / 2 + domain.high / 2
    if isnan(middle) or (domain.flat and domain.may_stay):
        box.branch = STAY_OR_ACT
    elif domain.point <= middle:
        box.branch, box.value = AT_OR_ABOVE, min(step_above(middle, variable), domain.high)
    else:
        box.branch, box.value = (
            AT_OR_BELOW,
            min(round_down(middle, variable), step_below(domain.high, variable)),
        )
