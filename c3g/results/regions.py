"""The values that work as well as the one that an action chose."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, TypeAlias

from c3g.causal import grid
from c3g.results.plain import plain
from c3g.results.wording import listed, spoken

MOST_NAMED = 4  # categories in a sentence


@dataclass(frozen=True)
class Interval:
    """The multiples of `step` from `low` to `high`."""

    low: float
    high: float
    step: float
    # Whether it reaches the least, and the greatest, value that an action may set.
    from_least: bool = field(default=False, repr=False, compare=False)
    to_greatest: bool = field(default=False, repr=False, compare=False)

    def __contains__(self, value: Any) -> bool:
        inside = isinstance(value, Real) and self.low <= float(value) <= self.high
        return inside and bool(grid.round_up(float(value), self.step) == value)

    def besides(self, chosen: Any, write: Callable[[Any], str]) -> str:
        """What to say after the value that was chosen; nothing where no other works."""
        if self.low == self.high:
            return ""
        if self.to_greatest and chosen == self.low:
            return f"{write(self.low)} or more works"
        if self.from_least and chosen == self.high:
            return f"{write(self.high)} or less works"
        return f"{write(self.low)} to {write(self.high)} works"

    def to_dict(self) -> dict[str, Any]:
        return plain({"low": self.low, "high": self.high, "step": self.step})

    def __str__(self) -> str:
        return spoken(self.low) if self.low == self.high else f"{spoken(self.low)} to {spoken(self.high)}"


@dataclass(frozen=True)
class Choices:
    """A set of categories."""

    values: tuple[Any, ...]

    def __contains__(self, value: Any) -> bool:
        return value in self.values

    def besides(self, chosen: Any, write: Callable[[Any], str]) -> str:
        others = [write(value) for value in self.values if value != chosen]
        if len(others) > MOST_NAMED:
            return f"{len(others)} other values work too"
        return f"{listed(others, 'or')} works too" if others else ""

    def to_dict(self) -> dict[str, Any]:
        return plain({"values": self.values})

    def __str__(self) -> str:
        return listed(map(str, self.values), "or")


Region: TypeAlias = dict[str, Interval | Choices]
