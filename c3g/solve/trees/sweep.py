"""What every change of a single group would give, all at once."""

from __future__ import annotations

import numpy as np

from c3g.solve.trees.options import EVERY
from c3g.solve.trees.space import Space


class Sweep:
    """A move sets one group to one option. The moves of all groups stand in a row, from `starts` on."""

    def __init__(self, space: Space) -> None:
        self.space, leaves, free = space, space.leaves, space.free
        sizes = np.array([len(options) for options in free])
        self.starts = sizes.cumsum() - sizes
        self.group = np.arange(len(free)).repeat(sizes)
        self.extra = np.concatenate([options.extra for options in free], axis=1)
        self._several = np.array([len(options.cells) > 1 for options in free]).repeat(sizes)

        self._read = [(g, position) for g, options in enumerate(free) for position in options.cells]
        none = np.zeros(0, int)
        self._moves = np.concatenate([none, *(options.owners for options in free)])
        self._moves += self.starts.repeat([len(options.owners) for options in free])
        self._spots = np.concatenate([none, *(options.spots for options in free)])
        lines = [(place, leaves.line[p]) for place, (_, p) in enumerate(self._read) if p in leaves.line]
        self._numbers, self._lines = np.array(lines, int).reshape(-1, 2).T
        place_of = {position: place for place, (_, position) in enumerate(self._read)}
        self._place = np.array([place_of.get(position, -1) for position in leaves.first], int)[leaves.owner]
        self._cheapest = np.full(leaves.spots, np.inf)
        np.minimum.at(self._cheapest, self._spots, self.extra[0, self._moves])

        self._choice = space.home
        misses = [miss for options in free for miss in options.misses_at_best]
        # Whether each feature's value is outside each leaf's box, and for how many features that is so.
        self._misses = np.array(misses, np.uint8).reshape(len(misses), len(leaves))
        kind = np.min_scalar_type(len(misses) + 2)
        self._count = self._misses.sum(axis=0, dtype=kind) + ~space.open * kind.type(2)

    @property
    def exact(self) -> np.ndarray:
        """The moves whose sums are exact. One that changes several features has their effects added up."""
        exact = ~self._several
        exact[self.starts + self._choice] = True
        return exact

    def after(self, choice: np.ndarray, move: int) -> np.ndarray:
        choice, group = choice.copy(), self.group[move]
        choice[group] = move - self.starts[group]
        return choice

    def around(self, choice: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (sums, moves) and the (uses, moves). Sums are right only for moves that beat the best rank."""
        self._go(choice)
        terms = self.space.terms
        near = (self._count <= 1 if terms.one_per_leaf else (self._count <= 1).take(terms.leaf)).nonzero()[0]
        sums = np.empty((len(terms.base), len(self.group)))
        for number, base in enumerate(terms.base):
            own = near if len(sums) == 1 else near[terms.sum[near] == number]
            sums[number] = base + self._gains(terms.leaf[own], terms.gain[own])
        present = self.extra[:, self.starts + choice]
        return sums, self.extra + (present.sum(axis=1, keepdims=True) - present).take(self.group, axis=1)

    def _go(self, choice: np.ndarray) -> None:
        moved, self._choice = (choice != self._choice).tolist(), choice
        for place, (g, position) in enumerate(self._read):
            if moved[g]:
                cell = self.space.free[g].cells[position][choice[g], None]
                self._count -= self._misses[place]
                self._misses[place] = ~self.space.leaves.take(position, cell, EVERY)[0]
                self._count += self._misses[place]

    def _gains(self, leaf: np.ndarray, gain: np.ndarray) -> np.ndarray:
        leaves, count = self.space.leaves, self._count[leaf]
        within = self._misses.take(leaf, axis=1) == count  # the leaf misses no other feature
        which, term = within[self._numbers].nonzero()
        line, gains = self._lines[which], gain[term]
        at, start = line * len(leaves) + leaf[term], leaves.line_spots[line]
        low = leaves.low.take(at)
        past = np.maximum(leaves.high.take(at) + 1, low)
        rises = np.bincount(start + low, gains, leaves.spots) - np.bincount(start + past, gains, leaves.spots)
        by_spot = rises.cumsum(dtype=float)
        rows = (self._cheapest[: len(leaves.takes)] < self.space.rank).nonzero()[0]
        taken = leaves.takes_by_leaf.take(leaf, axis=0).T[rows] & within[self._place[rows]]
        by_spot[rows] = taken @ gain
        present = gain @ (count == 0)
        return present + np.bincount(self._moves, by_spot[self._spots] - present, len(self.group))
