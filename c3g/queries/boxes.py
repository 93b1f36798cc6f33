"""Whether every action between two corners is valid and admissible. Bounds may say no where that is so."""

from __future__ import annotations

from itertools import permutations

import numpy as np

from c3g.causal.effects import Demand, demand, shifted
from c3g.causal.feature import Feature
from c3g.queries.bounds import Bounds, Pair, surely_reaches
from c3g.solve.bound_model import BoundModel
from c3g.solve.query import Query

Ends = tuple[Demand, Demand]


def works_throughout(
    problem: BoundModel, row: np.ndarray, low: np.ndarray, high: np.ndarray, question: Query
) -> np.ndarray:
    """`low` and `high` are (boxes, features) actions, among the values that an action may set."""
    box = _Effects(problem, row, low, high, question)
    for constraint in problem.causal.rules.constraints:
        if constraint.source not in question.lifted:
            box.sure &= ~box.bounds.possibly(constraint.body)
    return box.sure & surely_reaches(problem.imported, box.bounds, question.target)


class _Effects:
    """Carries the bounds on each value through the effects, causes first."""

    def __init__(
        self, problem: BoundModel, row: np.ndarray, low: np.ndarray, high: np.ndarray, question: Query
    ) -> None:
        self.causal = causal = problem.causal
        before = np.broadcast_to(row, low.shape)
        acted = ~np.isnan(low[0])
        self.low, self.high = np.where(acted, low, before), np.where(acted, high, before)
        self.bounds = Bounds(causal, self.low, self.high, before)
        self.untouched = causal.truth(before)
        self.sure = np.ones(len(low), bool)
        for position in dict.fromkeys([*causal.affected, *np.flatnonzero(acted).tolist()]):
            feature = question.features[position]
            self._visit(position, feature, row[position], acted[position])

    def _visit(self, position: int, feature: Feature, old: float, acted: bool) -> None:
        start, demands = self._demands(position, feature)
        low, high = self.low[:, position], self.high[:, position]
        for least, most in demands if acted else ():
            self.sure &= ~(least.active & ((low < most.low) | (high > least.high)))
        if feature.blank(old):
            return
        self.sure &= ~_may_conflict(demands)
        first, last = _settled(start, demands)
        if not acted:
            low[:], high[:] = first, last
            first = last = np.full_like(first, old)
        stays = (low == old) & (high == old)
        self.sure &= stays | ((low >= feature.range[0]) & (high <= feature.range[1]))
        if feature.immutable:
            self.sure &= stays
        if feature.increasing:
            self.sure &= low >= np.maximum(old, last)
        if feature.decreasing:
            self.sure &= high <= np.minimum(old, first)

    def _demands(self, position: int, feature: Feature) -> tuple[Pair, list[Ends]]:
        """Bounds on the value after its shifts, and each effect at its least and its greatest bound."""
        bounds, untouched, (lower, upper) = self.bounds, self.untouched, self.bounds.ends
        shifts, rules = self.causal.shifts.get(position, []), self.causal.effects.get(position, [])
        for body in [*(shift.body for shift in shifts), *(effect.body for effect in rules)]:
            self.sure &= bounds.surely(body) == bounds.possibly(body)
        first, last = (shifted(feature, shifts, end, untouched)[0] for end in (lower, upper))
        return (first, last), [
            (
                demand(feature, effect, first, lower, untouched),
                demand(feature, effect, last, upper, untouched),
            )
            for effect in rules
            if bounds.surely(effect.body).any()
        ]


def _settled(start: Pair, demands: list[Ends]) -> Pair:
    first, last = start
    for least, most in demands:
        floor = np.where(start[1] < least.low, least.landing, least.low)
        first = np.where(least.active, np.maximum(first, floor), first)
        last = np.where(least.active & (start[0] < most.low), np.maximum(last, most.landing), last)
        ceiling = np.where(start[0] > most.high, most.landing, most.high)
        last = np.where(least.active, np.minimum(last, ceiling), last)
        first = np.where(least.active & (start[1] > least.high), np.minimum(first, least.landing), first)
    return first, last


def _may_conflict(demands: list[Ends]) -> np.ndarray:
    """Wherever one effect can leave the value, every other must allow it."""
    conflict = np.zeros(1, bool)
    for (least, most), (other_least, other_most) in permutations(demands, 2):
        over = np.isfinite(most.low) & (most.landing > other_least.high)
        under = np.isfinite(least.high) & (least.landing < other_most.low)
        conflict = conflict | (least.active & other_least.active & (over | under))
    return conflict
