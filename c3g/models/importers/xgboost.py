"""Parses XGBoost's boosters and their scikit-learn wrappers."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import xgboost

from c3g.causal.dtypes import FLOAT32
from c3g.errors import C3GError
from c3g.models.conversion.parsed import Link, Nodes, ParsedEstimator, check_size, in_output, summing_noise
from c3g.models.curves import LOGISTIC
from c3g.models.importers.boosters import BoosterAdapter, as_codes, holds_text, raw_column
from c3g.models.pipelines.tracing import Matrix
from c3g.models.pipelines.transforms import CategoryTable, DerivedColumn, Opaque, Replace, Round, ToSparse
from c3g.models.predictors import SEVERAL_TARGETS

_LINKS: dict[str, Link] = {
    **dict.fromkeys(("binary:logistic", "reg:logistic"), "logistic"),
    **dict.fromkeys(("multi:softprob", "multi:softmax"), "softmax"),
    **dict.fromkeys(("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"), "exp"),
    **dict.fromkeys(("reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror"), "identity"),
    **dict.fromkeys(("reg:absoluteerror", "reg:quantileerror", "binary:logitraw"), "identity"),
    **dict.fromkeys(("rank:pairwise", "rank:ndcg", "rank:map"), "identity"),
    "binary:hinge": None,
}
_EPSILON = float(np.finfo(np.float32).eps)


def check_version() -> None:
    if int(xgboost.__version__.partition(".")[0]) < 2:
        raise C3GError(
            f"XGBoost {xgboost.__version__} is too old for c3g. Run: pip install -U 'c3g[xgboost]'"
        )


class XGBoostAdapter(BoosterAdapter):
    """Predicts as the model does: a wrapper stops at its best iteration, a bare booster at its last."""

    def __init__(self, model: Any) -> None:
        check_version()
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
        margins = self.objective == "multi:softmax"  # whose own output is only the class
        output = self.booster.predict(xgboost.DMatrix(rows, enable_categorical=True), output_margin=margins)
        if margins:
            output = np.exp(output - output.max(axis=1, keepdims=True))
            output /= output.sum(axis=1, keepdims=True)
        return output

    def parse(self, matrix: Matrix, data: pd.DataFrame | None) -> ParsedEstimator:
        return _parse(self, matrix, data)

    def category_dtypes(
        self, columns: list[DerivedColumn], data: pd.DataFrame | None
    ) -> dict[str, pd.CategoricalDtype]:
        coded = [place for place, kind in enumerate(self.booster.feature_types or ()) if kind == "c"]
        if not coded:
            return {}
        model = json.loads(self.booster.save_raw("json"))["learner"]["gradient_booster"]
        model = model.get("gbtree", model)["model"]
        dtypes = {}
        for place in coded:
            with suppress(Opaque):  # the model itself will say what it makes of the data's values
                if categories := self.categories(model, place, columns[place], data):
                    dtypes[columns[place].feature] = pd.CategoricalDtype(categories)
        return dtypes

    def categories(
        self, model: dict[str, Any], place: int, derived: DerivedColumn, data: pd.DataFrame | None
    ) -> list | None:
        """The pandas categories that a categorical column was fitted with; None for bare codes."""
        if recorded := _recorded(model, place):
            return _recorded_categories(recorded, derived, data)
        return _categories_in_data(derived, data, named=self.feature_names_in_ is not None)


def booster_state(booster: xgboost.Booster) -> tuple[Any, ...]:
    """Changes when the booster does. Saving it would show that too, but takes milliseconds."""
    rounds = booster.num_boosted_rounds()
    # XGBoost answers from a cache unless the range leaves out the first round.
    margins = booster.predict(
        _probe_rows(booster.num_features()),
        output_margin=True,
        validate_features=False,
        iteration_range=(int(rounds > 1), rounds),
    )
    return rounds, booster.attr("best_iteration"), margins.tobytes()


@cache
def _probe_rows(width: int) -> xgboost.DMatrix:
    return xgboost.DMatrix(np.repeat([[np.nan], [0.0]], width, axis=1), nthread=1)


def _parse(adapter: XGBoostAdapter, matrix: Matrix, data: pd.DataFrame | None) -> ParsedEstimator:
    if adapter.kind != "gbtree":
        raise Opaque(f"XGBoost's {adapter.kind} booster cannot be imported exactly")
    link, is_classifier = _LINKS.get(adapter.objective), adapter.classes_ is not None
    if adapter.objective not in _LINKS or link in (("exp",) if is_classifier else ("softmax", None)):
        raise Opaque(f"c3g cannot read XGBoost's objective {adapter.objective!r} in this kind of model")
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

    columns, dtypes = [], {}
    for column, derived in enumerate(matrix.columns):
        coded = learner["feature_types"][column : column + 1] == ["c"]
        categories = adapter.categories(model, column, derived, data) if coded else None
        if categories is not None:
            dtypes[derived.feature] = pd.CategoricalDtype(categories)
            derived = derived.then(CategoryTable.of_codes(categories, strict=bool(_recorded(model, column))))
        if coded and categories is None:
            used = (
                c for t in trees for node, codes in t.codes.items() if t.column[node] == column for c in codes
            )
            derived = as_codes(derived, used, data)
        if matrix.sparse:
            derived = _without_zeros(derived)
        derived = derived.then(Round(FLOAT32))
        if not np.isnan(marker := float(np.float32(adapter.missing))):
            derived = derived.then(Replace(marker, marker, np.nan))
        columns.append(derived)
    # The last term is for the float32 link function, which is flat within a few ulps of a tie.
    noise = summing_noise(intercept, trees, _EPSILON) + (link != "identity") * 4 * _EPSILON
    parsed = ParsedEstimator(columns, intercept, link, trees, noise=noise, category_dtypes=dtypes)
    if is_classifier and link == "identity":  # it takes the score for a probability
        return replace(parsed, intercept=intercept - 0.5, link=None)
    return replace(parsed, curve=LOGISTIC) if link == "logistic" and not is_classifier else parsed


def _without_zeros(derived: DerivedColumn) -> DerivedColumn:
    """To XGBoost, a zero that a sparse matrix does not store is missing."""
    steps = list(derived.steps)
    at = max((i for i, step in enumerate(steps) if isinstance(step, ToSparse)), default=len(steps))
    steps.insert(at, Replace(0.0, 0.0, np.nan))
    return DerivedColumn(derived.feature, tuple(steps))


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


def _recorded(model: dict[str, Any], column: int) -> dict[str, Any] | None:
    """XGBoost records a column's categories since version 3.1, and drops them from a sliced booster."""
    found = model.get("cats", {}).get("enc", [])[column : column + 1]
    return found[0] if found and found[0]["values"] else None


def _categories_in_data(derived: DerivedColumn, data: pd.DataFrame | None, named: bool) -> list | None:
    """For a column whose categories the model does not record. None if its values are the codes."""
    raw = raw_column(derived, data)
    if raw is not None and isinstance(raw.dtype, pd.CategoricalDtype):
        return raw.dtype.categories.tolist()
    if derived.steps or raw is None:
        return None
    # A frame's numbers may have been categories, whose codes are those numbers only if they count from 0.
    if holds_text(raw) or (named and set(raw.dropna()) != set(range(raw.nunique()))):
        raise C3GError(
            f"The XGBoost model does not record the categories of column {derived.feature!r}, so c3g cannot "
            "tell their codes. In Python, pass `data` in which that column has the `category` dtype that the "
            "model was fitted on. Or fit and save the model with XGBoost 3.1 or later, without slicing it."
        )
    return None


def _recorded_categories(recorded: dict[str, Any], derived: DerivedColumn, data: pd.DataFrame | None) -> list:
    if "offsets" not in recorded:
        return recorded["values"]
    text, offsets = bytes(byte % 256 for byte in recorded["values"]), recorded["offsets"]
    if text.isascii():
        return [text[start:end].decode() for start, end in pairwise(offsets)]
    # XGBoost counts characters but stores bytes, so it cuts other text short. The data can complete it.
    raw = raw_column(derived, data)
    in_data = pd.Series(raw, dtype="category").cat.categories.tolist() if holds_text(raw) else []
    lengths = [end - start for start, end in pairwise(offsets)]
    if in_data and [len(str(v)) for v in in_data] == lengths and "".join(in_data).encode().startswith(text):
        return in_data
    raise Opaque(
        f"XGBoost garbles the categories of column {derived.feature!r}; pass the data it was fitted on"
    )
