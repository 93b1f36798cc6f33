"""Whether a tree ensemble can give a target when some of a state's values are set free."""

from __future__ import annotations

from math import inf

import numpy as np

from c3g.models.targets import Target
from c3g.solve.bound_model import BoundModel
from c3g.solve.budget import Budget
from c3g.solve.query import Query
from c3g.solve.trees.search import FlatModels, TreeSearch


class TreeReachability:
    """The tree search without a cutoff, which stops at the first answer. `model` has no rules."""

    def __init__(self, model: BoundModel, target: Target) -> None:
        query = Query.of(model, target)
        models = FlatModels(query.requirements, query.aim, query.subject)
        self._problem, self._runner = TreeSearch(query, models).problem, models.proof
        self._actionable = self._problem.actions.variables["actionable"]

    def can_reach(self, state: np.ndarray, free: np.ndarray, budget: Budget) -> tuple[bool | None, float]:
        """The verdict, which is None if the budget ran out; and a bound on the margin to spare."""
        self._actionable[:] = free
        self._runner.start(self._problem, state, cutoff=inf, first_only=True)
        is_settled = self._runner.run(budget)
        return self._runner.rank < inf if is_settled else None, self._runner.root_margin
