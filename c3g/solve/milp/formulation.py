"""A MILP under construction: variables, linear constraints, and logic. What is constant is folded away."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from c3g.solve.budget import Budget
from c3g.solve.milp.expression import NO, YES, Affine, total


class LinearConstraint(NamedTuple):
    """`low <= terms <= high`"""

    terms: dict[int, float]
    low: float
    high: float


class Formulation:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget  # a large forest can take longer to state than the time limit allows
        self.low: list[float] = []
        self.high: list[float] = []
        self.integer: list[bool] = []
        self.integral: list[bool] = []  # whole in every solution, whether or not the solver is told so
        self.rows: list[LinearConstraint] = []
        self.impossible = False
        self._group: dict[int, int] = {}  # at most one variable of a group is 1
        self._conjunctions: dict[frozenset[object], Affine] = {}
        self._definitions: dict[int, tuple[Callable[..., float], Sequence[Affine]]] = {}

    def variable(self, low: float, high: float, integer: bool = False, integral: bool = False) -> Affine:
        self.budget.check()
        self.low.append(low)
        self.high.append(high)
        self.integer.append(integer)
        self.integral.append(integer or integral)
        return Affine({len(self.low) - 1: 1.0})

    def binary(self) -> Affine:
        return self.variable(0.0, 1.0, integer=True)

    def exclude_each_other(self, binaries: Iterable[Affine]) -> None:
        together = total(binaries)
        if len(together.terms) + together.constant > 1:
            self.constrain(together, high=1.0)
        self._group.update(dict.fromkeys(together.terms, next(iter(together.terms), 0)))

    def bounds(self, expression: Affine) -> tuple[float, float]:
        low = high = expression.constant
        for variable, weight in expression.terms.items():
            ends = weight * self.low[variable], weight * self.high[variable]
            low, high = low + min(ends), high + max(ends)
        return low, high

    def constrain(self, expression: Affine, low: float = -inf, high: float = inf) -> None:
        if expression.terms:
            self.rows.append(
                LinearConstraint(expression.terms, low - expression.constant, high - expression.constant)
            )
        elif not low - 1e-9 <= expression.constant <= high + 1e-9:
            self.impossible = True

    def at_least_zero(self, expression: Affine, unless: Affine) -> None:
        """`unless` is a sum of conditions."""
        least = self.bounds(expression)[0]
        if least < 0 and self.bounds(unless)[0] < 1:
            self.constrain(expression - unless * least, low=0.0)

    def define(self, variable: Affine, function: Callable[..., float], arguments: Sequence[Affine]) -> None:
        """Notes what a continuous variable stands for, since the solver gives its value only roughly."""
        (number,) = variable.terms
        self._definitions[number] = function, arguments

    def exactly(self, point: np.ndarray) -> np.ndarray:
        """The point with each defined variable worked out afresh."""
        point = point.copy()
        for variable, (function, arguments) in self._definitions.items():
            point[variable] = function(*(argument.at(point) for argument in arguments))
        return point

    def deciding(self, expression: Affine) -> list[int]:
        """Its variables, with each defined one replaced by those that decide it."""
        found: dict[int, None] = {}
        for variable in expression.terms:
            if variable in self._definitions:
                for argument in self._definitions[variable][1]:
                    found.update(dict.fromkeys(self.deciding(argument)))
            else:
                found[variable] = None
        return list(found)

    def forbid(self, conditions: Iterable[Affine]) -> None:
        """They may not all hold."""
        parts = self._undecided(conditions)
        if parts is not None:
            self.constrain(total(parts), high=len(parts) - 1.0)

    def require(self, condition: Affine, when: Affine = YES) -> None:
        self.forbid((when, ~condition))

    def all_of(self, conditions: Iterable[Affine]) -> Affine:
        parts = self._undecided(conditions)
        if parts is None or len(parts) < 2:
            return NO if parts is None else parts[0] if parts else YES
        key = frozenset((part.constant, frozenset(part.terms.items())) for part in parts)
        if key not in self._conjunctions:
            both = self._conjunctions[key] = self.binary()
            for part in parts:
                self.constrain(part - both, low=0.0)
            self.constrain(total(parts) - both, high=len(parts) - 1.0)
        return self._conjunctions[key]

    def any_of(self, conditions: Iterable[Affine]) -> Affine:
        return ~self.all_of(~condition for condition in conditions)

    def _undecided(self, conditions: Iterable[Affine]) -> list[Affine] | None:
        """A conjunction's open parts, those on one group joined; None if it fails. It stops reading there."""
        parts: dict[object, Affine] = {}
        for part in conditions:
            if part.terms:
                groups = {self._group.get(variable, variable) for variable in part.terms}
                key = groups.pop() if len(groups) == 1 else part
                if key in parts:
                    part = _both(parts.pop(key), part)
            if part.terms:
                parts[key] = part
            elif not part.constant:
                return None
        return list(parts.values())


def _both(first: Affine, second: Affine) -> Affine:
    """For conditions on one group, which are tables: a value for each variable, and one for none."""
    otherwise = first.constant * second.constant
    table = {
        v: (first.constant + first.terms.get(v, 0.0)) * (second.constant + second.terms.get(v, 0.0))
        for v in first.terms | second.terms
    }
    return Affine({v: value - otherwise for v, value in table.items() if value != otherwise}, otherwise)
