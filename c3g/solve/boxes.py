"""Whether every action between two corners is valid and admissible. Bounds may say no where that is so."""

from __future__ import annotations

import numpy as np

from c3g.features import effects
from c3g.features.feature import Feature
from c3g.solve.bounds import Bounds, surely_reaches
from c3g.solve.problem import Problem
from c3g.solve.question import Question


def works_throughout(
    problem: Problem, row: np.ndarray, low: np.ndarray, high: np.ndarray, question: Question
) -> np.ndarray:
    """`low` and `high` are (boxes, features) actions, among the values that an action may set."""
    box = _Effects(problem, row, low, high, question)
    for constraint in problem.world.rules.constraints:
        if constraint.source not in question.lifted:
            box.sure &= ~box.bounds.possibly(constraint.body)
    return box.sure & surely_reaches(problem.model, box.bounds, question.target)


class _Effects:
    """Carries the bounds on each value through the effects, causes first."""

    def __init__(
        self, problem: Problem, row: np.ndarray, low: np.ndarray, high: np.ndarray, question: Question
    ) -> None:
        self.world = world = problem.world
        before = np.broadcast_to(row, low.shape)
        acted = ~np.isnan(low[0])
        self.low, self.high = np.where(acted, low, before), np.where(acted, high, before)
        self.bounds = Bounds(world, self.low, self.high, before)
        self.untouched = world.truth(before)
        self.sure = np.ones(len(low), bool)
        for position in dict.fromkeys([*world.affected, *np.flatnonzero(acted).tolist()]):
            feature = question.features[position]
            settled = self._settle(position, feature, acted[position])
            if not feature.blank(row[position]):
                self._check(position, feature, row[position], settled)

    def _settle(self, position: int, feature: Feature, acted: bool) -> tuple[np.ndarray, np.ndarray]:
        bounds, untouched = self.bounds, self.untouched
        shifts, rules = self.world.shifts.get(position, []), self.world.effects.get(position, [])
        for body in [*(shift.body for shift in shifts), *(effect.body for effect in rules)]:
            self.sure &= bounds.surely(body) == bounds.possibly(body)
        first, last = (effects.shifted(feature, shifts, end, untouched)[0] for end in bounds.ends)
        demands = [
            [
                effects.demand(feature, effect, start, end, untouched)
                for start, end in zip((first, last), bounds.ends, strict=True)
            ]
            for effect in rules
            if bounds.surely(effect.body).any()
        ]
        for least, most in demands:
            floor, ceiling = least.active & np.isfinite(least.low), least.active & np.isfinite(least.high)
            first = np.where(floor, np.maximum(first, least.low), first)
            last = np.where(floor, np.maximum(last, most.landing), last)
            first = np.where(ceiling, np.minimum(first, least.landing), first)
            last = np.where(ceiling, np.minimum(last, most.high), last)
            for other, _ in demands:
                if other is not least:  # wherever the one lands, the other must allow it
                    self.sure &= ~(floor & other.active & (most.landing > other.high))
            for _, other in demands:
                if other is not most:
                    self.sure &= ~(ceiling & other.active & (least.landing < other.low))
            if acted:
                outside = (self.low[:, position] < most.low) | (self.high[:, position] > least.high)
                self.sure &= ~(least.active & outside)
        if not acted:
            self.low[:, position], self.high[:, position] = first, last
        return (first, last) if acted else (np.full_like(first, np.nan),) * 2

    def _check(
        self, position: int, feature: Feature, old: float, settled: tuple[np.ndarray, np.ndarray]
    ) -> None:
        """`settled` bounds where an action starts, and is NaN without one."""
        low, high = self.low[:, position], self.high[:, position]
        stays = (low == old) & (high == old)
        self.sure &= stays | ((low >= feature.range[0]) & (high <= feature.range[1]))
        if feature.immutable:
            self.sure &= stays
        if feature.increasing:
            self.sure &= low >= np.fmax(old, settled[1])
        if feature.decreasing:
            self.sure &= high <= np.fmin(old, settled[0])
