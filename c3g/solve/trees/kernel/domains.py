"""One feature's options within a box: the cheapest of them, and the price of meeting a condition."""

from __future__ import annotations

from math import inf, isnan, nan, sqrt

import numpy as np

from c3g.solve.trees.kernel.compilation import as_index, compiled
from c3g.solve.trees.kernel.decimals import round_down, round_up, step_above, step_below
from c3g.solve.trees.kernel.nodes import has_code, meets
from c3g.solve.trees.kernel.records import NONE, Problem, Record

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
    domain.floor = 0.0


@compiled
def forbid_actions(domain: Record) -> None:
    domain.low, domain.high = inf, -inf


@compiled
def limit_price(domain: Record, variable: Record, most: float) -> None:
    """Reduced-cost fixing: drops the actions whose price is above `most`."""
    rates = variable.rank
    if rates.linear < 0 or rates.square < 0:
        return
    room = most - rates.fixed
    if room < (rates.linear + rates.square if domain.flat else 0.0):
        forbid_actions(domain)
    elif not domain.flat and rates.linear + rates.square > 0:
        length = room / rates.linear if rates.square == 0 else sqrt(room / rates.square)
        reach = length * variable.width * (1 + 1e-9)
        domain.low = max(domain.low, round_up(np.nextafter(domain.settled_low - reach, -inf), variable))
        domain.high = min(domain.high, round_down(np.nextafter(domain.settled_high + reach, inf), variable))


@compiled
def choose_point(domain: Record, variable: Record, problem: Problem) -> bool:
    """Takes the cheapest option as the point, and its price as the floor. False if there is no option."""
    action = nan
    if domain.low <= domain.high:
        start = variable.usual if domain.flat else domain.settled
        domain.below = step_below(start, variable)
        stays_at_start = is_settled(domain) and not domain.flat
        domain.above = step_above(start, variable) if stays_at_start else round_up(start, variable)
        action = best_action(domain, variable, problem, domain.low, domain.high, as_index(NONE))
    if isnan(action):
        forbid_actions(domain)
    domain.priced_low, domain.priced_high = domain.low, domain.high
    price = least_price(domain, variable, action)
    domain.acts = price < 0 or not domain.may_stay
    domain.point = action if domain.acts else domain.settled
    domain.floor = price if domain.acts else 0.0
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
    price.action = best_action(domain, variable, problem, low, high, condition.codes) if low <= high else nan
    least = least_price(domain, variable, price.action)
    if is_settled(domain):
        stays = domain.may_stay and domain.acts and meets(condition, domain.settled, problem.forest.code_sets)
    else:
        stays = domain.may_stay and max(condition.low, domain.settled_low) <= min(
            condition.high, domain.settled_high
        )
    if stays and least >= 0:
        price.action, least = nan, 0.0
    price.reduced_cost = max(least - domain.floor, 0.0)
    price.adds_action = domain.may_stay and not stays
    # No value lies both above and below the point, but a set of codes may.
    downward = condition.codes == NONE and not domain.flat and condition.high < domain.point
    price.direction = 2 * condition.feature + downward


@compiled
def best_action(
    domain: Record, variable: Record, problem: Problem, low: float, high: float, codes: int
) -> float:
    """The best action from `low` to `high`, and in the set `codes` if there is one. NaN if there is none."""
    lowest_up, highest_down = max(low, domain.above), min(high, domain.below)
    if variable.holds_code:  # to set the code again is no action
        lowest_up = step_above(lowest_up, variable) if lowest_up == domain.settled else lowest_up
        highest_down = step_below(highest_down, variable) if highest_down == domain.settled else highest_down
    if _further_is_better(domain, variable):
        up = _first_choice(domain, variable, problem, high, lowest_up, codes) if lowest_up <= high else nan
        down = (
            _first_choice(domain, variable, problem, low, highest_down, codes) if low <= highest_down else nan
        )
    else:
        up = _first_choice(domain, variable, problem, lowest_up, high, codes) if lowest_up <= high else nan
        down = (
            _first_choice(domain, variable, problem, highest_down, low, codes) if low <= highest_down else nan
        )
    if isnan(up) or isnan(down):
        return down if isnan(up) else up

    for_up, for_down = least_price(domain, variable, up), least_price(domain, variable, down)
    if not differ(for_up, for_down):
        for_up, for_down = (
            price_at(domain, variable, variable.tie, up),
            price_at(domain, variable, variable.tie, down),
        )
    if not differ(for_up, for_down):
        for_up, for_down = preference(domain, variable, up), preference(domain, variable, down)
    return up if for_up <= for_down else down


@compiled
def least_price(domain: Record, variable: Record, action: float) -> float:
    """A lower bound on the action's rank, wherever in the box it starts from."""
    if isnan(action):
        return inf
    if domain.flat:
        length = 1.0
    elif _further_is_better(domain, variable):
        length = max(action - domain.settled_low, domain.settled_high - action) / variable.width
    else:
        length = max(action - domain.settled_high, domain.settled_low - action, 0.0) / variable.width
    return _priced(variable.rank, length)


@compiled
def price_at(domain: Record, variable: Record, rates: Record, action: float) -> float:
    """The action's price from where it starts at the point."""
    return _priced(rates, 1.0 if domain.flat else abs(action - domain.settled) / variable.width)


@compiled
def preference(domain: Record, variable: Record, action: float) -> float:
    start, rates = variable.usual if domain.flat else domain.settled, variable.preference
    return _priced(rates, abs(action - start) / variable.width) + rates.downward * (action < start)


@compiled
def _priced(rates: Record, length: float) -> float:
    return rates.fixed + (rates.linear + rates.square * length) * length


@compiled
def _further_is_better(domain: Record, variable: Record) -> bool:
    return variable.rank.linear + variable.rank.square < 0 and not domain.flat


@compiled
def _first_choice(
    domain: Record, variable: Record, problem: Problem, start: float, end: float, codes: int
) -> float:
    """The first value that an action may set, on the way from `start` to `end`."""
    if variable.choices == NONE:
        return start
    stride = 1 if start <= end else -1
    for code in range(int(start), int(end) + stride, stride):
        is_action = code != domain.settled or not is_settled(domain)
        in_set = codes == NONE or has_code(problem.forest.code_sets, codes, code)
        if is_action and in_set and problem.actions.choices[variable.choices + code]:
            return float(code)
    return nan
