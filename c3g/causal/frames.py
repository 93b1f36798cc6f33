"""Tables of other libraries as pandas frames, and back again for the user's own model.

narwhals speaks to polars, Arrow and the like. It is imported only once such a table is met.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from c3g.errors import C3GError

Frame: TypeAlias = Any  # a DataFrame of pandas or polars, an Arrow table, or an array of rows and columns


def to_pandas(table: Frame, argument: str, names: Sequence[Any] | None = None) -> pd.DataFrame:
    """The columns of a plain array get these `names`, or else x0, x1 and so on."""
    if isinstance(table, np.ndarray):
        return _from_array(table, argument, names)
    frame = in_pandas(table)
    if not isinstance(frame, pd.DataFrame):
        advice = " Call its `collect` first." if hasattr(table, "collect") else ""
        raise C3GError(
            f"`{argument}` must be a pandas DataFrame, a polars or Arrow one, or a NumPy array, "
            f"not {type(table).__name__}.{advice}"
        )
    return frame


def in_pandas(value: Any) -> Any:
    """Another library's frame or column as that of pandas. Anything else stays as it is."""
    wrapped = _wrapped(value)
    if wrapped is None:
        return value
    if hasattr(wrapped, "columns"):
        return pd.DataFrame({name: _from_column(wrapped[name]) for name in wrapped.columns})
    return _from_column(wrapped)


def named_for(model: Any, data: Frame | None) -> Frame | None:
    """An array as a frame with the names that the model was fitted with, if it has any."""
    names = getattr(model, "feature_names_in_", None) if isinstance(data, np.ndarray) else None
    return data if names is None else to_pandas(data, "data", names)


def rows_at(table: Frame, positions: np.ndarray) -> Frame:
    """Those rows, as the same kind of table."""
    if isinstance(table, pd.DataFrame):
        return table.iloc[positions].reset_index(drop=True)
    return table[positions] if isinstance(table, np.ndarray) else _wrapped(table)[positions].to_native()


@dataclass(frozen=True, eq=False)
class TableKind:
    """The kind of table that the user holds the data in, and so calls the model with."""

    library: Any = "pandas"
    schema: Mapping[str, Any] = field(default_factory=dict)  # in narwhals' dtypes
    with_nan: frozenset[str] = frozenset()  # the columns that write a missing number as NaN, and not as null

    @classmethod
    def of(cls, table: Frame) -> TableKind:
        if isinstance(table, np.ndarray) and not table.dtype.names:
            return cls("numpy")
        if (frame := _wrapped(table)) is None:
            return cls()
        floats = [name for name, dtype in frame.schema.items() if dtype.is_float()]
        with_nan = frozenset(name for name in floats if frame[name].is_nan().any())
        return cls(frame.implementation.value, dict(frame.schema), with_nan)

    def feeding(self, method: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """`method`, given this kind of table in the place of a pandas frame."""

        def fed(rows: Any) -> Any:
            if isinstance(rows, pd.DataFrame):
                with suppress(Exception):  # then it is a model that takes only pandas, or it fails again
                    return method(self._table(rows))
            return method(rows)

        return method if self.library == "pandas" else fed

    def _table(self, frame: pd.DataFrame) -> Frame:
        if self.library == "numpy":
            return frame.to_numpy(copy=True)
        import narwhals.stable.v2 as nw

        columns = {str(name): self._column(str(name), column).to_native() for name, column in frame.items()}
        return nw.from_dict(columns, backend=self.library).to_native()

    def _column(self, name: str, column: pd.Series) -> Any:
        """It has the data's dtype, unless it holds numbers that need another."""
        import narwhals.stable.v2 as nw

        dtype, cells = self.schema[name], column.to_numpy()
        if cells.dtype == "datetime64[s]":  # a unit that polars lacks
            cells = cells.astype("datetime64[ms]")
        if cells.dtype.kind == "O":
            cells = column.astype(object).where(column.notna(), None).tolist()
            if dtype in (nw.Categorical, nw.Enum):
                return nw.new_series(name, cells, nw.String, backend=self.library).cast(dtype)
            return nw.new_series(name, cells, dtype, backend=self.library)
        series = nw.new_series(name, cells, backend=self.library)
        if cells.dtype.kind == "f" and name not in self.with_nan:
            series = series.fill_nan(None)
        has_gaps = dtype.is_integer() and series.null_count() and not (cells % 1 > 0).any()
        return series.cast(dtype) if has_gaps or dtype == nw.Decimal or dtype.is_temporal() else series


def _wrapped(value: Any) -> Any:
    """The frame or column in narwhals, if it is neither of pandas nor of NumPy."""
    if not hasattr(value, "to_pandas") or isinstance(value, pd.DataFrame | pd.Series):
        return None
    import narwhals.stable.v2 as nw

    wrapped = nw.from_native(value, eager_only=True, allow_series=True, pass_through=True)
    return None if wrapped is value else wrapped


def _from_column(column: Any) -> pd.Series:
    """Through NumPy, as scikit-learn reads it. A library's own `to_pandas` may need pyarrow."""
    import narwhals.stable.v2 as nw

    if column.dtype == nw.Decimal:
        column = column.cast(nw.Float64)
    if column.dtype in (nw.Categorical, nw.Enum):
        return pd.Series(_categorical(column), name=column.name)
    cells = column.to_numpy()
    if cells.ndim > 1:
        cells = np.fromiter(column.to_list(), object)
    return pd.Series(cells, dtype=object if cells.dtype.kind in "OU" else None, name=column.name)


def _categorical(column: Any) -> pd.Categorical:
    import narwhals.stable.v2 as nw

    if column.dtype == nw.Enum:
        return pd.Categorical(column.to_list(), column.dtype.categories, ordered=True)
    if column.implementation.is_pyarrow():  # whose dictionary keeps its order, and a model its codes
        array = column.to_native().combine_chunks()
        return pd.Categorical(column.to_list(), array.dictionary.to_pylist(), array.type.ordered)
    return pd.Categorical(column.to_list())


def _from_array(array: np.ndarray, argument: str, names: Sequence[Any] | None) -> pd.DataFrame:
    if array.ndim != (1 if array.dtype.names else 2):
        raise C3GError(f"`{argument}` must have rows and columns, but its shape is {array.shape}.")
    if array.dtype.names:
        return pd.DataFrame(array)
    width = array.shape[1]
    if names is not None and len(names) != width:
        raise C3GError(
            f"`{argument}` is an array of {width} columns, where {len(names)} are expected. "
            "Pass them all in their order, or a DataFrame with their names."
        )
    names = [f"x{position}" for position in range(width)] if names is None else list(names)
    return pd.DataFrame(array, columns=names, copy=True).infer_objects()
