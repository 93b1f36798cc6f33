"""Chooses the back ends for a query, and runs them in turn."""

from __future__ import annotations

from collections.abc import Iterator
from importlib import import_module

import numpy as np

from c3g.solve.backend import Backend, Structure
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.memo import memoized
from c3g.solve.query import UNKNOWN, Query, Solution

# The first that supports a query takes it. Each is loaded when it is first considered, with its libraries.
BACKENDS = {
    "asp": "c3g.solve.asp.backend:AspBackend",
    "trees": "c3g.solve.trees.backend:TreeBackend",
    "milp": "c3g.solve.milp.backend:MilpBackend",
    "heuristic": "c3g.solve.heuristic.backend:HeuristicBackend",
}


def solve(query: Query, row: np.ndarray, budget: Budget | None = None) -> Solution:
    """The best answer for one row, within `budget` if that is given, and else within the query's limits."""
    (search,) = backend_for(query).searches(query, row[None])
    return search(budget or query.budget(), UNKNOWN)


def solve_rows(query: Query, rows: np.ndarray) -> Iterator[Solution]:
    """The best answer for each row, in order, each within the query's limits."""
    for search in backend_for(query).searches(query, rows):
        yield search(query.budget(), UNKNOWN)


def backend_for(query: Query) -> Backend:
    name = next(name for name in BACKENDS if backend_class(name).supports(query))
    return _compiled(query.model, name, Structure.of(query))


def backend_class(name: str) -> type[Backend]:
    module, _, attribute = BACKENDS[name].partition(":")
    return getattr(import_module(module), attribute)


@memoized
def _compiled(model: BoundModel, name: str, structure: Structure) -> Backend:
    return backend_class(name)(structure)
