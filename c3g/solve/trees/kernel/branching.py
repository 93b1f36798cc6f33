"""How a box is split in two. Each function returns whether it has found a split, and notes it in the box."""

from __future__ import annotations

from math import inf, isnan

import numpy as np

from c3g.solve.trees.kernel.bounds import FREE, clause_values, step_at
from c3g.solve.trees.kernel.compilation import as_index, compiled
from c3g.solve.trees.kernel.decimals import step_above, step_below
from c3g.solve.trees.kernel.domains import end_at_least, end_at_most, forbid_actions, is_settled
from c3g.solve.trees.kernel.leaves import price_of
from c3g.solve.trees.kernel.records import (
    ACT_OR_STAY,
    AT_OR_ABOVE,
    AT_OR_BELOW,
    BUCKETS,
    CURVES,
    ENDS_ABOVE,
    ENDS_BELOW,
    NONE,
    SOFTMIN,
    STAY_OR_ACT,
    Problem,
    Record,
    Workspace,
)

# For a feature that only its causes can move, they are split down to this depth. Further down that would
# creep along the edge of the condition, so the feature's own values are split.
CAUSES_FIRST = 16


@compiled
def restrict(domain: Record, variable: Record, branch: int, value: float, is_first: bool) -> None:
    """Narrows the domain to one child's options. Beside a threshold, only the second child may stay."""
    if branch in (STAY_OR_ACT, ACT_OR_STAY):
        if is_first == (branch == STAY_OR_ACT):
            forbid_actions(domain)
        else:
            domain.may_stay = False
    elif branch in (ENDS_ABOVE, ENDS_BELOW):
        edge = value if is_first else np.nextafter(value, -inf if branch == ENDS_ABOVE else inf)
        if is_first == (branch == ENDS_ABOVE):
            end_at_least(domain, variable, edge)
        else:
            end_at_most(domain, variable, edge)
    elif is_first:
        domain.may_stay = False
        if branch == AT_OR_ABOVE:
            domain.low = max(domain.low, value)
        else:
            domain.high = min(domain.high, value)
    elif branch == AT_OR_ABOVE:
        domain.high = min(domain.high, step_below(value, variable))
    else:
        domain.low = max(domain.low, step_above(value, variable))


@compiled
def breaks_limits(problem: Problem, domains: np.ndarray) -> bool:
    """Whether the point has too many actions, or none where it must act."""
    for counted in problem.actions.limits:
        count = 0
        for feature in range(len(domains)):
            count += counted[feature] * domains[feature].acts
        if count > counted[-1]:
            return True
    for domain in domains:
        if domain.acts:
            return False
    return problem.actions.must_act


@compiled
def split_for_limits(box: Record, domains: np.ndarray) -> bool:
    """Decides whether to act on a feature where that is still open, the most rewarding first."""
    box.branch, box.feature, least = ACT_OR_STAY, NONE, inf
    for feature in range(len(domains)):
        domain = domains[feature]
        is_first = domain.floor < least or (domain.floor == least and domain.acts)
        if domain.may_stay and domain.low <= domain.high and is_first:
            box.feature, least = feature, domain.floor
    return box.feature != NONE


@compiled
def split_for_scores(
    problem: Problem, space: Workspace, box: Record, domains: np.ndarray, slack: float
) -> bool:
    """Makes, or rules out, the move that promises most for the clause that is nearest to failing."""
    number = _weakest_sum(problem, space)
    place = NONE if number == NONE else _typical_item(space, number, slack)
    if place == NONE:  # the model has refused the point's leaves, so any other leaf is news
        for other in range(box.first_live, box.end_live):
            if space.live[other].direction != NONE and space.live[other].reduced_cost < slack:
                place = other
                break
    if place == NONE:
        return False
    return _split_at_condition(problem, space, box, domains, as_index(space.live[place].dearest))


@compiled
def _split_at_condition(
    problem: Problem, space: Workspace, box: Record, domains: np.ndarray, number: int
) -> bool:
    """False if the causes of its feature must be decided first. Its mechanism is then the culprit."""
    price, condition = price_of(problem, space, domains, number), problem.forest.conditions[number]
    box.feature, domain, action = price.feature, domains[price.feature], price.action
    variable = problem.actions.variables[box.feature]
    has_multiplier = domain.is_relaxed and space.duals[price.direction].multiplier > 0
    if has_multiplier and (domain.low <= domain.high or space.state[0].depth >= CAUSES_FIRST):
        box.branch = ENDS_BELOW if price.direction & 1 else ENDS_ABOVE
        box.value = condition.high if price.direction & 1 else condition.low
    elif not isnan(action) and not (domain.flat and domain.may_stay and not domain.acts):
        box.branch, box.value = AT_OR_ABOVE if action > domain.point else AT_OR_BELOW, action
    elif not isnan(action):
        box.branch = ACT_OR_STAY
    elif domain.acts or is_settled(domain):
        box.branch = STAY_OR_ACT
    else:  # effects could carry the feature there
        box.culprit = variable.mechanism
        return False
    return True


@compiled
def _weakest_sum(problem: Problem, space: Workspace) -> int:
    """Of the clauses that the point does not surely meet, the one with least room; and its deciding sum."""
    chosen, least_room = NONE, inf
    for clause in problem.goal.clauses:
        at_point, _, upper = clause_values(problem.goal, clause, space.bounds)
        if at_point >= clause.sufficient or upper - clause.necessary >= least_room:
            continue
        best = -inf
        for number in range(clause.first_sum, clause.end_sum):
            bound = space.bounds[number]
            merit = -bound.at_point if clause.combine == SOFTMIN else bound.upper
            if clause.combine == CURVES:  # the member whose bound is furthest above the point
                steps, total = problem.goal.steps, problem.goal.sums[number]
                merit = step_at(steps, total, bound.upper).most - step_at(steps, total, bound.at_point).most
            if bound.direction != NONE and merit > best:
                chosen, least_room, best = number, upper - clause.necessary, merit
    return chosen


@compiled
def _typical_item(space: Workspace, number: int, slack: float) -> int:
    """Among the leaves that the sum's best move gains: the cheapest at or above their mean price, by gain."""
    bound, items = space.bounds[number], space.items[: space.state[0].items]
    most = 0.0 if bound.bucket == FREE else (bound.bucket + 1) * slack / BUCKETS
    gains = weighted = 0.0
    for item in items:
        live = space.live[item.live]
        if item.sum == number and live.direction == bound.direction and live.dearest_cost <= most:
            gains, weighted = gains + item.gain, weighted + item.gain * live.dearest_cost
    chosen, least = NONE, inf
    for item in items:
        live = space.live[item.live]
        on_the_way = item.sum == number and live.direction == bound.direction
        if on_the_way and weighted / gains * (1 - 1e-9) <= live.dearest_cost < least:
            chosen, least = item.live, live.dearest_cost
    return chosen
