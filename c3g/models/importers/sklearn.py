"""Parses scikit-learn's trees, forests, boosted trees and linear models."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import is_classifier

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
from c3g.models.pipelines.tracing import encoded, inherits
from c3g.models.pipelines.transforms import DerivedColumn, Opaque, ToFloat32
from c3g.models.predictors import SEVERAL_TARGETS


def parse_sklearn(estimator: Any, sources: list[DerivedColumn]) -> ParsedEstimator:
    for base, opener in (
        ("BaseDecisionTree", _forest),
        ("ForestClassifier", _forest),
        ("ForestRegressor", _forest),
        ("BaseGradientBoosting", _boosted),
        ("BaseHistGradientBoosting", _histogram),
        ("LinearClassifierMixin", _linear),
        ("LinearModel", _linear),
        ("BaseSGDRegressor", _linear),
        ("_GeneralizedLinearRegressor", _linear),
        ("BaseLibSVM", _support_vectors),
    ):
        if inherits(estimator, "sklearn", base):
            return opener(estimator, sources)
    raise Opaque(f"{type(estimator).__name__} is neither a tree model nor a linear model that c3g can open")


def _nodes(tree: Any, value: np.ndarray) -> Nodes:
    return Nodes(
        tree.feature, tree.threshold, tree.missing_go_to_left, tree.children_left, tree.children_right, value
    )


def _in_float32(sources: list[DerivedColumn]) -> list[DerivedColumn]:
    return [source.then(ToFloat32()) for source in sources]


@dataclass(frozen=True, eq=False)
class _ForestShortcut:
    """Adds up the forest's own trees, in scikit-learn's order."""

    estimator: Any

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        matrix = matrix.astype(np.float32, order="C")
        if np.isinf(matrix).any():
            raise ValueError("it takes no number too large for float32")
        members = getattr(self.estimator, "estimators_", [self.estimator])
        total = members[0].tree_.predict(matrix)
        for member in members[1:]:
            total += member.tree_.predict(matrix)
        return total.reshape(len(matrix), -1) / len(members)

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        mean = self.predict_proba(matrix)
        classes = getattr(self.estimator, "classes_", None)
        return mean[:, 0] if classes is None else classes[mean.argmax(axis=1)]


def _forest(estimator: Any, sources: list[DerivedColumn]) -> ParsedEstimator:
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
    shortcut = _ForestShortcut(estimator)
    return ParsedEstimator(
        _in_float32(sources),
        intercept,
        "identity",
        shortcut,
        sources,
        trees,
        None,
        noise,
        takes_missing,
        vote=1 / len(members),
    )


def _boosted(estimator: Any, sources: list[DerivedColumn]) -> ParsedEstimator:
    if estimator.init not in (None, "zero"):
        raise Opaque(f"the boosting starts from another model, {type(estimator.init).__name__}")
    check_size(sum(member.tree_.node_count for member in estimator.estimators_.flat))
    # Under the exponential loss the probability is the sigmoid of twice the score.
    scale = 2.0 if estimator.loss == "exponential" else 1.0
    intercept = estimator._raw_predict_init(np.zeros((1, len(sources)), np.float32))[0] * scale
    rate = estimator.learning_rate * scale
    trees = [
        _nodes(member.tree_, in_output(member.tree_.value[:, 0, 0] * rate, output, len(stage)))
        for stage in estimator.estimators_
        for output, member in enumerate(stage)
    ]
    noise = summing_noise(intercept, trees, 4 * EPSILON)
    link = _link(estimator, len(intercept))
    return ParsedEstimator(
        _in_float32(sources), intercept, link, estimator, sources, trees, None, noise, False
    )


def _link(estimator: Any, outputs: int) -> Link:
    if is_classifier(estimator):
        return "logistic" if outputs == 1 else "softmax"
    loss = getattr(estimator, "_loss", None) or getattr(estimator, "_base_loss", None)
    return "exp" if type(getattr(loss, "link", None)).__name__ == "LogLink" else "identity"


@dataclass(frozen=True, eq=False)
class _HistogramShortcut:
    """Runs the estimator's own predictors on columns that are already encoded and in its inner order."""

    estimator: Any

    def _raw(self, matrix: np.ndarray) -> np.ndarray:
        estimator = self.estimator
        raw = np.tile(estimator._baseline_prediction, (len(matrix), 1))
        estimator._predict_iterations(matrix, estimator._predictors, raw, False, 1)
        return raw

    def predict_proba(self, matrix: np.ndarray) -> np.ndarray:
        return self.estimator._loss.predict_proba(self._raw(matrix))

    def predict(self, matrix: np.ndarray) -> np.ndarray:
        raw = self._raw(matrix)
        if not hasattr(self.estimator, "classes_"):
            return self.estimator._loss.link.inverse(raw[:, 0])
        return self.estimator.classes_[
            (raw[:, 0] > 0).astype(int) if raw.shape[1] == 1 else raw.argmax(axis=1)
        ]


def _histogram(estimator: Any, sources: list[DerivedColumn]) -> ParsedEstimator:
    check_size(sum(len(member.nodes) for stage in estimator._predictors for member in stage))
    if estimator.is_categorical_ is not None:
        # The estimator encodes its categorical columns, and moves them to the front.
        kinds = list(zip(sources, estimator.is_categorical_, strict=True))
        encoder = estimator._preprocessor.named_transformers_["encoder"]
        sources = encoded(encoder, [s for s, coded in kinds if coded]) + [
            s for s, coded in kinds if not coded
        ]
    trees = [
        _histogram_nodes(member, output, len(stage))
        for stage in estimator._predictors
        for output, member in enumerate(stage)
    ]
    intercept = estimator._baseline_prediction.ravel().astype(float)
    noise = summing_noise(intercept, trees, 4 * EPSILON)
    link = _link(estimator, len(intercept))
    return ParsedEstimator(
        sources, intercept, link, _HistogramShortcut(estimator), sources, trees, None, noise
    )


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


def _linear(estimator: Any, sources: list[DerivedColumn]) -> ParsedEstimator:
    weights = estimator.coef_.toarray() if hasattr(estimator.coef_, "toarray") else estimator.coef_
    weights = np.atleast_2d(np.asarray(weights, float)).T
    intercept = np.zeros(weights.shape[1]) + np.ravel(estimator.intercept_)
    link = _link(estimator, len(intercept))
    if is_classifier(estimator) and not _has_logit_scores(estimator, len(intercept)):
        link = None
    return ParsedEstimator(
        sources, intercept, link, estimator, sources, coefficients=weights, takes_missing=False
    )


def _has_logit_scores(classifier: Any, outputs: int) -> bool:
    if inherits(classifier, "sklearn", "LogisticRegression"):
        one_versus_rest = classifier.solver == "liblinear" or getattr(classifier, "multi_class", "") == "ovr"
        return outputs == 1 or not one_versus_rest
    if inherits(classifier, "sklearn", "LinearDiscriminantAnalysis"):
        return True
    return outputs == 1 and getattr(classifier, "loss", "") == "log_loss"


def _support_vectors(estimator: Any, sources: list[DerivedColumn]) -> ParsedEstimator:
    name = type(estimator).__name__
    if estimator.kernel != "linear":
        raise Opaque(f"the {name} has the kernel {estimator.kernel!r}")
    if len(getattr(estimator, "classes_", ())) > 2:
        raise Opaque(f"the {name} decides among its classes by pairwise votes")
    return _linear(estimator, sources)
