"""What XGBoost's and LightGBM's importers share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from c3g.models.conversion.parsed import ParsedEstimator
from c3g.models.pipelines.tracing import Matrix
from c3g.models.pipelines.transforms import CategoryTable, DerivedColumn, Opaque, positions_of


class BoosterAdapter:
    """A booster or its wrapper. It gives a bare booster scikit-learn's `predict` and `predict_proba`."""

    classes_: np.ndarray | None  # None for a regressor
    n_features_in_: int
    feature_names_in_: list[str] | None
    booster: Any

    def output(self, rows: Any) -> np.ndarray:
        """From the booster's own `predict`: probabilities, or a regressor's predictions."""
        raise NotImplementedError

    def parse(self, matrix: Matrix, data: pd.DataFrame | None) -> ParsedEstimator:
        raise NotImplementedError

    def category_dtypes(
        self, columns: list[DerivedColumn], data: pd.DataFrame | None
    ) -> dict[str, pd.CategoricalDtype]:
        """The raw columns that it takes as pandas categories, for a booster that cannot be parsed."""
        raw = {derived.feature: raw_column(derived, data) for derived in columns}
        text = {name: column for name, column in raw.items() if holds_text(column)}
        return {name: pd.Series(column, dtype="category").dtype for name, column in text.items()}

    def casts_to_float32(self, matrix: Any) -> bool:
        """Whether it rounds this input, beyond what it does to every input."""
        return False

    def predict_proba(self, rows: Any) -> np.ndarray:
        output = self.output(rows)
        return np.column_stack([1 - output, output]) if output.ndim == 1 else output

    def predict(self, rows: Any) -> np.ndarray:
        if self.classes_ is None:
            return self.output(rows)
        return self.classes_[self.predict_proba(rows).argmax(axis=1)]


def raw_column(derived: DerivedColumn, data: pd.DataFrame | None) -> pd.Series | None:
    """The data's column, when the derived one is that column untouched."""
    return None if derived.steps or data is None or derived.feature not in data else data[derived.feature]


def holds_text(column: pd.Series | None) -> bool:
    """Or pandas categories of any kind."""
    return column is not None and column.dtype.kind in "OU"


def as_codes(derived: DerivedColumn, used: Iterable[int], data: pd.DataFrame | None) -> DerivedColumn:
    """A column whose numbers the booster takes as category codes."""
    if derived.steps:
        return derived
    codes = set(used)
    if (column := raw_column(derived, data)) is not None:
        if column.dtype.kind not in "biuf":
            raise Opaque(f"the model does not record the categories of column {derived.feature!r}")
        codes.update(int(code) for code in column.dropna().unique())
    known = sorted(codes)
    return derived.then(CategoryTable(positions_of([*known, np.nan]), False, np.array([*known, np.nan, -1])))
