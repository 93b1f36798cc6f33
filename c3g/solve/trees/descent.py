"""A good answer, quickly: greedy steps toward the target, then back as far as it allows."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from c3g.solve.trees.space import Space
from c3g.solve.trees.sweep import Sweep

MOST_STEPS = 60
TINY = 1e-12


class Descent:
    def __init__(self, space: Space) -> None:
        self.space, self.sweep = space, Sweep(space)

    def answers(self, choice: np.ndarray, barred: int = -1) -> Iterator[float]:
        """Steps on from `choice`, at first without the group `barred`. Keeps and yields each better rank."""
        space, sweep = self.space, self.sweep
        rank, seen = space.rank, set[bytes]()
        while len(seen) < MOST_STEPS and choice.tobytes() not in seen:
            space.check_time()
            seen.add(choice.tobytes())
            sums, uses = sweep.around(choice)
            here = choice[0]  # as a move, it changes nothing
            room = space.terms.goal.room(sums, surely=True)
            allowed = (uses[0] < space.rank - TINY) & (sweep.group != barred)
            if len(space.limits):
                allowed &= (uses[1:] <= space.limits[:, None]).all(axis=0)
            reaching = (allowed & (room >= 0) & sweep.exact).nonzero()[0]
            if len(reaching):
                move = reaching[uses[0, reaching].argmin()]
                space.best, space.rank = sweep.after(choice, move), float(uses[0, move])
                yield space.rank
                allowed &= uses[0] < space.rank - TINY
            short = min(room[here], 0.0)
            steps = (allowed & (room > short + TINY)).nonzero()[0]
            if len(steps):
                paid = np.maximum(uses[0, steps] - uses[0, here], TINY)
                gained = np.minimum(room[steps], 0) - short + TINY
                choice = sweep.after(choice, steps[(gained / paid).argmax()])
            elif (
                space.best is not None
                and space.rank < rank
                and np.count_nonzero(space.best != space.home) > 1
            ):
                choice, rank, barred = space.best, space.rank, -1

    def improve(self) -> None:
        """Takes back each action in turn, and looks for a cheaper way to make up for it."""
        space, done = self.space, np.zeros(len(self.space.free), bool)
        while space.best is not None and (left := (space.best != space.home) & ~done).any():
            group = int(np.where(left, self.sweep.extra[0, self.sweep.starts + space.best], -1).argmax())
            done[group] = True
            list(self.answers(np.where(np.arange(len(done)) == group, space.home, space.best), barred=group))
