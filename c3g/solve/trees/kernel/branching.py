"""How a box is split in two. Each function returns whether it has found a split, and notes it in the box."""

from __future__ import annotations

from math import inf, isnan, nan

import numpy as np

from c3g.solve.trees.kernel.bounds import FREE, clause_values
from c3g.solve.trees.kernel.compilation import as_index, compiled
from c3g.solve.trees.kernel.decimals import round_down, round_up, step_above, step_below
from c3g.solve.trees.kernel.domains import forbid_actions, is_settled
from c3g.solve.trees.kernel.formulas import signed_ends
from c3g.solve.trees.kernel.leaves import price_of
from c3g.solve.trees.kernel.records import (
    ACT_OR_STAY,
    AT_OR_ABOVE,
    AT_OR_BELOW,
    BUCKETS,
    CHANGED,
    COMPARE,
    MISSING,
    NONE,
    RELATION,
    SOFTMIN,
    STAY_OR_ACT,
    TRUE,
    UNDECIDED,
    WAS,
    Problem,
    Record,
    Workspace,
)


@compiled
def restrict(domain: Record, variable: Record, branch: int, value: float, is_first: bool) -> None:
    """Narrows the domain to one child's options. Beside a threshold, only the second child may stay."""
    if branch in (STAY_OR_ACT, ACT_OR_STAY):
        if is_first == (branch == STAY_OR_ACT):
            forbid_actions(domain)
        else:
            domain.may_stay = False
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
        if domain.may_stay and domain.low <= domain.high and domain.floor < least:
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

    price = price_of(problem, space, domains, as_index(space.live[place].dearest))
    box.feature, domain, action = price.feature, domains[price.feature], price.action
    if not isnan(action) and not (domain.flat and domain.may_stay and not domain.acts):
        box.branch, box.value = AT_OR_ABOVE if action > domain.point else AT_OR_BELOW, action
    elif not isnan(action):
        box.branch = ACT_OR_STAY
    elif domain.acts or is_settled(domain):
        box.branch = STAY_OR_ACT
    else:  # effects could carry the feature there, so it is their causes that must be decided
        return split_for_rules(problem, space, box, domains, problem.actions.variables[box.feature].mechanism)
    return True


@compiled
def split_for_rules(
    problem: Problem, space: Workspace, box: Record, domains: np.ndarray, culprit: int
) -> bool:
    """Decides a test on a feature that bears on the rule; failing that, halves the widest such feature."""
    rules, variables, support = problem.rules, problem.actions.variables, problem.rules.support[culprit]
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
            if _split_at_ends(box, test.feature, domain, variables[test.feature], low, high):
                return True
        elif test.kind == RELATION and _split_relation(problem, space, box, domains, number, support):
            return True

    box.feature, widest = NONE, 0.0
    for feature in range(len(domains)):
        width = _width(domains[feature], variables[feature]) if support[feature] else 0.0
        if width > widest:
            box.feature, widest = feature, width
    if box.feature != NONE:
        _halve(box, domains[box.feature], variables[box.feature])
    return box.feature != NONE


@compiled
def _weakest_sum(problem: Problem, space: Workspace) -> int:
    """Of the clauses that the point does not surely meet, the one with least room; and its deciding sum."""
    chosen, least_room = NONE, inf
    for clause in problem.goal.clauses:
        at_point, upper = clause_values(clause, space.bounds)
        if at_point >= clause.sufficient or upper - clause.necessary >= least_room:
            continue
        best = -inf
        for number in range(clause.first_sum, clause.end_sum):
            bound = space.bounds[number]
            merit = -bound.at_point if clause.combine == SOFTMIN else bound.upper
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


@compiled
def _split_relation(
    problem: Problem, space: Workspace, box: Record, domains: np.ndarray, number: int, support: np.ndarray
) -> bool:
    """Splits where the relation would turn if one of its features moved alone."""
    test = problem.rules.formulas[number]
    expression = problem.rules.expressions[test.expression]
    total = signed_ends(problem.rules, space, expression)[0]
    for addend in problem.rules.addends[expression.first : expression.end]:
        domain, variable = domains[addend.feature], problem.actions.variables[addend.feature]
        if addend.reading == WAS or not support[addend.feature] or isnan(domain.point):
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
