"""How far each feature can move alone with the outcome staying the same."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from c3g.language.ground import Source
from c3g.results.plain import plain
from c3g.results.provenance import Result, as_record
from c3g.results.wording import listed, rounded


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


@dataclass(frozen=True, repr=False)
class FeatureLeeway(Result):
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

    def to_dict(self) -> dict[str, Any]:
        return as_record(vars(self), None)

    def write(self, value: Any) -> str:
        return self.wording.value(self.feature, value)

    def __str__(self) -> str:
        name, value = self.wording.name(self.feature), self.wording.roughly(self.feature, self.value)
        reasons: dict[str, list[str]] = {}
        if self.below and self.above:
            free = self.low != self.high
            extent = f"from {self.write(self.low)} to {self.write(self.high)}"
            reasons.setdefault(str(self.below), []).append("lower")
            reasons.setdefault(str(self.above), []).append("higher")
        elif self.categories is None:
            what = "is missing" if plain(self.value) is None else f"holds the special code {value}"
            return f"{name} {what}, so there is no interval around it."
        else:
            free = len(self.categories) > 1
            extent = listed(map(self.write, self.categories), "or") if self.excluded else "any category"
            for category, limit in self.excluded:
                reasons.setdefault(str(limit), []).append(self.write(category))
        if not free and len(reasons) == 1:
            return f"{name} must stay {value}. Anything else: {next(iter(reasons))}."
        start = f"{name} ({value}) can be {extent}." if free else f"{name} must stay {value}."
        ends = [f"If {listed(values, 'or')}: {reason}." for reason, values in reasons.items()]
        return " ".join([start, *ends])

    __repr__ = __str__
