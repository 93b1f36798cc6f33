"""How each column that an estimator sees comes from one raw column: a chain of steps on its values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any, cast

import numpy as np
import pandas as pd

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

    def breaks(self) -> Iterable[float]:
        """The step is monotone between these; each is the last value of its piece."""
        return ()


@dataclass(frozen=True)
class Arithmetic(Transform):
    operation: np.ufunc  # add, subtract, multiply or divide; minimum and maximum clip
    operand: float

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.operation(values.astype(float, copy=False), self.operand)


class ToSparse(Transform):
    """Marks where zeros stop being stored."""

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values


class ToFloat32(Transform):
    def __call__(self, values: np.ndarray) -> np.ndarray:
        return values.astype(np.float32).astype(float)


@dataclass(frozen=True)
class Fill(Transform):
    """Imputes the values that equal `marker`."""

    marker: Any
    by: Any
    invented: bool = False  # `by` is a constant, not a value of the data

    def marked(self, values: np.ndarray) -> np.ndarray:
        if self.marker is pd.NA:
            return pd.isna(values)
        return values != values if is_nan(self.marker) else values == self.marker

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
        values = values.astype(float, copy=False)
        if np.isnan(values).any():
            raise ValueError("a missing value cannot be binned")
        return np.searchsorted(self.edges, values, side="right").astype(float)

    def breaks(self) -> Iterable[float]:
        return np.nextafter(self.edges, -np.inf)


@dataclass(frozen=True, eq=False)
class Lookup(Transform):
    """Encodes categories."""

    positions: Mapping[Any, int]  # in `table`; made by `positions_of`
    table: np.ndarray  # its last entry is for all other values
    strict: bool = False  # the library refuses those

    @classmethod
    def of_codes(cls, categories: Iterable[Any], strict: bool = False) -> Lookup:
        """The codes of a pandas category, with NaN for all else."""
        known = list(categories)
        return cls(positions_of([*known, np.nan]), np.array([*range(len(known)), np.nan, np.nan]), strict)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        listed = values.tolist()
        found = [self.positions.get(value if value == value else _NAN, -1) for value in listed]
        if self.strict and -1 in found:
            raise ValueError(f"unknown category {listed[found.index(-1)]!r}")
        return self.table[found]


@dataclass(frozen=True)
class DerivedColumn:
    feature: str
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
                if isinstance(step, Lookup) and step.strict:
                    step = Lookup(step.positions, step.table)
                values = step(np.nan_to_num(values.astype(float)) if isinstance(step, Bin) else values)
        return values.astype(float, copy=False)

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
        return any(isinstance(step, Bin | Lookup | Indicator) for step in self.steps)


def categories_of(sources: Iterable[DerivedColumn]) -> dict[str, tuple[Value, ...]]:
    """The raw columns that are read as categories, with every value that some step tells apart."""
    known: dict[str, dict[Any, None]] = {}
    markers: dict[str, dict[Any, None]] = {}
    numbers = set()
    for source in sources:
        reader = source.reader
        fills = [*source.fills, reader] if isinstance(reader, Indicator) else source.fills
        markers.setdefault(source.feature, {}).update(dict.fromkeys(fill.marker for fill in fills))
        if isinstance(reader, Lookup):
            known.setdefault(source.feature, {}).update(dict.fromkeys(reader.positions))
        elif not isinstance(reader, Indicator):
            numbers.add(source.feature)
    categories = {}
    for feature, values in known.items():
        if feature in numbers:
            raise Opaque(f"column {feature!r} is read both as a number and as a category")
        present = [value for value in values | markers[feature] if not pd.isna(value)]
        if not all(isinstance(value, Value) for value in present):
            raise Opaque(f"the categories of column {feature!r} are neither text nor numbers")
        categories[feature] = tuple(present)
    return categories
