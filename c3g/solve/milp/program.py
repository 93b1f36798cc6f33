"""An integer program under construction: variables, rows, and logic. What is constant is folded away."""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from c3g.solve.milp.linear import NO, YES, Linear, total


class Row(NamedTuple):
    """`low <= terms <= high`"""

    terms: dict[int, float]
    low: float
    high: float


class Program:
    def __init__(self) -> None:
        self.low: list[float] = []
        self.high: list[float] = []
        self.integer: list[bool] = []
        self.whole: list[bool] = []  # whole in every solution, whether or not the solver is told so
        self.rows: list[Row] = []
        self.impossible = False
        self._group: dict[int, int] = {}  # at most one variable of a group is 1
        self._conjunctions: dict[frozenset[object], Linear] = {}

    def variable(self, low: float, high: float, integer: bool = False, whole: bool = False) -> Linear:
        self.low.append(low)
        self.high.append(high)
        self.integer.append(integer)
        self.whole.append(integer or whole)
        return Linear({len(self.low) - 1: 1.0})

    def flag(self) -> Linear:
        return self.variable(0.0, 1.0, integer=True)

    def exclude_each_other(self, flags: Iterable[Linear]) -> None:
        together = total(flags)
        if len(together.terms) + together.constant > 1:
            self.keep(together, high=1.0)
        self._group.update(dict.fromkeys(together.terms, next(iter(together.terms), 0)))

    def bounds(self, expression: Linear) -> tuple[float, float]:
        low = high = expression.constant
        for variable, weight in expression.terms.items():
            ends = weight * self.low[variable], weight * self.high[variable]
            low, high = low + min(ends), high + max(ends)
        return low, high

    def keep(self, expression: Linear, low: float = -inf, high: float = inf) -> None:
        if expression.terms:
            self.rows.append(Row(expression.terms, low - expression.constant, high - expression.constant))
        elif not low - 1e-9 <= expression.constant <= high + 1e-9:
            self.impossible = True

    def forbid(self, conditions: Iterable[Linear]) -> None:
        """They may not all hold."""
        parts = self._undecided(conditions)
        if parts is not None:
            self.keep(total(parts), high=len(parts) - 1.0)

    def require(self, condition: Linear, when: Linear = YES) -> None:
        self.forbid((when, ~condition))

    def all_of(self, conditions: Iterable[Linear]) -> Linear:
        parts = self._undecided(conditions)
        if parts is None or len(parts) < 2:
            return NO if parts is None else parts[0] if parts else YES
        key = frozenset((part.constant, frozenset(part.terms.items())) for part in parts)
        if key not in self._conjunctions:
            both = self._conjunctions[key] = self.flag()
            for part in parts:
                self.keep(part - both, low=0.0)
            self.keep(total(parts) - both, high=len(parts) - 1.0)
        return self._conjunctions[key]

    def any_of(self, conditions: Iterable[Linear]) -> Linear:
        return ~self.all_of(~condition for condition in conditions)

    def _undecided(self, conditions: Iterable[Linear]) -> list[Linear] | None:
        """A conjunction's open parts, those on one group joined; None if it fails. It stops reading there."""
        parts: dict[object, Linear] = {}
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


def _both(first: Linear, second: Linear) -> Linear:
    """For conditions on one group, which are tables: a value for each variable, and one for none."""
    otherwise = first.constant * second.constant
    table = {
        v: (first.constant + first.terms.get(v, 0.0)) * (second.constant + second.terms.get(v, 0.0))
        for v in first.terms | second.terms
    }
    return Linear({v: value - otherwise for v, value in table.items() if value != otherwise}, otherwise)
