"""Comparisons as binary variables of a MILP, tied to their expressions by big-M constraints.

An expression over integers mostly takes evenly spaced values, and then `>` is exactly `>=` the next of them.
Any other comparison is inexact: a solver cannot tell on which side of the bound a value just beside it lies.
A relaxation lets such a value count either way, so it loses no answer and bounds the cost. A restriction
keeps a margin, so its answers stand.
"""

from __future__ import annotations

import operator
from collections.abc import Hashable, Mapping
from itertools import chain, pairwise
from math import remainder
from typing import NamedTuple, Protocol

import numpy as np

from c3g.causal import grid
from c3g.language.evaluate import NOISE, OPERATORS, decimal_sum
from c3g.language.formulas import Operator
from c3g.solve.budget import Budget
from c3g.solve.milp.expression import NO, YES, Affine, known, total
from c3g.solve.milp.formulation import Formulation, LinearConstraint

FINEST_SPACING = 1e-6  # of an expression's largest coefficient
MARGIN = 1e-5  # likewise

IntegerSum = tuple[tuple[int, float], ...]  # whole coefficients without a common factor, the first positive


class InexactComparison(NamedTuple):
    holds: Affine
    excess: Affine  # is over 0, or with `closed` at least 0, when it holds
    closed: bool


class Approximation(Protocol):
    def refine(self, point: np.ndarray) -> bool:
        """Cuts off the point if it strays from the truth. Returns whether it did."""


class Milp(Formulation):
    def __init__(
        self, budget: Budget, margin: float = 0.0, centres: Mapping[Hashable, float] | None = None
    ) -> None:
        super().__init__(budget)
        self.margin = margin  # in units of MARGIN for a restriction, and 0 for a relaxation
        self.inexact: list[InexactComparison] = []
        self.approximations: list[Approximation] = []
        self.clear: list[LinearConstraint] = []  # that would keep the scores clear of the model's rounding
        self.continuous_steps: dict[Hashable, Affine] = {}  # counts of steps that are too many for an integer
        self.centres = centres or {}  # where the relaxation had those
        self.truncated: dict[str, float] = {}  # for a number without ends: longer moves are left out
        self._thresholds: dict[IntegerSum, dict[int, Affine]] = {}  # for each, whether the sum reaches it
        self._threshold_rows: dict[IntegerSum, list[LinearConstraint]] = {}

    def spacing(self, expression: Affine) -> float:
        """The expression is its constant plus a multiple of this; 0 if there is no such number to use."""
        if not expression.terms:
            return np.inf
        if not all(self.integral[variable] for variable in expression.terms):
            return 0.0
        largest = spacing = max(map(abs, expression.terms.values()))
        for weight in expression.terms.values():
            rest = abs(weight)
            while rest > largest * 1e-9:
                spacing, rest = rest, abs(remainder(spacing, rest))
                if spacing < largest * FINEST_SPACING * 0.99:
                    return 0.0
            spacing = largest / round(largest / spacing)
        error = sum(
            abs(remainder(weight, spacing)) * max(-self.low[variable], self.high[variable])
            for variable, weight in expression.terms.items()
        )
        return spacing if error < spacing * 1e-6 else 0.0

    def is_multiple(self, expression: Affine, step: float) -> bool:
        weights = expression.constant, *expression.terms.values()
        return all(self.integral[variable] for variable in expression.terms) and all(
            abs(remainder(weight, step)) <= max(abs(weight), step) * 1e-14 for weight in weights
        )

    def compare(
        self,
        expression: Affine,
        op: Operator,
        bound: float = 0.0,
        doubt: float = 0.0,
        exact_tie: bool = False,
    ) -> Affine:
        """Whether `expression op bound`. Within `doubt` of the bound, only an `exact_tie` is sure."""
        if op == "=":
            return self.all_of(self.compare(expression, side, bound, doubt) for side in ("<=", ">="))
        if "<" in op:
            return self.compare(expression * -1.0, ">" if op == "<" else ">=", -bound, doubt)
        if not np.isfinite(bound):
            return known(bound < 0)
        spacing = self.spacing(expression)
        if spacing > 4 * doubt:
            count = rounded((bound - expression.constant) / spacing)
            nearest = _cleaned(expression, count * spacing if count else 0.0, bound)
            if not doubt or abs(nearest - bound) > doubt or (exact_tie and nearest == bound):
                passes = OPERATORS[op](nearest, bound)
                if not expression.terms:
                    return known(passes)
                return self._reaches(expression, spacing, count + (not passes))
        return self._inexactly(expression - bound, op == ">=", doubt)

    def side_of(self, expression: Affine, value: float) -> Affine:
        """Whether the expression is above the value, where either answer will do for the value itself."""
        low, high = self.bounds(expression)
        if not low < value < high:
            return known(value <= low)
        if self.spacing(expression):
            return self.compare(expression, ">=", value)
        above, scaled = self.binary(), (expression - value) * (1 / max(map(abs, expression.terms.values())))
        self.at_least_zero(scaled, unless=~above)
        self.at_least_zero(scaled * -1.0, unless=above)
        return above

    def when(self, condition: Affine, expression: Affine, least: float = -np.inf) -> Affine:
        """The expression where the condition holds, and 0 elsewhere. There it is `least` or more."""
        if not expression.terms:
            return condition * _cleaned(expression, 0.0, 0.0)
        if not condition.terms:
            return expression * condition.constant
        unit = max(map(abs, expression.terms.values()))
        spacing = self.spacing(expression)
        offset = remainder(expression.constant, spacing) if spacing else 0.0
        if abs(offset) > expression.size * NOISE:
            # The product is whole once the part between two multiples is taken out.
            return self.when(condition, expression - offset, least - offset) + condition * offset
        unit = spacing or unit
        scaled = expression * (1 / unit)
        low, high = self.bounds(scaled)
        floor = max(low, least / unit)
        if spacing:
            low, high, floor = round(low), round(high), float(np.ceil(floor - 1e-6))
        product = self.variable(min(floor, 0.0), max(high, 0.0), integral=bool(spacing))
        if not spacing:
            self.define(product, operator.mul, [condition, scaled])
        self.constrain(product - condition * high, high=0.0)
        self.constrain(product - condition * floor, low=0.0)
        self.constrain(scaled - product - ~condition * high, high=0.0)
        self.constrain(scaled - product - ~condition * low, low=0.0)
        return product * unit

    def near(self, expression: Affine, step: float) -> Affine:
        """A free multiple of `step`, which can come within a step of any value of the expression."""
        low, high = self.bounds(expression)
        return self.variable(np.floor(low / step) - 1, np.ceil(high / step) + 1, integer=True) * step

    def stays(self, expression: Affine, point: np.ndarray) -> Affine:
        """Whether the variables that decide the expression all have the values that they have at `point`."""
        same = []
        for variable in self.deciding(expression):
            alone, value = Affine({variable: 1.0}), float(point[variable])
            if self.integral[variable] and (self.low[variable], self.high[variable]) == (0, 1):
                same.append(alone if value else ~alone)
            else:
                same.append(self.compare(alone, "=", value))
        return self.all_of(same)

    def refine(self, point: np.ndarray) -> bool:
        return any([each.refine(point) for each in self.approximations])  # noqa: C419  (all are refined)

    def correct(self, point: np.ndarray) -> bool:
        """Rules out each inexact comparison's wrong reading at this point. Returns whether there was one."""
        wrong, point = False, self.exactly(point)
        for holds, excess, closed in list(self.inexact):
            moved = [weight * point[variable] for variable, weight in excess.terms.items()]
            value, noise = excess.at(point), NOISE * (excess.size + sum(map(abs, moved)))
            truth = closed if abs(value) <= noise else value > 0
            if truth != bool(round(holds.at(point))) and all(self.integral[v] for v in self.deciding(excess)):
                self.require(holds if truth else ~holds, when=self.stays(excess, point))
                wrong = True
        return wrong

    def all_rows(self) -> list[LinearConstraint]:
        for terms, reached in self._thresholds.items():
            if terms not in self._threshold_rows:
                self._threshold_rows[terms] = self._unary_encoding(Affine(dict(terms)), reached)
        return [*self.rows, *chain.from_iterable(self._threshold_rows.values())]

    def _unary_encoding(self, amount: Affine, reached: Mapping[int, Affine]) -> list[LinearConstraint]:
        """The thresholds on one sum are stated together, which is far tighter than a big-M for each."""
        low, high = map(round, self.bounds(amount))
        counts = sorted(reached)
        rows = [LinearConstraint((reached[a] - reached[b]).terms, 0.0, np.inf) for a, b in pairwise(counts)]
        least = total(reached[b] * (b - a) for a, b in pairwise([low, *counts]))
        most = total(reached[a] * (b - a) for a, b in pairwise([*counts, high + 1]))
        rows.append(LinearConstraint((amount - least).terms, low, np.inf))
        rows.append(LinearConstraint((amount - most).terms, -np.inf, counts[0] - 1.0))
        return rows

    def _reaches(self, expression: Affine, spacing: float, count: int) -> Affine:
        """Whether the expression's terms add up to `count` spacings or more."""
        terms = sorted((v, float(n)) for v, w in expression.terms.items() if (n := round(w / spacing)))
        if terms[0][1] < 0:
            return ~self._reaches(expression * -1.0, spacing, 1 - count)
        low, high = self.bounds(Affine(dict(terms)))
        if not low < count <= high:
            return known(count <= low)
        if high - low == 1:
            return Affine(dict(terms), -low)
        reached = self._thresholds.setdefault(tuple(terms), {})
        if count not in reached:
            reached[count] = self.binary()
            self._threshold_rows.pop(tuple(terms), None)
        return reached[count]

    def _inexactly(self, excess: Affine, closed: bool, doubt: float) -> Affine:
        if not excess.terms:
            return self.binary()
        unit = max(map(abs, excess.terms.values()))
        scaled, band = excess * (1 / unit), (doubt + excess.size * NOISE) / unit
        margin = band + MARGIN * (self.margin or 1.0)
        safe = (margin if doubt or not closed else 0.0), (-margin if doubt or closed else 0.0)
        over, under = safe if self.margin else (-doubt / unit, doubt / unit)
        low, high = self.bounds(scaled)
        if high < over - band or low > under + band:
            return NO if high < over - band else YES
        holds = self.binary()

        def sides(over: float, under: float) -> tuple[LinearConstraint, LinearConstraint]:
            above, below = scaled - ~holds * min(low - over, 0.0), scaled - holds * max(high - under, 0.0)
            return LinearConstraint(above.terms, over - above.constant, np.inf), LinearConstraint(
                below.terms, -np.inf, under - below.constant
            )

        self.rows += sides(over, under)
        if not doubt:
            self.inexact.append(InexactComparison(holds, excess, closed))
        elif not self.margin:
            self.clear += sides(*safe)
        return holds


def rounded(count: float) -> int:
    """A threshold may lie more steps away than a float can count."""
    return round(max(-1e300, min(count, 1e300)))


def _cleaned(expression: Affine, moved: float, bound: float) -> float:
    """The expression's constant plus `moved`, without rounding noise, as a state would hold it."""
    value, noise = expression.constant + moved, (expression.size + abs(moved)) * NOISE
    if abs(value - bound) > noise:
        return value
    if not bound:
        return 0.0
    if expression.size == abs(expression.constant):  # the row's own value, which is exact however large
        return float(decimal_sum(expression.constant, grid.tidy(moved, abs(moved) * NOISE)))
    return float(grid.tidy(value, noise))
