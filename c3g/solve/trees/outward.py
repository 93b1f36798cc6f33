"""The order of work on one row: a quick answer, a better one if the proof is slow, and bounds on the way.

Each step is decided by work done, never by the clock, so what is proved here is the same on every run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np

from c3g.solve.trees.bounding import Bounding
from c3g.solve.trees.descent import Descent
from c3g.solve.trees.few import try_all
from c3g.solve.trees.options import Case
from c3g.solve.trees.space import Actions, OutOfTime, Space

TURN = 3_000_000  # work in one turn. A row that needs a second turn is a hard one
SHARE = 0.3  # of that, to spend on proving lower bounds
GROWTH = 1.25  # from one lower bound to the next
STALE = 0.85  # a proof starts again once the best rank is below this share of its budget


class Outward:
    """The cases take turns, so that a hard one hides no easy answer in another."""

    def __init__(self, cases: list[Case], space_of: Callable[[Case], Space], whole: bool = False) -> None:
        """`whole` says that every cost is a whole number."""
        self.actions: Actions | None = None
        self.rank = np.inf
        self._cases, self._space_of, self._whole = cases, space_of, whole
        self._floors = [float(sum(options.floor[0] for options in case)) for case in cases]
        self._bounds = dict(sorted(enumerate(self._floors), key=lambda pair: pair[1]))  # of the open cases
        self._started: dict[int, tuple[Space, Iterator[float]]] = {}

    @property
    def bound(self) -> float:
        """No other answer has a lower rank. Infinite once the search is complete."""
        return min((bound for bound in self._bounds.values() if bound < self.rank), default=np.inf)

    def run(self, rounds: float = np.inf) -> Outward:
        try:
            while self._bounds and rounds > 0:
                rounds -= 1
                for number in list(self._bounds):
                    if self._bounds[number] < self.rank:
                        self._take_turn(number)
                    if self._bounds[number] >= self.rank:
                        del self._bounds[number]
                        self._started.pop(number, None)
        except OutOfTime:
            pass
        return self

    def _take_turn(self, number: int) -> None:
        if number not in self._started:
            space = self._space_of(self._cases[number])
            self._started[number] = space, _turns(space, self._whole)
        (space, turns), floor = self._started[number], self._floors[number]
        space.check_time()
        to_beat = space.rank = min(space.rank, self.rank - floor)
        try:
            self._bounds[number] = floor + next(turns, np.inf)
        finally:
            if space.best is not None and space.rank < to_beat:
                self.actions, self.rank = space.actions(space.best), floor + space.rank


def _turns(space: Space, whole: bool) -> Iterator[float]:
    """After each turn, a rank below which the space has nothing new. Ends when it has nothing new at all."""
    everything = sum(options.most for options in space.free) * 1.001 + 1e-9
    if not space.free:
        Bounding(space, everything)
        return
    descent = Descent(space)
    if any(try_all(space, rank) for rank in descent.answers(space.home)):
        return
    yield 0.0
    if space.best is None and try_all(space, min(space.rank, everything)):
        return
    proof = Bounding(space, min(space.rank, everything))
    if proof.run(TURN):
        return
    descent.improve()

    def bounding(budget: float) -> Bounding | None:
        """None where it would be as hard as the proof itself."""
        budget = np.floor(budget) + 0.01 if whole else budget
        near = budget + 0.5 if whole else budget * GROWTH**0.5
        return Bounding(space, budget) if near < min(space.rank, everything) else None

    bound, lower = 0.0, bounding(min(space.rank, everything) / 2)
    while True:
        yield bound
        if lower is not None and lower.run(SHARE * TURN):
            bound = lower.budget
            yield bound
            lower = bounding(max(bound * GROWTH, bound + whole))
            continue
        if lower is not None and not bound and lower.work > 3 * TURN:  # even the first bound is too much
            lower = bounding(lower.budget / 2)
        if space.rank < STALE * proof.budget:
            proof = Bounding(space, space.rank)
        if proof.run(TURN):
            return
