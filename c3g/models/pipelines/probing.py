"""Reads a step of a known shape by asking its own `transform` about each case, one column at a time."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.causal.frames import in_pandas
from c3g.models.bisection import LARGEST, ends
from c3g.models.layout import REFUSALS
from c3g.models.pipelines.shapes import Intervals, Levels, Shapes, input_names
from c3g.models.pipelines.transforms import (
    UNSEEN,
    CategoryTable,
    DerivedColumn,
    Fill,
    Indicator,
    Opaque,
    Piecewise,
    Transform,
    check_can_encode,
    plain,
    positions_of,
)

MOST_CELLS = 50_000_000  # in the table of the step's answers
_BLANKS = np.nan, None, pd.NA
_MARKERS = 0.123, 0.456  # show where a column is passed on
_Shape = Levels | Intervals | None


class _Cases(NamedTuple):
    """The values to try in one column. The step may well refuse the odd ones."""

    usual: list[Any]
    odd: list[Any]

    @property
    def typical(self) -> Any:
        return (self.usual or self.odd)[len(self.usual) // 2]


def probed(step: Any, shapes: Shapes, columns: list[DerivedColumn]) -> list[DerivedColumn]:
    """The columns that the step gives."""
    names, features = input_names(step), [column.feature for column in columns]
    if names is not None and sorted(map(str, names)) == sorted(features):  # it finds them in any order
        columns = [columns[features.index(str(name))] for name in names]
    keys = range(len(columns)) if names is None else names
    if len(keys) != len(columns):
        raise Opaque(f"its {type(step).__name__} is given other columns than it was fitted on")
    own_shapes = [shapes.get(key) for key in keys]
    for column, shape in zip(columns, own_shapes, strict=True):
        if isinstance(shape, Levels):
            check_can_encode(column)

    cases = [_cases(shape) for shape in own_shapes]
    varied = np.repeat(np.arange(len(cases)), [len(each.usual) + len(each.odd) for each in cases])
    answers, refused = _answers(step, _rows(cases, own_shapes, names), cases)
    result = []
    for _, output in answers.items():
        codes = pd.factorize(output)[0]
        causes = np.unique(varied[(codes[1:] != codes[0]) & ~refused[1:]])
        if len(causes) > 1:
            raise Opaque(f"its {type(step).__name__} combines several columns")
        # An output that never changes fits any column that has a table.
        place = int(causes[0]) if len(causes) else next(i for i, s in enumerate(own_shapes) if s is not None)
        rows = 1 + np.flatnonzero(varied == place)
        steps = _transforms(own_shapes[place], cases[place], _values(output.iloc[rows]), refused[rows])
        result.append(columns[place].then(*steps))
    return result


def _cases(shape: _Shape) -> _Cases:
    if shape is None:
        return _Cases([*_MARKERS, np.nan], [])
    if isinstance(shape, Intervals):
        return _Cases(ends(_cuts(shape))[1].tolist(), [np.nan])
    known = dict.fromkeys(plain(level) for level in (*shape.known, *shape.codes) if not pd.isna(level))
    return _Cases(list(known), [*_BLANKS, UNSEEN])


def _cuts(shape: Intervals) -> np.ndarray:
    """Each edge is an interval of its own, so it does not matter to which side it belongs."""
    points = np.array([*shape.edges, *shape.codes], float)
    points = points[np.abs(points) < LARGEST]
    return np.union1d(np.nextafter(points, -np.inf), points)


def _rows(cases: list[_Cases], shapes: Sequence[_Shape], names: list[Any] | None) -> pd.DataFrame:
    """A typical row, and then for each case that row with one value replaced."""
    height = 1 + sum(len(each.usual) + len(each.odd) for each in cases)
    columns, start = [], 1
    for each, shape in zip(cases, shapes, strict=True):
        values = each.usual + each.odd
        cells = np.full(height, each.typical, float if isinstance(shape, Intervals) else object)
        cells[start : start + len(values)] = values
        columns.append(pd.Series(cells, dtype=cells.dtype))
        start += len(values)
    return pd.concat(columns, axis=1, keys=names)


def _answers(step: Any, rows: pd.DataFrame, cases: list[_Cases]) -> tuple[pd.DataFrame, np.ndarray]:
    """What the step gives for each row, and which rows it refuses. Those get missing values."""
    by_position = input_names(step) is None

    def taken(chosen: np.ndarray) -> list[pd.DataFrame]:
        part = rows.iloc[chosen].reset_index(drop=True)
        try:
            with warnings.catch_warnings(action="ignore"):
                given = step.transform(part.to_numpy() if by_position else part)
            return [pd.DataFrame(in_pandas(given)).set_axis(chosen)]
        except REFUSALS:
            halves = np.array_split(chosen, 2) if len(chosen) > 1 else []
            return [frame for half in halves for frame in taken(half)]

    typical = taken(np.arange(1))
    if not typical:
        raise Opaque(f"its {type(step).__name__} refuses a test row")
    if len(rows) * typical[0].shape[1] > MOST_CELLS:
        raise Opaque(f"its {type(step).__name__} has too many categories")
    is_odd = np.concatenate([[False] * len(each.usual) + [True] * len(each.odd) for each in cases])
    rest = [1 + np.flatnonzero(is_odd == odd) for odd in (False, True)]
    answers = pd.concat(typical + [frame for chosen in rest if len(chosen) for frame in taken(chosen)])
    return answers.reindex(rows.index), ~rows.index.isin(answers.index)


def _values(output: pd.Series) -> np.ndarray:
    """As floats, unless they are text for a later step to encode."""
    values = output.to_numpy(dtype=object, na_value=np.nan, copy=True)
    return values if any(isinstance(value, str) for value in values) else values.astype(float)


def _transforms(shape: _Shape, cases: _Cases, values: np.ndarray, refused: np.ndarray) -> list[Transform]:
    """From what one output is in each case."""
    if isinstance(shape, Intervals):
        codes = pd.factorize(values[:-1])[0] * 2 + refused[:-1]
        last = np.flatnonzero(codes[:-1] != codes[1:])  # of each run of intervals that are treated alike
        kept = np.append(last, [-2, -1])
        return [Piecewise(_cuts(shape)[last], values[kept], refused[kept], shape.codes)]
    if isinstance(shape, Levels):
        return [_table(shape, cases, values, refused)]
    if tuple(values) == (0, 0, 1):
        return [Indicator(pd.NA, 1)]
    assert tuple(values[:-1]) == _MARKERS
    filled = plain(values[-1])
    return [] if pd.isna(filled) else [Fill(pd.NA, filled, invented=isinstance(filled, str))]


def _table(shape: Levels, cases: _Cases, values: np.ndarray, refused: np.ndarray) -> CategoryTable:
    levels, strict = cases.usual + cases.odd[:-1], bool(refused[-1])
    # Where a library refuses None or pd.NA, it is asked again with NaN.
    nan, source = len(cases.usual), np.arange(len(values))
    source[nan:-1] = np.where(refused[nan:-1], nan, source[nan:-1])
    kept = np.flatnonzero(~(refused[source[:-1]] & strict))
    positions = positions_of(levels[place] for place in kept)
    return CategoryTable(positions, strict, values[source[np.append(kept, -1)]], shape.complete, shape.codes)
