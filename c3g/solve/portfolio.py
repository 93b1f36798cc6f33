"""Chooses the back ends for a query, and runs them in turn."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from importlib import import_module
from math import inf
from typing import NamedTuple

import numpy as np

from c3g.solve.backend import Backend, Search, Structure
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.memo import memoized
from c3g.solve.query import INFEASIBLE, UNKNOWN, Query, Solution

# The first that supports a query takes it. Each is loaded when it is first considered, with its libraries.
BACKENDS = {
    "asp": "c3g.solve.asp.backend:AspBackend",
    "trees": "c3g.solve.trees.backend:TreeBackend",
    "milp": "c3g.solve.milp.backend:MilpBackend",
    "heuristic": "c3g.solve.heuristic.backend:HeuristicBackend",
}


class Relief(NamedTuple):
    """A back end that takes over where the first has no proof after this share of the budget, or work."""

    backend: str
    share: float
    work: float = inf


# Intervals bound a sum of many features poorly, where an LP relaxation bounds it well. But the MILP of a
# large ensemble is hopeless. So it takes over only from a stalled search of few trees under such a sum.
MILP_AFTER_TREES, MANY_FEATURES, FEW_NODES = Relief("milp", 1 / 4, 0.1), 3, 5000
# The MILP approaches a nonlinear rule from outside, so until it has a proof it may have no answer at all.
HEURISTIC_AFTER_MILP = Relief("heuristic", 3 / 4)
PROOF_TOLERANCE = 1e-5  # by which a proved answer may cost more than the cheapest


def solve(query: Query, row: np.ndarray, budget: Budget | None = None) -> Solution:
    """The best answer for one row, within `budget` if that is given, and else within the query's limits."""
    (search,) = _searches(query, row[None])
    return search(budget or query.budget(), UNKNOWN)


def solve_rows(query: Query, rows: np.ndarray) -> Iterator[Solution]:
    """The best answer for each row, in order, each within the query's limits."""
    for search in _searches(query, rows):
        yield search(query.budget(), UNKNOWN)


def _searches(query: Query, rows: np.ndarray) -> Iterator[Search]:
    name = next(name for name in BACKENDS if backend_class(name).supports(query))
    searches, relief = _by(name, query, rows), _relief(name, query)
    for row, search, is_coded in zip(rows, searches, query.has_coded_subject(rows), strict=True):
        if is_coded:
            yield lambda budget, incumbent: INFEASIBLE
            continue
        whole = partial(_in_turn, query, row, search, relief) if relief else search
        yield partial(_within_max_cost, query, row, whole) if query.max_cost < inf else whole


def _by(name: str, query: Query, rows: np.ndarray) -> Iterator[Search]:
    if name == "heuristic" and query.max_cost < inf:  # it finds its way to cheap answers through dear ones
        query = replace(query, max_cost=inf)
    return _compiled(query.model, name, Structure.of(query)).searches(query, rows)


def _relief(name: str, query: Query) -> Relief | None:
    if query.causal.is_nonlinear:
        return HEURISTIC_AFTER_MILP if name == "milp" else None
    suits_milp = name == "trees" and all(_suits_milp(model) for model, _ in query.requirements)
    return MILP_AFTER_TREES if suits_milp else None


def _within_max_cost(
    query: Query, row: np.ndarray, search: Search, budget: Budget, incumbent: Solution
) -> Solution:
    """A back end cuts off only roughly. If the cheapest answer costs too much, so does every other."""
    found = search(budget, incumbent)
    least = found.lower_bound
    if found.found:
        done = query.apply(row, [found.actions])
        if query.allows(done)[0]:
            return found
        least = float(done.cost[0]) if found.proved else least
    if found.status == "infeasible" or least > query.max_cost + PROOF_TOLERANCE * max(1.0, query.max_cost):
        return INFEASIBLE
    return Solution("unknown", lower_bound=min(least, query.max_cost))


def _in_turn(
    query: Query, row: np.ndarray, first: Search, relief: Relief, budget: Budget, incumbent: Solution
) -> Solution:
    early = first(budget.share(relief.share, relief.work), incumbent)
    if early.proved:
        return early
    (second,) = _by(relief.backend, query, row[None])
    late = second(budget, early)
    if late.proved:
        return late
    bound, answers = max(early.lower_bound, late.lower_bound), [s.actions for s in (early, late) if s.found]
    if not answers:
        return Solution("unknown", lower_bound=bound)
    best = query.best(query.apply(row, answers), np.arange(len(answers)))
    return Solution("feasible", answers[best], bound)


@memoized
def _suits_milp(model: BoundModel) -> bool:
    is_small = model.is_ensemble and len(model.forest.arrays.nodes) <= FEW_NODES
    return is_small and not model.averages_curves and len(model.breakpoints().linked) >= MANY_FEATURES


@cache
def backend_class(name: str) -> type[Backend]:
    module, _, attribute = BACKENDS[name].partition(":")
    return getattr(import_module(module), attribute)


@memoized
def _compiled(model: BoundModel, name: str, structure: Structure) -> Backend:
    return backend_class(name)(structure)
