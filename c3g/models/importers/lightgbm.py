"""Parses LightGBM's boosters and their scikit-learn wrappers."""

from __future__ import annotations

import re
from dataclasses import replace
from functools import partial
from typing import Any

import lightgbm
import numpy as np
import pandas as pd

from c3g.models.conversion.parsed import (
    EPSILON,
    Link,
    Nodes,
    ParsedEstimator,
    check_size,
    in_output,
    summing_noise,
)
from c3g.models.curves import LOGISTIC, ROUNDING, Curve
from c3g.models.files.validation import fields_of
from c3g.models.importers.boosters import BoosterAdapter, as_codes, holds_text, raw_column
from c3g.models.pipelines.tracing import Matrix
from c3g.models.pipelines.transforms import CategoryTable, DerivedColumn, Opaque, Replace

_CLASSIFIERS: dict[str, Link] = {
    "binary": "logistic",
    "cross_entropy": "logistic",
    "multiclass": "softmax",
    "multiclassova": None,
}
_REGRESSORS: dict[str, Link] = {
    **dict.fromkeys(("regression", "regression_l1", "huber", "fair", "quantile", "mape"), "identity"),
    **dict.fromkeys(("lambdarank", "rank_xendcg", "custom"), "identity"),
    **dict.fromkeys(("poisson", "gamma", "tweedie"), "exp"),
    **dict.fromkeys(("binary", "cross_entropy", "cross_entropy_lambda"), "logistic"),
}
_ZERO = float(np.float32(1e-35))  # in a dense matrix, LightGBM reads anything this small as 0
_MISSING_IS_ZERO = 1  # in bits 2 and 3 of a decision type


class LightGBMAdapter(BoosterAdapter):
    def __init__(self, model: Any) -> None:
        wrapped = not isinstance(model, lightgbm.Booster)
        self.booster = model.booster_ if wrapped else model
        self.header = fields_of(self.booster.model_to_string(num_iteration=1).partition("\nTree=")[0])
        self.objective, *self.options = self.header.get("objective", "custom").split()
        self.n_features_in_ = self.booster.num_feature()
        names = self.booster.feature_name()
        self.feature_names_in_ = None if names == [f"Column_{i}" for i in range(len(names))] else names
        if wrapped:
            self.classes_ = getattr(model, "classes_", None)
        else:
            classes = np.arange(max(2, int(self.header["num_class"])))
            self.classes_ = classes if self.objective in _CLASSIFIERS else None

    def output(self, rows: Any) -> np.ndarray:
        return self.booster.predict(rows)

    def parse(self, matrix: Matrix, data: pd.DataFrame | None) -> ParsedEstimator:
        return _parse(self, matrix, data)

    def casts_to_float32(self, matrix: Any) -> bool:
        return isinstance(matrix, np.ndarray) and matrix.dtype.kind in "biu"


def booster_state(booster: lightgbm.Booster) -> tuple[Any, ...]:
    """Changes when the booster does."""
    return booster.num_trees(), booster.best_iteration, booster.upper_bound()


def _parse(adapter: LightGBMAdapter, matrix: Matrix, data: pd.DataFrame | None) -> ParsedEstimator:
    links = _REGRESSORS if adapter.classes_ is None else _CLASSIFIERS
    if adapter.objective not in links:
        raise Opaque(f"c3g cannot read LightGBM's objective {adapter.objective!r} in this kind of model")
    body, _, parameters = adapter.booster.model_to_string().partition("\nend of trees")
    dumps = [fields_of(text) for text in body.split("\nTree=")[1:]]
    check_size(sum(2 * int(dump["num_leaves"]) - 1 for dump in dumps))
    if any(dump.get("is_linear") == "1" for dump in dumps):
        raise Opaque("LightGBM's linear trees cannot be imported exactly")

    outputs = int(adapter.header["num_tree_per_iteration"])
    scale = float(dict(option.partition(":")[::2] for option in adapter.options).get("sigmoid", 1))
    decision_scale = None if "average_output" in adapter.header else 1 / scale
    if "average_output" in adapter.header:
        scale /= len(dumps) // outputs
    zero_is_missing: set[int] = set()
    trees = [_nodes(dump, scale, i % outputs, outputs, zero_is_missing) for i, dump in enumerate(dumps)]

    # A categorical column lists its codes where a numeric one has [least:greatest].
    infos = adapter.header["feature_infos"].split()
    coded = {i: [*map(int, info.split(":"))] for i, info in enumerate(infos) if info[0] not in "[n"}
    from_pandas = _pandas_categories(adapter, parameters, coded, matrix.columns, data)
    columns, dtypes = [], {}
    for column, derived in enumerate(matrix.columns):
        if column in from_pandas:
            dtypes[derived.feature] = pd.CategoricalDtype(from_pandas[column])
            derived = derived.then(CategoryTable.of_codes(from_pandas[column]))
        if column in coded:
            derived = as_codes(derived, (code for code in coded[column] if code >= 0), data)
        elif column in zero_is_missing or not matrix.sparse:
            derived = derived.then(Replace(-_ZERO, _ZERO, np.nan if column in zero_is_missing else 0.0))
        columns.append(derived)
    intercept = np.zeros(outputs)
    noise = summing_noise(intercept, trees, 4 * EPSILON) + 4 * EPSILON
    parsed = ParsedEstimator(columns, intercept, links[adapter.objective], trees, noise=noise)
    return replace(parsed, category_dtypes=dtypes, curve=_curve(adapter), decision_scale=decision_scale)


def _curve(adapter: LightGBMAdapter) -> Curve | None:
    """For a regressor whose prediction is neither its score nor the exponential of that."""
    if adapter.objective == "cross_entropy_lambda":
        return Curve().then(partial(np.logaddexp, 0), ROUNDING)
    if "sqrt" in adapter.options:
        return Curve().then(_signed_square, ROUNDING)
    return LOGISTIC if adapter.classes_ is None and adapter.objective in _CLASSIFIERS else None


def _signed_square(scores: np.ndarray) -> np.ndarray:
    return scores * np.abs(scores)


def _nodes(dump: dict[str, str], scale: float, output: int, outputs: int, zero_is_missing: set[int]) -> Nodes:
    """The inner nodes, then the leaves. Adds to `zero_is_missing` the columns where the tree says so."""

    def numbers(key: str, dtype: type = int) -> np.ndarray:
        return np.fromstring(dump.get(key, ""), dtype, sep=" ")

    leaves = numbers("leaf_value", float) * scale
    inner = len(leaves) - 1
    column, threshold, decision = (
        numbers("split_feature"),
        numbers("threshold", float),
        numbers("decision_type"),
    )
    by_codes, default_left, missing = decision & 1 > 0, decision & 2 > 0, decision >> 2 & 3
    zero_is_missing.update(column[~by_codes & (missing == _MISSING_IS_ZERO)].tolist())
    # Where training saw no missing value, one is read as 0.
    missing_left = np.where(missing > 0, default_left, threshold >= 0) & ~by_codes
    codes = {}
    if by_codes.any():
        bits = np.unpackbits(numbers("cat_threshold").astype("<u4").view(np.uint8), bitorder="little")
        bounds = numbers("cat_boundaries") * 32
        for node in np.flatnonzero(by_codes).tolist():
            at = int(threshold[node])
            codes[node] = tuple(np.flatnonzero(bits[bounds[at] : bounds[at + 1]]).tolist())

    def padded(values: np.ndarray) -> np.ndarray:
        return np.concatenate([values, np.full(len(leaves), -1)])

    left, right = (np.where(c < 0, inner + ~c, c) for c in (numbers("left_child"), numbers("right_child")))
    value = in_output(np.concatenate([np.zeros(inner), leaves]), output, outputs)
    return Nodes(
        padded(column), padded(threshold), padded(missing_left), padded(left), padded(right), value, codes
    )


def _pandas_categories(
    adapter: LightGBMAdapter,
    parameters: str,
    coded: dict[int, list[int]],
    columns: list[DerivedColumn],
    data: pd.DataFrame | None,
) -> dict[int, list[Any]]:
    """LightGBM keeps the categories of each `category` column, in order, but not which column it was."""
    lists = adapter.booster.pandas_categorical
    if not lists:
        return {}
    found = re.search(r"\[categorical_feature: ([\d,]+)\]", parameters)
    declared = {*coded, *(map(int, found[1].split(",")) if found else ())}
    raw = [raw_column(derived, data) for derived in columns]
    not_numbers = {i for i, column in enumerate(raw) if holds_text(column)}
    for positions in (not_numbers, not_numbers | declared):
        if len(positions) == len(lists):
            return dict(zip(sorted(positions), lists, strict=True))
    raise Opaque(
        "LightGBM does not record which columns had the dtype `category`; pass the data it was fitted on"
    )
