"""Greedy steps toward the target, for rows whose answers are so few that a dive does not come upon one."""

from __future__ import annotations

import numpy as np

from c3g.solve.budget import Budget
from c3g.solve.query import Query
from c3g.solve.trees.kernel.records import Forest

MOST_VALUES = 24  # tried for one number in a step
MOST_STEPS = 40
TREE_WORK = 4e-8  # to walk one tree for one state


def greedy_actions(query: Query, forest: Forest, row: np.ndarray, budget: Budget) -> np.ndarray:
    """Changes one action at a time, for the most margin at the least cost. It may stall on the way."""
    positions, values = _moves(query, forest, row)
    actions = np.full(len(row), np.nan)
    for _ in range(MOST_STEPS):
        if budget.exhausted:
            break
        # The first candidate is the intervention as it stands.
        candidates = np.tile(actions, (len(values) + 1, 1))
        candidates[np.arange(1, len(candidates)), positions] = values
        done = query.apply(row, candidates)
        margins, allowed = _margins(query, done.after, budget), query.allows(done)
        answers = np.flatnonzero(allowed & (margins >= 0))
        if len(answers):
            best = query.best(done, answers)
            return np.where(done.direct[best], candidates[best], np.nan)

        gains = np.where(allowed, margins - (margins[0] if allowed[0] else margins.min() - 1), 0.0)
        if gains.max() <= 0:
            break
        # The price is padded, or tiny moves would take all the steps.
        prices = np.maximum(done.cost - done.cost[0], 0)
        actions = candidates[np.argmax(gains / (prices + 0.1 * prices.mean() + 1e-9))]
    return actions


def _margins(query: Query, states: np.ndarray, budget: Budget) -> np.ndarray:
    """By how much each state surely meets its weakest clause."""
    margins, misses = np.full(len(states), np.inf), np.zeros(len(states))
    for model, target in query.requirements:
        if model.is_ensemble:
            scores = model.scores(states)
            budget.spend(len(states) * len(model.forest.roots[0]) * TREE_WORK)
            for clause in model.clauses(target):
                margins = np.minimum(margins, clause.value(scores) - clause.sufficient)
        else:
            misses += ~model.reaches(states, target)
    return np.where(misses, np.minimum(margins, 0) - misses, margins)


def _moves(query: Query, forest: Forest, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each move's feature and value: no action, a category, or the near side of a threshold."""
    positions, values = [], []
    for position in query.relevant:
        feature, old = query.features[position], row[position]
        if not feature.actionable:
            continue
        own = np.array(feature.choices, dtype=float)
        if feature.categories is None:
            conditions = forest.conditions[forest.conditions["feature"] == position]
            above, below = conditions["low_step"], conditions["high_step"]
            own = np.unique(np.append(above[~(above <= old)], below[~(below >= old)]))
            own = own[np.isfinite(own)]
            own = own[:: len(own) // MOST_VALUES + 1]
        positions += [position] * (len(own) + 1)
        values += [np.nan, *own]
    return np.array(positions, dtype=int), np.array(values)
