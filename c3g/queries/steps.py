"""An order for an answer's actions, in which every state on the way is admissible.

A state is untimely if a counterfactual has its target there already, or if a semifactual has lost it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, pairwise
from operator import or_
from typing import Any

import numpy as np

from c3g.render.steps import step_between
from c3g.results.steps import Step
from c3g.solve.budget import Budget
from c3g.solve.query import Query

MOST_ORDERED = 10  # up to this many actions, every order is weighed
MOST_ROUNDS = 200  # of trials for more actions than that; then the rest share the last step


def steps(query: Query, before: np.ndarray, actions: np.ndarray, outcomes: Iterable[Any]) -> list[list[Step]]:
    """For each row, given the outcome of all its actions. Most need only be put with their causes first."""
    plans = [_Plan(query, *each) for each in zip(before, actions, outcomes, strict=True)]
    chains = [plan.one_by_one(0) for plan in plans]
    states = _States(
        query, [(plan, subset) for plan, chain in zip(plans, chains, strict=True) for subset in chain]
    )
    found = []
    for plan, chain in zip(plans, chains, strict=True):
        if all(states.is_good(plan, subset) for subset in chain[:-1]):
            found.append(states.steps(plan, chain))
        else:
            found.append(plan.best() if len(plan.acted) <= MOST_ORDERED else plan.greedy())
    return found


class _Plan:
    """One row's actions. A subset of them is a bit mask, and a chain is a list of growing subsets."""

    def __init__(self, query: Query, row: np.ndarray, actions: np.ndarray, outcome: Any) -> None:
        self.query, self.row, self.actions, self.outcome = query, row, actions, outcome
        affected = query.causal.affected
        acted = np.flatnonzero(~np.isnan(actions)).tolist()
        self.acted = sorted(acted, key=lambda p: affected.index(p) if p in affected else -1)
        self.everything = (1 << len(acted)) - 1

    def positions(self, subset: int) -> list[int]:
        return [position for bit, position in enumerate(self.acted) if subset >> bit & 1]

    def one_by_one(self, taken: int) -> list[int]:
        """The chain that adds the other actions in their own order."""
        return list(accumulate(self._others(taken), or_, initial=taken))[1:]

    def best(self) -> list[Step]:
        """By dynamic programming: the fewest untimely states, then the most steps, then causes first."""
        states = self._states(range(1, self.everything + 1))
        allowed = [subset for subset in range(1, self.everything) if states.is_admissible(self, subset)]
        allowed.append(self.everything)

        @cache
        def onward(taken: int) -> tuple[int, int, tuple[int, ...]]:
            if taken == self.everything:
                return 0, 0, ()
            options = []
            for later in _minimal([each for each in allowed if each & taken == taken and each != taken]):
                untimely, count, rest = onward(later)
                options.append((untimely + (not states.is_good(self, later)), count - 1, (later, *rest)))
            return min(options)

        return states.steps(self, list(onward(0)[2]))

    def greedy(self) -> list[Step]:
        budget, chain = Budget(self.query.time_limit, MOST_ROUNDS), [0]
        while chain[-1] != self.everything:
            chain += self._next(chain[-1], budget)
        return self._states(chain[1:]).steps(self, chain[1:])

    def _next(self, taken: int, budget: Budget) -> list[int]:
        """Actions in their own order while those are good; else any one; else all that cannot wait."""
        if budget.exhausted:
            return [self.everything]
        budget.spend(1)
        straight, singles = self.one_by_one(taken), [taken | bit for bit in self._others(taken)]
        states = self._states([*straight, *singles])
        good = [states.is_good(self, subset) for subset in straight]
        if good[0]:
            return straight if all(good) else straight[: good.index(False)]
        if admissible := [subset for subset in singles if states.is_admissible(self, subset)]:
            return [max(admissible, key=lambda subset: states.is_good(self, subset))]

        later = self.everything
        while not budget.exhausted:
            budget.spend(1)
            fewer = [later ^ bit for bit in self._others(taken) if later & bit and later ^ bit != taken]
            states = self._states(fewer)
            admissible = [subset for subset in fewer if states.is_admissible(self, subset)]
            if not admissible:
                break
            later = min(admissible)
        return [later]

    def _others(self, taken: int) -> list[int]:
        return [1 << bit for bit in range(len(self.acted)) if not taken >> bit & 1]

    def _states(self, subsets: Sequence[int]) -> _States:
        return _States(self.query, [(self, subset) for subset in subsets])


class _States:
    """Where subsets of the plans' actions lead."""

    def __init__(self, query: Query, subsets: list[tuple[_Plan, int]]) -> None:
        self.index = {subset: number for number, subset in enumerate(subsets)}
        before, actions = np.full((2, len(subsets), len(query.features)), np.nan)
        self.outcomes = np.full(len(subsets), None, object)
        partial = np.ones(len(subsets), bool)
        for number, (plan, subset) in enumerate(subsets):
            positions = plan.positions(subset)
            before[number], actions[number, positions] = plan.row, plan.actions[positions]
            if subset == plan.everything:
                self.outcomes[number], partial[number] = plan.outcome, False
        self.done = query.apply(before, actions)

        # The model need not be able to judge a state that the rules forbid.
        asked = np.flatnonzero(self.done.admissible & partial)
        self.good = self.done.admissible.copy()
        if len(asked):
            self.outcomes[asked] = query.model.outcomes(self.done.after[asked], query.target)
            met = query.target.accepts(self.outcomes[asked])
            for model, target in query.requirements[1:]:
                met[met] = model.reaches(self.done.after[asked[met]], target)
            self.good[asked] = ~met if query.aim == "cheapest" else met

    def is_admissible(self, plan: _Plan, subset: int) -> bool:
        return self.done.admissible[self.index[plan, subset]]

    def is_good(self, plan: _Plan, subset: int) -> bool:
        """Admissible, and not untimely."""
        return self.good[self.index[plan, subset]]

    def steps(self, plan: _Plan, chain: list[int]) -> list[Step]:
        found = []
        for earlier, subset in pairwise([0, *chain]):
            last, now = self.index.get((plan, earlier)), self.index[plan, subset]
            acted = plan.positions(subset & ~earlier)
            found.append(step_between(self.done, last, now, acted, self.outcomes[now]))
        return found


def _minimal(subsets: list[int]) -> list[int]:
    """Of subsets in rising order, those that contain no other."""
    minimal: list[int] = []
    for subset in subsets:
        if not any(subset & smaller == smaller for smaller in minimal):
            minimal.append(subset)
    return minimal
