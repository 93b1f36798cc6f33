"""The user's rows as matrices of states, and states back in the user's own columns and dtypes."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from math import isfinite
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from c3g.causal.columns import as_number, as_numbers, distinct, holds_numbers
from c3g.causal.dtypes import FLOAT64, OBJECT, SHORT_FLOATS, ColumnTypes, as_decimals, frame_of, in_dtype
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel
from c3g.errors import C3GError

Rows: TypeAlias = pd.DataFrame | Mapping[str, Any]  # a frame, or a single record
_PLAIN_NUMBERS = frozenset({float, np.float64, np.int64})


def encode_value(feature: Feature, value: Any) -> float:
    """A category that the feature does not know gets the code after its last."""
    if feature.categories is None:
        return as_number(value, feature.name)
    try:
        return feature.codes[value]
    except KeyError:
        return np.nan if pd.isna(value) else len(feature.categories)
    except TypeError:
        raise C3GError(f"Column {feature.name!r} must hold numbers or categories, not {value!r}.") from None


def encode_record(causal: CausalModel, record: Mapping[str, Any], needed: Collection[int]) -> np.ndarray:
    """A value that cannot be read is an error in the `needed` features, and missing in the others."""
    values, singles = [], []
    for position, feature in enumerate(causal.features):
        value = record.get(feature.name, np.nan)
        is_number = feature.categories is None
        if is_number and type(value) is np.float32 and isfinite(value):
            singles.append(position)  # to be read together, which is much quicker
        elif not (is_number and type(value) in _PLAIN_NUMBERS and isfinite(value)):
            try:
                value = encode_value(feature, value)
            except C3GError:
                if position in needed:
                    raise
                value = np.nan
        values.append(value)
    state = np.array([values], float)
    if singles:
        state[0, singles] = as_decimals(state[0, singles].astype(np.float32))
    return _with_groups(causal, state)


def encode_frame(
    causal: CausalModel, frame: pd.DataFrame, needed: Collection[int] | None = None
) -> np.ndarray:
    """As `encode_record`, a column at a time. By default every feature is needed."""
    states = np.full((len(frame), len(causal.features)), np.nan, order="F")
    for position, feature in enumerate(causal.features):
        try:
            if feature.name in frame.columns:
                states[:, position] = _encode_column(feature, frame[feature.name])
        except C3GError:
            if needed is None or position in needed:
                raise
    return _with_groups(causal, states)


def _encode_column(feature: Feature, column: pd.Series) -> np.ndarray:
    if feature.categories is None:
        return as_numbers(column)
    codes, values = distinct(column)
    return np.array([*(encode_value(feature, value) for value in values), np.nan])[codes]


def _with_groups(causal: CausalModel, states: np.ndarray) -> np.ndarray:
    """Fills in each one-hot group's own feature from its columns. With no column set, it is missing."""
    for group in causal.one_hot_groups:
        members = [causal[str(name)] for name in group.arguments]
        hot = np.column_stack([states[:, causal.index[m.name]] == encode_value(m, 1) for m in members])
        if (hot.sum(axis=1) > 1).any():
            raise C3GError(f"A row has several columns of the group {group.feature!r} set ({group.source}).")
        codes = np.array([causal[group.feature].codes[member.name] for member in members])
        states[:, causal.index[group.feature]] = np.where(hot.any(axis=1), codes[hot.argmax(axis=1)], np.nan)
    return states


def changed_record(
    causal: CausalModel, record: Mapping[Any, Any], before: np.ndarray, after: np.ndarray
) -> dict:
    """`record` with the changes made. A cell keeps a short numpy type wherever that holds the new value."""
    state = dict(record)
    for position in np.flatnonzero((after != before) & ~np.isnan(after)).tolist():
        feature = causal.features[position]
        if feature.name in state:
            old, new = state[feature.name], feature.decode(after[position])
            if isinstance(old, np.number) and old.itemsize < 8:
                new = in_dtype(np.array([new], object), old.dtype, feature.widens_to)[0]
            state[feature.name] = new
    return state


def changed_frame(
    causal: CausalModel, frame: pd.DataFrame, before: np.ndarray, after: np.ndarray
) -> pd.DataFrame:
    """`frame` with the changes made. A column keeps its dtype wherever that can hold the new values."""
    changed = (after != before) & ~np.isnan(after)
    states = frame.copy()
    for position in np.flatnonzero(changed.any(axis=0)).tolist():
        feature = causal.features[position]
        if feature.name in frame.columns:
            cells = _rewritten(feature, frame[feature.name], after[:, position], changed[:, position])
            states[feature.name] = pd.Series(cells, frame.index, cells.dtype)
    return states


def _rewritten(feature: Feature, column: pd.Series, values: np.ndarray, changed: np.ndarray) -> Any:
    dtype = column.dtype
    if feature.categories is not None:
        cells = column.to_numpy(dtype=object).copy()  # pandas ignores copy=True on text that was unpickled
        cells[changed] = decode_column(feature, values[changed])
        return in_dtype(cells, dtype, feature.widens_to)
    if isinstance(dtype, pd.CategoricalDtype) and holds_numbers(dtype.categories):
        return in_dtype(np.fromiter(map(feature.decode, values), dtype=object), dtype)
    cells = in_dtype(values, dtype if dtype.kind in "biuf" else FLOAT64, feature.widens_to)
    if cells.dtype == dtype and dtype.kind in "iu":  # a state cannot hold every int64
        cells[~changed] = (
            np.asarray(column)[~changed] if isinstance(dtype, np.dtype) else column.array[~changed]
        )
    return cells


def decode_column(feature: Feature, values: np.ndarray, blank: Any = np.nan) -> np.ndarray:
    if feature.categories is None:
        return values
    # A code past the last stands for a value that nothing reads, so any category does in its place.
    table = np.fromiter([*feature.categories, *feature.categories[:1], blank], dtype=object)
    return table[np.nan_to_num(values, nan=-1).astype(int)]


def decode_frame(
    causal: CausalModel, states: np.ndarray, columns: pd.Index, types: ColumnTypes
) -> pd.DataFrame:
    """States as a frame of these columns and types."""
    arrays = {}
    for name in columns.tolist():
        feature, dtype = causal[name], types.dtypes.get(name)
        if feature.categories is None and dtype is not None and dtype.kind not in "biuf":
            dtype = FLOAT64  # numbers that came as text
        values = decode_column(feature, states[:, causal.index[name]], types.blank(name))
        arrays[name] = in_dtype(values, dtype, feature.widens_to)
    return frame_of(arrays, columns, len(states))


def records_frame(
    causal: CausalModel, records: Sequence[Mapping[str, Any]], columns: pd.Index, types: ColumnTypes
) -> pd.DataFrame:
    """Records as a frame of these columns and types."""
    names = columns.tolist()
    if names and all(
        types.dtypes.get(name) is FLOAT64 for name in names
    ):  # as one block, three times as quick
        block = np.array([[record[name] for name in names] for record in records], FLOAT64)
        return pd.DataFrame(block, columns=columns, copy=False)
    arrays = {}
    for name in names:
        dtype = types.dtypes.get(name, OBJECT)
        cells = np.fromiter([record[name] for record in records], dtype=object)
        if dtype == OBJECT and name not in types.blanks:
            cells[pd.isna(cells)] = np.nan
        arrays[name] = in_dtype(cells, dtype, causal[name].widens_to)
    return frame_of(arrays, columns, len(records))


def as_series(causal: CausalModel, record: Mapping[str, Any], name: Any = None) -> pd.Series:
    """One row for the user, under the data's own column labels. A row of float32 is a Series of float32."""
    kinds = set(map(type, record.values()))
    dtype = OBJECT
    if kinds and all(issubclass(kind, np.number) for kind in kinds):
        common = np.result_type(*kinds)
        dtype = common if common.type in SHORT_FLOATS else OBJECT
    series = pd.Series(np.fromiter(record.values(), dtype), pd.Index(list(record), dtype=object), dtype, name)
    return series.rename(index=causal.labels) if causal.labels else series
