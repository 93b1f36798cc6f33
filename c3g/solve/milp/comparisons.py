"""Comparisons as conditions of an integer program.

An expression over whole variables mostly takes evenly spaced values, and then `>` is exactly `>=` the next
of them. Any other comparison is *loose*: a solver cannot tell on which side of the bound a value just beside
it lies. A relaxed program lets such a value count either way, so it loses no answer and bounds the cost; a
cautious one keeps a margin, so its answers stand.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping
from itertools import pairwise
from math import remainder
from typing import NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.language.evaluate import NOISE, OPERATORS
from c3g.language.formulas import Operator
from c3g.solve.milp.linear import NO, YES, Linear, known, total
from c3g.solve.milp.program import Program, Row

FINEST_SPACING = 1e-6  # of an expression's largest coefficient
MARGIN = 1e-5  # likewise

Form = tuple[tuple[int, float], ...]  # whole coefficients without a common factor, the first positive


class Loose(NamedTuple):
    holds: Linear
    excess: Linear  # is over 0, or with `closed` at least 0, when it holds
    closed: bool


class Arithmetic(Program):
    def __init__(self, caution: float = 0.0, centres: Mapping[Hashable, float] | None = None) -> None:
        super().__init__()
        self.caution = caution  # margins to keep; 0 for a relaxed program
        self.loose: list[Loose] = []
        self.clear: list[Row] = []  # rows that would keep the scores clear of the model's own rounding
        self.uncounted: dict[Hashable, Linear] = {}  # counts of steps that are too many to keep whole
        self.centres = centres or {}  # where a relaxed program had those
        self.cut_short: dict[str, float] = {}  # for a number without ends: longer moves are left out
        self._ladders: dict[Form, dict[int, Linear]] = {}  # for each bound, whether the form reaches it

    def spacing(self, expression: Linear) -> float:
        """The expression is its constant plus a multiple of this; 0 if there is no such number to use."""
        if not all(self.whole[variable] for variable in expression.terms):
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

    def is_multiple(self, expression: Linear, step: float) -> bool:
        weights = expression.constant, *expression.terms.values()
        return all(self.whole[variable] for variable in expression.terms) and all(
            abs(remainder(weight, step)) <= max(abs(weight), step) * 1e-14 for weight in weights
        )

    def compare(self, expression: Linear, op: Operator, bound: float = 0.0, blur: float = 0.0) -> Linear:
        """Whether `expression op bound`. Within `blur` of the bound, only an exact tie is sure."""
        if op == "=":
            return self.all_of(self.compare(expression, side, bound, blur) for side in ("<=", ">="))
        if "<" in op:
            return self.compare(expression * -1.0, ">" if op == "<" else ">=", -bound, blur)
        if not np.isfinite(bound):
            return known(bound < 0)
        spacing = self.spacing(expression) if expression.terms else np.inf
        if spacing > 4 * blur:
            count = rounded((bound - expression.constant) / spacing)
            nearest = _cleaned(expression, count * spacing if count else 0.0, bound)
            if not 0 < abs(nearest - bound) <= blur:
                passes = OPERATORS[op](nearest, bound)
                if not expression.terms:
                    return known(passes)
                return self._reaches(expression, spacing, count + (not passes))
        return self._loosely(expression - bound, op == ">=", blur)

    def when(self, condition: Linear, expression: Linear, least: float = -np.inf) -> Linear:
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
        product = self.variable(min(floor, 0.0), max(high, 0.0), whole=bool(spacing))
        self.keep(product - condition * high, high=0.0)
        self.keep(product - condition * floor, low=0.0)
        self.keep(scaled - product - ~condition * high, high=0.0)
        self.keep(scaled - product - ~condition * low, low=0.0)
        return product * unit

    def near(self, expression: Linear, step: float) -> Linear:
        """A free multiple of `step`, which can come within a step of any value of the expression."""
        low, high = self.bounds(expression)
        return self.variable(np.floor(low / step) - 1, np.ceil(high / step) + 1, integer=True) * step

    def stays(self, expression: Linear, point: np.ndarray) -> Linear:
        """Whether the expression's variables all have the values that they have at `point`."""
        same = []
        for variable in expression.terms:
            alone, value = Linear({variable: 1.0}), float(point[variable])
            if self.whole[variable] and (self.low[variable], self.high[variable]) == (0, 1):
                same.append(alone if value else ~alone)
            else:
                same.append(self.compare(alone, "=", value))
        return self.all_of(same)

    def correct(self, point: np.ndarray) -> bool:
        """Rules out each loose comparison's wrong reading at this point. Returns whether there was one."""
        wrong = False
        for holds, excess, closed in list(self.loose):
            moved = [weight * point[variable] for variable, weight in excess.terms.items()]
            value, noise = excess.at(point), NOISE * (excess.size + sum(map(abs, moved)))
            truth = closed if abs(value) <= noise else value > 0
            if truth != bool(round(holds.at(point))) and all(self.whole[v] for v in excess.terms):
                self.require(holds if truth else ~holds, when=self.stays(excess, point))
                wrong = True
        return wrong

    def all_rows(self) -> Iterator[Row]:
        """The bounds on one form make a ladder, which is far tighter than a row for each of them."""
        yield from self.rows
        for form, ladder in self._ladders.items():
            expression, rungs = Linear(dict(form)), sorted(ladder)
            low, high = self.bounds(expression)
            for lower, upper in pairwise(rungs):
                yield Row((ladder[lower] - ladder[upper]).terms, 0.0, np.inf)
            least = total(ladder[b] * (b - a) for a, b in pairwise([low, *rungs]))  # type: ignore[index]
            most = total(ladder[a] * (b - a) for a, b in pairwise([*rungs, high + 1]))  # type: ignore[index]
            yield Row((expression - least).terms, low, np.inf)
            yield Row((expression - most).terms, -np.inf, rungs[0] - 1.0)

    def _reaches(self, expression: Linear, spacing: float, count: int) -> Linear:
        """Whether the expression's terms add up to `count` spacings or more."""
        form = sorted((v, float(n)) for v, w in expression.terms.items() if (n := round(w / spacing)))
        if form[0][1] < 0:
            return ~self._reaches(expression * -1.0, spacing, 1 - count)
        low, high = self.bounds(Linear(dict(form)))
        if not low < count <= high:
            return known(count <= low)
        if high - low == 1:
            return Linear(dict(form), -low)
        ladder = self._ladders.setdefault(tuple(form), {})
        if count not in ladder:
            ladder[count] = self.flag()
        return ladder[count]

    def _loosely(self, excess: Linear, closed: bool, blur: float) -> Linear:
        if not excess.terms:
            return self.flag()
        unit = max(map(abs, excess.terms.values()))
        scaled, band = excess * (1 / unit), (blur + excess.size * NOISE) / unit
        margin = band + MARGIN * (self.caution or 1.0)
        safe = (margin if blur or not closed else 0.0), (-margin if blur or closed else 0.0)
        over, under = safe if self.caution else (-blur / unit, blur / unit)
        low, high = self.bounds(scaled)
        if high < over - band or low > under + band:
            return NO if high < over - band else YES
        holds = self.flag()

        def sides(over: float, under: float) -> tuple[Row, Row]:
            above, below = scaled - ~holds * min(low - over, 0.0), scaled - holds * max(high - under, 0.0)
            return Row(above.terms, over - above.constant, np.inf), Row(
                below.terms, -np.inf, under - below.constant
            )

        self.rows += sides(over, under)
        if not blur:
            self.loose.append(Loose(holds, excess, closed))
        elif not self.caution:
            self.clear += sides(*safe)
        return holds


def rounded(count: float) -> int:
    """A threshold may lie more steps away than a float can count."""
    return round(max(-1e300, min(count, 1e300)))


def _cleaned(expression: Linear, moved: float, bound: float) -> float:
    """The expression's constant plus `moved`, without rounding noise, as a state would hold it."""
    value, noise = expression.constant + moved, (expression.size + abs(moved)) * NOISE
    if abs(value - bound) > noise:
        return value
    if not bound:
        return 0.0
    return float(grid.tidy(np.array(value), np.array(noise)))
