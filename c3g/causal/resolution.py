"""The step of a column of numbers, inferred from its values. Outliers have no say in it."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from c3g.causal.dtypes import FLOAT64, SHORT_FLOATS, numpy_dtype
from c3g.causal.grid import PRECISION

FINEST_SHARE = 1e-6  # of a column's spread: no inferred step is finer
FENCE = 7  # median absolute deviations from the median; for normal data, Tukey's outer fence
SAMPLE_SIZE = 2000  # distinct values, from which the fences are estimated
FEW_VALUES, FEW_DECIMALS = 30, 4  # among so few values no outlier can be told, so these decimals always count
TAIL_GAP = 10  # a value this many times the size of the one before it is no part of the column's tail


class Resolution(NamedTuple):
    step: float
    continuous: bool = False  # the values have more decimals than the step, which is then only a precision


def infer_resolution(numbers: np.ndarray, dtype: Any = FLOAT64) -> Resolution:
    """The last decimal that `numbers` use, but no finer than their spread calls for or `dtype` can hold."""
    held = numpy_dtype(dtype)
    narrow = held if held.type in SHORT_FLOATS else None
    shown = _decimals_shown(numbers, PRECISION if narrow is None else float(np.finfo(narrow).eps))
    if not shown and narrow is None:
        return Resolution(1.0)

    values = np.union1d(sample_of(numbers), [numbers.min(), numbers.max()])
    low, high = _range_without_outliers(values)
    largest = max(abs(low), abs(high))
    spread = high - low or largest or 1.0
    digits = min(shown, max(0, round(-np.log10(spread * FINEST_SHARE))))
    if len(values) < FEW_VALUES and shown <= FEW_DECIMALS:
        digits = shown
    if narrow is not None:
        gap = float(np.spacing(narrow.type(_end_of_tail(numbers, largest))))
        digits = min(digits, int(np.floor(-np.log10(gap))))
    return Resolution(float(f"1e{-digits}"), continuous=digits < shown)


def sample_of(numbers: np.ndarray) -> np.ndarray:
    """The distinct values with the smallest hashes, so that a column read in parts gives the same sample."""
    values = pd.unique(numbers + 0.0)  # adding 0 turns -0.0 into 0.0
    if len(values) <= SAMPLE_SIZE:
        return values
    return values[np.argpartition(pd.util.hash_array(values), SAMPLE_SIZE)[:SAMPLE_SIZE]]


def needing_more_decimals(numbers: np.ndarray, digits: int, precision: float = PRECISION) -> np.ndarray:
    """Those of `numbers` that `digits` decimals do not spell, to within the relative error `precision`."""
    numbers = numbers[np.abs(numbers) < 2**53]  # larger ones have no decimals
    return numbers[np.abs(np.round(numbers, digits) - numbers) > np.abs(numbers) * precision]


def _decimals_shown(numbers: np.ndarray, precision: float) -> int:
    digits = 0
    while digits < 300 and (numbers := needing_more_decimals(numbers, digits, precision)).size:
        digits += 1
    return digits


def _range_without_outliers(values: np.ndarray) -> tuple[float, float]:
    """`values` are distinct, so that neither a mass of zeros nor a common code such as 999999 counts."""
    deviations = np.abs(values - np.median(values))
    inliers = values[deviations <= FENCE * np.median(deviations)]
    return float(inliers.min()), float(inliers.max())


def _end_of_tail(numbers: np.ndarray, largest_inlier: float) -> float:
    """The greatest size that actions will set: that of a long tail, but not that of a stray value."""
    end, sizes = largest_inlier, np.abs(numbers)
    for size in np.unique(sizes[sizes > end]).tolist():
        if size > TAIL_GAP * end:
            break
        end = size
    return end
