"""The nonlinear operations in a MILP: exactly where they are piecewise linear, and else by approximations."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import product
from math import isnan, remainder
from typing import NamedTuple

import numpy as np

from c3g.causal.feature import Interval
from c3g.language.evaluate import NOISE
from c3g.language.formulas import Operation
from c3g.language.operations import computed, outside_domain
from c3g.solve.milp.approximations import Argument, Product, SmoothCurve
from c3g.solve.milp.comparisons import Milp
from c3g.solve.milp.expression import NO, Affine, fixed, known

WIDEST = 1e7  # a result's range, in typical values. Beyond it the solver's rounding could prove anything
NEARBY = 0.01  # of an argument's range around the row's own value, where the results are typical


class Intractable(Exception):
    """A result has too wide a range for a MILP."""


class Operand(NamedTuple):
    amount: Affine
    old: float  # on the untouched row, or NaN. Approximations start exact there, as many answers leave it


def result_of(milp: Milp, operation: Operation, operands: Sequence[Operand]) -> tuple[Affine, Affine]:
    """The result, and whether it is defined."""
    if not any(operand.amount.terms for operand in operands):
        value = float(computed(operation, [np.array(_constant(each.amount)) for each in operands]))
        return (NO, NO) if isnan(value) else (fixed(value), known(True))
    outside = outside_domain(operation)
    defined = ~milp.compare(operands[outside[0]].amount, outside[1]) if outside else known(True)
    if defined.never:
        return NO, NO
    first, second = operands[0], operands[-1]
    match operation.function:
        case "max":
            return reduce(partial(_greater, milp), (each.amount for each in operands)), defined
        case "min":
            return reduce(partial(_greater, milp), (each.amount * -1.0 for each in operands)) * -1.0, defined
        case "abs":
            return _greater(milp, first.amount, first.amount * -1.0), defined
        case "*":
            return _product(milp, first, second), defined
        case "/":
            return _ratio(milp, first, second, defined), defined
        case "log":
            return _logarithm(milp, first, defined).amount, defined
        case "exp":
            return _curve(milp, first, np.exp, np.exp, defined).amount, defined
        case "sqrt":
            return _power(milp, first, 0.5, defined).amount, defined
    if second.amount.terms:
        logarithm = _logarithm(milp, first, defined)
        exponent = Operand(_product(milp, logarithm, second), logarithm.old * second.old)
        return _curve(milp, exponent, np.exp, np.exp, defined).amount, defined
    power = _power(milp, first, abs(second.amount.constant), defined)
    if second.amount.constant >= 0:
        return power.amount, defined
    nearest = _nearest_to_zero(milp, first.amount) ** -second.amount.constant
    return _ratio(milp, Operand(fixed(1.0), 1.0), power, defined, nearest), defined


def _constant(amount: Affine) -> float:
    return 0.0 if abs(amount.constant) <= amount.size * NOISE else amount.constant


def _greater(milp: Milp, first: Affine, second: Affine) -> Affine:
    lead = first - second
    excess = milp.when(milp.side_of(lead, 0.0), lead, least=0.0)
    if excess.terms:
        milp.constrain(excess - lead, low=0.0)  # implied, but not in the LP
    return second + excess


def _product(milp: Milp, first: Operand, second: Operand) -> Affine:
    for one, other in (first.amount, second.amount), (second.amount, first.amount):
        if not one.terms:
            return other * _constant(one)
    corners = [a * b for a, b in product(milp.bounds(first.amount), milp.bounds(second.amount))]
    value, unit = _result(milp, np.multiply, [first, second], (min(corners), max(corners)))
    _approximate_product(milp, first, second, value, unit)
    return value


def _ratio(milp: Milp, top: Operand, bottom: Operand, defined: Affine, nearest: float = 0.0) -> Affine:
    """As the factor that makes a product of the divisor, which is `nearest` or further from 0 if defined."""
    if not bottom.amount.terms:
        return top.amount * (1 / bottom.amount.constant) if bottom.amount.constant else NO
    (low, high), nearest = milp.bounds(bottom.amount), nearest or _nearest_to_zero(milp, bottom.amount)
    divisors = [max(low, nearest), high] if high > 0 else []
    divisors += [low, min(high, -nearest)] if low < 0 else []
    corners = [a / b for a, b in product(milp.bounds(top.amount), divisors)]
    corners += [] if defined.always else [0.0]
    value, unit = _result(milp, np.divide, [top, bottom], (min(corners), max(corners)))
    with np.errstate(all="ignore"):
        ratio = Operand(value, float(np.divide(top.old, bottom.old)))
    size = unit * max(_typical(milp, np.abs, [bottom]), nearest)
    _approximate_product(milp, ratio, bottom, milp.when(defined, top.amount), size)
    return value


def _approximate_product(milp: Milp, first: Operand, second: Operand, value: Affine, unit: float) -> None:
    approximation = Product(milp, first.amount, second.amount, value, unit)
    if np.isfinite([first.old, second.old]).all():
        approximation.make_exact_at(first.old, second.old)
    milp.approximations.append(approximation)


def _logarithm(milp: Milp, operand: Operand, defined: Affine) -> Operand:
    return _curve(milp, operand, np.log, np.reciprocal, defined, _nearest_to_zero(milp, operand.amount))


def _power(milp: Milp, operand: Operand, exponent: float, defined: Affine) -> Operand:
    def derivative(at: float) -> float:
        return exponent * np.power(at, exponent - 1) if exponent else 0.0

    least = -np.inf if float(exponent).is_integer() else 0.0
    return _curve(milp, operand, lambda at: np.power(at, exponent), derivative, defined, least)


def _curve(
    milp: Milp,
    operand: Operand,
    function: Callable[..., float],
    derivative: Callable[..., float],
    defined: Affine,
    least: float = -np.inf,
) -> Operand:
    """Where it is defined, the operand is `least` or more."""
    function, derivative = partial(_quietly, function), partial(_quietly, derivative)
    low, high = milp.bounds(operand.amount)
    low = max(low, least)
    if high - low <= abs(high) * NOISE:
        return Operand(fixed(function(low)), function(low))
    ends = [function(at) for at in (low, high, min(max(0.0, low), high))]
    value, unit = _result(milp, function, [operand], (min(ends), max(ends)))
    argument = Argument(milp, operand.amount, (low, high))
    curve = SmoothCurve(argument, function, derivative, value, unit, ~defined)
    if not isnan(operand.old):
        curve.make_exact_at(operand.old)
    milp.approximations.append(curve)
    return Operand(value, function(operand.old))


def _result(
    milp: Milp, function: Callable[..., float], operands: Sequence[Operand], ends: Interval
) -> tuple[Affine, float]:
    """A variable for the function's value, and a typical size of that."""
    size = max(-ends[0], ends[1])
    unit = _typical(milp, function, operands) or size or 1.0
    if not size < WIDEST * unit:
        raise Intractable

    def value(*amounts: float) -> float:
        found = _quietly(function, *amounts)
        return found / unit if np.isfinite(found) else 0.0

    scaled = milp.variable(ends[0] / unit, ends[1] / unit)
    milp.define(scaled, value, [operand.amount for operand in operands])
    return scaled * unit, unit


def _typical(milp: Milp, function: Callable[..., float], operands: Sequence[Operand]) -> float:
    nearby = []
    for amount, old in operands:
        low, high = milp.bounds(amount)
        centre = (low + high) / 2 if isnan(old) else old
        nearby.append(np.clip(centre + np.array([-NEARBY, NEARBY]) * (high - low), low, high))
    sizes = [abs(_quietly(function, *amounts)) for amounts in product(*nearby)]
    sizes = [size for size in sizes if 0 < size < np.inf]
    return float(np.median(sizes)) if sizes else 0.0


def _nearest_to_zero(milp: Milp, amount: Affine) -> float:
    """The least size that the amount can have, other than 0."""
    (low, high), spacing = milp.bounds(amount), milp.spacing(amount)
    if max(low, -high) > amount.size * NOISE:
        return max(low, -high)
    if not spacing:
        raise Intractable
    offset = abs(remainder(amount.constant, spacing))
    return offset if offset > amount.size * NOISE else spacing


def _quietly(function: Callable[..., float], *amounts: float) -> float:
    with np.errstate(all="ignore"):
        return float(function(*map(np.float64, amounts)))
