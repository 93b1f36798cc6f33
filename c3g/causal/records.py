"""A single row: its cells, and the types that they have as a frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import isnan
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from c3g.causal.columns import check_names
from c3g.causal.dtypes import FLOAT64, OBJECT, SHORT_FLOATS, ColumnTypes, numpy_dtype
from c3g.causal.frames import Frame, in_pandas, to_pandas
from c3g.errors import C3GError

Row: TypeAlias = Mapping[str, Any] | pd.Series | Frame
_FLOATS = float, np.floating
_NUMBERS = *_FLOATS, int, np.integer, np.bool_


class Record(dict[str, Any]):
    """A row's cells by column name. One from a float32 or a small integer column has that numpy type."""

    types: ColumnTypes


class RecordReader:
    """A one-row DataFrame keeps its dtypes. Other rows go into the data's, if those hold their cells."""

    def __init__(self, usual: ColumnTypes | None) -> None:
        self.usual = usual  # the data's
        self._columns = (
            [_Column(name, dtype, usual.blank(name)) for name, dtype in usual.dtypes.items()] if usual else []
        )

    def read(self, row: Row) -> Record:
        if isinstance(row, Record):
            return row
        if isinstance(row, np.ndarray | np.void):
            as_table = np.atleast_1d if row.dtype.names else np.atleast_2d
            row = self.frame(as_table(row), "row")
        if isinstance(row, pd.Series):
            record = Record(zip(map(str, row.index.tolist()), row.to_numpy(), strict=True))
            if len(record) < len(row):
                check_names(row.rename(str).to_frame().T)
        elif isinstance(row, Mapping):
            record = Record(zip(map(str, row), row.values(), strict=True))
        elif isinstance(frame := in_pandas(row), pd.DataFrame):
            return self._from_frame(frame)
        else:
            raise C3GError(
                "`row` must be a dict, a pandas Series, an array or a one-row DataFrame, "
                f"not {type(row).__name__}."
            )
        record.types = _own_types(record) if self.usual is None else self._into_usual(record, self.usual)
        return record

    def frame(self, rows: Frame, argument: str) -> pd.DataFrame:
        """An array has the data's columns, in their order."""
        return as_frame(rows, argument, list(self.usual.dtypes) if self.usual else None)

    def _from_frame(self, row: pd.DataFrame) -> Record:
        if len(row) != 1:
            raise C3GError(f"`row` must be one row, but this DataFrame has {len(row)}. Use the batch call.")
        names, dtypes = [*map(str, row.columns.tolist())], row.dtypes.tolist()
        record = Record(zip(names, row.to_numpy(dtype=object)[0].tolist(), strict=True))
        if len(record) < len(names):
            check_names(row.rename(columns=str))
        own, missing = {}, {}
        for name, dtype in zip(names, dtypes, strict=True):
            own[name] = dtype = dtype.subtype if isinstance(dtype, pd.SparseDtype) else dtype
            cell = record[name]
            if dtype.kind == "O" and isinstance(dtype, np.dtype):
                missing[name] = [cell] if _is_missing(cell) else []
            elif cell is not pd.NA and (cell_type := _short_type(dtype)):
                record[name] = cell_type(cell)
        record.types = ColumnTypes.with_missing(own, missing, self.usual)
        return record

    def _into_usual(self, record: Record, usual: ColumnTypes) -> ColumnTypes:
        others = {}
        for column in self._columns:
            name = column.name
            if name in record and type(record[name]) not in column.plain_types:
                record[name], dtype = column.holding(record[name])
                if dtype is not column.dtype:
                    others[name] = dtype
        return ColumnTypes({**usual.dtypes, **others}, usual.blanks) if others else usual


class _Column:
    """One of the data's columns, and which cells it holds."""

    def __init__(self, name: str, dtype: Any, blank: Any) -> None:
        self.name, self.dtype, self.blank = name, dtype, blank
        self.numeric = numpy_dtype(dtype)
        self.cell_type = _short_type(dtype)
        self.plain_types = _taken_as_they_are(dtype)
        self.low, self.high = _limits(self.numeric)

    def holding(self, cell: Any) -> tuple[Any, Any]:
        """The cell as this column holds it, and its dtype; or else the cell and a dtype that holds it."""
        kind = self.numeric.kind
        if _is_missing(cell):
            return self._missing(cell)
        if kind not in "biuf":
            return cell, self.dtype
        if not isinstance(cell, _NUMBERS) or isinstance(cell, np.timedelta64):
            return cell, OBJECT
        if isinstance(cell, SHORT_FLOATS) and not np.can_cast(self.numeric, cell.dtype):
            return cell, cell.dtype  # such a cell did not come from the data's own rows
        number = cell if isinstance(cell, int) else float(cell)
        if not self.low <= number <= self.high or (kind != "f" and number % 1):
            return cell, FLOAT64
        return (cell if self.cell_type is None else self.cell_type(cell)), self.dtype

    def _missing(self, cell: Any) -> tuple[Any, Any]:
        if self.numeric.kind not in "biuf":
            return (cell if self.dtype.kind in "mM" else self.blank), self.dtype
        if self.numeric is not self.dtype:
            return pd.NA, self.dtype
        return (self.numeric.type(np.nan), self.dtype) if self.numeric.kind == "f" else (np.nan, FLOAT64)


def as_frame(table: Frame, argument: str, names: Sequence[Any] | None = None) -> pd.DataFrame:
    """A frame of our own, so that later edits to the user's cannot reach the results."""
    frame = to_pandas(table, argument, names)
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
    return frozenset({bool, np.bool_} if dtype.kind == "b" else ())


def _limits(dtype: np.dtype) -> tuple[float, float]:
    if dtype.kind in "iu":
        return np.iinfo(dtype).min, np.iinfo(dtype).max
    if dtype.type in SHORT_FLOATS:
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max)
    return (0, 1) if dtype.kind == "b" else (-np.inf, np.inf)


def _is_missing(cell: Any) -> bool:
    return cell is None or cell is pd.NA or (isinstance(cell, _FLOATS) and isnan(cell))


def _own_types(record: Record) -> ColumnTypes:
    """Without data, each cell's own type decides. A missing one may be a number or a category."""
    dtypes = {}
    for name, cell in record.items():
        is_number = isinstance(cell, _NUMBERS) and not _is_missing(cell)
        dtypes[name] = np.dtype(type(cell)) if is_number else OBJECT
    return ColumnTypes(dtypes)
