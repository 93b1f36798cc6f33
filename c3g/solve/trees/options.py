"""All that is worth doing in one group of features, for one row."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import starmap

import numpy as np

from c3g.solve.trees.leaves import Leaves

EVERY = slice(None)


@dataclass(eq=False)
class Options:
    """An answer takes one option from each group. Its `uses` add up, and so do its leaves' gains.

    The first use is the rank, of which the least wins. Each other one is a count that has a limit.
    """

    leaves: Leaves
    members: tuple[int, ...]
    actions: np.ndarray  # (options, members); NaN where there is none
    cells: dict[int, np.ndarray]  # where each option leaves the members that the model reads
    uses: np.ndarray  # (uses, options)
    outward: bool = False  # one number, whose options use more the further they are from its own value
    heights: np.ndarray | None = None  # how far each option takes the subject of a semifactual

    def __post_init__(self) -> None:
        self.floor = self.uses.min(axis=1, initial=np.inf)
        self.extra = self.uses - self.floor[:, None]
        self.best = int(self.extra[0].argmin()) if len(self) else 0
        self.most = float(self.extra[0].max(initial=0))
        self.second = float(np.partition(self.extra[0], 1)[1]) if len(self) > 1 else np.inf
        # The number along which the options lie in order, if it is all that the model reads here.
        self.line: int | None = None
        if len(self.cells) == 1:
            ((position, cells),) = self.cells.items()
            self.line = position if position in self.leaves.line and cells.all() else None

    def __len__(self) -> int:
        return self.uses.shape[1]

    @property
    def memory(self) -> int:
        """About how many bytes it takes once it has been searched."""
        return (4 * len(self.uses) + len(self.cells) + 1) * len(self.leaves) + 8 * self.uses.nbytes + 3000

    def only(self, kept: np.ndarray) -> Options:
        cells = {position: each[kept] for position, each in self.cells.items()}
        return Options(self.leaves, self.members, self.actions[kept], cells, self.uses[:, kept])

    def ranked(self, ranks: np.ndarray) -> Options:
        return Options(self.leaves, self.members, self.actions, self.cells, np.vstack([ranks, self.uses[1:]]))

    @cached_property
    def needs(self) -> np.ndarray:
        """(uses, leaves): the least `extra` with which each leaf can be reached."""
        needs = np.zeros((len(self.uses), len(self.leaves)), np.float32)
        for position, cells in self.cells.items():
            for need, extra in zip(needs, self.extra, strict=True):
                np.maximum(need, self.leaves.least(position, cells, extra), out=need)
        return needs

    @cached_property
    def at_best(self) -> np.ndarray:
        return ~reduce(np.logical_or, self.misses_at_best, np.zeros(len(self.leaves), bool))

    @cached_property
    def misses_at_best(self) -> list[np.ndarray]:
        """For each of `cells`, the leaves whose box leaves out the best option's value."""
        return [~self.leaves.take(p, cells[self.best, None], EVERY)[0] for p, cells in self.cells.items()]

    @cached_property
    def spots(self) -> np.ndarray:
        """`cells` in one row, as the leaves' spots."""
        return np.concatenate([np.zeros(0, int), *starmap(self.leaves.spots_of, self.cells.items())])

    @cached_property
    def owners(self) -> np.ndarray:
        """The option of each of `spots`."""
        return np.arange(len(self) * len(self.cells)) % len(self)

    def allow(self, options: np.ndarray, leaves: np.ndarray | slice = EVERY) -> np.ndarray:
        """(options, leaves): whether the option is in the leaf's box."""
        allowed = [
            self.leaves.take(position, cells[options], leaves) for position, cells in self.cells.items()
        ]
        if not allowed:
            return np.ones((len(options), len(self.leaves.tree[leaves])), bool)
        return allowed[0] if len(allowed) == 1 else np.logical_and.reduce(allowed)

    def may_allow(self, first: np.ndarray, last: np.ndarray, leaves: np.ndarray) -> np.ndarray:
        """(stretches, leaves): false only if no option from `first` to `last` is in the leaf's box."""
        if self.line is None:
            return self.allow(first, leaves) | (first < last)[:, None]
        cells = self.cells[self.line]
        return self.leaves.overlap(self.line, cells[first], cells[last], leaves)


Case = list[Options]  # groups that are free of each other: any choice of one option from each is admissible
