"""One row's optimum, at the finest scale that clingo's weights can hold."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import ceil, inf
from typing import NamedTuple

import numpy as np

from c3g.solve.asp import weights
from c3g.solve.asp.cell_facts import CellFacts
from c3g.solve.asp.grounding import GroundAtom
from c3g.solve.asp.instances import PREDICATES, Instances, PricedPart, actions_in
from c3g.solve.asp.solver import AnswerSet, ClingoSolver, InstancePart, WeightOverflow
from c3g.solve.budget import Budget, Exhausted
from c3g.solve.query import INFEASIBLE, UNKNOWN, Actions, Query, Solution

ENCODINGS = ("formulas", "effects", "cells", "admissible", "query")
MOST_SOLVED = 200_000  # parts, which are kept alive with their solutions
MOST_TIES = 256  # answer sets that are compared exactly


class Instance(NamedTuple):
    scale: float  # units for a cost of 1
    features: Mapping[int, PricedPart]
    parts: tuple[InstancePart, ...]  # all of them
    capped: bool


class CellSearch:
    """A ground program, which answers one row after another. Making one may take long."""

    def __init__(self, facts: CellFacts, model: str = "decision", more: Iterable[str] = ()) -> None:
        """`model` names the encoding of the models, and `more` are further facts for it."""
        self.encodings = (*ENCODINGS, model)
        self.solver = ClingoSolver(self.encodings, [*facts.lines, *more], [*PREDICATES, "reached"])
        self.instances = Instances(facts, self.solver.literals)
        # Rows that differ only where it does not matter have the same parts, and are solved once.
        self._solved: dict[tuple[InstancePart, ...], Solution] = {}

    def forbid(self, atoms: Iterable[GroundAtom]) -> None:
        """From now on, they may not all be true."""
        self._solved.clear()
        self.solver.forbid(atoms)

    def solve(
        self, query: Query, row: np.ndarray, given: InstancePart, budget: Budget
    ) -> tuple[Solution, Instance]:
        """`given` is the row's part from `Instances.of_rows`. Also gives the instance that was solved."""
        if query.work_limit < inf:  # what earlier rows have taught would change how far the work goes
            self._solved.clear()
            self.solver.forget()
        scale, found = weights.FINEST_SCALE, UNKNOWN
        while True:
            instance = self._instance(query, row, given, scale)
            if instance.parts in self._solved:
                return self._solved[instance.parts], instance
            scale /= weights.COARSER
            if instance.capped and query.aim == "costliest":
                continue  # a cap hides nothing from a cheapest answer that is under it, but may hide this one
            try:
                best, proved = self.solver.optimise(instance.parts, budget, _most_units(query, instance))
            except WeightOverflow:
                continue
            except Exhausted:
                return found, instance
            if best is None:
                if proved and query.max_cost < inf:
                    return INFEASIBLE, instance  # which other queries on these parts need not be
                return self._remember(instance, INFEASIBLE) if proved else found, instance
            found = Solution("feasible", actions_in(best.shown, instance.features))
            if not proved:
                return found, instance
            if not instance.capped or 0 <= best.costs.get(weights.COST, 0) < weights.CAP:
                found = Solution("optimal", self._best_of_ties(query, row, instance, best, budget))
                return found if budget.exhausted else self._remember(instance, found), instance

    def _instance(self, query: Query, row: np.ndarray, given: InstancePart, scale: float) -> Instance:
        features = self.instances.of_features(query, row, scale)
        priced = *features.values(), self.instances.of_query(query, scale)
        return Instance(scale, features, (given, *priced), any(part.capped for part in priced))

    def _best_of_ties(
        self, query: Query, row: np.ndarray, instance: Instance, best: AnswerSet, budget: Budget
    ) -> Actions:
        """Distances are rounded down one by one, so 2/3 + 1/3 gets ahead of 1/2 + 1/2.

        Where the best has two of them, the query itself compares the answer sets that come that close.
        """
        actions = actions_in(best.shown, instance.features)
        if sum(not query.features[position].unordered for position in actions) < 2:
            return actions
        only_counts = query.causal.cost == "l0" and not query.causal.has_proportional_charges
        rounded = weights.COST - only_counts  # the first level that adds up distances
        bounds = [cost for priority, cost in best.costs.items() if priority > rounded]
        bounds.append(best.costs.get(rounded, 0) + len(actions))
        ties = [
            actions_in(each.shown, instance.features)
            for each in self.solver.enumerate(bounds, MOST_TIES, budget)
        ]
        if all(each == actions for each in ties):
            return actions
        return ties[query.best(query.apply(row, ties), np.arange(len(ties)))]

    def _remember(self, instance: Instance, solution: Solution) -> Solution:
        if len(self._solved) * len(instance.parts) >= MOST_SOLVED:
            self._solved.clear()
        self._solved[instance.parts] = solution
        return solution


def _most_units(query: Query, instance: Instance) -> tuple[int, int] | None:
    """The cost's priority, and a sum of its weights that no answer within `max_cost` passes."""
    units = query.max_cost * instance.scale * (1 + 1e-6) + (weights.PREMIUM + 1) * len(instance.features)
    return (weights.COST, ceil(units)) if units < weights.CAP else None
