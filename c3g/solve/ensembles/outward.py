"""The order of work on one row: a quick answer, a better one if the proof is slow, and bounds on the way.

Each step is decided by work done, never by the clock, so a proved answer is the same on every run.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from c3g.solve.ensembles.bounding import Bounding
from c3g.solve.ensembles.descent import Descent
from c3g.solve.ensembles.options import Case
from c3g.solve.ensembles.space import Actions, OutOfTime, Space

TURN = 3_000_000  # work in one turn. A row that needs a second turn is a hard one
SHARE = 0.3  # of that, to spend on proving lower bounds
GROWTH = 1.25  # from one lower bound to the next
STALE = 0.85  # a proof starts again once the best rank is below this share of its budget


class Outcome(NamedTuple):
    actions: Actions | None
    rank: float
    bound: float  # no answer but this one has a lower rank; infinite once the search is complete


def search_outward(cases: list[Case], space_of: Callable[[Case], Space]) -> Outcome:
    """The cases take turns, so that a hard one hides no easy answer in another."""
    floors = [float(sum(options.floor[0] for options in case)) for case in cases]
    bounds = {number: floors[number] for number in sorted(range(len(cases)), key=floors.__getitem__)}
    started: dict[int, tuple[Space, Iterator[float]]] = {}
    actions, rank, in_time = None, np.inf, True
    while bounds and in_time:
        for number in list(bounds):
            if bounds[number] < rank:
                if number not in started:
                    space = space_of(cases[number])
                    started[number] = space, _turns(space)
                space, turns = started[number]
                to_beat = space.rank = min(space.rank, rank - floors[number])
                try:
                    bounds[number] = floors[number] + next(turns, np.inf)
                except OutOfTime:
                    in_time = False
                if space.best is not None and space.rank < to_beat:
                    actions, rank = space.actions(space.best), floors[number] + space.rank
            if bounds[number] >= rank:
                del bounds[number]
                started.pop(number, None)
            if not in_time:
                break
    return Outcome(actions, rank, min(bounds.values(), default=np.inf))


def _turns(space: Space) -> Iterator[float]:
    """After each turn, a rank below which the space has nothing new. Ends when it has nothing new at all."""
    space.check_time()
    if (space.limits < 0).any():
        return
    everything = sum(options.most for options in space.free) * 1.001 + 1e-9
    if not space.free:
        Bounding(space, everything)
        return
    descent = Descent(space)
    descent.run(space.home)
    yield 0.0
    proof = Bounding(space, min(space.rank, everything))
    if proof.run(TURN):
        return
    descent.improve()
    bound, lower = 0.0, Bounding(space, min(space.rank, everything) / 2)
    while True:
        yield bound
        if lower.budget * GROWTH**0.5 < min(space.rank, everything) and lower.run(SHARE * TURN):
            bound = lower.budget
            yield bound
            lower = Bounding(space, bound * GROWTH)
            continue
        if space.rank < STALE * proof.budget:
            proof = Bounding(space, space.rank)
        if proof.run(TURN):
            return
