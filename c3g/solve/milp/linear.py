"""Linear expressions over an integer program's variables. A condition is one that is worth 0 or 1."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np


class Linear:
    """Never changed once made. `size` is how large the constant's parts were, which bounds its noise."""

    __slots__ = ("constant", "size", "terms")

    def __init__(self, terms: dict[int, float], constant: float = 0.0, size: float = 0.0) -> None:
        self.terms = terms
        self.constant = constant
        self.size = size or abs(constant)

    def __add__(self, other: Linear | float) -> Linear:
        if isinstance(other, Linear):
            return total((self, other))
        return Linear(self.terms, self.constant + other, self.size + abs(other))

    def __sub__(self, other: Linear | float) -> Linear:
        return self + other * -1.0

    def __mul__(self, factor: float) -> Linear:
        if not factor:
            return NO
        terms = {variable: weight * factor for variable, weight in self.terms.items()}
        return Linear(terms, self.constant * factor, self.size * abs(factor))

    def __invert__(self) -> Linear:
        """The opposite condition."""
        return Linear({variable: -weight for variable, weight in self.terms.items()}, 1.0 - self.constant)

    @property
    def never(self) -> bool:
        return not self.terms and not self.constant

    @property
    def always(self) -> bool:
        return not self.terms and self.constant == 1

    def at(self, point: np.ndarray) -> float:
        return float(self.constant + sum(weight * point[v] for v, weight in self.terms.items()))


NO, YES = Linear({}), Linear({}, 1.0)


def fixed(value: float) -> Linear:
    return Linear({}, float(value))


def known(truth: object) -> Linear:
    return YES if truth else NO


def total(parts: Iterable[Linear]) -> Linear:
    terms: dict[int, float] = {}
    constant = size = 0.0
    for part in parts:
        constant += part.constant
        size += part.size
        for variable, weight in part.terms.items():
            before = terms.get(variable, 0.0)
            terms[variable] = before + weight
            if abs(before + weight) <= abs(before) * 1e-14:
                del terms[variable]
    return Linear(terms, constant, size)
