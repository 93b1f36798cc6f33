"""The causal model over intervals: what is sure when each action is only known to lie between two values.

This is interval arithmetic. What it vouches for is true, but it may fail to vouch for what is true.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import permutations
from typing import NamedTuple

import numpy as np

from c3g.causal.effects import Demand, demand, shifted
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel, StateTruth
from c3g.language.evaluate import NOISE, OPERATORS, Truth, denoised
from c3g.language.formulas import (
    AllOf,
    AnyOf,
    AtLeast,
    Changed,
    Compare,
    Formula,
    Helper,
    Not,
    Operation,
    Operator,
    Relation,
    Sum,
)
from c3g.language.ground import Source
from c3g.language.operations import bounds
from c3g.language.order import right_side


class Verdict(NamedTuple):
    """For each box, whether a formula holds for all of its states, and whether it may hold for some."""

    surely: np.ndarray
    possibly: np.ndarray


class IntervalTruth:
    """Formulas on boxes of states, from `low` to `high`. Both are read in place, and agree in categories."""

    def __init__(self, causal: CausalModel, low: np.ndarray, high: np.ndarray, before: np.ndarray) -> None:
        self.causal, self.size = causal, len(low)
        self.low, self.high = causal.truth(low, before), causal.truth(high, before)
        self._known: dict[Formula, Verdict] = {}
        self._ranges: dict[Operation, tuple[np.ndarray, np.ndarray]] = {}

    def __call__(self, formula: Formula) -> Verdict:
        if formula not in self._known:
            self._known[formula] = self._evaluate(formula)
        return self._known[formula]

    def total(self, expression: Sum, upper: bool) -> tuple[np.ndarray, np.ndarray]:
        """The expression's least or greatest value, and the rounding noise that it may carry."""
        corner = {
            name: (self.high if upper == (coefficient > 0) else self.low).column(name)
            for coefficient, name, was in expression.terms
            if not was
        }
        value, noise = Truth(self.size, corner, self.low.before).total(replace(expression, nonlinear=()))
        for coefficient, operation in expression.nonlinear:
            term = coefficient * self._bounds(operation)[upper == (coefficient > 0)]
            value, noise = value + term, noise + np.abs(term) * NOISE
        return value, noise

    def is_doubtful(self, expression: Sum) -> np.ndarray:
        """The boxes in which it may be undefined for some states, and not for others."""
        doubtful = np.zeros(self.size, bool)
        for _, operation in expression.nonlinear:
            doubtful |= np.isnan(self._bounds(operation)[0])
        if doubtful.any():
            ends = [(self.low.column(*each), self.high.column(*each)) for each in expression.reads()]
            doubtful &= np.any([low < high for low, high in ends], axis=0)
            doubtful &= ~np.any([np.isnan(low) for low, _ in ends], axis=0)
        return doubtful

    def _bounds(self, operation: Operation) -> tuple[np.ndarray, np.ndarray]:
        if operation not in self._ranges:
            lows = [denoised(*self.total(each, upper=False)) for each in operation.arguments]
            highs = [denoised(*self.total(each, upper=True)) for each in operation.arguments]
            self._ranges[operation] = bounds(operation, lows, highs)
        return self._ranges[operation]

    def _evaluate(self, formula: Formula) -> Verdict:
        match formula:
            case Not():
                return _negated(self(formula.part))
            case AllOf():
                return self._at_least(len(formula.parts), formula.parts, [1] * len(formula.parts))
            case AnyOf() | Helper():
                return self._at_least(1, formula.parts, [1] * len(formula.parts))
            case AtLeast():
                return self._at_least(formula.bound, formula.parts, formula.weights)
            case Relation():
                least, most = (denoised(*self.total(formula.sum, upper)) for upper in (False, True))
                surely, possibly = _compared(least, most, formula.op, 0.0)
                return Verdict(surely, possibly | self.is_doubtful(formula.sum))
            case Compare(name, op, value, was) if self.causal[name].categories is None and not was:
                if not isinstance(value, str):
                    return _compared(self.low.column(name), self.high.column(name), op, value)
            case Changed(name):
                least, most, old = self.low.column(name), self.high.column(name), self.low.column(name, True)
                differs, present = _negated(_compared(least, most, "=", old)), ~np.isnan(least)
                return Verdict(present & differs.surely, present & differs.possibly)
        return Verdict(self.low(formula), self.low(formula))

    def _at_least(self, bound: int, parts: Sequence[Formula], weights: Sequence[int]) -> Verdict:
        sure, possible = np.zeros((2, self.size), int)
        for part, weight in zip(parts, weights, strict=True):
            sure += weight * self(part).surely
            possible += weight * self(part).possibly
        return Verdict(sure >= bound, possible >= bound)


def _negated(verdict: Verdict) -> Verdict:
    return Verdict(~verdict.possibly, ~verdict.surely)


def _compared(least: np.ndarray, most: np.ndarray, op: Operator, bound: float | np.ndarray) -> Verdict:
    first, last = OPERATORS[op](least, bound), OPERATORS[op](most, bound)
    return Verdict(first & last, (least <= bound) & (bound <= most) if op == "=" else first | last)


class _Extreme(StateTruth):
    """Gives `effects.py` the least, or the greatest, value of each expression, as if it were one state's."""

    def __init__(self, boxes: IntervalTruth, after: np.ndarray, before: np.ndarray, upper: bool) -> None:
        super().__init__(boxes.causal, after, before)
        self.boxes, self.upper = boxes, upper

    def __call__(self, formula: Formula) -> np.ndarray:
        return self.boxes(formula).surely

    def total(self, expression: Sum) -> tuple[np.ndarray, np.ndarray]:
        return self.boxes.total(expression, self.upper)


class IntervalIntervention:
    """`Intervention` for boxes of actions on one row. `admissible` is true where all of a box surely is.

    `low` and `high` are (boxes, features). All act on the same features, with values that an action may set.
    """

    def __init__(
        self,
        causal: CausalModel,
        row: np.ndarray,
        low: np.ndarray,
        high: np.ndarray,
        features: Sequence[Feature],
        lifted: Collection[Source] = (),
    ) -> None:
        self.causal = causal
        before, acted = np.broadcast_to(row, low.shape), ~np.isnan(low[0])
        self.low, self.high = np.where(acted, low, before), np.where(acted, high, before)
        self.truth = IntervalTruth(causal, self.low, self.high, before)
        self._lower = _Extreme(self.truth, self.low, before, upper=False)
        self._upper = _Extreme(self.truth, self.high, before, upper=True)
        self._untouched = causal.truth(before)

        self.admissible = np.ones(len(low), bool)
        for position in dict.fromkeys([*causal.affected, *np.flatnonzero(acted).tolist()]):
            self._settle(position, features[position], row[position], acted[position])
        for constraint in causal.rules.constraints:
            if constraint.source not in lifted:
                self.admissible &= ~self.truth(constraint.body).possibly

    def _settle(self, position: int, feature: Feature, old: float, acted: bool) -> None:
        first, last, demands = self._demands(position, feature)
        low, high = self.low[:, position], self.high[:, position]
        if acted:
            for least, most in demands:
                self.admissible &= ~(least.active & ((low < most.low) | (high > least.high)))
        if feature.blank(old):
            return
        self._forbid_conflicts(demands)
        first, last = _settled(first, last, demands)
        if not acted:
            low[:], high[:] = first, last

        stays = (low == old) & (high == old)
        self.admissible &= stays | ((low >= feature.range[0]) & (high <= feature.range[1]))
        if feature.immutable:
            self.admissible &= stays
        # An action must also keep to its direction from wherever the effects leave the value.
        if feature.increasing:
            self.admissible &= low >= (np.maximum(old, last) if acted else old)
        if feature.decreasing:
            self.admissible &= high <= (np.minimum(old, first) if acted else old)

    def _demands(
        self, position: int, feature: Feature
    ) -> tuple[np.ndarray, np.ndarray, list[tuple[Demand, Demand]]]:
        """The least and greatest value after the shifts, and each effect at its least and greatest bound."""
        for rule in self.causal.rules_on(position):
            # A box that a rule applies to only in part is not vouched for.
            self.admissible &= self.truth(rule.body).surely == self.truth(rule.body).possibly
            self.admissible &= ~(self.truth(rule.body).possibly & self.truth.is_doubtful(right_side(rule)))
        shifts = self.causal.shifts.get(position, [])
        first, _ = shifted(feature, shifts, self._lower, self._untouched)
        last, _ = shifted(feature, shifts, self._upper, self._untouched)
        demands = []
        for effect in self.causal.effects.get(position, ()):
            if self.truth(effect.body).surely.any():
                least = demand(feature, effect, first, self._lower, self._untouched)
                most = demand(feature, effect, last, self._upper, self._untouched)
                demands.append((least, most))
        return first, last, demands

    def _forbid_conflicts(self, demands: list[tuple[Demand, Demand]]) -> None:
        """Wherever one effect can leave the value, every other must allow it."""
        for (least, most), (other_least, other_most) in permutations(demands, 2):
            over = np.isfinite(most.low) & (most.landing > other_least.high)
            under = np.isfinite(least.high) & (least.landing < other_most.low)
            self.admissible &= ~(least.active & other_least.active & (over | under))


def _settled(
    start_low: np.ndarray, start_high: np.ndarray, demands: list[tuple[Demand, Demand]]
) -> tuple[np.ndarray, np.ndarray]:
    """Bounds on where the effects take a value that starts between two others."""
    low, high = start_low, start_high
    for least, most in demands:
        # A lower bound pushes the value up. Only one that surely fails it surely goes as far as the landing.
        floor = np.where(start_high < least.low, least.landing, least.low)
        low = np.where(least.active, np.maximum(low, floor), low)
        high = np.where(least.active & (start_low < most.low), np.maximum(high, most.landing), high)
        # An upper bound is its mirror image.
        ceiling = np.where(start_low > most.high, most.landing, most.high)
        high = np.where(least.active, np.minimum(high, ceiling), high)
        low = np.where(least.active & (start_high > least.high), np.minimum(low, least.landing), low)
    return low, high
