"""The back end for rule models, where no arithmetic links the features."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial

import numpy as np

from c3g.models.forms import DecisionList
from c3g.solve.asp.cell_facts import CellFacts, has_cells
from c3g.solve.asp.search import CellSearch
from c3g.solve.asp.solver import InstancePart
from c3g.solve.backend import Search, Structure
from c3g.solve.budget import Budget, Exhausted, in_background
from c3g.solve.query import UNKNOWN, Query, Solution

CHUNK = 1000  # rows whose old values are tested together


class AspBackend:
    """It has no use for an incumbent, since its first answer set is a cheap one."""

    def __init__(self, structure: Structure) -> None:
        self._grounding = in_background(lambda: CellSearch(CellFacts(structure)))

    @staticmethod
    def supports(query: Query) -> bool:
        return all(
            isinstance(model.form, DecisionList) and model.is_exact_for(target)
            for model, target in query.requirements
        ) and has_cells(query)

    def searches(self, query: Query, rows: np.ndarray) -> Iterator[Search]:
        for start in range(0, len(rows), CHUNK):
            chunk = np.ascontiguousarray(rows[start : start + CHUNK])
            row_parts = cache(partial(self._row_parts, chunk))  # they must wait for the grounding
            for place, row in enumerate(chunk):
                yield partial(self._search, query, row, row_parts, place)

    def _row_parts(self, rows: np.ndarray) -> list[InstancePart]:
        return self._grounding.result().instances.of_rows(rows)

    def _search(
        self,
        query: Query,
        row: np.ndarray,
        row_parts: Callable[[], list[InstancePart]],
        place: int,
        budget: Budget,
        incumbent: Solution,
    ) -> Solution:
        try:
            search = budget.wait_for(self._grounding)
        except Exhausted:
            return UNKNOWN
        return search.solve(query, row, row_parts()[place], budget)[0]
