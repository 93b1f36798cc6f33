"""One feature's options within a box: the cheapest of them, and the price of meeting a condition."""

from __future__ import annotations

from math import inf, isnan, nan

import numpy as np

from c3g.solve.trees.kernel.compilation import as_index, compiled
from c3g.solve.trees.kernel.decimals import round_down, round_up, step_above, step_below
from c3g.solve.trees.kernel.nodes import has_code, meets
from c3g.solve.trees.kernel.prices import (
    further_is_better,
    furthest,
    is_rewarded,
    least_of_any,
    least_price,
    preference,
    tie_at,
)
from c3g.solve.trees.kernel.records import NONE, ActionTables, Problem, Record

ROUNDING = 1e-14  # two prices that differ by less, relative to a size above 1, are equal


@compiled
def differ(first: float, second: float) -> bool:
    return abs(first - second) > ROUNDING * max(1.0, min(abs(first), abs(second)))


@compiled
def is_blank(variable: Record, value: float) -> bool:
    """`Feature.blank`, for the row's own value."""
    return isnan(value) or variable.holds_code or 0 < variable.levels <= value


@compiled
def is_settled(domain: Record) -> bool:
    """Whether effects leave the feature at the same value throughout the box."""
    return not domain.settled_low < domain.settled_high


@compiled
def staying_values(domain: Record) -> tuple[float, float]:
    """The least and the greatest value at which it may end without an action."""
    return max(domain.settled_low, domain.stay_low), min(domain.settled_high, domain.stay_high)


@compiled
def final_values(domain: Record) -> tuple[float, float]:
    """The least and the greatest. They cross if the value is surely missing."""
    low, high = (domain.low, domain.high) if domain.low <= domain.high else (inf, -inf)
    if domain.may_stay and not isnan(domain.settled_low):
        least, most = staying_values(domain)
        return min(low, least), max(high, most)
    return low, high


@compiled
def open_domain(domain: Record, variable: Record, old: float) -> None:
    """All that the declarations allow a row with the value `old`."""
    blank = is_blank(variable, old)
    low, high = variable.low, variable.high
    if variable.reaches_own_value and not blank:
        low, high = min(low, old), max(high, old)
    if variable.increasing and not blank:
        low = max(low, old)
    if variable.decreasing and not blank:
        high = min(high, old)
    domain.low = round_up(max(low, variable.window_low), variable)
    domain.high = round_down(min(high, variable.window_high), variable)
    if not variable.actionable or (blank and not variable.fillable):
        forbid_actions(domain)
    domain.may_stay, domain.flat = True, blank or variable.unordered
    domain.settled = domain.settled_low = domain.settled_high = old
    domain.stay_low, domain.stay_high, domain.floor, domain.is_relaxed = -inf, inf, 0.0, False
    if not blank and variable.choices == NONE:
        domain.stay_low = old if variable.immutable or variable.increasing else min(old, variable.range_low)
        domain.stay_high = old if variable.immutable or variable.decreasing else max(old, variable.range_high)


@compiled
def forbid_actions(domain: Record) -> None:
    domain.low, domain.high = inf, -inf


@compiled
def end_at_least(domain: Record, variable: Record, value: float) -> None:
    domain.low = max(domain.low, round_up(value, variable))
    domain.stay_low = max(domain.stay_low, value)


@compiled
def end_at_most(domain: Record, variable: Record, value: float) -> None:
    domain.high = min(domain.high, round_down(value, variable))
    domain.stay_high = min(domain.stay_high, value)


@compiled
def limit_price(domain: Record, variable: Record, knots: np.ndarray, most: float) -> None:
    """Reduced-cost fixing: drops the actions whose price is above `most`."""
    if is_rewarded(variable) or domain.low > domain.high:
        return
    if most < least_of_any(domain, variable):
        forbid_actions(domain)
    elif not domain.flat:
        domain.low = max(domain.low, round_up(furthest(domain, variable, knots, -1.0, most), variable))
        domain.high = min(domain.high, round_down(furthest(domain, variable, knots, 1.0, most), variable))


@compiled
def choose_point(domain: Record, variable: Record, actions: ActionTables, code_sets: np.ndarray) -> bool:
    """Takes the cheapest option as the point, and its price as the floor. False if there is no option."""
    action, price = nan, inf
    if domain.low <= domain.high:
        start = variable.usual if domain.flat else domain.settled
        domain.below = step_below(start, variable)
        stays_at_start = is_settled(domain) and not domain.flat
        domain.above = step_above(start, variable) if stays_at_start else round_up(start, variable)
        action, price = best_action(
            domain, variable, actions, code_sets, domain.low, domain.high, as_index(NONE)
        )
    if isnan(action):
        forbid_actions(domain)
    domain.priced_low, domain.priced_high = domain.low, domain.high
    if domain.stay_low > domain.settled_high or domain.stay_high < domain.settled_low:
        domain.may_stay = False
    domain.floor = min(price, 0.0) if domain.may_stay else price
    is_astray = domain.settled < domain.stay_low or domain.settled > domain.stay_high
    domain.acts = price < 0 or not domain.may_stay or (is_astray and price < inf)
    domain.point = action if domain.acts else domain.settled
    if is_astray and not domain.acts:  # only its causes can take it there, so the point is not admissible
        domain.point = min(max(domain.settled, domain.stay_low), domain.stay_high)
    return domain.floor < inf


@compiled
def price_condition(
    price: Record, condition: Record, domain: Record, variable: Record, problem: Problem
) -> None:
    price.version, price.feature = domain.version, condition.feature
    if meets(condition, domain.point, problem.forest.code_sets):
        price.reduced_cost, price.direction, price.adds_action = 0.0, NONE, False
        return

    low, high = max(condition.low_step, domain.priced_low), min(condition.high_step, domain.priced_high)
    price.action, least = nan, inf
    if low <= high:
        actions, code_sets = problem.actions, problem.forest.code_sets
        price.action, least = best_action(domain, variable, actions, code_sets, low, high, condition.codes)
    if is_settled(domain):
        stays = domain.may_stay and domain.acts and meets(condition, domain.settled, problem.forest.code_sets)
    else:
        low, high = staying_values(domain)
        stays = domain.may_stay and max(condition.low, low) <= min(condition.high, high)
    if stays and least >= 0:
        price.action, least = nan, 0.0
    price.reduced_cost = max(least - domain.floor, 0.0)
    price.adds_action = domain.may_stay and not stays
    # No value lies both above and below the point, but a set of codes may.
    downward = condition.codes == NONE and not domain.flat and condition.high < domain.point
    price.direction = 2 * condition.feature + downward


@compiled
def best_action(
    domain: Record,
    variable: Record,
    actions: ActionTables,
    code_sets: np.ndarray,
    low: float,
    high: float,
    codes: int,
) -> tuple[float, float]:
    """The best action from `low` to `high`, and in the set `codes` if there is one; NaN if there is none.

    Also gives a lower bound on the price of each of them.
    """
    lowest_up, highest_down = max(low, domain.above), min(high, domain.below)
    if variable.holds_code:  # to set the code again is no action
        lowest_up = step_above(lowest_up, variable) if lowest_up == domain.settled else lowest_up
        highest_down = step_below(highest_down, variable) if highest_down == domain.settled else highest_down
    up = down = nan
    if lowest_up <= high:
        goes_far = further_is_better(variable.rank_up) and not domain.flat
        start, end = (high, lowest_up) if goes_far else (lowest_up, high)
        up = _first_choice(domain, variable, actions, code_sets, start, end, codes)
    if low <= highest_down:
        goes_far = further_is_better(variable.rank_down) and not domain.flat
        start, end = (low, highest_down) if goes_far else (highest_down, low)
        down = _first_choice(domain, variable, actions, code_sets, start, end, codes)

    knots = actions.knots
    for_up, for_down = least_price(domain, variable, knots, up), least_price(domain, variable, knots, down)
    least = min(for_up, for_down)
    if not is_settled(domain) and least < inf and is_rewarded(variable):
        for end in (low, high):  # from another start, either may be the furthest
            least = min(least, least_price(domain, variable, knots, end))
    if isnan(up) or isnan(down):
        return down if isnan(up) else up, least
    if not differ(for_up, for_down):
        for_up, for_down = tie_at(domain, variable, up), tie_at(domain, variable, down)
    if not differ(for_up, for_down):
        for_up, for_down = preference(domain, variable, up), preference(domain, variable, down)
    return up if for_up <= for_down else down, least


@compiled
def _first_choice(
    domain: Record,
    variable: Record,
    actions: ActionTables,
    code_sets: np.ndarray,
    start: float,
    end: float,
    codes: int,
) -> float:
    """The first value that an action may set, on the way from `start` to `end`."""
    if variable.choices == NONE:
        return start
    stride = 1 if start <= end else -1
    for code in range(int(start), int(end) + stride, stride):
        is_action = code != domain.settled or not is_settled(domain)
        in_set = codes == NONE or has_code(code_sets, codes, code)
        if is_action and in_set and actions.choices[variable.choices + code]:
            return float(code)
    return nan
