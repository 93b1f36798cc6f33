"""The plausible range of each number within one class, and matching labels to rows."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.columns import as_numbers, check_names, distinct, holds_numbers
from c3g.causal.frames import Frame, in_pandas, to_pandas
from c3g.causal.schema import Evidence, describe
from c3g.errors import C3GError, did_you_mean


def plausible_range(
    X: Frame, y: Any, label: Any, q: tuple[float, float] = (0.05, 0.95)
) -> dict[str, tuple[float, float]]:
    """For each column of numbers, its quantiles `q` among the rows whose `y` is `label`; for `ranges=`.

    Each end is a value that some such row has, so it lies on the column's step.
    """
    ends = tuple(q) if pd.api.types.is_list_like(q) else ()
    if not (len(ends) == 2 and all(isinstance(end, Real) for end in ends) and 0 <= ends[0] <= ends[1] <= 1):
        raise C3GError(f"`q` must be two quantiles from 0 to 1, the lower one first, not {q!r}.")
    X, members = in_class(X, y, label)
    ranges = {}
    for name in X.columns:
        if holds_numbers(X[name]) or describe(Evidence(name, X[name]), "l1").categories is None:
            numbers = as_numbers(X[name])[members]
            numbers = numbers[~np.isnan(numbers)]
            if numbers.size:
                low = np.quantile(numbers, ends[0], method="lower")
                ranges[name] = float(low), float(np.quantile(numbers, ends[1], method="higher"))
    return ranges


def in_class(X: Frame, y: Any, label: Any) -> tuple[pd.DataFrame, np.ndarray]:
    """`X` with its names as text, and which of its rows have the label."""
    X = to_pandas(X, "X").rename(columns=str)
    check_names(X)
    codes, labels = distinct(aligned(y, X.index, "y").rename("y"))
    if not pd.api.types.is_scalar(label) or pd.isna(label) or label not in labels:
        known = ", ".join(map(repr, labels[:10]))
        raise C3GError(
            f"`label` is {label!r}, which `y` never has.{did_you_mean(label, labels)} It has: {known}."
        )
    return X, codes == labels.index(label)


def aligned(values: Any, index: pd.Index, argument: str) -> pd.Series:
    """One value for each row: a Series is matched by its index, and anything else by position."""
    if isinstance(values, pd.Series) and not values.index.equals(index):
        places = values.index.get_indexer(index) if values.index.is_unique else np.array([-1])
        if (places < 0).any():
            raise C3GError(
                f"The index of `{argument}` does not match the rows'. To match by position, pass an array."
            )
        return values.iloc[places].set_axis(index)
    if not holds_one_each(values, len(index)):
        raise C3GError(f"`{argument}` must hold one value for each of the {len(index):,} rows.")
    return pd.Series(in_pandas(values)).set_axis(index)


def holds_one_each(values: Any, rows: int) -> bool:
    if isinstance(values, list | tuple):
        return len(values) == rows and all(map(pd.api.types.is_scalar, values))
    return np.shape(in_pandas(values)) == (rows,)
