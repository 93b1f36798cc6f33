"""Puts any frame of raw columns into the shape that a model was fitted on."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from c3g.errors import C3GError, did_you_mean

FEW_ROWS = 32  # up to here, one conversion of the whole frame is faster than one for each column


def check_width(fitted: int | None, data: pd.DataFrame) -> None:
    if fitted not in (None, data.shape[1]):
        raise C3GError(
            f"The model was fitted on {fitted} unnamed columns, but `data` has {data.shape[1]}. "
            "Pass only those columns, in their order."
        )


@dataclass(frozen=True)
class Layout:
    columns: tuple[str, ...]
    named: bool = True  # the model was fitted on a frame, not on an array
    dtypes: Mapping[str, Any] = field(default_factory=dict)
    blanks: Mapping[str, Any] = field(default_factory=dict)  # None, where the data has that instead of NaN
    examples: Mapping[str, Any] = field(default_factory=dict)  # for each column, a value that the model takes

    @classmethod
    def of(cls, columns: Iterable[str], named: bool, data: pd.DataFrame | None) -> Layout:
        columns = tuple(columns)
        dtypes, examples = {}, {}
        blanks: dict[str, Any] = {}
        for name in columns:
            if data is not None and name in data.columns:
                column = data[name]
                dtypes[name] = column.dtype
                missing = column.isna().to_numpy()
                if not missing.all():
                    examples[name] = column.iloc[missing.argmin()]
                if missing.any() and column.iloc[missing.argmax()] is None:
                    blanks[name] = None
        return cls(columns, named, dtypes, blanks, examples)

    def arrays(self, frame: pd.DataFrame) -> dict[str, np.ndarray]:
        """Each column, as floats with NaN or as objects with the model's own kind of missing value."""
        places = {str(name): place for place, name in enumerate(frame.columns.tolist())}
        for name in self.columns:
            if name not in places:
                raise C3GError(
                    f"The model reads column {name!r}, which is absent.{did_you_mean(name, places)}"
                )
        if len(frame) > FEW_ROWS:
            return {name: self._array(name, frame.iloc[:, places[name]]) for name in self.columns}
        cells = frame.to_numpy(object).copy()
        missing = pd.isna(cells)
        cells[missing] = np.nan
        for name in self.blanks:
            cells[missing[:, places[name]], places[name]] = None
        return {name: cells[:, places[name]] for name in self.columns}

    def _array(self, name: str, column: pd.Series) -> np.ndarray:
        if column.dtype.kind == "f":
            return column.to_numpy(float, na_value=np.nan)
        values = column.to_numpy(object).copy()
        values[pd.isna(values)] = self.blanks.get(name, np.nan)
        return values

    def arrange(self, arrays: Mapping[str, np.ndarray]) -> pd.DataFrame | np.ndarray:
        """What the model's public `predict` takes."""
        typed = {name: _restored(arrays[name], self.dtypes.get(name)) for name in self.columns}
        frame = pd.DataFrame(typed, copy=False)
        if self.named:
            return frame
        return frame.to_numpy(float if all(dtype.kind in "biuf" for dtype in frame.dtypes) else object)


def dense(matrix: Any) -> np.ndarray:
    return np.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, float)


def all_numbers(values: np.ndarray) -> bool:
    return values.dtype != object or all(issubclass(kind, Real | np.bool_) for kind in set(map(type, values)))


def _restored(values: np.ndarray, dtype: Any) -> Any:
    """The values in the data's dtype, or in a wider one where that would alter them. Floats are float64."""
    if isinstance(dtype, pd.CategoricalDtype):
        known = dtype.categories
        listed = values.tolist()
        new = [value for value in set(listed).difference(known.tolist()) if not pd.isna(value)]
        if new:
            dtype = pd.CategoricalDtype([*known, *sorted(new, key=str)], dtype.ordered)
        codes = {value: code for code, value in enumerate(dtype.categories.tolist())}
        return pd.Categorical.from_codes([codes.get(value, -1) for value in listed], dtype=dtype)
    if dtype is not None and dtype.kind in "mM":
        return pd.Series(values).astype(dtype)
    # Without a dtype, cells that are all missing may be words, and transformers take objects for either kind.
    words = pd.isna(values).all() if dtype is None else dtype.kind not in "biuf"
    if words or not all_numbers(values):
        return pd.Series(values, dtype=object, copy=False)
    numbers = values.astype(float, copy=False)
    if dtype is not None and dtype.kind == "b" and np.isin(numbers, (0, 1)).all():
        return numbers.astype(bool)
    whole = dtype is not None and dtype.kind in "iu" and np.abs(numbers).max(initial=0) < 2**63
    return values.astype(np.int64) if whole and (numbers == np.floor(numbers)).all() else numbers
