"""How each column that an estimator sees comes from one raw column: a chain of transforms of its values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, cast

import numpy as np
import pandas as pd

from c3g.causal.dtypes import FLOAT64
from c3g.language.formulas import Value

UNSEEN = "\0unseen"  # stands for every category that the model has not met
_NAN = pd.NaT  # NaN as a key: a dict finds NaN only by identity, which this keeps through pickling


class Opaque(Exception):
    """A part of the model cannot be imported exactly. The message names it."""


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def is_nan(value: Any) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isnan(value))


def positions_of(values: Iterable[Any]) -> dict[Any, int]:
    return {_NAN if is_nan(value) else plain(value): position for position, value in enumerate(values)}


class Transform:
    """A function of one column, in the library's own arithmetic. It raises ValueError where that does."""

    def __call__(self, values: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def leniently(self, values: np.ndarray) -> np.ndarray:
        """Like a call, but a value that the library refuses gets some result too."""
        return self(values)

    def breaks(self) -> Iterable[float]:
        """The transform is monotone between these; each is the last value of its piece."""
        return ()

    def refuses(self, values: np.ndarray) -> np.ndarray:
        """Which numbers are outside its domain."""
        return np.zeros(len(values), bool)


@dataclass(frozen=True)
class Round(Transform):
    """A cast to float32 or float16."""

    dtype: np.dtype

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values.astype(self.dtype).astype(float)


@dataclass(frozen=True, eq=False)
class Arithmetic(Transform):
    """An operation in place on an array of `dtype`. numpy computes in the operand's type if that is wider."""

    operation: np.ufunc  # add, subtract, multiply or divide; minimum and maximum clip
    operand: np.floating
    dtype: np.dtype

    def __call__(self, values: np.ndarray) -> np.ndarray:
        result = self.operation(values.astype(self.dtype, copy=False), self.operand)
        return result.astype(self.dtype, copy=False).astype(float, copy=False)


class ToSparse(Transform):
    """Marks where zeros stop being stored."""

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values


@dataclass(frozen=True)
class Fill(Transform):
    """Imputes the values that equal `marker`."""

    marker: Any
    by: Any
    invented: bool = False  # `by` is a constant, not a value of the data
    dtype: np.dtype = FLOAT64  # the type that `marker` and `by` have been rounded to

    def marked(self, values: np.ndarray) -> np.ndarray:
        if self.marker is pd.NA or (is_nan(self.marker) and values.dtype != object):
            return pd.isna(values)
        if is_nan(self.marker):  # scikit-learn takes None for a category
            return np.array([value is pd.NA or is_nan(value) for value in values.tolist()], bool)
        if values.dtype == object:
            return np.array([value is not pd.NA and value == self.marker for value in values.tolist()], bool)
        return values == self.marker

    def __call__(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(object if isinstance(self.by, str) else values.dtype)
        values[self.marked(values)] = self.by
        return values

    def breaks(self) -> Iterable[float]:
        if isinstance(self.marker, str) or pd.isna(self.marker):
            return ()
        return np.nextafter(float(self.marker), -np.inf), float(self.marker)


class Indicator(Fill):
    """1 for the values that equal `marker`, else 0."""

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.marked(values).astype(float)


@dataclass(frozen=True)
class Replace(Transform):
    """Puts `by` in place of the values in [`low`, `high`]."""

    low: float
    high: float
    by: float

    def __call__(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(float, copy=False)
        return np.where((self.low <= values) & (values <= self.high), self.by, values)

    def breaks(self) -> Iterable[float]:
        return np.nextafter(self.low, -np.inf), self.high


@dataclass(frozen=True, eq=False)
class Bin(Transform):
    """The number of edges at or below the value."""

    edges: np.ndarray

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if np.isnan(values.astype(float, copy=False)).any():
            raise ValueError("a missing value cannot be binned")
        return self.leniently(values)

    def leniently(self, values: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.edges, np.nan_to_num(values.astype(float)), side="right").astype(float)

    def breaks(self) -> Iterable[float]:
        return np.nextafter(self.edges, -np.inf)


@dataclass(frozen=True, eq=False)
class Piecewise(Transform):
    """A value for each interval of numbers, and a last one for a missing number."""

    cuts: np.ndarray  # where the intervals end
    table: np.ndarray
    refused: np.ndarray  # a flag for each value of `table`
    codes: tuple[float, ...] = ()  # numbers that stand for "no record" or the like

    def _places(self, values: np.ndarray) -> np.ndarray:
        numbers = values.astype(float)
        return np.where(np.isnan(numbers), -1, np.searchsorted(self.cuts, numbers))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        if self.refuses(values).any():
            raise ValueError("a value is in no bin")
        return self.leniently(values)

    def leniently(self, values: np.ndarray) -> np.ndarray:
        return self.table[self._places(values)]

    def refuses(self, values: np.ndarray) -> np.ndarray:
        return self.refused[self._places(values)]

    def breaks(self) -> Iterable[float]:
        return self.cuts


@dataclass(frozen=True, eq=False)
class Encoding(Transform):
    """Turns categories into numbers."""

    positions: Mapping[Any, int]  # of the known categories; made by `positions_of`
    strict: bool  # the library refuses any other value

    def find(self, values: np.ndarray) -> np.ndarray:
        """Each value's position, or -1."""
        found = np.array([self.positions.get(value, -1) for value in values.tolist()], int)
        for place in np.flatnonzero((found < 0) & pd.isna(values)):
            # Where a library refuses None or pd.NA, it is asked again with NaN.
            if self.strict or is_nan(values[place]):
                found[place] = self.positions.get(_NAN, -1)
        return found

    def at(self, found: np.ndarray) -> np.ndarray:
        """The numbers for these positions."""
        raise NotImplementedError

    def __call__(self, values: np.ndarray) -> np.ndarray:
        found = self.find(values)
        if self.strict and (found < 0).any():
            raise ValueError(f"unknown category {values[found.argmin()]!r}")
        return self.at(found)

    def leniently(self, values: np.ndarray) -> np.ndarray:
        return self.at(self.find(values))

    def refuses(self, values: np.ndarray) -> np.ndarray:
        return (self.find(values) < 0) & self.strict


@dataclass(frozen=True, eq=False)
class CategoryTable(Encoding):
    table: np.ndarray  # its last entry is for unknown values
    complete: bool = True  # else the library has met further categories, which it now takes as unknown
    codes: tuple[Any, ...] = ()  # categories that stand for "no record" or the like

    @classmethod
    def of_codes(cls, categories: Iterable[Any], strict: bool = False) -> CategoryTable:
        """The codes of a pandas category, with NaN for all else."""
        known = list(categories)
        return cls(positions_of([*known, np.nan]), strict, np.array([*range(len(known)), np.nan, np.nan]))

    def at(self, found: np.ndarray) -> np.ndarray:
        return self.table[found]


@dataclass(frozen=True, eq=False)
class OneHot(Encoding):
    hot: tuple[int, ...]  # the positions that give 1: several, for infrequent and unknown values

    def at(self, found: np.ndarray) -> np.ndarray:
        return (found == self.hot[0] if len(self.hot) == 1 else np.isin(found, self.hot)).astype(float)


@dataclass(frozen=True)
class DerivedColumn:
    feature: str  # the raw column
    steps: tuple[Transform, ...] = ()

    def then(self, *steps: Transform) -> DerivedColumn:
        return DerivedColumn(self.feature, self.steps + steps)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        for step in self.steps:
            values = step(values)
        return values.astype(float, copy=False)

    def leniently(self, values: np.ndarray) -> np.ndarray:
        """Like a call, but a value that the model refuses gets some result too."""
        with np.errstate(over="ignore"):
            for step in self.steps:
                values = step.leniently(values)
        return values.astype(float, copy=False)

    def refuses(self, numbers: np.ndarray, takes_missing: bool) -> np.ndarray:
        """Which numbers a step refuses, or turns into a missing value for an estimator that takes none."""
        refused = np.zeros(len(numbers), bool)
        with np.errstate(over="ignore"):
            for step in self.steps:
                refused |= step.refuses(numbers)
                numbers = step.leniently(numbers)
        return refused if takes_missing else refused | pd.isna(numbers)

    @property
    def dtype(self) -> np.dtype:
        """The float type that it was last computed in."""
        typed = (step.dtype for step in reversed(self.steps) if isinstance(step, Round | Arithmetic | Fill))
        return next(typed, FLOAT64)

    @property
    def fills(self) -> list[Fill]:
        """The steps that impute raw values."""
        return cast(list[Fill], list(takewhile(lambda step: type(step) is Fill, self.steps)))

    @property
    def reader(self) -> Transform | None:
        """The first step that does more than impute."""
        return next((step for step in self.steps if type(step) is not Fill), None)

    @property
    def is_stepwise(self) -> bool:
        """Whether it takes only a few values."""
        return any(isinstance(step, Bin | Piecewise | Encoding | Indicator) for step in self.steps)


def check_can_encode(column: DerivedColumn) -> None:
    if not (column.reader is None or column.is_stepwise):
        raise Opaque(f"column {column.feature!r} is scaled and then read as a category")


def categories_of(columns: Iterable[DerivedColumn]) -> dict[str, tuple[Value, ...]]:
    """The raw columns that are read as categories, with every value that some step tells apart."""
    encodings: dict[str, dict[int, Mapping[Any, int]]] = {}  # one-hot columns share their positions
    markers: dict[str, dict[Any, None]] = {}
    for column in columns:
        reader = column.reader
        fills = [*column.fills, reader] if isinstance(reader, Indicator) else column.fills
        markers.setdefault(column.feature, {}).update(dict.fromkeys(fill.marker for fill in fills))
        if isinstance(reader, Encoding):
            encodings.setdefault(column.feature, {})[id(reader.positions)] = reader.positions
    categories = {}
    for feature, shared in encodings.items():
        values = dict.fromkeys(value for known in (*shared.values(), markers[feature]) for value in known)
        categories[feature] = tuple(value for value in values if not pd.isna(value))
    return categories


def numbers_of(columns: Iterable[DerivedColumn]) -> set[str]:
    """The raw columns that are read as numbers."""
    return {column.feature for column in columns if not isinstance(column.reader, Encoding | Indicator)}
