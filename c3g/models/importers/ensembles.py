"""Parses scikit-learn's ensembles of other models, where their output is still a sum of leaves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np

from c3g.models.conversion.parsed import EPSILON, Nodes, ParsedEstimator, check_size, summing_noise
from c3g.models.importers.calibration import calibration_curve
from c3g.models.libraries import inherits
from c3g.models.pipelines.structure import custom_part, members, unwrap
from c3g.models.pipelines.tracing import Matrix
from c3g.models.pipelines.transforms import DerivedColumn, Opaque

Parse: TypeAlias = Callable[[Any, Matrix], ParsedEstimator]  # a member, with any pipeline of its own


def parse_ensemble(estimator: Any, matrix: Matrix, parse: Parse) -> ParsedEstimator | None:
    """None for any other estimator."""
    for base, read in (
        ("BaseBagging", _bagging),
        ("AdaBoostClassifier", _adaboost),
        ("_BaseVoting", _voting),
        ("CalibratedClassifierCV", _calibrated_folds),
    ):
        if inherits(estimator, "sklearn", base) and not inherits(estimator, "sklearn", "IsolationForest"):
            return read(estimator, matrix, parse)
    return None


def _bagging(bagging: Any, matrix: Matrix, parse: Parse) -> ParsedEstimator:
    parts = []
    for member, subset in zip(bagging.estimators_, bagging.estimators_features_, strict=True):
        chosen = replace(matrix, columns=[matrix.columns[place] for place in subset])
        parts.append(parse(_scikit_trees(bagging, member), chosen))
    return _mean(bagging, parts, None)


def _voting(voting: Any, matrix: Matrix, parse: Parse) -> ParsedEstimator:
    if getattr(voting, "voting", "soft") != "soft":
        raise Opaque("its VotingClassifier counts hard votes")
    return _mean(voting, [parse(member, matrix) for member in members(voting)], voting._weights_not_none)


def _calibrated_folds(calibrated: Any, matrix: Matrix, parse: Parse) -> ParsedEstimator:
    """A mean of calibrated probabilities is a sum of leaves only if each model is a single tree."""
    folds, parts = calibrated.calibrated_classifiers_, []
    for fold in folds:
        if len(calibrated.classes_) > 2 or not inherits(
            unwrap(fold.estimator)[-1], "sklearn", "BaseDecisionTree"
        ):
            raise Opaque(
                f"its CalibratedClassifierCV averages {len(folds)} models. With ensemble=False it has one, "
                "which c3g may be able to read"
            )
        part = parse(fold.estimator, matrix)
        (tree,) = part.trees
        curve = calibration_curve(fold, of_probability=True)
        parts.append(replace(part, trees=[replace(tree, value=curve(tree.value))]))
    return _mean(calibrated, parts, None)


def _adaboost(boosting: Any, matrix: Matrix, parse: Parse) -> ParsedEstimator:
    """Each tree adds its weight to the class that it predicts, and takes a share of it from each other."""
    classes, parts = len(boosting.classes_), []
    for member, weight in zip(boosting.estimators_, boosting.estimator_weights_, strict=False):
        if not inherits(member, "sklearn", "BaseDecisionTree"):
            raise Opaque(
                f"its {type(boosting).__name__} is of {type(member).__name__}s, and not of single trees"
            )
        part = parse(_scikit_trees(boosting, member), matrix)
        wins = member.tree_.value[:, 0].argmax(axis=1)[:, None] == np.arange(classes)
        votes = np.where(wins, weight, -weight / (classes - 1)) / boosting.estimator_weights_.sum()
        parts.append(replace(part, trees=[replace(part.trees[0], value=votes / (classes - 1))]))
    total = _joined(parts, np.zeros(classes))
    return replace(total, link="softmax", takes_missing=False, decision_scale=classes - 1)


def _scikit_trees(ensemble: Any, member: Any) -> Any:
    """The member of an ensemble that hands it arrays, and numbers or keeps the classes."""
    *steps, last = unwrap(member)
    if because := custom_part(member):
        raise Opaque(because)
    if steps or not any(inherits(last, "sklearn", base) for base in ("BaseDecisionTree", "BaseForest")):
        raise Opaque(f"its {type(ensemble).__name__} is of {type(member).__name__}s, and not of plain trees")
    if len(getattr(last, "classes_", ())) != len(getattr(ensemble, "classes_", ())):
        raise Opaque(f"a tree of its {type(ensemble).__name__} has not met every class")
    return last


def _mean(ensemble: Any, parts: Sequence[ParsedEstimator], weights: Any) -> ParsedEstimator:
    if not all(part.link == "identity" and part.curve is None and _is_trees(part) for part in parts):
        raise Opaque(
            f"its {type(ensemble).__name__} averages a model whose output is no plain sum of leaves, "
            "such as a boosted classifier or a linear model"
        )
    shares = np.ones(len(parts)) if weights is None else np.array(weights, float)
    shares /= shares.sum()
    scaled = [
        replace(part, trees=[replace(tree, value=tree.value * share) for tree in part.trees])
        for part, share in zip(parts, shares, strict=True)
    ]
    total = _joined(scaled, shares @ np.array([part.intercept for part in parts]))
    noise = total.noise + float(np.abs(shares) @ [part.noise for part in parts])
    counts_votes = weights is None and all(part.vote == 1 for part in parts)
    return replace(total, noise=noise, vote=float(shares[0]) if counts_votes else 0.0)


def _is_trees(part: ParsedEstimator) -> bool:
    return bool(part.trees) and part.coefficients is None


def _joined(parts: Sequence[ParsedEstimator], intercept: np.ndarray) -> ParsedEstimator:
    """The sum of the parts' trees. Columns that they share are converted once."""
    places: dict[DerivedColumn, int] = {}
    trees: list[Nodes] = []
    dtypes: dict[str, Any] = {}
    for part in parts:
        moved = np.array([places.setdefault(column, len(places)) for column in part.columns])
        trees += [replace(tree, column=moved[np.where(tree.left < 0, 0, tree.column)]) for tree in part.trees]
        for name, dtype in part.category_dtypes.items():
            if not dtypes.setdefault(name, dtype).categories.equals(dtype.categories):
                raise Opaque(f"its members number the categories of column {name!r} differently")
    check_size(sum(len(tree.left) for tree in trees))
    noise = summing_noise(intercept, trees, 8 * EPSILON) + 4 * EPSILON
    takes_missing = all(part.takes_missing for part in parts)
    total = ParsedEstimator(list(places), intercept, "identity", trees, None, noise, takes_missing, dtypes)
    return replace(total, partly_known=frozenset(name for part in parts for name in part.partly_known))
