"""Parses XGBoost's boosters and their scikit-learn wrappers."""

from __future__ import annotations

import json
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import xgboost

from c3g.errors import C3GError
from c3g.models.conversion.parsed import Link, Nodes, ParsedEstimator, check_size, in_output, summing_noise
from c3g.models.importers.boosters import BoosterAdapter, as_codes, raw_column
from c3g.models.pipelines.tracing import Matrix
from c3g.models.pipelines.transforms import DerivedColumn, Lookup, Opaque, Replace, ToFloat32, ToSparse
from c3g.models.predictors import SEVERAL_TARGETS

_LINKS: dict[str, Link] = {
    "binary:logistic": "logistic",
    "multi:softprob": "softmax",
    "multi:softmax": "softmax",
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie"), "exp"),
    **dict.fromkeys(("reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror"), "identity"),
    **dict.fromkeys(("reg:absoluteerror", "reg:quantileerror"), "identity"),
}
_EPSILON = float(np.finfo(np.float32).eps)


class XGBoostAdapter(BoosterAdapter):
    """Predicts as the model does: a wrapper stops at its best iteration, a bare booster at its last."""

    def __init__(self, model: Any) -> None:
        wrapped = not isinstance(model, xgboost.Booster)
        self.booster = model.get_booster() if wrapped else model
        try:
            learner = json.loads(self.booster.save_config())["learner"]
        except xgboost.core.XGBoostError:
            raise C3GError("The Booster is not fitted. Train it, or load a model into it.") from None
        self.kind, self.objective = learner["gradient_booster"]["name"], learner["objective"]["name"]
        best = self.booster.attr("best_iteration") if wrapped else None
        self.rounds = 0 if best is None else int(best) + 1
        self.missing = np.nan if not wrapped or model.missing is None else float(model.missing)
        self.feature_names_in_ = self.booster.feature_names
        self.n_features_in_ = self.booster.num_features()
        if wrapped:
            self.classes_ = getattr(model, "classes_", None)
        elif self.objective.startswith(("binary:", "multi:")) and self.objective != "binary:logitraw":
            self.classes_ = np.arange(max(2, int(learner["learner_model_param"]["num_class"])))
        else:
            self.classes_ = None

    def output(self, rows: Any) -> np.ndarray:
        if self.kind == "gblinear":
            return self.booster.predict(xgboost.DMatrix(rows, missing=self.missing), validate_features=False)
        margins = self.objective == "multi:softmax"  # whose own output is only the class
        output = self.booster.inplace_predict(
            rows,
            iteration_range=(0, self.rounds),
            predict_type="margin" if margins else "value",
            missing=self.missing,
            validate_features=False,
        )
        if margins:
            output = np.exp(output - output.max(axis=1, keepdims=True))
            output /= output.sum(axis=1, keepdims=True)
        return output


def parse_xgboost(adapter: XGBoostAdapter, matrix: Matrix, data: pd.DataFrame | None) -> ParsedEstimator:
    if adapter.kind != "gbtree":
        raise Opaque(f"XGBoost's {adapter.kind} booster cannot be imported exactly")
    link = _LINKS.get(adapter.objective)
    if link is None or (adapter.classes_ is not None) != (link in ("logistic", "softmax")):
        raise Opaque(f"XGBoost's objective {adapter.objective!r} cannot be imported exactly")
    # Decimals stay text until numpy reads whole arrays of them, which is several times faster.
    learner = json.loads(adapter.booster.save_raw("json"), parse_float=str)["learner"]
    model = learner["gradient_booster"]["model"]
    dumps = model["trees"][: model["iteration_indptr"][adapter.rounds or -1]]
    check_size(sum(len(dump["left_children"]) for dump in dumps))
    if any(int(dump["tree_param"]["size_leaf_vector"]) > 1 for dump in dumps):
        raise Opaque("XGBoost's trees with a vector in each leaf cannot be imported exactly")

    if int(learner["learner_model_param"]["num_target"]) > 1:
        raise C3GError(SEVERAL_TARGETS)
    outputs = max(1, int(learner["learner_model_param"]["num_class"]))
    base = np.array(json.loads(learner["learner_model_param"]["base_score"]), np.float32).astype(float)
    if link in ("logistic", "exp"):
        base = np.log(base / (1 - base) if link == "logistic" else base)
    intercept = np.zeros(outputs) + base
    trees = [_nodes(dump, output, outputs) for dump, output in zip(dumps, model["tree_info"], strict=False)]

    inputs, sources, dtypes = [], [], {}
    for column, source in enumerate(matrix.sources):
        coded = learner["feature_types"][column : column + 1] == ["c"]
        categories = _categories(model, column, source, data) if coded else None
        if categories is not None:
            dtypes[source.feature] = pd.CategoricalDtype(categories)
            source = source.then(Lookup.of_codes(categories, strict="cats" in model))
        inputs.append(source)
        if coded and categories is None:
            used = (
                c for t in trees for node, codes in t.codes.items() if t.column[node] == column for c in codes
            )
            source = as_codes(source, used, data)
        if matrix.sparse:
            source = _without_zeros(source)
        source = source.then(ToFloat32())
        if not np.isnan(marker := float(np.float32(adapter.missing))):
            source = source.then(Replace(marker, marker, np.nan))
        sources.append(source)
    # The last term is for the float32 link function, which is flat within a few ulps of a tie.
    noise = summing_noise(intercept, trees, _EPSILON) + (link != "identity") * 4 * _EPSILON
    return ParsedEstimator(
        sources, intercept, link, adapter, inputs, trees, noise=noise, category_dtypes=dtypes
    )


def _without_zeros(source: DerivedColumn) -> DerivedColumn:
    """To XGBoost, a zero that a sparse matrix does not store is missing."""
    steps = list(source.steps)
    at = max((i for i, step in enumerate(steps) if isinstance(step, ToSparse)), default=len(steps))
    steps.insert(at, Replace(0.0, 0.0, np.nan))
    return DerivedColumn(source.feature, tuple(steps))


def _nodes(dump: dict[str, Any], output: int, outputs: int) -> Nodes:
    condition = np.array(dump["split_conditions"], float).astype(np.float32)  # a leaf's value is here too
    left, right = np.array(dump["left_children"]), np.array(dump["right_children"])
    missing_left = np.array(dump["default_left"], bool)
    segments = zip(
        dump["categories_nodes"], dump["categories_segments"], dump["categories_sizes"], strict=True
    )
    codes = {node: tuple(dump["categories"][start : start + size]) for node, start, size in segments}
    if codes:  # the listed codes go right
        at = list(codes)
        left[at], right[at], missing_left[at] = right[at], left[at], ~missing_left[at]
    below = np.nextafter(condition, np.float32(-np.inf))  # its test is `<`
    value = in_output(condition, output, outputs)
    return Nodes(np.array(dump["split_indices"]), below, missing_left, left, right, value, codes)


def _categories(
    model: dict[str, Any], column: int, source: DerivedColumn, data: pd.DataFrame | None
) -> list | None:
    """The pandas categories that the column was fitted with; None when it was fitted as bare codes."""
    raw = raw_column(source, data)
    in_data = None
    if raw is not None and (isinstance(raw.dtype, pd.CategoricalDtype) or raw.dtype.kind == "O"):
        in_data = raw.astype("category").cat.categories.tolist()
    recorded = model.get("cats", {}).get("enc", [])[column : column + 1]
    if not recorded or not recorded[0]["values"]:
        return in_data
    if "offsets" not in recorded[0]:
        return recorded[0]["values"]
    text, offsets = bytes(byte % 256 for byte in recorded[0]["values"]), recorded[0]["offsets"]
    if text.isascii():
        return [text[start:end].decode() for start, end in pairwise(offsets)]
    # XGBoost counts characters but stores bytes, so it cuts other text short. The data can complete it.
    lengths = [end - start for start, end in pairwise(offsets)]
    if in_data and [len(str(v)) for v in in_data] == lengths and "".join(in_data).encode().startswith(text):
        return in_data
    raise Opaque(
        f"XGBoost garbles the categories of column {source.feature!r}; pass the data it was fitted on"
    )
