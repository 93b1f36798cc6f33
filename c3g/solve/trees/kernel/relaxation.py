"""A Lagrangian relaxation of the mechanisms, which gives each feature a price of its own again.

Intervals alone let a feature go for free wherever its causes might carry it, and let each cause spend the
whole slack. Here a feature pays a *multiplier* for each unit that it is carried from where the point leaves
it, and its causes get a *rebate* for each unit that they move, which is enough to pay for that. So no state
costs more than it really does, and the sum of each feature's least price is a lower bound.

Values are signed by their direction, so that moving further always means more.
"""

from __future__ import annotations

from math import inf

import numpy as np

from c3g.solve.trees.kernel.compilation import as_index, compiled
from c3g.solve.trees.kernel.domains import end_at_least, end_at_most, final_values, is_settled, staying_values
from c3g.solve.trees.kernel.effects import first_stop
from c3g.solve.trees.kernel.multipliers import choose_multipliers, marginal_price
from c3g.solve.trees.kernel.prices import is_rewarded, least_marginal_price, least_price, rank_rates
from c3g.solve.trees.kernel.records import NONE, Problem, Record, Workspace

NOISE = 1e-12  # of a value, by which rounding may carry it for free


@compiled
def relax(problem: Problem, space: Workspace, domains: np.ndarray) -> float:
    """Works out the multipliers and rebates. Returns what they add to the sum of the floors."""
    rules, state, edges = problem.rules, space.state[0], as_index(0)
    for direction in rules.directions:
        _open_dual(problem, space, domains[direction // 2], direction)
        edges = _list_edges(problem, space, domains[direction // 2], direction, edges)
    if edges:
        choose_multipliers(space, rules.directions)
    state.work += 4 * len(rules.directions)

    gain = 0.0
    for direction in rules.directions[::2]:
        feature = direction // 2
        domain, up, down = domains[feature], space.duals[direction], space.duals[direction + 1]
        was_relaxed = domain.is_relaxed
        domain.is_relaxed = up.multiplier + down.multiplier + up.rebate + down.rebate > 0
        if domain.is_relaxed or was_relaxed:
            state.stamp += 1
            domain.version = state.stamp
        if domain.is_relaxed:
            variable, knots, point = problem.actions.variables[feature], problem.actions.knots, domain.point
            up.floor = down.floor = min(
                _least(domain, variable, knots, space.duals, direction, point, point, inf),
                _least(domain, variable, knots, space.duals, direction + 1, -point, -point, inf),
            )
            gain += up.floor - domain.floor
    return gain


@compiled
def relax_price(problem: Problem, space: Workspace, price: Record, condition: Record, domain: Record) -> None:
    """For a condition that the point does not meet."""
    direction = as_index(price.direction)
    start, end = _signed(direction, condition.low, condition.high)
    first_step = _signed(direction, condition.low_step, condition.high_step)[0]
    variable, knots = problem.actions.variables[condition.feature], problem.actions.knots
    least = _least(domain, variable, knots, space.duals, direction, start, first_step, end)
    price.reduced_cost = max(least - space.duals[direction].floor, 0.0)


@compiled
def reach(space: Workspace, domain: Record, direction: int, slack: float) -> float:
    """How far the feature can go from the point, within the slack."""
    dual, point = space.duals[direction], _sign(direction) * domain.point
    net = marginal_price(dual) - dual.rebate
    if not (domain.is_relaxed and net > 1e-6 * dual.rebate):
        return dual.room
    if dual.is_carried:
        at_point = dual.multiplier * (point - dual.free)
    else:
        at_point = dual.multiplier * max(dual.end - dual.free, 0.0) + dual.own_price * (point - dual.end)
    size = abs(dual.floor) + slack + abs(at_point)
    return min(max((dual.floor + slack - at_point + 1e-9 * size) / net, 0.0), dual.room)


@compiled
def limit_reach(problem: Problem, space: Workspace, domains: np.ndarray, slack: float) -> None:
    """Reduced-cost fixing, by the relaxed prices."""
    for direction in problem.rules.directions:
        domain, variable = domains[direction // 2], problem.actions.variables[direction // 2]
        length = reach(space, domain, direction, slack)
        if not length < space.duals[direction].room:
            continue
        length += abs(domain.point) * NOISE
        if direction & 1:
            end_at_least(domain, variable, domain.point - length)
        else:
            end_at_most(domain, variable, domain.point + length)


@compiled
def _sign(direction: int) -> float:
    return -1.0 if direction & 1 else 1.0


@compiled
def _signed(direction: int, low: float, high: float) -> tuple[float, float]:
    return (-high, -low) if direction & 1 else (low, high)


@compiled
def _open_dual(problem: Problem, space: Workspace, domain: Record, direction: int) -> None:
    dual, variable = space.duals[direction], problem.actions.variables[direction // 2]
    low, high = final_values(domain)
    point, dual.old = _sign(direction) * domain.point, _sign(direction) * space.row[direction // 2]
    dual.room = _signed(direction, low, high)[1] - point
    dual.free = dual.end = _signed(direction, domain.settled_low, domain.settled_high)[1]
    dual.own_price = inf
    if domain.low <= domain.high:
        low, high = min(low, domain.settled_low), max(high, domain.settled_high)
        rates = rank_rates(variable, direction & 1 == 1)
        dual.own_price = least_marginal_price(rates, variable, problem.actions.knots, low, high)
    dual.is_carried, dual.is_linear = point < dual.end, not (domain.flat or is_rewarded(variable))
    dual.multiplier = dual.rebate = dual.shortfall = 0.0
    dual.first_edge = dual.end_edge = 0


@compiled
def _list_edges(problem: Problem, space: Workspace, domain: Record, direction: int, first: int) -> int:
    """Lists from `first` on the moves that carry the feature this way, and returns where they end.

    There are none if it cannot have a multiplier, or needs none.
    """
    dual, number = space.duals[direction], problem.actions.variables[direction // 2].mechanism
    if number == NONE or is_settled(domain) or not (dual.is_linear and space.tangents[number].is_known):
        return first
    mechanism, tangent, end = problem.rules.mechanisms[number], space.tangents[number], first
    for link in range(mechanism.first_link, mechanism.end_link):
        for against in range(2):
            cause = 2 * problem.rules.links[link] + ((direction & 1) ^ against)
            slope = space.slopes[link].against if against else space.slopes[link].along
            if slope > 0 and not space.duals[cause].room <= 0:
                if not space.duals[cause].is_linear:
                    return first
                space.edges[end].cause, space.edges[end].slope, end = cause, slope * (1 + NOISE), end + 1

    point, free = _sign(direction) * domain.point, _sign(direction) * domain.settled
    if tangent.rounding:
        free += _sign(direction) * tangent.remainder + tangent.rounding * (1 + 1e-8)
    dual.free = min(dual.end, free + (abs(free) + tangent.size) * NOISE)
    if point <= dual.free and min(dual.end, point + dual.room) <= dual.free:
        return first
    dual.first_edge, dual.end_edge, dual.shortfall = first, end, point - dual.free
    return end


@compiled
def _least(
    domain: Record,
    variable: Record,
    knots: np.ndarray,
    duals: np.ndarray,
    direction: int,
    start: float,
    first_step: float,
    end: float,
) -> float:
    """The least relaxed price of a value from `start` to `end`, which lie on one side of the point.

    An action can set none of them before `first_step`.
    """
    dual, back, point = duals[direction], duals[direction ^ 1], _sign(direction) * domain.point
    # Prices fall as far as this, and then rise, unless the rebate is more than the feature's own price.
    turn, least = dual.free if dual.multiplier >= dual.rebate else dual.end, inf

    low, high = _signed(direction, domain.low, domain.high)
    low, high = max(low, first_step), min(high, end)
    if low <= high:
        value = min(max(turn, low), high)
        least = least_price(domain, variable, knots, _sign(direction) * value)
        least += _surcharge(dual, back, point, value)
        least += min(dual.own_price - dual.rebate, 0.0) * (high - value)

    low, high = staying_values(domain)
    low, high = _signed(direction, low, high)
    if domain.may_stay and max(low, start) <= min(high, end):
        if start > low and variable.moves_in_steps:
            start = first_stop(start, dual.old, variable)
        least = min(least, _surcharge(dual, back, point, min(max(turn, low, start), high, end)))
    return least


@compiled
def _surcharge(dual: Record, back: Record, point: float, value: float) -> float:
    """What the feature pays for being carried toward this value, less its rebate."""
    carried = min(max(value, -back.end), dual.end)
    paid = dual.multiplier * max(carried - dual.free, 0.0) + back.multiplier * max(-carried - back.free, 0.0)
    return paid - dual.rebate * (value - point)
