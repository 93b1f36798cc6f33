"""The dtypes of the user's columns, and how values go into them and come out of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.frames import TableKind

FLOAT64, FLOAT32, OBJECT = np.dtype(np.float64), np.dtype(np.float32), np.dtype(object)
SHORT_FLOATS = np.float32, np.float16


@dataclass(frozen=True, eq=False)
class ColumnTypes:
    """How some rows hold their columns, in their order. A model may compute differently on other types."""

    dtypes: Mapping[str, Any] = field(default_factory=dict)
    # The ways in which a column of categories writes a missing value, where that is not simply NaN.
    blanks: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    table_kind: TableKind = field(default_factory=TableKind)  # known for the data only

    @classmethod
    def of(cls, frame: pd.DataFrame, usual: ColumnTypes | None = None) -> ColumnTypes:
        dtypes = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
        objects = {name: frame[name].to_numpy() for name, dtype in dtypes.items() if dtype == OBJECT}
        return cls.with_missing(
            dtypes, {name: cells[pd.isna(cells)] for name, cells in objects.items()}, usual
        )

    @classmethod
    def with_missing(
        cls, dtypes: dict[str, Any], missing: Mapping[str, Iterable[Any]], usual: ColumnTypes | None
    ) -> ColumnTypes:
        """`missing` has those cells of each column of objects. Without any, the `usual` blank holds."""
        blanks = {}
        for name, dtype in dtypes.items():
            written: tuple[Any, ...] = ()
            if usual is not None and usual.table_kind.schema and dtype.kind in "OU":
                written = (None,)  # as a model finds the nulls of polars and Arrow
            elif name in missing:
                written = tuple({id(blank): blank for blank in map(_blank_like, missing[name])}.values())
                if not written and usual is not None:
                    written = usual.blanks.get(name, ())
            elif getattr(dtype, "na_value", None) is pd.NA and dtype.kind in "OU":
                written = (pd.NA,)
            if written and any(blank is not np.nan for blank in written):
                blanks[name] = written
        return cls(dtypes, blanks)

    def blank(self, name: str) -> Any:
        return self.blanks.get(name, (np.nan,))[0]

    @cached_property
    def short_floats(self) -> dict[str, np.dtype]:
        """The columns of float32 and float16, also the nullable ones."""
        numeric = {name: numpy_dtype(dtype) for name, dtype in self.dtypes.items()}
        return {name: dtype for name, dtype in numeric.items() if dtype.type in SHORT_FLOATS}

    @cached_property
    def key(self) -> tuple[Any, ...]:
        """Equal for equal types."""
        return tuple(self.dtypes.items()), repr(self.blanks)


def _blank_like(missing: Any) -> Any:
    """None, pd.NA or np.nan, which libraries tell apart."""
    return missing if missing is None or missing is pd.NA else np.nan


def numpy_dtype(dtype: Any) -> np.dtype:
    """What a nullable or Arrow dtype keeps its values in; object for text and categories."""
    return dtype if isinstance(dtype, np.dtype) else getattr(dtype, "numpy_dtype", OBJECT)


def as_decimals(numbers: np.ndarray) -> np.ndarray:
    """As float64. A float32 or float16 becomes the shortest decimal that rounds to it, so 0.3 stays 0.3."""
    wide = numbers.astype(float)
    if numbers.dtype.type not in SHORT_FLOATS:
        return wide
    pending = np.flatnonzero(np.floor(wide) < wide)  # whole numbers are exact already
    for digits in range(np.finfo(numbers.dtype).precision, 10):
        if not len(pending):
            break
        exact = wide[pending]
        scale = 10.0 ** np.maximum(digits - 1 - np.floor(np.log10(np.abs(exact))), 0)
        rounded = np.rint(exact * scale) / scale
        same = rounded.astype(numbers.dtype) == exact
        wide[pending[same]] = rounded[same]
        pending = pending[~same]
    return wide


def in_dtype(values: np.ndarray, dtype: Any, widens_to: np.dtype | None = None) -> Any:
    """Floats or objects as an array of `dtype`, or of the nearest wider one that holds them all.

    A float32 or float16 column takes any decimal, by rounding it. See `Feature.widens_to` for the exceptions.
    """
    if dtype is None:
        return values
    if dtype.kind in "biuf":
        return _in_numeric_dtype(values, dtype, widens_to)
    if isinstance(dtype, pd.CategoricalDtype):
        return _in_categories(values, dtype)
    if dtype == OBJECT:
        return values.astype(object, copy=False)
    if dtype.kind in "OU" and not all(isinstance(value, str) or pd.isna(value) for value in values.tolist()):
        return values
    try:
        return pd.array(values.astype(object, copy=False), dtype=dtype)
    except (TypeError, ValueError):
        return values


def _in_categories(values: np.ndarray, dtype: pd.CategoricalDtype) -> Any:
    listed, known = values.tolist(), dtype.categories.tolist()
    new = [value for value in set(listed).difference(known) if not pd.isna(value)]
    if new:
        known += sorted(new, key=str)
        dtype = pd.CategoricalDtype(known, dtype.ordered)
    codes = {value: code for code, value in enumerate(known)}
    return pd.Categorical.from_codes([codes.get(value, -1) for value in listed], dtype=dtype, validate=False)


def _in_numeric_dtype(values: np.ndarray, dtype: Any, widens_to: np.dtype | None) -> Any:
    numbers = _as_number_array(values)
    if numbers is None:
        return values
    if numbers.dtype == dtype:
        return numbers
    nullable, own = not isinstance(dtype, np.dtype), numpy_dtype(dtype)
    missing = np.isnan(numbers)
    if nullable:
        numbers = np.where(missing, numbers.dtype.type(0), numbers)
    with np.errstate(invalid="ignore", over="ignore"):
        for candidate in _own_then_wider(own, widens_to):
            cast = numbers.astype(candidate)
            if candidate.kind != "f":
                holds = (cast == numbers).all()
            elif widens_to is not None and widens_to.itemsize > own.itemsize and own.kind == "f":
                holds = np.array_equal(as_decimals(cast), as_decimals(numbers), equal_nan=True)
            else:
                holds = not np.isinf(cast).any()
            if holds:
                break
    if not nullable:
        return cast
    cells = cast.astype(object)
    cells[missing] = None
    if candidate != own:
        is_arrow = isinstance(dtype, pd.ArrowDtype)
        dtype = f"{candidate.name}[pyarrow]" if is_arrow else candidate.name.capitalize()
    return pd.array(cells, dtype=dtype)


def _as_number_array(values: np.ndarray) -> np.ndarray | None:
    """None unless each value is a number or missing."""
    if values.dtype != OBJECT:
        return values
    listed = values.tolist()
    kinds = set(map(type, listed))
    if not all(issubclass(kind, Real | np.bool_) for kind in kinds - {type(None), type(pd.NA)}):
        return None
    if type(None) in kinds or type(pd.NA) in kinds:
        listed = [np.nan if value is None or value is pd.NA else value for value in listed]
    if len(kinds) > 1 and kinds.intersection(SHORT_FLOATS):
        listed = [as_decimals(np.array([value]))[0] for value in listed]
    numbers = np.array(listed)
    return numbers.astype(float) if numbers.dtype == OBJECT else numbers


def _own_then_wider(own: np.dtype, widens_to: np.dtype | None) -> Iterator[np.dtype]:
    yield own
    widest = FLOAT64 if widens_to is None else widens_to
    if own.kind != "f":
        for whole in map(np.dtype, (np.int16, np.int32, np.int64)):
            if np.can_cast(own, whole) and np.can_cast(whole, widest):
                yield whole
    yield widest
    yield FLOAT64


def frame_of(columns: Mapping[str, Any], names: pd.Index, size: int) -> pd.DataFrame:
    """The arrays as a frame, each in its own dtype. `names` is the mapping's keys."""
    arrays = list(columns.values())
    if not arrays:
        return pd.DataFrame(index=range(size))
    if all(isinstance(each, np.ndarray) and each.dtype == arrays[0].dtype for each in arrays):
        block = np.array(arrays)
        return pd.DataFrame(block.T, columns=names, dtype=block.dtype, copy=False)
    # pandas would take a bare array of objects for text.
    kept = [pd.Series(each, dtype=object) if each.dtype == OBJECT else each for each in arrays]
    frame = pd.DataFrame(dict(enumerate(kept)), copy=False)
    frame.columns = names
    return frame
