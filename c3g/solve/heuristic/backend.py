"""The back end of last resort. A small space of actions is enumerated, and a larger one is searched."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from c3g.solve.backend import Search, Structure
from c3g.solve.budget import Budget
from c3g.solve.heuristic.action_space import ActionSpace
from c3g.solve.heuristic.local_search import enumerated, local_search
from c3g.solve.query import Query, Solution

FEW_INTERVENTIONS = 2000  # up to here, all are tried


class HeuristicBackend:
    def __init__(self, structure: Structure) -> None:
        """Nothing is compiled."""

    @staticmethod
    def supports(query: Query) -> bool:
        return True

    def searches(self, query: Query, rows: np.ndarray) -> Iterator[Search]:
        return (partial(_search, query, row) for row in rows)


def _search(query: Query, row: np.ndarray, budget: Budget, incumbent: Solution) -> Solution:
    space = ActionSpace(query, row)
    everything = space.everything(FEW_INTERVENTIONS)
    if everything is None:
        return local_search(space, budget, incumbent)
    return enumerated(space, everything, budget)
