"""A layout of terms in which numpy finds each tree's greatest value quickly."""

from __future__ import annotations

import numpy as np

from c3g.solve.trees.terms import Terms


class Lanes:
    """Each tree's terms fill some lanes of equal depth, the last of them padded with repeats.

    A tree that has one term left is no longer laid out: its gain is part of `base`.
    """

    def __init__(self, terms: Terms, live: np.ndarray, base: np.ndarray) -> None:
        sizes = np.bincount(terms.tree[live], minlength=terms.in_sum.shape[1])
        alone = sizes[terms.tree[live]] == 1
        self.base = base + np.bincount(terms.sum[live[alone]], terms.gain[live[alone]], len(base))
        self.kept = (~alone).nonzero()[0]  # as places in `live`
        self.live = live[self.kept]
        trees = (sizes > 1).nonzero()[0]
        self.in_sum, sizes = terms.in_sum[:, trees].astype(float), sizes[trees]

        self.depth = max(2, round((len(self.live) / max(1, len(trees))) ** 0.6))
        counts, ends = -(-sizes // self.depth), sizes.cumsum()
        last_lane = counts.cumsum() - 1
        first_lane = last_lane + 1 - counts
        self.lanes = np.minimum(first_lane + np.arange(counts.max(initial=1))[:, None], last_lane)
        tree = np.arange(len(trees)).repeat(counts)  # of each lane
        self.tree = tree[None].repeat(self.depth, axis=0).ravel()  # of each slot
        tops = (ends - sizes - first_lane * self.depth)[tree] + np.arange(len(tree)) * self.depth
        self.place = np.minimum(tops + np.arange(self.depth)[:, None], ends[tree] - 1).ravel()  # of each slot
        self.slot = np.empty(len(self.live), int)  # one for each live term
        self.slot[self.place] = np.arange(len(self.place))
        self.term = self.live[self.place]
        self.leaf, self.points = terms.leaf[self.term], terms.points[self.term]

    def greatest(self, values: np.ndarray) -> np.ndarray:
        """From (nodes, slots) to (trees, nodes)."""
        by_lane = values.reshape(len(values), self.depth, len(self.tree) // self.depth).max(axis=1)
        return np.ascontiguousarray(by_lane.T).take(self.lanes, axis=0).max(axis=0)
