"""Every leaf of an ensemble as a box: for each feature, the cells that lead to it."""

from __future__ import annotations

import numpy as np

from c3g.causal.model import CausalModel
from c3g.language.formulas import Compare, Formula, Missing, parts_of
from c3g.models.forms import Scores


class Leaves:
    """Cell 0 holds the missing value, and cell P is (edges[P - 1], edges[P]]; a category's is its code + 1.

    A leaf takes a number's cells from `low` to `high`. The cells that stand in no order, which are the
    categories and each feature's cell 0, are rows of `takes`, from `first[feature]` on.
    """

    def __init__(self, causal: CausalModel, form: Scores) -> None:
        splits: dict[int, list[int]] = {}
        parts = [parts_of(split) or (split,) for split in form.splits]
        for number, (test, *_) in enumerate(parts):
            assert isinstance(test, Compare | Missing)
            splits.setdefault(causal.index[test.feature], []).append(number)
        numbers = [position for position in splits if causal.features[position].categories is None]
        self.line = {position: line for line, position in enumerate(numbers)}  # its row of `low` and `high`
        sizes = [1 + len(causal.features[position].categories or ()) for position in splits]
        self.first = dict(zip(splits, np.cumsum([0, *sizes]).tolist(), strict=False))
        self.owner = np.repeat(np.arange(len(sizes)), sizes)  # for each row of `takes`, a place in `first`
        self.edges: dict[int, np.ndarray] = {}

        # For each split: the number that it cuts, the first cell over the cut, and the rows it shuts out.
        line, over = np.full((2, len(parts)), -1)
        shuts = np.zeros((2, len(parts), sum(sizes)), bool)
        for (position, own), size in zip(splits.items(), sizes, strict=True):
            if position in self.line:
                cuts = np.array([_cut(parts[number]) for number in own])
                self.edges[position] = np.unique(np.append(cuts[cuts < np.inf], -np.inf))
                line[own], over[own] = self.line[position], np.searchsorted(self.edges[position], cuts) + 1
                holds = np.array([[isinstance(parts[number][-1], Missing)] for number in own])
            else:
                self.edges[position] = np.append(-np.inf, np.arange(size - 2))
                states = np.repeat(np.append(np.nan, np.arange(size - 1))[:, None], len(causal.names), axis=1)
                truth = causal.truth(states)
                holds = np.array([truth(form.splits[number]) for number in own])
            shuts[:, own, self.first[position] : self.first[position] + size] = holds, ~holds
        self._descend(form, line, over, shuts)
        # The cells of all features are spots in one row: the rows of `takes`, and then each number's cells.
        ends = np.cumsum([sum(sizes), *(len(self.edges[position]) + 2 for position in numbers)])
        self.line_spots, self.spots = ends[:-1], int(ends[-1])

    def __len__(self) -> int:
        return len(self.tree)

    def spots_of(self, position: int, cells: np.ndarray) -> np.ndarray:
        if position not in self.line:
            return cells + self.first[position]
        return np.where(cells, cells + self.line_spots[self.line[position]], self.first[position])

    def take(self, position: int, cells: np.ndarray, leaves: np.ndarray | slice) -> np.ndarray:
        """(cells, leaves): whether the leaf takes the cell."""
        first = self.first[position]
        if position not in self.line:
            return self.takes[first + cells][:, leaves]
        taken = self.overlap(position, cells, cells, leaves)
        if not cells.all():
            taken[cells == 0] = self.takes[first, leaves]
        return taken

    def overlap(
        self, position: int, lowest: np.ndarray, highest: np.ndarray, leaves: np.ndarray | slice
    ) -> np.ndarray:
        """(stretches, leaves): whether the leaf takes any cell of a number's stretch."""
        low, high = self.low[self.line[position]][leaves], self.high[self.line[position]][leaves]
        return (low <= highest.astype(low.dtype)[:, None]) & (high >= lowest.astype(low.dtype)[:, None])

    def least(self, position: int, cells: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """For each leaf, a lower bound on the amounts of the `cells` that it takes; exact for a V shape."""
        by_cell = np.full(len(self.edges[position]) + 2, np.inf, np.float32)
        np.minimum.at(by_cell, cells, amounts.astype(np.float32))
        first = self.first[position]
        if position not in self.line:
            used = np.flatnonzero(by_cell < np.inf)
            return np.where(self.takes[first + used], by_cell[used, None], np.inf).min(axis=0)
        blank, by_cell[0] = by_cell[0], np.inf
        from_here, up_to_here = np.minimum.accumulate(by_cell[::-1])[::-1], np.minimum.accumulate(by_cell)
        line = self.line[position]
        least = np.maximum(from_here.take(self.low[line]), up_to_here.take(self.high[line]))
        return least if blank == np.inf else np.where(self.takes[first], np.minimum(least, blank), least)

    def _descend(self, form: Scores, line: np.ndarray, over: np.ndarray, shuts: np.ndarray) -> None:
        """Narrows the boxes of all the trees together, one depth at a time."""
        sizes = [len(tree.split) for tree in form.trees]
        roots = np.cumsum([0, *sizes])[:-1]
        split, no, yes = (
            np.concatenate([np.zeros(0, int), *(getattr(tree, name) for tree in form.trees)])
            for name in ("split", "no", "yes")
        )
        children = np.stack([no, yes]) + np.repeat(roots, sizes)
        ends = np.flatnonzero(split < 0)
        self.tree = np.repeat(np.arange(len(sizes)), sizes)[ends]
        self.value = np.concatenate([form.intercept[None][:0], *(tree.value for tree in form.trees)])[ends]

        last = [*(len(self.edges[position]) for position in self.line), 1]  # 1 for splits that cut no number
        kind = np.int16 if max(last) < 2**15 - 1 else np.int32
        high = np.tile(np.array(last, kind), (len(roots), 1))
        low, nodes, bits = np.ones_like(high), roots, np.packbits(shuts, axis=2)
        shut = np.zeros((len(roots), bits.shape[2]), np.uint8)
        found = [(nodes[:0], low[:0], high[:0], shut[:0])]
        while len(nodes):
            done, parents = (split[nodes] < 0).nonzero()[0], (split[nodes] >= 0).nonzero()[0]
            found.append(
                (nodes[done], low.take(done, axis=0), high.take(done, axis=0), shut.take(done, axis=0))
            )
            tests, nodes = split[nodes[parents]], children[:, nodes[parents]].ravel()
            low, high, shut = (each.take(np.tile(parents, 2), axis=0) for each in (low, high, shut))
            shut |= bits.take(tests, axis=1).reshape(shut.shape)
            below = np.arange(len(parents)), line[tests]
            above = below[0] + len(parents), line[tests]
            high[below] = np.minimum(high[below], over[tests] - 1)
            low[above] = np.maximum(low[above], over[tests])

        nodes, *boxes = map(np.concatenate, zip(*found, strict=True))
        order = nodes.argsort()
        low, high, shut = (box.take(order, axis=0) for box in boxes)
        empty = low > high  # only a missing value leads to such a leaf
        self.low = np.where(empty, np.array(last, kind) + 1, low).T[:-1].copy()
        self.high = np.where(empty, 0, high).T[:-1].copy()
        self.takes_by_leaf = np.unpackbits(~shut, axis=1, count=shuts.shape[2]).view(bool)
        self.takes = np.unpackbits(~shut.T.copy(), axis=0, count=shuts.shape[2]).view(bool)


def _cut(parts: tuple[Formula, ...]) -> float:
    return float(parts[0].value) if isinstance(parts[0], Compare) else np.inf
