"""What makes one answer better than another: a lexicographic objective, stated as data.

Each level is a sum over the actions. A back end only scales these sums, so all of them choose alike.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np

from c3g.causal import grid
from c3g.causal.feature import Cost, Feature
from c3g.causal.model import CausalModel


class Rates(NamedTuple):
    """An action of length `d` adds `fixed + linear * d + square * d**2`, and `downward` if it goes down."""

    fixed: float = 0.0
    linear: float = 0.0
    square: float = 0.0
    downward: float = 0.0


class Level(NamedTuple):
    """`measure` is a kind of cost, or "preference": a fixed order among answers that are otherwise equal.

    An action's length is its `l1` distance, or under "percentile" the way along `Feature.percentile`.
    That is 1 for every action on a category without an order or on a missing value, so the preference
    measures those from the feature's `usual_value` instead.
    """

    measure: Cost | Literal["preference"]
    weighted: bool = False
    charges: bool = False  # whether the charges that hold are added
    sign: int = 1  # -1 where more is better

    def rates(self, feature: Feature, weight: Any = None) -> Rates:
        """`weight` is that of one row and direction, from `Query.weights`; by default the plain one."""
        if self.measure == "preference":
            return _preference(feature.name)
        rate = self.sign * ((feature.weight if weight is None else weight) if self.weighted else 1.0)
        if self.measure == "l0":
            return Rates(fixed=rate)
        return Rates(square=rate) if self.measure == "l2" else Rates(linear=rate)

    def price(self, feature: Feature, start: Any, end: Any, old: Any = None, weights: Any = None) -> Any:
        """What an action adds that takes the feature from `start` to another value, `end`.

        `old` is the row's own value, as in `Feature.distance`, and `weights` its upward and downward weight.
        """
        old = start if old is None else old
        if self.measure == "preference":
            start = np.where(feature.unordered | feature.blank(old), usual_value(feature), start)
            length = np.abs(end - start) / feature.width
        else:
            length = feature.distance(start, end, "percentile" if self.measure == "percentile" else "l1", old)
        weight = None if weights is None else np.where(end < start, weights[1], weights[0])
        fixed, linear, square, downward = self.rates(feature, weight)
        return fixed + (linear + square * length) * length + downward * (end < start)


def levels(causal: CausalModel, features: Sequence[Feature], costliest: bool = False) -> tuple[Level, ...]:
    """The cost, and then what breaks its ties. A level that cannot break any is left out."""
    weighted = causal.has_weight_rules or any(feature.weight != 1 for feature in features)
    found = [Level(causal.cost, weighted=True, charges=True, sign=-1 if costliest else 1)]
    if causal.cost != "l0":
        found.append(Level("l0"))
    elif weighted:
        found.append(Level("l1", weighted=True))
    if weighted or causal.rules.charges or causal.cost in ("l0", "l2", "percentile"):
        found.append(Level("l1"))
    return (*found, Level("preference"))


def usual_value(feature: Feature) -> float:
    """The first category, which is the commonest or the lowest; or the median number, on a step."""
    return 0.0 if feature.categories is not None else float(grid.round_down(feature.typical, feature.step))


@lru_cache(maxsize=4096)
def _preference(name: str) -> Rates:
    """Scattered rates, so that different answers all but never tie, whatever the order of the columns."""
    scatter = random.Random(name.encode(errors="surrogatepass"))
    fixed = 1 + scatter.randrange(1, 4096) / 4096
    return Rates(fixed=fixed, linear=scatter.uniform(1, 2), downward=scatter.uniform(0.1, 0.2))
