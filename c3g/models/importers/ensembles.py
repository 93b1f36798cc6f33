"""Parses scikit-learn's ensembles of other models, where each member is a sum of leaves."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from c3g.models.conversion.parsed import (
    EPSILON,
    MAX_NODES,
    Link,
    NodeLimitError,
    Nodes,
    ParsedEstimator,
    check_size,
    in_output,
    summing_noise,
)
from c3g.models.curves import Curve, MeanProbability
from c3g.models.importers.calibration import calibration_curve, probability_curve, response_curve
from c3g.models.libraries import inherits
from c3g.models.pipelines.structure import custom_part, members, unwrap
from c3g.models.pipelines.tracing import Matrix
from c3g.models.pipelines.transforms import DerivedColumn, Opaque

Parse: TypeAlias = Callable[[Any, Matrix], ParsedEstimator]  # a member, with any pipeline of its own
_ADVICE = "With ensemble=False it has one, which c3g may be able to read"


def parse_ensemble(estimator: Any, matrix: Matrix, parse: Parse) -> ParsedEstimator | None:
    """None for any other estimator."""
    for base, read in (
        ("BaseBagging", _bagging),
        ("AdaBoostClassifier", _adaboost),
        ("_BaseVoting", _voting),
        ("CalibratedClassifierCV", _calibrated_folds),
    ):
        if inherits(estimator, "sklearn", base) and not inherits(estimator, "sklearn", "IsolationForest"):
            try:
                return read(estimator, matrix, parse)
            except NodeLimitError:
                raise Opaque(f"its members have more than {MAX_NODES:,} tree nodes together") from None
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
    parts, weights = [parse(member, matrix) for member in members(voting)], voting._weights_not_none
    if len(getattr(voting, "classes_", ())) != 2 or all(map(_is_sum_of_leaves, parts)):
        return _mean(voting, parts, weights)
    parts = [_with_one_score(voting, part) for part in parts]
    curves = [curve for part in parts if (curve := probability_curve(part))]
    if len(curves) < len(parts):
        raise Opaque(f"c3g cannot read the probabilities of a member of its {type(voting).__name__}")
    return _mean_of_curves(parts, curves, weights)


def _calibrated_folds(calibrated: Any, matrix: Matrix, parse: Parse) -> ParsedEstimator:
    folds, parts, curves = calibrated.calibrated_classifiers_, [], []
    if len(calibrated.classes_) > 2:
        raise Opaque(
            f"its CalibratedClassifierCV averages {len(folds)} models of more than two classes. {_ADVICE}"
        )
    for fold in folds:
        part = _with_one_score(calibrated, parse(fold.estimator, matrix))
        response, of_probability = response_curve(calibrated, probability_curve(part), part.decision_scale)
        parts.append(part)
        check_size(sum(len(tree.left) for each in parts for tree in each.trees))  # before the rest are read
        curves.append(Curve(response.stages + calibration_curve(fold, of_probability).stages))
    if not inherits(unwrap(folds[0].estimator)[-1], "sklearn", "BaseDecisionTree"):
        return _mean_of_curves(parts, curves, None)

    # The leaves of a single tree can hold its calibrated probabilities, and the mean is then a plain sum.
    for place, fold in enumerate(folds):
        (tree,) = parts[place].trees
        value = calibration_curve(fold, of_probability=True)(tree.value)
        parts[place] = replace(parts[place], trees=[replace(tree, value=value)])
    return _mean(calibrated, parts, None)


def _with_one_score(ensemble: Any, part: ParsedEstimator) -> ParsedEstimator:
    """A member with two classes. A softmax over them is the sigmoid of their scores' difference."""
    if not _is_trees(part) or part.mean is not None:
        because = f"its {type(ensemble).__name__} averages models that are not all sums of trees"
        raise Opaque(f"{because}. {_ADVICE}" if hasattr(ensemble, "ensemble") else because)
    if len(part.intercept) == 1:
        return part
    trees = [replace(tree, value=np.diff(tree.value)) for tree in part.trees]
    link: Link = "logistic" if part.link == "softmax" else None
    return replace(part, intercept=np.diff(part.intercept), trees=trees, link=link, noise=2 * part.noise)


def _mean_of_curves(
    parts: Sequence[ParsedEstimator], curves: Sequence[Curve], weights: Any
) -> ParsedEstimator:
    """Each member keeps a score of its own, which its curve turns into a probability."""
    shares = _shares(len(parts), weights)
    if (shares < 0).any():
        raise Opaque("one of its members has a negative weight")
    apart = []
    for output, part in enumerate(parts):
        trees = [replace(tree, value=in_output(tree.value[:, 0], output, len(parts))) for tree in part.trees]
        apart.append(replace(part, trees=trees))
    total = _joined(apart, np.concatenate([part.intercept for part in parts]))
    weighted = (curve.then(partial(np.multiply, share)) for curve, share in zip(curves, shares, strict=True))
    noise = total.noise + max(part.noise for part in parts)
    return replace(total, link="logistic", noise=noise, mean=MeanProbability(tuple(weighted)))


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
    if not all(map(_is_sum_of_leaves, parts)):
        raise Opaque(
            f"its {type(ensemble).__name__} averages a model whose output is no plain sum of leaves, "
            "such as a linear model, or a boosted classifier of more than two classes"
        )
    shares = _shares(len(parts), weights)
    scaled = [
        replace(part, trees=[replace(tree, value=tree.value * share) for tree in part.trees])
        for part, share in zip(parts, shares, strict=True)
    ]
    total = _joined(scaled, shares @ np.array([part.intercept for part in parts]))
    noise = total.noise + float(np.abs(shares) @ [part.noise for part in parts])
    counts_votes = weights is None and all(part.vote == 1 for part in parts)
    return replace(total, noise=noise, vote=float(shares[0]) if counts_votes else 0.0)


def _shares(count: int, weights: Any) -> np.ndarray:
    shares = np.ones(count) if weights is None else np.array(weights, float)
    return shares / shares.sum()


def _is_sum_of_leaves(part: ParsedEstimator) -> bool:
    return part.link == "identity" and part.curve is None and _is_trees(part)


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
