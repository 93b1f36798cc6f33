"""Steps that keep or reverse the order of each column's numbers, such as a logarithm.

A threshold on the result is then one on the input, which bisection finds with the step's own arithmetic.
"""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.dtypes import FLOAT64
from c3g.causal.frames import in_pandas
from c3g.models.bisection import LARGEST, last_alike
from c3g.models.curves import Elementwise
from c3g.models.layout import REFUSALS
from c3g.models.libraries import inherits, library_of
from c3g.models.pipelines.shapes import input_names
from c3g.models.pipelines.transforms import DerivedColumn, Opaque, Round, Transform

_CLASSES = {
    "sklearn": "PowerTransformer QuantileTransformer",
    "feature_engine": "ArbitraryOutlierCapper ArcSinhTransformer ArcsinTransformer BoxCoxTransformer "
    "LogCpTransformer LogTransformer MeanNormalizationScaler Winsorizer YeoJohnsonTransformer",
}
# Names of the ufuncs of numpy and scipy that are monotone in their first argument, and in either one.
_IN_FIRST = (
    "arcsinh arctan boxcox boxcox1p cbrt ceil clip divide exp exp2 expit expm1 floor log log10 log1p log2 "
    "logit negative rint sinh sqrt tanh"
)
_IN_EITHER = "add maximum minimum multiply subtract"
_BY_COLUMN = ("quantiles_", "lambdas_", "mean_", "scale_")  # scikit-learn's, with a column on the last axis
_TRIALS = 1.0, 0.5, 1e3, 1e9, -1.0, -1e9  # in search of a number that a step takes


@dataclass(frozen=True, eq=False)
class Monotone(Transform):
    name: str  # the step's
    function: Elementwise
    taken: tuple[float, float]  # it refuses numbers outside this interval,
    defined: tuple[float, float]  # and gives NaN outside this one

    def __call__(self, values: np.ndarray) -> np.ndarray:
        values = values.astype(float).clip(*self.taken)
        inside = (values >= self.defined[0]) & (values <= self.defined[1])
        result = np.full(len(values), np.nan)
        if inside.any():
            result[inside] = self.function(values[inside])
        return result

    def refuses(self, values: np.ndarray) -> np.ndarray:
        """Few estimators take an infinite result."""
        return (values < self.taken[0]) | (values > self.taken[1]) | (np.abs(self(values)) > LARGEST)

    def breaks(self) -> Iterable[float]:
        low, high = self.defined
        return [np.nextafter(low, -np.inf)] * (low > self.taken[0]) + [high] * (high < self.taken[1])


class _Tracer(np.lib.mixins.NDArrayOperatorsMixin):
    """Stands in for the input of a user's function, and allows only what is monotone in each number."""

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        name, constants = ufunc.__name__, [each for each in inputs if each is not self]
        if method != "__call__" or options or len(constants) != len(inputs) - 1:
            return NotImplemented
        if not all(isinstance(each, Real) for each in constants):
            return NotImplemented
        in_first = name in _IN_FIRST.split() or (name == "power" and _is_monotone_power(constants[0]))
        return self if name in _IN_EITHER.split() or (in_first and inputs[0] is self) else NotImplemented

    def __array__(self, *arguments: Any, **options: Any) -> np.ndarray:
        raise TypeError("an array could be put to any use")

    def clip(self, *ends: Any, **named: Any) -> _Tracer:
        if not all(end is None or isinstance(end, Real) for end in (*ends, *named.values())):
            raise TypeError("each column could have bounds of its own")
        return self


def is_monotone(step: Any) -> bool:
    if library_of(step) == "sklearn" and type(step).__name__ == "FunctionTransformer":
        try:
            tracer = _Tracer()
            return step.func(tracer, **(step.kw_args or {})) is tracer
        except Exception:  # whatever else the function does with its input
            return False
    if inherits(step, "feature_engine", "PowerTransformer"):
        return _is_monotone_power(step.exp)
    listed = (inherits(step, library, name) for library, names in _CLASSES.items() for name in names.split())
    return any(listed) and not getattr(step, "add_indicators", False)


def _is_monotone_power(exponent: Any) -> bool:
    """An even power turns at 0, and a negative one jumps there."""
    return exponent > 0 and exponent % 2 != 0


def through_monotone(
    step: Any, columns: list[DerivedColumn], dtypes: Iterable[np.dtype]
) -> list[DerivedColumn]:
    """`dtypes` are the floats in which the step gives each column."""
    result, names = [], input_names(step) or [None] * len(columns)
    for place, (column, name, dtype) in enumerate(zip(columns, names, dtypes, strict=True)):
        if name in getattr(step, "variables_", [name]):
            function = partial(_apply, _method_for_column(step, place, name), name, dtype)
            rounding = [] if dtype == FLOAT64 else [Round(dtype)]
            column = column.then(*rounding, _with_domain(type(step).__name__, function), *rounding)
        result.append(column)
    return result


def _method_for_column(step: Any, place: int, name: Any) -> Callable[[Any], Any]:
    if type(step).__name__ == "FunctionTransformer":
        return partial(step.func, **(step.kw_args or {}))
    return _narrowed(step, place, name).transform


def _narrowed(step: Any, place: int, name: Any) -> Any:
    """The step as if it had been fitted on one column, since bisection asks about each many times."""
    part = copy.copy(step)
    for key, held in vars(step).items():
        if key in _BY_COLUMN and isinstance(held, np.ndarray):
            setattr(part, key, held[..., [place]])
        elif key in ("feature_names_in_", "variables_"):
            setattr(part, key, np.array([name], object) if isinstance(held, np.ndarray) else [name])
        elif key == "_scaler":
            setattr(part, key, _narrowed(held, place, name))
        elif key.endswith("_") and isinstance(held, dict | pd.Series):
            setattr(part, key, {name: held[name]} if name in held else {})
    part.n_features_in_ = 1
    return part


def _apply(method: Callable[[Any], Any], name: Any, dtype: np.dtype, values: np.ndarray) -> np.ndarray:
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        table = values.astype(dtype)[:, None]
        given = method(table if name is None else pd.DataFrame(table, columns=[name]))
    return np.asarray(in_pandas(given), float)[:, 0]


def _with_domain(name: str, function: Elementwise) -> Monotone:
    def is_taken(number: float) -> bool:
        try:
            function(np.array([number]))
        except REFUSALS:
            return False
        return True

    def is_defined(number: float) -> bool:
        return is_taken(number) and not np.isnan(function(np.array([number]))[0])

    inside = next(filter(is_defined, _TRIALS), None)
    if inside is None:
        raise Opaque(f"its {name} refuses a test row")
    taken = _interval(is_taken, inside, (-LARGEST, LARGEST))
    return Monotone(name, function, taken, _interval(is_defined, inside, taken))


def _interval(
    holds: Callable[[float], bool], inside: float, within: tuple[float, float]
) -> tuple[float, float]:
    """The numbers around `inside` for which the test holds."""

    def end(sign: int, limit: float) -> float:
        if holds(limit):
            return limit
        first, last = np.array([sign * inside]), np.array([sign * limit])
        return sign * float(last_alike(lambda x: np.array([[holds(sign * x.item())]]), first, last, 1)[0])

    return end(-1, within[0]), end(1, within[1])
