"""What an action costs: `solve/objective.py`, from a start that is known or that lies in an interval."""

from __future__ import annotations

from math import inf, isnan, sqrt

import numpy as np

from c3g.solve.trees.kernel.compilation import as_index, compiled
from c3g.solve.trees.kernel.records import Record

VALUE, SHARE = range(2)  # the columns of `ActionTables.knots`


@compiled
def rank_rates(variable: Record, downward: bool) -> Record:
    return variable.rank_down if downward else variable.rank_up


@compiled
def further_is_better(rates: Record) -> bool:
    return rates.linear + rates.square + rates.percentile < 0


@compiled
def is_rewarded(variable: Record) -> bool:
    """Whether some action may lower the rank."""
    up, down = variable.rank_up, variable.rank_down
    return min(up.fixed, down.fixed) < 0 or further_is_better(up) or further_is_better(down)


@compiled
def least_price(domain: Record, variable: Record, knots: np.ndarray, action: float) -> float:
    """A lower bound on the action's rank, wherever in the box it starts from."""
    if isnan(action):
        return inf
    low, high, least = domain.settled_low, domain.settled_high, inf
    if domain.flat:
        return _flat_price(variable.rank_up)
    if action >= low:
        start = low if further_is_better(variable.rank_up) else min(action, high)
        least = _price(variable.rank_up, variable, knots, start, action)
    if action <= high:
        start = high if further_is_better(variable.rank_down) else max(action, low)
        least = min(least, _price(variable.rank_down, variable, knots, action, start))
    return least


@compiled
def rank_at(domain: Record, variable: Record, knots: np.ndarray, action: float) -> float:
    """The action's rank from where it starts at the point."""
    if domain.flat:
        return _flat_price(variable.rank_up)
    low, high = min(action, domain.settled), max(action, domain.settled)
    return _price(rank_rates(variable, action < domain.settled), variable, knots, low, high)


@compiled
def tie_at(domain: Record, variable: Record, action: float) -> float:
    return _by_length(variable.tie, 1.0 if domain.flat else abs(action - domain.settled) / variable.width)


@compiled
def preference(domain: Record, variable: Record, action: float) -> float:
    start, rates = variable.usual if domain.flat else domain.settled, variable.preference
    return _by_length(rates, abs(action - start) / variable.width) + rates.downward * (action < start)


@compiled
def furthest(domain: Record, variable: Record, knots: np.ndarray, sign: float, most: float) -> float:
    """No action that goes beyond this value has a price of `most` or less."""
    rates = rank_rates(variable, sign < 0)
    start = domain.settled_low if sign < 0 else domain.settled_high
    room = max(most - rates.fixed, 0.0) * (1 + 1e-9)
    length = inf
    if rates.linear > 0:
        length = room / rates.linear * variable.width
    if rates.square > 0:
        length = min(length, sqrt(room / rates.square) * variable.width)
    if rates.percentile > 0:
        share = _percentile(variable, knots, start) + sign * (room / rates.percentile + 1e-12)
        length = min(length, sign * (_interpolated(variable, knots, as_index(SHARE), share) - start))
    return np.nextafter(start + sign * length, sign * inf)


@compiled
def least_of_any(domain: Record, variable: Record) -> float:
    """A lower bound on the price of every action, where none is rewarded."""
    up, down = variable.rank_up, variable.rank_down
    return _flat_price(up) if domain.flat else min(up.fixed, down.fixed)


@compiled
def least_marginal_price(
    rates: Record, variable: Record, knots: np.ndarray, low: float, high: float
) -> float:
    """The least that each unit of a move adds, between these values."""
    if rates.percentile == 0:
        return rates.linear / variable.width
    own = knots[variable.first_knot : variable.end_knot]
    density = 1 / variable.width if low < own[0, VALUE] or high > own[-1, VALUE] else inf
    first, last = _knot_before(own, as_index(VALUE), low), _knot_before(own, as_index(VALUE), high)
    for knot in range(first, min(last + 1, len(own) - 1)):
        share, length = own[knot + 1, SHARE] - own[knot, SHARE], own[knot + 1, VALUE] - own[knot, VALUE]
        density = min(density, share / length)
    return rates.linear / variable.width + rates.percentile * (density if density < inf else 0.0)


@compiled
def _flat_price(rates: Record) -> float:
    return _by_length(rates, 1.0) + rates.percentile


@compiled
def _price(rates: Record, variable: Record, knots: np.ndarray, low: float, high: float) -> float:
    price = _by_length(rates, (high - low) / variable.width)
    if rates.percentile != 0:
        price += rates.percentile * (_percentile(variable, knots, high) - _percentile(variable, knots, low))
    return price


@compiled
def _percentile(variable: Record, knots: np.ndarray, value: float) -> float:
    return _interpolated(variable, knots, as_index(VALUE), value)


@compiled
def _by_length(rates: Record, length: float) -> float:
    return rates.fixed + (rates.linear + rates.square * length) * length


@compiled
def _interpolated(variable: Record, knots: np.ndarray, column: int, at: float) -> float:
    """`Feature.percentile` from the column VALUE, and its inverse from the column SHARE."""
    own = knots[variable.first_knot : variable.end_knot]
    knot, other = _knot_before(own, column, at), 1 - column
    if at < own[0, column] or knot == len(own) - 1:
        slope = variable.width if column == SHARE else 1 / variable.width
    else:
        slope = (own[knot + 1, other] - own[knot, other]) / (own[knot + 1, column] - own[knot, column])
    return own[knot, other] + slope * (at - own[knot, column])


@compiled
def _knot_before(own: np.ndarray, column: int, at: float) -> int:
    """The last that is not beyond `at`; or else the first."""
    first, end = 0, len(own)
    while end - first > 1:
        middle = (first + end) // 2
        first, end = (middle, end) if own[middle, column] <= at else (first, middle)
    return first
