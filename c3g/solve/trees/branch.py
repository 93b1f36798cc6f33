"""One group's options within a budget, halved again and again."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from c3g.solve.trees.options import Options

UNOPENED = -1  # the depth of a group that has had no bearing yet on which leaves can be reached


class Stretches(NamedTuple):
    """Runs of neighbouring options. Those of one depth lie within those of any lesser depth."""

    first: np.ndarray
    last: np.ndarray
    least: np.ndarray  # (uses, stretches)
    units: np.ndarray  # the same, scaled and rounded down


class Branch:
    def __init__(self, options: Options, limits: np.ndarray, scales: np.ndarray, leaves: np.ndarray) -> None:
        """`leaves` are those within the `limits` on each use."""
        self.options, self.scales = options, scales
        useful = (options.extra <= limits[:, None]).all(axis=0)
        if options.outward:  # going further is of use only where it enters a leaf
            assert options.line is not None
            line, cells, best = options.leaves.line[options.line], options.cells[options.line], options.best
            low = np.bincount(options.leaves.low[line].take(leaves), minlength=cells[-1] + 1)
            high = np.bincount(options.leaves.high[line].take(leaves), minlength=cells[-1] + 1)
            begun, ended = low.cumsum()[cells[best:]], (high.cumsum() - high)[cells[: best + 1]]
            useful[best + 1 :] &= begun[1:] > begun[:-1]
            useful[:best] &= ended[1:] > ended[:-1]
        self.kept = useful.nonzero()[0]
        self.deepest = max(0, len(self.kept) - 1).bit_length()  # where each stretch is one option
        nothing = np.zeros((len(scales), 1), np.int16)
        self._stretches = {UNOPENED: Stretches(self.kept[:1], self.kept[-1:], nothing, nothing)}

    def stretches(self, depth: int) -> Stretches:
        if depth not in self._stretches:
            first = last = self.kept
            least = self.options.extra[:, self.kept]
            if depth < self.deepest:
                ends = np.arange((1 << depth) + 1) * len(self.kept) >> depth
                first, last = self.kept[ends[:-1]], self.kept[ends[1:] - 1]
                least = np.minimum.reduceat(least, ends[:-1], axis=1)
            units = (least * self.scales[:, None]).astype(np.int16)
            self._stretches[depth] = Stretches(first, last, least, units)
        return self._stretches[depth]
