"""#count, #sum, #min and #max over tuples whose conditions may depend on features."""

from __future__ import annotations

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from c3g.language.formulas import FALSE, TRUE, AtLeast, Formula
from c3g.language.logic import all_of, any_of, negated
from c3g.language.syntax import GroundingLimit
from c3g.language.text import Mistake
from c3g.language.values import Ground, bounded, is_number, sort_key, write_value

MAX_TOTAL_WEIGHT = 2**30


class Aggregate:
    def __init__(
        self, function: str, tuples: Mapping[tuple[Ground, ...], Formula], budget: GroundingLimit, at: int
    ) -> None:
        self.function = function
        self.budget = budget
        self.at = at
        self.weighed: list[tuple[Any, Formula]] = []
        for terms, condition in tuples.items():
            weight: Any = 1 if function == "#count" else terms[0] if terms else None
            if weight is None or (function.startswith("#sum") and not is_number(weight)):
                raise Mistake(
                    at, f"Each element of {function} must start with a fixed number. Add features with +."
                )
            if function != "#sum+" or weight > 0:
                self.weighed.append((weight, condition))

    def values(self) -> list[Ground]:
        """Every value that it may take."""
        if self.function in ("#min", "#max"):
            empty = math.inf if self.function == "#min" else -math.inf
            return list(dict.fromkeys([*(weight for weight, _ in self.weighed), empty]))
        totals = {sum(weight for weight, condition in self.weighed if condition is TRUE)}
        for weight, condition in self.weighed:
            if condition is not TRUE:
                self.budget.spend(len(totals), self.at)
                totals |= {total + weight for total in totals}
        return [bounded(total, self.at) for total in sorted(totals)]

    def compare(self, operator: str, bound: Ground) -> Formula:
        if operator in ("=", "!="):
            equal = all_of([self._reaches(bound, False), negated(self._reaches(bound, True))])
            return equal if operator == "=" else negated(equal)
        reaches = self._reaches(bound, operator in (">", "<="))
        return reaches if operator in (">", ">=") else negated(reaches)

    def _reaches(self, bound: Any, strictly: bool) -> Formula:
        self.budget.spend(len(self.weighed), self.at)

        def passes(weight: Ground) -> bool:
            return sort_key(weight) > sort_key(bound) or (not strictly and weight == bound)

        if self.function == "#max":
            return any_of(holds for weight, holds in [*self.weighed, (-math.inf, TRUE)] if passes(weight))
        if self.function == "#min":
            weighed = [*self.weighed, (math.inf, TRUE)]
            return negated(any_of(holds for weight, holds in weighed if not passes(weight)))
        if isinstance(bound, float):
            return TRUE if passes(0) else FALSE
        if not is_number(bound):
            raise Mistake(self.at, f"{self.function} compares with a number, not with {write_value(bound)}.")
        return self._sum_reaches(bound, strictly)

    def _sum_reaches(self, bound: Any, strictly: bool) -> Formula:
        weights, parts = [], []
        for weight, condition in self.weighed:
            if condition is TRUE or weight < 0:
                bound = bounded(bound - weight, self.at)
            if condition is not TRUE and weight:
                weights.append(abs(weight))
                parts.append(condition if weight > 0 else negated(condition))
        scale = 1
        for weight in weights:
            scale = int(bounded(math.lcm(scale, weight.denominator), self.at))
        unit = Fraction(math.gcd(*(int(weight * scale) for weight in weights)) or 1, scale)
        units = tuple(int(weight / unit) for weight in weights)
        needed = math.floor(bound / unit) + 1 if strictly else math.ceil(bound / unit)
        if needed <= 0 or needed > sum(units):
            return TRUE if needed <= 0 else FALSE
        if sum(units) >= MAX_TOTAL_WEIGHT:
            raise Mistake(self.at, "The weights of this #sum have too many digits. Round them.")
        return AtLeast(needed, units, tuple(parts))
