"""One column: its values, what may be done to it, and what that costs.

Every value is held as a float. A category is its position in `categories`, and a missing value is NaN.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np

from c3g.causal.percentiles import Knots
from c3g.language.ground import Declaration, Source

Cost: TypeAlias = Literal["l1", "l0", "l2", "mad", "percentile"]
Interval: TypeAlias = tuple[float, float]
EVERYWHERE: Interval = (-np.inf, np.inf)
MOST_VARIANTS = 1000


@dataclass(frozen=True, eq=False)
class Feature:
    name: str
    declarations: tuple[Declaration, ...] = ()
    categories: tuple[Any, ...] | None = None  # None for a number; in their order, else commonest first
    levels: int = 0  # how many of the categories are ordered; any after those mean "unknown"
    seen: tuple[int, ...] = ()  # the categories that actions choose among when none are declared
    span: Interval = EVERYWHERE  # the data's least and greatest number
    step: float = 1.0
    grain: float = 1.0  # the step that the data shows, whatever step is declared
    continuous: bool = False  # no step is declared, and the data has more decimals than the one inferred
    width: float = 1.0
    knots: Knots | None = None  # of `percentile`, where that is the cost and there are data
    weight: float = 1.0  # where no weight rule holds
    typical: float = 0.0  # a missing number is filled in as near to this as it can be
    newcomers: int = 0  # how many of the last categories only the rows in hand have
    label: Any = None  # the column's own, where that is not text
    # The float that holds an answer which the column's dtype cannot, where the usual one would change how
    # the model computes. Usually integers widen to float64, and a float32 or float16 column rounds.
    widens_to: np.dtype | None = None
    window: Interval = EVERYWHERE  # one question's own limit on the values that actions choose

    def declared(self, *kinds: str) -> tuple[Declaration, ...]:
        return tuple(declaration for declaration in self.declarations if declaration.kind in kinds)

    def lifting(self, *lifted: Declaration) -> Feature:
        return self.variant(declarations=tuple(d for d in self.declarations if d not in lifted))

    def without_actions(self, because: Source) -> Feature:
        ban = Declaration("indirect", self.name, (), because)
        return self.variant(declarations=(*self.declarations, ban))

    def between(self, old: float, new: float) -> Feature:
        """The feature with actions kept between two values. No category without an order lies between."""
        if self.unordered or self.blank(old):
            return self.variant(window=(new, new))
        return self.variant(window=(min(old, new), max(old, new)))

    def variant(self, **changes: Any) -> Feature:
        """The same change gives the same object, so that work done for it is found again."""
        key = tuple(changes.items())
        if key not in self._variants:
            if len(self._variants) >= MOST_VARIANTS:
                self._variants.clear()
            self._variants[key] = replace(self, **changes)
        return self._variants[key]

    @cached_property
    def _variants(self) -> dict[Any, Feature]:
        return {}

    @cached_property
    def immutable(self) -> bool:
        return bool(self.declared("immutable"))

    @cached_property
    def actionable(self) -> bool:
        return not self.declared("immutable", "indirect")

    @cached_property
    def increasing(self) -> bool:
        return bool(self.declared("increasing"))

    @cached_property
    def decreasing(self) -> bool:
        return bool(self.declared("decreasing"))

    @cached_property
    def fillable(self) -> bool:
        return bool(self.declared("fillable"))

    @cached_property
    def is_lever(self) -> bool:
        return bool(self.declared("lever"))

    @cached_property
    def special(self) -> tuple[float, ...]:
        """The numbers that are codes, and not amounts."""
        return tuple(sorted({float(code) for each in self.declared("special") for code in each.arguments}))

    @cached_property
    def unordered(self) -> bool:
        return self.categories is not None and not self.levels

    @cached_property
    def range(self) -> Interval:
        """Where a value that changes must end."""
        if self.levels:
            return 0.0, self.levels - 1.0
        ends = np.array([EVERYWHERE, *(d.arguments for d in self.declared("range"))], dtype=float)
        return float(ends[:, 0].max()), float(ends[:, 1].min())

    @cached_property
    def known_span(self) -> Interval | None:
        """From the least to the greatest number that the data has or a range allows."""
        ends = [end for end in (*self.span, *self.range) if np.isfinite(end)]
        return (min(ends), max(ends)) if ends else None

    @cached_property
    def choices(self) -> tuple[int, ...]:
        """The categories that an action may choose."""
        lists = [{self.codes[v] for v in d.arguments} for d in self.declared("categories", "ordered")]
        codes = set.intersection(*lists) if lists else self.seen
        return tuple(sorted(code for code in codes if self.window[0] <= code <= self.window[1]))

    @cached_property
    def codes(self) -> dict[Any, int]:
        return {category: code for code, category in enumerate(self.categories or ())}

    def is_choice(self, codes: np.ndarray) -> np.ndarray:
        choices = self._padded_choices
        return choices[choices[:-1].searchsorted(codes)] == codes

    @cached_property
    def _padded_choices(self) -> np.ndarray:
        return np.append(self.choices, np.nan)

    def reach(self, old: Any) -> tuple[Any, Any]:
        """The least and greatest number that an action may set, for rows that hold `old`."""
        low, high = self.range
        if not self.declared("range"):
            old = self.amounts(old)
            low, high = np.fmin(self.span[0], old), np.fmax(self.span[1], old)
        return np.maximum(low, self.window[0]), np.minimum(high, self.window[1])

    def amounts(self, values: Any) -> Any:
        """The values, with NaN in place of each special code."""
        for code in self.special:
            values = np.where(values == code, np.nan, values)
        return values

    def blank(self, value: Any) -> Any:
        """Whether the value is missing, is a special code, or stands outside the order."""
        return ~np.less(value, self.levels) if self.levels else np.isnan(self.amounts(value))

    def distance(self, start: Any, end: Any, cost: Cost, old: Any = None) -> Any:
        """The unweighted price of an action that goes from `start` to another value, `end`.

        `old` is the row's own value, where effects may have carried it to `start`.
        """
        if self.unordered or cost == "l0":
            return np.ones(np.broadcast(start, end).shape)
        if cost == "percentile":
            share = np.abs(self.percentile(end) - self.percentile(start))
        else:
            share = np.abs(end - start) / self.width
        share = np.where(self.blank(start if old is None else old), 1.0, share)
        return share * share if cost == "l2" else share

    def percentile(self, value: Any) -> Any:
        """The share of the data below the value. Beyond the data, it goes on as the `l1` distance does."""
        if self.knots is None:
            return value / self.width
        values, shares = self.knots
        return np.interp(value, values, shares) + (value - np.clip(value, values[0], values[-1])) / self.width

    def decode(self, value: float) -> Any:
        """The user's own form of a value."""
        if math.isnan(value):
            return np.nan
        if self.categories is not None:
            return self.categories[int(value)]
        return int(value) if float(value).is_integer() and self.step >= 1 else float(value)
