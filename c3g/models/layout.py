"""Hands a model the user's frame: the columns that it takes, in its order, with their dtypes untouched."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from c3g.causal.columns import as_numbers
from c3g.causal.dtypes import FLOAT64, OBJECT, ColumnTypes, frame_of, in_dtype
from c3g.errors import C3GError, did_you_mean
from c3g.models.libraries import inherits

Output = TypeVar("Output")
REFUSALS = ValueError, TypeError  # how libraries refuse a value or a dtype


def check_width(fitted: int | None, data: pd.DataFrame) -> None:
    if fitted not in (None, data.shape[1]):
        raise C3GError(
            f"The model was fitted on {fitted} unnamed columns, but `data` has {data.shape[1]}. "
            "Pass only those columns, in their order."
        )


def examples_in(data: pd.DataFrame | None, columns: tuple[str, ...]) -> dict[str, Any]:
    """The first value of each column that is not missing."""
    examples = {}
    for name in columns:
        if data is not None and name in data and (present := data[name].notna().to_numpy()).any():
            examples[name] = data[name].iloc[present.argmax()]
    return examples


@dataclass(frozen=True, eq=False)
class Layout:
    columns: tuple[str, ...]
    usual: ColumnTypes = field(default_factory=ColumnTypes)  # the data's
    as_array: bool = False  # the model was fitted on an array
    ordered: bool = True  # else c3g cannot tell the model's own order, and the frame keeps the user's
    labels: Mapping[str, Any] = field(default_factory=dict)  # for columns that the model knows by another
    # Columns that the model takes only as pandas categories, with just these codes.
    category_dtypes: Mapping[str, pd.CategoricalDtype] = field(default_factory=dict)
    numbers: frozenset[str] = frozenset()  # the columns that the model is known to read as numbers
    examples: Mapping[str, Any] = field(default_factory=dict)  # for each column, a value that the model takes

    def ask(self, method: Callable[[Any], Output], frame: pd.DataFrame, refusals: Any = REFUSALS) -> Output:
        """`call`, with the kind of table that the data came in, unless the model needs pandas' categories."""
        fed = method if self.category_dtypes else self.usual.table_kind.feeding(method)
        return self.call(fed, frame, refusals)

    def call(self, method: Callable[[Any], Output], frame: pd.DataFrame, refusals: Any = REFUSALS) -> Output:
        """`method` of the frame. Only if it refuses the frame's dtypes does it get plainer ones."""
        try:
            return _with_usual_refusals(method, self._arranged(frame))
        except refusals:
            plainer = self._in_plain_dtypes(self.select(frame))
            if plainer is None:
                raise
        return _with_usual_refusals(method, self._arranged(plainer))

    def select(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A copy, since some models write to what they are given."""
        given = frame.columns.tolist()
        if tuple(given) == self.columns:
            return frame.copy()
        places = {name: place for place, name in enumerate(given)}
        for name in self.columns:
            if name not in places:
                raise C3GError(
                    f"The model reads column {name!r}, which is absent.{did_you_mean(name, places)}"
                )
        wanted = [places[name] for name in self.columns]
        return frame.take(wanted if self.ordered else sorted(wanted), axis=1).copy()

    def _arranged(self, frame: pd.DataFrame) -> pd.DataFrame | np.ndarray:
        frame = self.select(frame)
        for name, dtype in self.category_dtypes.items():
            column = frame[name]
            if not (column.dtype == "category" and column.dtype.categories.equals(dtype.categories)):
                frame[name] = in_dtype(column.to_numpy(dtype=object), dtype)
        if self.as_array:
            return _as_array(frame)
        return frame.rename(columns=self.labels) if self.labels else frame

    def _in_plain_dtypes(self, frame: pd.DataFrame) -> pd.DataFrame | None:
        """The same values in the data's kinds of dtype, without nullable ones. None if nothing differs."""
        columns = {name: self._plain(name, column) for name, column in frame.items()}
        if all(cells is None for cells in columns.values()):
            return None
        kept = {name: frame[name].values if cells is None else cells for name, cells in columns.items()}
        return frame_of(kept, frame.columns, len(frame))

    def _plain(self, name: str, column: pd.Series) -> Any:
        dtype, usual = column.dtype, self.usual.dtypes.get(name, OBJECT)
        if name in self.category_dtypes or dtype.kind in "mM":
            return None
        if isinstance(usual, pd.CategoricalDtype) and dtype != "category":
            return in_dtype(column.to_numpy(dtype=object), usual)
        if dtype.kind in "biuf":
            if not isinstance(dtype, np.dtype):
                return column.to_numpy(dtype=float, na_value=np.nan)
            # Only between int64 and float64, on which every model computes alike.
            is_other = {dtype, usual} == {np.dtype(np.int64), FLOAT64}
            return in_dtype(column.to_numpy(), usual) if is_other else None
        if name in self.numbers or usual.kind in "iuf":
            return as_numbers(column)
        if dtype == "category" and usual == "category":
            return None
        cells = column.to_numpy(dtype=object).copy()
        cells[pd.isna(cells)] = None if self.usual.blank(name) is None else np.nan
        return in_dtype(cells, usual) if usual == np.dtype(bool) else cells


def _with_usual_refusals(method: Callable[[Any], Output], rows: Any) -> Output:
    try:
        return method(rows)
    except Exception as error:
        if inherits(error, "_catboost", "CatBoostError"):  # its one class of error is none of `REFUSALS`
            raise ValueError(str(error)) from error
        raise


def _as_array(frame: pd.DataFrame) -> np.ndarray:
    dtypes = frame.dtypes.tolist()
    if not all(dtype.kind in "biuf" for dtype in dtypes):
        return frame.to_numpy(dtype=object, copy=True)
    if all(isinstance(dtype, np.dtype) for dtype in dtypes):
        return frame.to_numpy(dtype=np.result_type(*dtypes), copy=True)
    return frame.to_numpy(dtype=float, na_value=np.nan, copy=True)
