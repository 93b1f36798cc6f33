"""Upper bounds on the score sums within a box.

No tree can give more than its best live leaf. That bound lets every tree spend the whole slack, so a knapsack
bound shares the slack out: the gain of each better leaf is credited to the dearest move that the leaf needs,
and each feature may make one move. On hard rows this cuts the search a hundredfold.
"""

from __future__ import annotations

from math import exp, inf, log

import numpy as np

from c3g.solve.trees.kernel.compilation import compiled
from c3g.solve.trees.kernel.records import (
    BUCKETS,
    CURVES,
    MAX,
    NONE,
    SOFTMAX,
    Goal,
    Problem,
    Record,
    Workspace,
)

FREE = BUCKETS  # the column of `gains` for leaves that cost nothing more, but that the point misses
# Branching prefers the move with the most gain for this power of its price.
PRICE_DISCOUNT = ((np.arange(BUCKETS + 1) % BUCKETS + 4) / BUCKETS) ** -0.75


@compiled
def bound_scores(problem: Problem, space: Workspace, box: Record, slack: float) -> float:
    """Fills in `Workspace.bounds`. Returns a bound on the margin, as soon as that is negative."""
    space.state[0].items = 0
    place, margin = box.first_live, inf
    for clause in problem.goal.clauses:
        for number in range(clause.first_sum, clause.end_sum):
            place = _bound_sum(problem, space, number, place, box.end_live, slack)
        margin = min(margin, clause_values(problem.goal, clause, space.bounds)[2] - clause.necessary)
        if margin < 0:
            break
    return margin


@compiled
def clause_values(goal: Goal, clause: Record, bounds: np.ndarray) -> tuple[float, float, float]:
    """The least and the most that the clause's value can be at the point, and the most over the box."""
    if clause.combine == CURVES:
        least = most = upper = 0.0
        for number in range(clause.first_sum, clause.end_sum):
            step = step_at(goal.steps, goal.sums[number], bounds[number].at_point)
            least, most = least + step.least, most + step.most
            upper += step_at(goal.steps, goal.sums[number], bounds[number].upper).most
        return least, most, upper
    sign = 1.0 if clause.combine in (MAX, SOFTMAX) else -1.0
    at_point = upper = -inf
    for bound in bounds[clause.first_sum : clause.end_sum]:
        at_point = _combined(at_point, sign * bound.at_point, clause.combine)
        upper = _combined(upper, sign * bound.upper, clause.combine)
    return sign * at_point, sign * at_point, sign * upper


@compiled
def step_at(steps: np.ndarray, total: Record, value: float) -> Record:
    """The step of the sum's curve that holds this value, by bisection."""
    low, high = total.first_step, total.end_step - 1
    while low < high:
        middle = (low + high) // 2
        if steps[middle].end < value:
            low = middle + 1
        else:
            high = middle
    return steps[low]


@compiled
def _combined(first: float, second: float, combine: int) -> float:
    greater, lesser = max(first, second), min(first, second)
    if combine == MAX or abs(greater) == inf:
        return greater
    return greater + log(1 + exp(lesser - greater))


@compiled
def _bound_sum(problem: Problem, space: Workspace, number: int, place: int, end: int, slack: float) -> int:
    """Reads the sum's live leaves from `place` on, and returns where they end."""
    live, leaves, bound = space.live, space.leaves, space.bounds[number]
    at_best = at_free = at_point = bound.constant
    while place < end and leaves[live[place].leaf].term < problem.goal.sums[number].end_term:
        # The tree's gain at its best leaf in reach, at its best that costs nothing more, and at the point.
        term, first, free = leaves[live[place].leaf].term, place, NONE
        best_gain = free_gain = own_gain = 0.0
        while place < end and leaves[live[place].leaf].term == term:
            gain = leaves[live[place].leaf].value
            if best_gain == 0 and live[place].reduced_cost < slack:
                best_gain = gain
            if free == NONE and live[place].reduced_cost == 0:
                free, free_gain = place, gain
            if live[place].direction == NONE:
                own_gain = gain
            place += 1

        at_best, at_free, at_point = at_best + best_gain, at_free + free_gain, at_point + own_gain
        if best_gain > free_gain:
            _credit_gains(space, number, first, place, free_gain, slack)
        if free_gain > own_gain:
            _add_item(space, number, free, free_gain - own_gain)
            space.gains[live[free].direction, FREE] += free_gain - own_gain

    bound.at_point, bound.upper = at_point, min(at_best, at_free + _solve_knapsack(space, bound))
    return place


@compiled
def _credit_gains(space: Workspace, number: int, first: int, end: int, base: float, slack: float) -> None:
    """One tree's leaves that give more than `base`. A move gains only the best of those that it pays for."""
    state = space.state[0]
    state.stamp += 1
    buckets_per_price = BUCKETS / slack
    for place in range(first, end):
        live = space.live[place]
        gain = space.leaves[live.leaf].value - base
        if gain <= 0:
            return
        if live.reduced_cost >= slack:
            continue
        direction = space.directions[live.direction]
        bucket = min(int(live.dearest_cost * buckets_per_price), BUCKETS - 1)
        if direction.tree == state.stamp:
            if bucket >= direction.bucket:
                continue
            space.gains[live.direction, direction.bucket] -= gain
        space.gains[live.direction, bucket] += gain
        direction.tree, direction.bucket = state.stamp, bucket
        _add_item(space, number, place, gain)


@compiled
def _add_item(space: Workspace, number: int, place: int, gain: float) -> None:
    state = space.state[0]
    item = space.items[state.items]
    item.live, item.gain, item.sum = place, gain, number
    space.directions[space.live[place].direction].used = True
    state.items += 1


@compiled
def _solve_knapsack(space: Workspace, bound: Record) -> float:
    """The most that one move of each feature can gain within the slack, by dynamic programming.

    Prices are rounded down to buckets. Notes the most promising move in `bound`, and clears the gains.
    """
    best, without = space.knapsack[0], space.knapsack[1]
    for spent in range(BUCKETS):
        best[spent] = 0.0
    bound.direction, most_promise, last_feature = NONE, 0.0, NONE
    for direction in range(len(space.directions)):
        if not space.directions[direction].used:
            continue
        space.directions[direction].used = False
        space.state[0].work += BUCKETS // 4
        if direction // 2 != last_feature:
            last_feature = direction // 2
            for spent in range(BUCKETS):
                without[spent] = best[spent]

        gains, gain = space.gains[direction], 0.0
        for bucket in range(BUCKETS + 1):
            if gains[bucket] == 0:
                continue
            gain = gains[FREE] if bucket == FREE else gain + gains[bucket]
            gains[bucket] = 0.0
            for spent in range(bucket, BUCKETS):
                best[spent] = max(best[spent], without[spent - bucket] + gain)
            if gain * PRICE_DISCOUNT[bucket] > most_promise:
                most_promise, bound.direction, bound.bucket = gain * PRICE_DISCOUNT[bucket], direction, bucket
    return best[BUCKETS - 1]
