"""Narrows a box by the query's limits and the rules, and works out its cheapest point and its bound."""

from __future__ import annotations

from math import isnan

import numpy as np

from c3g.solve.trees.kernel.charges import least_charge, least_charges
from c3g.solve.trees.kernel.compilation import as_index, compiled, compiled_once, part_of_caller
from c3g.solve.trees.kernel.decimals import round_down, round_up
from c3g.solve.trees.kernel.domains import (
    choose_point,
    final_values,
    forbid_actions,
    is_blank,
    is_settled,
    limit_price,
    staying_values,
)
from c3g.solve.trees.kernel.effects import first_stop, settle
from c3g.solve.trees.kernel.formulas import evaluate, set_value
from c3g.solve.trees.kernel.records import NONE, TRUE, Problem, Record, Workspace
from c3g.solve.trees.kernel.relaxation import relax
from c3g.solve.trees.kernel.slopes import take_slopes


@compiled
def revise(problem: Problem, space: Workspace, domain: Record, feature: int) -> bool:
    """Takes note that the domain has changed. False if it is empty."""
    state = space.state[0]
    state.stamp += 1
    domain.version = state.stamp
    return choose_point(domain, problem.actions.variables[feature], problem.actions, problem.forest.code_sets)


@compiled_once
def propagate(problem: Problem, space: Workspace, box: Record, domains: np.ndarray, limit: float) -> bool:
    """False if the box has no admissible point with a rank below `limit`."""
    if not _limit_actions(problem, space, box, domains):
        return False
    box.feasible, box.culprit = True, NONE
    box.bound, box.charges_at_point = _floors(domains), 0.0
    if len(problem.rules.formulas) == 0:
        return box.bound < limit

    rules = problem.rules
    slack = limit - box.bound - least_charges(rules)
    if slack <= 0 or not _narrow_by_rules(problem, space, domains, slack):
        return False
    charges = 0.0
    for number in range(len(rules.checks)):
        if rules.checks[number].is_constraint and space.truth[rules.checks[number].body] == TRUE:
            return False
        space.box_charges[number] = least_charge(rules, space, number)
        charges += space.box_charges[number]
    for number in range(len(space.truth)):
        space.box_truth[number] = space.truth[number]

    if not _simulate_point(problem, space, box, domains):
        return False
    box.bound = _floors(domains) + charges
    space.state[0].work += len(problem.rules.formulas)
    if box.bound < limit:
        box.bound += relax(problem, space, domains)
    return box.bound < limit


@compiled
def _floors(domains: np.ndarray) -> float:
    total = 0.0
    for domain in domains:
        total += domain.floor
    return total


@compiled
def _limit_actions(problem: Problem, space: Workspace, box: Record, domains: np.ndarray) -> bool:
    """Once a count of actions is at its limit, the other features that it counts must stay."""
    box.spare_actions = problem.actions.max_changes
    for number in range(len(problem.actions.limits)):
        counted = problem.actions.limits[number]
        spare = counted[-1]
        for feature in range(len(domains)):
            spare -= counted[feature] * (not domains[feature].may_stay)
        if spare < 0:
            return False
        if number == 0 and problem.actions.max_changes < len(domains):
            box.spare_actions = spare
        for feature in range(len(domains) if spare == 0 else 0):
            domain = domains[feature]
            if counted[feature] and domain.may_stay and domain.low <= domain.high:
                forbid_actions(domain)
                revise(problem, space, domain, feature)
    return True


@part_of_caller
def _narrow_by_rules(problem: Problem, space: Workspace, domains: np.ndarray, slack: float) -> bool:
    """Carries intervals through the effects, causes first, and leaves each formula's truth over the box."""
    variables, knots, rules = problem.actions.variables, problem.actions.knots, problem.rules
    for feature in range(len(domains)):
        if variables[feature].ruled and variables[feature].mechanism == NONE:
            limit_price(domains[feature], variables[feature], knots, domains[feature].floor + slack)
            _take_interval(space.intervals[feature], domains[feature])

    evaluated = as_index(0)
    for mechanism in rules.mechanisms:
        evaluate(rules, space, evaluated, mechanism.end_formula)
        evaluated = mechanism.end_formula
        domain, variable = domains[mechanism.feature], variables[mechanism.feature]
        low, high, allowed_low, allowed_high = settle(problem, space, mechanism)
        if low > high:
            return False
        take_slopes(problem, space, variable.mechanism)
        could_stay, could_reach = domain.may_stay, (domain.low, domain.high)
        if low > domain.settled_low or high < domain.settled_high:
            domain.settled_low, domain.settled_high, domain.version = low, high, 0
        old = space.row[mechanism.feature]
        if not _narrow_affected(domain, variable, old, allowed_low, allowed_high):
            return False
        if could_stay != domain.may_stay or could_reach != (domain.low, domain.high):
            domain.version = 0
        limit_price(domain, variable, knots, domain.floor + slack)
        if domain.acts and not domain.low <= domain.point <= domain.high:
            domain.version = 0
        interval = space.intervals[mechanism.feature]
        _take_interval(interval, domain)
        if not (interval.may_be_missing or interval.low <= interval.high):
            return False
    evaluate(rules, space, evaluated, len(rules.formulas))
    return True


@compiled
def _narrow_affected(domain: Record, variable: Record, old: float, low: float, high: float) -> bool:
    """Holds actions between the effects' bounds, and the settled value to the declarations."""
    if not is_blank(variable, old):
        if variable.increasing:
            low = max(low, domain.settled_low)
        if variable.decreasing:
            high = min(high, domain.settled_high)
        if variable.moves_in_steps:
            domain.stay_low = first_stop(domain.stay_low, old, variable)
            domain.stay_high = -first_stop(-domain.stay_high, -old, variable)
        least, most = staying_values(domain)
        domain.may_stay &= least <= most and _may_end_in(variable, old, least, most)
    domain.low, domain.high = (
        max(domain.low, round_up(low, variable)),
        min(domain.high, round_down(high, variable)),
    )
    return domain.may_stay or domain.low <= domain.high


@compiled
def _may_end_in(variable: Record, old: float, low: float, high: float) -> bool:
    """Whether the declarations let effects leave the feature somewhere from `low` to `high`."""
    if low <= old <= high:
        return True
    if variable.immutable or (variable.increasing and high < old) or (variable.decreasing and low > old):
        return False
    return max(low, variable.range_low) <= min(high, variable.range_high)


@compiled
def _take_interval(interval: Record, domain: Record) -> None:
    """The final values that the domain allows."""
    interval.low, interval.high = final_values(domain)
    interval.may_be_missing = domain.may_stay and isnan(domain.settled_low)


@part_of_caller
def _simulate_point(problem: Problem, space: Workspace, box: Record, domains: np.ndarray) -> bool:
    """Applies the point's actions, causes first, and finds what keeps it from being the box's best."""
    variables, rules = problem.actions.variables, problem.rules
    for feature in range(len(domains)):
        if variables[feature].ruled and variables[feature].mechanism == NONE:
            set_value(space.intervals[feature], domains[feature].point)

    evaluated = as_index(0)
    for number in range(len(rules.mechanisms)):
        mechanism = rules.mechanisms[number]
        evaluate(rules, space, evaluated, mechanism.end_formula)
        evaluated = mechanism.end_formula
        feature, old = mechanism.feature, space.row[mechanism.feature]
        domain, variable = domains[feature], variables[feature]
        low, high, allowed_low, allowed_high = settle(problem, space, mechanism)
        if not isnan(low):  # where effects conflict, any value in the box will do to go on with
            settled = min(max(low, domain.settled_low), domain.settled_high)
            if settled != domain.settled:
                domain.settled, domain.version = settled, 0
            if not domain.acts and domain.point != settled:  # it stands at a bound, which may have moved
                domain.version = 0
        if domain.version == 0 and not revise(problem, space, domain, feature):
            return False
        set_value(space.intervals[feature], domain.point)

        if domain.acts:
            allowed = allowed_low <= domain.point <= allowed_high and _is_an_allowed_move(
                domain, variable, old
            )
        else:
            stays = domain.point == domain.settled and _may_end_in(variable, old, domain.point, domain.point)
            allowed = stays or is_blank(variable, old)
        is_exact = low == domain.settled and low <= high
        space.tangents[number].is_known &= is_exact
        if not allowed or not (is_exact or isnan(low)):
            _blame(box, number)
        elif domain.acts and not is_settled(domain) and box.culprit == NONE:
            box.culprit = number

    evaluate(rules, space, evaluated, len(rules.formulas))
    for number in range(len(rules.checks)):
        check, charge = rules.checks[number], least_charge(rules, space, number)
        box.charges_at_point += charge
        if check.is_constraint and space.truth[check.body] == TRUE:
            _blame(box, len(rules.mechanisms) + number)
        elif charge > space.box_charges[number] and box.culprit == NONE:
            box.culprit = len(rules.mechanisms) + number
    return True


@compiled
def _is_an_allowed_move(domain: Record, variable: Record, old: float) -> bool:
    if domain.point == domain.settled:
        return False
    is_barred = variable.decreasing if domain.point > domain.settled else variable.increasing
    return not is_barred or is_blank(variable, old)


@compiled
def _blame(box: Record, culprit: int) -> None:
    if box.feasible:
        box.feasible, box.culprit = False, culprit
