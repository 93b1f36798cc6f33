"""A single row: its cells, and the types that they have as a frame."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from c3g.causal.columns import check_names
from c3g.causal.dtypes import FLOAT64, OBJECT, SHORT_FLOATS, ColumnTypes, numpy_dtype
from c3g.errors import C3GError

Row: TypeAlias = Mapping[str, Any] | pd.Series | pd.DataFrame


class Record(dict[str, Any]):
    """A row's cells by column name. One from a float32 or a small integer column has that numpy type."""

    types: ColumnTypes


class RecordReader:
    """A one-row DataFrame keeps its dtypes. Other rows go into the data's, if those hold their cells."""

    def __init__(self, usual: ColumnTypes | None) -> None:
        self.usual = usual  # the data's
        dtypes = {} if usual is None else usual.dtypes
        self._columns = [(name, dtype, _taken_as_they_are(dtype)) for name, dtype in dtypes.items()]

    def read(self, row: Row) -> Record:
        if isinstance(row, Record):
            return row
        if isinstance(row, pd.DataFrame):
            return self._from_frame(row)
        if isinstance(row, pd.Series):
            record = Record(zip(map(str, row.index.tolist()), row.to_numpy(), strict=True))
            if len(record) < len(row):
                check_names(row.rename(str).to_frame().T)
        elif isinstance(row, Mapping):
            record = Record(zip(map(str, row), row.values(), strict=True))
        else:
            raise C3GError(
                f"`row` must be a dict, a Series or a one-row DataFrame, not {type(row).__name__}."
            )
        record.types = _own_types(record) if self.usual is None else self._into_usual(record, self.usual)
        return record

    def _from_frame(self, row: pd.DataFrame) -> Record:
        if len(row) != 1:
            raise C3GError(f"`row` must be one row, but this DataFrame has {len(row)}. Use the batch call.")
        row = as_frame(row, "row")
        record = Record(zip(row.columns.tolist(), cells_of(row)[0], strict=True))
        record.types = ColumnTypes.of(row, self.usual)
        return record

    def _into_usual(self, record: Record, usual: ColumnTypes) -> ColumnTypes:
        others = {}
        for name, dtype, plain_types in self._columns:
            if name in record and type(record[name]) not in plain_types:
                record[name], holder = _cell_in(record[name], dtype, usual.blank(name))
                if holder is not dtype:
                    others[name] = holder
        return ColumnTypes({**usual.dtypes, **others}, usual.blanks) if others else usual


def as_frame(frame: Any, argument: str) -> pd.DataFrame:
    """A frame of our own, so that later edits to the user's cannot reach the results."""
    if not isinstance(frame, pd.DataFrame):
        raise C3GError(f"`{argument}` must be a pandas DataFrame, not {type(frame).__name__}.")
    labels = frame.columns.tolist()
    are_text = all(type(label) is str for label in labels)
    frame = frame.set_axis(frame.columns if are_text else [str(label) for label in labels], axis=1)
    check_names(frame)
    for position, dtype in enumerate(frame.dtypes.tolist()):
        if isinstance(dtype, pd.SparseDtype):
            frame.isetitem(position, frame.iloc[:, position].sparse.to_dense())
    return frame


def cells_of(frame: pd.DataFrame) -> np.ndarray:
    """(rows, columns) objects, as a Record holds them."""
    cells = frame.to_numpy(dtype=object).copy()
    for position, dtype in enumerate(frame.dtypes.tolist()):
        if cell_type := _short_type(dtype):
            cells[:, position] = [cell if cell is pd.NA else cell_type(cell) for cell in cells[:, position]]
    return cells


def _short_type(dtype: Any) -> type | None:
    """The numpy type that cells keep, since a Python number would make a column of another width."""
    numeric = numpy_dtype(dtype)
    is_short = numeric.kind in "iuf" and numeric.itemsize < 8
    return numeric.type if is_short and (numeric is dtype or numeric.kind == "f") else None


def _taken_as_they_are(dtype: Any) -> frozenset[type]:
    """The commonest types of cell, which need no closer look."""
    if dtype == FLOAT64:
        return frozenset({float, np.float64, int, np.int64})
    if dtype == np.int64:
        return frozenset({int, np.int64})
    if dtype.kind in "OU":
        return frozenset({str})
    return frozenset({bool, np.bool_} if dtype.kind == "b" else {_short_type(dtype) or bool})


def _cell_in(cell: Any, dtype: Any, blank: Any) -> tuple[Any, Any]:
    """The cell as a column of `dtype` holds it, and that dtype; or the cell and one that does hold it."""
    numeric = numpy_dtype(dtype)
    if cell is None or cell is pd.NA or (isinstance(cell, float | np.floating) and np.isnan(cell)):
        if numeric.kind not in "biuf":
            return (cell if dtype.kind in "mM" else blank), dtype
        if numeric is not dtype:
            return pd.NA, dtype
        return (numeric.type(np.nan), dtype) if numeric.kind == "f" else (np.nan, FLOAT64)
    if numeric.kind not in "biuf":
        return cell, dtype
    if not isinstance(cell, float | int | np.bool_ | Real) or isinstance(cell, np.timedelta64):
        return cell, OBJECT
    if isinstance(cell, SHORT_FLOATS) and not np.can_cast(numeric, cell.dtype):
        return cell, cell.dtype  # such a cell did not come from the data's own rows
    if not _holds(numeric, cell):
        return cell, FLOAT64
    cell_type = _short_type(dtype)
    return (cell if cell_type is None else cell_type(cell)), dtype


def _holds(dtype: np.dtype, number: Any) -> bool:
    if dtype.kind == "b":
        return number in (0, 1)
    if dtype.kind == "f":
        return dtype == FLOAT64 or abs(number) <= np.finfo(dtype).max.item()
    bits = 8 * dtype.itemsize
    low, high = (0, 2**bits) if dtype.kind == "u" else (-(2 ** (bits - 1)), 2 ** (bits - 1))
    number = number.item() if isinstance(number, np.generic) else number
    return low <= number < high and number % 1 == 0


def _own_types(record: Record) -> ColumnTypes:
    """Without data, each cell's own type decides. A missing one may be a number or a category."""
    dtypes = {}
    for name, cell in record.items():
        is_number = isinstance(cell, int | float | np.bool_ | np.integer | np.floating) and not pd.isna(cell)
        dtypes[name] = np.dtype(type(cell)) if is_number else OBJECT
    return ColumnTypes(dtypes)
