"""How far each feature can move alone with the outcome staying the same."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple

import pandas as pd

from c3g.errors import C3GError, did_you_mean
from c3g.language.ground import Source
from c3g.results.plain import listed, plain, rounded, spoken


class Limit(NamedTuple):
    """Why a value is out of reach."""

    by: Literal["model", "rule", "range"]
    rule: Source | None = None  # the rule, or the declared range
    outcome: Any = None  # what the model gives there

    def __str__(self) -> str:
        if self.by == "model":
            return f"the outcome becomes {rounded(self.outcome)}"
        if self.by == "rule":
            return f"ruled out by {self.rule}"
        return f"outside the range at {self.rule}" if self.rule else "outside the data"


class FeatureLeeway(NamedTuple):
    """A number has `low` and `high`, a category has `categories`, and an ordered category has all three."""

    feature: str
    value: Any
    low: Any = None
    high: Any = None
    below: Limit | None = None  # what ends the interval
    above: Limit | None = None
    categories: tuple[Any, ...] | None = None  # those that keep the outcome, the row's own among them
    excluded: tuple[tuple[Any, Limit], ...] = ()  # each other category, where they have no order
    span: tuple[Any, Any] | None = None  # the least and greatest value that an action could choose

    def __str__(self) -> str:
        name, value = self.feature, spoken(self.value)
        reasons: dict[str, list[str]] = {}
        if self.below and self.above:
            free = self.low != self.high
            extent = f"from {spoken(self.low)} to {spoken(self.high)}"
            reasons.setdefault(str(self.below), []).append("lower")
            reasons.setdefault(str(self.above), []).append("higher")
        elif self.categories is None:
            return f"{name} is missing, so there is no interval around it."
        else:
            free = len(self.categories) > 1
            extent = listed(map(spoken, self.categories), "or") if self.excluded else "any category"
            for category, limit in self.excluded:
                reasons.setdefault(str(limit), []).append(spoken(category))
        if not free and len(reasons) == 1:
            return f"{name} must stay {value}. Anything else: {next(iter(reasons))}."
        start = f"{name} ({value}) can be {extent}." if free else f"{name} must stay {value}."
        ends = [f"If {listed(values, 'or')}: {reason}." for reason, values in reasons.items()]
        return " ".join([start, *ends])

    def __repr__(self) -> str:
        return str(self)


class Leeway(Mapping[str, FeatureLeeway]):
    """For each feature acted on alone, with its effects: the values that keep the outcome."""

    def __init__(self, outcome: Any, kept: str, features: Iterable[FeatureLeeway]) -> None:
        self.outcome = outcome
        self.kept = kept  # the target, in words
        self._features = {each.feature: each for each in features}

    def __getitem__(self, feature: str) -> FeatureLeeway:
        if feature not in self._features:
            raise _NoFeature(f"The row has no column {feature!r}.{did_you_mean(feature, self._features)}")
        return self._features[feature]

    def __iter__(self) -> Iterator[str]:
        return iter(self._features)

    def __len__(self) -> int:
        return len(self._features)

    @property
    def table(self) -> pd.DataFrame:
        """A line for each feature. `low_by` and `high_by` are "model", "rule" or "range"."""
        lines = [
            (each.value, each.low, each.high, *_cells(each.below), *_cells(each.above), each.categories)
            for each in self.values()
        ]
        columns = ["value", "low", "high", "low_by", "low_rule", "high_by", "high_rule", "categories"]
        return pd.DataFrame(lines, pd.Index(list(self), name="feature"), columns, dtype=object)

    def plot(self, ax: Any = None, top: int = 20) -> Any:
        from c3g.results.plots import plot_leeway

        return plot_leeway(self, ax, top)

    def to_dict(self) -> dict[str, Any]:
        return plain({"outcome": self.outcome, "kept": self.kept, "features": list(self.values())})

    def __str__(self) -> str:
        heading = f"Changing one feature alone, the outcome stays {self.kept} within these limits:"
        return "\n".join([heading, *(f"  {each}" for each in self.values())])

    __repr__ = __str__


class _NoFeature(C3GError, KeyError):
    __str__ = C3GError.__str__


def _cells(limit: Limit | None) -> tuple[str | None, str | None]:
    return (None, None) if limit is None else (limit.by, str(limit.rule) if limit.rule else None)
