"""TRANSITIONAL: the old search behind the new interface."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from c3g.models.forms import DecisionList
from c3g.solve.asp.facts import Shape
from c3g.solve.asp.search import RuleSearch
from c3g.solve.backend import Search, Structure
from c3g.solve.budget import Budget
from c3g.solve.query import Query, Solution


class AspBackend:
    def __init__(self, structure: Structure) -> None:
        self._old = RuleSearch(structure.models[0], Shape(*structure[1:]))

    @staticmethod
    def supports(query: Query) -> bool:
        return (
            isinstance(query.model.form, DecisionList)
            and query.model.is_exact_for(query.target)
            and not query.breakpoints.linked
        )

    def searches(self, query: Query, rows: np.ndarray) -> Iterator[Search]:
        for row in rows:
            yield partial(self._search, query, row)

    def _search(self, query: Query, row: np.ndarray, budget: Budget, incumbent: Solution) -> Solution:
        return next(self._old(row[None], replace(query, time_limit=budget.seconds)))
