"""Parses scikit-learn's trees, forests, boosted trees, isolation forests and linear models."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.utils import check_array

from c3g.causal.dtypes import FLOAT32
from c3g.errors import C3GError
from c3g.models.conversion.parsed import (
    EPSILON,
    Link,
    Nodes,
    ParsedEstimator,
    check_size,
    in_output,
    summing_noise,
)
from c3g.models.libraries import inherits
from c3g.models.pipelines.probing import probed
from c3g.models.pipelines.shapes import shapes_of
from c3g.models.pipelines.transforms import DerivedColumn, Opaque, Round
from c3g.models.predictors import SEVERAL_TARGETS


def parse_sklearn(estimator: Any, columns: list[DerivedColumn]) -> ParsedEstimator:
    for base, parse in (
        ("BaseDecisionTree", _forest),
        ("ForestClassifier", _forest),
        ("ForestRegressor", _forest),
        ("IsolationForest", _isolation_forest),
        ("BaseGradientBoosting", _boosted),
        ("BaseHistGradientBoosting", _histogram),
        ("LinearClassifierMixin", _linear),
        ("LinearModel", _linear),
        ("BaseSGDRegressor", _linear),
        ("_GeneralizedLinearRegressor", _linear),
        ("BaseLibSVM", _support_vectors),
    ):
        if inherits(estimator, "sklearn", base):
            scale = 0.5 if getattr(estimator, "loss", None) == "exponential" else 1.0
            return replace(parse(estimator, columns), decision_scale=scale)
    raise Opaque(f"{type(estimator).__name__} is neither a tree model nor a linear model that c3g can read")


def multiplies_in_float32(estimator: Any, matrix: Any) -> bool:
    """A linear model does if it was fitted on float32, and its input is no wider."""
    if getattr(vars(estimator).get("coef_"), "dtype", None) != FLOAT32:
        return False
    return np.can_cast(check_array(matrix, accept_sparse=True, ensure_all_finite=False).dtype, FLOAT32)


def is_float32(matrix: Any) -> bool:
    return check_array(matrix, accept_sparse=True, ensure_all_finite=False).dtype == FLOAT32


def _nodes(tree: Any, value: np.ndarray) -> Nodes:
    return Nodes(
        tree.feature, tree.threshold, tree.missing_go_to_left, tree.children_left, tree.children_right, value
    )


def _in_float32(columns: list[DerivedColumn]) -> list[DerivedColumn]:
    return [column.then(Round(FLOAT32)) for column in columns]


def _forest(estimator: Any, columns: list[DerivedColumn]) -> ParsedEstimator:
    members = getattr(estimator, "estimators_", [estimator])
    check_size(sum(member.tree_.node_count for member in members))
    if estimator.n_outputs_ > 1:
        raise C3GError(SEVERAL_TARGETS)
    binary = is_classifier(estimator) and len(estimator.classes_) == 2
    trees = [_nodes(m.tree_, m.tree_.value[:, 0, int(binary) :] / len(members)) for m in members]
    intercept = np.full(trees[0].value.shape[1], -0.5 if binary else 0.0)
    largest = sum(float(np.abs(tree.value).max()) for tree in trees)
    noise = EPSILON * (len(trees) + 2) * largest
    takes_missing = members[0].__sklearn_tags__().input_tags.allow_nan and estimator.monotonic_cst is None
    vote = 1 / len(members)
    return ParsedEstimator(
        _in_float32(columns), intercept, "identity", trees, None, noise, takes_missing, vote=vote
    )


def _isolation_forest(estimator: Any, columns: list[DerivedColumn]) -> ParsedEstimator:
    """The score is the mean path length, less that at which `score_samples` equals `offset_`."""
    members = estimator.estimators_
    check_size(sum(member.tree_.node_count for member in members))
    usual_length = float(_mean_path_length(np.array(estimator.max_samples_)))
    if not (usual_length and estimator.offset_ < 0):
        raise Opaque("the IsolationForest gives every row the same label")
    trees = []
    for member, subset in zip(members, estimator.estimators_features_, strict=True):
        tree = member.tree_
        lengths = tree.compute_node_depths() - 1 + _mean_path_length(tree.n_node_samples)
        nodes = _nodes(tree, lengths[:, None] / len(members))
        if len(subset) < len(columns):  # else the tree is asked about all the columns, in their order
            nodes = replace(
                nodes, column=np.where(nodes.left < 0, nodes.column, subset[nodes.column.clip(0)])
            )
        trees.append(nodes)
    intercept = np.array([usual_length * np.log2(-estimator.offset_)])
    noise = summing_noise(intercept, trees, 4 * EPSILON) + 64 * EPSILON * (usual_length - intercept[0])
    takes_missing = estimator.__sklearn_tags__().input_tags.allow_nan
    return ParsedEstimator(_in_float32(columns), intercept, None, trees, None, noise, takes_missing)


def _mean_path_length(rows: np.ndarray) -> np.ndarray:
    """How many more splits it would take to isolate one of so many rows (Liu, Ting and Zhou, 2008)."""
    others = np.maximum(rows - 1.0, 1.0)
    return np.where(rows > 2, 2 * (np.log(others) + np.euler_gamma) - 2 * others / (others + 1), rows == 2)


def _boosted(estimator: Any, columns: list[DerivedColumn]) -> ParsedEstimator:
    if estimator.init not in (None, "zero"):
        raise Opaque(f"the boosting starts from another model, {type(estimator.init).__name__}")
    check_size(sum(member.tree_.node_count for member in estimator.estimators_.flat))
    # Under the exponential loss the probability is the sigmoid of twice the score.
    scale = 2.0 if estimator.loss == "exponential" else 1.0
    intercept = estimator._raw_predict_init(np.zeros((1, len(columns)), np.float32))[0] * scale
    rate = estimator.learning_rate * scale
    trees = [
        _nodes(member.tree_, in_output(member.tree_.value[:, 0, 0] * rate, output, len(stage)))
        for stage in estimator.estimators_
        for output, member in enumerate(stage)
    ]
    noise = summing_noise(intercept, trees, 4 * EPSILON)
    link = _link(estimator, len(intercept))
    return ParsedEstimator(_in_float32(columns), intercept, link, trees, None, noise, False)


def _link(estimator: Any, outputs: int) -> Link:
    if is_classifier(estimator):
        return "logistic" if outputs == 1 else "softmax"
    loss = getattr(estimator, "_loss", None) or getattr(estimator, "_base_loss", None)
    return "exp" if type(getattr(loss, "link", None)).__name__ == "LogLink" else "identity"


def _histogram(estimator: Any, columns: list[DerivedColumn]) -> ParsedEstimator:
    check_size(sum(len(member.nodes) for stage in estimator._predictors for member in stage))
    if estimator.is_categorical_ is not None:
        # The estimator encodes its categorical columns, and moves them to the front.
        kinds = list(zip(columns, estimator.is_categorical_, strict=True))
        encoder = estimator._preprocessor.named_transformers_["encoder"]
        categorical = [column for column, coded in kinds if coded]
        columns = probed(encoder, shapes_of(encoder) or {}, categorical)
        columns += [column for column, coded in kinds if not coded]
    trees = [
        _histogram_nodes(member, output, len(stage))
        for stage in estimator._predictors
        for output, member in enumerate(stage)
    ]
    intercept = estimator._baseline_prediction.ravel().astype(float)
    noise = summing_noise(intercept, trees, 4 * EPSILON)
    link = _link(estimator, len(intercept))
    return ParsedEstimator(columns, intercept, link, trees, None, noise)


def _histogram_nodes(predictor: Any, output: int, outputs: int) -> Nodes:
    nodes = predictor.nodes
    leaf = nodes["is_leaf"].astype(bool)
    bits = np.unpackbits(
        predictor.raw_left_cat_bitsets.astype("<u4").view(np.uint8), axis=1, bitorder="little"
    )
    codes = {
        int(node): tuple(np.flatnonzero(bits[nodes["bitset_idx"][node]]).tolist())
        for node in np.flatnonzero(nodes["is_categorical"] & ~leaf)
    }
    left, right = (np.where(leaf, -1, nodes[side].astype(int)) for side in ("left", "right"))
    value = in_output(nodes["value"], output, outputs)
    return Nodes(
        nodes["feature_idx"], nodes["num_threshold"], nodes["missing_go_to_left"], left, right, value, codes
    )


def _linear(estimator: Any, columns: list[DerivedColumn]) -> ParsedEstimator:
    weights = estimator.coef_.toarray() if hasattr(estimator.coef_, "toarray") else estimator.coef_
    weights = np.atleast_2d(np.asarray(weights, float)).T
    intercept = np.zeros(weights.shape[1]) + np.ravel(estimator.intercept_)
    link = _link(estimator, len(intercept))
    if is_classifier(estimator) and not _has_logit_scores(estimator, len(intercept)):
        link = None
    return ParsedEstimator(columns, intercept, link, coefficients=weights, takes_missing=False)


def _has_logit_scores(classifier: Any, outputs: int) -> bool:
    if inherits(classifier, "sklearn", "LogisticRegression"):
        one_versus_rest = classifier.solver == "liblinear" or getattr(classifier, "multi_class", "") == "ovr"
        return outputs == 1 or not one_versus_rest
    if inherits(classifier, "sklearn", "LinearDiscriminantAnalysis"):
        return True
    return outputs == 1 and getattr(classifier, "loss", "") == "log_loss"


def _support_vectors(estimator: Any, columns: list[DerivedColumn]) -> ParsedEstimator:
    name = type(estimator).__name__
    if estimator.kernel != "linear":
        raise Opaque(f"the {name} has the kernel {estimator.kernel!r}")
    if len(getattr(estimator, "classes_", ())) > 2:
        raise Opaque(f"the {name} decides among its classes by pairwise votes")
    return _linear(estimator, columns)
