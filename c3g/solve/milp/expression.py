"""Affine expressions over a MILP's variables. A condition is one that is worth 0 or 1."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np


class Affine:
    """Never changed once made. `size` is how large the constant's parts were, which bounds its noise."""

    __slots__ = ("constant", "size", "terms")

    def __init__(self, terms: dict[int, float], constant: float = 0.0, size: float = 0.0) -> None:
        self.terms = terms
        self.constant = constant
        self.size = size or abs(constant)

    def __add__(self, other: Affine | float) -> Affine:
        if isinstance(other, Affine):
            return total((self, other))
        return Affine(self.terms, self.constant + other, self.size + abs(other))

    def __sub__(self, other: Affine | float) -> Affine:
        return self + other * -1.0

    def __mul__(self, factor: float) -> Affine:
        if not factor:
            return NO
        terms = {variable: weight * factor for variable, weight in self.terms.items()}
        return Affine(terms, self.constant * factor, self.size * abs(factor))

    def __invert__(self) -> Affine:
        """The opposite condition."""
        return Affine({variable: -weight for variable, weight in self.terms.items()}, 1.0 - self.constant)

    @property
    def never(self) -> bool:
        return not self.terms and not self.constant

    @property
    def always(self) -> bool:
        return not self.terms and self.constant == 1

    def at(self, point: np.ndarray) -> float:
        return float(self.constant + sum(weight * point[v] for v, weight in self.terms.items()))


NO, YES = Affine({}), Affine({}, 1.0)


def fixed(value: float) -> Affine:
    return Affine({}, float(value))


def known(truth: object) -> Affine:
    return YES if truth else NO


def total(parts: Iterable[Affine]) -> Affine:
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
    return Affine(terms, constant, size)
