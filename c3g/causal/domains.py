"""The values that anybody might hold, which can be more than those that an action may set."""

from __future__ import annotations

import math
from fractions import Fraction

from c3g.causal.feature import Feature, Interval
from c3g.errors import C3GError


def extent(feature: Feature) -> Interval:
    """The least and greatest value, or category's code. The data may go beyond a declared range."""
    if feature.categories is not None:
        if feature.choices or feature.declared("categories", "ordered", "one_hot"):
            return 0.0, (feature.levels or len(feature.categories)) - 1.0
    elif feature.known_span:
        return feature.known_span
    domain = "range" if feature.categories is None else "categories"
    raise C3GError(
        f"Nothing says which values {feature.name!r} can take. Pass `data`, or declare its {domain}(...)."
    )


def common_step(*numbers: float) -> float:
    """The greatest step of which each number is a multiple."""
    exact = [Fraction(f"{number:.14g}") for number in numbers]
    scale = math.lcm(*(number.denominator for number in exact))
    return math.gcd(*(int(number * scale) for number in exact)) / scale


def finest_step(feature: Feature) -> float:
    """A declared step limits actions, but people stand between its multiples too."""
    return common_step(feature.step, feature.grain)


def known_choices(feature: Feature) -> tuple[int, ...]:
    """The categories that the data has or a declaration lists."""
    declared = feature.declared("categories", "ordered")
    listed = (feature.codes[value] for declaration in declared for value in declaration.arguments)
    return tuple(sorted({*feature.seen, *listed}))
