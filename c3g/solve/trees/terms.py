"""What each leaf adds to the sums that a goal asks about."""

from __future__ import annotations

import numpy as np

from c3g.solve.trees.goal import Goal
from c3g.solve.trees.leaves import Leaves

MOST_POINTS = 2**15 - 2


class Terms:
    """A term is a leaf in one sum. A tree that counts in several sums is a separate `tree` in each.

    A sum is its `base` plus the `gain` of one term of each of its trees. The terms are in order of tree.
    """

    def __init__(self, leaves: Leaves, goal: Goal) -> None:
        self.goal = goal
        values = goal.weights @ leaves.value.T
        starts = np.flatnonzero(np.diff(leaves.tree, prepend=-1))
        least = np.minimum.reduceat(values, starts, axis=1)
        varies = np.maximum.reduceat(values, starts, axis=1) > least
        self.base = goal.weights @ goal.form.intercept + least.sum(axis=1)
        self.sum, self.leaf = np.nonzero(varies[:, leaves.tree])
        self.one_per_leaf = len(values) == 1 and bool(varies.all())
        self.gain = (values - least[:, leaves.tree])[self.sum, self.leaf]
        self.tree = (np.cumsum(varies).reshape(varies.shape) - 1)[self.sum, leaves.tree[self.leaf]]
        self.in_sum = np.arange(len(values))[:, None] == np.nonzero(varies)[0]  # (sums, trees)
        # Gains in 16 bits, rounded up so that a bound stays a bound.
        self.point = float(self.gain.max(initial=0.0)) / MOST_POINTS or 1.0
        self.points = np.ceil(self.gain / self.point).astype(np.int16)
