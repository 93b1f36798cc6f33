"""The back end for any mix of models that c3g reads exactly."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from c3g.solve.backend import Search, Structure
from c3g.solve.budget import Budget, Exhausted, in_background
from c3g.solve.milp.completion import GroundProgram
from c3g.solve.query import UNKNOWN, Query, Solution


class MilpBackend:
    def __init__(self, structure: Structure) -> None:
        self._grounding = in_background(partial(GroundProgram, structure))

    @staticmethod
    def supports(query: Query) -> bool:
        if query.causal.has_weight_rules or query.causal.cost == "percentile":
            return False
        if query.causal.is_nonlinear or query.causal.has_proportional_charges:
            return False
        return all(model.is_exact_for(target) for model, target in query.requirements)

    def searches(self, query: Query, rows: np.ndarray) -> Iterator[Search]:
        return (partial(self._search, query, row) for row in rows)

    def _search(self, query: Query, row: np.ndarray, budget: Budget, incumbent: Solution) -> Solution:
        from c3g.solve.milp.search import CuttingPlaneSearch  # loads HiGHS

        try:
            search = CuttingPlaneSearch(query, row, budget.wait_for(self._grounding), budget)
        except Exhausted:
            return UNKNOWN
        if incumbent.found:
            search.warm_start(incumbent.actions)
        return search.run()
