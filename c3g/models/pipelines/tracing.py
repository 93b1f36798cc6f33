"""Follows raw columns through a pipeline's transformers."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from c3g.causal.dtypes import FLOAT64
from c3g.models.libraries import inherits, library_of
from c3g.models.pipelines.monotone import is_monotone, through_monotone
from c3g.models.pipelines.precision import StepDtypes
from c3g.models.pipelines.probing import probed
from c3g.models.pipelines.shapes import shapes_of
from c3g.models.pipelines.structure import branches, unwrap
from c3g.models.pipelines.transforms import (
    UNSEEN,
    Arithmetic,
    Bin,
    DerivedColumn,
    Encoding,
    Fill,
    Indicator,
    OneHot,
    Opaque,
    Round,
    ToSparse,
    check_can_encode,
    is_nan,
    plain,
    positions_of,
)

_Operations = list[tuple[np.ufunc, np.ndarray]]  # each with an operand for every column


@dataclass(frozen=True)
class Matrix:
    """The columns that pass from one step of a pipeline to the next."""

    columns: list[DerivedColumn]
    sparse: bool = False
    opaque_because: str = ""  # if a step cannot be followed; `columns` then go only as far as they could


def trace(transformers: Sequence[Any], matrix: Matrix, dtypes: StepDtypes) -> Matrix:
    for transformer in transformers:
        if matrix.opaque_because:
            break
        try:
            matrix = _through(transformer, matrix, dtypes)
        except Opaque as reason:
            return Matrix(matrix.columns, opaque_because=str(reason))
    return matrix


def _through(transformer: Any, matrix: Matrix, dtypes: StepDtypes) -> Matrix:
    name, columns = type(transformer).__name__, matrix.columns
    given_in = dtypes.get(id(transformer), (FLOAT64,) * len(columns))
    dtype = given_in[0]
    if inherits(transformer, "sklearn", "ColumnTransformer"):
        return _by_column(transformer, matrix, dtypes)
    if inherits(transformer, "sklearn", "OneHotEncoder"):
        return Matrix(_one_hot(transformer, columns), transformer.sparse_output)
    match name if library_of(transformer) == "sklearn" else None:
        case "FunctionTransformer" if transformer.func is None:
            return matrix
        case "StandardScaler" | "RobustScaler" | "MinMaxScaler" | "MaxAbsScaler":
            for operation, operands in _scaling(transformer, matrix.sparse, dtype):
                each = np.broadcast_to(operands, len(columns))
                columns = [
                    c.then(Arithmetic(operation, x, dtype)) for c, x in zip(columns, each, strict=True)
                ]
            return Matrix(columns, matrix.sparse)
        case "SimpleImputer":
            return Matrix(_imputed(transformer, columns, dtype), matrix.sparse)
        case "MissingIndicator":
            return Matrix(_indicators(transformer, columns, dtype), matrix.sparse)
        case "KBinsDiscretizer":
            return Matrix(_binned(transformer, columns, dtype), transformer.encode == "onehot")
        case "Binarizer":
            above = Bin(np.nextafter([_compared_in(dtype, transformer.threshold)], np.inf))
            return Matrix([_rounded(column, dtype).then(above) for column in columns], matrix.sparse)
        case str() if inherits(transformer, "sklearn", "SelectorMixin"):
            return Matrix([columns[i] for i in transformer.get_support(indices=True)], matrix.sparse)
    if not matrix.sparse and (shapes := shapes_of(transformer)) is not None:
        return Matrix(probed(transformer, shapes, columns))
    if not matrix.sparse and is_monotone(transformer):
        return Matrix(through_monotone(transformer, columns, given_in))
    if name == "FunctionTransformer":
        name += f"({getattr(transformer.func, '__name__', '...')})"
    raise Opaque(f"c3g cannot read its step {name}")


def _by_column(transformer: Any, matrix: Matrix, dtypes: StepDtypes) -> Matrix:
    columns: list[DerivedColumn] = []
    opaque_because = ""
    for name, part, positions in branches(transformer):
        produced = trace(unwrap(part), Matrix([matrix.columns[i] for i in positions], matrix.sparse), dtypes)
        opaque_because = opaque_because or produced.opaque_because
        weight = (transformer.transformer_weights or {}).get(name)
        for column in produced.columns:
            if weight is not None:
                dtype = np.result_type(column.dtype, weight)
                column = column.then(Arithmetic(np.multiply, dtype.type(weight), dtype))
            columns.append(column.then(ToSparse()) if transformer.sparse_output_ else column)
    return Matrix(columns, transformer.sparse_output_, opaque_because)


def _rounded(column: DerivedColumn, dtype: np.dtype) -> DerivedColumn:
    return column if dtype == FLOAT64 else column.then(Round(dtype))


def _compared_in(dtype: np.dtype, number: Any) -> float:
    """What an array of `dtype` is compared with: numpy rounds a Python number to the array's type."""
    return float(np.result_type(dtype, number).type(number))


def _scaling(scaler: Any, sparse: bool, dtype: np.dtype) -> _Operations:
    """The scaler's operations, in its own order and on its own operands, so that they round alike."""
    operations: _Operations = []
    if type(scaler).__name__ == "MinMaxScaler":
        operations += [(np.multiply, scaler.scale_), (np.add, scaler.min_)]
    else:
        centre = scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
        if centre is not None:
            operations.append((np.subtract, centre))
        if scaler.scale_ is not None:
            operations.append((np.multiply, 1 / scaler.scale_) if sparse else (np.divide, scaler.scale_))
    if getattr(scaler, "clip", False):
        low, high = np.array(getattr(scaler, "feature_range", (-1, 1)), dtype)
        operations += [(np.maximum, low), (np.minimum, high)]
    if dtype == FLOAT64 or sparse or _reproduces(scaler, operations, dtype):
        return operations
    # Some scalers round their operands first, and which do depends on scikit-learn's version.
    return [(operation, operands.astype(dtype)) for operation, operands in operations]


def _reproduces(scaler: Any, operations: _Operations, dtype: np.dtype) -> bool:
    spread = 1.0 if scaler.scale_ is None or hasattr(scaler, "min_") else scaler.scale_
    with warnings.catch_warnings(action="ignore"):
        ours = (np.random.default_rng(0).random((256, scaler.n_features_in_)) * spread).astype(dtype)
        ours[~np.isfinite(ours)] = 0
        theirs = np.asarray(scaler.transform(ours.copy()))
        for operation, operands in operations:
            ours = operation(ours, operands).astype(dtype)
    return np.array_equal(ours, theirs, equal_nan=True)


def _imputed(imputer: Any, columns: list[DerivedColumn], dtype: np.dtype) -> list[DerivedColumn]:
    filled, marker = [], _marker(imputer, dtype)
    for column, statistic in zip(columns, imputer.statistics_, strict=True):
        if not is_nan(statistic):  # a column that was all missing is dropped
            by = np.array([statistic]).astype(getattr(imputer, "_fill_dtype", object))
            by = by if dtype == FLOAT64 else by.astype(dtype)
            filled.append(column.then(Fill(marker, plain(by[0]), imputer.strategy == "constant", dtype)))
    return filled + (_indicators(imputer.indicator_, columns, dtype) if imputer.add_indicator else [])


def _indicators(indicator: Any, columns: list[DerivedColumn], dtype: np.dtype) -> list[DerivedColumn]:
    return [columns[i].then(Indicator(_marker(indicator, dtype), 1)) for i in indicator.features_]


def _marker(imputer: Any, dtype: np.dtype) -> Any:
    marker = imputer.missing_values
    return _compared_in(dtype, marker) if isinstance(marker, float) and not is_nan(marker) else marker


def _binned(binner: Any, columns: list[DerivedColumn], dtype: np.dtype) -> list[DerivedColumn]:
    binned = []
    for column, edges in zip(columns, binner.bin_edges_, strict=True):
        column = _rounded(column, dtype).then(Bin(np.asarray(edges[1:-1], float)))
        if binner.encode == "ordinal":
            binned.append(column)
        else:
            positions = positions_of(range(len(edges) - 1))
            binned += [column.then(OneHot(positions, False, (place,))) for place in positions.values()]
    return binned


def _one_hot(encoder: Any, columns: list[DerivedColumn]) -> list[DerivedColumn]:
    """Like `probed`, but in a sparse table, since a dense one grows with the square of the levels."""
    for column in columns:
        check_can_encode(column)
    strict = encoder.handle_unknown == "error"
    levels = [known.tolist() for known in encoder.categories_]
    height = max(map(len, levels)) + 1
    asked = np.empty((height, len(levels)), object)
    for place, known in enumerate(levels):
        asked[:, place] = known + [known[0] if strict else UNSEEN] * (height - len(known))

    encoder = copy.deepcopy(encoder).set_output(transform="default")
    encoder.sparse_output = True
    names = getattr(encoder, "feature_names_in_", None)
    with warnings.catch_warnings(action="ignore"):
        answers = encoder.transform(
            asked if names is None else pd.DataFrame(asked, None, names, object)
        ).tocsc()

    result, start = [], 0
    for column, known, width in zip(columns, levels, encoder._n_features_outs, strict=True):
        block = answers[: len(known) + (not strict), start : start + width]
        result += [column.then(step) for step in _one_hot_steps(block, positions_of(known), strict)]
        start += width
    return result


def _one_hot_steps(block: Any, positions: dict[Any, int], strict: bool) -> list[Encoding]:
    block.eliminate_zeros()
    hot = np.where(block.indices < len(positions), block.indices, -1)
    parts = np.split(hot, block.indptr[1:-1]) if block.shape[1] else []
    return [OneHot(positions, strict, tuple(part.tolist())) for part in parts]
