"""The leaves that a box can still reach within the slack, and what each of them would cost."""

from __future__ import annotations

from math import inf

import numpy as np

from c3g.solve.trees.kernel.compilation import as_index, compiled
from c3g.solve.trees.kernel.domains import price_condition
from c3g.solve.trees.kernel.records import NONE, Problem, Record, Workspace
from c3g.solve.trees.kernel.relaxation import relax_price

NODE_WORK, PRICE_WORK = 6, 10  # to visit a node and to price a condition, where a live leaf counts as 1


@compiled
def price_of(problem: Problem, space: Workspace, domains: np.ndarray, number: int) -> Record:
    """A condition's price, which is worked out once for each version of its feature's domain."""
    price = space.prices[number]
    if price.version != domains[price.feature].version:
        condition = problem.forest.conditions[number]
        variable = problem.actions.variables[condition.feature]
        domain = domains[condition.feature]
        price_condition(price, condition, domain, variable, problem)
        if domain.is_relaxed and price.direction != NONE and price.reduced_cost < inf:
            relax_price(problem, space, price, condition, domain)
        space.state[0].work += PRICE_WORK
    return price


@compiled
def is_inexact(problem: Problem, term: Record, leaf: int) -> bool:
    """Whether the model may round when it adds this leaf. Whole and half votes add up exactly."""
    for value in problem.forest.values[leaf]:
        if term.vote == 0 or not (value == 0 or value == term.vote or value == term.vote / 2):
            return True
    return False


@compiled
def collect(problem: Problem, space: Workspace, slack: float) -> bool:
    """Lists the root box's live leaves, by term and the most valuable first. False if there is no room.

    Each tree's least value goes into its sum's constant, and only the leaves that give more are listed.
    """
    box, goal = space.boxes[0], problem.goal
    box.first_live = box.end_live = space.state[0].conditions = 0
    for number in range(len(goal.sums)):
        total, bound = goal.sums[number], space.bounds[number]
        bound.constant = total.constant
        for term in range(total.first_term, total.end_term):
            first = box.end_live
            if not _collect_tree(problem, space, number, term, slack):
                return False
            least = inf
            for leaf in space.leaves[first : box.end_live]:
                least = min(least, leaf.value)
            if least == inf:
                bound.constant = -inf
                continue
            bound.constant += least
            box.end_live = _keep_gains(problem, space, first, box.end_live, least)
            if box.end_live == NONE:
                return False
            _sort_by_value(space.leaves, first, box.end_live)
    for leaf in range(box.end_live):
        _assess(problem, space, space.domains[0], leaf, space.live[leaf])
    return True


@compiled
def narrow(problem: Problem, space: Workspace, depth: int, slack: float) -> None:
    """Copies to the box at `depth` those of its parent's live leaves that it can still reach."""
    box, parent, domains = space.boxes[depth], space.boxes[depth - 1], space.domains[depth]
    changed = np.uint64(0)
    for feature in range(len(domains)):
        if domains[feature].version != space.domains[depth - 1, feature].version:
            changed |= _bit(feature)

    end = box.first_live = parent.end_live
    for place in range(parent.first_live, parent.end_live):
        leaf = space.live[place].leaf
        if space.leaves[leaf].features & changed:
            _assess(problem, space, domains, as_index(leaf), space.live[end])
        else:
            space.live[end] = space.live[place]
        end += (space.live[end].reduced_cost < slack) & (space.live[end].added_actions <= box.spare_actions)
    box.end_live = end
    space.state[0].work += parent.end_live - parent.first_live


@compiled
def _assess(problem: Problem, space: Workspace, domains: np.ndarray, leaf: int, live: Record) -> None:
    reduced_cost, added_actions = 0.0, 0
    dearest_cost, dearest, direction = -1.0, NONE, NONE
    for place in range(space.leaves[leaf].first, space.leaves[leaf].end):
        condition = space.leaf_conditions[place]
        price = price_of(problem, space, domains, condition)
        reduced_cost += price.reduced_cost
        added_actions += price.adds_action
        if price.direction != NONE and price.reduced_cost > dearest_cost:
            dearest_cost, dearest, direction = price.reduced_cost, condition, price.direction
    space.state[0].work += space.leaves[leaf].end - space.leaves[leaf].first
    live.leaf, live.reduced_cost, live.added_actions = leaf, reduced_cost, added_actions
    live.dearest_cost, live.dearest, live.direction = dearest_cost, dearest, direction


@compiled
def _collect_tree(problem: Problem, space: Workspace, score_sum: int, term: int, slack: float) -> bool:
    """Walks one tree depth first, and turns back wherever the path costs more than the slack."""
    nodes, path, domains = problem.forest.nodes, space.path, space.domains[0]
    path[0].node, path[0].reduced_cost, path[0].added_actions = problem.goal.terms[term].root, 0.0, 0
    size = 1
    while size:
        size -= 1
        parent, reduced_cost, added_actions = (
            path[size].node,
            path[size].reduced_cost,
            path[size].added_actions,
        )
        space.state[0].work += NODE_WORK
        if nodes[parent].yes == NONE:
            if not _add_leaf(problem, space, score_sum, term, parent):
                return False
            continue

        # A child's condition takes in the previous one on the same feature.
        children = as_index(nodes[parent].no), as_index(nodes[parent].yes)
        previous = as_index(nodes[children[0]].previous)
        if previous != NONE:
            reduced_cost -= space.prices[previous].reduced_cost
            added_actions -= space.prices[previous].adds_action
        before = size
        for child in children:
            price = price_of(problem, space, domains, as_index(nodes[child].condition))
            step = path[size]
            step.node, step.reduced_cost = child, reduced_cost + price.reduced_cost
            step.added_actions = added_actions + price.adds_action
            size += step.reduced_cost < slack and step.added_actions <= space.boxes[0].spare_actions
        for child in children:
            space.contested[child] = size == before + 2
    return True


@compiled
def _add_leaf(problem: Problem, space: Workspace, score_sum: int, term: int, node: int) -> bool:
    box = space.boxes[0]
    if box.end_live + 1 >= len(space.leaves):
        return False
    leaf = space.leaves[box.end_live]
    leaf.term, leaf.node, leaf.value = term, node, 0.0
    for output in range(problem.forest.values.shape[1]):
        leaf.value += problem.goal.weights[score_sum, output] * problem.forest.values[node, output]
    tie_margin = problem.goal.sums[score_sum].tie_margin
    if tie_margin and is_inexact(problem, problem.goal.terms[term], node):
        leaf.value += tie_margin
    box.end_live += 1
    return True


@compiled
def _keep_gains(problem: Problem, space: Workspace, first: int, end: int, least: float) -> int:
    """Keeps the leaves that give more than `least`, and returns where they end; NONE if there is no room.

    Each gets one condition for each feature. A condition that nothing contests is left out.
    """
    nodes, state, kept = problem.forest.nodes, space.state[0], first
    for place in range(first, end):
        if space.leaves[place].value == least:
            continue
        if state.conditions + len(space.row) > len(space.leaf_conditions):
            return NONE
        space.leaves[kept] = space.leaves[place]
        leaf, kept = space.leaves[kept], kept + 1
        leaf.value, leaf.first, leaf.features = leaf.value - least, state.conditions, 0
        state.work, state.stamp = state.work + NODE_WORK, state.stamp + 1
        node = leaf.node
        while nodes[node].parent != NONE:
            condition = nodes[node].condition
            feature = as_index(space.prices[condition].feature)
            if space.contested[node] and space.listed_for[feature] != state.stamp:
                space.listed_for[feature], space.leaf_conditions[state.conditions] = state.stamp, condition
                leaf.features |= _bit(feature)
                state.conditions += 1
            node = nodes[node].parent
        leaf.end = state.conditions
    return kept


@compiled
def _sort_by_value(leaves: np.ndarray, first: int, end: int) -> None:
    """Shell sort, which needs no memory of its own. The last record of `leaves` is scratch space."""
    gap = (end - first) // 2
    while gap:
        for place in range(first + gap, end):
            leaves[-1] = leaves[place]
            hole = place
            while hole - gap >= first and leaves[hole - gap].value < leaves[-1].value:
                leaves[hole] = leaves[hole - gap]
                hole -= gap
            leaves[hole] = leaves[-1]
        gap = 1 if gap == 2 else gap * 5 // 11


@compiled
def _bit(feature: int) -> np.uint64:
    return np.uint64(1) << np.uint64(feature & 63)
