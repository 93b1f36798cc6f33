"""Arithmetic while grounding: exact on constants, and symbolic on features."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from c3g.language.formulas import Function, Operation, Sum, Term
from c3g.language.operations import LARGEST, computed
from c3g.language.text import Mistake
from c3g.language.values import MAX_BITS, Number, amount, bounded, out_of_bounds
from c3g.language.writing import write_sum

MAX_OPERATIONS = 50  # inside one operation: evaluating and pickling it recurse


class FeatureTerm(NamedTuple):
    name: str
    was: bool = False


class Linear(NamedTuple):
    """A linear combination of features, and of operations on them."""

    coefficients: dict[FeatureTerm | Operation, Number]
    constant: Number = 0

    def as_sum(self, at: int) -> Sum:
        parts = [(amount(k, at, divisor=True), part) for part, k in self.coefficients.items() if k]
        return Sum(
            tuple(Term(factor, *part) for factor, part in parts if isinstance(part, FeatureTerm)),
            amount(self.constant, at, divisor=self.constant != 0),
            tuple((factor, part) for factor, part in parts if isinstance(part, Operation)),
        )


def combined(parts: Iterable[tuple[Number, Linear]], at: int) -> Linear:
    """The sum of each expression times its factor."""
    coefficients: dict[FeatureTerm | Operation, Number] = {}
    constant: Number = 0
    for factor, part in parts:
        constant = bounded(constant + factor * part.constant, at)
        for feature, coefficient in part.coefficients.items():
            coefficients[feature] = bounded(coefficients.get(feature, 0) + factor * coefficient, at)
    return Linear(coefficients, constant)


def multiplied(left: Linear, operator: str, right: Linear, at: int) -> Linear:
    """`left operator right`, for `*`, `/`, `\\` and `**`."""
    if operator == "*" and not left.coefficients:
        left, right = right, left
    if operator == "\\" and (left.coefficients or right.coefficients):
        raise Mistake(at, "A remainder takes fixed numbers. For multiples of a number, declare step(f, S).")
    if right.coefficients or (operator == "**" and left.coefficients):
        return applied("*" if operator == "*" else "/" if operator == "/" else "**", [left, right], at)
    base, other = left.constant, right.constant
    if (operator in ("/", "\\") and other == 0) or (operator == "**" and base == 0 and other < 0):
        raise Mistake(at, "This divides by zero.")
    if operator == "\\":  # the sign follows the dividend, as in clingo
        return Linear({}, bounded(base - Fraction(other) * int(Fraction(base) / other), at))
    if operator == "**":
        if other.denominator != 1:
            return applied("**", [left, right], at)
        if (max(abs(base.numerator), base.denominator).bit_length() - 1) * abs(int(other)) > MAX_BITS:
            raise out_of_bounds(at)
        return Linear({}, bounded(Fraction(base) ** int(other), at))
    return combined([(other if operator == "*" else 1 / Fraction(other), left)], at)


def applied(function: Function, arguments: Sequence[Linear], at: int) -> Linear:
    """A constant, if all the arguments are."""
    is_constant = not any(argument.coefficients for argument in arguments)
    if is_constant and function in ("min", "max", "abs"):
        numbers = [argument.constant for argument in arguments]
        numbers += [-numbers[0]] * (function == "abs")
        return Linear({}, min(numbers) if function == "min" else max(numbers))
    operation = Operation(function, tuple(argument.as_sum(at) for argument in arguments))
    if is_constant:
        return Linear({}, _folded(operation, at))
    if sum(1 for argument in operation.arguments for _ in argument.operations()) > MAX_OPERATIONS:
        raise Mistake(at, f"This nests more than {MAX_OPERATIONS} nonlinear operations. Simplify it.")
    return Linear({operation: 1})


def _folded(operation: Operation, at: int) -> Number:
    (result,) = computed(operation, [np.array([each.constant]) for each in operation.arguments]).tolist()
    if math.isnan(result):
        written = write_sum(Sum(nonlinear=((1, operation),)))
        least = "above 0" if operation.function == "log" else "of 0 or more"
        raise Mistake(at, f"{written} is undefined. It needs a number {least}.")
    if abs(result) >= LARGEST:
        raise out_of_bounds(at)
    return bounded(Fraction(repr(result)), at)
