"""What `Explainer.leeway` returns."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from c3g.errors import C3GError, did_you_mean
from c3g.render.plots import plot_leeway
from c3g.results.leeway import FeatureLeeway, Limit
from c3g.results.provenance import Result, as_record


class Leeway(Result, Mapping[str, FeatureLeeway]):
    """For each feature acted on alone, with its effects: the values that keep the outcome."""

    def __init__(self, outcome: Any, kept: str, features: Iterable[FeatureLeeway]) -> None:
        self.outcome = outcome
        self.kept = kept  # the target, in words
        self._features = {each.feature: each for each in features}

    def __getitem__(self, feature: str) -> FeatureLeeway:
        if feature not in self._features:
            raise _NoFeature(f"The row has no column {feature!r}.{did_you_mean(feature, self._features)}")
        return self._features[feature].made(None, self.wording)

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
        return plot_leeway(list(self.values()), self.kept, ax, top)

    def to_dict(self) -> dict[str, Any]:
        parts = {"outcome": self.outcome, "kept": self.kept, "features": list(self.values())}
        return as_record(parts, self.provenance)

    def __str__(self) -> str:
        heading = f"Changing one feature alone, the outcome stays {self.kept} within these limits:"
        return "\n".join([heading, *(f"  {each}" for each in self.values())])

    __repr__ = __str__


class _NoFeature(C3GError, KeyError):
    __str__ = C3GError.__str__


def _cells(limit: Limit | None) -> tuple[str | None, str | None]:
    return (None, None) if limit is None else (limit.by, str(limit.rule) if limit.rule else None)
