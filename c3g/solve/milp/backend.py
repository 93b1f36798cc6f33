"""The back end for any mix of models that c3g reads exactly."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import inf

import numpy as np

from c3g.solve.backend import Search, Structure
from c3g.solve.budget import Budget, Exhausted, in_background
from c3g.solve.milp.completion import GroundProgram
from c3g.solve.milp.operations import Intractable
from c3g.solve.query import UNKNOWN, Query, Solution


class MilpBackend:
    def __init__(self, structure: Structure) -> None:
        self._grounding = in_background(partial(GroundProgram, structure))

    @staticmethod
    def supports(query: Query) -> bool:
        return all(
            model.is_exact_for(target) and not model.averages_curves for model, target in query.requirements
        )

    def searches(self, query: Query, rows: np.ndarray) -> Iterator[Search]:
        unlimited = replace(query, max_cost=inf)  # what the solver lets through must not count as invalid
        return (partial(self._search, unlimited, query.max_cost, row) for row in rows)

    def _search(
        self, query: Query, max_cost: float, row: np.ndarray, budget: Budget, incumbent: Solution
    ) -> Solution:
        from c3g.solve.milp.search import CuttingPlaneSearch  # loads HiGHS

        try:
            search = CuttingPlaneSearch(query, row, budget.wait_for(self._grounding), budget)
        except (Exhausted, Intractable):
            return UNKNOWN
        if incumbent.found:
            search.warm_start(incumbent.actions)
        return search.run(max_cost)
