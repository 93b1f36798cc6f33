"""Proposals from examples: the data's nearest accepted rows, and rules that imitate the model."""

from __future__ import annotations

import numpy as np

from c3g.solve.heuristic.trials import Trials

MOST_LEAVES = 24
MOST_IMITATED = 600  # trials, the nearest first


def nearest_rows(trials: Trials, accepted: np.ndarray, count: int) -> np.ndarray:
    """Actions that copy what they can from the accepted rows. What they cannot copy counts as distance."""
    levers, read = trials.levers, trials.problem.read
    copies = levers.snap(accepted)
    reached = np.where(levers.open, copies, levers.row)
    unordered = np.array([feature.unordered for feature in levers.causal.features])
    missed = np.where(unordered, reached != accepted, np.abs(reached - accepted) / levers.width)
    distance = levers.prices(copies, levers.row).sum(axis=1) + np.nansum(missed[:, read], axis=1)
    copies = copies[np.argsort(distance, kind="stable")[:count]]
    return np.where(copies == levers.row, np.nan, copies)


def imitating_rules(trials: Trials) -> np.ndarray:
    """Fits a tree to the trials so far. For each rule that accepts, does only what the rule asks.

    A wrong proposal becomes a trial, so the next tree does not repeat it.
    """
    from sklearn.tree import DecisionTreeClassifier

    levers, order = trials.levers, np.argsort(trials.all.cost, kind="stable")
    yes, no = order[trials.accepted[order]], order[~trials.accepted[order]]
    if not (len(yes) and len(no)):
        return levers.nothing(0)
    yes = yes[: MOST_IMITATED // 3]
    rows = np.concatenate([yes, no[:: -(-len(no) // (MOST_IMITATED - len(yes)))]])
    actions = trials.all.actions[rows]
    moves = np.nan_to_num((actions - levers.row) / levers.width)

    # A column for each graded feature's move, and for each other action of an accepted trial.
    tests = [(position, np.nan) for position in np.flatnonzero(levers.graded)]
    for position in np.flatnonzero(levers.open & ~levers.graded):
        tests += [(position, value) for value in np.unique(actions[: len(yes), position]) if value == value]
    if not tests:
        return levers.nothing(0)
    table = np.column_stack([moves[:, p] if levers.graded[p] else actions[:, p] == v for p, v in tests])
    learner = DecisionTreeClassifier(max_leaf_nodes=MOST_LEAVES, random_state=0)
    tree = learner.fit(table.astype(np.float32), trials.accepted[rows]).tree_

    proposals, paths = [], [(0, np.full(len(tests), -np.inf), np.full(len(tests), np.inf))]
    positions, values = map(np.array, zip(*tests, strict=True))
    while paths:
        node, above, below = paths.pop()
        if tree.children_left[node] >= 0:
            here, threshold = np.arange(len(tests)) == tree.feature[node], tree.threshold[node]
            paths.append((tree.children_left[node], above, np.where(here, threshold, below)))
            paths.append((tree.children_right[node], np.where(here, threshold, above), below))
        elif tree.value[node, 0, 1] >= 0.5:
            move = np.clip(0.0, above, below)
            needed, at = move != 0, positions[move != 0]
            for stretch in (1.0, 1.25):  # the tree's thresholds are only estimates
                past = (
                    stretch * move[needed] * levers.width[at] + np.sign(move[needed]) * levers.step[at] * 0.51
                )
                proposals.append(levers.nothing()[0])
                proposals[-1][at] = np.where(levers.graded[at], levers.row[at] + past, values[needed])
    return np.reshape(proposals, (-1, len(levers.row)))
