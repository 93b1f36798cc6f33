"""What an option uses up: its rank, and the counts of actions that a question limits."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from c3g.causal.model import CausalModel
from c3g.solve.query import Query

# A rank is the cost, plus the tie-breaks at these rates: changes (distance under l0), distance, rarity.
FIRST_TIE, SECOND_TIE, THIRD_TIE = 1e-7, 1e-10, 1e-13


class Count(NamedTuple):
    positions: frozenset[int] | None  # the features whose actions count; None for all
    each: int
    limit: int


class Uses:
    def __init__(self, causal: CausalModel, question: Query) -> None:
        self.causal, self.question = causal, question
        self.counts = [Count(avoided, 1, len(avoided) - 1) for avoided in question.avoid]
        if question.max_changes is not None:
            self.counts.append(Count(None, 1, min(question.max_changes, len(causal.features))))
        if question.aim == "costliest":  # it must act
            self.counts.append(Count(None, -1, -1))
        self.limits = np.array([count.limit for count in self.counts], float)
        # Whether every cost is a whole number.
        self.whole = causal.cost == "l0" and all(
            float(amount).is_integer()
            for amount in [*(f.weight for f in causal.features), *(c.amount for c in causal.rules.charges)]
        )
        self._heaviest = max(feature.weight for feature in causal.features) or 1.0
        self._sign = -1 if question.aim == "costliest" else 1

    def of_action(
        self, position: int, acts: np.ndarray, start: np.ndarray | float, end: np.ndarray
    ) -> np.ndarray:
        """(uses, options) for one feature, which goes from `start` to `end` by an action where `acts`."""
        feature, cost = self.question.features[position], self.causal.cost
        distance = feature.distance(start, end, "l1")
        price = distance if cost == "l1" else feature.distance(start, end, cost)
        first = FIRST_TIE
        if cost == "l0":
            first *= distance * feature.weight / self._heaviest
        rank = self._sign * feature.weight * price + first + SECOND_TIE * distance
        uses = np.empty((1 + len(self.counts), len(acts)))
        uses[0] = np.where(acts, rank + THIRD_TIE * end if feature.unordered else rank, 0.0)
        for use, count in zip(uses[1:], self.counts, strict=True):
            use[:] = acts * count.each * (count.positions is None or position in count.positions)
        return uses

    def of_charges(self, charges: np.ndarray) -> np.ndarray:
        return np.outer(np.arange(1 + len(self.counts)) == 0, self._sign * charges)

    def least_cost(self, rank: float) -> float:
        """A lower bound on the cheapest cost, from one on the rank."""
        if self.question.aim != "cheapest":
            return 0.0
        least = max(0.0, rank - 2 * FIRST_TIE * (len(self.causal.features) + rank))
        return float(np.ceil(least)) if self.whole else least
