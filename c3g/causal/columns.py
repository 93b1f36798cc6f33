"""Reading columns as people really hold them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.dtypes import SHORT_FLOATS, as_decimals, numpy_dtype
from c3g.errors import C3GError
from c3g.language.unknown import AMONG_NUMBERS, means_unknown


def holds_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def as_number(value: Any, name: str) -> float:
    """One cell of a column of numbers. A blank cell is a missing value."""
    if isinstance(value, np.datetime64 | np.timedelta64):  # `float` would count its nanoseconds
        raise C3GError(f"Column {name!r} holds numbers, but has the value {value!r}.")
    try:
        number = float(as_decimals(np.array([value]))[0] if isinstance(value, SHORT_FLOATS) else value)
    except (TypeError, ValueError, OverflowError):
        if not (means_unknown(value, AMONG_NUMBERS) or value is None or value is pd.NA):
            raise C3GError(f"Column {name!r} holds numbers, but has the value {value!r}.") from None
        return np.nan
    if number in (np.inf, -np.inf):
        raise C3GError(f"Column {name!r} has an infinite value. Replace it with a number, or with NaN.")
    return number


def as_numbers(column: pd.Series) -> np.ndarray:
    if holds_numbers(column):
        own = numpy_dtype(column.dtype)
        numbers = as_decimals(column.to_numpy(dtype=own if own.kind == "f" else float, na_value=np.nan))
        if not np.isinf(numbers).any():
            return numbers
    codes, values = distinct(column)
    return np.array([*(as_number(value, str(column.name)) for value in values), np.nan])[codes]


def distinct(column: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each cell's position among the column's distinct values (-1 where missing), and those values."""
    try:
        codes, values = pd.factorize(column)
    except TypeError:
        raise C3GError(f"Column {column.name!r} must hold numbers or categories. Drop it.") from None
    return codes, [_as_python(value) for value in values.tolist()]


def _as_python(value: Any) -> Any:
    is_date = isinstance(value, np.datetime64 | np.timedelta64)  # whose `item` may be an integer
    return value.item() if isinstance(value, np.generic) and not is_date else value


def reads_as_numbers(values: list[Any]) -> bool:
    try:
        numbers = [as_number(value, "") for value in values]
    except C3GError:
        return False
    return not any(isinstance(value, bool) for value in values) and not np.isnan(numbers).all()


def check_spelling(name: str, new: Iterable[Any], known: Iterable[Any]) -> None:
    """The text "3" is not the category 3, and a model may read it as either."""
    spelt = {(str(value).lower(), isinstance(value, str)): value for value in known}
    for value in new:
        if (twin := spelt.get((str(value).strip().lower(), not isinstance(value, str)))) is not None:
            raise C3GError(
                f"Column {name!r} has the value {value!r}, but its category is {twin!r}. Use that type."
            )


def check_names(frame: pd.DataFrame) -> None:
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise C3GError(f"Column {twice!r} appears twice. Rename or drop one.")
