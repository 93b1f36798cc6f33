"""The nonlinear operations of `language/operations.py`, and their derivatives, over intervals.

Between the signs of its arguments each of them is monotone, and so are its derivatives. So their extremes
lie where each argument is at an end of its interval, at 0, or just beside 0.
"""

from __future__ import annotations

from math import exp, inf, isnan, log, nan, sqrt

from c3g.language.evaluate import NOISE
from c3g.language.operations import LARGEST
from c3g.solve.trees.kernel.compilation import compiled
from c3g.solve.trees.kernel.records import (
    ABS,
    EXP,
    FALSE,
    LEAST,
    LOG,
    MOST,
    POWER,
    PRODUCT,
    RATIO,
    TRUE,
    UNDECIDED,
    Record,
    record,
)

# The least and the greatest result, the size of the terms of each, and the derivative by each argument.
OUTCOME = record(
    is_defined=int,  # in three-valued logic
    low=float,
    high=float,
    low_size=float,
    high_size=float,
    first_low=float,
    first_high=float,
    second_low=float,
    second_high=float,
)

TINY = 1e-300
Argument = tuple[
    float, float, float, float
]  # its least and greatest value, and the size of the terms of each


@compiled
def operate(operation: Record, result: Record, first: Argument, second: Argument) -> int:
    """Fills in the result. Returns whether the operation is defined."""
    result.low = result.first_low = result.second_low = inf
    result.high = result.first_high = result.second_high = -inf
    is_total = True
    for i in range(_count(first)):
        a, a_size = _candidate(first, i)
        for j in range(_count(second)):
            b, b_size = _candidate(second, j)
            value = _computed(operation, a, b)
            if isnan(value):
                is_total = False
                continue
            if value < result.low or value > result.high:
                size = _size(operation, value, a, a_size, b, b_size)
                if value < result.low:
                    result.low, result.low_size = value, size
                if value > result.high:
                    result.high, result.high_size = value, size
            by_a, by_b = _derivatives(operation.function, value, a, b)
            by_a = clipped(by_a) if first[0] < first[1] else 0.0
            by_b = clipped(by_b) if second[0] < second[1] else 0.0
            result.first_low, result.first_high = min(result.first_low, by_a), max(result.first_high, by_a)
            result.second_low = min(result.second_low, by_b)
            result.second_high = max(result.second_high, by_b)
    if operation.function == POWER and first[0] < first[1] and second[0] < second[1]:  # the one exception
        result.first_low = result.second_low = -LARGEST
        result.first_high = result.second_high = LARGEST
    return FALSE if result.low > result.high else TRUE if is_total else UNDECIDED


@compiled
def clipped(value: float) -> float:
    return LARGEST if value > LARGEST else -LARGEST if value < -LARGEST else value


@compiled
def _count(argument: Argument) -> int:
    return 1 if argument[0] == argument[1] else 5 if argument[0] <= 0 <= argument[1] else 2


@compiled
def _candidate(argument: Argument, number: int) -> tuple[float, float]:
    low, high, low_size, high_size = argument
    if number < 2:
        return (high, high_size) if number else (low, low_size)
    return min(max((number - 3) * TINY, low), high), 0.0


@compiled
def _computed(operation: Record, a: float, b: float) -> float:
    function = operation.function
    if operation.undefined_low <= (b if function == RATIO else a) <= operation.undefined_high:
        return nan
    if function in (LEAST, MOST):
        return clipped(min(a, b) if function == LEAST else max(a, b))
    if function in (PRODUCT, RATIO, POWER):
        return clipped(a * b if function == PRODUCT else a / b if function == RATIO else a**b)
    if function == ABS:
        return clipped(abs(a))
    return clipped(log(a) if function == LOG else exp(a) if function == EXP else sqrt(a))


@compiled
def _size(operation: Record, value: float, a: float, a_size: float, b: float, b_size: float) -> float:
    """Its own, and as much as the noise of each argument can move it."""
    size = abs(value)
    for place in range(2):
        if (b * b_size if place else a * a_size) != 0:
            nudged = _computed(operation, a + a_size * NOISE * (1 - place), b + b_size * NOISE * place)
            size += abs(nudged - value) / NOISE
    return size


@compiled
def _derivatives(function: int, value: float, a: float, b: float) -> tuple[float, float]:
    if function == PRODUCT:
        return b, a
    if function == RATIO:
        return 1 / b, -value / b
    if function == POWER:
        return b * a ** (b - 1) if b else 0.0, value * log(a) if a > 0 else 0.0
    if function in (LEAST, MOST):
        return (1.0, 0.0) if (a < b) == (function == LEAST) else (0.0, 1.0)
    if function == ABS:
        return 1.0 if a >= 0 else -1.0, 0.0
    return 1 / a if function == LOG else value if function == EXP else 0.5 / value, 0.0
