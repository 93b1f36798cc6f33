"""Follows raw columns through scikit-learn's transformers."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from c3g.models.pipelines.transforms import (
    UNSEEN,
    Arithmetic,
    Bin,
    DerivedColumn,
    Fill,
    Indicator,
    Lookup,
    Opaque,
    ToSparse,
    Transform,
    is_nan,
    plain,
    positions_of,
)


@dataclass(frozen=True)
class Matrix:
    """The columns that pass from one step of a pipeline to the next."""

    sources: list[DerivedColumn]
    sparse: bool = False


def library_of(thing: Any) -> str:
    return type(thing).__module__.partition(".")[0]


def inherits(thing: Any, library: str, name: str) -> bool:
    """`isinstance`, without importing the library."""
    return any(c.__name__ == name and c.__module__.partition(".")[0] == library for c in type(thing).__mro__)


def unwrap(model: Any) -> list[Any]:
    """The transformers that a row passes through, then the estimator, out of pipelines and searches."""
    if inherits(model, "sklearn", "Pipeline"):
        # Samplers act only while fitting.
        steps = [step for _, step in model.steps if not hasattr(step, "fit_resample")]
        return [part for step in steps if step not in (None, "passthrough") for part in unwrap(step)]
    if inherits(model, "sklearn", "BaseSearchCV") and hasattr(model, "best_estimator_"):
        return unwrap(model.best_estimator_)
    if inherits(model, "sklearn", "FrozenEstimator"):
        return unwrap(model.estimator)
    return [model]


def needed(first: Any, names: list[str]) -> list[str]:
    """The named columns that a pipeline's first step does not drop."""
    if not inherits(first, "sklearn", "ColumnTransformer"):
        return names
    kept = (name for name, part, _ in first.transformers_ if part != "drop")
    return [names[i] for i in sorted({i for name in kept for i in first._transformer_to_input_indices[name]})]


def trace(transformers: list[Any], matrix: Matrix) -> Matrix:
    for transformer in transformers:
        matrix = _through(transformer, matrix)
    return matrix


def _through(transformer: Any, matrix: Matrix) -> Matrix:
    name, sources = type(transformer).__name__, matrix.sources
    match name if library_of(transformer) == "sklearn" else None:
        case "ColumnTransformer":
            return _by_column(transformer, matrix)
        case "FunctionTransformer" if transformer.func is None:
            return matrix
        case "OneHotEncoder":
            return Matrix(encoded(transformer, sources), transformer.sparse_output)
        case "OrdinalEncoder" | "TargetEncoder":
            return Matrix(encoded(transformer, sources))
        case "StandardScaler" | "RobustScaler" | "MinMaxScaler" | "MaxAbsScaler":
            for operation, operands in _scaling(transformer, matrix.sparse):
                each = np.broadcast_to(operands, len(sources)).tolist()
                sources = [s.then(Arithmetic(operation, x)) for s, x in zip(sources, each, strict=True)]
            return Matrix(sources, matrix.sparse)
        case "SimpleImputer":
            return Matrix(_imputed(transformer, sources), matrix.sparse)
        case "MissingIndicator":
            return Matrix(_indicators(transformer, sources), matrix.sparse)
        case "KBinsDiscretizer":
            return Matrix(_binned(transformer, sources), transformer.encode == "onehot")
        case "Binarizer":
            above = Bin(np.nextafter([float(transformer.threshold)], np.inf))
            return Matrix([source.then(above) for source in sources], matrix.sparse)
        case str() if inherits(transformer, "sklearn", "SelectorMixin"):
            return Matrix([sources[i] for i in transformer.get_support(indices=True)], matrix.sparse)
    raise Opaque(f"the transformer {name} cannot be imported exactly")


def _by_column(transformer: Any, matrix: Matrix) -> Matrix:
    sources: list[DerivedColumn] = []
    for name, part, _ in transformer.transformers_:
        chosen = [matrix.sources[i] for i in transformer._transformer_to_input_indices[name]]
        if part == "drop" or not chosen:
            continue
        produced = trace(unwrap(part), Matrix(chosen, matrix.sparse)).sources
        weight = (transformer.transformer_weights or {}).get(name)
        sources += produced if weight is None else [s.then(Arithmetic(np.multiply, weight)) for s in produced]
    if transformer.sparse_output_:
        return Matrix([source.then(ToSparse()) for source in sources], sparse=True)
    return Matrix(sources)


def _scaling(scaler: Any, sparse: bool) -> list[tuple[np.ufunc, Any]]:
    """The scaler's operations, in its own order, so that they round alike."""
    name = type(scaler).__name__
    operations: list[tuple[np.ufunc, Any]] = []
    if name == "MinMaxScaler":
        operations += [(np.multiply, scaler.scale_), (np.add, scaler.min_)]
    else:
        centre = scaler.mean_ if getattr(scaler, "with_mean", False) else getattr(scaler, "center_", None)
        if centre is not None:
            operations.append((np.subtract, centre))
        if scaler.scale_ is not None:
            operations.append((np.multiply, 1 / scaler.scale_) if sparse else (np.divide, scaler.scale_))
    if getattr(scaler, "clip", False):
        low, high = getattr(scaler, "feature_range", (-1, 1))
        operations += [(np.maximum, low), (np.minimum, high)]
    return operations


def _imputed(imputer: Any, sources: list[DerivedColumn]) -> list[DerivedColumn]:
    filled = []
    for source, statistic in zip(sources, imputer.statistics_, strict=True):
        if not is_nan(statistic):  # a column that was all missing is dropped
            by = np.array([statistic]).astype(getattr(imputer, "_fill_dtype", object))[0]
            filled.append(
                source.then(Fill(imputer.missing_values, plain(by), imputer.strategy == "constant"))
            )
    return filled + (_indicators(imputer.indicator_, sources) if imputer.add_indicator else [])


def _indicators(indicator: Any, sources: list[DerivedColumn]) -> list[DerivedColumn]:
    return [sources[i].then(Indicator(indicator.missing_values, 1)) for i in indicator.features_]


def _binned(binner: Any, sources: list[DerivedColumn]) -> list[DerivedColumn]:
    binned = []
    for source, edges in zip(sources, binner.bin_edges_, strict=True):
        source = source.then(Bin(np.asarray(edges[1:-1], float)))
        if binner.encode == "ordinal":
            binned.append(source)
        else:
            bins = len(edges) - 1
            positions = positions_of(range(bins))
            binned += [source.then(Lookup(positions, table)) for table in np.eye(bins, bins + 1)]
    return binned


def encoded(encoder: Any, sources: list[DerivedColumn]) -> list[DerivedColumn]:
    """Tables that the encoder fills in itself, so dropped, infrequent and unknown levels need no cases."""
    strict = getattr(encoder, "handle_unknown", None) == "error"
    levels = [known.tolist() for known in encoder.categories_]
    height = max(map(len, levels)) + 1
    asked = np.empty((height, len(levels)), object)
    for column, known in enumerate(levels):
        asked[:, column] = known + [known[0] if strict else UNSEEN] * (height - len(known))
    names = getattr(encoder, "feature_names_in_", None)
    with warnings.catch_warnings(action="ignore"):
        answers = encoder.transform(asked if names is None else pd.DataFrame(asked, None, names, object))
    answers = answers.tocsc() if hasattr(answers, "tocsc") else np.asarray(answers, float)
    one_hot = hasattr(encoder, "_n_features_outs")
    widths = encoder._n_features_outs if one_hot else [answers.shape[1] // len(levels)] * len(levels)

    result, start = [], 0
    for source, known, width in zip(sources, levels, widths, strict=True):
        if not (source.reader is None or source.is_stepwise):
            raise Opaque(f"column {source.feature!r} is scaled and then read as a category")
        block = answers[: len(known) + 1, start : start + width]
        tables = np.array(block.toarray() if hasattr(block, "toarray") else block, float).T
        if strict:
            tables[:, -1] = 0 if one_hot else np.nan
        positions = positions_of(known)
        steps: list[Transform] = [Lookup(positions, table, strict) for table in tables]
        result += [source.then(step) for step in steps]
        start += width
    return result
