"""The arithmetic of the rules in flat arrays, for the kernel."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from c3g.language.evaluate import readings
from c3g.language.formulas import Operation, Sum
from c3g.language.operations import outside_domain
from c3g.solve.trees.kernel import records
from c3g.solve.trees.kernel.records import NONE

READINGS = {"now": records.NOW, "was": records.WAS, "change": records.CHANGE}
FUNCTIONS = {
    "*": records.PRODUCT,
    "/": records.RATIO,
    "**": records.POWER,
    "min": records.LEAST,
    "max": records.MOST,
    "abs": records.ABS,
    "log": records.LOG,
    "exp": records.EXP,
    "sqrt": records.SQRT,
}


class FlatSums:
    """`schedule` is told the number of each new operation, after those in its arguments."""

    def __init__(self, index: Mapping[str, int], schedule: Callable[[int], object]) -> None:
        self._index, self._schedule = index, schedule
        self._numbers: dict[Operation, int] = {}
        self.expressions: list[tuple[Any, ...]] = []
        self.addends: list[tuple[float, int, int]] = []
        self.operations: list[tuple[Any, ...]] = []
        self.factors: list[tuple[Any, ...]] = []
        self.links: dict[tuple[int, int], int] = {}  # numbered by effect and cause

    def add(self, total: Sum, effect: int = NONE, from_old_value: bool = False) -> int:
        """A sum that moves the feature `effect` gets links to its causes.

        With `from_old_value`, one old value stands apart, since it brings no rounding noise.
        """
        results = [(weight, self._operation(each), records.RESULT) for weight, each in total.nonlinear]
        first, first_factor, offset_from = len(self.addends), len(self.factors), NONE
        for coefficient, name, reading in readings(total):
            if from_old_value and offset_from == NONE and coefficient == 1 and reading == "was":
                offset_from = self._index[name]
            else:
                self.addends.append((coefficient, self._index[name], READINGS[reading]))
        self.addends += results
        if effect != NONE:
            self._add_factors(total, effect, NONE, False)
        self.expressions.append(
            (total.constant, first, len(self.addends), offset_from, first_factor, len(self.factors))
        )
        return len(self.expressions) - 1

    def _operation(self, operation: Operation) -> int:
        if operation not in self._numbers:
            first, second = map(self.add, _two_arguments(operation))
            outside = outside_domain(operation)
            undefined = passing(outside[1], 0.0) if outside else (np.inf, -np.inf)
            self._numbers[operation] = len(self.operations)
            self.operations.append((FUNCTIONS[operation.function], first, second, *undefined))
            self._schedule(self._numbers[operation])
        return self._numbers[operation]

    def _add_factors(self, total: Sum, effect: int, outer: int, is_second: bool) -> None:
        for coefficient, name, was in total.terms:
            if not was:
                link = self.links.setdefault((effect, self._index[name]), len(self.links))
                self.factors.append((coefficient, link, NONE, outer, is_second))
        for coefficient, operation in total.nonlinear:
            if not all(was for argument in operation.arguments for _, was in argument.reads()):
                own = len(self.factors)
                self.factors.append((coefficient, NONE, self._numbers[operation], outer, is_second))
                for place, argument in enumerate(_two_arguments(operation)):
                    self._add_factors(argument, effect, own, place == 1)


def passing(op: str, value: float) -> tuple[float, float]:
    """The least and the greatest float that passes the comparison."""
    low = -np.inf if "<" in op else value if "=" in op else np.nextafter(value, np.inf)
    high = np.inf if ">" in op else value if "=" in op else np.nextafter(value, -np.inf)
    return low, high


def _two_arguments(operation: Operation) -> tuple[Sum, Sum]:
    """One argument is joined by 0. The many of a `min` or `max` are parted in halves."""
    function, arguments = operation.function, operation.arguments
    if len(arguments) == 1:
        return arguments[0], Sum()
    first, second = (
        half[0] if len(half) == 1 else Sum(nonlinear=((1.0, Operation(function, half)),))
        for half in (arguments[: len(arguments) // 2], arguments[len(arguments) // 2 :])
    )
    return first, second
