"""Outer approximations of curves and products, which are refined wherever the solver's point strays.

Each is exact at its *knots*. Binary variables say on which side of each knot an argument lies.
"""

from __future__ import annotations

from bisect import bisect, insort
from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np

from c3g.causal.feature import Interval
from c3g.solve.milp.comparisons import Milp
from c3g.solve.milp.expression import NO, YES, Affine

ERROR = 1e-9  # of a value's unit, which needs no cut
LEAP = 1.5  # from a new knot to the next, in its distances from the old one


class Argument:
    """An expression, and the knots that part its range."""

    def __init__(self, milp: Milp, amount: Affine, ends: Interval | None = None) -> None:
        self.milp, self.amount = milp, amount
        self.knots = list(ends or milp.bounds(amount))
        self._beyond = {self.knots[1]: NO, self.knots[0]: YES}

    def at(self, point: np.ndarray) -> float:
        return min(max(self.amount.at(point), self.knots[0]), self.knots[-1])

    def beyond(self, knot: float) -> Affine:
        """Whether the amount is on the upper side of the knot. At the knot itself, either side will do."""
        return self._beyond[knot]

    def outside(self, low: float, high: float) -> Affine:
        """At least 1 unless the amount lies between these knots."""
        return ~self._beyond[low] + self._beyond[high]

    def around(self, value: float) -> Interval:
        place = min(max(bisect(self.knots, value), 1), len(self.knots) - 1)
        return self.knots[place - 1], self.knots[place]

    def ahead(self, value: float) -> float:
        """A knot for the far side of a value near another, as the solver's points creep away from knots."""
        low, high = self.around(value)
        step = value - low if value - low < high - value else value - high
        return value + LEAP * step if abs(step) * 2 * (LEAP + 1) < high - low else value

    def split(self, value: float) -> float:
        """Returns the knot at this value, which is new unless one is all but there."""
        low, high = self.around(value)
        nearest = low if value - low < high - value else high
        if not low < value < high or abs(value - nearest) <= 1e-12 * abs(value):
            return nearest
        holds = self._beyond[value] = self.milp.side_of(self.amount, value)
        self.milp.require(self._beyond[low], when=holds)
        self.milp.require(holds, when=self._beyond[high])
        insort(self.knots, value)
        return value


class Product:
    """Holds `value` to the product of two arguments, by McCormick's planes. `unit` is a typical value."""

    def __init__(self, milp: Milp, first: Affine, second: Affine, value: Affine, unit: float) -> None:
        self.milp, self.value, self.unit = milp, value, unit
        self.first, self.second = Argument(milp, first), Argument(milp, second)
        self._corners: set[tuple[float, float]] = set()
        self._add_corners(self.first.knots, self.second.knots)

    def refine(self, point: np.ndarray) -> bool:
        a, b = self.first.at(point), self.second.at(point)
        return abs(self.value.at(point) - a * b) > ERROR * self.unit and self.make_exact_at(a, b)

    def make_exact_at(self, a: float, b: float) -> bool:
        """Wherever either argument has its value here. Returns whether that is new."""
        known, near_a, near_b = len(self._corners), self.first.around(a), self.second.around(b)
        a, b = self.first.split(a), self.second.split(b)
        self._add_corners([a], [b, *near_b, self.second.knots[0], self.second.knots[-1]])
        self._add_corners([*near_a, self.first.knots[0], self.first.knots[-1]], [b])
        return len(self._corners) > known

    def _add_corners(self, firsts: Iterable[float], seconds: list[float]) -> None:
        """`(first - a) * (second - b)` has a known sign in each quadrant around a pair of knots."""
        for a, b in ((a, b) for a in firsts for b in seconds if (a, b) not in self._corners):
            self._corners.add((a, b))
            excess = (self.value - self.first.amount * b - self.second.amount * a + a * b) * (1 / self.unit)
            right, above = self.first.beyond(a), self.second.beyond(b)
            for one, other in (right, above), (~right, ~above):
                self.milp.at_least_zero(excess, unless=~one + ~other)
                self.milp.at_least_zero(excess * -1.0, unless=~one + other)


class SmoothCurve:
    """Holds `value` to a function that is convex or concave on each side of 0, by tangents and chords."""

    def __init__(
        self,
        argument: Argument,
        function: Callable[[float], float],
        derivative: Callable[[float], float],
        value: Affine,
        unit: float,
        undefined: Affine,
    ) -> None:
        self.argument, self.function, self.derivative = argument, function, derivative
        self.value, self.unit, self.undefined = value, unit, undefined
        self._touched: set[float] = set()
        argument.split(0.0)
        self._branches = list(pairwise(argument.knots))
        for low, high in self._branches:
            self._add_chord(low, high)
            for at in np.linspace(low, high, 5).tolist():
                self._add_tangent(at)

    def refine(self, point: np.ndarray) -> bool:
        at = self.argument.at(point)
        error = abs(self.value.at(point) - self.function(at))
        if round(self.undefined.at(point)) or error <= ERROR * self.unit:
            return False
        ahead = self.argument.ahead(at)
        return self.make_exact_at(at) | self.make_exact_at(ahead)

    def make_exact_at(self, at: float) -> bool:
        """Returns whether that is new."""
        (low, high), known = self.argument.around(at), len(self._touched) + len(self.argument.knots)
        at = self.argument.split(at)
        if low < at < high:
            self._add_chord(low, at)
            self._add_chord(at, high)
        self._add_tangent(at)
        return len(self._touched) + len(self.argument.knots) > known

    def _add_chord(self, low: float, high: float) -> None:
        slope = (self.function(high) - self.function(low)) / (high - low)
        self._add_line(low, slope, -self._bend(low), self.argument.outside(low, high))

    def _add_tangent(self, at: float) -> None:
        if at not in self._touched and np.isfinite(slope := self.derivative(at)):
            self._touched.add(at)
            for low, high in self._branches:
                if low <= at <= high:
                    self._add_line(at, slope, self._bend(low), self.argument.outside(low, high))

    def _bend(self, start: float) -> float:
        """1 if the branch that goes on from here is convex, and -1 if it is concave."""
        low, high = next(branch for branch in self._branches if start < branch[1])
        return 1.0 if self.derivative(high) >= self.derivative(low) else -1.0

    def _add_line(self, at: float, slope: float, side: float, unless: Affine) -> None:
        """The value lies above the line for a `side` of 1, and below it for -1."""
        line = (self.argument.amount - at) * slope + self.function(at)
        self.argument.milp.at_least_zero((self.value - line) * (side / self.unit), unless + self.undefined)


class BrokenLine:
    """A rising piecewise linear function of an amount, by its convex hull between each two knots.

    `xs` and `ys` are its vertices, from the least amount to the greatest. `sides` has 1 if `value` must be
    held up, and -1 if it must be held down.
    """

    UNIT = 1e-2

    def __init__(
        self, milp: Milp, amount: Affine, xs: np.ndarray, ys: np.ndarray, sides: tuple[int, ...]
    ) -> None:
        self.milp, self.xs, self.ys, self.sides = milp, xs, ys, sides
        self.argument = Argument(milp, amount, (float(xs[0]), float(xs[-1])))
        self.value = milp.variable(ys[0] / self.UNIT, ys[-1] / self.UNIT) * self.UNIT
        self._add_hull(*self.argument.knots)

    def refine(self, point: np.ndarray) -> bool:
        at = self.argument.at(point)
        shortfall = float(np.interp(at, self.xs, self.ys)) - self.value.at(point)
        if all(side * shortfall <= ERROR for side in self.sides):
            return False
        known = set(pairwise(self.argument.knots))
        place = min(int(self.xs.searchsorted(at, "right")), len(self.xs) - 1)
        for vertex in self.xs[place - 1 : place + 1].tolist():
            self.argument.split(vertex)
        pieces = [piece for piece in pairwise(self.argument.knots) if piece not in known]
        for low, high in pieces:
            self._add_hull(low, high)
        return bool(pieces)

    def _add_hull(self, low: float, high: float) -> None:
        within, unless = (low <= self.xs) & (self.xs <= high), self.argument.outside(low, high)
        for side in self.sides:
            hull = _lower_hull(zip(self.xs[within].tolist(), (side * self.ys[within]).tolist(), strict=True))
            for (x, y), (next_x, next_y) in pairwise(hull):
                line = (self.argument.amount - x) * ((next_y - y) / (next_x - x)) + y
                self.milp.at_least_zero((self.value * side - line) * (1 / self.UNIT), unless)


def _lower_hull(vertices: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    hull: list[tuple[float, float]] = []
    for x, y in vertices:
        while len(hull) > 1:
            (first_x, first_y), (last_x, last_y) = hull[-2:]
            if (last_y - first_y) * (x - first_x) < (y - first_y) * (last_x - first_x):
                break
            hull.pop()
        hull.append((x, y))
    return hull
