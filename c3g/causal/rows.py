"""The user's rows as matrices of states, and states back in the user's own columns and dtypes."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from c3g.causal.columns import as_number, as_numbers, check_names, distinct, holds_numbers
from c3g.causal.feature import Feature
from c3g.causal.model import CausalModel
from c3g.errors import C3GError

Row: TypeAlias = Mapping[str, Any] | pd.Series | pd.DataFrame
Rows: TypeAlias = pd.DataFrame | Mapping[str, Any]  # a frame, or a single record
FEW_ROWS = 32  # up to here, one block of objects is the quickest frame to make


def as_frame(frame: Any, argument: str) -> pd.DataFrame:
    """A frame of our own, so that later edits to the user's cannot reach the results."""
    if not isinstance(frame, pd.DataFrame):
        raise C3GError(f"`{argument}` must be a pandas DataFrame, not {type(frame).__name__}.")
    frame = frame.set_axis([str(label) for label in frame.columns], axis=1)
    check_names(frame)
    return frame


def as_record(row: Row) -> dict[str, Any]:
    if isinstance(row, pd.Series):
        if not row.index.is_unique:
            check_names(row.to_frame().T)
        return dict(zip(map(str, row.index.tolist()), row.to_numpy(), strict=True))
    if isinstance(row, pd.DataFrame):
        if len(row) != 1:
            raise C3GError(f"`row` must be one row, but this DataFrame has {len(row)}. Use the batch call.")
        check_names(row)
        return dict(zip(map(str, row.columns.tolist()), row.to_numpy(dtype=object)[0], strict=True))
    if isinstance(row, Mapping):
        return {str(name): value for name, value in row.items()}
    raise C3GError(f"`row` must be a dict, a Series or a one-row DataFrame, not {type(row).__name__}.")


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
    state = np.full((1, len(causal.features)), np.nan)
    for position, feature in enumerate(causal.features):
        try:
            state[0, position] = encode_value(feature, record.get(feature.name, np.nan))
        except C3GError:
            if position in needed:
                raise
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
    state = dict(record)
    for position in np.flatnonzero((after != before) & ~np.isnan(after)).tolist():
        feature = causal.features[position]
        if feature.name in state:
            state[feature.name] = feature.decode(after[position])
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
    if feature.categories is None:
        if isinstance(column.dtype, pd.CategoricalDtype) and holds_numbers(column.dtype.categories):
            return _in_dtype(np.fromiter(map(feature.decode, values), dtype=object), column.dtype)
        return _in_dtype(values, column.dtype if holds_numbers(column) else np.dtype(float))
    cells = column.to_numpy(dtype=object).copy()  # pandas ignores copy=True on text that was unpickled
    cells[changed] = decode_column(feature, values[changed])
    return _in_dtype(cells, column.dtype)


def decode_column(feature: Feature, values: np.ndarray) -> np.ndarray:
    if feature.categories is None:
        return values
    # A code past the last stands for a value that nothing reads, so any category does in its place.
    table = np.fromiter([*feature.categories, *feature.categories[:1], np.nan], dtype=object)
    return table[np.nan_to_num(values, nan=-1).astype(int)]


def _in_dtype(values: np.ndarray, dtype: Any) -> Any:
    """The values in `dtype` if it holds every one of them exactly; else in one that does."""
    present = ~pd.isna(values)
    if isinstance(dtype, pd.CategoricalDtype):
        new = [value for value in pd.unique(values[present]) if value not in dtype.categories]
        return pd.Categorical(values, [*dtype.categories, *new] if new else dtype.categories, dtype.ordered)
    try:
        with np.errstate(invalid="ignore", over="ignore"):
            cast = values.astype(dtype) if isinstance(dtype, np.dtype) else pd.array(values, dtype=dtype)
        back = np.asarray(cast[present], dtype=values.dtype)
        if (back == values[present]).all() and (pd.isna(cast) != present).all():
            return cast
    except (TypeError, ValueError, OverflowError):
        pass
    return values


def decode_frame(causal: CausalModel, states: np.ndarray, columns: pd.Index) -> pd.DataFrame:
    """States as a frame for a judge, which gives each column the dtype that its model takes."""
    decoded = [decode_column(causal[name], states[:, causal.index[name]]) for name in columns.tolist()]
    if len(states) <= FEW_ROWS:
        return pd.DataFrame(np.array(decoded, dtype=object).reshape(-1, len(states)).T, None, columns, object)
    kept = [pd.Series(cells, dtype=object) if cells.dtype == object else cells for cells in decoded]
    return pd.DataFrame(dict(zip(columns, kept, strict=True)))


def records_frame(records: Sequence[Mapping[str, Any]], columns: pd.Index) -> pd.DataFrame:
    cells = np.fromiter([record[name] for record in records for name in columns.tolist()], dtype=object)
    return pd.DataFrame(cells.reshape(len(records), -1), columns=columns, dtype=object)


def as_series(causal: CausalModel, record: Mapping[str, Any], name: Any = None) -> pd.Series:
    """One row for the user, under the data's own column labels."""
    series = pd.Series(record, dtype=object, name=name)
    return series.rename(index=causal.labels) if causal.labels else series
