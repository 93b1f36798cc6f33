"""What XGBoost's and LightGBM's importers share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from c3g.models.pipelines.transforms import DerivedColumn, Lookup, Opaque, positions_of


class BoosterAdapter:
    """Gives a booster scikit-learn's `predict` and `predict_proba`."""

    classes_: np.ndarray | None  # None for a regressor
    n_features_in_: int
    feature_names_in_: list[str] | None
    booster: Any

    def output(self, rows: Any) -> np.ndarray:
        raise NotImplementedError

    def predict_proba(self, rows: Any) -> np.ndarray:
        output = self.output(rows)
        return np.column_stack([1 - output, output]) if output.ndim == 1 else output

    def predict(self, rows: Any) -> np.ndarray:
        if self.classes_ is None:
            return self.output(rows)
        return self.classes_[self.predict_proba(rows).argmax(axis=1)]


def raw_column(source: DerivedColumn, data: pd.DataFrame | None) -> pd.Series | None:
    """The data's column, when the source is that column untouched."""
    return None if source.steps or data is None or source.feature not in data else data[source.feature]


def as_codes(source: DerivedColumn, used: Iterable[int], data: pd.DataFrame | None) -> DerivedColumn:
    """A source whose numbers the booster takes as category codes."""
    if source.steps:
        return source
    codes = set(used)
    if (column := raw_column(source, data)) is not None:
        if column.dtype.kind not in "biuf":
            raise Opaque(f"the model does not record the categories of column {source.feature!r}")
        codes.update(int(code) for code in column.dropna().unique())
    known = sorted(codes)
    return source.then(Lookup(positions_of([*known, np.nan]), np.array([*known, np.nan, -1])))
